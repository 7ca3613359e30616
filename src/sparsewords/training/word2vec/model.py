"""A model in training: its arrays, how its rates fall, and the penalty that makes its vectors sparse."""

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparsewords._core.matrices import Array, Doubles, Floats, Ids, Ints, block_ranges
from sparsewords._core.work import map_in_order, require_memory
from sparsewords._jit.compiler import bare_kernel
from sparsewords._jit.simd import LANES, aligned_zeros, converts_halves, padded
from sparsewords._jit.tiles import TILE_OUTPUTS
from sparsewords.training.options import ModelOptions
from sparsewords.training.word2vec.kernels.state import (
    AHEAD,
    CONTEXT_RATE,
    NEAR,
    PENALTY,
    TARGET_RATE,
    Plan,
    Rule,
    Scratch,
    Tables,
    Weights,
)

# --- The arrays of a new model.

NEGATIVE_POWER = 0.75
TYPICAL_UPDATES = 1000  # A word that is trained on this often in a run learns at the plain rate.
MAX_RATE_FACTOR = 2.5
MAX_REPEATS = 4  # If a block were expected to hold one word more often, its stale vector would overshoot.


def keep_probabilities(counts: Ints, sample: float | None) -> Doubles:
    """word2vec's subsampling."""
    if not sample:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / counts
    probabilities: Doubles = np.minimum(1, np.sqrt(ratio) + ratio)
    return probabilities


def noise_shares(counts: Ints) -> Doubles:
    """How often each word is drawn as a negative."""
    noise = counts**NEGATIVE_POWER
    return np.asarray(noise / noise.sum())


@bare_kernel
def fill_alias_table(share: Doubles, alias: Ids, pending: Ids) -> None:
    """Turn probabilities times their number, in `share`, into Walker's alias table.

    In `pending`, underfull words are stacked from the front, and overfull ones from the back.
    """
    size = len(share)
    under = 0
    over = size
    for word in range(size):
        alias[word] = word
        if share[word] < 1.0:
            pending[under] = word
            under += 1
        else:
            over -= 1
            pending[over] = word
    while under > 0 and over < size:
        light = pending[under - 1]
        heavy = pending[over]
        alias[light] = heavy
        share[heavy] -= 1.0 - share[light]
        if share[heavy] < 1.0:
            pending[under - 1] = heavy
            over += 1
        else:
            under -= 1


def new_tables(counts: Ints, options: ModelOptions) -> Tables:
    pace = options.recipe.pace
    keep = keep_probabilities(counts, options.sample)
    kept = keep * counts
    noise = noise_shares(counts)
    updates = kept * options.epochs / TYPICAL_UPDATES
    traits = np.zeros((len(counts), 4), np.float32)
    traits[:, PENALTY] = 1 / counts if pace.eta else 1
    traits[:, CONTEXT_RATE] = traits[:, TARGET_RATE] = np.minimum(updates**-pace.rate_power, MAX_RATE_FACTOR)
    if pace.rate_power:  # In a tiny vocabulary, one word is several of a group's negatives, and would overshoot.
        traits[:, [CONTEXT_RATE, TARGET_RATE]] /= np.maximum(1, options.negative * noise)[:, None]
    share = noise * len(counts)
    alias = np.zeros(len(counts), np.int32)
    fill_alias_table(share, alias, np.zeros_like(alias))
    return Tables(keep.astype(np.float32), traits, np.ones((1, padded(options.dim)), np.float32), share, alias)


def _fill_uniform(
    matrix: Floats, low: float, high: float, random: np.random.Generator, used: int, threads: int
) -> None:
    """With the values that follow the first `used` of the generator. Each block jumps to its own place among them."""
    rows, dim = matrix.shape

    def fill(part: slice) -> None:
        jump, odd = divmod(used + part.start * dim, 2)  # One step of the generator gives two values.
        own = np.random.Generator(copy.deepcopy(random.bit_generator).advance(jump))  # type: ignore[attr-defined]
        values = own.random(odd + matrix[part].size, np.float32)[odd:]
        matrix[part] = low + (high - low) * values.reshape(-1, dim)

    list(map_in_order(fill, block_ranges(rows, dim), threads))


def suits_halves(options: ModelOptions) -> bool:
    """Whether the matrices should be stored as float16. Only the kernels that draw round without bias."""
    return options.recipe.updating.draws and converts_halves()


def new_weights(words: int, options: ModelOptions, random: np.random.Generator, halves: bool = False) -> Weights:
    pace = options.recipe.pace
    dim = options.dim
    width = padded(options.dim)
    dtype = np.float16 if halves else np.float32
    weights = Weights(
        contexts=aligned_zeros(words, width, dtype),
        sums=aligned_zeros(words, width, dtype),
        updates=np.zeros((words if pace.eta else 0, 8), np.int64),
        positions=aligned_zeros(2 * NEAR + 1 if pace.position_rate else 0, width),
    )
    _fill_uniform(weights.contexts[:, :dim], -0.5 / dim, 0.5 / dim, random, 0, options.threads)
    if options.trains_nonnegative:  # If the sums started at zero, no gradient would reach the context vectors.
        _fill_uniform(weights.sums[:, :dim], 0, 0.01, random, words * dim, options.threads)
    weights.positions[:] = 1
    return weights


def new_rule(counts: Ints, options: ModelOptions) -> Rule:
    updating = options.recipe.updating
    skipgram = options.method == "skipgram"
    kept = keep_probabilities(counts, options.sample) * counts
    draws = updating.draws
    assert not (draws and (options.recipe.pace.eta or updating.least_error)), (
        "drawing takes one threshold, and every error"
    )
    block = 1 if skipgram and not draws else max(1, min(updating.block, int(MAX_REPEATS * kept.sum() / kept.max())))
    group = min(updating.group, -(-block // 2))
    return Rule(
        skipgram=skipgram,
        nonnegative=options.trains_nonnegative,
        divide=updating.divide,
        shrink=True,
        spread=updating.spread,
        draws=draws,
        window=options.window,
        negatives=options.negative,
        group=group,
        block=block // group * group,
        # At the optimum a score is about PMI − log(negatives), and most pairs' PMI is well below zero. Unless the
        # offset says so, a few dimensions that all words share are spent on saying it.
        offset=0.0 if updating.offset is None else updating.offset - math.log(options.negative),
        least_error=updating.least_error,
        threshold=0.0,
        context_rate=0.0,
        target_rate=0.0,
    )


def new_plan(span: int, rule: Rule) -> Plan:
    """Here and in the scratch space, spare rows let a kernel look ahead, or a tile overhang, without a test."""
    # Each side has a margin of one window. Prefetching looks a window, or up to two blocks, beyond that.
    length = span + 3 * rule.window + 2 * rule.block + AHEAD
    words, first, last = (np.zeros(length, np.int32) for _ in range(3))
    inputs = span * (2 * rule.window if rule.skipgram and rule.draws else 1)
    # Each block may end in a small group, and the last group prefetches for one more.
    groups = inputs // rule.group + span // rule.block + 4
    return Plan(words, first, last, np.zeros((groups, rule.negatives), np.int32), np.zeros(groups, np.float32))


def new_scratch(weights: Weights, rule: Rule) -> Scratch:
    width = weights.sums.shape[1]
    in_place = rule.skipgram and rule.draws  # The inputs are then rows of the context vectors themselves.
    inputs_each = 2 * rule.window if rule.skipgram else 1
    group = (rule.group if in_place else rule.group * inputs_each) + TILE_OUTPUTS
    rows = rule.block * inputs_each + group + AHEAD
    return Scratch(
        inputs=aligned_zeros(0 if in_place else rows, width),
        rows=np.zeros(rows, np.int32) if in_place else np.arange(rows, dtype=np.int32),
        shares=np.ones(rows, np.float32),
        targets=np.zeros(rows, np.int32),
        slots=np.zeros(rule.block, np.int32),
        outputs=aligned_zeros(rule.negatives + TILE_OUTPUTS, width),
        errors=aligned_zeros(rule.negatives + TILE_OUTPUTS, padded(group)),
        pushes=aligned_zeros(group, padded(rule.negatives + TILE_OUTPUTS)),
        draws=aligned_zeros(5, padded(group)),
        spare=aligned_zeros(4, width),
        no_context=aligned_zeros(1, width, weights.contexts.dtype),
        position_steps=aligned_zeros(len(weights.positions), width),
        loss=np.zeros(LANES),
    )


def check_memory(words: int, options: ModelOptions, copies: int = 1) -> None:
    """Two matrices, the export (dense, or sparse and built in pieces), the words and each thread's rows."""
    export = 8.0 if not options.sparsity else 30 * (1 - options.sparsity)
    if options.recipe.passes:
        export = 8.0 if options.zeros_come_later and options.nonnegative else 8.0 + export
    scratch = 4 * options.threads * (200 + options.negative + 4 * options.window)
    per_word = 600 if options.recipe.passes else 300
    needed = int(options.dim * (words * (8 * copies + export) + scratch) + per_word * words)
    if options.zeros_come_later and options.nonnegative:
        coded_dim = options.coded_dim or (options.wide_dim(words) if options.nonzeros else options.dim)
        needed += 16 * coded_dim**2 + 40 * words * (options.nonzeros or 0)
    subject = f"a model of {words:,} or more words and {options.dim:,} dimensions"
    require_memory(needed, subject, "lower `dim` or raise `min_count`")


# --- How the learning rate falls and the weights decay over a run's steps.


class Rates(NamedTuple):
    options: ModelOptions
    steps: int

    def remaining(self, step: int) -> float:
        """The share of the starting rate that is left."""
        return 1 - step / self.steps

    def kept_after(self, step: int) -> float:
        """The factor by which weight decay shrinks the sums at the end of that step."""
        pace = self.options.recipe.pace
        share = 2 * self.remaining(step) * pace.decay_every / self.steps
        return 1.0 if (step + 1) % pace.decay_every else math.exp(-pace.forgetting * share)

    def threshold_per_l1(self, step: int) -> float:
        """η under Algorithm 1. Otherwise what G would hold after a gradient of 1 in each epoch so far."""
        pace = self.options.recipe.pace
        total = 0.0
        for earlier in range(step):
            total = (total + self.remaining(earlier)) * self.kept_after(earlier)
        return pace.eta or total * self.options.alpha * pace.target_ratio * self.options.epochs / self.steps


# --- The L1 penalty outside the kernel: choosing the threshold, and reading the sparse vectors off the sums.
#
# An entry of w is non-zero where its margin, |G| / (its word's factor · its dimension's factor), exceeds the threshold.
# So the threshold that gives a sparsity is a quantile of the margins, and λ can be steered within one run.

STEERING_VALUES = 150_000  # About this many values are sampled each time that the threshold is steered.
RAMP = 0.1  # Over this share of the run, the sparsity rises from nothing to its target.
FINAL_VALUES = 3_000_000  # A last sample of this size gets the sparsity right to about 0.01 percentage points.


class Penalty:
    def __init__(self, weights: Weights, tables: Tables, options: ModelOptions) -> None:
        self._weights = weights
        self._tables = tables
        self._options = options
        self._dimension_factors = tables.dimension_penalty[0, : options.dim]
        self.sparsity = options.training_sparsity
        budget = int(options.dim * (1 - (self.sparsity or 0)) / 3)
        self._fewest = min(options.recipe.steering.fewest_nonzeros, max(1, budget), options.dim)

    def _sums_and_factors(self, rows: slice | Array) -> tuple[Floats, Floats]:
        factors = self._tables.traits[rows, PENALTY, None]
        if len(self._weights.updates):
            factors = factors * np.maximum(self._weights.updates[rows, :1], 1).astype(np.float32)
        return np.asarray(self._weights.sums[rows, : self._options.dim], np.float32), factors * self._dimension_factors

    def margins(self, rows: slice | Array) -> Floats:
        return self._margins(*self._sums_and_factors(rows))

    def _margins(self, sums: Floats, factors: Floats) -> Floats:
        margins: Floats = np.divide(sums if self._options.trains_nonnegative else np.abs(sums), factors)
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
        sparsity = float((margins <= threshold).mean()) if threshold or options.trains_nonnegative else 0.0
        if threshold > 0 and options.recipe.steering.balance:
            self._balance(margins, threshold, times * options.recipe.steering.balance * rates.remaining(step))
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
        return values if self._options.trains_nonnegative else np.sign(sums) * values

    def vectors(self, threshold: float) -> Iterator[Floats]:
        """In blocks."""
        ranges = block_ranges(len(self._weights.sums), self._options.dim)
        return map_in_order(lambda part: self._vectors(part, threshold), ranges, self._options.threads)
