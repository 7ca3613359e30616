"""Setting up a question for the regression: its documents, groups and units, and the columns that are held fixed."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Ints
from sparsewords._core.errors import InputError, OptionError, listing, plural, warn
from sparsewords.text.metadata import NO_GROUP, Grouping, Label
from sparsewords.themes.data import StudyData
from sparsewords.themes.effects import Comparisons
from sparsewords.themes.regression import Regression, basis_of, indicators, renumbered, spline
from sparsewords.themes.units import DOCUMENT, Units, find_units

FEW_UNITS = 5  # A group with fewer units than this gets a warning.
MOST_GROUPS = 1000
SMOOTH = 6  # A curve has about so many terms: fewer for few documents, and up to twice as many.
DOCUMENTS_PER_TERM = 10
MOST_TERMS = 120
RUN_UNITS = 3  # For the test of any change, neighbouring periods are joined until they have so many units.


def check_groups(column: str, labels: Sequence[Label]) -> None:
    if len(labels) < 2:
        found = f"only {labels[0]!r}" if labels else "no value"
        raise InputError(f"the column {column!r} gives these documents {found}, so there is nothing to compare")
    if len(labels) > MOST_GROUPS:
        raise InputError(
            f"the column {column!r} makes {len(labels):,} groups, and the limit is {MOST_GROUPS:,}; "
            "choose some with `where`, or give a trend a longer `step`"
        )


def warn_of_few(labels: Sequence[Label], sizes: Ints, unit: str, noun: str = "group") -> None:
    if small := [str(label) for label, size in zip(labels, sizes, strict=True) if size < FEW_UNITS]:
        units = "documents" if unit == DOCUMENT else f"clusters (values of {unit!r})"
        warn(
            f"too few {units}: {len(small):,} of the {plural(len(labels), noun)} had under {FEW_UNITS} "
            f"({listing(small, 5)}). Their figures are uncertain, and a test can miss a real difference"
        )


def _any_curve(values: Doubles, groups: Ints) -> Doubles:
    """A column for each value, if those have enough documents and mostly several groups each; or else a spline."""
    affordable = len(values) // DOCUMENTS_PER_TERM
    mixed = len(np.unique(np.column_stack([values, groups]), axis=0)) / 1.5
    if len(np.unique(values)) <= min(affordable, mixed, MOST_TERMS):
        return indicators(renumbered(values))
    return spline(values, int(np.clip(min(affordable, SMOOTH + affordable // 16), 1, 2 * SMOOTH)))


def _held_fixed(data: StudyData, adjust: Sequence[str], groups: Ints) -> tuple[Doubles, Array]:
    """Columns for a constant and for each of `adjust`, and the documents that have a group and all of those."""
    chosen = groups != NO_GROUP
    columns = [np.ones((len(chosen), 1))]
    for name in adjust:
        grouping = data.metadata.grouping(name, None, chosen)
        chosen = grouping.numbers != NO_GROUP
        check_groups(name, grouping.labels)
        if grouping.times is None:
            own = indicators(grouping.numbers[chosen])
        else:
            own = _any_curve(grouping.times[chosen], groups[chosen])
        columns.append(np.zeros((len(chosen), own.shape[1])))
        columns[-1][chosen] = own
    return np.hstack(columns), chosen


def fit_of_groups(values: Array, units: Units, controls: Array) -> Regression:
    """A group of one unit shows no spread, and so is fitted but not tested."""
    columns = indicators(units.groups)
    is_lone = units.sizes < 2
    return Regression(
        values, columns[:, ~is_lone], np.hstack([controls, columns[:, is_lone]]), units.weights, units.numbers
    )


class Question:
    """The documents that a question is about, with their groups, their units, and the columns that are held fixed."""

    def __init__(
        self, data: StudyData, column: str, grouping: Grouping, adjust: Sequence[str], cluster: str | None
    ) -> None:
        self.data = data
        self.column = data.metadata.name_of(column)
        self.adjust = list(dict.fromkeys(map(data.metadata.name_of, adjust)))
        if self.column in self.adjust:
            raise OptionError(f"{self.column!r} cannot be both the column in question and one to `adjust` for")
        check_groups(column, grouping.labels)
        controls, chosen = _held_fixed(data, self.adjust, grouping.numbers)
        self.grouping = grouping._replace(numbers=np.where(chosen, grouping.numbers, NO_GROUP))
        self.units: Units = find_units(data, self.grouping, controls, cluster, self.column)
        if self.units.column == self.column and grouping.times is None:
            raise OptionError(f"with {column!r} as both groups and `cluster`, each group would have only one unit")
        self.present = np.unique(self.units.groups)
        self.labels = [grouping.labels[group] for group in self.present]
        check_groups(column, self.labels)
        self.groups = renumbered(self.units.groups)
        self.sizes = self.units.sizes
        self.controls = controls[self.units.documents]
        self.shares = data.tested_shares[self.units.documents]
        known = basis_of(self.controls)
        self._is_separable = (
            not self.adjust or basis_of(indicators(self.groups), known).shape[1] == len(self.labels) - 1
        )
        has_slope = grouping.times is not None and basis_of(spline(grouping.times[self.units.documents], 1), known).size
        if not self._is_separable and not has_slope:
            raise InputError(
                f"some values of {self.column!r} follow wholly from {listing(self.adjust)}, so their effects cannot "
                "be told apart; leave that out of `adjust`, or choose other documents with `where`"
            )

    def fit(self, tested: Array, *controls: Array, clusters: Ints | None = None) -> Regression:
        clusters = self.units.numbers if clusters is None else clusters
        return Regression(self.shares, tested, np.hstack([self.controls, *controls]), self.units.weights, clusters)

    def fit_of_means(self) -> Regression:
        """With the other columns centred, a group's coefficient is its mean if it were like all groups in those.

        Periods that follow from those columns, as decades may from presidents, have only their plain means.
        """
        centred = self.controls - np.average(self.controls, 0, self.units.weights)
        held = centred[:, 1:] if self._is_separable else centred[:, :0]
        return Regression(self.shares, indicators(self.groups), held, self.units.weights, self.units.numbers)

    def p_values(self, groups: Ints) -> Doubles:
        return fit_of_groups(self.shares, self.units._replace(groups=groups), self.controls).p_values()

    def runs(self) -> Ints:
        """Each document's run of neighbouring periods."""
        runs = np.zeros(len(self.labels), np.int64)
        seen: set[int] = set()
        for period in range(len(runs)):
            seen.update(self.units.numbers[self.groups == period].tolist())
            if len(seen) >= RUN_UNITS:
                runs[period + 1 :] += 1
                seen.clear()
        return np.asarray(runs.clip(max=max(0, runs[-1] - bool(seen)))[self.groups])

    @property
    def method(self) -> str:
        return str(self.units) + f" Held fixed: {', '.join(self.adjust)}." * bool(self.adjust)

    def results(self, results: Iterable[Any]) -> Comparisons[Any]:
        return Comparisons(results, self.units.name, self.method)
