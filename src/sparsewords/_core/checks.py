"""Checks on options, with messages that name the option.

Throughout the library, a message puts an option's Python name in backticks. The command turns that into its flag.
"""

import math
from collections.abc import Collection
from numbers import Integral, Real

from sparsewords._core.errors import OptionError
from sparsewords._core.machine import cores

MAX_L1 = 1e12  # A larger penalty could overflow single precision.


def whole(name: str, value: object, least: int, most: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise OptionError(f"`{name}` must be a whole number from {least} to {most:,}; got {value!r}")
    return int(value)


def real(name: str, value: object, *, below: float = math.inf, positive: bool = False) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not 0 <= float(value) < below
        or (positive and value == 0)
    ):
        bounds = ("above 0" if positive else "at least 0") + (f" and below {below:g}" if below < math.inf else "")
        raise OptionError(f"`{name}` must be a number {bounds}; got {value!r}")
    return float(value)


def choice(name: str, value: object, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise OptionError(f"`{name}` must be one of {', '.join(known)}; got {value!r}")
    return value


def penalty(sparsity: object, l1: object) -> tuple[float | None, float | None]:
    """A target sparsity or a fixed λ, but not both."""
    if sparsity is not None and l1 is not None:
        raise OptionError("give `sparsity` or `l1`, not both: the second fixes the penalty that the first would steer")
    if l1 is not None:
        return None, real("l1", l1, below=MAX_L1)
    return None if sparsity is None else real("sparsity", sparsity, below=1), None


def threads(value: object) -> int:
    """None stands for all cores."""
    return cores() if value is None else whole("threads", value, 1, 1024)


def seed(value: object) -> int:
    return whole("seed", value, 0, 2**63 - 1)


def nonzeros(value: object, sparsity: float | None, l1: float | None) -> int | None:
    """The most values that a word may have, which is given in place of a penalty."""
    if value is None:
        return None
    if sparsity is not None or l1 is not None:
        raise OptionError("`nonzeros` decides the zeros by itself; give it without `sparsity` and `l1`")
    return whole("nonzeros", value, 1, 1000)
