"""A cheaper step of negative sampling, in which an input updates only two of its negative samples.

All are scored, but most of their errors are tiny. So two are drawn, with chances in proportion to the errors, and each
takes half of the errors' sum. On average that is the step of `predict`, except that a negative sample may be
the target itself. All words have one threshold.

Drawing only one would save little more time, and cost two points. Updates are rounded at random, since rounding
float16 to the nearest loses the small ones, and with them the dimensions' meanings.
"""

import math

import numpy as np

from sparsewords._core.matrices import Floats
from sparsewords._jit.compiler import piece, whole
from sparsewords._jit.simd import (
    LANES,
    Lanes,
    clip,
    is_less,
    load,
    past,
    pointer_to,
    prefetch,
    row,
    splat,
    store,
    store_rounded,
    total,
)
from sparsewords.training.word2vec.kernels.prediction import read_negatives, score_negatives, sigmoid
from sparsewords.training.word2vec.kernels.state import (
    ERROR,
    HALF,
    LIMITS,
    LUCK,
    NOISE,
    ONE,
    OTHER,
    TARGET_RATE,
    Plan,
    Rule,
    Scratch,
    Tables,
    Weights,
)

STRIDE = 0.618034  # From one input to the next, the luck moves on by this much, which spreads it evenly.
LOSS_EVERY = 8  # The loss is only reported, so one input of one group in this many will do.


@piece
def floor_of(rule: Rule) -> Lanes:
    return splat(-np.inf if rule.nonnegative else 0.0)


@piece
def shrunk(g: Lanes, floor: Lanes, limit: Lanes) -> Lanes:
    """w, the soft threshold of G."""
    return g - clip(g, floor - limit, limit)


@piece
def score_targets(
    matrix: Floats, slot: int, size: int, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch
) -> None:
    """Put each input's w · h for its own target into the row ERROR."""
    rows = past(pointer_to(scratch.rows), slot)
    targets = past(pointer_to(scratch.targets), slot)
    limits = row(scratch.spare, LIMITS)
    floor = floor_of(rule)
    width = matrix.shape[1]
    for at in range(0, width, LANES):
        store(limits, at, splat(rule.threshold) * load(row(tables.dimension_penalty, 0), at))
    for i in range(size):
        h = row(matrix, rows[i])
        sums = row(weights.sums, targets[i])
        prefetch(row(tables.traits, targets[i]), 0)
        score = splat(0.0)
        for at in range(0, width, LANES):
            score += shrunk(load(sums, at), floor, load(limits, at)) * load(h, at)
        row(scratch.draws, ERROR)[i] = total(score)


@piece
def draw(size: int, luck: float, rule: Rule, scratch: Scratch) -> None:
    """Lay the negative samples' σ end to end, and choose those that lie under two points half of the sum apart.

    For each input, LUCK places the first point, ONE and OTHER are the samples chosen, and HALF is half of the sum.
    ERROR comes in as the target's score, and becomes its 1 − σ.
    """
    draws = scratch.draws
    offset = splat(rule.offset)
    for i in range(size):
        turns = luck + STRIDE * i
        row(draws, LUCK)[i] = turns - whole(turns)
    for at in range(0, size, LANES):
        running = splat(0.0)
        for k in range(rule.negatives):
            running += sigmoid(load(row(scratch.errors, k), at) + offset)
            store(row(scratch.errors, k), at, running)
        half = splat(0.5) * running
        point = half * load(row(draws, LUCK), at)
        one = other = splat(0.0)
        for k in range(rule.negatives - 1):
            end = load(row(scratch.errors, k), at)
            one += is_less(end, point)
            other += is_less(end, point + half)
        store(row(draws, ERROR), at, splat(1.0) - sigmoid(load(row(draws, ERROR), at) + offset))
        store(row(draws, HALF), at, half)
        store(row(draws, ONE), at, one)
        store(row(draws, OTHER), at, other)


@piece
def update(
    matrix: Floats,
    slot: int,
    size: int,
    group: int,
    plan: Plan,
    weights: Weights,
    tables: Tables,
    rule: Rule,
    scratch: Scratch,
) -> None:
    """Move each target towards its h and two negative samples away, and put the step for the context into h.

    The targets of the next group are fetched meanwhile.
    """
    rows = past(pointer_to(scratch.rows), slot)
    targets = past(pointer_to(scratch.targets), slot)
    shares = past(pointer_to(scratch.shares), slot)
    negatives = past(pointer_to(plan.negatives), group * rule.negatives)
    limits = row(scratch.spare, LIMITS)
    floor = floor_of(rule)
    draws = scratch.draws
    traits = tables.traits
    all_sums = weights.sums
    outputs = scratch.outputs
    rate = np.float32(rule.target_rate)
    kept = splat(np.float32(rule.skipgram))  # In skip-gram h is a context vector itself, and takes its step at once.
    for i in range(size):
        error = row(draws, ERROR)[i]
        half = row(draws, HALF)[i]
        one = whole(row(draws, ONE)[i])
        other = whole(row(draws, OTHER)[i])
        push = splat(rate * error * row(traits, targets[i])[TARGET_RATE])
        one_push = splat(-rate * half * row(traits, negatives[one])[TARGET_RATE])
        other_push = splat(-rate * half * row(traits, negatives[other])[TARGET_RATE])
        pull = splat(shares[i] * error)
        repulsion = splat(shares[i] * half)
        noise = whole(NOISE * row(draws, LUCK)[i])
        h = row(matrix, rows[i])
        sums = row(all_sums, targets[i])
        one_sums = row(all_sums, negatives[one])
        other_sums = row(all_sums, negatives[other])
        one_w = row(outputs, one)
        other_w = row(outputs, other)
        coming = row(all_sums, targets[i + size])
        for at in range(0, matrix.shape[1], LANES):
            prefetch(coming, at)
            x = load(h, at)
            g = load(sums, at)
            w = shrunk(g, floor, load(limits, at))
            step = pull * w - repulsion * (load(one_w, at) + load(other_w, at))
            store_rounded(sums, at, g + push * x, noise)
            store_rounded(one_sums, at, load(one_sums, at) + one_push * x, noise)
            store_rounded(other_sums, at, load(other_sums, at) + other_push * x, noise)
            store_rounded(h, at, kept * x + step, noise)


@piece
def note_loss(rule: Rule, scratch: Scratch) -> None:
    """Add the loss of the group's first input, from its scores."""
    for k in range(rule.negatives + 1):
        is_target = k == rule.negatives
        score = rule.offset + (row(scratch.draws, ERROR)[0] if is_target else row(scratch.errors, k)[0])
        margin = -score if is_target else score
        scratch.loss[0] += 16.0 if margin > 16 else math.log(1 + math.exp(margin))
    scratch.loss[1] += 1


@piece
def predict_by_drawing(
    matrix: Floats,
    slot: int,
    size: int,
    group: int,
    plan: Plan,
    weights: Weights,
    tables: Tables,
    rule: Rule,
    scratch: Scratch,
) -> None:
    """Like `predict`. All of the group's scores are taken before any of its updates."""
    read_negatives(group, plan, weights, tables, rule, scratch)
    score_negatives(matrix, slot, size, group, plan, weights, tables, scratch)
    score_targets(matrix, slot, size, weights, tables, rule, scratch)
    if group % LOSS_EVERY == 0 and size > 0:
        note_loss(rule, scratch)
    draw(size, plan.luck[group], rule, scratch)
    update(matrix, slot, size, group, plan, weights, tables, rule, scratch)
