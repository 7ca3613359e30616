"""From context vectors to h for a block of positions, and the steps back: lines 5 and 12 of Algorithm 1.

Positions `start` to `stop` index the plan. All windows of a block have one reach, so from one position to the next
a window's ends never move back. A position's h, and later its step, lie in the row `scratch.slots[position − start]`
of `scratch.inputs`; a position with no context has the slot −1.

With position weights, h is the mean of `weight[offset] ⊙ c`. Only the two words on each side have weights of their own.
All others share one, so a sliding sum still serves for them, and the cost does not grow with the window.
"""

from sparsewords._jit.compiler import piece, whole
from sparsewords._jit.simd import (
    LANES,
    Lanes,
    Pointer,
    add_to,
    load,
    pointer_to,
    prefetch,
    row,
    splat,
    store,
    store_rounded,
)
from sparsewords.training.word2vec.kernels.products import add_scaled, clear
from sparsewords.training.word2vec.kernels.state import (
    AHEAD,
    CONTEXT_RATE,
    NEAR,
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

POSITIONS_EVERY = 14  # Position weights learn from one block in this many, as they need far fewer examples than words.
NOISE_STRIDE = 5063  # From one word to the next, the noise for rounding moves on by this much, which spreads it evenly.


@piece
def step_of(place: int, start: int, stop: int, scratch: Scratch) -> Pointer:
    """The position's step, or zeros if it has none in this block."""
    slot = pointer_to(scratch.slots)[place - start] if start <= place < stop else -1
    return row(scratch.inputs, slot) if slot >= 0 else row(scratch.spare, ZERO)


@piece
def context_at(place: int, offset: int, plan: Plan, weights: Weights, scratch: Scratch) -> Pointer:
    """The context vector at that offset in the position's window, or zeros if the window ends before it."""
    is_inside = pointer_to(plan.first)[place] <= place + offset <= pointer_to(plan.last)[place]
    return row(weights.contexts, pointer_to(plan.words)[place + offset]) if is_inside else row(scratch.no_context, 0)


@piece
def step_at(other: int, offset: int, start: int, stop: int, plan: Plan, scratch: Scratch) -> Pointer:
    """The step of the position whose window has `other` at that offset, or zeros if there is none."""
    place = other - offset
    is_inside = start <= place < stop and pointer_to(plan.first)[place] <= other <= pointer_to(plan.last)[place]
    return step_of(place, start, stop, scratch) if is_inside else row(scratch.spare, ZERO)


@piece
def weighted(window: Lanes, near: tuple[Pointer, ...], at: int, positions: Pointer, width: int) -> Lanes:
    """The weighted sum of a window, from its plain sum and its members at the offsets −2, −1, 1 and 2."""
    a = load(near[0], at)
    b = load(near[1], at)
    c = load(near[2], at)
    d = load(near[3], at)
    far = load(positions, at + 2 * width) * (window - ((a + b) + (c + d)))
    left = load(positions, at) * a + load(positions, at + width) * b
    right = load(positions, at + 3 * width) * c + load(positions, at + 4 * width) * d
    return far + left + right


@piece
def read_contexts(start: int, stop: int, plan: Plan, weights: Weights, tables: Tables, scratch: Scratch) -> None:
    """h is the mean of the window. A sliding sum of the words `low` to `high` makes the cost that of one word."""
    contexts = weights.contexts
    words = pointer_to(plan.words)
    width = weights.contexts.shape[1]
    running = row(scratch.spare, RUNNING)
    zero = row(scratch.no_context, 0)
    positions = pointer_to(weights.positions)
    is_weighted = len(weights.positions) > 0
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
        near = (
            context_at(place, whole(-2), plan, weights, scratch),
            context_at(place, whole(-1), plan, weights, scratch),
            context_at(place, whole(1), plan, weights, scratch),
            context_at(place, whole(2), plan, weights, scratch),
        )
        for at in range(0, width, LANES):
            prefetch(coming, at)
            window = load(running, at) + load(entering, at) - load(leaving, at)
            store(running, at, window)
            others = window - load(own, at)
            store(h, at, share * (weighted(others, near, at, positions, width) if is_weighted else others))
        low = first
        high = last


@piece
def write_contexts(
    block: int, start: int, stop: int, plan: Plan, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch
) -> None:
    """A word takes the steps of the windows that it lies in: a sliding sum of the positions `low` to `high`."""
    first = pointer_to(plan.first)
    last = pointer_to(plan.last)
    running = row(scratch.spare, RUNNING)
    zero = row(scratch.spare, ZERO)
    width = weights.contexts.shape[1]
    positions = pointer_to(weights.positions)
    is_weighted = len(weights.positions) > 0
    if is_weighted and block % POSITIONS_EVERY == 0:
        note_position_steps(start, stop, plan, weights, scratch)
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
        near = (
            step_at(other, whole(-2), start, stop, plan, scratch),
            step_at(other, whole(-1), start, stop, plan, scratch),
            step_at(other, whole(1), start, stop, plan, scratch),
            step_at(other, whole(2), start, stop, plan, scratch),
        )
        for at in range(0, width, LANES):
            prefetch(coming, at)
            steps = load(running, at) + load(entering, at) - load(leaving, at)
            store(running, at, steps)
            others = steps - load(own, at)
            step = weighted(others, near, at, positions, width) if is_weighted else others
            store_rounded(c, at, load(c, at) + rate * step, noise)


@piece
def note_position_steps(start: int, stop: int, plan: Plan, weights: Weights, scratch: Scratch) -> None:
    """Add the block's gradient with respect to the position weights, step ⊙ c, to the thread's sum."""
    for place in range(start, stop):
        step = step_of(place, start, stop, scratch)
        for other in range(plan.first[place], plan.last[place] + 1):
            if other != place:
                c = row(weights.contexts, plan.words[other])
                gradient = row(scratch.position_steps, NEAR + (other - place) * (abs(other - place) <= NEAR))
                for at in range(0, weights.contexts.shape[1], LANES):
                    add_to(gradient, at, load(step, at) * load(c, at))
