"""Training on all folds but one: to score a classifier, and to find the rows whose label is probably wrong."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np

from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, OptionError
from sparsewords._core.matrices import Array
from sparsewords._core.options import SeedOptions, check_whole
from sparsewords.classifier.classifier import Classifier
from sparsewords.classifier.dataset import (
    LabelLists,
    checked,
    checked_weights,
    first_copies,
    fold_numbers,
    numbered,
    refuse_joined_labels,
    strata_of,
    to_targets,
)
from sparsewords.classifier.scores import ClassifierScore
from sparsewords.classifier.train import private_tokenizer, train_classifier
from sparsewords.io.documents import as_texts
from sparsewords.text.metadata import Label
from sparsewords.vectors.wordvectors import WordVectors, load

TINY = 1e-12


def _held_out(
    texts: list[str], labels: LabelLists, folds: int, options: dict[str, Any]
) -> Iterator[tuple[Array, Classifier]]:
    """For each fold, its rows, and a classifier that was trained on all others with the `options`."""
    strata = strata_of(to_targets(labels, numbered(labels)))
    random = np.random.default_rng(SeedOptions(seed=options.get("seed", 0)).seed)
    copies = first_copies(map(private_tokenizer(options.get("tokenizer"), texts), texts))
    if check_whole("folds", folds, 2, len(texts)) > len(set(copies)):
        raise InputError(f"{folds} folds need as many different texts, and there are {len(set(copies))}")
    assigned = fold_numbers(strata, copies, folds, random)
    if options.get("multi_label") is None:
        refuse_joined_labels(labels)
    options = options | {"multi_label": bool(options.get("multi_label"))}
    weights = checked_weights(options.pop("sample_weight", None), len(texts))
    if not isinstance(options.get("vectors"), WordVectors | None):
        options["vectors"] = load(options["vectors"])
    if options.get("start") is not None:
        raise OptionError("`start` may have learned the rows that each fold holds out, so it does not go with `folds`")
    options["unlabelled"] = as_texts(options.get("unlabelled", ()))  # An iterator must serve every fold.
    given = labels if options.get("multi_label") else [own[0] for own in labels]
    for fold in range(folds):
        is_kept = assigned != fold
        if len(set(chain.from_iterable(compress(labels, is_kept)))) < 2:
            raise InputError("the folds need two or more labels that each have several different texts")
        kept = list(compress(texts, is_kept)), list(compress(given, is_kept))
        yield np.flatnonzero(~is_kept), train_classifier(*kept, sample_weight=weights[is_kept], **options)


def cross_validate(
    texts: Iterable[str], labels: Iterable[Any], *, folds: int = 10, **options: Any
) -> list[ClassifierScore]:
    """Score a classifier on each of so many `folds`, after training it on the others.

    Each fold has its share of each of the `labels`, and copies of one of the `texts` stay in one fold. Any other
    `options` are those of `train_classifier`.
    """
    multi_label = bool(options.get("multi_label"))
    texts, lists = checked((texts, labels), multi_label)
    return [
        classifier.test([texts[row] for row in rows], [lists[row] if multi_label else lists[row][0] for row in rows])
        for rows, classifier in _held_out(texts, lists, folds, options)
    ]


@dataclass(frozen=True)
class Suspect:
    row: int  # Rows count from 0.
    label: Any  # With `multi_label`, this and the suggestion are lists.
    suggested: Any
    score: float  # It runs up to 1 for the most suspect.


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
    for rows, classifier in _held_out(texts, lists, folds, options):
        answers = classifier.decider.answer(classifier.network, [texts[row] for row in rows])
        chosen = classifier.decider.chosen(answers.probabilities)
        for at, row in enumerate(rows.tolist()):
            can_judge = answers.is_known[at] or not set(lists[row]) <= set(classifier.labels)
            if can_judge and set(chosen[at]) != set(lists[row]):
                chances = dict(zip(classifier.labels, answers.probabilities[at].tolist(), strict=True))
                suspects.append(_suspect(row, lists[row], chosen[at], chances, multi_label))
    return Results(sorted(suspects, key=lambda suspect: (-suspect.score, suspect.row)))


def _suspect(
    row: int, given: list[Label], suggested: list[Label], chances: dict[Label, float], multi_label: bool
) -> Suspect:
    if multi_label:  # The score is how sure the classifier is of its strongest disagreement.
        doubts = [1 - chances.get(label, 0.0) for label in given if label not in suggested]
        doubts += [chances[label] for label in suggested if label not in given]
        return Suspect(row, given, suggested, max(doubts))
    chance = chances[suggested[0]]  # The score is this probability, if the suggestion or the given label must be right.
    return Suspect(row, given[0], suggested[0], chance / (chance + chances.get(given[0], 0.0) + TINY))
