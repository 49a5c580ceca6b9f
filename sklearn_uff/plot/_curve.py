"""Quality against the number of features kept."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._utils.typing import MatrixLike, Table
from ..metrics import selection_curve
from ._canvas import (
    GREY,
    MARKERS,
    RED_FIRST,
    add_legend,
    draw_curve,
    draw_cut,
    finish,
    log_ticks,
    new_axes,
)
from ._names import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SelectionCurveDisplay:
    """The quality of the best-scoring features against their number, by scorer.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    curve : dict of arrays
        A result of :func:`sklearn_uff.metrics.selection_curve`.

    Attributes
    ----------
    lines_ : dict of matplotlib Line2D
        The curves by scorer, with ``"random"`` and ``"all"``.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_uff.datasets import make_expression
    >>> from sklearn_uff.plot import SelectionCurveDisplay
    >>> data = make_expression(20, 200, random_state=0)
    >>> display = SelectionCurveDisplay.from_data(
    ...     data.data, data.target, sizes=[10, 30], n_repeats=2, random_state=0
    ... )
    >>> list(display.lines_)
    ['uff', 'variance', 'random', 'all']
    """

    def __init__(self, *, curve: Table) -> None:
        self.curve = curve

    @classmethod
    def from_data(
        cls,
        X: MatrixLike,
        y: Any = None,
        *,
        ax: Axes | None = None,
        ylabel: str | None = None,
        **options: Any,
    ) -> Self:
        """Compute the curves and plot them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data, without gaps.
        y : array-like of shape (n_samples,), default=None
            The labels that the quality is judged by.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        ylabel : str, default=None
            The name of the quality.
        **options
            Passed to :func:`sklearn_uff.metrics.selection_curve`.

        Returns
        -------
        SelectionCurveDisplay
        """
        own = options.get("quality_func") is not None
        ylabel = ylabel or ("Quality" if own else "Adjusted Rand index of k-means")
        return cls(curve=selection_curve(X, y, **options)).plot(ax, ylabel=ylabel)

    def plot(self, ax: Axes | None = None, *, ylabel: str = "Quality") -> Self:
        """Draw the curves, with a band of one standard deviation over the repeats.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        ylabel : str, default="Quality"
            The name of the quality.

        Returns
        -------
        SelectionCurveDisplay
        """
        scorers, sizes, means, spreads = (
            np.asarray(self.curve[column])
            for column in ("scorer", "n_features", "mean_quality", "std_quality")
        )
        ax = new_axes() if ax is None else ax
        self.lines_ = {}
        styles = zip(cycle(RED_FIRST), cycle(MARKERS))
        for name in dict.fromkeys(scorers.tolist()):
            rows = scorers == name
            mean, spread = means[rows], spreads[rows]
            if name == "all":
                line = draw_cut(ax, mean[0], f"all {sizes[rows][0]:,} features")
            else:
                color, marker = (GREY, ".") if name == "random" else next(styles)
                curve = sizes[rows], mean, mean - spread, mean + spread
                style = {"color": color, "marker": marker, "label": literal(name)}
                line = draw_curve(ax, *curve, **style)
            self.lines_[name] = line
        log_ticks(ax, sizes[scorers != "all"], "{:,}")
        finish(ax, "Features kept", ylabel)
        add_legend(ax, "above")
        self.ax_, self.figure_ = ax, ax.figure
        return self
