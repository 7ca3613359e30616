"""One weighted regression of many outcomes on the same columns, with errors that allow for clusters.

The errors are CR2, with Satterthwaite's degrees of freedom (Bell and McCaffrey, 2002; Pustejovsky and Tipton, 2018).
They assume neither equal noise, nor that the documents of a cluster are independent.

Shares are skewed. A small group often misses the few documents that are rich in a theme, and then seems both low and
steady. So no outcome's variance is taken to be below what the other outcomes show for a group like that one.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.matrices import Array, Doubles, Ints, indptr_of

TINY = 1e-9  # Beside 1, a square that is smaller than this is rounding.
MOST_RESCALING = 1.7  # A residual is carried to another mean by at most this factor.
BATCH_VALUES = 4_000_000  # Products are made in batches of about so many numbers.


def sums_by(numbers: Ints, values: Any, count: int) -> Any:
    """The sum of the rows that have each of `count` numbers."""
    from scipy.sparse import csr_array

    members = np.argsort(numbers, kind="stable")
    indptr = indptr_of(np.bincount(numbers, minlength=count))
    return csr_array((np.ones(len(numbers), values.dtype), members, indptr), (count, len(numbers))) @ values


def renumbered(numbers: Array) -> Ints:
    return np.unique(numbers, return_inverse=True)[1]


def indicators(numbers: Ints) -> Doubles:
    """A column of 0 and 1 for each distinct number."""
    return np.asarray(numbers[:, None] == np.unique(numbers), np.float64)


def spline(values: Array, size: int) -> Doubles:
    """Up to `size` columns that make any smooth curve: a natural cubic spline, with its knots at quantiles."""
    scaled = (values - values.min()) / (np.ptp(values) or 1)
    knots = np.unique(np.quantile(scaled, np.linspace(0, 1, size + 1)))
    cubes = (scaled[:, None] - knots[:-1]).clip(0) ** 3 / (1 - knots[:-1])
    return np.column_stack([scaled, cubes[:, :-1] - cubes[:, -1:]])


def beyond(columns: Array, basis: Array) -> Doubles:
    """What is left of the columns when all that an orthonormal `basis` explains is taken out."""
    return np.asarray(columns - basis @ (basis.T @ columns))


def basis_of(columns: Array, known: Array | None = None) -> Doubles:
    """Orthonormal columns that span what the `columns` add to a `known` basis."""
    columns = columns / np.linalg.norm(columns, axis=0).clip(TINY)
    columns = columns if known is None else beyond(columns, known)
    squares, turns = np.linalg.eigh(columns.T @ columns)
    return np.asarray(columns @ (turns[:, squares > TINY] / np.sqrt(squares[squares > TINY])))


def q_values(p_values: Doubles) -> Doubles:
    """Benjamini and Hochberg's correction: of the results with q below 0.05, about 5% at most are false."""
    order = np.argsort(-p_values)
    q = np.empty_like(p_values)
    q[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return q


class Estimates(NamedTuple):
    """Each part has a row for each contrast, and a column for each outcome."""

    values: Doubles
    variances: Doubles
    freedom: Doubles

    def p_values(self) -> Doubles:
        from scipy.special import stdtr

        p = 2 * stdtr(self.freedom, -np.abs(self.values) / np.sqrt(self.variances + 1e-18))
        return np.asarray(np.nan_to_num(p, nan=1.0))

    def reach(self, chance: float) -> Doubles:
        """How far an error goes, in one direction, with that chance."""
        from scipy.special import stdtrit

        return np.asarray(stdtrit(self.freedom, 1 - chance) * np.sqrt(self.variances))


class Test(NamedTuple):
    p: float
    explained: float  # So much variance lies between groups, beyond what chance gives 99 times in 100.


class Regression:
    """Of `values`, with a column for each outcome, on the `tested` columns and the `controls`."""

    def __init__(self, values: Array, tested: Array, controls: Array, weights: Array, clusters: Ints) -> None:
        self._roots = np.sqrt(weights)[:, None]
        self._values = values * self._roots
        self._design = np.hstack([tested, controls]) * self._roots
        self._controls = basis_of(controls * self._roots)
        self._tested = basis_of(tested * self._roots, self._controls)
        self._basis = np.hstack([self._tested, self._controls])
        self._residuals = beyond(self._values, self._basis)
        self._clusters = renumbered(clusters)
        sizes = np.bincount(self._clusters)[self._clusters]
        order = np.lexsort((self._clusters, sizes))
        # Clusters of one size are worked on together. A block has a row of documents for each.
        self._blocks = [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]
        # CR2 stretches each cluster's rows by (I - H)^(-1/2), since a fit pulls its own residuals towards zero.
        self._stretched = np.empty_like(self._basis)
        for rows in self._blocks:
            left, singular, right = np.linalg.svd(self._basis[rows], full_matrices=False)
            room = 1 - np.square(singular)
            factors = np.where(room > TINY**0.5, singular / np.sqrt(room.clip(TINY)), 0)
            self._stretched[rows] = left * factors[:, None] @ right

    @property
    def tested_rank(self) -> int:
        """How many directions the tested columns add to the controls."""
        return int(self._tested.shape[1])

    def _batches(self, width: int) -> Iterator[Ints]:
        size = max(1, BATCH_VALUES // width)
        return (rows[start : start + size] for rows in self._blocks for start in range(0, len(rows), size))

    def _sandwich(self, pulls: Array, residuals: Array) -> Doubles:
        """For each column of `pulls` and each outcome, the sum over clusters of their squared weighted residuals."""
        total = np.zeros((pulls.shape[1], residuals.shape[1]))
        for rows in self._batches(total.size):
            if rows.shape[1] == 1:
                total += np.square(pulls[rows[:, 0]]).T @ np.square(residuals[rows[:, 0]])
            else:
                total += np.square(pulls[rows].mT @ residuals[rows]).sum(axis=0)
        return total

    def _freedom(self, pulls: Array) -> float:
        """Satterthwaite's, for the sum of the variances of those columns."""
        spread = np.empty_like(self._basis)
        squares = 0.0
        for rows in self._batches(pulls.shape[1] * self._basis.shape[1]):
            own = pulls[rows]
            overlaps = own @ own.mT if rows.shape[1] < pulls.shape[1] else own.mT @ own
            spread[rows] = own @ (own.mT @ self._basis[rows])
            squares += np.square(overlaps).sum()
        fitted = self._basis.T @ spread
        mean = np.square(pulls).sum() - np.trace(fitted)
        variance = squares - 2 * np.square(spread).sum() + np.square(fitted).sum()
        return float(mean**2 / variance) if mean > TINY * np.square(pulls).sum() and variance > 0 else np.nan

    def _floored(self, variances: Doubles, directions: Array, residuals: Array) -> Doubles:
        """The floor is the outcome's variance if all documents pulled equally, times the usual ratio to that."""
        evenly = self._sandwich(directions * self._roots, residuals)
        evenly = evenly.reshape(len(variances), -1, variances.shape[1]).sum(axis=1)
        usual = (variances / (evenly + 1e-30)).sum(axis=1) / np.count_nonzero(evenly > 1e-20, axis=1).clip(1)
        return np.asarray(np.maximum(variances, evenly * usual[:, None]))

    def _pulls(self, contrasts: Array) -> tuple[Doubles, Doubles]:
        """How much each document moves each contrast of the tested columns' coefficients: as it is, and stretched."""
        padded = np.pad(contrasts, ((0, 0), (0, self._design.shape[1] - contrasts.shape[1])))
        turns = np.linalg.lstsq(self._design.T @ self._basis, padded.T)[0]
        return self._basis @ turns, self._stretched @ turns

    def plain(self, contrasts: Array) -> tuple[Doubles, Doubles, Doubles]:
        """Each contrast's values and CR2 variances, and how many clusters of equal weight would be as precise."""
        pulls, stretched = self._pulls(contrasts)
        counts = 1 / self._sandwich(pulls, self._roots)
        return pulls.T @ self._values, self._sandwich(stretched, self._residuals), counts

    def estimate(self, contrasts: Array) -> Estimates:
        """A contrast is a row with a weight for each tested column."""
        pulls, stretched = self._pulls(contrasts)
        directions = np.sign(pulls) * (np.abs(pulls) > TINY * np.abs(pulls).max(axis=0))
        variances = self._floored(self._sandwich(stretched, self._residuals), directions, self._residuals)
        freedom = np.array([[self._freedom(column[:, None])] for column in stretched.T])
        return Estimates(pulls.T @ self._values, variances, freedom * np.ones_like(variances))

    def _scores(self, residuals: Array) -> Doubles:
        """What each cluster adds to each tested direction, by outcome."""
        products = residuals[:, :, None] * self._tested[:, None]
        sums = sums_by(self._clusters, products.reshape(len(products), -1), int(self._clusters.max()) + 1)
        return np.ascontiguousarray(sums.reshape(len(sums), -1, self.tested_rank).transpose(1, 0, 2))

    def _dimensions(self, variation: Array) -> Doubles:
        """For each outcome, in how many directions the estimates would vary if the tested columns had no effect.

        It is fewer than their number when a few clusters hold most of the outcome (Box, 1954).
        """
        step = max(1, BATCH_VALUES // self._tested.size)
        found = []
        for start in range(0, variation.shape[1], step):
            scores = self._scores(variation[:, start : start + step])
            own = np.square(scores).sum(axis=2)
            shared = np.square(scores.mT @ scores).sum(axis=(1, 2)) - np.square(own).sum(axis=1)
            found.append(np.square(own.sum(axis=1)) / shared.clip(1e-60))
        return np.asarray(np.concatenate(found).clip(1, self.tested_rank))

    def _under_null(self, variation: Array) -> Doubles:
        """A share's spread grows with its mean. As in a score test, it is taken at the mean that no effect gives.

        That misleads where a group's mean is itself unsure. So it fades for a share that most clusters lack, and as
        the groups grow in number.
        """
        count = int(self._clusters.max()) + 1
        means = sums_by(self._clusters, self._values * self._roots, count) / sums_by(
            self._clusters, self._roots**2, count
        )
        rarity = np.square(means.var(axis=0) / (np.square(means.mean(axis=0)) + 1e-30))
        ratios = (self._values - variation) / (self._values - self._residuals).clip(TINY)
        trust = 1 / (self.tested_rank * (1 + rarity))
        return np.asarray(self._residuals * ratios.clip(1 / MOST_RESCALING, MOST_RESCALING) ** trust)

    def _sums_of_squares(self, residuals: Array) -> tuple[Doubles, Doubles, float]:
        """What the tested columns explain of each outcome, what they would by chance, and the freedom of that."""
        stretched = self._stretched[:, : self.tested_rank]
        directions = self._tested / np.linalg.norm(self._tested, axis=1, keepdims=True).clip(TINY)
        within = self._floored(self._sandwich(stretched, residuals).sum(axis=0, keepdims=True), directions, residuals)
        return np.square(self._tested.T @ self._values).sum(axis=0), within[0], self._freedom(stretched)

    def p_values(self) -> Doubles:
        """For each share, the chance that the tested columns would explain so much of it if they had no effect.

        The statistic is their sum of squares over its variance. Unlike Wald's, it needs no more clusters than columns.
        """
        from scipy.special import fdtrc

        if not self.tested_rank:
            return np.ones(self._values.shape[1])
        variation = beyond(self._values, self._controls)
        between, within, freedom = self._sums_of_squares(self._under_null(variation))
        dimensions = self._dimensions(variation) if self.tested_rank > 1 else 1
        return np.asarray(np.nan_to_num(fdtrc(dimensions, freedom, between / (within + 1e-18)), nan=1.0))

    def joint_test(self) -> Test:
        """The same for all outcomes together, as the parts of a vector.

        A few directions hold most of their variance, so the statistic's skew is matched too (Zhang, 2005).
        """
        from scipy.special import fdtrc, fdtri

        if not self.tested_rank:
            return Test(1.0, 0.0)
        between, within, freedom = self._sums_of_squares(self._residuals)
        scores = np.hstack(list(self._scores(beyond(self._values, self._controls))))
        squares = np.linalg.eigvalsh(scores @ scores.T if len(scores) < scores.shape[1] else scores.T @ scores)
        first, second, third = (np.sum(squares**power) + 1e-100 for power in (1, 2, 3))
        dimensions = first**2 / second
        skewed = second**3 / third**2
        freedom *= max(1, skewed / self.tested_rank)
        stretch = np.sqrt(dimensions / skewed)
        p = fdtrc(skewed, freedom, max(0, 1 + (between.sum() / (within.sum() + 1e-18) - 1) * stretch))
        by_chance = (1 + (fdtri(skewed, freedom, 0.99) - 1) / stretch) * within.sum()
        excess = (between.sum() - by_chance) / np.square(self._roots).sum()
        return Test(float(np.nan_to_num(p, nan=1.0)), float(np.nan_to_num(excess)))
