"""`train`, the way in to every learner that starts from text."""

from sparsewords import checks
from sparsewords.errors import OptionError, warn
from sparsewords.files.streams import PathLike
from sparsewords.predictive.advice import problems
from sparsewords.predictive.checkpoints import Checkpoints
from sparsewords.predictive.options import TrainOptions
from sparsewords.progress import Callback, ignore
from sparsewords.text.corpus import Corpus, CorpusLike
from sparsewords.text.tokenizer import Tokenizer, TokenizerLike
from sparsewords.vectors.wordvectors import WordVectors


def train(
    corpus: CorpusLike,
    *,
    method: str = "cbow",
    preset: str | None = None,
    sparsity: float | None = None,
    l1: float | None = None,
    nonnegative: bool | None = None,
    dim: int = 300,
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
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = 600,
    resume: bool = False,
    callback: Callback | None = None,
) -> WordVectors:
    """Learn word vectors from a path, or from an iterable of Paths, texts (str) or token lists, which is read once.

    An option left at None comes from the preset; by default nine values in ten are zero. `checkpoint` is a folder that
    the run is saved to at each epoch, every `checkpoint_every` seconds, and on Ctrl-C or SIGTERM; with
    `checkpoint_every=None`, only on those signals. A model that looks unsound is returned with a warning.
    """
    options = TrainOptions.resolve(
        method, preset, sparsity=sparsity, l1=l1, nonnegative=nonnegative, dim=dim, window=window, negative=negative,
        min_count=min_count, sample=sample, epochs=epochs, alpha=alpha, threads=threads, seed=seed,
    )  # fmt: skip
    if resume and checkpoint is None:
        raise OptionError("resume needs the checkpoint folder (--checkpoint DIR)")
    every = None if checkpoint_every is None else checks.real("checkpoint_every", checkpoint_every)
    source, cutter = Corpus(corpus, text_column=text_column, encoding=encoding), Tokenizer(tokenizer)
    checkpoints = None if checkpoint is None else Checkpoints(checkpoint, cutter.settings())
    if checkpoints and (resume or every is not None):
        checkpoints.open(options, resume)

    from sparsewords.predictive import trainer  # Numba takes most of a second to import

    run = trainer.start(source, cutter, options, callback or ignore)
    if checkpoints and resume:
        checkpoints.restore(run)
    vectors = WordVectors._from_stored(trainer.finish(run, cutter, callback or ignore, checkpoints, every))
    for problem in problems(vectors):
        warn(problem)
    return vectors
