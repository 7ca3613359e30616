"""The default classifier on the jobs of a support desk, beside TF-IDF of words and letters under a linear model.

The peer comes in two forms, an SVM and logistic regression.
"""

import argparse
import random
import re
import string
import tempfile
import time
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
from sparsewords.encoders.files import ONNX_COPY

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


class FastText:
    def fit(self, texts, labels):
        import fasttext

        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"__label__{label} {self.cut(text)}\n" for text, label in zip(texts, labels, strict=True))
            file.flush()
            self.model = fasttext.train_supervised(file.name, epoch=25, lr=1.0, wordNgrams=2, thread=2, verbose=0)

    @staticmethod
    def cut(text):
        return " ".join(re.findall(r"\w+|[!?]", text.lower()))

    def predict(self, texts):
        return [own[0].removeprefix("__label__") for own in self.model.predict(list(map(self.cut, texts)))[0]]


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


def ten_a_label(labels):
    counts = Counter()
    rows = []
    for row, label in enumerate(labels):
        counts[label] += 1
        if counts[label] <= FEW_ROWS:
            rows.append(row)
    return rows


def few(model, data):
    texts, labels = read(data / "banking77", "train")
    rows = ten_a_label(labels)
    model.fit(texts[rows], labels[rows])
    return {"accuracy": accuracy(model, *read(data / "banking77", "test"))}


def production(model, data):
    """Retraining with 5% more rows; and what unlabelled rows, and 300 more labels, add to ten rows a label."""
    if not isinstance(model, Ours):
        return {}
    texts, labels = read(data / "banking77", "train")
    test = read(data / "banking77", "test")
    order = np.random.default_rng(0).permutation(len(texts))

    def trained(rows, **options):
        return sw.train_classifier(texts[rows], labels[rows], **options)

    old = trained(order[: len(order) * 20 // 21], **model.options)
    figures = {"changed_with_start": old.compare(trained(order, start=old), *test).changed / len(test[0])}
    first = ten_a_label(labels)
    others = order[~np.isin(order, first)]
    suggested = [others[each.row] for each in trained(first, **model.options).suggest(texts[others], topn=300)]
    others_only = {"unlabelled": texts[others]}
    return figures | {
        "with_random_labels": accuracy(trained([*first, *others[:300]], **model.options), *test),
        "with_suggested_labels": accuracy(trained(first + suggested, **model.options), *test),
        "with_unlabelled": accuracy(trained(first, **others_only, **model.options), *test),
        "with_the_encoder": accuracy(trained(first, **others_only, encoder=ONNX_COPY), *test),
    }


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


def speed(model, data):
    """By CPU time."""
    figures = {}
    for name in ("banking77", "imdb"):
        texts, labels = read(data / name, "train")
        asked = read(data / name, "test")[0][::5].tolist() * (25 if name == "banking77" else 1)
        began = time.process_time()
        model.fit(texts, labels)
        trained = time.process_time()
        model.predict(asked)
        figures[f"{name}_training"] = trained - began
        figures[f"{name}_texts_a_second"] = len(asked) / (time.process_time() - trained)
    return figures


JOBS = {job.__name__: job for job in (intents, few, scope, audit, multi, production, speed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as docs/results.md describes")
    parser.add_argument("--vectors", type=Path, help="by default, glove-300d.bin in that folder")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    rows = ["vectors", "no-vectors", "svm", "logistic"]
    parser.add_argument(
        "--rows", nargs="+", choices=[*rows, "fasttext"], default=rows, help="fasttext is for intents, few and speed"
    )
    args = parser.parse_args()
    warnings.simplefilter("ignore", sw.SparsewordsWarning)
    vectors = sw.load(args.vectors or args.data / "glove-300d.bin") if "vectors" in args.rows else None
    models = {
        "vectors": Ours(vectors=vectors),
        "no-vectors": Ours(),
        "svm": Peer(LinearSVC(C=1, random_state=0)),
        "logistic": Peer(LogisticRegression(C=20)),
        "fasttext": FastText(),
    }
    for row in args.rows:
        for job in args.jobs:
            figures = JOBS[job](models[row], args.data / "classify")
            report(
                f"{row}: {job}",
                **{name: (1 if job == "speed" else 100) * float(figure) for name, figure in figures.items()},
            )


if __name__ == "__main__":
    main()
