"""From dense vectors to the sparse ones that are saved.

A high sparsity during training costs the model what it would have learned. So the recipe trains with few zeros, and
blends the best dense vectors that it can. `recode` then finds dimensions, and sparse codes that keep the cosines.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sparsewords._core.matrices import (
    Csr,
    DenseRows,
    Floats,
    Ints,
    Rows,
    SparseRows,
    best,
    block_ranges,
    blocks,
    from_blocks,
    indptr_of,
    scale_rows,
    unit,
)
from sparsewords._core.work import blas_threads, map_in_order
from sparsewords.training.blending import TRUSTED_COUNT, Contexts
from sparsewords.training.cosines import fit_cosines
from sparsewords.training.options import ModelOptions
from sparsewords.vectors.dictionary import can_fit, fit_whitening, mapped
from sparsewords.vectors.lasso import Solver, update_atoms

SIZE_POWER = 0.3  # A word's number of values grows with its count to this power.
MOST_SIZE = 3.0  # No word has more than this many times the mean number of values.
START_POWER = 0.6
FINAL_POWER = 1.15  # It stresses a word's main values over its small ones, which fit noise and differ by seed.
CORE_WORDS = 30  # This many top words define what a dimension is about.
LEARNING_SHARE = 0.3  # Finding the dimensions takes about this share of the time.

# These follow the corpus's size. A small corpus's vectors are noisy, and a close fit to them would differ by seed.
TOKENS = 2_000_000, 17_000_000, 60_000_000
WHITENING = 0.2, 0.42, 0.47
LEARNING_WORDS = 40, 40, 75  # The atoms are learned on so many of the commonest words for each.
EFFORT = 1, 1, 3  # This is a factor on the preset's passes and steps.
RATE = 0.1, 0.1, 0.18
SHORTENING = 0.45, 1, 1  # This is a power on the factors of `by_typicality`, as most words of a small corpus are rare.


def _by_size(counts: Ints, values: Sequence[float]) -> float:
    return float(np.interp(np.log(counts.sum()), np.log(TOKENS), values))


def recode(
    units: Floats,
    trained_sizes: Ints,
    words: Sequence[str],
    counts: Ints,
    options: ModelOptions,
    report: Callable[[float], None],
) -> Rows:
    """The vectors that `options` ask for, with a length of one. The blended `units` are used up."""
    if not options.zeros_come_later:
        parts = (
            keep_strongest(units[part], trained_sizes[part], options.nonnegative) for part in block_ranges(*units.shape)
        )
        return from_blocks(map(unit, parts), units.shape, sparse=trained_sizes.sum() < units.size)
    whiten(units, _by_size(counts, WHITENING), options.threads)
    if not options.nonnegative:
        return DenseRows(np.ascontiguousarray(units))
    if options.nonzeros:
        dim = options.coded_dim or options.wide_dim(len(words))
        sizes = np.full(len(words), min(options.nonzeros, dim))
    else:
        dim = options.dim
        sizes = share_out(counts, dim * (1 - (options.sparsity or 0)), dim)
    atoms = choose_anchors(units, words, dim)
    found = first_codes(units, counts, atoms, float(sizes.mean()), options, lambda done: report(LEARNING_SHARE * done))
    codes = fit_cosines(
        units,
        largest(found, sizes, START_POWER),
        dim,
        round(options.recipe.passes * _by_size(counts, EFFORT)),
        _by_size(counts, RATE),
        options.threads,
        lambda done: report(LEARNING_SHARE + (1 - LEARNING_SHARE) * done),
    )
    use_every_dimension(codes, units, atoms)
    power = 1 if options.nonzeros else FINAL_POWER
    return from_blocks((unit(block**power) for block in blocks(SparseRows(codes, dim))), (len(words), dim), sparse=True)


def keep_strongest(values: Floats, sizes: Ints, nonnegative: bool) -> Floats:
    """Each row's largest values, so many. A row that must keep more than it has positive ones is lifted."""
    strengths = values if nonnegative else np.abs(values)
    order = np.argsort(-strengths, axis=1)
    is_kept = np.empty(values.shape, bool)
    np.put_along_axis(is_kept, order, np.arange(values.shape[1]) < sizes[:, None], axis=1)
    weakest = np.where(is_kept, strengths, np.inf).min(axis=1, keepdims=True)
    return np.asarray((values - np.minimum(1.01 * weakest, 0)) * is_kept)


def whiten(units: Floats, strength: float, threads: int) -> None:
    """In place. Too few words to show the wide directions are only centred."""
    dim = units.shape[1]
    if can_fit(*units.shape):
        with blas_threads(threads):
            whitening = fit_whitening(DenseRows(units), strength)
    else:
        can_centre = min(units.shape) > 1  # Of one word, or in one dimension, centring may leave nothing.
        whitening = np.vstack([np.eye(dim, dtype=np.float32), -units.mean(axis=0) * can_centre])

    def apply(part: slice) -> None:
        units[part] = mapped(units[part], whitening)

    with blas_threads(1):
        list(map_in_order(apply, block_ranges(*units.shape), threads))


def share_out(counts: Ints, mean: float, dim: int) -> Ints:
    """How many values each word gets, so many on average. More is known about a common word, so it gets more."""
    sizes = counts**SIZE_POWER
    for _ in range(30):
        sizes = np.clip(sizes * mean / sizes.mean(), 1, max(1, min(dim, int(np.ceil(MOST_SIZE * mean)))))
    return np.diff(np.rint(np.cumsum(sizes)).astype(np.int64), prepend=0).clip(1, dim)


# --- Finding the dimensions, by NNSE.
#
# Each atom starts as a common word's vector, and then takes only a few steps, all over the same words and at first with
# very few values for each. So it settles on the subject that is nearest to its word, whatever the seed.

ANCHOR_WORDS = 20  # For each atom, so many of the commonest words may be its start.
GRAMMAR_WORDS = 300  # The commonest words, but no more than a twentieth of all, are no good starts.
MOST_LEARNING_WORDS = 30_000
SURPLUS = 0.25, 1.5  # From the first step to the last, the codes have so many times the values that they may keep.
CODE_RIDGE = 1.0  # With this ρ of ½ρ‖a‖², like words choose like atoms.
ROUGH = 0.1, 2  # This is the solver's effort.
FIRST_L1 = 0.15
REVIVING_WORDS = 5
IDLE = 0.02  # An atom with less than this share of the mean use starts again, from a word that has the weakest code.


def choose_anchors(units: Floats, words: Sequence[str], dim: int) -> Floats:
    """The choice goes by a hash of the spelling, so that like corpora start from much the same words."""
    first = min(GRAMMAR_WORDS, len(words) // 20)
    candidates = words[first : first + ANCHOR_WORDS * dim]
    order = np.argsort([zlib.crc32(word.encode("utf-8", "surrogatepass")) for word in candidates], kind="stable")
    anchors = units[first + np.resize(order, dim)]
    repeated = anchors[len(order) :]
    repeated += np.random.default_rng(0).normal(0, units.shape[1] ** -0.5, repeated.shape)
    return unit(anchors)


def first_codes(
    units: Floats, counts: Ints, atoms: Floats, size: float, options: ModelOptions, report: Callable[[float], None]
) -> Iterator[Floats]:
    """Improve the `atoms`, and give all words' codes in blocks. Those have rather more than `size` values."""
    dim = len(atoms)
    threads = options.threads
    steps = round(options.recipe.atom_steps * _by_size(counts, EFFORT))
    common = units[: min(round(_by_size(counts, LEARNING_WORDS) * dim), MOST_LEARNING_WORDS)]
    batches = [DenseRows(common[start : start + 3000]) for start in range(0, len(common), 3000)]
    codes: list[SparseRows | None] = [None] * len(batches)
    l1 = FIRST_L1
    for step, wanted in enumerate((size * np.geomspace(*SURPLUS, steps + 1)[1:]).clip(2, max(2, dim / 2))):
        solver = Solver(atoms, CODE_RIDGE, True, threads)
        uses = np.zeros((dim, dim), np.float32)
        targets = np.zeros_like(atoms)
        used = 1
        fits = []
        for number, batch in enumerate(batches):
            found = codes[number] = solver.codes(batch, l1, codes[number], ROUGH)
            dense = found.take(slice(None))
            used += len(found.values)
            fits.append(found.norms)
            with blas_threads(threads):
                uses += dense.T @ dense
                targets += dense.T @ batch.values
        with blas_threads(threads):
            update_atoms(atoms, uses, targets)
        if len(idle := np.flatnonzero(uses.diagonal() < IDLE * uses.diagonal().mean())):
            atoms[idle] = common[np.resize(np.argsort(np.concatenate(fits)), len(idle))]
        l1 *= float(np.clip((used / len(common) / wanted) ** 0.7, 0.5, 2))
        report((step + 1) / steps)
    done = 0
    for block in Solver(atoms, CODE_RIDGE, True, threads).blocks(DenseRows(units), l1, effort=ROUGH):
        empty = np.flatnonzero(~block.any(axis=1))  # A word that no atom suits still gets the nearest.
        block[empty, (units[done + empty] @ atoms.T).argmax(axis=1)] = 1
        done += len(block)
        yield block


def largest(found: Iterator[Floats], sizes: Ints, power: float) -> Csr:
    """A place for each of a word's largest values, as many as `sizes` says. They get the `power`, and unit length."""
    indptr = indptr_of(sizes)
    codes = Csr(indptr, np.zeros(indptr[-1], np.uint16), np.zeros(indptr[-1], np.float32))
    done = 0
    for block in found:
        own_sizes = sizes[done : done + len(block)]
        order = np.argsort(-block, axis=1)[:, : own_sizes.max()]
        is_kept = np.arange(order.shape[1]) < own_sizes[:, None]
        places = slice(indptr[done], indptr[done + len(block)])
        codes.indices[places] = order[is_kept]
        codes.data[places] = unit(np.take_along_axis(block, order, axis=1) ** power * is_kept)[is_kept]
        done += len(block)
    return codes


def use_every_dimension(codes: Csr, units: Floats, atoms: Floats) -> None:
    """Among few words, an atom may lose all of them to its like. Its nearest words then give it their weakest place."""
    uses = np.bincount(codes.indices[codes.data > 0], minlength=len(atoms))
    for dimension in np.flatnonzero(uses == 0):
        given = 0
        for word in best(units @ atoms[dimension], 10 * REVIVING_WORDS):
            dimensions, values = codes.row(word)
            spare = np.flatnonzero((uses[dimensions] > 1) & (values > 0) & (values < values.max()))
            if given < REVIVING_WORDS and len(spare) and dimension not in dimensions:
                given += 1
                place = spare[values[spare].argmin()]
                uses[dimensions[place]] -= 1
                dimensions[place] = dimension


# --- Lengths, which change no cosine but decide which words head a dimension.


def by_typicality(rows: Rows, contexts: Contexts, counts: Ints, threads: int) -> Rows:
    """A word is longer if its contexts are like those of its dimensions' core words, and if it is not rare."""
    cores = unit(np.array([contexts[best(rows.column(d), CORE_WORDS)].mean(axis=0) for d in range(rows.shape[1])]))

    def fit(part: slice) -> Floats:
        values = rows.take(part)
        shares = np.square(np.square(values))
        agreement = (np.copysign(shares, values) * (contexts[part] @ cores.T)).sum(axis=1)
        return np.asarray(agreement / np.maximum(shares.sum(axis=1), 1e-30))

    with blas_threads(1):
        fits = np.concatenate(list(map_in_order(fit, block_ranges(*rows.shape), threads)))
    factors = np.maximum(fits, 0.05) ** 0.75 * familiarity(counts)
    return scale_rows(rows, factors ** _by_size(counts, SHORTENING))


def familiarity(counts: Ints) -> Floats:
    return np.asarray(np.minimum(counts / TRUSTED_COUNT, 1) ** 0.3, np.float32)
