"""The options of PPMI and GloVe, validated once."""

from dataclasses import dataclass
from typing import Any, Self

from sparsewords._core import checks
from sparsewords._core.errors import OptionError

METHODS = ("glove", "ppmi")
GLOVE_EPOCHS = 15  # on a large corpus

_GLOVE = {"dim": 300, "epochs": None, "alpha": 0.05}


@dataclass(frozen=True)
class CountOptions:
    method: str
    dim: int | None  # for PPMI, the most contexts; None for all
    window: int
    min_count: int
    epochs: int | None
    alpha: float | None
    threads: int
    seed: int

    @classmethod
    def resolve(cls, method: str, **given: Any) -> Self:
        """`given` also holds the options of the other methods, which must be unset."""
        given = {name: value for name, value in given.items() if value is not None}
        if any(checks.penalty(given.pop("sparsity", None), given.pop("l1", None))):
            raise OptionError(f"{method} takes no penalty; train it without one, and then use sparsify")
        for name, default in (("sample", 0), ("nonnegative", method == "ppmi")):  # these say what it does anyway
            if given.get(name) == default:
                del given[name]
        defaults = {"window": 10, "min_count": 5, "seed": 0} | (_GLOVE if method == "glove" else {})
        if unused := sorted(given.keys() - defaults.keys() - {"dim", "threads"}):
            raise OptionError(f"{method} does not take {' or '.join(unused)}")
        given = defaults | given
        return cls(
            method=method,
            dim=checks.whole("dim", given["dim"], 1, 2**24) if "dim" in given else None,
            window=checks.whole("window", given["window"], 1, 1000),
            min_count=checks.whole("min_count", given["min_count"], 1),
            epochs=checks.whole("epochs", given["epochs"], 1, 100_000) if given.get("epochs") is not None else None,
            alpha=checks.real("alpha", given["alpha"], positive=True) if "alpha" in given else None,
            threads=checks.threads(given.get("threads")),
            seed=checks.seed(given["seed"]),
        )
