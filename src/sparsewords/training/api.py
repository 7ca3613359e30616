"""The ways in to every learner that starts from text. Numba takes most of a second to import, so they load it late."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sparsewords._core import checks
from sparsewords._core.errors import OptionError
from sparsewords._core.progress import Callback, ignore, keeping_result
from sparsewords.io.outputs import check_not_input, check_output
from sparsewords.io.streams import PathLike
from sparsewords.text.corpus import Corpus, CorpusLike
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import Tokenizer, TokenizerLike
from sparsewords.training.cooccurrence import options as counting
from sparsewords.training.word2vec import recipes
from sparsewords.training.word2vec.checkpoints import Checkpoints
from sparsewords.training.word2vec.options import TrainOptions
from sparsewords.vectors.advice import examined
from sparsewords.vectors.wordvectors import WordVectors

if TYPE_CHECKING:
    from sparsewords.training.distributed.trainer import ClusterSource

METHODS = (*recipes.METHODS, *counting.METHODS)


def train(
    corpus: CorpusLike,
    *,
    method: str = "cbow",
    preset: str | None = None,
    sparsity: float | None = None,
    l1: float | None = None,
    nonnegative: bool | None = None,
    dim: int | None = None,
    window: int | None = None,
    negative: int | None = None,
    min_count: int | None = None,
    sample: float | None = None,
    epochs: int | None = None,
    alpha: float | None = None,
    threads: int | None = None,
    seed: int = 0,
    tokenizer: TokenizerLike = "words",
    text_column: str | None = None,
    encoding: str | None = None,
    verbatim: bool = False,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = 600,
    resume: bool = False,
    ray: str | None = None,
    workers: int | None = None,
    callback: Callback | None = None,
) -> WordVectors:
    """Learn word vectors from a path, or from an iterable of Paths, texts (str) or token lists, which is read once.

    An option left at None comes from the preset; by default nine values in ten are zero. `checkpoint` is a folder that
    the run is saved to at each epoch, every `checkpoint_every` seconds, and on Ctrl-C or SIGTERM; with
    `checkpoint_every=None`, only on those signals. `ray` is "local" or a cluster's address, where so many `workers`
    read the corpus and train, each on `threads`. A model that looks unsound is returned with a warning.
    So is one that was already trained when a signal came.
    """
    given = {
        "sparsity": sparsity,
        "l1": l1,
        "nonnegative": nonnegative,
        "dim": dim,
        "window": window,
        "negative": negative,
        "min_count": min_count,
        "sample": sample,
        "epochs": epochs,
        "alpha": alpha,
        "threads": threads,
        "seed": seed,
    }
    cutter, callback = Tokenizer(tokenizer), callback or ignore
    if ray is None and workers is not None:
        raise OptionError("workers needs ray (--ray local, or a cluster's address); on one machine, give threads")
    if resume and checkpoint is None:
        raise OptionError("resume needs the checkpoint folder (--checkpoint DIR)")
    every = None if checkpoint_every is None else checks.real("checkpoint_every", checkpoint_every)
    read_options = ReadOptions(text_column, encoding, verbatim)

    from sparsewords.corpus.source import Source

    if checks.choice("method", method, METHODS) in counting.METHODS:
        from sparsewords.training.cooccurrence.trainer import train_on_counts

        settled = counting.CountOptions.resolve(method, preset=preset, checkpoint=checkpoint, ray=ray, **given)
        texts = Source(Corpus(corpus, read_options), cutter)
        settled = replace(settled, min_count=max(settled.min_count, 1 if min_count else texts.least_count))
        with keeping_result():
            return examined(train_on_counts(texts, settled, callback))

    from sparsewords.training.word2vec import trainer

    options = TrainOptions.resolve(method, preset, **given)
    checkpoints = None if checkpoint is None else Checkpoints(checkpoint)
    with keeping_result():
        with ExitStack() as stack:
            if checkpoints and stack.enter_context(checkpoints.opened(resume)) == 1:
                cutter.version = 1  # The run must see the words that it began with, and those had no repairs.
                read_options = read_options._replace(verbatim=True)
            source: Source | ClusterSource
            if ray is None:
                source = Source(Corpus(corpus, read_options), cutter)
            else:
                from sparsewords.training.distributed import trainer as cluster

                source = cluster.ClusterSource(corpus, cutter, read_options)
            options = replace(options, min_count=max(options.min_count, 1 if min_count else source.least_count))
            if checkpoints:
                checkpoints.compare(options, source.tokenizer)
            if isinstance(source, Source):
                run = trainer.start(source, options, callback)
            else:
                run = stack.enter_context(source.start(options, ray, workers, threads, callback))
            if checkpoints and resume:
                checkpoints.restore(run, source.tokenizer)
            stored = trainer.finish(run, source.tokenizer, callback, checkpoints, every)
        del run  # its matrices are several times the size of the vectors
        return examined(stored)


def _never_reading(output: PathLike, items: Iterable[Any]) -> Iterator[Any]:
    """A generator's paths can be checked only as they come."""
    for item in items:
        if isinstance(item, os.PathLike):
            check_not_input(output, [item])
        yield item


def encode_corpus(
    corpus: CorpusLike,
    path: PathLike,
    *,
    min_count: int = 5,
    tokenizer: TokenizerLike = "words",
    text_column: str | None = None,
    encoding: str | None = None,
    verbatim: bool = False,
    threads: int | None = None,
    callback: Callback | None = None,
) -> None:
    """Tokenise a corpus into one file, which `train` takes in its place, with this `min_count` or a higher one."""
    min_count, threads = checks.whole("min_count", min_count, 1), checks.threads(threads)
    read_options = ReadOptions(text_column, encoding, verbatim)
    texts = Corpus(corpus, read_options)
    check_output(path, texts.paths)
    if not texts.paths and isinstance(corpus, Iterable):
        texts = Corpus(_never_reading(path, corpus), read_options)

    from sparsewords.corpus import stored
    from sparsewords.corpus.source import Source

    source = Source(texts, Tokenizer(tokenizer))
    encoded = source.encode(min_count, threads, lambda words: None, callback or ignore)
    stored.write(path, encoded, source.tokenizer, min_count)
