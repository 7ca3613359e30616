"""Figures of vectors and classifiers. This needs the [plot] extra.

Each function returns a `matplotlib.figure.Figure`, to show in a notebook or to keep with its `savefig`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sparsewords._core import checks
from sparsewords._core.arrays import Array, Floats
from sparsewords._core.errors import InputError, excerpt, import_extra, plural
from sparsewords._core.rows import block_ranges, unit
from sparsewords.classifier.classifier import Classifier
from sparsewords.text.corpus import as_texts
from sparsewords.vectors.wordvectors import WordVectors

__all__ = ["convergence", "curves", "norms", "text_map", "text_words", "word_map"]

Figure = Any
_SIDES = "original", "masked"
_LITERAL = {"parse_math": False}  # or two dollar signs in a user's text would start a formula
_LEGEND_LABELS = 12


def _figure(panels: int, width: float = 4.5, height: float = 3.2) -> tuple[Figure, Any]:
    figure = import_extra("matplotlib.figure", "plot", "plotting").Figure(
        (panels * width, height), layout="constrained"
    )
    axes = figure.subplots(1, panels, squeeze=False)[0]
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _legend(axis: Any, handles: Sequence[Any], names: Iterable[object], **place: Any) -> None:
    for text in axis.legend(handles, list(map(str, names)), frameon=False, **place).get_texts():
        text.set(**_LITERAL)


def curves(lines: Mapping[str, Mapping[float, float]], *, xlabel: str = "", ylabel: str = "") -> Figure:
    """A line for each name through its points, {x: y}; such as a score against the number of dimensions."""
    figure, (axis,) = _figure(1, 5.5)
    _legend(axis, [axis.plot(list(points), list(points.values()), "o-")[0] for points in lines.values()], lines)
    axis.set_xlabel(xlabel, **_LITERAL)
    axis.set_ylabel(ylabel, **_LITERAL)
    return figure


def convergence(classifier: Classifier) -> Figure:
    """The share of zeros and the development accuracy, epoch by epoch."""
    if not isinstance(classifier, Classifier):
        raise InputError(f"expected a Classifier; got a {type(classifier).__name__}")
    history = classifier.metadata.get("training", {}).get("history", [])
    lines = {
        name: {point["epoch"]: 100 * point[key] for point in history if point[key] is not None}
        for name, key in (("development accuracy", "dev_accuracy"), ("zeros", "sparsity"))
    }
    return curves({name: points for name, points in lines.items() if points}, xlabel="epoch", ylabel="%")


def _shared(original: WordVectors, classifier: Classifier, words: Iterable[str] | None = None) -> list[str]:
    if original.dim != classifier.vectors.dim:
        raise InputError(f"the vectors have {original.dim:,} dimensions, and the classifier {classifier.vectors.dim:,}")
    if words is None:
        words = (word for word, count in zip(classifier.vectors.words, classifier._counts, strict=True) if count)
    return [word for word in words if word in original and word in classifier.vectors]


def _matrix(vectors: WordVectors, words: Sequence[str]) -> Floats:
    return vectors._rows.take(np.array([vectors.index(word) for word in words], np.int64))


def _tsne(points: Floats, noun: str, seed: int) -> Array:
    if len(points) < 3:
        raise InputError(f"a map needs 3 or more {noun}s that both models know, and got {len(points)}")
    tsne = import_extra("sklearn.manifold", "plot", "plotting").TSNE
    start = "pca" if points.shape[1] > 1 and np.ptp(points, axis=0).any() else "random"
    options = {"perplexity": min(30.0, len(points) / 4), "init": start, "random_state": checks.seed(seed) % 2**32}
    return np.asarray(tsne(**options).fit_transform(unit(points)))


def text_map(
    original: WordVectors, classifier: Classifier, texts: Iterable[str], labels: Iterable[object], *, seed: int = 0
) -> Figure:
    """t-SNE of the texts' mean vectors before and after the mask, coloured by label."""
    texts, names = as_texts(texts), np.array(list(map(str, labels)))
    if len(texts) != len(names):
        raise InputError(f"there are {plural(len(texts), 'text')} and {plural(len(names), 'label')}")
    bags = [_shared(original, classifier, classifier.vectors.vocabulary.tokens(text)) for text in texts]
    names, (figure, axes) = names[[bool(bag) for bag in bags]], _figure(2, height=4)
    distinct = np.unique(names).tolist()
    for axis, side, vectors in zip(axes, _SIDES, (original, classifier.vectors), strict=True):
        points = _tsne(np.array([_matrix(vectors, bag).mean(axis=0) for bag in bags if bag]), "text", seed)
        dots = [axis.scatter(*points[names == name].T, s=6) for name in distinct]
        axis.set(title=side, xticks=[], yticks=[])
    if len(distinct) <= _LEGEND_LABELS:
        _legend(axes[1], dots, distinct, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def word_map(original: WordVectors, classifier: Classifier, words: Iterable[str], *, seed: int = 0) -> Figure:
    """t-SNE of those of the words that both models know, before and after the mask."""
    known, (figure, axes) = _shared(original, classifier, as_texts(words)), _figure(2, 5.5, 5)
    for axis, side, vectors in zip(axes, _SIDES, (original, classifier.vectors), strict=True):
        points = _tsne(_matrix(vectors, known), "word", seed)
        axis.scatter(*points.T, s=5)
        for word, point in zip(known, points, strict=True):
            axis.annotate(word, point, (2, 2), textcoords="offset points", fontsize=7, **_LITERAL)
        axis.set(title=side, xticks=[], yticks=[])
    return figure


def _l1_norms(vectors: WordVectors, words: Sequence[str]) -> tuple[Array, Array, float]:
    """Each dimension's mean size, each word's sum, and the root mean square of all values."""
    by_dimension, by_word, squares = np.zeros(vectors.dim), np.zeros(len(words)), 0.0
    for part in block_ranges(len(words), vectors.dim):
        sizes = np.abs(_matrix(vectors, words[part]), dtype=np.float64)
        by_dimension += sizes.sum(axis=0)
        by_word[part], squares = sizes.sum(axis=1), squares + np.square(sizes).sum()
    return by_dimension / len(words), by_word, (squares / len(words) / vectors.dim) ** 0.5


def norms(original: WordVectors, classifier: Classifier, *, topn: int = 500) -> Figure:
    """L1 norms before and after the mask, over the words seen in training: by dimension, and of the longest words."""
    if not (words := _shared(original, classifier)):
        raise InputError("the vectors have none of the classifier's words")
    (*before, spread), (*after, _) = (_l1_norms(vectors, words) for vectors in (original, classifier.vectors))
    unscaling = spread / classifier.metadata.get("training", {}).get("scale", 1)  # training rescaled the vectors
    figure, axes = _figure(2)
    for axis, noun, old, new, most in zip(
        axes, ("dimensions", "words"), before, after, (None, checks.whole("topn", topn, 1)), strict=True
    ):
        order = np.argsort(-old)[:most]
        lines = [axis.plot(old[order], zorder=3)[0], axis.plot(unscaling * new[order], linewidth=0.7)[0]]
        axis.set(xlabel=f"{noun}, by original norm", ylabel="L1 norm", ylim=0)
    _legend(axes[0], lines, _SIDES)
    return figure


def text_words(original: WordVectors, classifier: Classifier, text: str) -> Figure:
    """Each word's share of the text's L1 norm, before and after the mask."""
    if not (words := _shared(original, classifier, classifier.vectors.vocabulary.tokens(text))):
        raise InputError(f"{excerpt(text)} has no word that both models know")
    (figure, (axis,)), places = _figure(1, min(40, max(5.0, 0.4 * len(words)))), np.arange(len(words))
    sums = [_l1_norms(vectors, words)[1] for vectors in (original, classifier.vectors)]
    shares = [100 * values / (values.sum() or 1) for values in sums]
    _legend(axis, [axis.bar(places + 0.4 * side - 0.2, share, 0.4) for side, share in enumerate(shares)], _SIDES)
    axis.set_xticks(places, words, rotation=60, ha="right", rotation_mode="anchor", **_LITERAL)
    axis.set_ylabel("% of the text's L1 norm")
    return figure
