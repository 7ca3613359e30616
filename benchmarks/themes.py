"""Themes beside scikit-learn's NMF and tomotopy's LDA, on the same passages. It needs: pip install tomotopy

The collection is a CSV whose column `text` has a paragraph on each line, or a TSV of labels and texts.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
import theme_scores
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from timing import report

import sparsewords as sw

SHORTEST_PARAGRAPH = 10
LDA_ITERATIONS = 500


def peers_words():
    """The peers get an English stop list, and we do not."""
    return TfidfVectorizer(token_pattern=r"[^\W\d_]{2,}", stop_words="english", min_df=5, sublinear_tf=True)


def nmf(passages, themes, seed):
    """Each model gives its themes' top words, and a function that scores passages."""
    words = peers_words().set_params(dtype=np.float32)
    pipeline = make_pipeline(words, NMF(themes, init="nndsvda", max_iter=60, random_state=seed)).fit(passages)
    names = words.get_feature_names_out()
    return [list(names[weights.argsort()[:-11:-1]]) for weights in pipeline[-1].components_], pipeline.transform


def lda(passages, themes, seed):
    import tomotopy

    split = peers_words().build_analyzer()
    model = tomotopy.LDAModel(k=themes, min_df=5, seed=seed + 1)
    for words in filter(None, map(split, passages)):
        model.add_doc(words)
    model.train(LDA_ITERATIONS, workers=2)

    def score(texts):
        documents = [model.make_doc(split(text) or ["?"]) for text in texts]
        return np.array(model.infer(documents, iterations=30, workers=2)[0])

    return [[word for word, _ in model.get_topic_words(theme)] for theme in range(themes)], score


def sparsewords(passages, themes, seed):
    study = sw.find_themes(passages, themes=themes, phrases=False, seed=seed)
    return [theme.words for theme in study.themes], lambda texts: study.transform(texts).toarray()


MODELS = {model.__name__: model for model in (nmf, lda, sparsewords)}


def read_passages(path):
    """A frame with the text of each passage, and its label if there is one. The index numbers the documents."""
    if path.suffix == ".tsv":
        labelled = sw.read_labelled(path)
        return pd.DataFrame({"text": labelled.texts, "label": labelled.labels})
    lines = pd.read_csv(path).text.str.split("\n").explode()
    return lines[lines.str.split().str.len() >= SHORTEST_PARAGRAPH].to_frame()


def judged(model, passages, themes, judge):
    texts = passages.text.tolist()
    began = time.perf_counter()
    top_words, score = model(texts, themes, 0)
    seconds = time.perf_counter() - began
    scores = score(texts)
    halves = [model(passages.text[passages.index % 2 == half].tolist(), themes, half)[1](texts) for half in (0, 1)]
    figures = {
        "coherence": theme_scores.coherence(top_words, texts),
        "intrusion": theme_scores.intrusion(top_words, judge),
        "distinct": theme_scores.distinct(top_words),
        "seeds": theme_scores.recurrence(scores, model(texts, themes, 1)[1](texts), 0.7),
        "halves": theme_scores.recurrence(*halves, 0.5),
    }
    if "label" in passages:
        figures["retrieval"] = theme_scores.retrieval(scores, passages.label.to_numpy())
    return {name: 100 * float(figure) for name, figure in figures.items()} | {"seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path)
    parser.add_argument("--judge", required=True, help="vectors that judge word intrusion")
    parser.add_argument("--themes", type=int, default=100)
    parser.add_argument("--rows", nargs="+", choices=MODELS, default=list(MODELS))
    args = parser.parse_args()
    passages = read_passages(args.collection)
    judge = sw.load(args.judge)
    for name in args.rows:
        report(name, **judged(MODELS[name], passages, args.themes, judge))


if __name__ == "__main__":
    main()
