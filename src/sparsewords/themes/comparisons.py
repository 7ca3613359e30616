"""Each theme's share by group or by period, with its test."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from sparsewords._core.arrays import Array, Ints
from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, OptionError, listing, plural, warn
from sparsewords.text.metadata import NO_GROUP, Grouping, Label, Where
from sparsewords.text.times import Step
from sparsewords.themes.data import StudyData
from sparsewords.themes.statistics import Sample, q_values

LEVEL = 0.05  # A result counts as a finding if its q is below this.
FEW_UNITS = 5  # A group with fewer units than this gets a warning.
MOST_GROUPS = 1000
SHUFFLES_PER_THEME = 100  # With so many, a single theme that differs can reach a q of 0.01, or 0.02 in a trend.
LEAST_SHUFFLES = 10_000


@dataclass(frozen=True)
class Comparison:
    theme: int
    name: str
    p: float  # This is the chance of differences as large as these, if the groups were alike.
    q: float  # This is p, corrected for the number of themes.
    means: dict[Label, float]  # This is each group's mean share of the theme.
    intervals: dict[Label, tuple[float, float] | None]  # These are 95% intervals. A group of one has none.
    sizes: dict[Label, int]  # Each group has so many documents, or clusters if those are the unit.


@dataclass(frozen=True)
class Trend(Comparison):
    """A comparison of periods, each named by its start. `p` and `q` ask whether the share changes in any way."""

    slope: float  # The share rises by this much in a year, or in one unit of the column.
    slope_p: float  # These two ask only whether it rises or falls overall.
    slope_q: float


Result = TypeVar("Result", bound=Comparison)


class Comparisons(Results[Result]):
    """A list with one result for each theme, in the order of the themes."""

    def rows(self) -> list[dict[str, Any]]:
        """A row for each theme and group, which is the shape that pandas, R and plotting libraries like best."""
        rows = []
        for result in self:
            tests = {name: value for name, value in vars(result).items() if isinstance(value, float)}
            for group, mean in result.means.items():
                low, high = result.intervals[group] or (None, None)
                share = {"group": group, "size": result.sizes[group], "mean": mean, "low": low, "high": high}
                rows.append({"theme": result.theme, "name": result.name, **share, **tests})
        return rows


def clearest_first(results: Iterable[Result]) -> list[Result]:
    """By p-value. Many results reach the least one that shuffling can give, and those go by how far groups differ."""

    def spread(result: Result) -> float:
        means = np.array(list(result.means.values()))
        sizes = list(result.sizes.values())
        overall = np.average(means, weights=sizes)
        return float(np.average(np.square(means - overall), weights=sizes) / (overall or 1))

    return sorted(results, key=lambda result: (result.p, -spread(result)))


def clusters_of(data: StudyData, cluster: str | None, chosen: Array) -> Ints:
    """Each chosen document's cluster, or `NO_GROUP`. With no column, each document is its own."""
    if cluster is None:
        return np.where(chosen, np.arange(len(chosen)), NO_GROUP)
    return data.metadata.categories(cluster, chosen).numbers


def renumbered(numbers: Ints) -> Ints:
    return np.unique(numbers, return_inverse=True)[1]


def check_groups(column: str, labels: list[Label]) -> None:
    if len(labels) < 2:
        found = f"only {labels[0]!r}" if labels else "no value"
        raise InputError(f"the column {column!r} gives these documents {found}, so there is nothing to compare")
    if len(labels) > MOST_GROUPS:
        raise InputError(
            f"the column {column!r} makes {len(labels):,} groups, and the limit is {MOST_GROUPS:,}; "
            "choose some with `where`, or give a trend a longer `step`"
        )


def warn_of_few(labels: list[Label], sizes: Ints, cluster: str | None, grouping: Grouping) -> None:
    noun = "group" if grouping.starts is None else "period"
    if small := [str(label) for label, size in zip(labels, sizes, strict=True) if size < FEW_UNITS]:
        units = "documents" if cluster is None else f"clusters (values of {cluster!r})"
        warn(
            f"too few {units}: {len(small):,} of the {plural(len(labels), noun)} had under {FEW_UNITS} "
            f"({listing(small, 5)}). Their figures are uncertain, and a test can miss a real difference"
        )


def _sample(data: StudyData, column: str, grouping: Grouping, cluster: str | None) -> tuple[Sample, list[Label], Array]:
    """The shares, the groups that they fall in, and, if those are periods, the mean time of the units in each."""
    if cluster and grouping.starts is None and data.metadata.name_of(cluster) == data.metadata.name_of(column):
        raise OptionError(f"with {cluster!r} as both the groups and the `cluster`, each group would have only one unit")
    clusters = clusters_of(data, cluster, grouping.numbers != NO_GROUP)
    documents = np.flatnonzero(clusters != NO_GROUP)
    labels = [grouping.labels[group] for group in np.unique(grouping.numbers[documents])]
    check_groups(column, labels)
    design = renumbered(grouping.numbers[documents]), renumbered(clusters[documents]), data.document_lengths[documents]
    sample = Sample(data.document_shares[documents][:, data.numbers], *design)
    warn_of_few(labels, sample.sizes, cluster, grouping)
    times = np.zeros(0) if grouping.times is None else Sample(grouping.times[documents, None], *design).means[:, 0]
    return sample, labels, times


def _shuffles(data: StudyData) -> int:
    return max(LEAST_SHUFFLES, SHUFFLES_PER_THEME * len(data.numbers)) - 1


def _fields(data: StudyData, sample: Sample, labels: list[Label], p_values: Array) -> Iterable[dict[str, Any]]:
    lows, highs = sample.intervals()
    for column, (theme, q) in enumerate(zip(data.numbers, q_values(p_values).tolist(), strict=True)):
        ends = zip(lows[:, column].tolist(), highs[:, column].tolist(), strict=True)
        yield {
            "theme": theme,
            "name": data.name_of(theme),
            "p": float(p_values[column]),
            "q": q,
            "means": dict(zip(labels, sample.means[:, column].tolist(), strict=True)),
            "intervals": {
                label: None if math.isnan(pair[1]) else pair for label, pair in zip(labels, ends, strict=True)
            },
            "sizes": dict(zip(labels, sample.sizes.tolist(), strict=True)),
        }


def compare(data: StudyData, by: str, cluster: str | None, where: Where | None) -> Comparisons[Comparison]:
    grouping = data.metadata.categories(by, data.choose(where))
    sample, labels, _ = _sample(data, by, grouping, cluster)
    p_values = sample.p_values(sample.between_groups, _shuffles(data))
    return Comparisons(Comparison(**fields) for fields in _fields(data, sample, labels, p_values))


def trend(
    data: StudyData, over: str, step: Step | None, cluster: str | None, where: Where | None
) -> Comparisons[Trend]:
    grouping = data.metadata.periods(over, step, data.choose(where))
    sample, labels, times = _sample(data, over, grouping, cluster)
    times = times - np.average(times, weights=sample.sizes)
    weights = times / (sample.sizes @ np.square(times))  # With these, the groups' totals add up to the slope.

    def statistics(totals: Array) -> Array:
        return np.stack([np.abs(weights @ totals), sample.between_groups(totals)], axis=1)

    slope_p, periods_p = sample.p_values(statistics, _shuffles(data))
    either_p = (2 * np.minimum(slope_p, periods_p)).clip(max=1)  # Two tests were made, so the better is doubled.
    slopes = zip((weights @ sample.totals[0]).tolist(), slope_p.tolist(), q_values(slope_p).tolist(), strict=True)
    described = _fields(data, sample, labels, either_p)
    return Comparisons(
        Trend(**fields, slope=slope, slope_p=p, slope_q=q)
        for fields, (slope, p, q) in zip(described, slopes, strict=True)
    )
