"""Setting up a question for the regression: its documents, groups and units, and the columns that are held fixed."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, OptionError, listing, plural
from sparsewords._core.matrices import Array, Doubles, Ints
from sparsewords.io.tables import LABEL_NAMES, fold
from sparsewords.text.labelled import PLURAL_LABEL_NAMES
from sparsewords.text.metadata import MISSING, NO_GROUP, Grouping, Label, Metadata
from sparsewords.themes.effects import Comparisons
from sparsewords.themes.regression import Regression, basis_of, beyond, indicators, renumbered, spline, sums_by
from sparsewords.themes.shares import ThemeSet

# --- What counts as one independent piece of evidence: a document, or all the documents of an author or a thread.

DOCUMENT = "document"
NO_CLUSTER = "none"
BROAD_VALUES = 12  # A column with no more values, such as sex or region, is no unit,
BROAD_IF_ALIGNED = 4  # unless it has more than these, and is aligned with the question.
ALIGNED = 0.3  # This share of the variation in the question's column then lies between its values.
SUBJECT_NAMES = (*LABEL_NAMES, *PLURAL_LABEL_NAMES, "theme", "issue")  # Unless aligned, these only say a text's theme.
CHANCE = 0.001  # A column makes documents alike if chance would do so less often than this.
HARMLESS = 1.2  # To ignore a column would understate a variance by some factor. Those below this one tie.
CURVE = 5  # Documents are judged beside a curve over time with so many terms.


class Units(NamedTuple):
    """The documents that count, each with its group and the number of its unit."""

    column: str | None  # With none, the unit is the document.
    documents: Ints
    groups: Ints
    numbers: Ints
    correlation: float  # For this question, the documents of a unit are so alike, from 0 to 1.
    remarks: list[str]

    @property
    def name(self) -> str:
        return self.column or DOCUMENT

    @property
    def weights(self) -> Doubles:
        """As in a model of random effects: a unit counts once if its documents are all alike, and else for more."""
        return np.asarray(1 / (1 + self.correlation * (np.bincount(self.numbers)[self.numbers] - 1)))

    @property
    def total(self) -> int:
        return len(np.unique(self.numbers))

    @property
    def sizes(self) -> Ints:
        """How many units each group has, in the order of the groups that have any."""
        width = self.numbers.max() + 1
        return np.bincount(np.unique(renumbered(self.groups) * width + self.numbers) // width)

    def __str__(self) -> str:
        if self.column is None:
            return "; ".join([f"The unit is the document, and there are {self.total:,}", *self.remarks]) + "."
        counted = f"there are {self.total:,}, with {plural(len(self.documents), 'document')}"
        return "; ".join([f"The unit is each value of {self.name}, and {counted}", *self.remarks]) + "."


class Likeness(NamedTuple):
    correlation: float  # This is between documents that share a value.
    p: float
    alignment: float  # This is 1 if each value lies within one group, and 0 if values and groups are unrelated.
    factor: float  # To allow for the column raises the variance of the answer by this.


class _Residuals:
    """What the question's own columns leave unexplained of the documents' shares."""

    def __init__(self, shares: Array, tested: Array, controls: Array) -> None:
        known = basis_of(controls)
        self._tested = basis_of(tested, known)
        self._basis = np.hstack([self._tested, known])
        residuals = beyond(np.sqrt(shares), self._basis)  # Without the root, a few documents would decide.
        self._residuals = residuals / (np.linalg.norm(residuals, axis=0) + 1e-9)
        self._squares = np.square(self._residuals).sum(axis=1)
        self._variance = self._squares.sum() / max(1, len(shares) - self._basis.shape[1]) + 1e-18
        self._dimensions = self._squares.sum() ** 2 / (np.square(self._residuals.T @ self._residuals).sum() + 1e-18)

    def likeness(self, numbers: Ints) -> Likeness:
        from scipy.special import chdtrc

        sizes = np.bincount(numbers)
        if len(sizes) == len(numbers):
            return Likeness(0, 1, 0, 1)

        def products(rows: Array) -> float:
            """The sum over pairs of documents that share a value, where a large value's pairs count less."""
            totals = np.square(sums_by(numbers, rows, len(sizes))).sum(axis=1)
            return float((totals / sizes).sum() - (np.square(rows).sum(axis=1) / sizes[numbers]).sum())

        excess = products(self._residuals) / self._variance + products(self._basis)
        correlation = float(np.clip(excess / max(1, len(numbers) - len(sizes)), 0, 1))
        freedom = (1 - 1 / sizes).sum() * self._dimensions
        reach = np.square(sums_by(numbers, self._tested, len(sizes))).sum() / max(1, self._tested.shape[1])
        alignment = float(np.clip((reach - 1) / (sizes @ sizes / len(numbers) - 1), 0, 1))
        p = chdtrc(freedom, max(0, freedom + excess * self._dimensions))
        return Likeness(correlation, p, alignment, 1 + correlation * (reach - 1))


def unit_numbers(cells: list[str], documents: Ints) -> Ints:
    """A number for each document's value. One with no value stands alone."""
    seen: dict[str | int, int] = {}
    keys = (row if cells[row] in MISSING else cells[row].casefold() for row in documents.tolist())
    return np.array([seen.setdefault(key, len(seen)) for key in keys])


def named_unit(metadata: Metadata, cluster: str) -> str | None:
    return None if cluster.lower() == NO_CLUSTER and cluster not in metadata.cells else metadata.name_of(cluster)


def _is_the_time(metadata: Metadata, column: str, documents: Ints, times: Array | None) -> bool:
    """Whether the column only repeats the times of a trend, as a year does its dates."""
    if times is None or not metadata.holds_times(column):
        return False
    own = np.array([time.value if time else np.nan for time in metadata.times_of(column)])[documents]
    return bool(np.nanstd(own - times[documents]) < 0.5 * np.std(times[documents]) + 0.3)


def _search(
    themes: ThemeSet, metadata: Metadata, residuals: _Residuals, documents: Ints, times: Array | None, asked: str
) -> tuple[str | None, list[str]]:
    """The column that makes documents alike and widens the errors most, and what to say of the choice."""
    found = []
    refused = []
    everyone = np.flatnonzero(themes.passages.document_lengths)
    constant = np.ones((len(everyone), 1))
    in_whole = functools.cache(lambda: _Residuals(themes.tested_shares[everyone], constant, constant))
    for column, cells in metadata.cells.items():
        values = len(set(cells) - MISSING)
        if column == asked or not 2 < values < len(cells):
            continue
        numbers = unit_numbers(cells, documents)
        likeness = residuals.likeness(numbers)
        # A few chosen authors may be too few to show that they differ, where all the study's authors do.
        if likeness.p >= CHANCE and likeness.alignment >= ALIGNED and 2 * numbers.max() < values > BROAD_VALUES:
            whole = in_whole().likeness(unit_numbers(cells, everyone))
            factor = 1 + whole.correlation * likeness.alignment * (len(numbers) / (numbers.max() + 1) - 1)
            likeness = likeness._replace(p=whole.p, factor=factor)
        if likeness.p >= CHANCE or _is_the_time(metadata, column, documents, times):
            continue
        is_aligned = likeness.alignment >= ALIGNED
        if values > (BROAD_IF_ALIGNED if is_aligned else BROAD_VALUES) and (
            is_aligned or fold(column) not in SUBJECT_NAMES
        ):
            found.append((max(likeness.factor, HARMLESS), -likeness.p, -values, column))
        elif is_aligned:
            refused.append(f"{column} makes documents alike, but has only {values} values; `cluster` would take it")
    if found:
        return max(found)[-1], ["it was chosen as its documents are alike, and `cluster` chooses another"]
    return None, refused[:1]


def find_units(
    themes: ThemeSet, metadata: Metadata, grouping: Grouping, controls: Array, cluster: str | None, asked: str
) -> Units:
    """`controls` has a row for every document of the study. `asked` is the column in question."""
    chosen = np.flatnonzero(grouping.numbers != NO_GROUP)
    keys = themes.passages.originals[chosen] * len(grouping.labels) + grouping.numbers[chosen]
    documents = chosen[np.sort(np.unique(keys, return_index=True)[1])]
    if not len(documents):
        raise InputError("no document has a value in every one of those columns")
    groups = grouping.numbers[documents]
    tested = indicators(groups) if grouping.times is None else spline(grouping.times[documents], CURVE)
    residuals = _Residuals(themes.tested_shares[documents], tested, controls[documents])
    column, remarks = (
        (named_unit(metadata, cluster), [])
        if cluster
        else _search(themes, metadata, residuals, documents, grouping.times, asked)
    )
    numbers = np.arange(len(documents)) if column is None else unit_numbers(metadata.cells[column], documents)
    likeness = residuals.likeness(numbers)
    # Where groups are compared within units, what a unit's documents share cancels, and they need not count for less.
    correlation = likeness.correlation * likeness.alignment
    # A copy in another group stays, in the unit of its original.
    _, firsts, copies = np.unique(themes.passages.originals[documents], return_index=True, return_inverse=True)
    if repeats := len(chosen) - len(firsts):
        remarks.append(f"{plural(repeats, 'repeated text')} counted once")
    return Units(column, documents, groups, renumbered(numbers[firsts[copies]]), correlation, remarks)


# --- The question.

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


def too_few(grouping: Grouping, units: Units) -> str:
    """A warning of the groups that have few units; or nothing, if all have enough."""
    labels = [str(grouping.labels[group]) for group in np.unique(units.groups)]
    small = [label for label, size in zip(labels, units.sizes, strict=True) if size < FEW_UNITS]
    kind = "documents" if units.column is None else f"clusters (values of {units.column!r})"
    groups = plural(len(labels), "group" if grouping.starts is None else "period")
    return bool(small) * (
        f"too few {kind}: {len(small):,} of the {groups} had under {FEW_UNITS} ({listing(small, 5)}). "
        "Their figures are uncertain, and a test can miss a real difference"
    )


def _any_curve(values: Doubles, groups: Ints) -> Doubles:
    """A column for each value, if those have enough documents and mostly several groups each; or else a spline."""
    affordable = len(values) // DOCUMENTS_PER_TERM
    mixed = len(np.unique(np.column_stack([values, groups]), axis=0)) / 1.5
    if len(np.unique(values)) <= min(affordable, mixed, MOST_TERMS):
        return indicators(renumbered(values))
    return spline(values, int(np.clip(min(affordable, SMOOTH + affordable // 16), 1, 2 * SMOOTH)))


def _held_fixed(metadata: Metadata, adjust: Sequence[str], groups: Ints) -> tuple[Doubles, Array]:
    """Columns for a constant and for each of `adjust`, and the documents that have a group and all of those."""
    chosen = groups != NO_GROUP
    columns = [np.ones((len(chosen), 1))]
    for name in adjust:
        grouping = metadata.grouping(name, None, chosen)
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
        self,
        themes: ThemeSet,
        metadata: Metadata,
        column: str,
        grouping: Grouping,
        adjust: Sequence[str],
        cluster: str | None,
    ) -> None:
        self.themes = themes
        self.metadata = metadata
        self.column = metadata.name_of(column)
        self.adjust = list(dict.fromkeys(map(metadata.name_of, adjust)))
        if self.column in self.adjust:
            raise OptionError(f"{self.column!r} cannot be both the column in question and one to `adjust` for")
        check_groups(column, grouping.labels)
        controls, chosen = _held_fixed(metadata, self.adjust, grouping.numbers)
        self.grouping = grouping._replace(numbers=np.where(chosen, grouping.numbers, NO_GROUP))
        self.units: Units = find_units(themes, metadata, self.grouping, controls, cluster, self.column)
        if self.units.column == self.column and grouping.times is None:
            raise OptionError(f"with {column!r} as both groups and `cluster`, each group would have only one unit")
        self.present = np.unique(self.units.groups)
        self.labels = [grouping.labels[group] for group in self.present]
        check_groups(column, self.labels)
        self.groups = renumbered(self.units.groups)
        self.sizes = self.units.sizes
        self.controls = controls[self.units.documents]
        self.shares = themes.tested_shares[self.units.documents]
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
