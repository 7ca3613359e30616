"""One step of negative sampling with dual averaging: lines 6 to 9 of Sun et al.'s Algorithm 1."""

import math

import numpy as np

from sparsewords._core.matrices import Floats
from sparsewords._jit.compiler import piece, whole
from sparsewords._jit.simd import (
    LANES,
    Lanes,
    Pointer,
    clip,
    first_lane,
    load,
    past,
    pointer_to,
    prefetch,
    row,
    splat,
    store,
    total,
)
from sparsewords._jit.tiles import TILE_INPUTS, TILE_OUTPUTS, dot_tile
from sparsewords.training.word2vec.kernels.products import add_combinations
from sparsewords.training.word2vec.kernels.state import (
    AHEAD,
    PENALTY,
    TARGET_RATE,
    WASTE,
    Plan,
    Rule,
    Scratch,
    Tables,
    Weights,
)

# --- Reading target vectors off their sums, and scoring inputs against them.
#
# Algorithm 1's average gradient is kept as a sum G, which makes a word's vector a function of its row: w =
# soft_threshold(G, θ). So w is never stored. It is computed whenever a row is read.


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


# --- The step.


@piece
def weigh_errors(slot: int, size: int, group: int, plan: Plan, tables: Tables, rule: Rule, scratch: Scratch) -> float:
    """Turn the scores into the factors of both updates, and return the product of the first input's σ(−w · h).

    An error is −σ(w · h), or 0 where a negative sample is the target itself.
    """
    for k in range(rule.negatives):
        errors = row(scratch.errors, k)
        for at in range(0, size, LANES):
            store(errors, at, splat(0.0) - sigmoid(load(errors, at) + splat(rule.offset)))
    likelihood = 1.0
    least = np.float32(-rule.least_error)
    targets = past(pointer_to(scratch.targets), slot)
    shares = past(pointer_to(scratch.shares), slot)
    for k in range(rule.negatives):
        word = plan.negatives[group, k]
        rate = np.float32(rule.target_rate) * row(tables.traits, word)[TARGET_RATE]
        errors = row(scratch.errors, k)
        likelihood *= 1.0 + errors[0] * (word != targets[0])
        for i in range(size):
            error = np.float32(0.0) if (word == targets[i]) | (errors[i] > least) else errors[i]
            row(scratch.pushes, i)[k] = rate * error
            errors[i] = shares[i] * error
    return likelihood


@piece
def attract_target(
    h: Pointer, slot: int, coming: Pointer, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch
) -> float:
    """G += rate · error · h with error = 1 − σ(w · h). Replaces h by share · error · w, and returns the σ."""
    word = whole(scratch.targets[slot])
    next_word = scratch.targets[slot + AHEAD // 2]
    next_sums = row(weights.sums, next_word)
    prefetch(row(tables.traits, next_word), 0)
    zone = dead_zone(word, weights, tables, rule)
    factors = row(tables.dimension_penalty, 0)
    sums = row(weights.sums, word)
    score = splat(0.0)
    for at in range(0, weights.sums.shape[1], LANES):
        prefetch(next_sums, at)
        score += shrink(load(sums, at), zone, load(factors, at)) * load(h, at)
    probability = sigmoid(splat(total(score) + rule.offset))
    error = splat(1.0) - probability
    push = error * splat(rule.target_rate * row(tables.traits, word)[TARGET_RATE])
    pull = error * splat(scratch.shares[slot])
    for at in range(0, weights.sums.shape[1], LANES):
        prefetch(coming, at)
        g = load(sums, at)
        store(sums, at, g + push * load(h, at))
        store(h, at, pull * shrink(g, zone, load(factors, at)))
    return np.float64(first_lane(probability))


@piece
def predict(
    inputs: Floats,
    slot: int,
    size: int,
    group: int,
    plan: Plan,
    weights: Weights,
    tables: Tables,
    rule: Rule,
    scratch: Scratch,
) -> None:
    """Learn from the `size` inputs that start at `slot`, against the plan's negatives for `group`.

    Each input is replaced by the step for its context words.
    """
    read_negatives(group, plan, weights, tables, rule, scratch)
    score_negatives(inputs, slot, size, group, plan, weights, tables, scratch)
    likelihood = weigh_errors(slot, size, group, plan, tables, rule, scratch)
    negatives = plan.negatives[group]
    waste = row(scratch.spare, WASTE)
    add_combinations(weights.sums, negatives, scratch.pushes, row(inputs, slot), size, waste)
    for i in range(size):
        coming = row(weights.sums, plan.negatives[group + 1, min(i, rule.negatives - 1)])
        probability = attract_target(row(inputs, slot + i), slot + i, coming, weights, tables, rule, scratch)
        if i == 0:  # The loss is only reported, so a sample will do.
            scratch.loss[0] -= math.log(likelihood * probability + 1e-300)
            scratch.loss[1] += 1
    if len(weights.updates):  # Counting comes last, so that a word has one threshold throughout a group.
        for target in scratch.targets[slot : slot + size]:
            weights.updates[target, 0] += 1
            for negative in negatives:
                weights.updates[negative, 0] += negative != target
    rows = scratch.rows[slot : slot + size]
    add_combinations(inputs, rows, scratch.errors, row(scratch.outputs, 0), rule.negatives, waste)
