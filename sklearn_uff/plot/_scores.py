"""Features in the order of their scores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse, special
from sklearn.utils.sparsefuncs import mean_variance_axis

from .._utils.checks import check_number
from .._utils.ranking import best_first, ranks_of
from .._utils.typing import BoolArray, FloatArray, MatrixLike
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
from ._inputs import as_matrix, names_of_features, require_fitted
from ._labels import label_points
from ._names import short_names

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike


def _stretch_ends(ax: Axes, count: int) -> None:
    """Put ranks on a logit scale, where the few features at either end have room."""

    def forward(rank: Any) -> Any:
        return special.logit(np.clip(rank / (count + 1), 1e-12, 1 - 1e-12))

    def inverse(position: Any) -> Any:
        return special.expit(position) * (count + 1)

    ax.set_xscale("function", functions=(forward, inverse))
    ticks = [10**power for power in range(10) if 10**power <= 0.6 * count]
    texts = [f"{tick // 1000}k" if tick >= 1000 else str(tick) for tick in ticks]
    ax.set_xticks([*ticks, count], [*texts, f"{count:,}"])
    ax.set_xlim(0.7, count + 0.3)


def _draw_by_rank(
    ax: Axes, display: Any, values: FloatArray, stretch: bool
) -> list[Any]:
    """Draw one value per feature against its rank, coloured by its group."""
    ranks = ranks_of(best_first(display.scores))
    negative = ~display.selected & (display.scores < display.lower_threshold)
    groups = [
        ("Selected", display.selected, RED, 2.2),
        ("Neutral", ~display.selected & ~negative, GREY, 2.0),
        ("Negative", negative, BLUE, 2.1),
    ]
    if stretch:
        _stretch_ends(ax, ranks.size)
    return [
        draw_points(
            ax,
            ranks[members],
            values[members],
            ranks.size,
            color=color,
            zorder=layer,
            label=f"{name} ({members.sum():,})",
        )
        for name, members, color, layer in groups
        if members.any()
    ]


def _rank_label(stretch: bool) -> str:
    return "Rank by score" + (" (both ends stretched)" if stretch else "")


class ScoreDisplay:
    """The sorted scores of the features, with the cuts between their groups.

    A selection is clear-cut when the curve is flat between two steep ends.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    scores : ndarray of shape (n_features,)
        The score of each feature.
    selected : ndarray of shape (n_features,)
        The mask of the selected features.
    threshold, lower_threshold : float, default=nan
        The mean score plus and minus one standard deviation.
    selection_threshold : float, default=nan
        The cut that made the selection; it is drawn if it is not `threshold`.
    feature_names : array-like of shape (n_features,), default=None
        Names for the best features.

    Attributes
    ----------
    points_ : list of matplotlib Line2D
        The points of each group.
    cuts_ : list of matplotlib Line2D
        The thresholds.
    texts_ : list of matplotlib Text
        The names.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_uff import UFFSelector
    >>> from sklearn_uff.datasets import load_srbct
    >>> from sklearn_uff.plot import ScoreDisplay
    >>> display = ScoreDisplay.from_estimator(UFFSelector().fit(load_srbct().data))
    >>> display.points_[0].get_label()
    'Selected (88)'
    """

    def __init__(
        self,
        *,
        scores: FloatArray,
        selected: BoolArray,
        threshold: float = np.nan,
        lower_threshold: float = np.nan,
        selection_threshold: float = np.nan,
        feature_names: ArrayLike | None = None,
    ) -> None:
        self.scores = scores
        self.selected = selected
        self.threshold = threshold
        self.lower_threshold = lower_threshold
        self.selection_threshold = selection_threshold
        self.feature_names = feature_names

    @classmethod
    def from_estimator(
        cls, selector: Any, *, feature_names: ArrayLike | None = None, **options: Any
    ) -> Self:
        """Plot the scores of a fitted selector.

        Parameters
        ----------
        selector : estimator
            A fitted ``UFFSelector``, or another selector with ``scores_``.
        feature_names : array-like of shape (n_features,), default=None
            By default the names that the selector saw, if any.
        **options
            Passed to :meth:`plot`.

        Returns
        -------
        ScoreDisplay
        """
        require_fitted(selector, "scores_", "UFFSelector")
        return cls(
            scores=selector.scores_,
            selected=selector.get_support(),
            threshold=getattr(selector, "threshold_", np.nan),
            lower_threshold=getattr(selector, "lower_threshold_", np.nan),
            selection_threshold=getattr(selector, "selection_threshold_", np.nan),
            feature_names=names_of_features(
                feature_names, selector, selector.n_features_in_
            ),
        ).plot(**options)

    def plot(
        self, ax: Axes | None = None, *, n_labels: int = 5, stretch: bool = True
    ) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        n_labels : int, default=5
            How many of the best features to name, as far as there is room.
        stretch : bool, default=True
            Put the ranks on a logit scale. False gives the papers' linear one.

        Returns
        -------
        ScoreDisplay
        """
        check_number("n_labels", n_labels, integer=True, at_least=0)
        ax = new_axes() if ax is None else ax
        self.points_ = _draw_by_rank(ax, self, self.scores, stretch)
        cuts = [(self.threshold, "Mean ± SD", "--"), (self.lower_threshold, None, "--")]
        if self.selection_threshold != self.threshold:
            cuts.append((self.selection_threshold, "Cut used", ":"))
        self.cuts_ = [draw_cut(ax, *cut) for cut in cuts if np.isfinite(cut[0])]
        finish(ax, _rank_label(stretch), "Score")
        top, bottom = np.nanmax(self.scores), np.nanmin(self.scores)
        add_legend(ax, "upper right" if top > -bottom else "lower left")
        ax.margins(y=0.1)
        names = names_of_features(self.feature_names, None, self.scores.size)
        best = best_first(self.scores)[:n_labels]
        self.texts_ = label_points(
            ax, np.arange(best.size) + 1, self.scores[best], short_names(names, best)
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self


class MomentsDisplay:
    """The mean and the variance of each feature, in the order of the scores.

    On a linear scale both ends vary much. A variance filter keeps both; UFF keeps one.
    A panel whose values span a wide range is logarithmic, and leaves out zeros.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    means, variances, scores : ndarray of shape (n_features,)
        One value per feature.
    selected : ndarray of shape (n_features,)
        The mask of the selected features.
    lower_threshold : float, default=nan
        The score below which a feature is in the negative group.

    Attributes
    ----------
    points_ : list of list of matplotlib Line2D
        The points of each group, for each panel.
    ax_ : sequence of two matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_uff import UFFSelector
    >>> from sklearn_uff.datasets import load_srbct
    >>> from sklearn_uff.plot import MomentsDisplay
    >>> X = load_srbct().data
    >>> display = MomentsDisplay.from_estimator(UFFSelector().fit(X), X)
    >>> [ax.get_ylabel() for ax in display.ax_]
    ['Mean', 'Variance']
    """

    def __init__(
        self,
        *,
        means: FloatArray,
        variances: FloatArray,
        scores: FloatArray,
        selected: BoolArray,
        lower_threshold: float = np.nan,
    ) -> None:
        self.means = means
        self.variances = variances
        self.scores = scores
        self.selected = selected
        self.lower_threshold = lower_threshold

    @classmethod
    def from_estimator(cls, selector: Any, X: MatrixLike, **options: Any) -> Self:
        """Plot the moments of the features that a selector has ranked.

        Parameters
        ----------
        selector : estimator
            A fitted ``UFFSelector``, or another selector with ``scores_``.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data that it was fitted on.
        **options
            Passed to :meth:`plot`.

        Returns
        -------
        MomentsDisplay
        """
        require_fitted(selector, "scores_", "UFFSelector")
        X = as_matrix(X, selector)
        if sparse.issparse(X):
            means, variances = mean_variance_axis(X, axis=0)
        else:
            means, variances = X.mean(axis=0), X.var(axis=0)
        return cls(
            means=means,
            variances=variances,
            scores=selector.scores_,
            selected=selector.get_support(),
            lower_threshold=getattr(selector, "lower_threshold_", np.nan),
        ).plot(**options)

    def plot(self, ax: Sequence[Axes] | None = None, *, stretch: bool = True) -> Self:
        """Draw the two panels.

        Parameters
        ----------
        ax : sequence of two matplotlib Axes, default=None
            Where to draw the means and the variances; by default a new figure.
        stretch : bool, default=True
            Put the ranks on a logit scale. False gives the papers' linear one.

        Returns
        -------
        MomentsDisplay
        """
        if ax is not None and np.array(ax).shape != (2,):
            raise ValueError(
                "`ax` must hold two axes: for the means and the variances."
            )
        top, bottom = self.ax_ = new_axes(2, (6.4, 4.8)) if ax is None else ax
        self.points_ = [
            _draw_by_rank(top, self, self.means, stretch),
            _draw_by_rank(bottom, self, self.variances, stretch),
        ]
        for panel, values in (top, self.means), (bottom, self.variances):
            positive = values[values > 0]
            spread = positive.max() / np.median(positive) if positive.size else 0
            if values.min() >= 0 and spread > 50:
                panel.set_yscale("log", nonpositive="mask")
        finish(top, "", "Mean")
        finish(bottom, _rank_label(stretch), "Variance")
        add_legend(top, "above")
        self.figure_ = top.figure
        return self
