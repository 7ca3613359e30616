"""The options of a training run, validated once."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from sparsewords._core import checks
from sparsewords._core.errors import OptionError
from sparsewords.corpus.epochs import epochs_for
from sparsewords.io.streams import PathLike
from sparsewords.training.word2vec.recipes import DEFAULT_PRESET, METHODS, PRESETS, RECIPES, Recipe

CHECKPOINT_FILE = "checkpoint.safetensors"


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
    sparsity: float | None  # It is None when `l1` is fixed.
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

    @classmethod
    def resolve(cls, method: str, preset: str | None = None, **given: Any) -> Self:
        """Fill whatever is missing or None from the preset."""
        given = defaultdict(lambda: None, {"seed": 0} | given)
        method = checks.choice("method", method, METHODS)
        recipe = RECIPES[checks.choice("preset", DEFAULT_PRESET if preset is None else preset, PRESETS), method]

        def option(name: str) -> Any:
            return getattr(recipe, name) if given[name] is None else given[name]

        sparsity, l1 = checks.penalty(given["sparsity"], given["l1"])
        sparsity = recipe.sparsity if sparsity is None and l1 is None else sparsity
        penalised = bool(sparsity or l1)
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
            dim=300 if given["dim"] is None else checks.whole("dim", given["dim"], 1, 2**24),
            window=checks.whole("window", option("window"), 1, 1000),
            negative=checks.whole("negative", option("negative"), 1, 1000),
            min_count=checks.whole("min_count", option("min_count"), 1),
            sample=None if given["sample"] is None else checks.real("sample", given["sample"], below=1),
            epochs=None if given["epochs"] is None else checks.whole("epochs", given["epochs"], 1, 100_000),
            alpha=checks.real("alpha", option("alpha"), positive=True),
            threads=checks.threads(given["threads"]),
            seed=checks.seed(given["seed"]),
        )

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.preset, self.method]

    def for_corpus(self, tokens: int) -> Self:
        """Settle the options that follow the corpus's size."""
        recipe = self.recipe
        epochs = self.epochs or (epochs_for(tokens, recipe.epochs) if recipe.follows_corpus else recipe.epochs)
        # Subsampling is for words with thousands of occurrences to spare, and a small corpus has few such.
        sample = max(recipe.sample, min(0.01, 50 / tokens)) if recipe.eases_sample else recipe.sample
        return replace(self, epochs=epochs, sample=float(f"{sample:.2g}") if self.sample is None else self.sample)
