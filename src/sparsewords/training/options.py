"""The options of `train`, and the presets that fill them in."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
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
from sparsewords.vectors.dictionary import MAX_MAPPED_DIM
from sparsewords.vectors.wordvectors import WordVectors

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
LARGE_CORPUS = 16_000_000
MAX_EPOCHS = 100


def epochs_for(tokens: int, usual: int, large: int = LARGE_CORPUS) -> int:
    """A small corpus gets more than the usual number, by the square root of the ratio."""
    return min(MAX_EPOCHS, round(usual * math.sqrt(max(1, large / tokens))))


# --- A recipe has a part for each step that reads it.


class Defaults(NamedTuple):
    """For the options that the caller leaves out."""

    sparsity: float = 0.9
    nonnegative: bool = False
    min_count: int = MIN_COUNT
    sample: float = 1e-4
    epochs: int = 5  # This is the number for a large corpus.
    alpha: float = 0.05
    large_corpus: int = LARGE_CORPUS  # A corpus with fewer tokens gets more epochs.
    eases_sample: bool = False  # If true, a small corpus gets gentler subsampling.


class Updating(NamedTuple):
    """For the kernel. `kernels.state.Rule` says what each means."""

    divide: bool = True
    spread: bool = True
    draws: bool = False  # The matrices are then kept as float16, if the CPU can.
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


@dataclass(frozen=True)
class Recipe:
    defaults: Defaults = Defaults()
    updating: Updating = Updating()
    pace: Pace = Pace()
    steering: Steering = Steering()
    version: int = 1  # A model records this, and it goes up when the results change.
    passes: int = 0  # Recoding fits the cosines in so many passes. With 0, the trained vectors are saved as they are.
    atom_steps: int = 0  # It finds the dimensions in so many. More answer more analogies, but recur less by seed.
    takes_contexts: bool = False  # If true, the context vectors are saved in place of the target vectors.


_PAPER = Recipe(Defaults(min_count=20, large_corpus=0), Updating(spread=False), Pace(eta=0.05))
_WORD2VEC = Recipe(
    Defaults(sparsity=0.0), Updating(divide=False, group=4, block=12, least_error=0.0025), takes_contexts=True
)
_CBOW = Recipe(
    Defaults(nonnegative=True, sample=4e-5, alpha=0.5, large_corpus=20_000_000, eases_sample=True),
    Updating(draws=True, group=20, block=160, offset=-2.7),
    Pace(target_ratio=0.4, rate_power=0.2, position_rate=0.03, forgetting=2.5, decay_every=20),
    Steering(balance=0.075, every=5, fewest_nonzeros=3),
    version=2,
)
_SKIPGRAM = varied(_CBOW, alpha=0.08, group=32, block=64, target_ratio=0.6, position_rate=0.0)


def _with_effort(cbow_epochs: int, skipgram_epochs: int, passes: int, atom_steps: int = 6) -> dict[str, Recipe]:
    return {
        "cbow": varied(_CBOW, epochs=cbow_epochs, passes=passes, atom_steps=atom_steps),
        "skipgram": varied(_SKIPGRAM, epochs=skipgram_epochs, passes=passes, atom_steps=atom_steps),
    }


PRESETS = {
    "turbo": _with_effort(5, 1, passes=4),
    "fast": _with_effort(8, 2, passes=8),
    "recoded": _with_effort(13, 4, passes=16),
    "quality": _with_effort(17, 6, passes=24, atom_steps=24),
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
        f"The recipe that fills in the other options: {', '.join(PRESETS)}. The first four differ only in effort. "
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

    preset_version: int | None = None
    start_digest: str | None = None  # This tells one `start` from another.
    coded_dim: int | None = None  # Under `nonzeros`, the user asked for this width, and `dim` is that of training.

    @cached_property
    def recipe(self) -> Recipe:
        recipe = PRESETS[self.preset][self.method]
        if self.start_digest:  # Weight decay would wipe out the start, and a long run on a little text would drown it.
            return varied(recipe, forgetting=0.0, large_corpus=0, alpha=recipe.defaults.alpha / 2)
        return recipe

    def under_preset(self, least_count: int = 1) -> Self:
        """For CBOW and skip-gram, with all filled in but what follows the corpus's size.

        An encoded corpus lacks the words below its own `least_count`, which then becomes the default.
        """
        options = self.filled(preset=DEFAULT_PRESET).on_this_machine()
        defaults = options.recipe.defaults
        if options.nonzeros:
            if not options.recipe.passes or options.nonnegative is False:
                raise OptionError(
                    "`nonzeros` gives non-negative vectors under the presets recoded, quality, fast and turbo; "
                    "for other vectors, train them dense and give it to sparsify"
                )
            coded_dim = options.dim and check_whole("dim", options.dim, 1, 2**16)
            options = replace(options, coded_dim=coded_dim, dim=min(coded_dim or DIM, DIM))
        if not options.asks_for_zeros:
            options = replace(options, sparsity=defaults.sparsity)
        is_penalised = bool(options.sparsity or options.l1 or options.nonzeros)
        if options.recipe.takes_contexts and (is_penalised or options.nonnegative):
            raise OptionError(f"the preset {options.preset} is dense and signed; choose another for sparse vectors")
        return options.filled(
            # Forbidding negative values is part of the penalty, and makes zeros of its own.
            nonnegative=defaults.nonnegative and is_penalised,
            dim=DIM,
            window=WINDOW,
            negative=NEGATIVE,
            min_count=max(defaults.min_count, least_count),
            alpha=defaults.alpha,
            preset_version=options.recipe.version,
        )

    def for_corpus(self, tokens: int) -> Self:
        defaults = self.recipe.defaults
        epochs = epochs_for(tokens, defaults.epochs, defaults.large_corpus)
        # Subsampling is for words with thousands of occurrences to spare, and a small corpus has few such.
        sample = max(defaults.sample, min(0.01, 50 / tokens)) if defaults.eases_sample else defaults.sample
        return self.filled(epochs=epochs, sample=float(f"{sample:.2g}"))

    @property
    def zeros_come_later(self) -> bool:
        """Whether recoding makes the zeros, or none are wanted. Otherwise a word keeps as many as training gave it."""
        is_dense = self.sparsity == 0 and not self.nonnegative
        is_sparse = self.nonnegative and (self.sparsity or 0) >= LEAST_RECODED_SPARSITY
        return bool(self.recipe.passes and (self.nonzeros or is_dense or is_sparse) and self.dim <= MAX_MAPPED_DIM)

    @property
    def training_sparsity(self) -> float | None:
        """The share of zeros that the penalty is steered to."""
        return SPARSITY_BEFORE_RECODING if self.zeros_come_later else self.sparsity

    @property
    def trains_nonnegative(self) -> bool:
        return self.nonnegative or self.zeros_come_later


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
    start: WordVectors | PathLike | None = option(
        None, "A model to go on from. Its words stay, and each dimension keeps its number, its name and its meaning."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start is not None and (self.method in COUNTING_METHODS or self.preset in ("paper", "word2vec")):
            raise OptionError(f"`start` does not go with {self.preset or self.method}; leave out one of the two")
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
