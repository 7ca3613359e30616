"""`sparsify`."""

import os
import time
from dataclasses import asdict, replace

import numpy as np

from sparsewords._core import checks
from sparsewords._core.arrays import Floats
from sparsewords._core.errors import InputError, OptionError, blaming
from sparsewords._core.machine import blas_threads, require_memory
from sparsewords._core.progress import Callback, Progress, hold_signals, ignore, keeping_result
from sparsewords._core.rows import DenseRows, Rows, SparseRows, select, unit_rows
from sparsewords.io.streams import PathLike
from sparsewords.sparse_coding.options import SURPLUS, CodingOptions, dim_for
from sparsewords.sparse_coding.rotation import learn_rotation
from sparsewords.vectors import affine
from sparsewords.vectors.advice import warn_of_problems
from sparsewords.vectors.codes import check_contexts, dictionary_of, first_contexts
from sparsewords.vectors.data import VectorData, saved_names
from sparsewords.vectors.dictionary import Dictionary, whitened
from sparsewords.vectors.wordvectors import WordVectors, data_of, load, wrap

COMPARED_WORDS = 1000
DIM_FOR_SPARSE_INPUT = 300  # This caps the default `dim` for input such as PPMI, with a dimension for every word.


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
    fits = affine.can_fit(int(np.count_nonzero(rows.norms)), max(options.dim, rows.shape[1]))
    return fits and isinstance(rows, DenseRows) and options.method != "rotate"


def _learn(given: Rows, options: CodingOptions, callback: Callback) -> Dictionary:
    if not len(filled := np.flatnonzero(given.norms)):
        raise InputError("every value is zero")
    values = options.nonzeros or options.dim * (1 - (0.9 if options.l1 else options.sparsity or 0))
    _check_memory(given, options.dim, values, "lower `dim` or `limit`")
    rows = given if len(filled) == given.shape[0] else select(given, filled)
    scale = float(np.median(rows.norms))
    whitening = None
    if options.nonzeros:
        options = options.aiming_at(SURPLUS * options.nonzeros)
        if options.preset != "paper" and _takes_maps(rows, options):
            with blas_threads(options.threads):
                whitening = affine.fit_whitening(rows)
                rows = whitened(rows, whitening)
    began = time.monotonic()

    def report(fraction: float, sparsity: float) -> None:
        left = (time.monotonic() - began) * (1 - fraction) / fraction
        callback(Progress("learning", fraction, seconds_left=left, sparsity=sparsity))

    callback(Progress("learning", 0.0))
    if orthogonal := options.method == "rotate":
        atoms, l1 = learn_rotation(rows, options, report)
    else:
        # Numba takes most of a second to import.
        from sparsewords.sparse_coding.learning import learn_atoms, settle_l1

        atoms, l1 = learn_atoms(rows, options, report)
        l1 = settle_l1(rows, atoms, l1, options.sparsity, options) if options.sparsity else l1
    return Dictionary(
        atoms,
        np.ones(len(atoms), np.float32),
        orthogonal,
        l1,
        options.ridge,
        options.power,
        options.nonnegative,
        options.binary,
        scale,
        options.nonzeros,
        whitening,
    )


def sparsify(
    vectors: WordVectors | PathLike,
    *,
    method: str | None = None,
    preset: str | None = None,
    dim: int | None = None,
    sparsity: float | None = None,
    l1: float | None = None,
    nonzeros: int | None = None,
    tau: float | None = None,
    nonnegative: bool | None = None,
    binary: bool = False,
    dictionary: WordVectors | PathLike | None = None,
    limit: int | None = None,
    epochs: int | None = None,
    threads: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
    callback: Callback | None = None,
) -> WordVectors:
    """Turn existing vectors into sparse codes, which can `encode` more vectors and `decode` codes.

    The result's `metadata["coding"]["cosine_correlation"]` says how well the cosines survived.

    Args:
        vectors: `WordVectors`, or the path of any vector file.
        method: `nnse` (the default) gives non-negative codes, `sc` signed ones, and `rotate` only turns the space.
        preset: `quality`, the default, or `paper` for the plain objective.
        dim: The number of dimensions of the codes. The default is the input's, or at most 300 if the input is sparse.
        sparsity: The share of zeros to reach. The default is 0.9.
        l1: A fixed penalty on vectors of length one, such as 0.05, in place of a share of zeros.
        nonzeros: The most values that any word may have, in place of a share of zeros. The default `dim` is then 50
            times this, but at most 3,000, or a tenth of the words.
        tau: The penalty of Faruqui et al. on the dictionary, such as 1e-5, in place of a limit on each atom's length.
        nonnegative: Whether `sc` may use only positive values. By default it uses both signs.
        binary: Whether to make non-negative codes and set every value to 1.
        dictionary: An earlier result, or its path. Nothing is learned, and the vectors are encoded as that was.
        limit: Use only so many of the first words.
        epochs: The number of passes over the words. By default, fewer words get more.
        threads: How many threads to use. The default is one for each core.
        seed: With one thread, the same seed gives the same codes.
        encoding: The encoding of a text file. By default it is detected.
        callback: A function that is called with a `Progress` as the work goes on.
    """
    given = {
        "dim": dim,
        "sparsity": sparsity,
        "l1": l1,
        "nonzeros": nonzeros,
        "tau": tau,
        "nonnegative": nonnegative,
        "binary": binary,
        "epochs": epochs,
        "threads": threads,
        "seed": seed,
    }
    options = CodingOptions.resolve(method, preset, None, **given)
    limit = None if limit is None else checks.whole("limit", limit, 1)
    callback = callback or ignore
    if dictionary is not None and (
        binary or {method, preset, dim, sparsity, l1, nonzeros, tau, nonnegative, epochs} != {None}
    ):
        raise OptionError("a dictionary brings its own method and settings; give only `limit` and `threads` with it")
    if not isinstance(vectors, WordVectors | str | os.PathLike):
        raise InputError(f"expected WordVectors(words, matrix) or a path; got a {type(vectors).__name__}")
    callback(Progress("reading"))
    earlier = None
    if dictionary is not None:
        with blaming(dictionary):
            earlier = data_of(dictionary if isinstance(dictionary, WordVectors) else load(dictionary))
            coder = dictionary_of(earlier)
    source = data_of(vectors if isinstance(vectors, WordVectors) else load(vectors, limit=limit, encoding=encoding))
    dense = source.first(limit)
    with blaming(vectors):
        if earlier:
            check_contexts(earlier, source)
            _check_memory(dense.rows, earlier.dim, float(earlier.rows.row_sizes.mean()), "lower `limit`")
            record = {"sparsity": None, "l1": None, "threads": options.threads}
        else:
            if dim is None and method != "rotate" and options.nonzeros:
                given["dim"] = dim_for(options.nonzeros, len(dense.words))
            elif dim is None and method != "rotate" and isinstance(dense.rows, SparseRows):
                given["dim"] = min(source.dim, DIM_FOR_SPARSE_INPUT)
            options = CodingOptions.resolve(method, preset, source.dim, **given)
            coder = _learn(dense.rows, options, callback)
            record = asdict(options)

    def report(fraction: float) -> None:
        if fraction == 1:
            hold_signals()
        callback(Progress("encoding", fraction))

    with keeping_result(), blaming(vectors):
        codes = coder.encode(dense.rows, options.threads, report)
        if not earlier and _takes_maps(dense.rows, options):
            with blas_threads(options.threads):
                coder = replace(coder, decoder=affine.fit_decoder(codes, dense.rows))
        outcome = {"final_l1": coder.l1, "cosine_correlation": cosine_correlation(dense.rows, codes)}
        coding = record | outcome | {"first_contexts": first_contexts(source)}
        names = {"names": saved_names(earlier.names)} if earlier else {}
        data = VectorData.new(dense.vocabulary, codes, coder, coding=coding, **names)
        warn_of_problems(data)
        return wrap(data)
