"""The options of `sparsify`, validated once."""

from dataclasses import dataclass, replace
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

SURPLUS = 2.5  # Codes are found with this many times the values that they may keep, and then cut.
DIM_PER_VALUE = 50
WORDS_PER_DIMENSION = 10
MAX_CHOSEN_DIM = 3000


def dim_for(nonzeros: int, words: int) -> int:
    """The default width under `nonzeros`. Wide codes lose less, as long as each dimension has words to learn from."""
    return min(MAX_CHOSEN_DIM, max(2 * nonzeros, min(DIM_PER_VALUE * nonzeros, words // WORDS_PER_DIMENSION)))


@dataclass(frozen=True)
class CodingOptions:
    method: str
    preset: str
    preset_version: int
    dim: int
    sparsity: float | None  # It is None when `l1` is fixed, or `nonzeros` is given.
    l1: float | None
    ridge: float
    power: float
    nonnegative: bool
    binary: bool
    epochs: int | None
    threads: int
    seed: int
    nonzeros: int | None = None
    tau: float | None = None  # If set, ½τ‖D‖² is added to the objective, and the atoms may have any length.

    @classmethod
    def resolve(cls, method: str | None, preset: str | None, width: int | None, **given: Any) -> Self:
        """`width` is the input's number of dimensions, or None to check what can be checked before it is read."""
        method = checks.choice("method", DEFAULT_METHOD if method is None else method, METHODS)
        preset = checks.choice("preset", "quality" if preset is None else preset, PRESETS)
        sparsity, l1 = checks.penalty(given["sparsity"], given["l1"])
        nonzeros = checks.nonzeros(given.get("nonzeros"), sparsity, l1)
        tau = None if given.get("tau") is None else checks.real("tau", given["tau"], positive=True, below=1)
        dim = None if given["dim"] is None else checks.whole("dim", given["dim"], 1, 2**16)
        binary = bool(given["binary"])
        asked = given["nonnegative"]
        nonnegative = binary or method == "nnse" or bool(asked)
        if nonnegative and asked is not None and not asked:
            raise OptionError(
                "binary codes cannot be signed" if binary else "signed codes need the method sc or rotate"
            )
        if method == "rotate":
            if tau:
                raise OptionError("a rotation has no dictionary for `tau` to penalise; choose nnse or sc")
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
            sparsity=0.9 if sparsity is None and l1 is None and not nonzeros else sparsity,
            l1=l1,
            ridge=ridge,
            power=power,
            nonnegative=nonnegative,
            binary=binary,
            epochs=None if given["epochs"] is None else checks.whole("epochs", given["epochs"], 1, 100_000),
            threads=checks.threads(given["threads"]),
            seed=checks.seed(given["seed"]),
            nonzeros=nonzeros,
            tau=tau,
        )

    def aiming_at(self, values: float) -> Self:
        """The same options, for codes with so many values on average, but at most half of the dimensions."""
        return replace(self, sparsity=max(0.5, 1 - values / self.dim))

    def steps(self, batches: int, words: int) -> int:
        if self.epochs:
            return self.epochs * batches
        return max(FEWEST_STEPS, round(batches * min(EPOCHS, MOST_WORDS / words)))
