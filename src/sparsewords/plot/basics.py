"""What all figures share."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from sparsewords._core.errors import OptionError, import_extra, plural, warn

Figure = Any
PRINT_DPI = 300


@cache
def _characters_of(path: str) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    return frozenset(get_font(path).get_charmap())


def literal(*texts: object) -> dict[str, Any]:
    """How to draw users' text: with fonts that have its characters, and with no formula between two dollar signs."""
    from matplotlib import font_manager, rcParams

    usual = font_manager.findfont(font_manager.FontProperties())
    missing = {ord(sign) for text in texts for sign in str(text) if sign.isprintable()} - _characters_of(usual)
    families = list(rcParams["font.family"])
    fonts = [font for font in font_manager.fontManager.ttflist if not font.name.startswith("Last Resort")]
    while missing:
        best = max(fonts, key=lambda font: len(missing & _characters_of(font.fname)))
        if missing.isdisjoint(_characters_of(best.fname)):
            warn(f"no installed font has the character {chr(min(missing))}; install one that does, such as Noto Sans")
            break
        families.append(best.name)
        missing -= _characters_of(best.fname)
    return {"parse_math": False, "fontfamily": families}


def new_figure(
    panels: int, ax: Any, width: float = 4.5, height: float = 3.2, columns: int | None = None
) -> tuple[Figure, Any]:
    """The caller's panels, or else a new figure with panels of that size, in one row unless `columns` is given."""
    if ax is not None:
        axes = list(np.ravel(ax))
        if len(axes) != panels:
            raise OptionError(f"this figure has {plural(panels, 'panel')}, and `ax` has {len(axes)}")
        return axes[0].figure, axes
    columns = min(panels, columns or panels)
    rows = -(-panels // columns)
    size = (columns * width, rows * height)
    figure = import_extra("matplotlib.figure", "plot", "plotting").Figure(size, dpi=PRINT_DPI, layout="constrained")
    axes = [figure.add_subplot(rows, columns, panel + 1) for panel in range(panels)]
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def add_legend(axis: Any, handles: Sequence[Any], names: Iterable[object], **place: Any) -> None:
    for text in axis.legend(handles, list(map(str, names)), frameon=False, **place).get_texts():
        text.set(**literal(text.get_text()))


def curves(lines: Mapping[str, Mapping[float, float]], *, xlabel: str = "", ylabel: str = "", ax: Any = None) -> Figure:
    """Draw `lines`, each a name with its points as {x: y}, on axes that are called `xlabel` and `ylabel`.

    It is drawn on `ax`, if that gives Matplotlib's axes for each panel.
    """
    figure, (axis,) = new_figure(1, ax, 5.5)
    add_legend(axis, [axis.plot(list(points), list(points.values()), "o-")[0] for points in lines.values()], lines)
    axis.set_xlabel(xlabel, **literal(xlabel))
    axis.set_ylabel(ylabel, **literal(ylabel))
    return figure
