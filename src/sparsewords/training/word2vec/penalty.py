"""The L1 penalty outside the kernel: choosing the threshold, and reading the sparse vectors off the sums.

An entry of w is non-zero where its margin, |G| / (its word's factor · its dimension's factor), exceeds the threshold.
So the threshold that gives a sparsity is a quantile of the margins, and λ can be steered within one run.
"""

import numpy as np

from sparsewords._core.arrays import Array, Floats
from sparsewords._core.machine import map_in_order
from sparsewords._core.rows import Rows, block_ranges, from_blocks
from sparsewords.training.word2vec.kernels.state import PENALTY, Tables, Weights
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.training.word2vec.rates import Rates

STEERING_VALUES = 150_000  # About this many values are sampled each time that the threshold is steered.
RAMP = 0.1  # Over this share of the run, the sparsity rises from nothing to its target.
FINAL_VALUES = 3_000_000  # A last sample of this size gets the sparsity right to about 0.01 percentage points.


class Penalty:
    def __init__(self, weights: Weights, tables: Tables, options: TrainOptions) -> None:
        self._weights = weights
        self._tables = tables
        self._options = options
        self._dimension_factors = tables.dimension_penalty[0, : options.dim]
        self.sparsity = options.training_sparsity(len(weights.sums))
        budget = int(options.dim * (1 - (self.sparsity or 0)) / 3)
        self._fewest = min(options.recipe.fewest_nonzeros, max(1, budget), options.dim)

    def _sums_and_factors(self, rows: slice | Array) -> tuple[Floats, Floats]:
        factors = self._tables.traits[rows, PENALTY, None]
        if len(self._weights.updates):
            factors = factors * np.maximum(self._weights.updates[rows, :1], 1).astype(np.float32)
        return np.asarray(self._weights.sums[rows, : self._options.dim], np.float32), factors * self._dimension_factors

    def margins(self, rows: slice | Array) -> Floats:
        return self._margins(*self._sums_and_factors(rows))

    def _margins(self, sums: Floats, factors: Floats) -> Floats:
        margins: Floats = np.divide(sums if self._options.nonnegative else np.abs(sums), factors)
        return margins

    def sample(self, random: np.random.Generator) -> Floats:
        words = len(self._weights.sums)
        count = max(100, STEERING_VALUES // self._options.dim)
        if words <= count:
            return self.margins(slice(None))
        # Rows differ by frequency, so evenly spaced ones estimate a quantile better than random ones.
        return self.margins(((np.arange(count) + random.random()) * words / count).astype(np.int64))

    def threshold_for(self, sparsity: float, margins: Floats) -> float:
        """Below zero only for non-negative vectors that are asked to be denser than their signs allow."""
        zeros = round(sparsity * margins.size)
        return float(np.partition(margins, zeros - 1, axis=None)[zeros - 1]) if zeros else 0.0

    def steer(self, margins: Floats, rates: Rates, step: int, times: int) -> tuple[float, float]:
        """The threshold for the steps from `step` on, and the sparsity that it gives. It stands for so many `times`."""
        options = self._options
        ramp = min(1.0, step / rates.steps / RAMP)
        if self.sparsity is None:
            threshold = (options.l1 or 0) * rates.threshold_per_l1(step)
        else:
            threshold = self.threshold_for(ramp * self.sparsity, margins)
            threshold = threshold if ramp == 1 else max(threshold, 0.0)
        sparsity = float((margins <= threshold).mean()) if threshold or options.nonnegative else 0.0
        if threshold > 0 and options.recipe.balance:
            self._balance(margins, threshold, times * options.recipe.balance * rates.remaining(step))
        return threshold, sparsity

    def _balance(self, margins: Floats, threshold: float, rate: float) -> None:
        """Raise the threshold of dimensions that many words use, and lower that of the others."""
        use = (margins > threshold).mean(axis=0) + 0.01
        logs = np.log(self._dimension_factors) + rate * np.log(use / use.mean())
        self._dimension_factors[:] = np.exp(logs - logs.mean())

    def _own_limits(self, margins: Floats) -> Floats:
        """For each word, the highest threshold that leaves it its fewest non-zeros."""
        if not self._fewest:
            return np.full((len(margins), 1), np.inf, np.float32)
        if self._fewest == margins.shape[1]:
            lowest = margins.min(axis=1, keepdims=True)
            return np.asarray(lowest - np.abs(lowest) / 2, np.float32)
        return np.partition(margins, -self._fewest - 1, axis=1)[:, -self._fewest - 1, None]

    def final_threshold(self, sparsity: float) -> float:
        stride = -(-len(self._weights.sums) * self._options.dim // FINAL_VALUES)
        margins = self.margins(slice(None, None, stride))
        for part in block_ranges(*margins.shape):
            margins[part][margins[part] > self._own_limits(margins[part])] = np.finfo(np.float32).max
        return self.threshold_for(sparsity, margins)

    def _vectors(self, rows: slice, threshold: float) -> Floats:
        sums, factors = self._sums_and_factors(rows)
        margins = self._margins(sums, factors)
        values: Floats = np.maximum(margins - np.minimum(np.float32(threshold), self._own_limits(margins)), 0) * factors
        return values if self._options.nonnegative else np.sign(sums) * values

    def vectors(self, threshold: float) -> Rows:
        words = len(self._weights.sums)
        dim = self._options.dim
        ranges = block_ranges(words, dim)
        parts = map_in_order(lambda part: self._vectors(part, threshold), ranges, self._options.threads)
        return from_blocks(parts, (words, dim), sparse=threshold != 0 or self._options.nonnegative)
