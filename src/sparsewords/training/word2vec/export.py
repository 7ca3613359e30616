"""Reading word vectors off a run, whether it is finished or not."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array
from sparsewords._core.machine import map_in_order
from sparsewords._core.progress import Callback, ignore
from sparsewords._core.rows import DenseRows, block_ranges
from sparsewords.io.scratch import on_disk
from sparsewords.training.word2vec import model
from sparsewords.training.word2vec.finishing import finish_vectors, obstacle
from sparsewords.training.word2vec.run import Run
from sparsewords.vectors.data import VectorData

PUT_AWAY_BYTES = 150_000_000


def _put_away(run: Run) -> None:
    """Move a finished run's matrices to disk, where the system can page them, to make room for the last step."""
    for name in ("sums", "contexts"):
        matrix = getattr(run.weights, name)
        if matrix.nbytes > PUT_AWAY_BYTES and matrix.flags.writeable:
            with suppress(OSError):  # A full TMPDIR must not cost a finished run.
                mapped = on_disk([matrix], matrix.dtype).reshape(matrix.shape)
                run.weights = run.weights._replace(**{name: mapped})


def _is_moderate(matrix: Array, threads: int) -> bool:
    """In float16, a value that diverges becomes infinite before it reaches this limit."""

    def check(part: slice) -> bool:
        return bool(np.abs(matrix[part], dtype=np.float32).max() < 1e6)

    return all(map_in_order(check, block_ranges(*matrix.shape), threads))


def _threshold(run: Run) -> float:
    penalty = run.penalty
    if not penalty.sparsity:
        return run.state.threshold
    if run.finished:
        return penalty.final_threshold(penalty.sparsity)
    # At the full sparsity, a checkpoint in the first tenth of a run is no larger or slower than a later one.
    return penalty.threshold_for(
        run.options.sparsity or run.options.recipe.sparsity, penalty.sample(run.schedule.random(4))
    )


def export(run: Run, callback: Callback = ignore) -> VectorData:
    """The vectors as they stand, with the record of how they were trained."""
    options = run.options
    corpus = run.corpus
    run.arrays()  # On a cluster, this fetches them.
    if run.finished:
        _put_away(run)
        run.check((run.loss or 0) < 2 * (options.negative + 3))  # That would be far worse than guessing.
    run.check(_is_moderate(run.weights.contexts, options.threads) and _is_moderate(run.weights.sums, options.threads))
    threshold = _threshold(run)
    contexts = run.weights.contexts[:, : options.dim]
    rows = DenseRows(contexts.copy()) if options.recipe.exported == "contexts" else run.penalty.vectors(threshold)
    per_l1 = run.rates.threshold_per_l1(run.schedule.step(run.cursor))
    kept = model.keep_probabilities(corpus.counts, options.sample)
    outcome: dict[str, Any] = {
        "tokens": corpus.tokens,
        "sampled_share": float(np.average(kept, weights=corpus.counts)),
        "final_l1": threshold / per_l1 if per_l1 else 0.0,
        "history": list(run.state.history),
    }
    if run.finished and options.recodes(len(corpus.words)):
        from sparsewords.training.word2vec.recoding import recode  # Other recipes need not load its kernels.

        rows = recode(rows, contexts, corpus.words, corpus.counts, options, callback)
        outcome["recoded"] = True
    elif run.finished and options.recipe.context_blend:
        if reason := obstacle(*rows.shape):
            outcome["finishing_skipped"] = reason
        else:
            rows = finish_vectors(rows, contexts, corpus.words, corpus.counts, options)
    return VectorData.new(corpus.vocabulary, rows, training=asdict(options) | outcome | run.workers_record())
