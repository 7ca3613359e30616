"""The questions that a study's page can answer. All are worked out beforehand, by the code of the commands."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, with_flags
from sparsewords.report.columns import FEW_GROUPS, SMALLEST_GROUP, Columns
from sparsewords.text.metadata import NO_GROUP, Grouping
from sparsewords.themes import comparisons
from sparsewords.themes.effects import Comparison
from sparsewords.themes.question import Question, too_few

PERIODS = (6, 12, 60, 120, 250)  # Beside the usual step, the reader gets the round ones that make up to so many.
PAIRED_GROUPS = 8  # Two groups are tested alone if both are among so many of the largest.
# A question's work is its documents times its terms, and a fixed part. The page answers as many as the budget allows.
WORK = 1_500_000
WORK_OF_ANY = 12_000
OTHER_TERMS = 10


class Axis(NamedTuple):
    """A column, with one way to group it."""

    column: str
    grouping: Grouping
    is_usual: bool = True


class Asked(NamedTuple):
    axis: int
    pair: tuple[int, ...] = ()  # These two groups are compared, and the others left out.
    adjust: str | None = None


def _other_steps(columns: Columns, column: str) -> Iterator[Grouping]:
    """Periods with hardly any documents would give their dates away, so they need the user to name the column."""
    usual = columns.charted[column]
    steps = {usual.step}
    for most in PERIODS:
        try:
            grouping = columns.study.metadata.periods(column, None, usual.numbers != NO_GROUP, most)
        except InputError:  # The dates do not show which is the day and which the month.
            continue
        sizes = np.bincount(grouping.numbers + 1)[1:]
        # A year tells little of anyone, but a day or a week does.
        is_full = (sizes.min() if isinstance(grouping.step, str) else sizes.mean()) >= SMALLEST_GROUP
        is_safe = len(sizes) < len(usual.labels) or is_full or column in columns.named
        if grouping.step not in steps and len(sizes) > 1 and is_safe:
            yield grouping
        steps.add(grouping.step)


def _as_compared(columns: Columns, column: str) -> Grouping:
    """For `compare`, the values of a rating are a scale with a slope."""
    groups = columns.charted[column]
    if groups.step or not all(isinstance(label, int | float) for label in groups.labels):
        return groups
    scale = columns.study.metadata.grouping(column, None, groups.numbers != NO_GROUP)
    return scale if scale.labels == groups.labels else groups


def _work(grouping: Grouping, more_terms: int = 0) -> int:
    groups = grouping.numbers[grouping.numbers != NO_GROUP]
    return WORK_OF_ANY + len(groups) * (len(np.unique(groups)) + more_terms + OTHER_TERMS)


def axes_of(columns: Columns) -> list[Axis]:
    """Each column's usual grouping, and then the other steps of its times that are not too much work."""
    axes = [Axis(column, _as_compared(columns, column)) for column in columns.charted]
    for column in (column for column, usual in columns.charted.items() if usual.step):
        most = max(WORK // 4, _work(columns.charted[column]))
        axes += [Axis(column, other, False) for other in _other_steps(columns, column) if _work(other) <= most]
    return axes


def _pairs(grouping: Grouping) -> list[tuple[int, int]]:
    """The largest groups come first."""
    sizes = np.bincount(grouping.numbers + 1)[1:]
    largest = np.argsort(-sizes, kind="stable")[: min(PAIRED_GROUPS, np.count_nonzero(sizes > 1))].tolist()
    places = sorted(combinations(range(len(largest)), 2), key=lambda pair: pair[::-1])
    pairs = [sorted((largest[first], largest[second])) for first, second in places]
    return [(low, high) for low, high in pairs] if grouping.starts is None and len(sizes) > 2 else []


def _further_questions(axes: list[Axis]) -> list[Asked]:
    """Those with two groups, or with another column held fixed. The likeliest to be asked come first."""
    ranked = []
    for number, axis in enumerate(axes):
        others = [other.column for other in axes if other.is_usual and other.column != axis.column]
        pairs: list[tuple[int, ...]] = [(), *_pairs(axis.grouping)]
        for pair_rank, pair in enumerate(pairs):
            is_adjusted = not pair or len(axis.grouping.labels) <= FEW_GROUPS
            for adjust_rank, adjust in enumerate([None, *others * is_adjusted]):
                rank = (1 + pair_rank) * (1 + 2 * adjust_rank) * (1 if axis.is_usual else 3)
                ranked.append((rank, Asked(number, pair, adjust)))
    return [asked for _, asked in sorted(ranked, key=lambda each: each[0]) if asked.pair or asked.adjust]


def _of_pair(grouping: Grouping, pair: tuple[int, ...]) -> Grouping:
    is_kept = np.isin(grouping.numbers, pair) | (not pair)
    return grouping._replace(numbers=np.where(is_kept, grouping.numbers, NO_GROUP))


def _digits(value: float) -> float:
    return float(f"{value:.5g}")


def _result(result: Comparison) -> dict[str, Any]:
    return {
        "theme": result.theme,
        "p": result.p,
        "q": result.q,
        "slope_q": getattr(result, "slope_q", None),
        "summary": result.summary.removeprefix(f"The share of {result.name} "),  # The reader may rename it.
        "effect": list(map(_digits, (result.effect, *(result.effect_interval or ())))),
        "between": result.between and list(map(str, result.between)),
        "points": [list(map(_digits, (mean, *(result.intervals[at] or ())))) for at, mean in result.means.items()],
    }


def _answer(columns: Columns, axis: Axis, asked: Asked) -> dict[str, Any]:
    question = Question(
        columns.study.theme_set,
        columns.study.metadata,
        axis.column,
        _of_pair(axis.grouping, asked.pair),
        [asked.adjust] if asked.adjust else [],
        columns.cluster_for(axis.column),
    )
    return asked._asdict() | {
        "unit": question.units.column,
        "method": with_flags(question.method),
        "caution": too_few(question.grouping, question.units),
        "stretch": None if axis.grouping.times is None else comparisons.stretch_of(question),
        "groups": question.present.tolist(),
        "sizes": question.sizes.tolist(),
        "results": list(map(_result, comparisons.answered(question))),
    }


def answers_of(columns: Columns, axes: list[Axis]) -> list[dict[str, Any]]:
    answers = [_answer(columns, axis, Asked(number)) for number, axis in enumerate(axes)]
    budget = WORK
    for asked in _further_questions(axes):
        held = len(columns.charted[asked.adjust].labels) if asked.adjust else 0
        work = _work(_of_pair(axes[asked.axis].grouping, asked.pair), held)
        # However large the collection, each column's first few questions are answered.
        if work > budget and len(answers) >= len(axes) + 2 * len(columns.charted):
            break
        budget -= work
        try:
            answers.append(_answer(columns, axes[asked.axis], asked))
        except InputError:  # One column follows wholly from the other, as a party does from its president.
            continue
    return answers
