"""Fitting non-negative codes, each of a fixed size, to the cosines of dense vectors.

Sparse coding asks a code to reproduce its vector. But people compare the codes themselves, so here a code is moved
until its cosines with other codes are those of the dense vectors. Each pass deals the words into blocks of related
ones, since it is the close pairs that decide a word's neighbours and its analogies.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from sparsewords._core.matrices import Csr, Floats, Ints, block_ranges, unit
from sparsewords._core.work import blas_threads, map_in_order
from sparsewords._jit.compiler import bare_kernel, piece
from sparsewords._jit.simd import LANES, Lanes, add_to, aligned_zeros, clip, load, padded, root, row, splat, store

BLOCK_WORDS = 500
STRANGERS = 250  # A block's words are also compared with so many others, drawn at random.
STRANGER_WEIGHT = 2.0
MOST_CLUSTERS = 256
CLUSTER_SAMPLE = 6000
OVERLAP = 0.8  # Unrelated codes should have this share of the cosine that their density alone would give them.


def related_blocks(units: Floats, random: np.random.Generator, threads: int) -> list[Ints]:
    """All the words, in blocks of related ones, by one round of k-means from random words."""
    count = min(MOST_CLUSTERS, 2 * len(units) // BLOCK_WORDS + 1)
    centres = units[random.choice(len(units), count, replace=False)]
    sample = units[random.choice(len(units), min(len(units), CLUSTER_SAMPLE), replace=False)]
    nearest = (sample @ centres.T).argmax(axis=1)
    centres = unit(centres + (nearest == np.arange(count)[:, None]).astype(np.float32) @ sample)
    parts = map_in_order(
        lambda part: (units[part] @ centres.T).argmax(axis=1), block_ranges(len(units), count), threads
    )
    clusters = np.concatenate(list(parts))
    order = np.lexsort((random.random(len(units)), clusters))
    groups = np.split(order, np.cumsum(np.bincount(clusters))[:-1])
    return [block for group in groups if len(group) for block in np.array_split(group, -(-len(group) // BLOCK_WORDS))]


def make_block(units: Floats, own: Ints, strangers: Ints, overlap: float) -> "Block":
    """The words are in order, and so are the sizes of their codes, which lets the CPU foresee where each loop ends."""
    words = np.concatenate([np.sort(own), np.setdiff1d(strangers, own)])
    importance = np.where(np.arange(len(words)) < len(own), 1, STRANGER_WEIGHT).astype(np.float32)
    vectors = units[np.resize(words, max(len(words), padded(len(own))))]
    return Block(words, len(own), importance, vectors[: len(words)] @ vectors[: padded(len(own))].T, overlap)


def fit_cosines(
    units: Floats, codes: Csr, dim: int, passes: int, first_rate: float, threads: int, report: Callable[[float], None]
) -> Csr:
    """Improve `codes`, which are used up, towards the cosines of `units`. Any number of threads gives the same.

    `first_rate` is the length of the first step, which falls to nothing over the passes.
    """
    random = np.random.default_rng(0)
    overlap = OVERLAP * min(0.25, float(codes.sizes.mean()) / dim)
    moved = Csr(codes.indptr, codes.indices.copy(), codes.data.copy())

    def step(codes: Csr, moved: Csr, rate: float, words: tuple[Ints, Ints]) -> None:
        block = make_block(units, *words, overlap)
        lengths = dim, dim, dim, len(block.words), len(block.words)
        step_block(codes, block, rate, Scratch(*(aligned_zeros(rows, LANES) for rows in lengths)), moved)

    with blas_threads(1):
        for number in range(passes):
            dealt = [(own, random.integers(0, len(units), STRANGERS)) for own in related_blocks(units, random, threads)]
            list(map_in_order(partial(step, codes, moved, first_rate * (1 - number / passes)), dealt, threads))
            codes, moved = moved, codes
            report((number + 1) / passes)
    return codes


# --- One step that moves the codes of a block of words towards given cosines with some other words.
#
# The words of a block go sixteen at a time, one in each lane. A lane's arrays have a row for each dimension of the
# codes, or for each of the other words.

DAMPING = 0.1  # This share of a word's mean curvature is added to that of each dimension.
UNUSED_SHARE = 0.1  # The dimensions that a word does not use count this much towards the length of its step.
ENTRY = 1.5  # A dimension enters a code with this many times its step.


class Block(NamedTuple):
    words: Ints  # The block's own words come first, and then the strangers that they are also compared with.
    own: int  # So many are the block's own.
    importance: Floats  # This weighs the errors against each of the words.
    cosines: Floats  # There is a row for each of the words, and a column for each own one, padded to whole lanes.
    overlap: float  # Codes have no negative cosines, so their targets are raised by this, and cut off at zero.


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
    overlap = splat(np.float32(block.overlap))
    for other in range(len(block.words)):
        word = block.words[other]
        cosine = splat(np.float32(0))
        for at in range(codes.indptr[word], codes.indptr[word + 1]):
            cosine += splat(codes.data[np.uint64(at)]) * load(row(scratch.values, codes.indices[np.uint64(at)]), 0)
        dense = load(row(block.cosines, other), first)
        target = at_least(dense + overlap * (splat(np.float32(1)) - dense), splat(np.float32(0)))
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


@bare_kernel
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
