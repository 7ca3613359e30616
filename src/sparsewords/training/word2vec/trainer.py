"""From a corpus to vectors: reading, the training loop, checkpoints and progress."""

import time
from concurrent.futures import ThreadPoolExecutor

from sparsewords._core.machine import require_memory
from sparsewords._core.progress import Callback, Interrupted, Progress, hold_signals, interruptibly
from sparsewords.corpus.source import Source
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.training.word2vec.checkpoints import Checkpoints
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.training.word2vec.run import Run
from sparsewords.vectors.storage import Stored


def check_memory(words: int, options: TrainOptions, copies: int = 1) -> None:
    """Two matrices, the export (dense, or sparse and built in pieces), the words and each thread's rows."""
    export = 8.0 if not options.sparsity else 30 * (1 - options.sparsity)
    scratch = 4 * options.threads * (200 + options.negative + 4 * options.window)
    needed = int(
        options.dim * (words * (8 * copies + export) + scratch)
        + (1200 if options.recipe.spelling_blend else 300) * words
    )
    require_memory(
        needed, f"a model of {words:,} or more words and {options.dim:,} dimensions", "lower --dim or raise --min-count"
    )


def start(source: Source, options: TrainOptions, callback: Callback) -> Run:
    check_memory(1, options)
    encoded = source.encode(options.min_count, options.threads, lambda words: check_memory(words, options), callback)
    callback(Progress("compiling"))
    run = Run(encoded, options.for_corpus(encoded.tokens))
    interruptibly(run.compile)
    return run


def snapshot(run: Run, tokenizer: Tokenizer) -> Stored:
    rows, training = run.export()
    return Stored(run.corpus.words, rows, run.corpus.counts, {"tokenizer": tokenizer.settings(), "training": training})


def _progress(run: Run, seconds: float, done: float) -> Progress:
    """`done` is the fraction of the run that those seconds covered."""
    words = run.corpus.tokens * run.epochs
    return Progress(
        "training",
        fraction=run.fraction,
        epoch=run.schedule.epoch(run.cursor - 1) + 1,
        epochs=run.epochs,
        words=round(run.fraction * words),
        words_per_second=done * words / max(seconds, 1e-9),
        seconds_left=seconds * (1 - run.fraction) / done,
        loss=run.loss,
        sparsity=run.sparsity,
    )


def finish(
    run: Run, tokenizer: Tokenizer, callback: Callback, checkpoints: Checkpoints | None, every: float | None
) -> Stored:
    """Train to the end. With `every` None, `checkpoints` is used only if a signal stops the run."""
    began = saved_at = time.monotonic()
    first_fraction = run.fraction
    signals = hold_signals()  # A run can stop only between slices, where its state is whole.
    with ThreadPoolExecutor(run.options.threads) as pool:
        while not run.finished and not signals:
            epoch = run.schedule.epoch(run.cursor)
            run.advance(pool)
            if checkpoints and every is not None and not run.finished:
                epoch_ended = run.schedule.epoch(run.cursor) > epoch
                if epoch_ended or time.monotonic() - saved_at >= every:
                    checkpoints.save(run, snapshot(run, tokenizer))
                    saved_at = time.monotonic()
            callback(_progress(run, time.monotonic() - began, run.fraction - first_fraction))
    if not run.finished:
        if checkpoints and checkpoints.cursor != run.cursor:
            checkpoints.save(run, snapshot(run, tokenizer))
        raise Interrupted(signals[0], checkpoints.folder if checkpoints and checkpoints.cursor is not None else None)
    stored = snapshot(run, tokenizer)
    if checkpoints and every is not None:
        checkpoints.save(run, stored)
    return stored
