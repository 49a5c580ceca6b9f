"""The outlier degree of each sample."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._utils.checks import check_number
from .._utils.ranking import best_first
from .._utils.typing import FloatArray
from ._canvas import (
    GREY,
    RED,
    add_legend,
    draw_cut,
    draw_points,
    draw_stems,
    finish,
    name_ticks,
    new_axes,
)
from ._inputs import one_each, require_fitted
from ._labels import label_points
from ._names import short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

_MOST_TICKS = 24


class OutlierDisplay:
    """The outlier degree of each sample, with the cut.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    degrees : ndarray of shape (n_samples,)
        The degrees; higher is more outlying.
    threshold : float
        Samples above it are flagged.
    sample_names : array-like of shape (n_samples,), default=None
        By default the row numbers, from 0.

    Attributes
    ----------
    points_ : list of matplotlib Line2D
        The flagged samples and the others.
    cut_ : matplotlib Line2D
        The threshold.
    texts_ : list of matplotlib Text
        The names beside the points.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_uff import UDOOutlierDetector
    >>> from sklearn_uff.datasets import load_srbct
    >>> from sklearn_uff.plot import OutlierDisplay
    >>> detector = UDOOutlierDetector(contamination=0.05).fit(load_srbct().data)
    >>> OutlierDisplay.from_estimator(detector).ax_.get_ylabel()
    'Outlier degree'
    """

    def __init__(
        self,
        *,
        degrees: FloatArray,
        threshold: float,
        sample_names: ArrayLike | None = None,
    ) -> None:
        self.degrees = degrees
        self.threshold = threshold
        self.sample_names = sample_names

    @classmethod
    def from_estimator(
        cls, detector: Any, *, sample_names: ArrayLike | None = None, **options: Any
    ) -> Self:
        """Plot the degrees of the samples that a detector was fitted on.

        Parameters
        ----------
        detector : UDOOutlierDetector
            A fitted detector.
        sample_names : array-like of shape (n_samples,), default=None
            By default the row numbers, from 0.
        **options
            Passed to :meth:`plot`.

        Returns
        -------
        OutlierDisplay
        """
        require_fitted(detector, "outlier_degree_", "UDOOutlierDetector")
        return cls(
            degrees=detector.outlier_degree_,
            threshold=detector.threshold_,
            sample_names=sample_names,
        ).plot(**options)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        against: ArrayLike | None = None,
        xlabel: str = "",
        n_labels: int = 5,
    ) -> Self:
        """Draw the degrees.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        against : array-like of shape (n_samples,), default=None
            Values for the horizontal axis, such as each sample's total, which shows
            the dim samples that UDO misses. By default the samples are in order.
        xlabel : str, default=""
            The name of those values.
        n_labels : int, default=5
            How many flagged samples to name, as far as there is room. Up to 24
            samples in order are all named on the axis instead. The two extremes of
            `against` are named too.

        Returns
        -------
        OutlierDisplay
        """
        check_number("n_labels", n_labels, integer=True, at_least=0)
        count = self.degrees.size
        rows = np.arange(count)
        x = rows if against is None else one_each("against", against, count)
        given = rows if self.sample_names is None else self.sample_names
        names = one_each("sample_names", given, count)
        flagged = self.degrees > self.threshold

        ax = new_axes() if ax is None else ax
        groups = [("Flagged", flagged, RED), ("Not flagged", ~flagged, GREY)]
        draw = draw_stems if against is None else draw_points
        self.points_ = []
        for name, members, color in groups:
            at, degrees = x[members], self.degrees[members]
            label = f"{name} ({members.sum():,})"
            self.points_.append(draw(ax, at, degrees, count, color=color, label=label))
        self.cut_ = draw_cut(ax, self.threshold, "Cut")
        if against is None and count <= _MOST_TICKS:
            name_ticks(ax, rows, short_names(names))
            n_labels = 0
        ax.margins(y=0.08)
        finish(ax, "Sample" if against is None else xlabel, "Outlier degree")
        add_legend(ax, "above")
        named = list(best_first(self.degrees)[: min(n_labels, flagged.sum())])
        if against is not None and n_labels:
            named = list(dict.fromkeys([*named, x.argmin(), x.argmax()]))
        self.texts_ = label_points(
            ax, x[named], self.degrees[named], short_names(names, named)
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self
