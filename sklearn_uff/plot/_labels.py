"""Names beside points, where they cover nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._canvas import INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

#: Where a name may stand, in points from its dot, best first.
_OFFSETS = [(6, 1), (-6, 1), (4, 7), (-4, 7), (4, -7), (-4, -7), (0, 9), (0, -9)]


def label_points(ax: Axes, x: ArrayLike, y: ArrayLike, names: list[str]) -> list[Any]:
    """Name points in order of importance, leaving out those that find no room."""
    ax.autoscale_view()
    pixels = ax.figure.dpi / 72
    dots, taken = [np.empty((0, 2))], []
    for line in ax.lines:
        if line.get_marker() == "None":
            taken.append(line.get_window_extent().padded(pixels))
        else:
            dots.append(ax.transData.transform(line.get_xydata()))
    points = np.concatenate(dots)

    def is_free(box: Any, own: ArrayLike) -> bool:
        # A name is read as belonging to the nearest dot.
        spots = np.vstack([ax.transData.transform(own), points])
        gaps = np.hypot(*(spots - spots.clip(box.min, box.max)).T)
        return (
            np.nanmin(gaps) >= gaps[0] - 1e-6
            and ax.bbox.padded(2 * pixels).count_contains(box.corners()) == 4
            and not box.count_overlaps(taken)
        )

    texts = []
    for name, point in zip(names, np.column_stack([x, y]), strict=True):
        text = ax.annotate(
            name,
            tuple(point),
            (0, 0),
            textcoords="offset points",
            va="center",
            fontsize="x-small",
            color=INK,
            in_layout=False,
        )
        for dx, dy in _OFFSETS:
            text.set(position=(dx, dy), ha=["center", "left", "right"][np.sign(dx)])
            if is_free(box := text.get_window_extent(), point):
                taken.append(box.padded(pixels))
                texts.append(text)
                break
        else:
            text.remove()
    return texts
