"""The options of a training run, validated once."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from sparsewords._core import checks
from sparsewords._core.errors import OptionError
from sparsewords.corpus.epochs import epochs_for
from sparsewords.io.streams import PathLike
from sparsewords.training.word2vec.recipes import DEFAULT_PRESET, METHODS, PRESETS, RECIPES, Recipe
from sparsewords.vectors import affine

CHECKPOINT_FILE = "checkpoint.safetensors"
DIM = 300
SPARSITY_BEFORE_RECODING = 0.5  # So many zeros cost training nothing.
LEAST_RECODED_SPARSITY = 0.8  # Recoding finds too few values that help to fill a denser vector.
FEWEST_RECODED_WORDS = 2000


class CheckpointOptions(NamedTuple):
    folder: PathLike
    every: float | None  # So many seconds lie between checkpoints. With None, only a signal makes one.
    resume: bool


@dataclass(frozen=True)
class TrainOptions:
    """What a model records of how it was trained. `epochs` and `sample` may be None until the corpus is known."""

    method: str
    preset: str
    preset_version: int
    sparsity: float | None  # It is None when `l1` is fixed, or `nonzeros` is given.
    l1: float | None
    nonnegative: bool
    dim: int
    window: int
    negative: int
    min_count: int
    sample: float | None
    epochs: int | None
    alpha: float
    threads: int
    seed: int
    nonzeros: int | None = None
    coded_dim: int | None = None  # Under `nonzeros`, the user asked for this width, and `dim` is that of training.

    @classmethod
    def resolve(cls, method: str, preset: str | None = None, **given: Any) -> Self:
        """Fill whatever is missing or None from the preset."""
        given = defaultdict(lambda: None, {"seed": 0} | given)
        method = checks.choice("method", method, METHODS)
        recipe = RECIPES[checks.choice("preset", DEFAULT_PRESET if preset is None else preset, PRESETS), method]

        def option(name: str) -> Any:
            return getattr(recipe, name) if given[name] is None else given[name]

        sparsity, l1 = checks.penalty(given["sparsity"], given["l1"])
        nonzeros = checks.nonzeros(given["nonzeros"], sparsity, l1)
        if nonzeros and (not recipe.context_blend or given["nonnegative"] not in (None, True)):
            raise OptionError(
                "`nonzeros` gives non-negative vectors under the presets recoded, quality, fast and turbo; "
                "for other vectors, train them dense and give it to sparsify"
            )
        sparsity = recipe.sparsity if sparsity is None and l1 is None and not nonzeros else sparsity
        penalised = bool(sparsity or l1 or nonzeros)
        dim = None if given["dim"] is None else checks.whole("dim", given["dim"], 1, 2**16 if nonzeros else 2**24)
        if recipe.exported == "contexts" and (penalised or given["nonnegative"]):
            raise OptionError(f"the preset {recipe.name} is dense and signed; choose another for sparse vectors")
        return cls(
            method=method,
            preset=recipe.name,
            preset_version=recipe.version,
            sparsity=sparsity,
            l1=l1,
            # Forbidding negative values is part of the penalty, and makes zeros of its own.
            nonnegative=recipe.nonnegative and penalised
            if given["nonnegative"] is None
            else bool(given["nonnegative"]),
            dim=min(dim or DIM, DIM) if nonzeros else dim or DIM,
            window=checks.whole("window", option("window"), 1, 1000),
            negative=checks.whole("negative", option("negative"), 1, 1000),
            min_count=checks.whole("min_count", option("min_count"), 1),
            sample=None if given["sample"] is None else checks.real("sample", given["sample"], below=1),
            epochs=None if given["epochs"] is None else checks.whole("epochs", given["epochs"], 1, 100_000),
            alpha=checks.real("alpha", option("alpha"), positive=True),
            threads=checks.threads(given["threads"]),
            seed=checks.seed(given["seed"]),
            nonzeros=nonzeros,
            coded_dim=dim if nonzeros else None,
        )

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.preset, self.method]

    @property
    def draws(self) -> bool:
        """Whether an input updates only two drawn negative samples, which needs non-negative vectors."""
        return self.recipe.draws and self.nonnegative

    def recodes(self, words: int) -> bool:
        """Whether the vectors of so many words are made anew after training. Dense ones are then only whitened."""
        if self.nonzeros:
            return True
        is_dense = self.sparsity == 0 and not self.nonnegative
        is_sparse = self.nonnegative and (self.sparsity or 0) >= LEAST_RECODED_SPARSITY
        has_words = words >= FEWEST_RECODED_WORDS and affine.can_fit(words, self.dim)
        return self.recipe.recodes and has_words and (is_dense or is_sparse)

    def training_sparsity(self, words: int) -> float | None:
        """The share of zeros that the penalty is steered to."""
        return SPARSITY_BEFORE_RECODING if self.nonnegative and self.recodes(words) else self.sparsity

    def for_corpus(self, tokens: int) -> Self:
        """Settle the options that follow the corpus's size."""
        recipe = self.recipe
        epochs = self.epochs or (epochs_for(tokens, recipe.epochs) if recipe.follows_corpus else recipe.epochs)
        # Subsampling is for words with thousands of occurrences to spare, and a small corpus has few such.
        sample = max(recipe.sample, min(0.01, 50 / tokens)) if recipe.eases_sample else recipe.sample
        return replace(self, epochs=epochs, sample=float(f"{sample:.2g}") if self.sample is None else self.sample)
