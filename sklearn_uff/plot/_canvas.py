"""What the displays share: axes, colours and legends."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._utils.optional import require
from .._utils.typing import BoolArray
from ._names import short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

# Okabe and Ito's colours, then Tol's: readers with colour blindness tell them apart.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99", "#000000", "#DDCC77"),
)
MARKERS = "os^Dv"
BLUE, RED = PALETTE[:2]
#: For series of which the first is the selection, or UFF.
RED_FIRST = (RED, BLUE, *PALETTE[2:])
GREY, INK = "#A6ABB1", "#3C4043"
#: Vector files hold a layer of more points than this as a picture, to stay small.
MANY_POINTS = 1000

_OUTSIDE: dict[str, dict[str, Any]] = {
    "above": {
        "loc": "lower right",
        "bbox_to_anchor": (1, 1.01),
        "ncols": 4,
        "columnspacing": 1.0,
        "handlelength": 1.4,
        "borderaxespad": 0,
    },
    "beside": {"loc": "upper left", "bbox_to_anchor": (1, 1)},
}


def new_axes(n_panels: int = 1, size: tuple[float, float] = (6.4, 4.0)) -> Any:
    """Return the axes of a new pyplot figure, stacked if there are several."""
    pyplot = require("matplotlib.pyplot", "app")
    return pyplot.subplots(n_panels, figsize=size, sharex=True, layout="constrained")[1]


def finish(ax: Axes, xlabel: str, ylabel: str) -> None:
    """Label the axes and drop the half of the frame that says nothing."""
    from ._powers import use_powers

    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    use_powers(ax.xaxis)
    use_powers(ax.yaxis)


def add_legend(ax: Axes, place: str, **options: Any) -> None:
    """Draw a legend "above" or "beside" the axes, or at a place inside them."""
    options = _OUTSIDE.get(place, {"loc": place}) | options
    ax.legend(frameon=False, fontsize="small", handletextpad=0.4, **options)


def name_ticks(ax: Axes, places: ArrayLike, texts: list[str]) -> None:
    """Write names under the horizontal axis, slanted unless they are very short."""
    slant: dict[str, Any] = {"rotation": 55, "ha": "right", "rotation_mode": "anchor"}
    short = max(map(len, texts)) <= 2
    ax.set_xticks(places, texts, fontsize="x-small", **({} if short else slant))


def log_ticks(ax: Axes, values: ArrayLike, pattern: str) -> None:
    """Make the horizontal axis logarithmic, with ticks at values that have room."""
    distinct = np.unique(values).tolist()
    ticks, least_ratio = distinct[:1], (distinct[-1] / distinct[0]) ** (1 / 10)
    for value in distinct[1:]:
        if value >= least_ratio * ticks[-1]:
            ticks.append(value)
    ax.set_xscale("log")
    ax.set_xticks(ticks, map(pattern.format, ticks))
    ax.minorticks_off()


def draw_curve(ax: Axes, x: Any, y: Any, low: Any, high: Any, **style: Any) -> Any:
    """Draw a line through points, inside a band."""
    ax.fill_between(x, low, high, color=style["color"], alpha=0.13, linewidth=0)
    return ax.plot(x, y, markersize=4.5, linewidth=1.4, **style)[0]


def draw_cut(ax: Axes, at: float, label: str | None, style: str = "--") -> Any:
    """Draw a threshold across the axes."""
    return ax.axhline(at, color=INK, linestyle=style, linewidth=0.8, label=label)


def draw_points(ax: Axes, x: ArrayLike, y: ArrayLike, total: int, **style: Any) -> Any:
    """Draw some of `total` points, at a size that suits so many."""
    size = float(np.clip(14 / total**0.2, 3, 7))
    style = {"marker": "o", "markersize": size, "markeredgewidth": 0, **style}
    return ax.plot(x, y, linestyle="", rasterized=np.size(x) > MANY_POINTS, **style)[0]


def draw_stems(ax: Axes, x: Any, y: Any, total: int, **style: Any) -> Any:
    """Draw points, on stems from zero while there is room for those."""
    if total <= 200:
        ax.vlines(x, 0, y, color=style["color"], linewidth=0.8, alpha=0.55)
    return draw_points(ax, x, y, total, **style)


def split_classes(labels: ArrayLike) -> list[tuple[str, BoolArray, str]]:
    """Return each class's name, members and colour; the rarest of many are pooled."""
    values = np.asarray(labels)
    if values.dtype == object:
        values = values.astype(str)
    classes, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    shown = np.sort(np.argsort(-counts, kind="stable")[: len(PALETTE)])
    names = short_names(classes, shown, width=28)
    groups = [
        (name, codes == code, color)
        for name, code, color in zip(names, shown, PALETTE, strict=False)
    ]
    if len(classes) > len(shown):
        groups.append(("other", ~np.isin(codes, shown), GREY))
    return groups
