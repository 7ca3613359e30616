"""The options of PPMI and GloVe, validated once."""

from dataclasses import dataclass
from typing import Any, Self

from sparsewords._core import checks
from sparsewords._core.errors import OptionError
from sparsewords.training.learner import Learner


@dataclass(frozen=True)
class CountOptions:
    dim: int | None  # For PPMI, this is the most contexts to keep, and None keeps all.
    window: int
    min_count: int
    epochs: int | None
    alpha: float | None
    threads: int
    seed: int

    @classmethod
    def resolve(cls, learner: Learner, *, nonnegative: bool, **defaults: Any) -> Self:
        # A caller may spell out what the method does anyway, as when one set of options serves several methods.
        given = learner.take(window=10, sparsity=None, l1=None, sample=0, nonnegative=nonnegative, **defaults)
        if any(checks.penalty(given["sparsity"], given["l1"])):
            raise OptionError(f"{learner.method} takes no penalty; train it without one, and then use sparsify")
        for name, fixed in (("nonnegative", nonnegative), ("sample", 0)):
            if given[name] != fixed:
                raise OptionError(f"{learner.method} does not take `{name}`")
        return cls(
            dim=None if given["dim"] is None else checks.whole("dim", given["dim"], 1, 2**24),
            window=checks.whole("window", given["window"], 1, 1000),
            min_count=checks.whole("min_count", given["min_count"], 1),
            epochs=None if given.get("epochs") is None else checks.whole("epochs", given["epochs"], 1, 100_000),
            alpha=checks.real("alpha", given["alpha"], positive=True) if "alpha" in given else None,
            threads=checks.threads(given["threads"]),
            seed=checks.seed(given["seed"]),
        )
