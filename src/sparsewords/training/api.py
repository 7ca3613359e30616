"""The ways in to every learner that starts from text. Numba takes most of a second to import, so they load it late."""

import os
import pkgutil
from collections.abc import Iterable, Iterator
from typing import Any

from sparsewords._core import checks
from sparsewords._core.errors import OptionError
from sparsewords._core.progress import Callback, ignore, keeping_result
from sparsewords.io.outputs import check_not_input, check_output
from sparsewords.io.streams import PathLike
from sparsewords.text.columns import TextColumns
from sparsewords.text.corpus import Corpus, CorpusLike
from sparsewords.text.files import ReadOptions
from sparsewords.text.tokenizer import Tokenizer, TokenizerLike
from sparsewords.training.registry import CLUSTER_LEARNERS, LEARNERS
from sparsewords.training.word2vec.options import CheckpointOptions
from sparsewords.vectors.advice import warn_of_problems
from sparsewords.vectors.wordvectors import WordVectors, data_of


def train(
    corpus: CorpusLike,
    *,
    method: str = "cbow",
    preset: str | None = None,
    sparsity: float | None = None,
    l1: float | None = None,
    nonzeros: int | None = None,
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
    phrases: bool = False,
    text_column: TextColumns = None,
    encoding: str | None = None,
    verbatim: bool = False,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = 600,
    resume: bool = False,
    ray: str | None = None,
    workers: int | None = None,
    callback: Callback | None = None,
) -> WordVectors:
    """Learn word vectors from text. A model that looks unsound is returned with a warning.

    Args:
        corpus: A path, or an iterable that is read once. In that, a `Path` is a file or a folder, a `str` is a text,
            and a list of `str` is a line of ready tokens.
        method: `cbow`, `skipgram`, `glove` or `ppmi`.
        preset: The recipe that fills in the options left at None: `recoded` (the default), `quality`, `fast`,
            `turbo` (the quickest), `word2vec` or `paper`.
        sparsity: The share of zeros to reach. The default is 0.9, and 0 turns the penalty off.
        l1: A fixed penalty, in place of a share of zeros.
        nonzeros: The most values that any word may have, in place of a share of zeros. The default `dim` is then 50
            times this, but at most 3,000, or a tenth of the words.
        nonnegative: Whether values must be positive. They must if there is a penalty, except under `paper`.
        dim: The number of dimensions. The default is 300; for `ppmi`, one for each word.
        window: How many words on each side are a word's context. The default is 10.
        negative: How many negative samples are drawn for each word. The default is 10.
        min_count: Words that occur less often than this are left out. The default is 5, or 20 under `paper`.
        sample: Words that make up more than this share of the corpus are thinned out, and 0 keeps all. The default
            comes from the preset.
        epochs: The number of passes over the corpus. By default, a smaller corpus gets more.
        alpha: The learning rate at the start. The default comes from the preset.
        threads: How many threads to use, in each worker if there are several. The default is one for each core.
        seed: With one thread, the same seed gives the same bytes on the same machine.
        tokenizer: `words`, `signs`, `whitespace`, or a function from a line to its tokens. A function is not saved
            with the model, whose `embed` then splits at white space.
        phrases: Whether to find phrases, such as "social security", and give each a vector. The model keeps them, and
            joins them in any text that it reads.
        text_column: In a table, the column of texts: its name, or its number from 1. Several, in a list, make one
            text. By default it is guessed.
        encoding: The encoding of the files. By default it is detected.
        verbatim: Whether to read markup as text and repair nothing.
        checkpoint: A folder in which the run is saved after each epoch, and on Ctrl-C or SIGTERM.
        checkpoint_every: The seconds between further checkpoints. With None, only those signals save one.
        resume: Whether to go on from the checkpoint.
        ray: `local`, or the address of a Ray cluster to train on.
        workers: How many workers to use on Ray. The default is 2 locally, or one for each node of a cluster.
        callback: A function that is called with a `Progress` as the work goes on.
    """
    if ray is None and workers is not None:
        raise OptionError(
            "`workers` needs `ray`, which is local or a cluster's address; on one machine, give `threads`"
        )
    if resume and checkpoint is None:
        raise OptionError("`resume` needs the folder `checkpoint`")
    every = None if checkpoint_every is None else checks.real("checkpoint_every", checkpoint_every)
    given = {
        "sparsity": sparsity,
        "l1": l1,
        "nonzeros": nonzeros,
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
        "preset": preset,
        "checkpoint": None if checkpoint is None else CheckpointOptions(checkpoint, every, resume),
        "ray": ray,
        "workers": workers,
    }
    learners = LEARNERS if ray is None else LEARNERS | CLUSTER_LEARNERS
    kind = pkgutil.resolve_name(learners[checks.choice("method", method, learners)])
    learner = kind(method, {name: value for name, value in given.items() if value is not None})

    from sparsewords.training.learner import Texts

    cutter = Tokenizer(tokenizer, finds_phrases=phrases, verbatim=bool(verbatim))
    texts = Texts(corpus, ReadOptions(text_column, encoding, verbatim), cutter)
    with keeping_result():
        vectors: WordVectors = learner.train(texts, callback or ignore)
        warn_of_problems(data_of(vectors))
        return vectors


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
    phrases: bool = False,
    text_column: TextColumns = None,
    encoding: str | None = None,
    verbatim: bool = False,
    threads: int | None = None,
    callback: Callback | None = None,
    force: bool = False,
) -> None:
    """Tokenise a `corpus` into one file at `path`, which `train` then takes in its place.

    Words that occur fewer than `min_count` times are left out, so `train` can raise that number but not lower it.
    `tokenizer`, `phrases`, `text_column`, `encoding`, `verbatim`, `threads` and `callback` mean what they do for
    `train`. Only an encoded corpus is replaced, unless `force` is given.
    """
    min_count = checks.whole("min_count", min_count, 1)
    threads = checks.threads(threads)
    read_options = ReadOptions(text_column, encoding, verbatim)
    texts = Corpus(corpus, read_options)
    check_output(path, "corpus", texts.paths, force)
    if not texts.paths and isinstance(corpus, Iterable):
        texts = Corpus(_never_reading(path, corpus), read_options)

    from sparsewords.corpus import stored
    from sparsewords.corpus.source import Source

    source = Source(texts, Tokenizer(tokenizer, finds_phrases=phrases, verbatim=bool(verbatim)))
    encoded = source.encode(min_count, threads, lambda words: None, callback or ignore)
    stored.write(path, encoded, min_count)
