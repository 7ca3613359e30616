"""Checking the labels that a caller gives."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from sparsewords._core.errors import InputError, plural
from sparsewords.classifier.scores import Label
from sparsewords.text.corpus import as_texts
from sparsewords.text.labelled import LabelledTexts
from sparsewords.text.labels import label_key

LabelledLike: TypeAlias = LabelledTexts | tuple[Iterable[str], Iterable[Label]]

MAX_LABELS = 10_000


def _as_label(label: Any, number: int) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | int | float) or (isinstance(label, float) and not np.isfinite(label)):
        raise InputError(f"label {number} is {label!r:.40}; a label is a str or a finite number")
    return label


def checked(data: LabelledLike) -> tuple[list[str], list[Label]]:
    """One or more texts, and as many labels."""
    pair = (data.texts, data.labels) if isinstance(data, LabelledTexts) else data
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"expected (texts, labels), or what read_labelled returns; got {type(data).__name__}")
    texts = as_texts(pair[0])
    labels = [_as_label(label, number) for number, label in enumerate(pair[1], 1)]
    if not texts or len(texts) != len(labels):
        raise InputError(f"there are {plural(len(texts), 'text')} and {plural(len(labels), 'label')}")
    return texts, labels


def numbered(labels: list[Label]) -> dict[Label, int]:
    """The distinct labels in order, each with its column."""
    counts = Counter(labels)
    if len(counts) == 1:
        raise InputError(f"there is only one label, {labels[0]!r}; a classifier needs two or more")
    if len(counts) > MAX_LABELS or len(counts) == len(labels) > 20:
        raise InputError(
            f"{len(labels):,} rows have {len(counts):,} different labels (the limit is {MAX_LABELS:,}); "
            "is the label column right?"
        )
    in_order = sorted(counts, key=lambda label: (isinstance(label, str), label))
    return {label: number for number, label in enumerate(in_order)}


def respelled(labels: Iterable[Label], known: Sequence[Label]) -> list[Label]:
    """Each label as `known` spells it. A file's labels are text, and one export writes 1 where another writes 1.0."""
    spellings = {label_key(label): label for label in known} | {str(label): label for label in known}
    return [spellings.get(str(label), spellings.get(label_key(label), label)) for label in labels]
