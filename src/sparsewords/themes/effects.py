"""The results of `compare` and `trend`, and how they are put in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from sparsewords._core.display import Item, Results
from sparsewords.text.metadata import Label

LEVEL = 0.05  # A result counts as a finding if its q is below this.
LEAST_SHOWN = 0.0001  # Further out, a p-value depends on assumptions more than on the data.


class Pair(NamedTuple):
    """Two groups that differ. `p` and the 95% interval are corrected for the number of pairs."""

    higher: Label
    lower: Label
    difference: float
    interval: tuple[float, float]
    p: float


@dataclass(frozen=True)
class Comparison:
    theme: int
    name: str
    summary: str  # This says the effect, its interval and the verdict, in a sentence for a paper.
    effect: float  # This is the difference between the two groups that differ most clearly, or else the slope.
    between: tuple[Label, Label] | None  # These are those groups, the higher first.
    effect_interval: tuple[float, float] | None  # With too few units, there is none.
    detectable: float | None  # An effect of this size would have been found four times in five.
    p: float  # This is the chance of differences as large as these, if the groups were alike.
    q: float  # This is p, corrected for the number of themes.
    means: dict[Label, float]  # This is each group's mean share of the theme, with any adjusting columns held fixed.
    intervals: dict[Label, tuple[float, float] | None]  # These are 95% intervals. A group of one has none.
    sizes: dict[Label, int]  # Each group has so many units.
    pairs: list[Pair]  # These differ, the clearest first.
    unit: str  # This is the column whose values are the independent units, or "document".
    units: int


@dataclass(frozen=True)
class Trend(Comparison):
    """A comparison along times or numbers. `p` and `q` ask whether the share changes in any way."""

    slope: float  # The share rises by this much in a year, or in one unit of the column.
    slope_p: float  # These two ask only whether it rises or falls overall.
    slope_q: float
    starts: dict[Label, float]  # Each period starts at this time.
    peak: Label  # The share is highest in this period, of those with more than one unit.


@dataclass(frozen=True)
class Curves(Comparison):
    """A comparison of groups at the same times. `p` and `q` ask whether their curves differ, in height or in shape."""

    curves: dict[Label, Trend]


Result = TypeVar("Result", bound=Comparison)


class Answers(Results[Item]):
    """`unit` is the column whose values are the independent units, or "document". `method` says so in a line."""

    def __init__(self, results: Iterable[Item] = (), unit: str = "", method: str = "") -> None:
        super().__init__(results)
        self.unit = unit
        self.method = method


class Comparisons(Answers[Result]):
    """A list with one result for each theme, in the order of the themes. It has their `unit`, and the `method`."""

    def rows(self) -> list[dict[str, Any]]:
        """A row for each theme and group, which is the shape that pandas, R and plotting libraries like best."""
        return [row for result in self for row in _rows(result)]


def _rows(result: Comparison) -> Iterable[dict[str, Any]]:
    low, high = result.effect_interval or (None, None)
    tests = {name: getattr(result, name) for name in ("p", "q", "slope", "slope_p", "slope_q") if hasattr(result, name)}
    tests |= {"effect": result.effect, "effect_low": low, "effect_high": high, "unit": result.unit}
    tests |= dict(zip(("higher", "lower"), result.between or (), strict=False))
    parts: list[tuple[dict[str, Any], Comparison, Label]] = [
        ({"group": group}, result, group) for group in result.means
    ]
    if isinstance(result, Curves):  # A group that lies in one period has no curve, and only its mean.
        parts = [
            ({"group": group, "period": None}, result, group) for group in result.means if group not in result.curves
        ]
        parts += [
            ({"group": group, "period": period}, own, period)
            for group, own in result.curves.items()
            for period in own.means
        ]
    for place, own, group in parts:
        low, high = own.intervals[group] or (None, None)
        share = {"size": own.sizes[group], "mean": own.means[group], "low": low, "high": high}
        start = {"start": getattr(own, "starts", {}).get(group)} if isinstance(result, Trend | Curves) else {}
        yield {"theme": result.theme, "name": result.name, **place, **share, **tests, **start}


def clearest_first(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: result.p)


def chance(name: str, value: float) -> str:
    """Such as "q = 0.03" or "p < 0.0001"."""
    return f"{name} < {LEAST_SHOWN:.4f}" if value < LEAST_SHOWN else f"{name} = {value:.{4 if value < 0.01 else 3}f}"


def points(share: float) -> str:
    """A share in percentage points, to two digits or more."""
    size = abs(100 * share)
    return f"{100 * share:.1f}" if size >= 1 or not size else f"{100 * share:#.2g}"


def with_interval(words: str, interval: tuple[float, float] | None, per: float = 1) -> str:
    return f"{words} (95% interval {points(per * interval[0])} to {points(per * interval[1])})" if interval else words


def verdict(finding: str, lack: str, q: float, detectable: float | None) -> str:
    """Where nothing was found, it says what could have been."""
    if q < LEVEL:
        return f"{finding} ({chance('q', q)})."
    if detectable is None:
        return "There are too few units for a test."
    return f"{lack} ({chance('q', q)}); one of {points(detectable)} points would probably have been found."
