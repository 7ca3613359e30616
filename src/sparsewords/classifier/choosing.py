"""Help with two choices: whether a new classifier should replace the old, and which texts to label next."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsewords._core.display import Record, Results
from sparsewords._core.matrices import Floats
from sparsewords.classifier.teaching import centred
from sparsewords.text.metadata import Label

# --- Two classifiers on the same rows.


@dataclass(frozen=True)
class LabelChange:
    label: Label
    rows: int
    mended: int
    broken: int


@dataclass(frozen=True)
class RowChange:
    row: int  # Rows count from 0.
    label: Any  # With several labels to a text, this and the answers are lists. No answer is None.
    old: Any
    new: Any


@dataclass(frozen=True)
class ClassifierComparison(Record):
    rows: int
    old_accuracy: float
    new_accuracy: float
    changed: int  # So many rows got another answer, whether right or wrong.
    p: float  # McNemar's exact test asks whether the mended and the broken rows could differ so in number by chance.
    labels: list[LabelChange]  # Only labels with a change are listed, and the one that lost most comes first.
    mended: list[RowChange]
    broken: list[RowChange]


def mcnemar(mended: int, broken: int) -> float:
    count = mended + broken
    logs = (
        math.lgamma(count + 1) - math.lgamma(k + 1) - math.lgamma(count - k + 1) for k in range(min(mended, broken) + 1)
    )
    return min(1.0, 2 * math.fsum(math.exp(log - count * math.log(2)) for log in logs))


def compare_answers(truth: Sequence[Any], old: Sequence[Any], new: Sequence[Any]) -> ClassifierComparison:
    def as_set(answer: Any) -> set[str]:
        return set(map(str, answer if isinstance(answer, list) else [] if answer is None else [answer]))

    mended: list[RowChange] = []
    broken: list[RowChange] = []
    changed = 0
    were_right = 0
    for row, answers in enumerate(zip(truth, old, new, strict=True)):
        wanted, before, after = map(as_set, answers)
        were_right += before == wanted
        changed += before != after
        if before != after and wanted in (before, after):
            (mended if after == wanted else broken).append(RowChange(row, *answers))

    def by_label(labels: Sequence[Any]) -> Counter[Label]:
        return Counter(label for own in labels for label in (own if isinstance(own, list) else [own]))

    gains = by_label([change.label for change in mended])
    losses = by_label([change.label for change in broken])
    sizes = by_label(truth)
    labels = [LabelChange(label, sizes[label], gains[label], losses[label]) for label in gains | losses]
    return ClassifierComparison(
        len(truth),
        were_right / len(truth),
        (were_right + len(mended) - len(broken)) / len(truth),
        changed,
        mcnemar(len(mended), len(broken)),
        Results(sorted(labels, key=lambda change: (change.mended - change.broken, str(change.label)))),
        Results(mended),
        Results(broken),
    )


# --- The texts that are most worth labelling.

MOST_CANDIDATES = 6000  # Only so many of the most doubtful texts are compared with each other.
SIMILARITY_POWER = 4
DOUBT_POWER = 6


@dataclass(frozen=True)
class Suggestion:
    row: int  # Rows count from 0.
    guess: Any  # This is the classifier's answer, or None if it knows no word of the text.
    doubt: float  # It runs from 0 to 1.


def doubts(probabilities: Floats, is_exclusive: bool) -> Floats:
    """How nearly the answer could have been another."""
    if not is_exclusive:
        return np.asarray(1 - 2 * np.abs(probabilities - 0.5).min(axis=1))
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return np.asarray(1 - (first - second))


def most_telling(vectors: Floats, doubt: Floats, count: int) -> list[int]:
    """Each in turn is the text that would settle most doubt: its own, and that of the texts like it."""
    units = centred(vectors)
    likeness = np.maximum(units @ units.T, 0) ** SIMILARITY_POWER
    np.fill_diagonal(likeness, 1)
    open_doubt = doubt**DOUBT_POWER + np.float32(1e-9)
    gains = likeness @ open_doubt
    is_free = np.ones(len(doubt), bool)
    chosen = []
    for _ in range(min(count, len(doubt))):
        chosen.append(text := int(np.where(is_free, gains * open_doubt, -np.inf).argmax()))
        is_free[text] = False
        near = np.flatnonzero(likeness[text] > 0.01)
        settled = open_doubt[near] * likeness[text, near].clip(max=1)
        open_doubt[near] -= settled
        gains -= settled @ likeness[near]
    return chosen
