"""Checking the labels that a caller gives."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Number
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.csr import Csr, indptr_of
from sparsewords._core.errors import InputError, plural
from sparsewords.classifier.scores import Label
from sparsewords.text.corpus import as_texts
from sparsewords.text.labelled import LabelledTexts
from sparsewords.text.labels import label_key

LabelledLike: TypeAlias = LabelledTexts | tuple[Iterable[str], Iterable[Any]]
LabelLists: TypeAlias = list[list[Label]]  # Each text has a list, even where it can have only one label.

MAX_LABELS = 10_000


class Labelled(NamedTuple):
    """What a classifier learns from. The texts after the first `own` are the user's development set."""

    texts: list[str]
    labels: list[Label]
    targets: Csr  # Each text's row lists its columns of `labels`.
    weights: Floats
    own: int


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _as_label(label: Any, number: int) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | int | float) or (isinstance(label, float) and not np.isfinite(label)):
        advice = "; for several labels to a text, give `multi_label`" if _is_collection(label) else ""
        raise InputError(f"label {number} is {label!r:.40}; a label is a str or a finite number{advice}")
    return label


def _as_labels(labels: Any, number: int) -> list[Label]:
    if not _is_collection(labels):
        return [] if labels == "" else [_as_label(labels, number)]
    own = dict.fromkeys(_as_label(label, number) for label in labels)
    return sorted(own, key=str) if isinstance(labels, set | frozenset) else list(own)


def _is_table(values: Any) -> bool:
    return len(getattr(values, "shape", ())) == 2


def _as_matrix(table: Any) -> Array:
    return np.asarray(table.toarray() if hasattr(table, "toarray") else table)


def _is_tick(value: Any) -> bool:
    return isinstance(value, Number | np.bool_) and value in (0, 1)


def one_column(values: Any, advice: str) -> Any:
    """The cells of a data frame or a matrix, which must have one column. Any other `values` are left as they are."""
    if not _is_table(values):
        return values
    if values.shape[1] != 1:
        raise InputError(f"expected one column, got {values.shape[1]:,}; {advice}")
    return _as_matrix(values)[:, 0].tolist()


def from_indicators(labels: Any) -> tuple[list[Label], LabelLists] | None:
    """The columns and each row's labels, if `labels` is a matrix, a data frame or lists with a 0 or a 1 for each."""
    if isinstance(labels, list | tuple) and all(map(_is_collection, labels)) and len(set(map(len, labels))) == 1:
        is_ticks = all(map(_is_tick, chain.from_iterable(labels)))
        labels = np.array(list(map(list, labels))) if is_ticks and len(labels[0]) > 1 else labels
    if not _is_table(labels):
        return None
    matrix = _as_matrix(labels)
    # A frame whose columns differ in type, or may have gaps, gives objects.
    if not (np.isin(matrix, (0, 1)).all() if matrix.dtype.kind in "biuf" else all(map(_is_tick, matrix.flat))):
        if matrix.shape[1] == 1:
            return None
        raise InputError("a matrix of labels must have a column for each label, and hold only 0 and 1")
    # Arrow's `columns` are the values.
    names = list(getattr(labels, "column_names", getattr(labels, "columns", range(matrix.shape[1]))))
    if len(set(names)) < len(names):
        raise InputError(f"two columns of labels are named {Counter(names).most_common(1)[0][0]!r}; rename one")
    return names, [[names[column] for column in np.flatnonzero(row)] for row in matrix]


def checked(data: LabelledLike, multi_label: bool = False) -> tuple[list[str], LabelLists]:
    """One or more texts, and the labels of each."""
    pair = (data.texts, data.labels) if isinstance(data, LabelledTexts) else data
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"expected (texts, labels), or what read_labelled returns; got {type(data).__name__}")
    texts = as_texts(pair[0])
    indicators = from_indicators(pair[1]) if multi_label else None
    given = indicators[1] if indicators else one_column(pair[1], "for a column to each label, give `multi_label`")
    labels = [_as_labels(own, row) if multi_label else [_as_label(own, row)] for row, own in enumerate(given, 1)]
    if not texts or len(texts) != len(labels):
        raise InputError(f"there are {plural(len(texts), 'text')} and {plural(len(labels), 'label')}")
    return texts, labels


def checked_weights(sample_weight: Iterable[float] | None, count: int) -> Floats:
    if sample_weight is None:
        return np.ones(count, np.float32)
    given = one_column(sample_weight, "sample_weight has one number for each text")
    try:
        weights = np.fromiter(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold a number for each text ({error})") from error
    if len(weights) != count:
        raise InputError(f"there are {plural(count, 'text')} and {plural(len(weights), 'weight')}")
    if not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must be finite, never negative, and not all zero")
    weights /= weights.max()
    return np.asarray(weights / weights[weights > 0].mean(), np.float32)


def numbered(labels: LabelLists) -> dict[Label, int]:
    """The distinct labels in order, each with its column."""
    counts = Counter(chain.from_iterable(labels))
    if len(counts) < 2:
        found = f"there is only one label, {next(iter(counts))!r}" if counts else "no text has a label"
        raise InputError(f"{found}; a classifier needs two or more")
    if len(counts) > MAX_LABELS or len(counts) == counts.total() > 20:
        raise InputError(
            f"{len(labels):,} rows have {len(counts):,} different labels (the limit is {MAX_LABELS:,}); "
            "is the label column right?"
        )
    in_order = sorted(counts, key=lambda label: (isinstance(label, str), label))
    return {label: number for number, label in enumerate(in_order)}


def to_targets(labels: LabelLists, numbers: dict[Label, int]) -> Csr:
    columns = np.fromiter((numbers[label] for own in labels for label in own), np.int64)
    return Csr(indptr_of(list(map(len, labels))), columns)


def respelled(labels: LabelLists, known: Sequence[Label]) -> LabelLists:
    """Each label as `known` spells it. A file's labels are text, and one export writes 1 where another writes 1.0."""
    spellings = {label_key(label): label for label in known} | {str(label): label for label in known}
    distinct = {(type(label), label) for label in chain.from_iterable(labels)}
    new = {key: spellings.get(str(key[1]), spellings.get(label_key(key[1]), key[1])) for key in distinct}
    return [list(dict.fromkeys(new[type(label), label] for label in own)) for own in labels]
