"""The options of `train`, and the presets that fill them in."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from sparsewords._core.errors import OptionError
from sparsewords._core.options import (
    CapOptions,
    Options,
    ProgressOptions,
    SeedOptions,
    ThreadOptions,
    check_whole,
    one_of,
    option,
    real,
    varied,
    whole,
    yes_or_no,
)
from sparsewords.io.streams import PathLike
from sparsewords.text.tokenizer import CorpusOptions
from sparsewords.vectors.dictionary import can_fit

PREDICTING_METHODS = ("cbow", "skipgram")
COUNTING_METHODS = ("glove", "ppmi")
METHODS = (*PREDICTING_METHODS, *COUNTING_METHODS)
CHECKPOINT_FILE = "checkpoint.safetensors"
DIM = 300
WINDOW = 10
NEGATIVE = 10
MIN_COUNT = 5
SPARSITY_BEFORE_RECODING = 0.5  # So many zeros cost training nothing.
LEAST_RECODED_SPARSITY = 0.8  # Recoding finds too few values that help to fill a denser vector.
FEWEST_RECODED_WORDS = 2000
LARGE_CORPUS = 16_000_000  # A corpus with fewer tokens gets extra epochs.
MAX_EPOCHS = 100


def epochs_for(tokens: int, usual: int) -> int:
    """A small corpus gets more than the usual number, by the square root of the ratio."""
    return min(MAX_EPOCHS, round(usual * math.sqrt(max(1, LARGE_CORPUS / tokens))))


# --- A recipe has a part for each step that reads it.


class Defaults(NamedTuple):
    """For the options that the caller leaves out."""

    sparsity: float = 0.9
    nonnegative: bool = False
    min_count: int = MIN_COUNT
    sample: float = 1e-4
    epochs: int = 5  # This is the number for a large corpus.
    alpha: float = 0.05
    follows_corpus: bool = True  # If true, a small corpus gets more epochs.
    eases_sample: bool = False  # If true, a small corpus gets gentler subsampling.


class Updating(NamedTuple):
    """For the kernel. `kernels.state.Rule` says what each means."""

    divide: bool = True
    spread: bool = True
    draws: bool = False  # It holds only for non-negative vectors, which are then kept as float16 if the CPU can.
    group: int = 1  # In CBOW, more than 20 saves almost no time, and makes the dimensions less clear.
    block: int = 1
    least_error: float = 0.0  # In gensim this is 0.0025, a score of −6.
    offset: float | None = None  # If set, a score is w · h + offset − log(negatives).


class Pace(NamedTuple):
    """For the learning rates and the weight decay."""

    eta: float | None = None  # If set, this is the sums' constant rate, and thresholds are λ·t / count (Algorithm 1).
    target_ratio: float = 1.0  # Without `eta`, the sums' rate is this times alpha, and decays with it.
    rate_power: float = 0.0  # A word's rates fall with its number of updates, raised to this power.
    position_rate: float = 0.0  # The weights of the window's positions learn at this rate. With 0 there are none.
    forgetting: float = 0.0  # Over a run, weight decay shrinks old sums by exp(−this), and old contexts by its root.
    decay_every: int = 10  # Weight decay is applied once in so many steps, of a run's 500.


class Steering(NamedTuple):
    """For the penalty."""

    balance: float = 0.0  # This sets how quickly the dimensions' thresholds move towards equal use.
    every: int = 2  # The threshold is set anew once in so many steps.
    fewest_nonzeros: int = 0  # The final threshold is lowered for a word that would keep fewer non-zeros.


class Finishing(NamedTuple):
    """For the step from the trained matrices to the vectors that are saved."""

    takes_contexts: bool = False  # If true, the context vectors are saved in place of the target vectors.
    context_blend: float = 0.0  # A vector moves this far towards what its context vector predicts.
    spelling_blend: float = 0.0  # It moves this far towards the words that share its character n-grams.
    spelling_words: int = 1  # Among fewer words, spelling counts for less, as more lookalikes are so by chance.
    hard_cut: bool = False  # If true, a word's strongest values are kept as they are.
    recodes: bool = False  # Where it can, training makes few zeros, and the vectors are then coded anew.


@dataclass(frozen=True)
class Recipe:
    defaults: Defaults = Defaults()
    updating: Updating = Updating()
    pace: Pace = Pace()
    steering: Steering = Steering()
    finishing: Finishing = Finishing()


_PAPER = Recipe(Defaults(min_count=20, follows_corpus=False), Updating(spread=False), Pace(eta=0.05))
_WORD2VEC = Recipe(
    Defaults(sparsity=0.0),
    Updating(divide=False, group=4, block=12, least_error=0.0025),
    finishing=Finishing(takes_contexts=True),
)
_FAST = Recipe(
    Defaults(nonnegative=True, alpha=0.5, eases_sample=True),
    Updating(group=20, block=160, offset=-2.7),
    Pace(target_ratio=0.6, rate_power=0.2, forgetting=0.75),
    Steering(balance=0.03, fewest_nonzeros=3),
    Finishing(context_blend=1.5),
)
_TURBO = varied(
    _FAST,
    draws=True,
    decay_every=20,
    steering=Steering(balance=0.075, every=5, fewest_nonzeros=3),
    finishing=Finishing(context_blend=2.0, spelling_blend=4.0, spelling_words=10_000, hard_cut=True),
)
_CAREFUL = varied(_FAST, sample=4e-5, forgetting=2.5, context_blend=2.0, spelling_blend=3.0)
_QUALITY = {
    "cbow": varied(_CAREFUL, epochs=10, target_ratio=0.4, position_rate=0.03),
    "skipgram": varied(_CAREFUL, alpha=0.08),
}

PRESETS = {
    "recoded": {method: varied(recipe, recodes=True) for method, recipe in _QUALITY.items()},
    "quality": _QUALITY,
    "fast": {"cbow": _FAST, "skipgram": varied(_FAST, alpha=0.08)},
    "turbo": {"cbow": _TURBO, "skipgram": varied(_TURBO, alpha=0.08, group=32, block=64)},
    "word2vec": {"cbow": _WORD2VEC, "skipgram": varied(_WORD2VEC, alpha=0.025)},
    "paper": {"cbow": _PAPER, "skipgram": varied(_PAPER, alpha=0.025, eta=0.025)},
}
DEFAULT_PRESET = "recoded"


# --- The options.


@dataclass(frozen=True, kw_only=True)
class ModelOptions(CapOptions, ThreadOptions, SeedOptions):
    """What a model records of how it was trained, and what a resumed run must therefore be given again."""

    method: str = option("cbow", "`cbow`, `skipgram`, `glove` or `ppmi`.", one_of(METHODS))
    preset: str = option(
        None,
        f"The recipe that fills in the other options: {', '.join(PRESETS)}. The quickest is turbo. "
        f"Default: {DEFAULT_PRESET}.",
        one_of(PRESETS),
    )
    sparsity: float | None = CapOptions.reworded(
        "sparsity", "The share of zeros to reach; 0 turns the penalty off. Default: 0.9."
    )
    nonnegative: bool = option(
        None,
        "Whether values must be positive. Default: they must if there is a penalty, except under paper.",
        yes_or_no,
        opposite="signed",
    )
    dim: int = option(None, f"Dimensions. Default: {DIM}; for ppmi, one for each word.", whole(1, 2**24))
    window: int = option(None, f"Context words on each side. Default: {WINDOW}.", whole(1, 1000))
    negative: int = option(None, f"Negative samples for each word. Default: {NEGATIVE}.", whole(1, 1000))
    min_count: int = option(None, f"Leave out rarer words. Default: {MIN_COUNT}; under paper, 20.", whole(1))
    sample: float = option(
        None, "Thin out words more frequent than this share; 0 keeps all. Default: the preset's.", real(below=1)
    )
    epochs: int = option(
        None, "Passes over the corpus. Default: the preset's, and more for a small corpus.", whole(1, 100_000)
    )
    alpha: float = option(None, "The starting learning rate. Default: the preset's.", real(positive=True))

    preset_version: int = 1
    coded_dim: int | None = None  # Under `nonzeros`, the user asked for this width, and `dim` is that of training.

    @property
    def recipe(self) -> Recipe:
        return PRESETS[self.preset][self.method]

    def under_preset(self, least_count: int = 1) -> Self:
        """For CBOW and skip-gram, with all filled in but what follows the corpus's size.

        An encoded corpus lacks the words below its own `least_count`, which then becomes the default.
        """
        options = self.filled(preset=DEFAULT_PRESET).on_this_machine()
        defaults = options.recipe.defaults
        finishing = options.recipe.finishing
        if options.nonzeros:
            if not finishing.context_blend or options.nonnegative is False:
                raise OptionError(
                    "`nonzeros` gives non-negative vectors under the presets recoded, quality, fast and turbo; "
                    "for other vectors, train them dense and give it to sparsify"
                )
            coded_dim = options.dim and check_whole("dim", options.dim, 1, 2**16)
            options = replace(options, coded_dim=coded_dim, dim=min(coded_dim or DIM, DIM))
        if not options.asks_for_zeros:
            options = replace(options, sparsity=defaults.sparsity)
        is_penalised = bool(options.sparsity or options.l1 or options.nonzeros)
        if finishing.takes_contexts and (is_penalised or options.nonnegative):
            raise OptionError(f"the preset {options.preset} is dense and signed; choose another for sparse vectors")
        return options.filled(
            # Forbidding negative values is part of the penalty, and makes zeros of its own.
            nonnegative=defaults.nonnegative and is_penalised,
            dim=DIM,
            window=WINDOW,
            negative=NEGATIVE,
            min_count=max(defaults.min_count, least_count),
            alpha=defaults.alpha,
        )

    def for_corpus(self, tokens: int) -> Self:
        defaults = self.recipe.defaults
        epochs = epochs_for(tokens, defaults.epochs) if defaults.follows_corpus else defaults.epochs
        # Subsampling is for words with thousands of occurrences to spare, and a small corpus has few such.
        sample = max(defaults.sample, min(0.01, 50 / tokens)) if defaults.eases_sample else defaults.sample
        return self.filled(epochs=epochs, sample=float(f"{sample:.2g}"))

    @property
    def draws(self) -> bool:
        """Whether an input updates only two drawn negative samples, which needs non-negative vectors."""
        return self.recipe.updating.draws and self.nonnegative

    def recodes(self, words: int) -> bool:
        """Whether the vectors of so many words are made anew after training. Dense ones are then only whitened."""
        if self.nonzeros:
            return True
        is_dense = self.sparsity == 0 and not self.nonnegative
        is_sparse = self.nonnegative and (self.sparsity or 0) >= LEAST_RECODED_SPARSITY
        has_words = words >= FEWEST_RECODED_WORDS and can_fit(words, self.dim)
        return self.recipe.finishing.recodes and has_words and (is_dense or is_sparse)

    def training_sparsity(self, words: int) -> float | None:
        """The share of zeros that the penalty is steered to."""
        return SPARSITY_BEFORE_RECODING if self.nonnegative and self.recodes(words) else self.sparsity


@dataclass(frozen=True, kw_only=True)
class CheckpointOptions(Options):
    checkpoint: PathLike | None = option(
        None, "A folder in which the run is saved after each epoch, and on Ctrl-C or SIGTERM."
    )
    checkpoint_every: float | None = option(
        600, "The seconds between further checkpoints.", real(), python="With None, only those signals save one."
    )
    resume: bool = option(False, "Go on from the `checkpoint`.", yes_or_no)


def _check_address(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise OptionError(f"`{name}` must be an address, or local; got {value!r}")
    return value


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Options):
    ray: str | None = option(
        None, "Train on Ray: `local`, or a cluster's HOST:PORT.", _check_address, metavar="ADDRESS"
    )
    workers: int | None = option(
        None, "Workers on Ray, each with `threads`. Default: 2 locally, or one for each node.", whole(1, 1024)
    )


@dataclass(frozen=True, kw_only=True)
class TrainOptions(ModelOptions, CorpusOptions, CheckpointOptions, ClusterOptions, ProgressOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ray is None and self.workers is not None:
            raise OptionError(
                "`workers` needs `ray`, which is local or a cluster's address; on one machine, give `threads`"
            )
        if self.resume and self.checkpoint is None:
            raise OptionError("`resume` needs the folder `checkpoint`")

    def for_counting(self, least_count: int = 1) -> Self:
        """For GloVe and PPMI. A caller may spell out what they do anyway, as when one set of options serves all."""
        is_ppmi = self.method == "ppmi"
        if self.sparsity or self.l1:
            raise OptionError(f"{self.method} takes no penalty; train it without one, and then use sparsify")
        unused = ["checkpoint", "negative", "nonzeros", "preset", "ray", "workers", *["alpha", "epochs"] * is_ppmi]
        refused = [name for name in sorted(unused) if getattr(self, name) is not None]
        refused += ["nonnegative"] * (self.nonnegative not in (None, is_ppmi)) + ["sample"] * bool(self.sample)
        if refused:
            raise OptionError(f"{self.method} does not take {' or '.join(f'`{name}`' for name in refused)}")
        options = self.filled(window=WINDOW, min_count=max(MIN_COUNT, least_count)).on_this_machine()
        return options if is_ppmi else options.filled(dim=DIM, alpha=0.05)
