"""The options of `sparsify`, validated once."""

from dataclasses import dataclass
from typing import Any, Self

from sparsewords._core import checks
from sparsewords._core.errors import OptionError

METHODS = ("nnse", "sc", "rotate")
DEFAULT_METHOD = "nnse"
# Each gives ρ of ½ρ‖a‖², under which like words choose like atoms; and the power that values are raised to.
PRESETS = {"quality": (1.0, 0.6), "paper": (0.0, 1.0)}

MAX_ROTATED = 5000
EPOCHS = 5
# These bound the learning, unless epochs are given.
FEWEST_STEPS = 60
MOST_WORDS = 400_000


@dataclass(frozen=True)
class CodingOptions:
    method: str
    preset: str
    preset_version: int
    dim: int
    sparsity: float | None  # It is None when `l1` is fixed.
    l1: float | None
    ridge: float
    power: float
    nonnegative: bool
    binary: bool
    epochs: int | None
    threads: int
    seed: int

    @classmethod
    def resolve(cls, method: str | None, preset: str | None, width: int | None, **given: Any) -> Self:
        """`width` is the input's number of dimensions, or None to check what can be checked before it is read."""
        method = checks.choice("method", DEFAULT_METHOD if method is None else method, METHODS)
        preset = checks.choice("preset", "quality" if preset is None else preset, PRESETS)
        sparsity, l1 = checks.penalty(given["sparsity"], given["l1"])
        dim = None if given["dim"] is None else checks.whole("dim", given["dim"], 1, 2**16)
        binary = bool(given["binary"])
        asked = given["nonnegative"]
        nonnegative = binary or method == "nnse" or bool(asked)
        if nonnegative and asked is not None and not asked:
            raise OptionError(
                "binary codes cannot be signed" if binary else "signed codes need the method sc or rotate"
            )
        if method == "rotate":
            if nonnegative:
                raise OptionError("a rotation is signed; for non-negative or binary codes choose nnse or sc")
            if width and dim not in (None, width):
                raise OptionError(f"a rotation keeps the {width:,} dimensions; for {dim:,} choose nnse or sc")
            if width and width > MAX_ROTATED:
                raise OptionError(
                    f"at most {MAX_ROTATED:,} dimensions can be rotated, not {width:,}; choose nnse or sc"
                )
            dim = width
        ridge, power = PRESETS["paper" if method == "rotate" else preset]
        return cls(
            method=method,
            preset=preset,
            preset_version=1,
            dim=dim or min(width or 1, 2**16),
            sparsity=0.9 if sparsity is None and l1 is None else sparsity,
            l1=l1,
            ridge=ridge,
            power=power,
            nonnegative=nonnegative,
            binary=binary,
            epochs=None if given["epochs"] is None else checks.whole("epochs", given["epochs"], 1, 100_000),
            threads=checks.threads(given["threads"]),
            seed=checks.seed(given["seed"]),
        )

    def steps(self, batches: int, words: int) -> int:
        if self.epochs:
            return self.epochs * batches
        return max(FEWEST_STEPS, round(batches * min(EPOCHS, MOST_WORDS / words)))
