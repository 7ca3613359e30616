"""Tests and intervals for the means of groups, where the independent units are clusters of documents.

Most documents have next to none of a theme and a few have much, so tests that assume a normal distribution find
differences that are not there. These tests shuffle the clusters instead, which assumes nothing about the distribution.

Shuffling does assume that clusters are alike, and a cluster with little text is noisier than one with much. So they
are also shuffled after allowing for that, and a difference must stand out in both ways.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Ints
from sparsewords._core.csr import indptr_of

BATCH_VALUES = 2_000_000  # Shuffles are done in batches of about so many numbers.
NOISE_POWERS = np.linspace(0, 1, 21)  # A variance falls with the amount of text to one of these powers.
TAIL = 0.025  # An interval leaves this much out at each end.

Statistic = Callable[[Array], Array]  # It takes totals by shuffle, group and column, and keeps the first axis.


def sums_by(numbers: Ints, values: Any, count: int) -> Any:
    """The sum of the rows that have each of `count` numbers."""
    from scipy.sparse import csr_array

    places = np.arange(len(numbers))
    return csr_array((np.ones(len(numbers), values.dtype), (numbers, places)), (count, len(numbers))) @ values


def _batched(sizes: Ints, rows: Array, weights: Array, values: Array) -> Array:
    """For each shuffle, the weighted sum of each group's `rows` of `values`. The groups come in order, in `sizes`."""
    from scipy.sparse import csr_array

    indptr = indptr_of(np.tile(sizes, len(rows)))
    entries = np.broadcast_to(weights, rows.shape).astype(values.dtype).ravel()
    totals = csr_array((entries, rows.ravel(), indptr), (len(indptr) - 1, len(values))) @ values
    return np.asarray(totals.reshape(len(rows), len(sizes), -1))


def _pooled_amounts(numbers: Ints, amounts: Array) -> Doubles:
    """The amount of text that would be as precise as the plain mean of the documents that share each number."""
    return np.asarray(np.square(np.bincount(numbers)) / np.bincount(numbers, 1 / amounts))


class Sample:
    """Documents' `values` by group and cluster, which are numbered with no gaps.

    A unit is the mean of the documents that share a group and a cluster. So a cluster counts once in each group.
    `amounts` say how much text each document's values rest on.
    """

    def __init__(self, values: Array, groups: Ints, clusters: Ints, amounts: Array) -> None:
        self.cluster_count = int(clusters.max()) + 1
        keys, units, unit_sizes = np.unique(groups * self.cluster_count + clusters, False, True, True)
        self.unit_groups, self.unit_clusters = np.divmod(keys, self.cluster_count)
        self.sizes: Ints = np.bincount(self.unit_groups)
        values = values.astype(np.float64)
        self.unit_values = sums_by(units, values, len(keys)) / unit_sizes[:, None]
        self.means: Doubles = sums_by(self.unit_groups, self.unit_values, len(self.sizes)) / self.sizes[:, None]
        self._cluster_means = sums_by(clusters, values, self.cluster_count) / np.bincount(clusters)[:, None]
        power = self._noise_power(_pooled_amounts(units, amounts))
        self._noise = _pooled_amounts(clusters, amounts) ** (-power / 2)
        # The rest concerns only the documents of clusters that reach into several groups.
        crossing = np.flatnonzero(np.bincount(self.unit_clusters)[clusters] > 1)
        crossing = crossing[np.argsort(groups[crossing], kind="stable")]
        self._crossing_clusters = clusters[crossing]
        self._crossing_sizes = np.bincount(groups[crossing], minlength=len(self.sizes))
        self._crossing_weights = 1 / unit_sizes[units[crossing]]
        self._residuals = values[crossing] - self._cluster_means[self._crossing_clusters]

    def _noise_power(self, amounts: Doubles) -> float:
        """This is 1 if units differ only by the luck of their few passages, and 0 if more text does not help."""
        freedom = (1 - 1 / self.sizes)[self.unit_groups]
        if not (is_used := freedom > 0).any():
            return 1.0
        variances = np.square(self.unit_values - self.means[self.unit_groups]).sum(axis=1)[is_used] / freedom[is_used]
        logarithms = np.log(amounts[is_used])
        misfits = np.exp(np.outer(NOISE_POWERS, logarithms - logarithms.mean())) @ variances  # By quasi-likelihood.
        return float(NOISE_POWERS[misfits.argmin()])

    def _centred(self, totals: Array) -> Array:
        return np.asarray(totals - totals.sum(axis=1, keepdims=True) * (self.sizes / self.sizes.sum())[:, None])

    @property
    def totals(self) -> Array:
        """How far each group's sum is from what the overall mean would give it, in the shape that a statistic takes."""
        return self._centred((self.means * self.sizes[:, None])[None])

    def _within_clusters(self, count: int, flips: bool, random: np.random.Generator) -> Array:
        """Either each cluster's differences are turned round at random, or its documents change places."""
        rows = np.tile(np.arange(len(self._residuals)), (count, 1))
        weights = self._crossing_weights
        if flips:
            weights = weights * random.choice([-1, 1], (count, self.cluster_count))[:, self._crossing_clusters]
        else:
            shuffled = np.argsort(self._crossing_clusters + random.random(rows.shape), axis=1)
            rows[:, np.argsort(self._crossing_clusters)] = shuffled
        return _batched(self._crossing_sizes, rows, weights, self._residuals)

    def shuffled(self, count: int, flips: bool = True, rescales: bool = True) -> Iterator[Array]:
        """Batches of `totals` as they would be if the groups made no difference. They are the same in every run.

        With `rescales`, a cluster's deviation grows or shrinks to the noise of the place that it is moved to.
        """
        random = np.random.default_rng(0)
        noise = self._noise if rescales else np.ones(self.cluster_count)
        deviations = (self._cluster_means - np.average(self._cluster_means, 0, noise**-2)) / noise[:, None]
        batch = max(1, BATCH_VALUES // (len(self.unit_groups) + len(self._residuals) + self.means.size))
        for start in range(0, count, batch):
            size = min(batch, count - start)
            orders = random.permuted(np.tile(np.arange(self.cluster_count), (size, 1)), axis=1)
            totals = _batched(self.sizes, orders[:, self.unit_clusters], noise[self.unit_clusters], deviations)
            if len(self._residuals):
                totals += self._within_clusters(size, flips, random)
            yield self._centred(totals)

    def between_groups(self, totals: Array) -> Array:
        """The sum of squares between groups, as in an analysis of variance."""
        return np.asarray((np.square(totals) / self.sizes[:, None]).sum(axis=1))

    def p_values(self, statistic: Statistic, shuffles: int) -> Doubles:
        """How often a shuffle gives a statistic as large as the real one.

        Within clusters, turning round misleads when shares are skewed, and changing places misleads when each cluster
        has a difference of its own. So each way that applies is tried, and the largest p-value is given.
        """
        observed = statistic(self.totals)[0] * (1 - 1e-9) - 1e-20  # Rounding must not break a tie.
        ways = [self.shuffled(shuffles, rescales=False)]
        if len(self._residuals):
            ways.append(self.shuffled(shuffles, flips=False, rescales=False))
        if not np.allclose(self._noise, self._noise[0], atol=0):
            ways.append(self.shuffled(shuffles))
        reached = [sum((statistic(totals) >= observed).sum(axis=0) for totals in way) for way in ways]
        return np.asarray((np.max(reached, axis=0) + 1) / (shuffles + 1))

    def intervals(self) -> tuple[Doubles, Doubles]:
        """The ends of a 95% interval for each mean share, after Korn and Graubard (1998).

        The upper end is NaN where nothing shows the spread: for a group of one unit, and for a theme that no unit has.
        A group is taken to vary at least as much as the groups do together, as a small one may have missed the few
        documents that are rich in a theme.
        """
        from scipy import special

        freedom = (self.sizes - 1)[:, None]
        deviations = self.unit_values - self.means[self.unit_groups]
        squares = sums_by(self.unit_groups, np.square(deviations), len(self.sizes))
        binomial = freedom * self.means * (1 - self.means) + 1e-30
        dispersion = np.maximum(squares / binomial, squares.sum(axis=0) / binomial.sum(axis=0)).clip(1e-9)
        trials = self.sizes[:, None] / dispersion * (special.ndtri(TAIL) / special.stdtrit(freedom, TAIL)) ** 2
        successes = self.means * trials
        low = special.betaincinv(successes + 1e-30, trials - successes + 1, TAIL)
        high = special.betaincinv(successes + 1, trials - successes + 1e-30, 1 - TAIL)
        return np.where(low < 1e-12, 0, low), np.where(self.means.any(axis=0), high, np.nan)


def q_values(p_values: Doubles) -> Doubles:
    """Benjamini and Hochberg's correction: of the results with q below 0.05, about 5% at most are false."""
    order = np.argsort(-p_values)
    q = np.empty_like(p_values)
    q[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return q
