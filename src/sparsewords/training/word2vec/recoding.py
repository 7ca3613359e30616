"""The last step of the default recipe: the best dense vectors that the run can give, and sparse codes of those.

A high sparsity during training costs the model what it would have learned. So training makes few zeros, and the rest
come here, where each word's values are chosen to keep its cosines.
"""

from collections.abc import Callable, Sequence

import numpy as np

from sparsewords._core.arrays import Floats, Ints
from sparsewords._core.machine import blas_threads, map_in_order
from sparsewords._core.progress import Callback, Progress
from sparsewords._core.rows import DenseRows, Rows, SparseRows, block_ranges, from_blocks, scale_rows, unit, unit_rows
from sparsewords.sparse_coding.cosines import fit_cosines, largest
from sparsewords.sparse_coding.learning import learn_atoms
from sparsewords.sparse_coding.options import CodingOptions, dim_for
from sparsewords.training.word2vec.finishing import Blend, Contexts, typicality
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.vectors import affine
from sparsewords.vectors.lasso.solver import LOOSE, Solver

SPELLING_FADES = 1000  # Spelling counts for 1 / √(1 + count / this), as it confuses names that are well known.
SIZE_POWER = 0.25  # A word's number of values grows with its count to this power.
MOST_SIZE = 3.0  # No word has more than this many times the mean number of values.
START_SURPLUS = 1.5  # The first codes have this many times the values that they may keep.
START_WORDS = 20  # The atoms start from common words, whose vectors vary least by seed: so many for each atom.
FINAL_POWER = 1.2  # It stresses a word's main values over its small ones, which fit noise and differ by seed.
SMALL_TOKENS = 2_000_000
LARGE_TOKENS = 15_000_000
SMALL_WHITENING = 0.2  # The narrow directions of a small corpus's vectors are mostly noise.
SMALL_SHORTENING = 0.45  # This is a power on the factors of `typicality`, as most words of a small corpus are rare.
LEARNING_SHARE = 0.4  # Learning the atoms takes about this share of the time.


def _by_size(counts: Ints, if_small: float, if_large: float) -> float:
    return float(np.interp(np.log(counts.sum()), np.log([SMALL_TOKENS, LARGE_TOKENS]), [if_small, if_large]))


def dense_vectors(rows: Rows, contexts: Contexts, words: Sequence[str], counts: Ints, options: TrainOptions) -> Floats:
    """The blended and whitened directions."""
    blend = Blend(rows, contexts, words, counts, options)
    spelling_shares = (1 / np.sqrt(1 + counts / SPELLING_FADES)).astype(np.float32)[:, None]
    with blas_threads(1):
        ranges = block_ranges(*rows.shape)
        parts = map_in_order(lambda part: unit(blend.of(part, spelling_shares[part])), ranges, options.threads)
        units = from_blocks(parts, rows.shape, sparse=False).values
    if affine.can_fit(*rows.shape):
        with blas_threads(options.threads):
            whitening = affine.fit_whitening(DenseRows(units), _by_size(counts, SMALL_WHITENING, affine.WHITENING))
            for part in block_ranges(*rows.shape):
                units[part] = affine.mapped(units[part], whitening)
    return units


def share_out(counts: Ints, mean: float, dim: int) -> Ints:
    """How many values each word gets, so many on average. More is known about a common word, so it gets more."""
    sizes = counts**SIZE_POWER
    for _ in range(30):
        sizes = np.clip(sizes * mean / sizes.mean(), 1, max(1, min(dim, int(np.ceil(MOST_SIZE * mean)))))
    return np.diff(np.rint(np.cumsum(sizes)).astype(np.int64), prepend=0).clip(1, dim)


def _codes(
    units: Floats, starts: Floats, sizes: Ints, dim: int, threads: int, report: Callable[[float], None]
) -> SparseRows:
    """NNSE finds the dimensions. Its seed is fixed, so runs start from the same words and find much the same ones."""
    settings = {"sparsity": None, "l1": None, "nonnegative": None, "binary": False, "epochs": None, "seed": 0}
    options = CodingOptions.resolve("nnse", "quality", None, dim=dim, threads=threads, **settings)
    options = options.aiming_at(START_SURPLUS * float(sizes.mean()))
    atoms, l1 = learn_atoms(
        DenseRows(units), options, lambda fraction, _: report(LEARNING_SHARE * fraction), DenseRows(starts)
    )
    found = Solver(atoms, options.ridge, True, threads).blocks(DenseRows(units), l1, effort=LOOSE)
    start = largest(found, sizes, options.power)
    return fit_cosines(
        units, start, dim, threads, lambda fraction: report(LEARNING_SHARE + (1 - LEARNING_SHARE) * fraction)
    )


def recode(
    rows: Rows, context_matrix: Floats, words: Sequence[str], counts: Ints, options: TrainOptions, callback: Callback
) -> Rows:
    callback(Progress("recoding", 0.0))
    contexts = Contexts(context_matrix)
    units = dense_vectors(rows, contexts, words, counts, options)
    if not options.nonnegative:
        return DenseRows(units)

    def report(fraction: float) -> None:
        callback(Progress("recoding", fraction))

    codes: Rows
    if options.nonzeros:
        dim = options.coded_dim or dim_for(options.nonzeros, len(words))
        codes = _codes(units, units, np.full(len(words), min(options.nonzeros, dim)), dim, options.threads, report)
    else:
        dim = options.dim
        sizes = share_out(counts, dim * (1 - (options.sparsity or 0)), dim)
        codes = _codes(units, units[dim : START_WORDS * dim], sizes, dim, options.threads, report)
        codes = unit_rows(codes.with_values(codes.values**FINAL_POWER))
    factors = typicality(codes, contexts, counts, options.threads)
    return scale_rows(codes, factors ** _by_size(counts, SMALL_SHORTENING, 1))
