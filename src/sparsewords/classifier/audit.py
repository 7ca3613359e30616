"""Finding the rows whose label is probably wrong."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sparsewords._core.arrays import Floats
from sparsewords._core.display import Results
from sparsewords.classifier.api import held_out
from sparsewords.classifier.classifier import model_of
from sparsewords.classifier.labels import checked
from sparsewords.classifier.scores import Label

TINY = 1e-12


@dataclass(frozen=True)
class Suspect:
    row: int  # Rows count from 0.
    label: Any  # With `multi_label`, this and the suggestion are lists.
    suggested: Any
    score: float  # It runs up to 1 for the most suspect.


def _one_label(given: Label, suggested: Label, probabilities: dict[Label, float]) -> float:
    """The probability of the suggestion, if it or the given label must be right."""
    return probabilities[suggested] / (probabilities[suggested] + probabilities.get(given, 0.0) + TINY)


def _many_labels(given: list[Label], suggested: list[Label], probabilities: dict[Label, float]) -> float:
    """How sure the classifier is of its strongest disagreement."""
    doubts = [1 - probabilities.get(label, 0.0) for label in given if label not in suggested]
    return max(doubts + [probabilities[label] for label in suggested if label not in given])


def audit_labels(texts: Iterable[str], labels: Iterable[Any], *, folds: int = 5, **options: Any) -> list[Suspect]:
    """The `texts` whose `labels` are probably wrong, the most suspect first.

    The rows are cut into so many `folds`, and each is judged by a classifier that was trained on the others. A row is
    listed if that classifier disagrees with it. Any other `options` are those of `train_classifier`.
    """
    multi_label = bool(options.get("multi_label"))
    texts, lists = checked((texts, labels), multi_label)
    if options.keys().isdisjoint(("sparsity", "l1")):
        options.setdefault("mask", "none")  # The classifiers are thrown away, so pruning them would only cost time.
    suspects = []
    for rows, classifier in held_out(texts, lists, folds, options):
        model = model_of(classifier)
        answers = model.answer([texts[row] for row in rows])
        chosen = model.chosen(answers.probabilities)
        for at, row in enumerate(rows.tolist()):
            can_judge = answers.is_known[at] or not set(lists[row]) <= set(model.labels)
            if can_judge and set(chosen[at]) != set(lists[row]):
                suspects.append(
                    _suspect(row, lists[row], chosen[at], model.labels, answers.probabilities[at], multi_label)
                )
    return Results(sorted(suspects, key=lambda suspect: (-suspect.score, suspect.row)))


def _suspect(
    row: int, given: list[Label], suggested: list[Label], labels: list[Label], probabilities: Floats, multi_label: bool
) -> Suspect:
    by_label = dict(zip(labels, probabilities.tolist(), strict=True))
    if multi_label:
        return Suspect(row, given, suggested, _many_labels(given, suggested, by_label))
    return Suspect(row, given[0], suggested[0], _one_label(given[0], suggested[0], by_label))
