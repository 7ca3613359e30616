"""One step that moves the codes of a block of words towards given cosines with some other words.

The words of a block go sixteen at a time, one in each lane. A lane's arrays have a row for each dimension of the codes,
or for each of the other words.
"""

from typing import NamedTuple

import numpy as np

from sparsewords._core.matrices import Csr, Floats, Ints
from sparsewords._jit.compiler import kernel, piece
from sparsewords._jit.simd import LANES, Lanes, add_to, clip, load, root, row, splat, store

DAMPING = 0.1  # This share of a word's mean curvature is added to that of each dimension.
UNUSED_SHARE = 0.1  # The dimensions that a word does not use count this much towards the length of its step.
ENTRY = 1.5  # A dimension enters a code with this many times its step.


class Block(NamedTuple):
    words: Ints  # The block's own words come first, and then the strangers that they are also compared with.
    own: int  # So many are the block's own.
    importance: Floats  # This weighs the errors against each of the words.
    targets: Floats  # There is a row for each of the words, and a column for each own one, padded to whole lanes.


class Scratch(NamedTuple):
    values: Floats
    slopes: Floats
    curvatures: Floats
    errors: Floats
    weights: Floats


@piece
def at_least(value: Lanes, least: Lanes) -> Lanes:
    return clip(value, least, splat(np.float32(3e38)))


@piece
def compare(codes: Csr, block: Block, first: int, scratch: Scratch) -> None:
    """Find the error of each cosine, and its weight. A pair that is close, or should be, counts far more."""
    for other in range(len(block.words)):
        word = block.words[other]
        cosine = splat(np.float32(0))
        for at in range(codes.indptr[word], codes.indptr[word + 1]):
            cosine += splat(codes.data[np.uint64(at)]) * load(row(scratch.values, codes.indices[np.uint64(at)]), 0)
        target = load(row(block.targets, other), first)
        weight = splat(np.float32(1)) + at_least(cosine, target)
        for _ in range(3):
            weight = weight * weight
        store(row(scratch.errors, other), 0, target - cosine)
        store(row(scratch.weights, other), 0, weight * splat(block.importance[other]))
    for lane in range(min(LANES, block.own - first)):
        scratch.weights[first + lane, lane] = 0


@piece
def differentiate(codes: Csr, block: Block, scratch: Scratch) -> None:
    """Add up the slope and the curvature in each dimension. An error that all of a word's cosines share is ignored."""
    shared = splat(np.float32(0))
    weights = splat(np.float32(1e-20))
    for other in range(len(block.words)):
        shared += load(row(scratch.weights, other), 0) * load(row(scratch.errors, other), 0)
        weights += load(row(scratch.weights, other), 0)
    shared = shared / weights
    for other in range(len(block.words)):
        word = block.words[other]
        weight = load(row(scratch.weights, other), 0)
        pull = weight * (load(row(scratch.errors, other), 0) - shared)
        for at in range(codes.indptr[word], codes.indptr[word + 1]):
            value = codes.data[np.uint64(at)]
            dimension = codes.indices[np.uint64(at)]
            add_to(row(scratch.slopes, dimension), 0, pull * splat(value))
            add_to(row(scratch.curvatures, dimension), 0, weight * splat(value * value))


@piece
def find_steps(scratch: Scratch, rate: float) -> None:
    """Turn the slopes into steps of length `rate`, along the unit sphere, and shorter where the curvature is high."""
    values, slopes, curvatures = scratch.values, scratch.slopes, scratch.curvatures
    zero = splat(np.float32(0))
    tiny = splat(np.float32(1e-20))
    damping = tiny
    for dimension in range(len(values)):
        damping += load(row(curvatures, dimension), 0) * splat(np.float32(DAMPING / len(values)))
    outward = zero
    length = tiny
    for dimension in range(len(values)):
        ease = splat(np.float32(1)) / root(load(row(curvatures, dimension), 0) + damping)
        store(row(curvatures, dimension), 0, ease)
        value = load(row(values, dimension), 0)
        outward += ease * value * load(row(slopes, dimension), 0)
        length += ease * value * value
    outward = outward / length
    squares = tiny
    for dimension in range(len(values)):
        value = load(row(values, dimension), 0)
        step = load(row(curvatures, dimension), 0) * (load(row(slopes, dimension), 0) - outward * value)
        store(row(slopes, dimension), 0, step)
        is_used = clip(value * splat(np.float32(1e30)), zero, splat(np.float32(1)))
        rise = at_least(step, zero)
        squares += (
            is_used * step * step + (splat(np.float32(1)) - is_used) * splat(np.float32(UNUSED_SHARE)) * rise * rise
        )
    factor = splat(np.float32(rate)) / root(squares)
    for dimension in range(len(values)):
        store(row(slopes, dimension), 0, factor * load(row(slopes, dimension), 0))


@piece
def weakest(values: Floats, start: int, stop: int) -> int:
    found = start
    for at in range(start, stop):
        if values[at] < values[found]:
            found = at
    return found


@piece
def take_step(codes: Csr, word: int, steps: Floats, lane: int, moved: Csr) -> None:
    """Write the word's new code to `moved`. It has the largest values after the step, and a length of one."""
    start = codes.indptr[word]
    stop = codes.indptr[word + 1]
    for at in range(start, stop):
        dimension = codes.indices[at]
        moved.indices[at] = dimension
        moved.data[at] = max(0.0, codes.data[at] + steps[dimension, lane])
        steps[dimension, lane] = 0
    leaving = weakest(moved.data, start, stop)
    for dimension in range(len(steps)):
        if ENTRY * steps[dimension, lane] > moved.data[leaving]:
            moved.indices[leaving] = dimension
            moved.data[leaving] = ENTRY * steps[dimension, lane]
            leaving = weakest(moved.data, start, stop)
    squares = 1e-30
    for at in range(start, stop):
        squares += moved.data[at] * moved.data[at]
    for at in range(start, stop):
        moved.data[at] /= np.sqrt(squares)


@kernel
def step_block(codes: Csr, block: Block, rate: float, scratch: Scratch, moved: Csr) -> None:
    """Each word has a fixed number of places in `codes` and in `moved`, of which some may hold a zero."""
    zero = splat(np.float32(0))
    for first in range(0, block.own, LANES):
        for dimension in range(len(scratch.values)):
            store(row(scratch.values, dimension), 0, zero)
            store(row(scratch.slopes, dimension), 0, zero)
            store(row(scratch.curvatures, dimension), 0, zero)
        for lane in range(min(LANES, block.own - first)):
            word = block.words[first + lane]
            for at in range(codes.indptr[word], codes.indptr[word + 1]):
                scratch.values[codes.indices[at], lane] = codes.data[at]
        compare(codes, block, first, scratch)
        differentiate(codes, block, scratch)
        find_steps(scratch, rate)
        for lane in range(min(LANES, block.own - first)):
            take_step(codes, block.words[first + lane], scratch.slopes, lane, moved)
