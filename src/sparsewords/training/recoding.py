"""From the trained matrices to the sparse vectors that are saved.

A high sparsity during training costs the model what it would have learned. So the default recipe trains with few
zeros, and `recode` makes the best dense vectors that the run can give, and then sparse codes that keep their cosines.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.matrices import (
    Array,
    Csr,
    DenseRows,
    Floats,
    Ints,
    Rows,
    SparseRows,
    best,
    block_ranges,
    from_blocks,
    indptr_of,
    scale_rows,
    unit,
    unit_rows,
)
from sparsewords._core.work import Callback, Progress, blas_threads, map_in_order, return_free_memory
from sparsewords._jit.compiler import kernel, piece
from sparsewords._jit.simd import LANES, Lanes, add_to, clip, load, padded, root, row, splat, store
from sparsewords.text.vocabulary import LONGEST_NGRAM, MAX_SPELLING, SHORTEST_NGRAM, ngram_weights
from sparsewords.training.options import ModelOptions
from sparsewords.vectors.dictionary import WHITENING, can_fit, fit_whitening, mapped, sparsity_for
from sparsewords.vectors.lasso import LOOSE, Learning, Solver, learn_atoms

SPELLING_FADES = 1000  # Spelling counts for 1 / √(1 + count / this), as it confuses names that are well known.
SIZE_POWER = 0.25  # A word's number of values grows with its count to this power.
MOST_SIZE = 3.0  # No word has more than this many times the mean number of values.
START_SURPLUS = 1.5  # The first codes have this many times the values that they may keep.
CODE_RIDGE = 1.0  # With this ρ of ½ρ‖a‖², like words choose like atoms.
START_POWER = 0.6
START_WORDS = 20  # The atoms start from common words, whose vectors vary least by seed: so many for each atom.
FINAL_POWER = 1.2  # It stresses a word's main values over its small ones, which fit noise and differ by seed.
SMALL_TOKENS = 2_000_000
LARGE_TOKENS = 15_000_000
SMALL_WHITENING = 0.2  # The narrow directions of a small corpus's vectors are mostly noise.
SMALL_SHORTENING = 0.45  # This is a power on the factors of `typicality`, as most words of a small corpus are rare.
LEARNING_SHARE = 0.4  # Learning the atoms takes about this share of the time.


def recode(
    rows: Rows, context_matrix: Floats, words: Sequence[str], counts: Ints, options: ModelOptions, callback: Callback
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
        dim = options.coded_dim or options.wide_dim(len(words))
        codes = _codes(units, units, np.full(len(words), min(options.nonzeros, dim)), dim, options.threads, report)
    else:
        dim = options.dim
        sizes = share_out(counts, dim * (1 - (options.sparsity or 0)), dim)
        codes = _codes(units, units[dim : START_WORDS * dim], sizes, dim, options.threads, report)
        codes = unit_rows(codes.with_values(codes.values**FINAL_POWER))
    factors = typicality(codes, contexts, counts, options.threads)
    return scale_rows(codes, factors ** _by_size(counts, SMALL_SHORTENING, 1))


def _by_size(counts: Ints, if_small: float, if_large: float) -> float:
    return float(np.interp(np.log(counts.sum()), np.log([SMALL_TOKENS, LARGE_TOKENS]), [if_small, if_large]))


def dense_vectors(
    rows: Rows, contexts: "Contexts", words: Sequence[str], counts: Ints, options: ModelOptions
) -> Floats:
    """The blended and whitened directions."""
    blend = Blend(rows, contexts, words, counts, options)
    spelling_shares = (1 / np.sqrt(1 + counts / SPELLING_FADES)).astype(np.float32)[:, None]
    with blas_threads(1):
        ranges = block_ranges(*rows.shape)
        parts = map_in_order(lambda part: unit(blend.of(part, spelling_shares[part])), ranges, options.threads)
        units = from_blocks(parts, rows.shape, sparse=False).values
    if can_fit(*rows.shape):
        with blas_threads(options.threads):
            whitening = fit_whitening(DenseRows(units), _by_size(counts, SMALL_WHITENING, WHITENING))
            for part in block_ranges(*rows.shape):
                units[part] = mapped(units[part], whitening)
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
    learning = Learning(dim, sparsity_for(START_SURPLUS * float(sizes.mean()), dim), None, CODE_RIDGE, True, threads)
    atoms, l1 = learn_atoms(
        DenseRows(units), learning, lambda fraction, _: report(LEARNING_SHARE * fraction), DenseRows(starts)
    )
    found = Solver(atoms, CODE_RIDGE, True, threads).blocks(DenseRows(units), l1, effort=LOOSE)
    start = largest(found, sizes, START_POWER)
    return fit_cosines(
        units, start, dim, threads, lambda fraction: report(LEARNING_SHARE + (1 - LEARNING_SHARE) * fraction)
    )


# --- Blending.
#
# Training learns two vectors for each word, and their noise is largely independent. So the sparse one is moved towards
# what the dense context vector predicts it to be, and towards the words that are spelled like it.

TRUSTED_COUNT = 100  # A rarer word counts for less in the regression, and is less likely to be a top word.
RIDGE = 1000.0
FIT_WORDS = 30_000
CORE_WORDS = 30  # This many top words define what a dimension is about.


class Contexts:
    """The context vectors, centred and of unit length."""

    def __init__(self, matrix: Floats) -> None:
        self._matrix = matrix
        self._mean = matrix.mean(axis=0, dtype=np.float32)

    def __getitem__(self, rows: slice | Ints) -> Floats:
        return unit(self._matrix[rows] - self._mean)


def fit_prediction(rows: Rows, contexts: Contexts, counts: Ints) -> Floats:
    """Ridge regression from context vectors to the centred unit vectors of `rows`."""
    dim = rows.shape[1]
    sample = np.arange(0, len(counts), -(-len(counts) // FIT_WORDS))
    gram = RIDGE * np.eye(dim)
    cross = np.zeros((dim, dim))
    input_sum = np.zeros(dim)
    output_sum = np.zeros(dim)
    weight = 0.0
    for part in block_ranges(len(sample), dim):
        inputs = contexts[sample[part]]
        outputs = unit(rows.take(sample[part]))
        trust = np.minimum(counts[sample[part]], TRUSTED_COUNT).astype(np.float32)
        gram += (inputs.T * trust) @ inputs
        cross += (inputs.T * trust) @ outputs
        input_sum = input_sum + trust @ inputs
        output_sum = output_sum + trust @ outputs
        weight = weight + trust.sum()
    gram -= np.outer(input_sum, input_sum) / weight
    return np.linalg.solve(gram, cross - np.outer(input_sum, output_sum) / weight).astype(np.float32)


def typicality(rows: Rows, contexts: Contexts, counts: Ints, threads: int) -> Floats:
    """Factors on the lengths, which change no cosine but decide which words head a dimension.

    A word is longer if its contexts are like those of its dimensions' core words, and if it is not rare.
    """
    cores = unit(np.array([contexts[best(rows.column(d), CORE_WORDS)].mean(axis=0) for d in range(rows.shape[1])]))

    def fit(part: slice) -> Floats:
        shares = np.square(np.square(unit(rows.take(part))))
        return np.asarray((shares * (contexts[part] @ cores.T)).sum(axis=1) / np.maximum(shares.sum(axis=1), 1e-30))

    with blas_threads(1):
        fits = np.concatenate(list(map_in_order(fit, block_ranges(*rows.shape), threads)))
    return np.asarray(np.maximum(fits, 0.05) ** 0.75 * np.minimum(counts / TRUSTED_COUNT, 1) ** 0.3)


class Blend:
    """Each word's direction, moved towards what its context vector predicts and towards the words spelled like it."""

    def __init__(
        self, rows: Rows, contexts: Contexts, words: Sequence[str], counts: Ints, options: ModelOptions
    ) -> None:
        self._rows = rows
        self._contexts = contexts
        spelling_share = min(1, len(words) / options.recipe.finishing.spelling_words) ** 0.5
        self._spelling_blend = np.float32(spelling_share * options.recipe.finishing.spelling_blend)
        return_free_memory()
        with ThreadPoolExecutor(1) as pool, blas_threads(max(1, options.threads - 1)):
            prediction = pool.submit(fit_prediction, rows, contexts, counts)
            self._spelling = None
            if self._spelling_blend:
                self._spelling = Spelling(words, rows, options.threads)
            self._prediction = np.float32(options.recipe.finishing.context_blend) * prediction.result()
        return_free_memory()

    def of(self, part: slice, spelling_shares: Floats | float = 1.0) -> Floats:
        units = unit(self._rows.take(part))
        values: Floats = units + self._contexts[part] @ self._prediction
        if self._spelling:
            values += self._spelling_blend * spelling_shares * self._spelling.lookalikes(part, units)
        return values


# --- Character n-grams: for each word, the mean direction of the words that are spelled like it.
#
# fastText adds some twenty n-gram rows to every update. Here n-grams are used once, on the finished vectors, so they
# cost the kernel nothing, need no table in the model file, and cannot make a dimension of their own.

MAX_TABLE = 40_000_000  # So many values would hold a vector for each n-gram, and only the most shared ones are kept.
FEW_SHARERS = 8  # An n-gram with no more words than this gets no vector, as it is as quick to visit its words.


def _numbered_ngrams(letters: Array, rows: Array, size: int) -> tuple[Array, Array]:
    """For each character n-gram of that size, the row of its word and its number. `rows` has each letter's word."""
    starts = np.flatnonzero(rows[: 1 - size] == rows[size - 1 :])
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(size):
        hashes = (hashes + letters[starts + offset]) * np.uint64(0x9E3779B97F4A7C15)
    return rows[starts], np.unique(hashes, return_inverse=True)[1].astype(np.int32)


def ngram_matrix(words: Sequence[str], most: int, threads: int) -> Any:
    """A SciPy matrix with ones where a word has an n-gram, for the n-grams that two or more words have."""
    from scipy.sparse import csr_array  # It is slow to import, and some recipes need none of it.

    marked = [f"<{word[:MAX_SPELLING]}>" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), np.uint32)
    letter_rows = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) for word in marked])
    numbered = partial(_numbered_ngrams, letters, letter_rows)
    rows = []
    columns = []
    known = 0
    for ngram_rows, numbers in map_in_order(numbered, range(SHORTEST_NGRAM, LONGEST_NGRAM + 1), threads):
        rows.append(ngram_rows)
        columns.append(known + numbers)
        known += int(numbers.max(initial=-1)) + 1
    places = np.concatenate(rows), np.concatenate(columns)
    matrix = csr_array((np.ones(len(places[0]), np.float32), places), (len(words), known))
    matrix.data[:] = 1
    sharers = np.bincount(matrix.indices, minlength=known)
    return matrix[:, np.sort(np.argsort(-sharers, kind="stable")[: min(most, int((sharers > 1).sum()))])]


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


class Spelling:
    def __init__(self, words: Sequence[str], rows: Rows, threads: int = 1) -> None:
        dim = rows.shape[1]
        ngrams = ngram_matrix(words, MAX_TABLE // dim, threads)
        sharers = np.bincount(ngrams.indices, minlength=ngrams.shape[1])
        weights = ngram_weights(sharers)
        self._own_votes = (ngrams @ weights)[:, None]
        self._other_votes = (ngrams @ (weights * (sharers - 1).astype(np.float32)))[:, None]
        self._units = unit_rows(rows).as_matrix()
        self._mean = np.asarray(self._units.mean(axis=0), np.float32)
        voters = ngrams.T.tocsr()
        voters.data = np.repeat(weights, sharers)
        is_rare = sharers <= FEW_SHARERS
        self._rare_ngrams = ngrams[:, is_rare]
        self._rare_voters = voters[is_rare]
        self._common_ngrams = ngrams[:, ~is_rare]
        common_voters = voters[~is_rare]
        shape = common_voters.shape[0], dim
        sums = map_in_order(lambda part: _dense(common_voters[part] @ self._units), block_ranges(*shape), threads)
        self._table = from_blocks(sums, shape, sparse=False).values

    def lookalikes(self, part: slice, units: Floats) -> Floats:
        """The weighted mean of the other words' centred unit vectors. `units` are these words' own."""
        votes = _dense(self._rare_ngrams[part] @ self._rare_voters @ self._units)
        votes += self._common_ngrams[part] @ self._table
        votes -= self._own_votes[part] * units
        votes -= self._other_votes[part] * self._mean
        # One more vote, for nothing, keeps a single lookalike from counting as much as many.
        return np.asarray(votes / (self._other_votes[part] + ngram_weights(np.array(2))))


# --- Fitting non-negative codes, each of a fixed size, to the cosines of dense vectors.
#
# Sparse coding asks a code to reproduce its vector. But people compare the codes themselves, so here a code is moved
# until its cosines with other codes are those of the dense vectors. Each pass deals the words into blocks of related
# ones, since it is the close pairs that decide a word's neighbours and its analogies.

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


def make_block(units: Floats, own: Ints, strangers: Ints, overlap: float) -> "Block":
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
        lengths = dim, dim, dim, len(block.words), len(block.words)
        step_block(codes, block, rate, Scratch(*(np.zeros((rows, LANES), np.float32) for rows in lengths)), moved)

    for number in range(PASSES):
        with blas_threads(threads):
            blocks = [(own, random.integers(0, len(units), STRANGERS)) for own in related_blocks(units, random)]
        with blas_threads(1):
            list(map_in_order(partial(step, codes, moved, RATE * (1 - number / PASSES)), blocks, threads))
        codes, moved = moved, codes
        report((number + 1) / PASSES)
    order = np.lexsort((codes.indices, codes.entry_rows()))
    return SparseRows.of(Csr(codes.indptr, codes.indices[order], codes.data[order]).keep(codes.data[order] > 0), dim)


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
