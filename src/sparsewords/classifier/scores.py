"""How well labels were predicted."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, product

import numpy as np

from sparsewords._core.display import Record
from sparsewords._core.matrices import Array
from sparsewords.text.metadata import Label

BINS = 10
COVERAGES = (1.0, 0.95, 0.9, 0.8, 0.7, 0.5)


@dataclass(frozen=True)
class LabelScore:
    label: Label
    precision: float
    recall: float
    f1: float
    rows: int
    given_wrongly: int = 0  # So many other rows got it.


@dataclass(frozen=True)
class Confusion:
    label: Label
    predicted: Label
    rows: int


@dataclass(frozen=True)
class CalibrationBin:
    """The rows whose likeliest label had a probability in one tenth of the range."""

    probability: float  # This is their mean.
    accuracy: float  # That label was right for this share of them.
    rows: int


@dataclass(frozen=True)
class Coverage:
    """The accuracy when only the most confident rows are answered."""

    coverage: float  # This share of the rows is answered.
    accuracy: float
    confidence: float  # This is the least confidence among them.


@dataclass(frozen=True)
class ClassifierScore(Record):
    accuracy: float  # Where a text may have several labels, it counts only if they are exactly right.
    macro_f1: float  # The mean is over the labels that occur, as true labels or as predictions.
    majority_baseline: float  # This is the accuracy of always answering with these rows' commonest label.
    rows: int
    labels: list[LabelScore]
    confusions: list[Confusion]  # Every confusion that occurred is listed, the commonest first.
    unknown_texts: int = 0  # This many texts had no known word.
    micro_f1: float | None = None
    calibration_error: float | None = None  # This is the mean gap between probability and accuracy, over the bins.
    calibration: list[CalibrationBin] = field(default_factory=list)
    coverage: list[Coverage] = field(default_factory=list)
    interval: tuple[float, ...] = ()  # These are the ends of the accuracy's 95% interval.


def wilson(share: float, rows: int) -> tuple[float, ...]:
    """Wilson's 95% interval of a share."""
    pull = 1.96**2 / rows
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return tuple(min(1.0, max(0.0, (share + pull / 2 + side * reach) / (1 + pull))) for side in (-1, 1))


def score_predictions(truth: Sequence[Sequence[Label]], predicted: Sequence[Sequence[Label]]) -> ClassifierScore:
    """Each text has a list of true labels and one of predicted labels. A missed label is confused with a wrong one."""
    true = Counter(chain.from_iterable(truth))
    answered = Counter(chain.from_iterable(predicted))
    right: Counter[Label] = Counter()
    confused: Counter[tuple[Label, Label]] = Counter()
    exact = 0
    for wanted, given in zip(truth, predicted, strict=True):
        missed = [label for label in wanted if label not in given]
        wrong = [label for label in given if label not in wanted]
        right.update(label for label in wanted if label in given)
        confused.update(product(missed, wrong))
        exact += not missed and not wrong
    labels = [
        LabelScore(
            label,
            precision=right[label] / max(1, answered[label]),
            recall=right[label] / max(1, true[label]),
            f1=2 * right[label] / (true[label] + answered[label]),
            rows=true[label],
            given_wrongly=answered[label] - right[label],
        )
        for label in sorted(true | answered, key=lambda label: (-true[label], str(label)))
    ]
    return ClassifierScore(
        accuracy=exact / len(truth),
        macro_f1=sum(score.f1 for score in labels) / max(1, len(labels)),
        majority_baseline=max(Counter(map(frozenset, truth)).values()) / len(truth),
        rows=len(truth),
        labels=labels,
        confusions=[Confusion(label, other, rows) for (label, other), rows in confused.most_common()],
        micro_f1=2 * right.total() / max(1, true.total() + answered.total()),
        interval=wilson(exact / len(truth), len(truth)),
    )


def _calibration(probabilities: Array, is_right: Array) -> list[CalibrationBin]:
    bins = np.minimum(probabilities * BINS, BINS - 1).astype(int)
    return [
        CalibrationBin(float(probabilities[rows].mean()), float(is_right[rows].mean()), int(rows.sum()))
        for rows in (bins == number for number in np.unique(bins))
    ]


def _coverage(confidence: Array, is_right: Array) -> list[Coverage]:
    order = np.argsort(-confidence, kind="stable")
    counts = dict.fromkeys(max(1, round(share * len(order))) for share in COVERAGES)
    return [
        Coverage(count / len(order), float(is_right[order[:count]].mean()), float(confidence[order[count - 1]]))
        for count in counts
    ]


def score_answers(
    truth: Sequence[Sequence[Label]],
    predicted: Sequence[Sequence[Label]],
    likeliest: Sequence[Label],
    probabilities: Array,
    confidence: Array,
) -> ClassifierScore:
    """`score_predictions`, with calibration and coverage. `probabilities` are those of the `likeliest` labels."""
    bins = _calibration(probabilities, np.array([label in own for label, own in zip(likeliest, truth, strict=True)]))
    is_exact = np.array([set(wanted) == set(given) for wanted, given in zip(truth, predicted, strict=True)])
    return replace(
        score_predictions(truth, predicted),
        calibration_error=sum(part.rows * abs(part.probability - part.accuracy) for part in bins) / len(truth),
        calibration=bins,
        coverage=_coverage(confidence, is_exact),
    )
