"""What all figures share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sparsewords._core.errors import OptionError, import_extra, plural

Figure = Any
PRINT_DPI = 300
LITERAL = {"parse_math": False}  # Otherwise two dollar signs in a user's text would start a formula.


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
        text.set(**LITERAL)


def curves(lines: Mapping[str, Mapping[float, float]], *, xlabel: str = "", ylabel: str = "", ax: Any = None) -> Figure:
    """Draw `lines`, each a name with its points as {x: y}, on axes that are called `xlabel` and `ylabel`.

    It is drawn on `ax`, if that gives Matplotlib's axes for each panel.
    """
    figure, (axis,) = new_figure(1, ax, 5.5)
    add_legend(axis, [axis.plot(list(points), list(points.values()), "o-")[0] for points in lines.values()], lines)
    axis.set_xlabel(xlabel, **LITERAL)
    axis.set_ylabel(ylabel, **LITERAL)
    return figure
