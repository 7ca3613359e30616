"""Figures of a classifier, beside the vectors that it started from."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, excerpt, import_extra, plural
from sparsewords._core.matrices import Array, Floats, block_ranges, unit
from sparsewords._core.options import SeedOptions, check_whole
from sparsewords.classifier.classifier import Classifier
from sparsewords.io.documents import as_texts
from sparsewords.plot.basics import Figure, add_legend, curves, literal, new_figure
from sparsewords.vectors.wordvectors import WordVectors

_SIDES = "original", "masked"
_LEGEND_LABELS = 12


def convergence(classifier: Classifier, *, ax: Any = None) -> Figure:
    """The share of zeros and the development accuracy of a `classifier`, epoch by epoch.

    It is drawn on `ax`, if that gives Matplotlib's axes for each panel.
    """
    if not isinstance(classifier, Classifier):
        raise InputError(f"expected a Classifier; got a {type(classifier).__name__}")
    history = classifier.metadata.get("training", {}).get("history", [])
    lines = {
        name: {point["epoch"]: 100 * point[key] for point in history if point[key] is not None}
        for name, key in (("development accuracy", "dev_accuracy"), ("zeros", "sparsity"))
    }
    return curves({name: points for name, points in lines.items() if points}, xlabel="epoch", ylabel="%", ax=ax)


def _shared(original: WordVectors, classifier: Classifier, words: Iterable[str] | None = None) -> list[str]:
    if original.dim != classifier.vectors.dim:
        raise InputError(f"the vectors have {original.dim:,} dimensions, and the classifier {classifier.vectors.dim:,}")
    if words is None:
        counts = classifier.network.word_counts
        words = (word for word, count in zip(classifier.vectors.words, counts, strict=True) if count)
    return [word for word in words if word in original and word in classifier.vectors]


def _matrix(vectors: WordVectors, words: Sequence[str]) -> Floats:
    return vectors.rows.take(np.array([vectors.index(word) for word in words], np.int64))


def _tsne(points: Floats, noun: str, seed: int) -> Array:
    if len(points) < 3:
        raise InputError(f"a map needs 3 or more {noun}s that both models know, and got {len(points)}")
    tsne = import_extra("sklearn.manifold", "plot", "plotting").TSNE
    start = "pca" if points.shape[1] > 1 and np.ptp(points, axis=0).any() else "random"
    options = {
        "perplexity": min(30.0, len(points) / 4),
        "init": start,
        "random_state": SeedOptions(seed=seed).seed % 2**32,
    }
    return np.asarray(tsne(**options).fit_transform(unit(points)))


def text_map(
    original: WordVectors,
    classifier: Classifier,
    texts: Iterable[str],
    labels: Iterable[object],
    *,
    seed: int = 0,
    ax: Any = None,
) -> Figure:
    """Two maps of `texts`, coloured by their `labels`: by the `original` vectors, and by those of the `classifier`.

    Each text is the mean of its words' vectors, and is placed by t-SNE with that `seed`.

    It is drawn on `ax`, if that gives Matplotlib's axes for each panel.
    """
    texts = as_texts(texts)
    names = np.array(list(map(str, labels)))
    if len(texts) != len(names):
        raise InputError(f"there are {plural(len(texts), 'text')} and {plural(len(names), 'label')}")
    bags = [_shared(original, classifier, classifier.vectors.vocabulary.tokens(text)) for text in texts]
    names = names[[bool(bag) for bag in bags]]
    figure, axes = new_figure(2, ax, height=4)
    distinct = np.unique(names).tolist()
    for axis, side, vectors in zip(axes, _SIDES, (original, classifier.vectors), strict=True):
        points = _tsne(np.array([_matrix(vectors, bag).mean(axis=0) for bag in bags if bag]), "text", seed)
        dots = [axis.scatter(*points[names == name].T, s=6) for name in distinct]
        axis.set(title=side, xticks=[], yticks=[])
    if len(distinct) <= _LEGEND_LABELS:
        add_legend(axes[1], dots, distinct, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def word_map(
    original: WordVectors, classifier: Classifier, words: Iterable[str], *, seed: int = 0, ax: Any = None
) -> Figure:
    """Two maps of `words`, by t-SNE with that `seed`: by the `original` vectors, and by those of the `classifier`.

    It is drawn on `ax`, if that gives Matplotlib's axes for each panel.
    """
    known = _shared(original, classifier, as_texts(words))
    figure, axes = new_figure(2, ax, 5.5, 5)
    for axis, side, vectors in zip(axes, _SIDES, (original, classifier.vectors), strict=True):
        points = _tsne(_matrix(vectors, known), "word", seed)
        axis.scatter(*points.T, s=5)
        for word, point in zip(known, points, strict=True):
            axis.annotate(word, point, (2, 2), textcoords="offset points", fontsize=7, **literal(word))
        axis.set(title=side, xticks=[], yticks=[])
    return figure


def _l1_norms(vectors: WordVectors, words: Sequence[str]) -> tuple[Array, Array, float]:
    """Each dimension's mean size, each word's sum, and the root mean square of all values."""
    by_dimension = np.zeros(vectors.dim)
    by_word = np.zeros(len(words))
    squares = 0.0
    for part in block_ranges(len(words), vectors.dim):
        sizes = np.abs(_matrix(vectors, words[part]), dtype=np.float64)
        by_dimension += sizes.sum(axis=0)
        by_word[part] = sizes.sum(axis=1)
        squares = squares + np.square(sizes).sum()
    return by_dimension / len(words), by_word, (squares / len(words) / vectors.dim) ** 0.5


def norms(original: WordVectors, classifier: Classifier, *, topn: int = 500, ax: Any = None) -> Figure:
    """The L1 norms of the `original` vectors and of those of the `classifier`, over the words seen in training.

    One panel has each dimension, and the other the `topn` longest words.

    It is drawn on `ax`, if that gives Matplotlib's axes for each panel.
    """
    if not (words := _shared(original, classifier)):
        raise InputError("the vectors have none of the classifier's words")
    (*before, spread), (*after, _) = (_l1_norms(vectors, words) for vectors in (original, classifier.vectors))
    unscaling = spread / classifier.metadata.get("training", {}).get("scale", 1)  # Training rescaled the vectors.
    figure, axes = new_figure(2, ax)
    for axis, noun, old, new, most in zip(
        axes, ("dimensions", "words"), before, after, (None, check_whole("topn", topn, 1)), strict=True
    ):
        order = np.argsort(-old)[:most]
        lines = [axis.plot(old[order], zorder=3)[0], axis.plot(unscaling * new[order], linewidth=0.7)[0]]
        axis.set(xlabel=f"{noun}, by original norm", ylabel="L1 norm", ylim=0)
    add_legend(axes[0], lines, _SIDES)
    return figure


def text_words(original: WordVectors, classifier: Classifier, text: str, *, ax: Any = None) -> Figure:
    """Each word's share of the L1 norm of a `text`, in the `original` vectors and in those of the `classifier`.

    It is drawn on `ax`, if that gives Matplotlib's axes for each panel.
    """
    if not (words := _shared(original, classifier, classifier.vectors.vocabulary.tokens(text))):
        raise InputError(f"{excerpt(text)} has no word that both models know")
    figure, (axis,) = new_figure(1, ax, min(40, max(5.0, 0.4 * len(words))))
    places = np.arange(len(words))
    sums = [_l1_norms(vectors, words)[1] for vectors in (original, classifier.vectors)]
    shares = [100 * values / (values.sum() or 1) for values in sums]
    add_legend(axis, [axis.bar(places + 0.4 * side - 0.2, share, 0.4) for side, share in enumerate(shares)], _SIDES)
    axis.set_xticks(places, words, rotation=60, ha="right", rotation_mode="anchor", **literal(*words))
    axis.set_ylabel("% of the text's L1 norm")
    return figure
