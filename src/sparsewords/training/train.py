"""`train`: read and count the corpus, start a run, go over the epochs, recode, and check the model's health.

Numba takes most of a second to import, so each step imports its kernels only when it is reached.
"""

import importlib
import time
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from sparsewords._core.options import takes
from sparsewords._core.work import (
    Callback,
    Interrupted,
    Progress,
    hold_signals,
    interruptibly,
    keeping_result,
    return_free_memory,
)
from sparsewords.io.documents import Corpus, CorpusLike
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.training.options import COUNTING_METHODS, ModelOptions, TrainOptions
from sparsewords.vectors.health import warn_of_problems
from sparsewords.vectors.wordvectors import WordVectors, as_vectors, new_vectors

if TYPE_CHECKING:
    from sparsewords.training.updating import Start
    from sparsewords.training.word2vec.checkpoints import Checkpoints
    from sparsewords.training.word2vec.run import Run


@takes(TrainOptions)
def train(corpus: CorpusLike, options: TrainOptions) -> WordVectors:
    """Learn word vectors from text. A model that looks unsound is returned with a warning.

    Args:
        corpus: A path, or an iterable that is read once. In that, a `Path` is a file or a folder, a `str` is a text,
            and a list of `str` is a line of ready tokens.
    """
    with keeping_result():
        learn = _by_counting if options.method in COUNTING_METHODS else _by_predicting
        vectors = learn(corpus, options)
        warn_of_problems(vectors)
        return vectors


def _by_predicting(corpus: CorpusLike, options: TrainOptions) -> WordVectors:
    """CBOW and skip-gram."""
    options.under_preset()  # This refuses a bad mix of options before any folder is made.
    tokenizer = options.new_tokenizer()
    from sparsewords.training.updating import Start
    from sparsewords.training.word2vec.checkpoints import Checkpoints

    start = None if options.start is None else Start(as_vectors(options.start))
    if start:
        tokenizer = start.tokenizer(tokenizer)
        options = start.options_for_run(options)
    with ExitStack() as stack:
        checkpoints = None
        if options.checkpoint is not None:
            checkpoints = stack.enter_context(Checkpoints(options).opened())
            options = checkpoints.as_begun(options, tokenizer)
        if options.ray is None:
            run = _new_run(corpus, options, tokenizer, checkpoints, start.vectors.vocabulary.rows if start else ())
        else:
            from sparsewords.training.distributed.rounds import start_on_cluster

            run = start_on_cluster(corpus, options, tokenizer, checkpoints, stack)
        if start:
            start.warm(run.corpus.words, run.weights.contexts, run.weights.sums, run.tables.keep)
        if checkpoints:
            checkpoints.restore(run)
        _run_epochs(run, checkpoints, options.report)
        vectors = _finished(run, start, options.report)
        if checkpoints and checkpoints.is_due(epoch_ended=True):
            checkpoints.save(run, vectors)
        return vectors


def _new_run(
    corpus: CorpusLike,
    asked: TrainOptions,
    tokenizer: Tokenizer,
    checkpoints: "Checkpoints | None",
    known: Container[str],
) -> "Run":
    """Read the corpus into word ids, and make a run that is ready to train. `known` words are kept however rare."""
    from sparsewords.corpus.encoding import Source
    from sparsewords.training.word2vec.model import check_memory
    from sparsewords.training.word2vec.run import Run

    source = Source(Corpus(corpus, asked), tokenizer)
    options = asked.part(ModelOptions).under_preset(source.least_count)
    if checkpoints:
        checkpoints.compare(options, source.tokenizer)
    encoded = source.encode(
        options.min_count, options.threads, asked.report, partial(check_memory, options=options), known
    )
    asked.report(Progress("compiling"))
    return_free_memory()
    run = Run(encoded, options.for_corpus(encoded.tokens))
    interruptibly(run.compile)
    return run


def _run_epochs(run: "Run", checkpoints: "Checkpoints | None", callback: Callback) -> None:
    began = time.monotonic()
    first_fraction = run.fraction
    signals = hold_signals()  # A run can stop only between slices, where its state is whole.
    with ThreadPoolExecutor(run.options.threads) as pool:
        while not run.finished and not signals:
            epoch = run.schedule.epoch(run.cursor)
            run.advance(pool)
            if checkpoints and not run.finished and checkpoints.is_due(run.schedule.epoch(run.cursor) > epoch):
                checkpoints.save(run)
            callback(_progress(run, time.monotonic() - began, run.fraction - first_fraction))
    if not run.finished:
        if checkpoints and checkpoints.cursor != run.cursor:
            checkpoints.save(run)
        raise Interrupted(signals[0], checkpoints.folder if checkpoints and checkpoints.cursor is not None else None)


def _progress(run: "Run", seconds: float, done: float) -> Progress:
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
        sparsity=run.state.sparsity,
    )


def _finished(run: "Run", start: "Start | None", callback: Callback) -> WordVectors:
    """The vectors of a finished run: blended, recoded, and given their lengths."""
    from sparsewords.training import blending, recoding
    from sparsewords.training.word2vec.run import as_they_stand, read_off

    options = run.options
    corpus = run.corpus
    if not options.recipe.passes:
        return as_they_stand(run)

    def report(fraction: float) -> None:
        callback(Progress("recoding", fraction))

    report(0.0)
    targets, _, record = read_off(run)
    contexts = blending.Contexts(run.contexts)
    return_free_memory()
    units, sizes = blending.blend(targets, contexts, corpus.words, corpus.counts, options.threads)
    return_free_memory()
    if start:
        return start.updated(corpus.vocabulary, units, record)
    rows = recoding.recode(units, sizes, corpus.words, corpus.counts, options, report)
    del units
    if options.sparsity != 0 or options.nonnegative:
        rows = recoding.by_typicality(rows, contexts, corpus.counts, options.threads)
    return new_vectors(corpus.vocabulary, rows, training=record | {"recoded": options.zeros_come_later})


def _by_counting(corpus: CorpusLike, asked: TrainOptions) -> WordVectors:
    """GloVe and PPMI. Each has a module of its name, with a `check_memory` and a `learn`."""
    asked.for_counting()  # This refuses a bad mix of options before the corpus is opened.
    from sparsewords.corpus.encoding import Source

    method = importlib.import_module(f"sparsewords.training.cooccurrence.{asked.method}")
    source = Source(Corpus(corpus, asked), asked.new_tokenizer())
    options = asked.for_counting(source.least_count)
    check_size = partial(method.check_memory, options=options)
    encoded = source.encode(options.min_count, options.threads, options.report, check_size)
    rows, outcome = method.learn(encoded, options, options.report)
    hold_signals()
    record = options.values("method", "window", "min_count", "epochs", "alpha", "threads", "seed")
    record |= {"tokens": encoded.tokens, "dim": rows.shape[1]} | outcome
    return new_vectors(encoded.vocabulary, rows, training=record)
