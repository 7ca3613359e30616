"""One step of negative sampling with dual averaging: lines 6 to 9 of Sun et al.'s Algorithm 1.

The algorithm's average gradient is kept as a sum G, which makes a word's vector a function of its row:
w = soft_threshold(G, θ). So w is never stored. It is computed whenever a row is read.
"""

import math

import numpy as np

from sparsewords._core.arrays import Floats, Ids
from sparsewords._jit.compiler import piece
from sparsewords._jit.simd import LANES, Lanes, Pointer, clip, load, prefetch, row, splat, store, total
from sparsewords.training.word2vec.kernels.products import add_combinations, dot_tile
from sparsewords.training.word2vec.kernels.state import (
    PENALTY,
    TARGET_RATE,
    WASTE,
    Plan,
    Rule,
    Scratch,
    Tables,
    Weights,
)


@piece
def sigmoid(x: Lanes) -> Lanes:
    """1 / (1 + e⁻ˣ) within 1e-5, with e⁻ˣ as the 16th power of a Taylor polynomial of e^(−x/16)."""
    y = clip(x, splat(-16.0), splat(16.0)) * splat(-1 / 16)
    one = splat(1.0)
    power = one + y * (one + y * (splat(1 / 2) + y * (splat(1 / 6) + y * (splat(1 / 24) + y * splat(1 / 120)))))
    for _ in range(4):
        power = power * power
    return one / (one + power)


@piece
def dead_zone(word: int, weights: Weights, tables: Tables, rule: Rule) -> tuple[Lanes, Lanes]:
    """The range of G in which w is zero, before each dimension's own factor."""
    threshold = rule.threshold * tables.traits[word, PENALTY]
    if len(weights.updates):
        threshold *= weights.updates[word, 0]
    return splat(-np.inf if rule.nonnegative else -threshold), splat(threshold)


@piece
def shrink(g: Lanes, zone: tuple[Lanes, Lanes], factor: Lanes) -> Lanes:
    """w, the soft threshold of G."""
    return g - clip(g, factor * zone[0], factor * zone[1])


@piece
def score_negatives(
    inputs: Floats,
    negatives: Ids,
    coming: tuple[Ids, Ids],
    weights: Weights,
    tables: Tables,
    rule: Rule,
    scratch: Scratch,
) -> None:
    """Read w for the negatives and score them against every input. The rows of `coming` are fetched meanwhile."""
    sums = weights.sums
    size = len(inputs)
    count = len(negatives)
    for k in range(count):
        zone = dead_zone(negatives[k], weights, tables, rule)
        factors = row(tables.dimension_penalty, 0)
        source = row(sums, negatives[k])
        w = row(scratch.outputs, k)
        for at in range(0, sums.shape[1], LANES):
            g = load(source, at)
            store(w, at, shrink(g, zone, load(factors, at)))
    targets, next_negatives = coming
    tile = 0
    for i in range(0, size, 2):
        for k in range(0, count, 2):  # A tile that overhangs the edge reads and writes spare rows.
            word = targets[tile] if tile < size else next_negatives[min(tile - size, count - 1)]
            prefetch(row(tables.traits, word), 0)
            dot_tile(inputs, i, scratch.outputs, k, scratch.errors, row(sums, word))
            tile += 1


@piece
def repel_negatives(
    inputs: Floats,
    targets: Ids,
    shares: Floats,
    negatives: Ids,
    weights: Weights,
    tables: Tables,
    rule: Rule,
    scratch: Scratch,
) -> float:
    """G += rate · Σ error · h with error = −σ(w · h), or 0 where a negative is the target itself.

    Leaves each error times its input's share, and returns the product of the first input's σ(−w · h).
    """
    errors = scratch.errors
    likelihood = 1.0
    for k in range(len(negatives)):
        for at in range(0, len(inputs), LANES):
            store(row(errors, k), at, splat(0.0) - sigmoid(load(row(errors, k), at) + splat(rule.offset)))
    for k in range(len(negatives)):
        word = negatives[k]
        rate = np.float32(rule.target_rate) * tables.traits[word, TARGET_RATE]
        likelihood *= 1.0 + errors[k, 0] * (word != targets[0])
        for i in range(len(inputs)):
            error = errors[k, i] if word != targets[i] and not errors[k, i] > -rule.least_error else np.float32(0.0)
            scratch.pushes[i, k] = rate * error
            errors[k, i] = shares[i] * error
    add_combinations(weights.sums, negatives, scratch.pushes, inputs, row(scratch.spare, WASTE))
    return likelihood


@piece
def attract_target(
    h: Pointer, word: int, share: float, coming: Pointer, weights: Weights, tables: Tables, rule: Rule
) -> float:
    """G += rate · error · h with error = 1 − σ(w · h). Replaces h by share · error · w, and returns the σ."""
    zone = dead_zone(word, weights, tables, rule)
    factors = row(tables.dimension_penalty, 0)
    sums = row(weights.sums, word)
    width = weights.sums.shape[1]
    score = splat(0.0)
    for at in range(0, width, LANES):
        prefetch(coming, at)
        g = load(sums, at)
        score += shrink(g, zone, load(factors, at)) * load(h, at)
    probability = sigmoid(splat(total(score) + rule.offset))
    error = splat(1.0) - probability
    push = error * splat(rule.target_rate * tables.traits[word, TARGET_RATE])
    pull = error * splat(share)
    for at in range(0, width, LANES):
        g = load(sums, at)
        store(sums, at, g + push * load(h, at))
        store(h, at, pull * shrink(g, zone, load(factors, at)))
    return float(total(probability)) / LANES


@piece
def count_updates(targets: Ids, negatives: Ids, weights: Weights) -> None:
    for target in targets:
        weights.updates[target, 0] += 1
        for negative in negatives:
            weights.updates[negative, 0] += negative != target


@piece
def predict(
    slot: int,
    size: int,
    group: int,
    coming: Ids,
    plan: Plan,
    weights: Weights,
    tables: Tables,
    rule: Rule,
    scratch: Scratch,
) -> None:
    """Learn from the `size` inputs that start at `slot`, against the plan's negatives for `group`.

    Each input is replaced by the step for its context words. The context rows of `coming` are fetched meanwhile.
    """
    inputs = scratch.inputs[slot : slot + size]
    targets = scratch.targets[slot : slot + size]
    shares = scratch.shares[slot:]
    negatives = plan.negatives[group]
    score_negatives(inputs, negatives, (targets, plan.negatives[group + 1]), weights, tables, rule, scratch)
    likelihood = repel_negatives(inputs, targets, shares, negatives, weights, tables, rule, scratch)
    for i in range(size):
        context = row(weights.contexts, coming[min(i, len(coming) - 1)])
        probability = attract_target(row(inputs, i), targets[i], shares[i], context, weights, tables, rule)
        if i == 0:  # The loss is only reported, so a sample will do.
            scratch.loss[0] -= math.log(likelihood * probability + 1e-300)
            scratch.loss[1] += 1
    add_combinations(
        inputs, scratch.counting[:size], scratch.errors, scratch.outputs[: len(negatives)], row(scratch.spare, WASTE)
    )
    if len(weights.updates):
        count_updates(targets, negatives, weights)
