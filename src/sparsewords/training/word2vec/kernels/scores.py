"""Reading target vectors off their sums, and scoring inputs against them.

Algorithm 1's average gradient is kept as a sum G, which makes a word's vector a function of its row:
w = soft_threshold(G, θ). So w is never stored. It is computed whenever a row is read.
"""

import numpy as np

from sparsewords._core.arrays import Floats
from sparsewords._jit.compiler import piece, whole
from sparsewords._jit.simd import LANES, Lanes, clip, load, past, pointer_to, prefetch, row, splat, store
from sparsewords._jit.tiles import TILE_INPUTS, TILE_OUTPUTS, dot_tile
from sparsewords.training.word2vec.kernels.state import PENALTY, Plan, Rule, Scratch, Tables, Weights


@piece
def sigmoid(x: Lanes) -> Lanes:
    """1 / (1 + e⁻ˣ) within 1e-5, with e⁻ˣ as the 16th power of a Taylor polynomial of e^(−x/16)."""
    y = clip(x, splat(-16.0), splat(16.0)) * splat(-1 / 16)
    one = splat(1.0)
    power = one + y * (one + y * (splat(1 / 2) + y * (splat(1 / 6) + y * (splat(1 / 24) + y * splat(1 / 120)))))
    square = power * power
    fourth = square * square
    eighth = fourth * fourth
    return one / (one + eighth * eighth)


@piece
def dead_zone(word: int, weights: Weights, tables: Tables, rule: Rule) -> tuple[Lanes, Lanes]:
    """The range of G in which w is zero, before each dimension's own factor."""
    threshold = rule.threshold * row(tables.traits, word)[PENALTY]
    if len(weights.updates):
        threshold *= weights.updates[word, 0]
    return splat(-np.inf if rule.nonnegative else -threshold), splat(threshold)


@piece
def shrink(g: Lanes, zone: tuple[Lanes, Lanes], factor: Lanes) -> Lanes:
    """w, the soft threshold of G."""
    return g - clip(g, factor * zone[0], factor * zone[1])


@piece
def read_negatives(group: int, plan: Plan, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch) -> None:
    """Put w for each of the group's negative samples into `scratch.outputs`."""
    factors = row(tables.dimension_penalty, 0)
    for k in range(rule.negatives):
        word = whole(plan.negatives[group, k])
        zone = dead_zone(word, weights, tables, rule)
        sums = row(weights.sums, word)
        w = row(scratch.outputs, k)
        for at in range(0, weights.sums.shape[1], LANES):
            store(w, at, shrink(load(sums, at), zone, load(factors, at)))


@piece
def score_negatives(
    matrix: Floats, slot: int, size: int, group: int, plan: Plan, weights: Weights, tables: Tables, scratch: Scratch
) -> None:
    """Put w · h into `scratch.errors`. Meanwhile each tile prefetches one of the next group's negative samples."""
    rows = past(pointer_to(scratch.rows), slot)
    count = plan.negatives.shape[1]
    fetched = count
    for i in range(0, size, TILE_INPUTS):
        inputs = row(matrix, rows[i]), row(matrix, rows[i + 1]), row(matrix, rows[i + 2]), row(matrix, rows[i + 3])
        for k in range(0, count, TILE_OUTPUTS):
            fetched -= fetched > 0
            word = plan.negatives[group + 1, fetched]
            prefetch(row(tables.traits, word), 0)
            scores = past(row(scratch.errors, k), i)
            outputs = row(scratch.outputs, k)
            dot_tile(inputs, outputs, matrix.shape[1], scores, scratch.errors.shape[1], row(weights.sums, word))
