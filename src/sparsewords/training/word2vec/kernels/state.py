"""The arrays and settings that the training kernels work on."""

from typing import NamedTuple

from sparsewords._core.matrices import Array, Doubles, Floats, Ids

# These rows of `Scratch.spare` hold zeros, a sliding sum, unread output and each dimension's threshold.
ZERO, RUNNING, WASTE, LIMITS = range(4)
PENALTY, CONTEXT_RATE, TARGET_RATE = range(3)  # These columns of `Tables.traits` hold a word's factor on each.
ERROR, HALF, LUCK, ONE, OTHER = range(5)  # These are the rows of `Scratch.draws`, which `drawing.draw` explains.
AHEAD = 8  # A word's row is fetched from memory this many words before it is needed.
NEAR = 2  # So many words on each side of a position have weights of their own.
NOISE = 1 << 20  # Luck times this is noise for rounding, from digits that are too late to sway a draw.


class Weights(NamedTuple):
    """What is learned. All threads read and write it without locks, as word2vec's do.

    The first two matrices may be float16.
    """

    contexts: Floats  # Each row is a word's context vector, c.
    sums: Floats  # Each row is a word's G, its target vector before the threshold.
    updates: Array  # Column 0 counts a word's updates, t, if the recipe does. Each row fills a cache line.
    positions: Floats  # Row NEAR + offset weighs a near word, and row NEAR the others. With no rows, h is a plain mean.


class Tables(NamedTuple):
    """What is fixed for each word during a run."""

    keep: Floats  # This is the probability that a token of the word survives subsampling.
    traits: Floats  # A word's factors lie side by side, so that they cost one cache miss.
    dimension_penalty: Floats  # Its one row has each dimension's factor on the threshold.
    alias_share: Doubles  # This and `alias` are Walker's alias table for drawing negative samples.
    alias: Ids


class Rule(NamedTuple):
    """How to update, during one call."""

    skipgram: bool
    nonnegative: bool
    divide: bool  # If true, the context step is divided by the number of context words (line 12 of Algorithm 1).
    shrink: bool  # If true, the windows of each block are narrowed at random.
    spread: bool  # If true, negative samples follow a low-discrepancy sequence instead of being independent.
    draws: bool  # If true, an input updates only two negative samples.
    window: int
    negatives: int
    group: int  # This many positions, or pairs of words in skip-gram, share one draw of negative samples.
    block: int  # This many positions read their context vectors together, and then write them together.
    offset: float  # This is added to every score.
    least_error: float  # A negative sample with a smaller error makes no update.
    threshold: float
    context_rate: float
    target_rate: float


class Plan(NamedTuple):
    """Every random choice for one span of the corpus."""

    words: Ids  # These are the tokens that subsampling kept, in the span and in a margin on each side.
    first: Ids  # Each token's window starts at this index of `words`.
    last: Ids  # The window ends at this index, which it includes.
    negatives: Ids  # Each group has a row of negative samples.
    luck: Floats  # Each group has a number in [0, 1), from which its inputs draw among those samples.


class Scratch(NamedTuple):
    """One thread's working memory."""

    inputs: Floats  # A row holds a position's input h, and later the step for its context.
    rows: Ids  # Each input lies in this row of its matrix.
    shares: Floats  # One context word takes this share of each input's step.
    targets: Ids  # Each input predicts this word.
    slots: Ids  # Each position of a block has this row of `inputs`.
    outputs: Floats  # Each row is a negative sample's target vector, w.
    errors: Floats  # Indexed by [negative, input], this holds scores and later errors.
    pushes: Floats  # Indexed by [input, negative], this holds each error times the negative sample's rate.
    draws: Floats  # It has a column for each input of a group.
    spare: Floats  # Its rows are ZERO, RUNNING, WASTE and LIMITS.
    no_context: Floats  # Its one row is zero, and has the type of the context vectors.
    position_steps: Floats  # The gradient of `Weights.positions` is summed here.
    loss: Doubles  # This holds the sum of the sampled losses, and their number.
