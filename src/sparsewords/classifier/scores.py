"""How well labels were predicted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sparsewords._core.display import Record

Label: TypeAlias = str | int | float


@dataclass(frozen=True)
class LabelScore:
    label: Label
    precision: float
    recall: float
    f1: float
    rows: int


@dataclass(frozen=True)
class Confusion:
    label: Label
    predicted: Label
    rows: int


@dataclass(frozen=True)
class ClassifierScore(Record):
    accuracy: float
    macro_f1: float  # The mean is over the labels that occur, as true labels or as predictions.
    majority_baseline: float  # This is the accuracy of always answering with these rows' commonest label.
    rows: int
    labels: list[LabelScore]
    confusions: list[Confusion]  # Every confusion that occurred is listed, the commonest first.
    unknown_texts: int = 0  # This many texts had no known word.


def score_predictions(truth: Sequence[Label], predicted: Sequence[Label], unknown_texts: int = 0) -> ClassifierScore:
    pairs = Counter(zip(truth, predicted, strict=True))
    true = Counter(truth)
    answered = Counter(predicted)
    labels = [
        LabelScore(
            label,
            precision=pairs[label, label] / max(1, answered[label]),
            recall=pairs[label, label] / max(1, true[label]),
            f1=2 * pairs[label, label] / (true[label] + answered[label]),
            rows=true[label],
        )
        for label in sorted(true | answered, key=lambda label: (-true[label], str(label)))
    ]
    return ClassifierScore(
        accuracy=sum(pairs[label, label] for label in true) / len(truth),
        macro_f1=sum(score.f1 for score in labels) / len(labels),
        majority_baseline=max(true.values()) / len(truth),
        rows=len(truth),
        labels=labels,
        confusions=[Confusion(label, other, rows) for (label, other), rows in pairs.most_common() if label != other],
        unknown_texts=unknown_texts,
    )
