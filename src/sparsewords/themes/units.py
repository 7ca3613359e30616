"""What counts as one independent piece of evidence: a document, or all the documents of an author or a thread."""

from collections.abc import Collection, Iterator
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
BROAD_IF_NESTED = 5  # unless it has more than these, and each lies within one of the groups that are compared.
SUBJECT_NAMES = (*LABEL_NAMES, *PLURAL_LABEL_NAMES, "theme", "issue")  # These make texts alike by saying their theme.
CHANCE = 0.001  # A column makes documents alike if chance would do so less often than this.
HARMLESS = 1.2  # To ignore a column would understate a variance by some factor. Those below this one tie.
CURVE = 5  # Documents are judged beside a curve over time with so many terms.


class Units(NamedTuple):
    """The documents that count, each with its group and the number of its unit."""

    name: str  # This is a column, or `DOCUMENT`.
    documents: Ints
    groups: Ints
    numbers: Ints
    correlation: float  # For this question, the documents of a unit are so alike, from 0 to 1.
    remarks: list[str]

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
        if self.name == DOCUMENT:
            return "; ".join([f"The unit is the document, and there are {self.total:,}", *self.remarks]) + "."
        counted = f"there are {self.total:,}, with {plural(len(self.documents), 'document')}"
        return "; ".join([f"The unit is each value of {self.name}, and {counted}", *self.remarks]) + "."


class _Likeness:
    """How alike documents that share a value are, in what the question's own columns leave unexplained."""

    def __init__(self, shares: Array, tested: Array, controls: Array) -> None:
        known = basis_of(controls)
        self._tested = basis_of(tested, known)
        self._basis = np.hstack([self._tested, known])
        residuals = beyond(np.sqrt(shares), self._basis)  # Without the root, a few documents would decide.
        self._residuals = residuals / (np.linalg.norm(residuals, axis=0) + 1e-9)
        self._squares = np.square(self._residuals).sum(axis=1)
        self._variance = self._squares.sum() / max(1, len(shares) - self._basis.shape[1]) + 1e-18
        self._dimensions = self._squares.sum() ** 2 / (np.square(self._residuals.T @ self._residuals).sum() + 1e-18)

    def of(self, numbers: Ints) -> tuple[float, float, float]:
        """The correlation within a value, its p-value, and by what factor it raises the variance of the answer."""
        from scipy.special import chdtrc

        sizes = np.bincount(numbers)

        def products(rows: Array) -> float:
            """The sum over pairs of documents that share a value, where a large value's pairs count less."""
            totals = np.square(sums_by(numbers, rows, len(sizes))).sum(axis=1)
            return float((totals / sizes).sum() - (np.square(rows).sum(axis=1) / sizes[numbers]).sum())

        excess = products(self._residuals) / self._variance + products(self._basis)
        correlation = float(np.clip(excess / max(1, len(numbers) - len(sizes)), 0, 1))
        freedom = (1 - 1 / sizes).sum() * self._dimensions
        reach = np.square(sums_by(numbers, self._tested, len(sizes))).sum() / max(1, self._tested.shape[1])
        return correlation, chdtrc(freedom, freedom + excess * self._dimensions), 1 + correlation * (reach - 1)


def unit_numbers(cells: list[str], documents: Ints) -> Ints:
    """A number for each document's value. One with no value stands alone."""
    seen: dict[str | int, int] = {}
    keys = (row if cells[row] in MISSING else cells[row].casefold() for row in documents.tolist())
    return np.array([seen.setdefault(key, len(seen)) for key in keys])


def _candidates(data: StudyData, documents: Ints, groups: Ints, used: Collection[str]) -> Iterator[tuple[str, Ints]]:
    for name, cells in data.metadata.cells.items():
        if name in used or fold(name) in SUBJECT_NAMES or not BROAD_IF_NESTED < len(set(cells) - MISSING) < len(cells):
            continue
        numbers = unit_numbers(cells, documents)
        sizes = np.bincount(numbers)
        is_nested = len(np.unique(numbers * (groups.max() + 1) + groups)) == len(sizes)
        is_narrow = len({cells[row] for row in documents} - MISSING) > (BROAD_IF_NESTED if is_nested else BROAD_VALUES)
        if is_narrow and np.count_nonzero(sizes > 1) > 1:
            yield name, numbers


def find_units(
    data: StudyData, grouping: Grouping, controls: Array, cluster: str | None, used: Collection[str]
) -> Units:
    """`controls` has a row for every document of the study. The question has `used` some columns itself."""
    chosen = np.flatnonzero(grouping.numbers != NO_GROUP)
    keys = data.originals[chosen] * len(grouping.labels) + grouping.numbers[chosen]
    documents = chosen[np.sort(np.unique(keys, return_index=True)[1])]
    if not len(documents):
        raise InputError("no document has a value in every one of those columns")
    groups = grouping.numbers[documents]
    tested = indicators(groups) if grouping.times is None else spline(grouping.times[documents], CURVE)
    likeness = _Likeness(data.tested_shares[documents], tested, controls[documents])
    remarks = []
    name = DOCUMENT
    numbers = np.arange(len(documents))
    if cluster is None:
        found = []
        for column, values in _candidates(data, documents, groups, used):
            _, p, factor = likeness.of(values)
            if p < CHANCE and (grouping.times is None or not data.metadata.holds_times(column)):
                found.append((max(factor, HARMLESS), -p, -values.max(), column))
        if found:
            name = max(found)[-1]
            remarks.append("it was chosen as its documents are alike, and `cluster` chooses another")
    elif cluster in data.metadata.cells or cluster.lower() != NO_CLUSTER:
        name = data.metadata.name_of(cluster)
    if name != DOCUMENT or cluster == DOCUMENT:
        numbers = unit_numbers(data.metadata.cells[name], documents)
    # Where groups are compared within units, what a unit's documents share cancels, and they need not count for less.
    sizes = np.bincount(numbers)
    correlation, _, factor = likeness.of(numbers) if len(sizes) < len(numbers) else (0, 1, 1)
    correlation = float(np.clip((factor - 1) / max(1e-9, sizes @ sizes / len(numbers) - 1), 0, correlation))
    # A copy in another group stays, in the unit of its original.
    _, firsts, copies = np.unique(data.originals[documents], return_index=True, return_inverse=True)
    if repeats := len(chosen) - len(firsts):
        remarks.append(f"{plural(repeats, 'repeated text')} counted once")
    return Units(name, documents, groups, renumbered(numbers[firsts[copies]]), correlation, remarks)
