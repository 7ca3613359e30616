"""One step of negative sampling with dual averaging: lines 6 to 9 of Sun et al.'s Algorithm 1."""

import math

import numpy as np

from sparsewords._core.arrays import Floats
from sparsewords._jit.compiler import piece, whole
from sparsewords._jit.simd import LANES, Pointer, first_lane, load, past, pointer_to, prefetch, row, splat, store, total
from sparsewords.training.word2vec.kernels.products import add_combinations
from sparsewords.training.word2vec.kernels.scores import (
    dead_zone,
    read_negatives,
    score_negatives,
    shrink,
    sigmoid,
)
from sparsewords.training.word2vec.kernels.state import AHEAD, TARGET_RATE, WASTE, Plan, Rule, Scratch, Tables, Weights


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
