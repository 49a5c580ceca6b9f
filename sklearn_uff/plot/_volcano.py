"""The size of each feature's change against its significance."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._utils.checks import check_number, check_option
from .._utils.ranking import best_first
from .._utils.typing import BoolArray, FloatArray
from ._canvas import (
    BLUE,
    GREY,
    RED,
    add_legend,
    draw_cut,
    draw_points,
    finish,
    new_axes,
)
from ._inputs import names_of_features, require_fitted
from ._labels import label_points
from ._names import short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike


class VolcanoDisplay:
    """Each feature's difference between the classes, against SAM's evidence for it.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    differences : ndarray of shape (n_features,)
        The second class's mean minus the first's; on log2 values, the log2 fold
        change. With more classes, the highest mean minus the lowest.
    statistics, q_values : ndarray of shape (n_features,)
        SAM's d, and the false discovery rate at which each feature is called.
    significant : ndarray of shape (n_features,)
        The mask of the features that are called.
    classes : array-like of shape (n_classes,)
        The names of the classes.
    fdr : float, default=nan
        The rate at which they are called.
    feature_names : array-like of shape (n_features,), default=None
        Names for the strongest features.

    Attributes
    ----------
    points_ : list of matplotlib Line2D
        The significant features, by the class in which they are higher if there are
        two, and then the others.
    texts_ : list of matplotlib Text
        The names.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff import SAMSelector
    >>> from sklearn_uff.plot import VolcanoDisplay
    >>> X = np.random.default_rng(1).normal(size=(20, 200))
    >>> X[10:, :20] += 4
    >>> sam = SAMSelector(random_state=0).fit(X, np.repeat(["normal", "tumour"], 10))
    >>> VolcanoDisplay.from_estimator(sam).ax_.get_xlabel()
    'Mean in tumour minus mean in normal'
    """

    def __init__(
        self,
        *,
        differences: FloatArray,
        statistics: FloatArray,
        q_values: FloatArray,
        significant: BoolArray,
        classes: ArrayLike,
        fdr: float = np.nan,
        feature_names: ArrayLike | None = None,
    ) -> None:
        self.differences = differences
        self.statistics = statistics
        self.q_values = q_values
        self.significant = significant
        self.classes = classes
        self.fdr = fdr
        self.feature_names = feature_names

    @classmethod
    def from_estimator(
        cls, selector: Any, *, feature_names: ArrayLike | None = None, **options: Any
    ) -> Self:
        """Plot the result of a fitted SAM.

        Parameters
        ----------
        selector : SAMSelector
            A fitted selector.
        feature_names : array-like of shape (n_features,), default=None
            By default the names that the selector saw, if any.
        **options
            Passed to :meth:`plot`.

        Returns
        -------
        VolcanoDisplay
        """
        require_fitted(selector, "mean_differences_", "SAMSelector")
        return cls(
            differences=selector.mean_differences_,
            statistics=selector.statistics_,
            q_values=selector.q_values_,
            significant=selector.significant_,
            classes=selector.classes_,
            fdr=selector.fdr,
            feature_names=names_of_features(
                feature_names, selector, selector.n_features_in_
            ),
        ).plot(**options)

    def plot(
        self, ax: Axes | None = None, *, height: str = "statistic", n_labels: int = 10
    ) -> Self:
        """Draw the features.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        height : {"statistic", "q_value"}, default="statistic"
            The size of SAM's d, or -log10 of the q-value. Permutations give all the
            strongest features one q-value, so the latter has a flat top.
        n_labels : int, default=10
            How many of the strongest significant features to name, as far as there
            is room.

        Returns
        -------
        VolcanoDisplay
        """
        check_option("height", height, ("statistic", "q_value"))
        check_number("n_labels", n_labels, integer=True, at_least=0)
        x, called, sizes = self.differences, self.significant, np.abs(self.statistics)
        y = sizes if height == "statistic" else -np.log10(self.q_values)
        classes = short_names(self.classes)
        groups = [("Significant", called, RED)]
        xlabel = "Highest minus lowest mean of a class"
        if len(classes) == 2:
            groups = [
                (f"Higher in {classes[0]}", called & (x < 0), BLUE),
                (f"Higher in {classes[1]}", called & (x >= 0), RED),
            ]
            xlabel = f"Mean in {classes[1]} minus mean in {classes[0]}"

        ax = new_axes() if ax is None else ax
        self.points_ = [
            draw_points(
                ax,
                x[members],
                y[members],
                x.size,
                color=color,
                zorder=2 if color == GREY else 2.1,
                label=f"{name} ({members.sum():,})",
            )
            for name, members, color in [*groups, ("Not significant", ~called, GREY)]
        ]
        if height == "q_value" and self.fdr > 0:
            draw_cut(ax, -np.log10(self.fdr), f"FDR {100 * self.fdr:g}%")
        ax.margins(0.08)
        ylabel = "Size of SAM's d" if height == "statistic" else "-log10 of the q-value"
        finish(ax, xlabel, ylabel)
        add_legend(ax, "above", ncols=2)
        names = names_of_features(self.feature_names, None, x.size)
        order = best_first(sizes)
        best = order[called[order]][:n_labels]
        self.texts_ = label_points(ax, x[best], y[best], short_names(names, best))
        self.ax_, self.figure_ = ax, ax.figure
        return self
