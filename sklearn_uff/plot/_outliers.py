"""How outlying each sample is."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._utils.checks import check_number
from .._utils.ranking import best_first
from .._utils.typing import FloatArray
from ._canvas import (
    GREY,
    RED_FIRST,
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
from ._names import literal, short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

_MOST_TICKS = 24
#: A dead sample scores a million, which would flatten the others onto the axis.
_TOP_OVER_CUT = 5


class OutlierDisplay:
    """How outlying each sample is, with the cut and the reasons for flagging.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    degrees : ndarray of shape (n_samples,)
        The outlier degrees, or other scores where higher is more outlying.
    threshold : float
        The cut on them.
    sample_names : array-like of shape (n_samples,), default=None
        By default the row numbers, from 0.
    reasons : array-like of str, of shape (n_samples,), default=None
        Why each sample is flagged, or "". By default those above the cut are.
    ylabel : str, default="Outlier degree"
        The name of the scores.

    Attributes
    ----------
    points_ : list of matplotlib Line2D
        The flagged samples, for each reason, and then the others.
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
    >>> X = load_srbct().data
    >>> X[3] /= 10
    >>> display = OutlierDisplay.from_estimator(UDOOutlierDetector().fit(X))
    >>> display.points_[0].get_label()
    'Dim (1)'
    """

    def __init__(
        self,
        *,
        degrees: FloatArray,
        threshold: float,
        sample_names: ArrayLike | None = None,
        reasons: ArrayLike | None = None,
        ylabel: str = "Outlier degree",
    ) -> None:
        self.degrees = degrees
        self.threshold = threshold
        self.sample_names = sample_names
        self.reasons = reasons
        self.ylabel = ylabel

    @classmethod
    def from_estimator(
        cls,
        detector: Any,
        *,
        sample_names: ArrayLike | None = None,
        reasons: ArrayLike | None = None,
        **options: Any,
    ) -> Self:
        """Plot the samples that a detector was fitted on, by the score that it cut.

        That is the outlier degree if its `n_std` is a number. Otherwise it is the worst
        of its checks, in robust standard deviations, drawn up to five times the cut.

        Parameters
        ----------
        detector : UDOOutlierDetector
            A fitted detector.
        sample_names : array-like of shape (n_samples,), default=None
            By default the row numbers, from 0.
        reasons : array-like of str, of shape (n_samples,), default=None
            By default the detector's. Give them to add checks of your own.
        **options
            Passed to :meth:`plot`.

        Returns
        -------
        OutlierDisplay
        """
        require_fitted(detector, "outlier_degree_", "UDOOutlierDetector")
        degrees, threshold = detector.outlier_degree_, detector.threshold_
        ylabel = "Outlier degree"
        if detector.n_std == "auto":
            degrees, threshold = -detector.scores_, -detector.offset_
            ylabel = "Outlier score (robust SDs)"
            if degrees.max() > (top := _TOP_OVER_CUT * max(threshold, 3.0)):
                degrees = np.minimum(degrees, top)
                ylabel = f"Outlier score (robust SDs, up to {top:.0f})"
        return cls(
            degrees=degrees,
            threshold=threshold,
            sample_names=sample_names,
            reasons=detector.reasons_ if reasons is None else reasons,
            ylabel=ylabel,
        ).plot(**options)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        against: ArrayLike | None = None,
        xlabel: str = "",
        n_labels: int = 5,
    ) -> Self:
        """Draw the samples.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        against : array-like of shape (n_samples,), default=None
            Values for the horizontal axis, such as each sample's total or missing
            rate. By default the samples are in order.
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
        reasons = np.where(self.degrees > self.threshold, "flagged", "")
        if self.reasons is not None:
            reasons = one_each("reasons", self.reasons, count).astype(str)
        flagged = reasons != ""

        ax = new_axes() if ax is None else ax
        kinds = np.unique(reasons[flagged]).tolist() or ["flagged"]
        groups = [
            (literal(kind.capitalize()), reasons == kind, color)
            for kind, color in zip(kinds, cycle(RED_FIRST))
        ]
        groups.append(("Not flagged", ~flagged, GREY))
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
        finish(ax, "Sample" if against is None else xlabel, self.ylabel)
        add_legend(ax, "above", ncols=4 if len(groups) <= 3 else 3)
        order = best_first(self.degrees)
        named = list(order[flagged[order]][:n_labels])
        if against is not None and n_labels:
            named = list(dict.fromkeys([*named, x.argmin(), x.argmax()]))
        self.texts_ = label_points(
            ax, x[named], self.degrees[named], short_names(names, named)
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self
