"""The arrays of a new model."""

import copy
import math

import numpy as np

from sparsewords._core.arrays import Doubles, Floats, Ints
from sparsewords._core.machine import map_in_order
from sparsewords._core.rows import block_ranges
from sparsewords._jit.simd import aligned_zeros, converts_halves, padded
from sparsewords.training.word2vec.kernels.sampling import fill_alias_table
from sparsewords.training.word2vec.kernels.state import CONTEXT_RATE, PENALTY, TARGET_RATE, Rule, Tables, Weights
from sparsewords.training.word2vec.options import TrainOptions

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


def new_tables(counts: Ints, options: TrainOptions) -> Tables:
    recipe = options.recipe
    keep = keep_probabilities(counts, options.sample)
    kept = keep * counts
    noise = noise_shares(counts)
    updates = kept * (options.epochs or 1) / TYPICAL_UPDATES
    traits = np.zeros((len(counts), 4), np.float32)
    traits[:, PENALTY] = 1 / counts if recipe.eta else 1
    traits[:, CONTEXT_RATE] = traits[:, TARGET_RATE] = np.minimum(updates**-recipe.rate_power, MAX_RATE_FACTOR)
    if recipe.rate_power:  # In a tiny vocabulary, one word is several of a group's negatives, and would overshoot.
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


def suits_halves(options: TrainOptions) -> bool:
    """Whether the matrices should be stored as float16. Only the kernels that draw round without bias."""
    return options.recipe.halves and options.draws and converts_halves()


def new_weights(words: int, options: TrainOptions, random: np.random.Generator, halves: bool = False) -> Weights:
    recipe = options.recipe
    dim = options.dim
    width = padded(options.dim)
    dtype = np.float16 if halves else np.float32
    weights = Weights(
        contexts=aligned_zeros(words, width, dtype),
        sums=aligned_zeros(words, width, dtype),
        updates=np.zeros((words if recipe.eta else 0, 8), np.int64),
        positions=aligned_zeros(2 * options.window + 1 if recipe.position_rate else 0, width),
    )
    _fill_uniform(weights.contexts[:, :dim], -0.5 / dim, 0.5 / dim, random, 0, options.threads)
    if options.nonnegative:  # If the sums started at zero, no gradient would reach the context vectors.
        _fill_uniform(weights.sums[:, :dim], 0, 0.01, random, words * dim, options.threads)
    weights.positions[:] = 1
    return weights


def new_rule(counts: Ints, options: TrainOptions) -> Rule:
    recipe = options.recipe
    skipgram = options.method == "skipgram"
    kept = keep_probabilities(counts, options.sample) * counts
    draws = options.draws
    assert not (draws and (recipe.eta or recipe.least_error)), "drawing takes one threshold, and every error"
    block = 1 if skipgram and not draws else max(1, min(recipe.block, int(MAX_REPEATS * kept.sum() / kept.max())))
    group = min(recipe.group, -(-block // 2))
    return Rule(
        skipgram=skipgram,
        nonnegative=options.nonnegative,
        divide=recipe.divide,
        shrink=recipe.shrink,
        spread=recipe.spread,
        draws=draws,
        window=options.window,
        negatives=options.negative,
        group=group,
        block=block // group * group,
        # At the optimum a score is about PMI − log(negatives), and most pairs' PMI is well below zero. Unless the
        # offset says so, a few dimensions that all words share are spent on saying it.
        offset=0.0 if recipe.offset is None else recipe.offset - math.log(options.negative),
        least_error=recipe.least_error,
        threshold=0.0,
        context_rate=0.0,
        target_rate=0.0,
    )
