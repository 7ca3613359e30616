"""The default classifier on the jobs of a support desk, beside TF-IDF of words and letters under a linear model.

The peer comes in two forms, an SVM and logistic regression.
"""

import argparse
import random
import re
import string
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from timing import report

import sparsewords as sw

FEW_ROWS = 10
FLIPPED_SHARE = 0.05


def read(folder, part, multi_label=False):
    data = sw.read_labelled(folder / f"{part}.tsv", multi_label=multi_label)
    return np.array(data.texts, object), data.labels if multi_label else np.array(data.labels, object)


def with_a_typo(text, draw):
    """A letter inside a word of four or more is swapped with the next, dropped, added or changed."""
    words = list(re.finditer(r"[^\W\d_]{4,}", text))
    if not words:
        return text
    word = draw.choice(words)
    at = draw.randrange(word.start() + 1, word.end() - 1)
    letter = draw.choice(string.ascii_lowercase)
    pair = text[at : at + 2]
    return text[:at] + draw.choice([pair[::-1], pair[1], letter + pair, letter + pair[1]]) + text[at + 2 :]


class Ours:
    def __init__(self, **options):
        self.options = options

    def fit(self, texts, labels):
        self.classifier = sw.train_classifier(texts, labels, **self.options)
        self.predict = self.classifier.predict
        self.confidence = self.classifier.confidence

    def suspects(self, texts, labels):
        return [suspect.row for suspect in sw.audit_labels(texts, labels, **self.options)]

    def label_lists(self, train, dev, texts):
        return sw.train_classifier(*train, multi_label=True, **self.options).predict(texts)


class Peer:
    def __init__(self, linear):
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        self.pipeline = make_pipeline(make_union(words, letters), linear)
        self.fit = self.pipeline.fit
        self.predict = self.pipeline.predict

    def confidence(self, texts):
        return getattr(self.pipeline, "predict_proba", self.pipeline.decision_function)(texts).max(axis=1)

    def suspects(self, texts, labels):
        """Rows by how far their label's held-out score is below the best."""
        gaps = np.zeros(len(texts))
        for kept, held in StratifiedKFold(5, shuffle=True, random_state=0).split(texts, labels):
            scores = self.fit(texts[kept], labels[kept]).decision_function(texts[held])
            own = scores[np.arange(len(held)), np.searchsorted(self.pipeline.classes_, labels[held])]
            gaps[held] = own - scores.max(axis=1)
        return np.argsort(gaps, kind="stable")

    def label_lists(self, train, dev, texts):
        """A model for each label, with the one threshold that gives the development set its best micro-F1."""
        binarizer = MultiLabelBinarizer()
        model = make_pipeline(self.pipeline[0], OneVsRestClassifier(self.pipeline[1]))
        scores = model.fit(train[0], binarizer.fit_transform(train[1])).decision_function(dev[0])
        cuts = np.quantile(scores, np.linspace(0.9, 0.99, 46))
        cut = max(cuts, key=lambda cut: f1_score(binarizer.transform(dev[1]), scores > cut, average="micro"))
        return binarizer.inverse_transform(model.decision_function(texts) > cut)


def accuracy(model, texts, labels):
    return np.mean(np.array(model.predict(texts), object) == labels)


def intents(model, data):
    model.fit(*read(data / "banking77", "train"))
    texts, labels = read(data / "banking77", "test")
    draw = random.Random(0)
    mistyped = [with_a_typo(text, draw) for text in texts]
    figures = {"accuracy": accuracy(model, texts, labels), "with_typos": accuracy(model, mistyped, labels)}
    if isinstance(model, Ours):
        training = model.classifier.metadata["training"]
        figures |= {key: training[key] for key in ("all_zero_words", "dead_dimensions")}
        figures["calibration_error"] = model.classifier.test(texts, labels).calibration_error
    return figures


def few(model, data):
    texts, labels = read(data / "banking77", "train")
    counts = Counter()
    rows = []
    for row, label in enumerate(labels):
        counts[label] += 1
        if counts[label] <= FEW_ROWS:
            rows.append(row)
    model.fit(texts[rows], labels[rows])
    return {"accuracy": accuracy(model, *read(data / "banking77", "test"))}


def scope(model, data):
    texts, labels = read(data / "clinc150", "train")
    model.fit(texts[labels != "oos"], labels[labels != "oos"])
    texts, labels = read(data / "clinc150", "test")
    fits = labels != "oos"
    return {
        "accuracy": accuracy(model, texts[fits], labels[fits]),
        "auroc": roc_auc_score(fits, model.confidence(texts)),
    }


def audit(model, data):
    texts, labels = read(data / "banking77", "train")
    draw = random.Random(0)
    names = sorted(set(labels))
    flipped = draw.sample(range(len(labels)), round(FLIPPED_SHARE * len(labels)))
    for row in flipped:
        labels[row] = draw.choice([name for name in names if name != labels[row]])
    return {"precision": np.isin(model.suspects(texts, labels)[: len(flipped)], flipped).mean()}


def multi(model, data):
    train, dev, (texts, labels) = (read(data / "goemotions", part, True) for part in ("train", "dev", "test"))
    binarizer = MultiLabelBinarizer()
    truth = binarizer.fit_transform(labels)
    answers = binarizer.transform(model.label_lists(train, dev, texts))
    return {f"{average}_f1": f1_score(truth, answers, average=average) for average in ("macro", "micro")}


JOBS = {job.__name__: job for job in (intents, few, scope, audit, multi)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/results.md describes")
    parser.add_argument("--vectors", type=Path, help="by default, glove-300d.bin in that folder")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    rows = ["vectors", "no-vectors", "svm", "logistic"]
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows)
    args = parser.parse_args()
    warnings.simplefilter("ignore", sw.SparsewordsWarning)
    vectors = sw.load(args.vectors or args.data / "glove-300d.bin") if "vectors" in args.rows else None
    models = {
        "vectors": Ours(vectors=vectors),
        "no-vectors": Ours(),
        "svm": Peer(LinearSVC(C=1, random_state=0)),
        "logistic": Peer(LogisticRegression(C=20)),
    }
    for row in args.rows:
        for job in args.jobs:
            figures = JOBS[job](models[row], args.data / "classify")
            report(f"{row}: {job}", **{name: 100 * float(figure) for name, figure in figures.items()})


if __name__ == "__main__":
    main()
