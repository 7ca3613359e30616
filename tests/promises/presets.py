"""Small one-thread runs of each named preset. Run this file to record a new preset; it never rewrites an old one."""

import json
import warnings
from pathlib import Path

import numpy as np

import sparsewords as sw

RELEASE = Path(__file__).parent.parent / "data/releases/a815f5c"
RECORD = RELEASE.parent / "presets.json"
WORDS = ["the", "otter", "heron", "loaf", "rye", "train", "depot"]
TEXTS = ["otter by the weir", "warm rye loaf", "a late train", "ticket for the ferry"]
FIRST_WORDS = {"otter": "river", "loaf": "bakery", "train": "rail"}


def values_of(vectors):
    return np.array([vectors[word] for word in WORDS])


def trained(**options):
    return values_of(sw.train(RELEASE / "corpus.txt", dim=12, epochs=2, sample=0, threads=1, seed=1, **options))


def word2vec(preset, method):
    """At its own rate, sparse CBOW on so few words is chaotic: another CPU's rounding would give other vectors."""
    alpha = 0.05 if method == "cbow" else None
    return trained(preset=preset, method=method, alpha=alpha, sparsity=0 if preset == "word2vec" else 0.5)


def recoded(preset, method):
    """Single values differ by CPU, so these are means over words."""
    random = np.random.default_rng(0)
    topics, size = 30, 80
    chances = 1 / np.arange(5, size + 5)
    picks = random.choice(size, (12_000, 10), p=chances / chances.sum())
    spelled = random.permutation(topics * size).reshape(topics, size)
    lines = [[f"w{word}" for word in spelled[line % topics, own]] for line, own in enumerate(picks)]
    vectors = sw.train(lines, preset=preset, method=method, dim=60, epochs=4, threads=1, seed=1)
    assert vectors.metadata["training"]["recoded"]

    matrix = vectors.matrix.toarray()
    lengths = np.linalg.norm(matrix, axis=1)
    units = matrix / lengths[:, None]
    topic_of = {f"w{word}": topic for topic, words in enumerate(spelled) for word in words}
    own = np.array([topic_of[word] for word in vectors.words])
    cosines = units @ units.T
    is_same = own[:, None] == own
    halves = np.array_split(np.arange(len(own)), 2)
    return np.array(
        [
            cosines[is_same].mean(),
            cosines[~is_same].mean(),
            *(np.count_nonzero(matrix[half]) / len(half) / 10 for half in halves),
            *(units[half].max(axis=1).mean() for half in halves),
            *(lengths[half].mean() for half in halves),
        ]
    )


def coded(preset, method):
    dense = sw.load(RELEASE / "sparse.safetensors")
    return values_of(sw.sparsify(dense, preset=preset, method=method, sparsity=0.7, epochs=3, threads=1))


def classified(preset):
    lines = (RELEASE / "corpus.txt").read_text("utf-8").splitlines()
    rows = [(line, label) for line in lines for word, label in FIRST_WORDS.items() if word in line.split()]
    vectors = sw.load(RELEASE / "sparse.safetensors")
    classifier = sw.train_classifier(*zip(*rows, strict=True), preset=preset, vectors=vectors, epochs=2, threads=1)
    return np.log(classifier.predict_proba(TEXTS))


RUNS = {
    **{
        f"train {preset} {method}": (word2vec, preset, method)
        for preset in ("word2vec", "paper")
        for method in ("cbow", "skipgram")
    },
    **{
        f"train {preset} {method}": (recoded, preset, method)
        for preset in ("turbo", "fast", "recoded", "quality")
        for method in ("cbow", "skipgram")
    },
    "train glove": (lambda: trained(method="glove"),),
    **{
        f"sparsify {preset} {method}": (coded, preset, method)
        for preset in ("quality", "paper")
        for method in ("nnse", "sc", "rotate")
    },
    **{f"classifier {preset}": (classified, preset) for preset in ("pruned", "quality", "paper")},
}


def result_of(name):
    run, *arguments = RUNS[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sw.SparsewordsWarning)
        return run(*arguments)


if __name__ == "__main__":
    record = json.loads(RECORD.read_text())
    for name in RUNS:
        if name not in record:
            record[name] = result_of(name).astype(float).round(6).tolist()
    RECORD.write_text(json.dumps(record, indent=1) + "\n")
