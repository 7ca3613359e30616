"""The arrays and settings that the training kernels work on."""

from typing import NamedTuple

import numpy as np

from sparsewords._core.arrays import Array, Doubles, Floats, Ids
from sparsewords._jit.simd import LANES, aligned_zeros, padded

ZERO, RUNNING, WASTE = range(3)  # rows of `Scratch.spare`: always zero, a sliding sum, and never read
PENALTY, CONTEXT_RATE, TARGET_RATE = range(3)  # columns of `Tables.traits`: a word's factors on each


class Weights(NamedTuple):
    """What is learned. All threads read and write it without locks, as word2vec's do."""

    contexts: Floats  # c, a row for each word
    sums: Floats  # G, a row for each word: its target vector before the threshold
    updates: Array  # t in column 0 (a cache line for each word), or no rows if the recipe does not count
    positions: Floats  # a row of weights for each window offset, or no rows for a plain mean


class Tables(NamedTuple):
    """What is fixed for each word during a run."""

    keep: Floats  # the chance that an occurrence survives subsampling
    traits: Floats  # side by side so that a word costs one cache miss
    dimension_penalty: Floats  # one row: each dimension's factor on the threshold
    alias_share: Doubles  # Walker's alias table of the negative distribution
    alias: Ids


class Rule(NamedTuple):
    """How to update, during one call."""

    skipgram: bool
    nonnegative: bool
    divide: bool  # divide the context step by the number of context words (line 12 of Algorithm 1)
    shrink: bool  # shrink the windows of each block at random
    spread: bool  # draw negatives by a low-discrepancy sequence rather than independently
    window: int
    negatives: int
    group: int  # positions that share one draw of negatives
    block: int  # positions whose contexts are read together, then written together
    offset: float  # is added to every score
    least_error: float  # a negative whose error is smaller makes no update
    threshold: float
    context_rate: float
    target_rate: float


class Plan(NamedTuple):
    """Every random choice for one span of the corpus."""

    words: Ids  # the kept words of the span, and of a margin on each side
    first: Ids  # for each of them, where its window starts ...
    last: Ids  # ... and ends, inclusive
    negatives: Ids  # a row for each group


class Scratch(NamedTuple):
    """One thread's working memory."""

    inputs: Floats  # h for each position of a block, group by group; then, in its place, the step for its context
    shares: Floats  # for each row of `inputs`, the part of its step that one context word takes
    targets: Ids  # for each row of `inputs`, the word to predict
    slots: Ids  # for each position of a block, its row of `inputs`
    outputs: Floats  # w for each negative
    errors: Floats  # [negative, input]: scores, then errors
    pushes: Floats  # [input, negative]: errors times the negative's rate
    spare: Floats  # the rows ZERO, RUNNING and WASTE
    counting: Ids  # 0, 1, 2, ...
    position_steps: Floats  # the gradient with respect to `Weights.positions`, summed
    loss: Doubles  # a sum of sampled losses, and their number


def new_plan(span: int, rule: Rule) -> Plan:
    length = span + 2 * rule.window
    words, first, last = (np.zeros(length, np.int32) for _ in range(3))
    # Spare rows let a kernel look one group ahead without a test.
    return Plan(words, first, last, np.zeros((length + 2, rule.negatives), np.int32))


def new_scratch(weights: Weights, rule: Rule) -> Scratch:
    width = weights.sums.shape[1]
    group = 2 * rule.window if rule.skipgram else rule.group
    rows = group if rule.skipgram else rule.block + rule.group
    return Scratch(
        inputs=aligned_zeros(rows + 1, width),
        shares=np.ones(rows + LANES, np.float32),
        targets=np.zeros(rows, np.int32),
        slots=np.zeros(rule.block, np.int32),
        outputs=aligned_zeros(rule.negatives + 1, width),
        errors=aligned_zeros(rule.negatives + 1, padded(group + 4)),
        pushes=aligned_zeros(group, padded(rule.negatives + 4)),
        spare=aligned_zeros(3, width),
        counting=np.arange(rows, dtype=np.int32),
        position_steps=aligned_zeros(len(weights.positions), width),
        loss=np.zeros(LANES),
    )
