"""What counts as one independent piece of evidence: a document, or all the documents of an author or a thread."""

import functools
from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Ints
from sparsewords._core.errors import InputError, plural
from sparsewords.io.cells import fold
from sparsewords.text.columns import LABEL_NAMES, PLURAL_LABEL_NAMES
from sparsewords.text.metadata import MISSING, NO_GROUP, Grouping
from sparsewords.themes.data import StudyData
from sparsewords.themes.regression import basis_of, beyond, indicators, renumbered, spline, sums_by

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


def named_unit(data: StudyData, cluster: str) -> str | None:
    return (
        None if cluster.lower() == NO_CLUSTER and cluster not in data.metadata.cells else data.metadata.name_of(cluster)
    )


def _is_the_time(data: StudyData, column: str, documents: Ints, times: Array | None) -> bool:
    """Whether the column only repeats the times of a trend, as a year does its dates."""
    if times is None or not data.metadata.holds_times(column):
        return False
    own = np.array([time.value if time else np.nan for time in data.metadata.times_of(column)])[documents]
    return bool(np.nanstd(own - times[documents]) < 0.5 * np.std(times[documents]) + 0.3)


def _search(
    data: StudyData, residuals: _Residuals, documents: Ints, times: Array | None, asked: str
) -> tuple[str | None, list[str]]:
    """The column that makes documents alike and widens the errors most, and what to say of the choice."""
    found = []
    refused = []
    everyone = np.flatnonzero(data.document_lengths)
    constant = np.ones((len(everyone), 1))
    in_whole = functools.cache(lambda: _Residuals(data.tested_shares[everyone], constant, constant))
    for column, cells in data.metadata.cells.items():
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
        if likeness.p >= CHANCE or _is_the_time(data, column, documents, times):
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


def find_units(data: StudyData, grouping: Grouping, controls: Array, cluster: str | None, asked: str) -> Units:
    """`controls` has a row for every document of the study. `asked` is the column in question."""
    chosen = np.flatnonzero(grouping.numbers != NO_GROUP)
    keys = data.originals[chosen] * len(grouping.labels) + grouping.numbers[chosen]
    documents = chosen[np.sort(np.unique(keys, return_index=True)[1])]
    if not len(documents):
        raise InputError("no document has a value in every one of those columns")
    groups = grouping.numbers[documents]
    tested = indicators(groups) if grouping.times is None else spline(grouping.times[documents], CURVE)
    residuals = _Residuals(data.tested_shares[documents], tested, controls[documents])
    column, remarks = (
        (named_unit(data, cluster), []) if cluster else _search(data, residuals, documents, grouping.times, asked)
    )
    numbers = np.arange(len(documents)) if column is None else unit_numbers(data.metadata.cells[column], documents)
    likeness = residuals.likeness(numbers)
    # Where groups are compared within units, what a unit's documents share cancels, and they need not count for less.
    correlation = likeness.correlation * likeness.alignment
    # A copy in another group stays, in the unit of its original.
    _, firsts, copies = np.unique(data.originals[documents], return_index=True, return_inverse=True)
    if repeats := len(chosen) - len(firsts):
        remarks.append(f"{plural(repeats, 'repeated text')} counted once")
    return Units(column, documents, groups, renumbered(numbers[firsts[copies]]), correlation, remarks)
