"""Table 1 of Sattigeri and Thiagarajan (2016), with our default and the peers.

Each cell is the mean and standard deviation over three seeds, or over ten folds where there is no official split.
Early stopping uses SST's development set, or rows split off the training data.
"""

import functools
import tempfile
from dataclasses import replace

import numpy as np
from cache import markdown, results, run_missing

import sparsewords as sw
from sparsewords.classifier.dataset import fold_numbers
from sparsewords.text.tokenizer import Tokenizer

RUNS = {"sst-fine": 3, "imdb": 3, "subj": 10, "reuters": 10}
OURS = {
    "default": {},
    "paper-word-dropout": {"preset": "paper", "mask": "none"},
    "paper-real-mask": {"preset": "paper"},
    "paper-binary-mask": {"preset": "paper", "mask": "binary"},
}
PUBLISHED = {
    "published: word dropout": (46.9, 89.4, 92.4, 72.6),
    "published: real mask": (47.4, 91.1, 92.9, 73.7),
    "published: binary mask": (47.2, 88.7, 92.4, 72.1),
}
tokenize, load, read = Tokenizer("signs"), functools.cache(sw.load), functools.cache(sw.read_labelled)


def split(folder, run):
    """Training, development (or None) and test rows, each as texts and labels."""
    if not (folder / "all.tsv").exists():
        parts = (read(path) if (path := folder / f"{name}.tsv").exists() else None for name in ("train", "dev", "test"))
        return [part and (part.texts, part.labels) for part in parts]
    data = read(folder / "all.tsv")
    each_alone = np.arange(len(data))  # As in the paper, copies of a text are not kept together.
    tested = (
        fold_numbers(np.unique(data.labels, return_inverse=True)[1], each_alone, 10, np.random.default_rng(0)) == run
    )
    train, test = (
        [[column[i] for i in np.flatnonzero(rows)] for column in (data.texts, data.labels)]
        for rows in (~tested, tested)
    )
    return train, None, test


def tfidf_svm(train, texts, run):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    features = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(features, LinearSVC(random_state=run)).fit(*train).predict(texts)


def fasttext_pairs(train, texts, run):
    import fasttext

    lines = [f"__label__{label} {' '.join(tokenize(text))}\n" for text, label in zip(*train, strict=True)]
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(np.random.default_rng(run).permutation(np.array(lines, object)))
        file.flush()
        model = fasttext.train_supervised(file.name, wordNgrams=2, epoch=25, lr=0.5, thread=2, seed=run, verbose=0)
    return [labels[0].removeprefix("__label__") for labels in model.predict([" ".join(tokenize(t)) for t in texts])[0]]


PEERS = {"tfidf-svm": tfidf_svm, "fasttext": fasttext_pairs}


def one_run(args, model, name, run):
    train, dev, (texts, labels) = split(args.data / "classify" / name, run)
    if model in PEERS:
        return {"accuracy": float(np.mean(np.array(PEERS[model](train, texts, run)) == np.array(labels)))}
    vectors = load(args.data / "glove-300d.bin")
    fitted = sw.train_classifier(*train, vectors=vectors, dev=dev, seed=run, threads=args.threads, **OURS[model])
    zeros = {"sparsity": fitted.sparsity, "token_sparsity": fitted.token_sparsity}
    zeros |= {key: fitted.metadata["training"][key] for key in ("pair_weights", "all_zero_words")}
    alone = sw.Classifier(
        replace(fitted.network, pairs=None), fitted.decider, {}
    )  # The network is trained without the pairs.
    return {
        "accuracy": fitted.test(texts, labels).accuracy,
        "without_pairs": alone.test(texts, labels).accuracy,
        **zeros,
    }


def row(folder, model, measure="accuracy"):
    cells, found = [model if measure == "accuracy" else f"{model}, without pairs"], []
    for name, runs in RUNS.items():
        found += (done := list(results(folder, (f"{model}.{name}.{run}" for run in range(runs))).values()))
        scores, note = (
            [100 * result[measure] for result in done],
            "" if len(done) == runs else f" ({len(done)} of {runs} runs)",
        )
        spread = f" ± {np.std(scores, ddof=1):.1f}" if len(scores) > 1 else ""
        cells.append(f"{np.mean(scores):.1f}{spread}{note}" if scores else "not run")
    for key in ("sparsity", "token_sparsity"):
        shares = [result[key] for result in found if key in result]
        cells.append(f"{np.mean(shares):.0%}" if shares else "")
    return cells


def table_1(args):
    folder = args.out / "accuracy"
    wanted = [(model, name, run) for run in range(10) for model in args.models for name in RUNS if run < RUNS[name]]
    run_missing(folder, {".".join(map(str, job)): functools.partial(one_run, args, *job) for job in wanted})
    ours = [row(folder, "default", "without_pairs"), *(row(folder, model) for model in OURS | PEERS)]
    published = [[name, *scores, "", ""] for name, scores in PUBLISHED.items()]
    return markdown(["", *RUNS, "zeros", "by tokens"], ours + published)
