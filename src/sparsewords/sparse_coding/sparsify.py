"""`sparsify`: learn a dictionary or a rotation from dense vectors, and encode them with it."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError, OptionError, blaming
from sparsewords._core.matrices import (
    DenseRows,
    Floats,
    Rows,
    SparseRows,
    select,
    turn_towards,
    unit,
    unit_rows,
    varimax,
)
from sparsewords._core.options import (
    CapOptions,
    ProgressOptions,
    SeedOptions,
    ThreadOptions,
    one_of,
    option,
    real,
    takes,
    whole,
    yes_or_no,
)
from sparsewords._core.work import Progress, blas_threads, hold_signals, keeping_result, require_memory
from sparsewords.io.documents import EncodingOptions
from sparsewords.io.streams import PathLike
from sparsewords.vectors.dictionary import Dictionary, can_fit, fit_decoder, fit_whitening, sparsity_for, whitened
from sparsewords.vectors.health import warn_of_problems
from sparsewords.vectors.wordvectors import (
    WordVectors,
    as_vectors,
    check_contexts,
    check_limit,
    coder_of,
    first_contexts,
    first_words,
    given_names,
    load,
    new_vectors,
    saved_names,
)

METHODS = ("nnse", "sc", "rotate")
# Each gives ρ of ½ρ‖a‖², under which like words choose like atoms; and the power that values are raised to.
PRESETS = {"quality": (1.0, 0.6), "paper": (0.0, 1.0)}
SURPLUS = 2.5  # Codes are found with this many times the values that they may keep, and then cut.
MAX_DIM = 2**16
MAX_ROTATED = 5000
DIM_FOR_SPARSE_INPUT = 300  # This caps the default `dim` for input such as PPMI, with a dimension for every word.
COMPARED_WORDS = 1000
SAMPLE_VALUES = 15_000_000
VARIMAX_ROUNDS = 30
ROUNDS = 70  # A rotation is learned in so many rounds, of which the first are those of varimax.
GUIDING_SPARSITY = 0.9  # The rotation aims at this sparsity when no threshold is asked for.

_LEARNED = ("method", "preset", "dim", "sparsity", "l1", "nonzeros", "tau", "nonnegative", "epochs")


@dataclass(frozen=True, kw_only=True)
class CodingOptions(CapOptions, EncodingOptions, ThreadOptions, SeedOptions, ProgressOptions):
    method: str = option(
        None,
        "`nnse` gives non-negative codes, `sc` signed ones, and `rotate` only turns the space. Default: nnse.",
        one_of(METHODS),
    )
    preset: str = option(None, "`quality`, or `paper` for the plain objective. Default: quality.", one_of(PRESETS))
    dim: int = option(
        None, "The codes' dimensions. Default: the input's; at most 300 if that is sparse.", whole(1, MAX_DIM)
    )
    l1: float | None = CapOptions.reworded(
        "l1", "A fixed penalty on vectors of length one, such as 0.05, in place of `sparsity`."
    )
    tau: float | None = option(
        None,
        "The penalty of Faruqui et al. on the dictionary, such as 1e-5, in place of a limit on each atom's length.",
        real(positive=True, below=1),
    )
    nonnegative: bool = option(
        None, "Whether `sc` may use only positive values. Default: signed.", yes_or_no, opposite="signed"
    )
    binary: bool = option(False, "Make non-negative codes, and set every value to 1.", yes_or_no)
    dictionary: WordVectors | PathLike | None = option(
        None, "An earlier result. Nothing is learned, and the vectors are encoded as that was.", metavar="MODEL"
    )
    limit: int | None = option(None, "Use only so many of the first words.", check_limit)
    epochs: int | None = option(None, "Passes over the words. Default: more for fewer words.", whole(1, 100_000))

    @property
    def ridge_and_power(self) -> tuple[float, float]:
        return PRESETS["paper" if self.method == "rotate" else self.preset]


def _settled(asked: CodingOptions) -> CodingOptions:
    """All but `dim` can be filled in and checked before the vectors are read."""
    if asked.dictionary is not None and (asked.binary or set(asked.values(*_LEARNED).values()) != {None}):
        raise OptionError("a dictionary brings its own method and settings; give only `limit` and `threads` with it")
    options = asked.filled(method="nnse", preset="quality", sparsity=None if asked.asks_for_zeros else 0.9)
    must_be_positive = options.binary or options.method == "nnse"
    options = options.filled(nonnegative=must_be_positive).on_this_machine()
    if must_be_positive and not options.nonnegative:
        raise OptionError(
            "binary codes cannot be signed" if options.binary else "signed codes need the method sc or rotate"
        )
    if options.method == "rotate" and options.tau:
        raise OptionError("a rotation has no dictionary for `tau` to penalise; choose nnse or sc")
    if options.method == "rotate" and options.nonnegative:
        raise OptionError("a rotation is signed; for non-negative or binary codes choose nnse or sc")
    return options


def _with_dim(options: CodingOptions, dense: WordVectors) -> CodingOptions:
    if options.method == "rotate":
        if options.dim not in (None, dense.dim):
            raise OptionError(f"a rotation keeps the {dense.dim:,} dimensions; for {options.dim:,} choose nnse or sc")
        if dense.dim > MAX_ROTATED:
            raise OptionError(
                f"at most {MAX_ROTATED:,} dimensions can be rotated, not {dense.dim:,}; choose nnse or sc"
            )
        return options.filled(dim=dense.dim)
    if options.nonzeros:
        return options.filled(dim=options.wide_dim(len(dense)))
    return options.filled(dim=min(dense.dim, DIM_FOR_SPARSE_INPUT if isinstance(dense.rows, SparseRows) else MAX_DIM))


@takes(CodingOptions)
def sparsify(vectors: WordVectors | PathLike, options: CodingOptions) -> WordVectors:
    """Turn existing vectors into sparse codes, which can `encode` more vectors and `decode` codes.

    The result's `metadata["coding"]["cosine_correlation"]` says how well the cosines survived.

    Args:
        vectors: `WordVectors`, or the path of any vector file.
    """
    options = _settled(options)
    if not isinstance(vectors, WordVectors | str | os.PathLike):
        raise InputError(f"expected WordVectors(words, matrix) or a path; got a {type(vectors).__name__}")
    options.report(Progress("reading"))
    earlier = None
    if options.dictionary is not None:
        with blaming(options.dictionary):
            earlier = as_vectors(options.dictionary)
            coder = coder_of(earlier)
    source = vectors if isinstance(vectors, WordVectors) else load(vectors, **options.values("limit", "encoding"))
    dense = first_words(source, options.limit)

    with blaming(vectors):
        if earlier:
            check_contexts(earlier, source)
            _check_memory(dense.rows, earlier.dim, float(earlier.rows.row_sizes.mean()), "lower `limit`")
            record: dict[str, Any] = {"sparsity": None, "l1": None, "threads": options.threads}
        else:
            options = _with_dim(options, dense)
            coder = _learn(dense.rows, options)
            record = options.values(*_LEARNED, "binary", "threads", "seed")
            record |= {"preset_version": 1, "ridge": coder.ridge, "power": coder.power}

    def report(fraction: float) -> None:
        if fraction == 1:
            hold_signals()
        options.report(Progress("encoding", fraction))

    with keeping_result(), blaming(vectors):
        codes = coder.encode(dense.rows, options.threads, report)
        if not earlier and _takes_maps(dense.rows, options):
            with blas_threads(options.threads):
                coder = replace(coder, decoder=fit_decoder(codes, dense.rows))
        outcome = {"final_l1": coder.l1, "cosine_correlation": cosine_correlation(dense.rows, codes)}
        coding = record | outcome | {"first_contexts": first_contexts(source)}
        names = {"names": saved_names(given_names(earlier))} if earlier else {}
        result = new_vectors(dense.vocabulary, codes, coder, coding=coding, **names)
        warn_of_problems(result)
        return result


def _learn(given: Rows, options: CodingOptions) -> Dictionary:
    if not len(filled := np.flatnonzero(given.norms)):
        raise InputError("every value is zero")
    nonzeros = options.nonzeros
    values = nonzeros or options.dim * (1 - (0.9 if options.l1 else options.sparsity or 0))
    _check_memory(given, options.dim, values, "lower `dim` or `limit`")
    rows = given if len(filled) == given.shape[0] else select(given, filled)
    scale = float(np.median(rows.norms))
    ridge, power = options.ridge_and_power
    whitening = None
    if nonzeros:
        options = replace(options, nonzeros=None, sparsity=sparsity_for(SURPLUS * nonzeros, options.dim))
        if options.preset != "paper" and _takes_maps(rows, options):
            with blas_threads(options.threads):
                whitening = fit_whitening(rows)
                rows = whitened(rows, whitening)
    began = time.monotonic()

    def report(fraction: float, sparsity: float) -> None:
        left = (time.monotonic() - began) * (1 - fraction) / fraction
        options.report(Progress("learning", fraction, seconds_left=left, sparsity=sparsity))

    options.report(Progress("learning", 0.0))
    if orthogonal := options.method == "rotate":
        atoms, l1 = _learn_rotation(rows, options, report)
    else:
        from sparsewords.vectors.lasso import Learning, learn_atoms, settle_l1  # Numba is slow to import.

        shared = options.values("dim", "sparsity", "l1", "nonnegative", "threads", "seed", "tau", "epochs")
        learning = Learning(ridge=ridge, **shared)
        atoms, l1 = learn_atoms(rows, learning, report)
        l1 = settle_l1(rows, atoms, l1, options.sparsity, learning) if options.sparsity else l1
    factors = np.ones(len(atoms), np.float32)
    return Dictionary(
        atoms, factors, orthogonal, l1, ridge, power, options.nonnegative, options.binary, scale, nonzeros, whitening
    )


def _learn_rotation(rows: Rows, options: CodingOptions, report: Callable[[float, float], None]) -> tuple[Floats, float]:
    """The new axes as rows, and the threshold for unit vectors.

    Varimax finds axes with heavy tails. From there, each round turns towards the vectors' soft-thresholded selves,
    which lowers ½‖x − Da‖² + λ‖a‖₁ among orthogonal dictionaries.
    """
    words, dim = rows.shape
    sample = unit(rows.take(slice(None, None, -(-words * dim // SAMPLE_VALUES))))
    rounds = options.epochs or ROUNDS
    first = -(-VARIMAX_ROUNDS * rounds // ROUNDS)
    with blas_threads(options.threads):
        rotation = varimax(sample, first, gamma=1)
        for number in range(first, rounds):
            turned = sample @ rotation
            sizes = np.abs(turned[:: max(1, len(turned) // 1000)])
            threshold = options.l1 or np.quantile(sizes, options.sparsity or GUIDING_SPARSITY)
            rotation = turn_towards(sample, turned - turned.clip(-threshold, threshold))
            report((number + 1) / rounds, 0.0 if options.sparsity == 0 else float((sizes <= threshold).mean()))
        turned = sample @ rotation
    rotation *= np.where((turned * turned * turned).sum(axis=0) < 0, -1, 1)  # The heavier tail becomes positive.
    if not options.sparsity:
        return np.ascontiguousarray(rotation.T), options.l1 or 0.0
    sizes = np.abs(turned)
    sizes[np.arange(len(sizes)), sizes.argmax(axis=1)] = 2  # A word always keeps its largest value.
    return np.ascontiguousarray(rotation.T), float(np.quantile(sizes, options.sparsity, method="lower"))


def cosine_correlation(before: Rows, after: Rows) -> float | None:
    """Pearson's, between the cosines of all pairs among an even sample of the words. None if they do not vary."""
    sample = np.unique(np.linspace(0, before.shape[0] - 1, COMPARED_WORDS).astype(np.int64))

    def cosines(rows: Rows) -> Floats:
        units = unit_rows(select(rows, sample)).as_matrix()
        products = (units @ units.T).toarray() if isinstance(rows, SparseRows) else units @ units.T
        return np.asarray(products[np.triu_indices(len(sample), 1)])

    sides = [cosines(before), cosines(after)]
    both_vary = len(sample) > 2 and np.ptp(sides, axis=1).min() > 1e-6
    return float(np.corrcoef(sides[0], sides[1])[0, 1]) if both_vary else None


def _check_memory(rows: Rows, dim: int, values: float, advice: str) -> None:
    """Require memory for the atoms × atoms and atoms × inputs matrices, a batch of dense codes, and the result.

    A word has so many `values` on average.
    """
    words, width = rows.shape
    needed = 4 * dim * (3 * dim + 5 * width + 4096) + 18 * words * values
    require_memory(int(needed), f"coding {words:,} words in {dim:,} dimensions", advice)


def _takes_maps(rows: Rows, options: CodingOptions) -> bool:
    """Whether a decoder, and a whitening, can be fitted. A rotation needs neither."""
    fits = can_fit(int(np.count_nonzero(rows.norms)), max(options.dim, rows.shape[1]))
    return fits and isinstance(rows, DenseRows) and options.method != "rotate"
