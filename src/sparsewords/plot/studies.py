"""Figures of a study's themes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from sparsewords._core.errors import InputError
from sparsewords._core.options import check_whole
from sparsewords.plot.basics import Figure, add_legend, literal, new_figure
from sparsewords.themes.effects import Comparison, Curves, Trend, chance, clearest_first
from sparsewords.themes.quality import STABLE
from sparsewords.themes.question import FEW_UNITS
from sparsewords.themes.shares import Theme
from sparsewords.themes.study import Study

USUAL_PANELS = 6
COLUMNS = 3
MOST_TICKS = 6
STYLES = ("o-", "s--", "D:", "v-.")
ROW_HEIGHT = 0.22


def themes(study: Study, *, topn: int = 30, ax: Any = None) -> Figure:
    """The share and the stability of the first `topn` themes of a `study`.

    It is drawn on `ax`, if that gives Matplotlib's axes for each panel.
    """
    if not isinstance(study, Study):
        raise InputError(f"expected a Study; got a {type(study).__name__}")
    shown = study.themes[: check_whole("topn", topn, 1)]
    figure, (sizes, stabilities) = new_figure(2, ax, height=1 + ROW_HEIGHT * len(shown))
    places = range(len(shown))
    sizes.barh(places, [100 * theme.share for theme in shown])
    sizes.set_yticks(
        places, [f"{theme.number} {theme.name}" for theme in shown], **literal(*(theme.name for theme in shown))
    )
    sizes.set(xlabel="% of the average document", ylim=(len(shown) - 0.5, -0.5))
    stabilities.barh(places, [theme.stability for theme in shown])
    stabilities.axvline(STABLE, color="black", linestyle=":")
    stabilities.set(xlabel="stability", xlim=(0, 1), ylim=sizes.get_ylim(), yticks=[])
    return figure


def _percentages(result: Comparison) -> tuple[Any, Any, float]:
    """The means, how far their intervals reach down and up, and a top for the axis that a tiny group cannot stretch."""
    means = 100 * np.array(list(result.means.values()))
    ends = 100 * np.array([interval or (np.nan, np.nan) for interval in result.intervals.values()])
    is_tiny = np.array(list(result.sizes.values())) < FEW_UNITS
    top = np.fmax(means, np.where(is_tiny, np.minimum(ends[:, 1], 2 * means.max()), ends[:, 1])).max()
    return means, np.abs(ends.T - means), 1.05 * float(top) or 1


def _over_time(axis: Any, trends: Mapping[Any, Trend], has_legend: bool = False) -> None:
    """Curves differ in their markers and lines too, so that they can be told apart in grey."""
    top = max(_percentages(trend)[2] for trend in trends.values())
    places = dict(sorted((start, str(label)) for trend in trends.values() for label, start in trend.starts.items()))
    dodge = 0.006 * (max(places) - min(places))
    lines = []
    for number, (trend, style) in enumerate(zip(trends.values(), cycle(STYLES))):
        means, reaches, _ = _percentages(trend)
        starts = np.array(list(trend.starts.values())) + dodge * (number - (len(trends) - 1) / 2)
        lines.append(axis.errorbar(starts, means, reaches, fmt=style, markersize=3, linewidth=1, elinewidth=0.6))
        is_lone = np.isnan(reaches[1])  # A point of one unit has no interval, and must not look exact.
        axis.plot(starts[is_lone], means[is_lone], "o", markersize=1.8, color="white", zorder=3)
        cut = starts[means + reaches[1] > top]
        axis.plot(cut, [top] * len(cut), "^", color=lines[-1][0].get_color(), clip_on=False, in_layout=False)
    every = -(-len(places) // MOST_TICKS)
    axis.set_xticks(list(places)[::every], list(places.values())[::every], rotation=30, ha="right")
    axis.set(ylabel="share of a document, %", ylim=(0, top))
    if has_legend:
        add_legend(axis, lines, trends, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))


def _by_group(axis: Any, result: Comparison) -> None:
    means, reaches, top = _percentages(result)
    places = range(len(means))
    axis.errorbar(means, places, xerr=reaches, fmt="o", markersize=4, elinewidth=0.8)
    axis.set_yticks(places, [f"{group} ({size:,})" for group, size in result.sizes.items()], **literal(*result.sizes))
    is_cut = means + reaches[1] > top
    axis.plot([top] * is_cut.sum(), np.flatnonzero(is_cut), ">C0", clip_on=False, in_layout=False)
    axis.set(xlabel="share of a document, %", xlim=(0, top), ylim=(len(means) - 0.5, -0.5))


def _result_for(results: Sequence[Comparison], theme: int | str | Theme) -> Comparison:
    wanted = theme.number if isinstance(theme, Theme) else theme
    for result in results:
        if wanted in (result.theme, result.name):
            return result
    raise InputError(f"the results have no theme with the number or the name {wanted!r}")


def shares(
    results: Sequence[Comparison], *, themes: Iterable[int | str | Theme] | None = None, ax: Any = None
) -> Figure:
    """The `results` of `Study.compare` or `Study.trend`, with their 95% intervals.

    There is a panel for each of the `themes`, given by number or name. By default they are the six that differ most
    clearly. An arrowhead shows that the wide interval of a tiny group runs past the axis, and a hollow point has
    only one unit.

    It is drawn on `ax`, if that gives Matplotlib's axes for each panel.
    """
    if not isinstance(results, Sequence) or not all(isinstance(result, Comparison) for result in results):
        raise InputError("expected the results of Study.compare or Study.trend")
    if themes is None:
        shown = clearest_first(results)[: USUAL_PANELS if ax is None else np.size(ax)]
    else:
        shown = [
            _result_for(results, theme) for theme in (themes if not isinstance(themes, int | str | Theme) else [themes])
        ]
    if not shown:
        raise InputError("there is no theme to draw")
    height = 3 if isinstance(shown[0], Trend | Curves) else 1.3 + ROW_HEIGHT * len(shown[0].means)
    figure, axes = new_figure(len(shown), ax, height=height, columns=COLUMNS)
    for axis, result in zip(axes, shown, strict=True):
        if isinstance(result, Curves) and result.curves:
            _over_time(axis, result.curves, has_legend=axis is axes[min(len(axes), COLUMNS) - 1])
        elif isinstance(result, Trend):
            _over_time(axis, {None: result})
        else:
            _by_group(axis, result)
        axis.set_title(
            f"{result.name.replace('_', ' ')} ({chance('q', result.q)})", fontsize=10, **literal(result.name)
        )
    return figure
