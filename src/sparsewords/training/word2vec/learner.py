"""CBOW and skip-gram as a learner: reading, the training loop, checkpoints and progress."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from sparsewords._core.machine import require_memory, return_free_memory
from sparsewords._core.progress import Callback, Interrupted, Progress, hold_signals, interruptibly
from sparsewords.corpus.encoding import EncodedCorpus
from sparsewords.sparse_coding.options import dim_for
from sparsewords.training.learner import Learner, Texts
from sparsewords.training.word2vec.checkpoints import Checkpoints
from sparsewords.training.word2vec.export import export
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.training.word2vec.recipes import FORMER_DEFAULTS
from sparsewords.training.word2vec.run import Run
from sparsewords.vectors.wordvectors import WordVectors, wrap


def check_memory(words: int, options: TrainOptions, copies: int = 1) -> None:
    """Two matrices, the export (dense, or sparse and built in pieces), the words and each thread's rows."""
    export = 8.0 if not options.sparsity else 30 * (1 - options.sparsity)
    if options.recodes(words):
        export = 12.0
    scratch = 4 * options.threads * (200 + options.negative + 4 * options.window)
    per_word = 1200 if options.recipe.spelling_blend else 300
    needed = int(options.dim * (words * (8 * copies + export) + scratch) + per_word * words)
    if options.recodes(words) and options.nonnegative:
        coded_dim = options.coded_dim or (dim_for(options.nonzeros, words) if options.nonzeros else options.dim)
        needed += 16 * coded_dim**2 + 40 * words * (options.nonzeros or 0)
    subject = f"a model of {words:,} or more words and {options.dim:,} dimensions"
    require_memory(needed, subject, "lower `dim` or raise `min_count`")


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
        sparsity=run.state.sparsity,
    )


def run_to_end(run: Run, callback: Callback, checkpoints: Checkpoints | None) -> WordVectors:
    began = time.monotonic()
    first_fraction = run.fraction
    signals = hold_signals()  # A run can stop only between slices, where its state is whole.
    with ThreadPoolExecutor(run.options.threads) as pool:
        while not run.finished and not signals:
            epoch = run.schedule.epoch(run.cursor)
            run.advance(pool)
            if checkpoints and not run.finished and checkpoints.is_due(run.schedule.epoch(run.cursor) > epoch):
                checkpoints.save(run, export(run))
            callback(_progress(run, time.monotonic() - began, run.fraction - first_fraction))
    if not run.finished:
        if checkpoints and checkpoints.cursor != run.cursor:
            checkpoints.save(run, export(run))
        raise Interrupted(signals[0], checkpoints.folder if checkpoints and checkpoints.cursor is not None else None)
    data = export(run, callback)
    if checkpoints and checkpoints.is_due(epoch_ended=True):
        checkpoints.save(run, data)
    return wrap(data)


class Word2Vec(Learner):
    options: TrainOptions

    def resolve(self) -> TrainOptions:
        return TrainOptions.resolve(self.method, **self.given)

    def check_memory(self, words: int) -> None:
        check_memory(words, self.options)

    def _new_run(self, corpus: EncodedCorpus, callback: Callback) -> Run:
        callback(Progress("compiling"))
        return_free_memory()
        run = Run(corpus, self.options.for_corpus(corpus.tokens))
        interruptibly(run.compile)
        return run

    def learn(self, corpus: EncodedCorpus, callback: Callback) -> WordVectors:
        return run_to_end(self._new_run(corpus, callback), callback, None)

    def start(self, texts: Texts, checkpoints: Checkpoints | None, stack: ExitStack, callback: Callback) -> Run:
        """Read the corpus, and make a run that is ready to train. What must outlast it goes on the `stack`."""
        source = texts.open()
        self.suit(source.least_count)
        if checkpoints:
            checkpoints.compare(self.options, source.tokenizer)
        return self._new_run(self.encode(source, callback), callback)

    def train(self, texts: Texts, callback: Callback) -> WordVectors:
        with ExitStack() as stack:
            checkpoints = None
            if "checkpoint" in self.given:
                checkpoints = stack.enter_context(Checkpoints(self.given["checkpoint"]).opened())
                texts = checkpoints.as_first_read(texts)
                if checkpoints.preset in FORMER_DEFAULTS and "preset" not in self.given:
                    self.options = TrainOptions.resolve(self.method, checkpoints.preset, **self.given)
            run = self.start(texts, checkpoints, stack, callback)
            if checkpoints:
                checkpoints.restore(run)
            return run_to_end(run, callback, checkpoints)
