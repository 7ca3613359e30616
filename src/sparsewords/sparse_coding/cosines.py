"""Fitting non-negative codes, each of a fixed size, to the cosines of dense vectors.

Sparse coding asks a code to reproduce its vector. But people compare the codes themselves, so here a code is moved
until its cosines with other codes are those of the dense vectors. Each pass deals the words into blocks of related
ones, since it is the close pairs that decide a word's neighbours and its analogies.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sparsewords._core.arrays import Floats, Ints
from sparsewords._core.csr import Csr, indptr_of
from sparsewords._core.machine import blas_threads, map_in_order
from sparsewords._core.rows import SparseRows, block_ranges, unit
from sparsewords._jit.simd import padded
from sparsewords.sparse_coding.kernels.cosines import Block, Scratch, step_block

PASSES = 30
RATE = 0.15  # This is the length of the first step. It falls to nothing over the passes.
BLOCK_WORDS = 800
STRANGERS = 400  # A block's words are also compared with so many others, drawn at random.
STRANGER_WEIGHT = 2.0
MOST_CLUSTERS = 256
CLUSTER_SAMPLE = 6000
OVERLAP = 0.8  # Unrelated codes should have this share of the cosine that their density alone would give them.


def related_blocks(units: Floats, random: np.random.Generator) -> list[Ints]:
    """All the words, in blocks of related ones, by one round of k-means from random words."""
    count = min(MOST_CLUSTERS, 2 * len(units) // BLOCK_WORDS + 1)
    centres = units[random.choice(len(units), count, replace=False)]
    sample = units[random.choice(len(units), min(len(units), CLUSTER_SAMPLE), replace=False)]
    nearest = (sample @ centres.T).argmax(axis=1)
    centres = unit(centres + (nearest == np.arange(count)[:, None]).astype(np.float32) @ sample)
    clusters = np.concatenate([(units[part] @ centres.T).argmax(axis=1) for part in block_ranges(len(units), count)])
    order = np.lexsort((random.random(len(units)), clusters))
    groups = np.split(order, np.cumsum(np.bincount(clusters))[:-1])
    return [block for group in groups if len(group) for block in np.array_split(group, -(-len(group) // BLOCK_WORDS))]


def largest(blocks: Iterator[Floats], sizes: Ints, power: float) -> Csr:
    """A place for each of a word's largest values, as many as `sizes` says. They get the `power`, and unit length."""
    indptr = indptr_of(sizes)
    codes = Csr(indptr, np.zeros(indptr[-1], np.int32), np.zeros(indptr[-1], np.float32))
    done = 0
    for block in blocks:
        own_sizes = sizes[done : done + len(block)]
        order = np.argsort(-block, axis=1, kind="stable")[:, : own_sizes.max()]
        is_kept = np.arange(order.shape[1]) < own_sizes[:, None]
        places = slice(indptr[done], indptr[done + len(block)])
        codes.indices[places] = order[is_kept]
        codes.data[places] = unit(np.take_along_axis(block, order, axis=1) ** power * is_kept)[is_kept]
        done += len(block)
    return codes


def make_block(units: Floats, own: Ints, strangers: Ints, overlap: float) -> Block:
    """Codes have no negative cosines, so the targets are raised by `overlap` and cut off at zero."""
    words = np.concatenate([own, np.setdiff1d(strangers, own)])
    importance = np.where(np.arange(len(words)) < len(own), 1, STRANGER_WEIGHT).astype(np.float32)
    targets = units[words] @ (np.float32(1 - overlap) * units[np.resize(own, padded(len(own)))]).T
    targets += np.float32(overlap)
    return Block(words, len(own), importance, np.maximum(targets, 0, out=targets))


def fit_cosines(units: Floats, codes: Csr, dim: int, threads: int, report: Callable[[float], None]) -> SparseRows:
    """Improve `codes`, which `largest` made, towards the cosines of `units`. Any number of threads gives the same."""
    random = np.random.default_rng(0)
    overlap = OVERLAP * min(0.25, float(codes.sizes.mean()) / dim)
    moved = Csr(codes.indptr, codes.indices.copy(), codes.data.copy())

    def step(codes: Csr, moved: Csr, rate: float, words: tuple[Ints, Ints]) -> None:
        block = make_block(units, *words, overlap)
        step_block(codes, block, rate, Scratch.of(dim, len(block.words)), moved)

    for number in range(PASSES):
        with blas_threads(threads):
            blocks = [(own, random.integers(0, len(units), STRANGERS)) for own in related_blocks(units, random)]
        with blas_threads(1):
            list(map_in_order(partial(step, codes, moved, RATE * (1 - number / PASSES)), blocks, threads))
        codes, moved = moved, codes
        report((number + 1) / PASSES)
    order = np.lexsort((codes.indices, codes.entry_rows()))
    return SparseRows.of(Csr(codes.indptr, codes.indices[order], codes.data[order]).keep(codes.data[order] > 0), dim)
