"""Each theme's share by group, by period or along a number, with its effect and its test."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, warn
from sparsewords._core.matrices import Doubles, Ints
from sparsewords.text.metadata import NO_GROUP, Grouping
from sparsewords.themes.effects import (
    LEVEL,
    Comparison,
    Comparisons,
    Curves,
    Pair,
    Trend,
    chance,
    points,
    verdict,
    with_interval,
)
from sparsewords.themes.quality import STABLE
from sparsewords.themes.question import FEW_UNITS, NO_CLUSTER, SMOOTH, Question, too_few
from sparsewords.themes.regression import Estimates, Regression, q_values, spline

MOST_PAIRED = 20  # All pairs are tested among so many of the largest groups.
MOST_CURVES = 12
DRIFT_BLOCKS = 8  # Slow drift is judged between so many stretches of time.
BORROWED_FREEDOM = 8  # A group's spread is known from the other groups as well as it would be from so many more units.
BORROWED_DOCUMENTS = 20  # The documents that a question leaves out count as so many, for the spread.
POWER = 0.8


def mean_intervals(fit: Regression, sizes: Ints, others: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """The groups' means, and the ends of their 95% intervals, after Korn and Graubard (1998).

    A group is taken to vary at least as much, for its mean, as the groups do together. A few documents may all
    lack a rare theme, so the shares of the study's `others`, if those are units like these, count a little too.
    """
    from scipy import special

    means, variances, counts = fit.plain(np.eye(len(sizes)))
    means = means.clip(0, 1)
    freedom = (np.minimum(counts, sizes[:, None]) - 1).clip(0)
    squares = freedom * variances * counts
    binomial = freedom * means * (1 - means) + 1e-30
    usual = others.sum(axis=0) / max(1, len(others))
    weight = min(len(others), BORROWED_DOCUMENTS)
    pooled = squares.sum(axis=0) + weight * np.square(others - usual).sum(axis=0) / max(1, len(others))
    pooled /= binomial.sum(axis=0) + weight * usual * (1 - usual)
    dispersion = np.maximum(squares / binomial, pooled).clip(1e-9, counts)
    borrowed = freedom + (freedom.sum() - freedom).clip(max=BORROWED_FREEDOM)
    trials = counts / dispersion * (special.ndtri(LEVEL / 2) / special.stdtrit(borrowed, LEVEL / 2)) ** 2
    successes = means * trials
    low = special.betaincinv(successes + 1e-30, trials - successes + 1, LEVEL / 2)
    high = special.betaincinv(successes + 1, trials - successes + 1e-30, 1 - LEVEL / 2)
    return means, np.where(low < 1e-12, 0, low), np.where((pooled > 0) & (sizes > 1)[:, None], high, np.nan)


def _interval(low: float, high: float) -> tuple[float, float] | None:
    return None if np.isnan(high) else (float(low), float(high))


def _fields(question: Question, fit: Regression, p_values: Doubles) -> Iterator[dict[str, Any]]:
    """What every kind of result has, for each theme."""
    themes = question.themes
    is_other = (
        (themes.passages.document_lengths > 0)
        & (question.grouping.numbers == NO_GROUP)
        & (question.units.column is None)
    )
    means, lows, highs = mean_intervals(fit, question.sizes, themes.tested_shares[is_other])
    units = question.units.total
    for at, (theme, q) in enumerate(zip(themes.numbers, q_values(p_values).tolist(), strict=True)):
        yield {
            "theme": theme,
            "name": themes.name_of(theme),
            "p": float(p_values[at]),
            "q": q,
            "means": dict(zip(question.labels, means[:, at].tolist(), strict=True)),
            "intervals": dict(zip(question.labels, map(_interval, lows[:, at], highs[:, at]), strict=True)),
            "sizes": dict(zip(question.labels, question.sizes.tolist(), strict=True)),
            "unit": question.units.name,
            "units": units,
        }


def _caution(question: Question, fields: dict[str, Any]) -> str:
    stability = question.themes.found.stability[question.themes.owners == fields["theme"]].max()
    return f" The theme itself is unstable ({stability:.2f})." * bool(fields["q"] < LEVEL and stability < STABLE)


def _detectable(estimates: Estimates) -> Doubles:
    """For an effect that only one theme has, and which must therefore reach the strictest level."""
    return estimates.reach(LEVEL / 2 / estimates.values.size) + estimates.reach(1 - POWER)


def _of_groups(question: Question, p_values: Doubles, finding: str, lack: str) -> Iterator[dict[str, Any]]:
    """The fields of each theme's result, which leads with the two groups that differ most clearly."""
    fit = question.fit_of_means()
    sizes = question.sizes
    if caution := too_few(question.grouping, question.units):
        warn(caution)
    means, _, counts = fit.plain(np.eye(len(sizes)))
    tested = np.argsort(-sizes, kind="stable")[: max(2, np.count_nonzero(sizes > 1))]
    # Of many groups, the largest are paired with each other, and for each theme the two that stand out most.
    deviations = ((means - np.average(means, 0, sizes)) * np.sqrt(counts))[tested]
    extremes = np.sort([deviations.argmax(axis=0), deviations.argmin(axis=0)], axis=0).T.tolist()
    places = {*combinations(range(min(len(tested), MOST_PAIRED)), 2), *((a, b) for a, b in extremes if a != b)}
    firsts, seconds = tested[np.array(sorted(places)).T]
    possible = len(tested) * (len(tested) - 1) // 2
    estimates = fit.estimate(np.eye(len(sizes))[firsts] - np.eye(len(sizes))[seconds])
    estimates.freedom[sizes[seconds] < 2] = np.nan
    pair_p = estimates.p_values() * possible
    reaches = estimates.reach(LEVEL / 2 / possible)
    detectable = _detectable(estimates)

    def pair(row: int, at: int) -> Pair:
        difference = float(estimates.values[row, at])
        higher, lower = (
            question.labels[group] for group in (firsts[row], seconds[row])[:: -1 if difference < 0 else 1]
        )
        ends = float(abs(difference) - reaches[row, at]), float(abs(difference) + reaches[row, at])
        return Pair(higher, lower, abs(difference), ends, min(1.0, float(pair_p[row, at])))

    for at, fields in enumerate(_fields(question, fit, p_values)):
        order = np.argsort(pair_p[:, at], kind="stable")
        lead = pair(order[0], at)
        interval = _interval(*lead.interval)
        least = float(detectable[order[0], at]) if interval else None
        pairs = [pair(row, at) for row in order if pair_p[row, at] < LEVEL and fields["q"] < LEVEL]
        effect = f"{points(lead.difference)} points higher for {question.column} {lead.higher} than for {lead.lower}"
        summary = f"The share of {fields['name']} is {with_interval(effect, interval)}. "
        summary += verdict(finding, lack, fields["q"], least) + _caution(question, fields)
        if len(firsts) > 1 and fields["q"] < LEVEL:
            listed = "; ".join(f"{own.higher} > {own.lower}" for own in pairs[:6]) + "; …" * (len(pairs) > 6)
            summary += f" Pairs that differ: {listed}." if pairs else " No single pair clearly does."
        effects = {
            "effect": lead.difference,
            "between": (lead.higher, lead.lower),
            "effect_interval": interval,
            "detectable": least,
        }
        yield fields | effects | {"pairs": pairs, "summary": summary}


def _slope(question: Question, values: Doubles, may_drift: bool) -> Estimates:
    """If neighbouring years resemble each other, stretches of time vary more about the line than units do."""
    centred = (values - values.mean())[:, None]
    slope = question.fit(centred).estimate(np.ones((1, 1)))
    blocks = np.searchsorted(np.quantile(values, np.linspace(0, 1, DRIFT_BLOCKS + 1)[1:-1]), values)
    if not may_drift or len(np.unique(blocks)) < DRIFT_BLOCKS // 2:
        return slope
    fit = question.fit(centred, clusters=blocks)
    drift = (fit.plain(np.ones((1, 1)))[1] - slope.variances).clip(0)
    doubt = np.square(slope.variances) / slope.freedom + np.square(drift) / fit.estimate(np.ones((1, 1))).freedom
    return Estimates(slope.values, slope.variances + drift, np.square(slope.variances + drift) / (doubt + 1e-60))


def stretch_of(question: Question) -> tuple[float, str]:
    """A slope is told for a round stretch of its column. This gives its length and its name."""
    assert question.grouping.times is not None
    per = float(10.0 ** np.floor(np.log10(np.ptp(question.grouping.times[question.units.documents]))))
    if not question.metadata.holds_times(question.column):
        return per, f"step of {per:,g} in {question.column}"
    return (1 / 12, "month") if per < 1 else (per, "year" if per == 1 else f"{per:,g} years")


def _trends(question: Question) -> Iterator[Trend]:
    grouping = question.grouping
    assert grouping.times is not None
    assert grouping.starts is not None
    values = grouping.times[question.units.documents]
    is_time = question.metadata.holds_times(question.column)
    slope = _slope(question, values, is_time)
    slope_p = slope.p_values()[0]
    slope_q = q_values(slope_p).tolist()
    either_p = (2 * np.minimum(slope_p, question.p_values(question.runs()))).clip(max=1)  # Two tests were made.
    reaches = slope.reach(LEVEL / 2)[0]
    detectable = _detectable(slope)[0]
    starts = dict(zip(question.labels, grouping.starts[question.present].tolist(), strict=True))
    per, stretch = stretch_of(question)
    for at, fields in enumerate(_fields(question, question.fit_of_means(), either_p)):
        rise = float(slope.values[0, at])
        interval = _interval(rise - reaches[at], rise + reaches[at])
        least = float(detectable[at]) if interval else None
        effect = with_interval(f"{points(per * rise)} points for each {stretch}", interval, per)
        course = "rise" if rise > 0 else "fall"
        summary = f"The share of {fields['name']} changes by {effect}. "
        summary += verdict(
            f"This {course} is clear",
            "After correction for all themes, the slope is not clear",
            slope_q[at],
            least and per * least,
        )
        peak = question.labels[int(np.argmax((question.sizes > 1) + np.array(list(fields["means"].values()))))]
        if fields["q"] < LEVEL:
            summary += f" The share varies with {question.column} ({chance('q', fields['q'])}), and peaks at {peak}."
        summary += _caution(question, fields)
        fields |= {
            "effect": rise,
            "between": None,
            "effect_interval": interval,
            "detectable": least,
            "pairs": [],
            "summary": summary,
        }
        yield Trend(**fields, slope=rise, slope_p=float(slope_p[at]), slope_q=slope_q[at], starts=starts, peak=peak)


def answered(question: Question) -> Comparisons[Any]:
    if question.grouping.times is not None:
        return question.results(_trends(question))
    described = _of_groups(
        question,
        question.p_values(question.groups),
        "The groups differ",
        "After correction for all themes, no difference is clear",
    )
    return question.results(Comparison(**fields) for fields in described)


def curves(question: Question, periods: Grouping) -> Comparisons[Curves]:
    """The test is of a smooth curve for each group against one for all. A small group's curve has fewer terms.

    The first column that the question holds fixed is that of the `periods`.
    """
    assert periods.times is not None
    by = question.column
    over, *adjust = question.adjust
    if len(question.labels) > MOST_CURVES:
        raise InputError(f"the column {by!r} makes more than {MOST_CURVES} curves; choose some with `where`")
    times = periods.times[question.units.documents]
    tested = []
    shared = {}  # What all groups' curves have in common must not count as a difference.
    trends = {}
    for group, (label, size) in enumerate(zip(question.labels, question.sizes, strict=True)):
        is_inside = question.groups == group
        terms = min(size // FEW_UNITS, len(np.unique(times[is_inside])) - 1, SMOOTH)
        shared[terms] = spline(times, terms)[:, :terms]
        tested.append(np.column_stack([is_inside, shared[terms] * is_inside[:, None]]))
        own = np.where(question.grouping.numbers == question.present[group], periods.numbers, NO_GROUP)
        if len(np.unique(own[question.units.documents[is_inside]])) > 1:
            unit = question.units.column or NO_CLUSTER
            trends[label] = list(
                _trends(Question(question.themes, question.metadata, over, periods._replace(numbers=own), adjust, unit))
            )
    if not trends:
        raise InputError(f"each value of {by!r} lies in one period, and so has no curve; take a shorter `step`")
    is_lone = np.repeat(question.sizes < 2, [part.shape[1] for part in tested])
    columns = np.hstack(tested)
    p_values = question.fit(columns[:, ~is_lone], columns[:, is_lone], *shared.values()).p_values()
    described = _of_groups(
        question,
        p_values,
        "In height or in shape, the curves differ",
        "No difference in the curves' height or shape is clear",
    )
    return question.results(
        Curves(**fields, curves={label: own[at] for label, own in trends.items()})
        for at, fields in enumerate(described)
    )
