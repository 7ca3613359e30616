"""From context vectors to h for a block of positions, and the steps back: lines 5 and 12 of Algorithm 1.

Positions `start` to `stop` index the plan. All windows of a block have one reach, so from one position to the next
a window's ends never move back. A position's h, and later its step, lie in the row `scratch.slots[position − start]`
of `scratch.inputs`; a position with no context has the slot −1.
"""

from sparsewords._jit.compiler import piece, whole
from sparsewords._jit.simd import LANES, Pointer, add_to, load, pointer_to, prefetch, row, splat, store, store_rounded
from sparsewords.training.word2vec.kernels.products import add_scaled, clear
from sparsewords.training.word2vec.kernels.state import (
    AHEAD,
    CONTEXT_RATE,
    NOISE,
    RUNNING,
    WASTE,
    ZERO,
    Plan,
    Rule,
    Scratch,
    Tables,
    Weights,
)

POSITIONS_EVERY = 8  # Position weights learn from one block in this many, as they need far fewer examples than words.
NOISE_STRIDE = 5063  # From one word to the next, the noise for rounding moves on by this much, which spreads it evenly.


@piece
def step_of(place: int, start: int, stop: int, scratch: Scratch) -> Pointer:
    """The position's step, or zeros if it has none in this block."""
    slot = pointer_to(scratch.slots)[place - start] if start <= place < stop else -1
    return row(scratch.inputs, slot) if slot >= 0 else row(scratch.spare, ZERO)


@piece
def read_means(start: int, stop: int, plan: Plan, weights: Weights, tables: Tables, scratch: Scratch) -> None:
    """h is the mean of the window. A sliding sum of the words `low` to `high` makes the cost that of one word."""
    contexts = weights.contexts
    words = pointer_to(plan.words)
    width = weights.contexts.shape[1]
    running = row(scratch.spare, RUNNING)
    zero = row(scratch.no_context, 0)
    low = 0
    high = -1
    for place in range(start, stop):
        slot = pointer_to(scratch.slots)[place - start]
        first = pointer_to(plan.first)[place]
        last = pointer_to(plan.last)[place]
        if first > high:  # A new line of the corpus starts here.
            clear(running, width)
            low = first
            high = first - 1
        for other in range(high + 1, last):
            add_scaled(running, 1.0, row(contexts, words[other]), width)
        entering = row(contexts, words[last]) if last > high else zero
        leaving = row(contexts, words[low]) if first > low else zero
        h = row(scratch.inputs, slot) if slot >= 0 else row(scratch.spare, WASTE)
        own = row(contexts, words[place])
        share = splat(1.0 / (last - first))
        coming = row(contexts, words[last + AHEAD])
        prefetch(row(tables.traits, words[place]), 0)
        for at in range(0, width, LANES):
            prefetch(coming, at)
            window = load(running, at) + load(entering, at) - load(leaving, at)
            store(running, at, window)
            store(h, at, share * (window - load(own, at)))
        low = first
        high = last


@piece
def write_means(
    block: int, start: int, stop: int, plan: Plan, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch
) -> None:
    """A word takes the steps of the windows that it lies in: a sliding sum of the positions `low` to `high`."""
    first = pointer_to(plan.first)
    last = pointer_to(plan.last)
    running = row(scratch.spare, RUNNING)
    zero = row(scratch.spare, ZERO)
    width = weights.contexts.shape[1]
    low = start
    high = start - 1
    for other in range(first[start], last[stop - 1] + 1):
        if high < start or last[high] < other:  # A new line of the corpus starts here.
            clear(running, width)
            low = high + 1
        entering = zero
        leaving = zero
        known = high
        while high + 1 < stop and first[high + 1] <= other:
            if high > known:
                add_scaled(running, 1.0, entering, width)
            high += 1
            entering = step_of(high, start, stop, scratch)
        if last[low] < other:
            leaving = step_of(low, start, stop, scratch)
            low += 1
        word = pointer_to(plan.words)[other]
        c = row(weights.contexts, word)
        own = step_of(other, start, stop, scratch)
        rate = splat(rule.context_rate * row(tables.traits, word)[CONTEXT_RATE])
        noise = whole(NOISE * plan.luck[block]) + other * NOISE_STRIDE
        coming = row(weights.contexts, pointer_to(plan.words)[other + 2])  # It may have left the cache since its read.
        for at in range(0, width, LANES):
            prefetch(coming, at)
            steps = load(running, at) + load(entering, at) - load(leaving, at)
            store(running, at, steps)
            store_rounded(c, at, load(c, at) + rate * (steps - load(own, at)), noise)


@piece
def add_weighted_pair(
    target: Pointer, factor: float, left: Pointer, right: Pointer, offset: int, weights: Weights
) -> None:
    """`target += factor · (positions[−offset] ⊙ left + positions[offset] ⊙ right)`, counting from the middle row."""
    middle = len(weights.positions) // 2
    p = row(weights.positions, middle - offset)
    q = row(weights.positions, middle + offset)
    for at in range(0, weights.positions.shape[1], LANES):
        add_to(target, at, splat(factor) * (load(p, at) * load(left, at) + load(q, at) * load(right, at)))


@piece
def read_weighted(start: int, stop: int, plan: Plan, weights: Weights, tables: Tables, scratch: Scratch) -> None:
    """h is the mean of `positions[offset] ⊙ c` over the window."""
    contexts = weights.contexts
    words = plan.words
    zero = row(scratch.no_context, 0)
    for place in range(start, stop):
        slot = scratch.slots[place - start]
        first = plan.first[place]
        last = plan.last[place]
        if slot < 0:
            continue
        h = row(scratch.inputs, slot)
        coming = row(contexts, words[last + AHEAD])
        for at in range(0, contexts.shape[1], LANES):
            prefetch(coming, at)
            store(h, at, splat(0.0))
        for offset in range(1, max(place - first, last - place) + 1):
            left = row(contexts, words[place - offset]) if place - offset >= first else zero
            right = row(contexts, words[place + offset]) if place + offset <= last else zero
            add_weighted_pair(h, 1.0 / (last - first), left, right, offset, weights)


@piece
def write_weighted(
    block: int, start: int, stop: int, plan: Plan, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch
) -> None:
    if block % POSITIONS_EVERY == 0:
        note_position_steps(start, stop, plan, weights, rule, scratch)
    zero = row(scratch.spare, ZERO)
    for other in range(plan.first[start], plan.last[stop - 1] + 1):
        word = plan.words[other]
        c = row(weights.contexts, word)
        rate = rule.context_rate * tables.traits[word, CONTEXT_RATE]
        for offset in range(1, rule.window + 1):
            later = other + offset
            earlier = other - offset
            is_left = start <= later < stop and plan.first[later] <= other
            is_right = start <= earlier < stop and plan.last[earlier] >= other
            if is_left or is_right:
                left = step_of(later, start, stop, scratch) if is_left else zero
                right = step_of(earlier, start, stop, scratch) if is_right else zero
                add_weighted_pair(c, rate, left, right, offset, weights)


@piece
def note_position_steps(start: int, stop: int, plan: Plan, weights: Weights, rule: Rule, scratch: Scratch) -> None:
    """Add the block's gradient with respect to the position weights, step ⊙ c, to the thread's sum."""
    for place in range(start, stop):
        step = step_of(place, start, stop, scratch)
        for other in range(plan.first[place], plan.last[place] + 1):
            if other != place:
                c = row(weights.contexts, plan.words[other])
                gradient = row(scratch.position_steps, other - place + rule.window)
                for at in range(0, weights.contexts.shape[1], LANES):
                    add_to(gradient, at, load(step, at) * load(c, at))
