"""How a selection holds up when samples or values are lost."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._utils.checks import check_number, check_option
from .._utils.typing import BoolArray, FloatArray, IntArray, Table
from ._canvas import (
    BLUE,
    GREY,
    MARKERS,
    PALETTE,
    RED,
    add_legend,
    draw_curve,
    draw_cut,
    draw_stems,
    finish,
    log_ticks,
    name_ticks,
    new_axes,
)
from ._inputs import names_of_features, require_fitted
from ._names import literal, short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

_ROUND_PERCENTS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50)
_MEASURES = {
    "similarity": "Share of the list selected again",
    "quality": "Quality",
    "nogueira": "Nogueira's stability index",
    "nrmse": "Imputation error (NRMSE)",
}


class StabilityDisplay:
    """How often each feature is selected under perturbation, most stable first.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    stability, ranks : ndarray of shape (n_features,)
        The share of the runs that selected each feature, and its rank from 1.
    baseline : ndarray of shape (n_features,)
        The mask of the features that are selected without perturbation.
    threshold : float, default=nan
        The stability that a feature needs.
    feature_names : array-like of shape (n_features,), default=None
        Names, shown for up to 30 features.
    unreplicated : ndarray of shape (n_features,), default=None
        The mask of the features that reach `threshold`, but that disjoint halves of the
        samples do not both select.

    Attributes
    ----------
    points_ : list of matplotlib Line2D
        The features in the unperturbed list, those that do not replicate, and the rest.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_uff import PerturbationStability
    >>> from sklearn_uff.datasets import make_expression
    >>> from sklearn_uff.plot import StabilityDisplay
    >>> X = make_expression(20, 200, random_state=0).data
    >>> stable = PerturbationStability(rates=[0.2], n_repeats=3, random_state=0).fit(X)
    >>> display = StabilityDisplay.from_estimator(stable, max_features=20)
    >>> len(display.ax_.get_xticklabels())
    20
    """

    def __init__(
        self,
        *,
        stability: FloatArray,
        ranks: IntArray,
        baseline: BoolArray,
        threshold: float = np.nan,
        feature_names: ArrayLike | None = None,
        unreplicated: BoolArray | None = None,
    ) -> None:
        self.stability = stability
        self.ranks = ranks
        self.baseline = baseline
        self.threshold = threshold
        self.feature_names = feature_names
        self.unreplicated = unreplicated

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, feature_names: ArrayLike | None = None, **options: Any
    ) -> Self:
        """Plot the stability scores of a fitted estimator.

        Parameters
        ----------
        estimator : PerturbationStability
            A fitted estimator.
        feature_names : array-like of shape (n_features,), default=None
            By default the names that the estimator saw, if any.
        **options
            Passed to :meth:`plot`.

        Returns
        -------
        StabilityDisplay
        """
        require_fitted(estimator, "stability_scores_", "PerturbationStability")
        by_count = estimator.n_features_to_select != "auto"
        frequent = estimator.stability_scores_ >= estimator.min_stability
        return cls(
            stability=estimator.stability_scores_,
            ranks=estimator.ranks_,
            baseline=next(iter(estimator.baseline_supports_.values())),
            threshold=np.nan if by_count else estimator.min_stability,
            feature_names=names_of_features(
                feature_names, estimator, estimator.n_features_in_
            ),
            unreplicated=frequent & ~estimator.stable_,
        ).plot(**options)

    def plot(self, ax: Axes | None = None, *, max_features: int | None = None) -> Self:
        """Draw the features.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        max_features : int, default=None
            How many to show; by default 1.5 times the unperturbed list.

        Returns
        -------
        StabilityDisplay
        """
        check_number(
            "max_features", max_features, integer=True, at_least=1, also=[None]
        )
        shown = np.argsort(self.ranks)[: max_features or self.baseline.sum() * 3 // 2]
        ax = new_axes() if ax is None else ax
        places, values = np.arange(shown.size) + 1, self.stability[shown]
        listed = self.baseline[shown]
        failed = (
            np.zeros_like(listed)
            if self.unreplicated is None
            else self.unreplicated[shown]
        )
        groups = [
            ("In the unperturbed list", listed & ~failed, RED),
            ("Does not replicate", failed, BLUE),
            ("Not in the list", ~listed & ~failed, GREY),
        ]
        self.points_ = [
            draw_stems(
                ax, places[own], values[own], shown.size, color=color, label=name
            )
            for name, own, color in groups
            if own.any()
        ]
        if np.isfinite(self.threshold):
            stable = np.count_nonzero(self.stability >= self.threshold)
            draw_cut(ax, self.threshold, f"{stable:,} reach {self.threshold:g}")
        if shown.size <= 30:
            names = names_of_features(self.feature_names, None, self.ranks.size)
            name_ticks(ax, places, short_names(names, shown))
        ax.set_ylim(-0.02, 1.04)
        finish(ax, "Features, by stability", "Share of the runs that select it")
        add_legend(ax, "above", ncols=2 if failed.any() else 3)
        self.ax_, self.figure_ = ax, ax.figure
        return self


class PerturbationDisplay:
    """Similarity or quality against the share of the data that is lost.

    There is one curve for removed samples and one for each imputer of hidden values.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    results : dict of arrays
        The ``results_`` of a ``PerturbationStability``.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The curves.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_uff import PerturbationStability
    >>> from sklearn_uff.datasets import make_expression
    >>> from sklearn_uff.plot import PerturbationDisplay
    >>> X = make_expression(20, 200, random_state=0).data
    >>> stable = PerturbationStability(rates=[0.1, 0.2], n_repeats=2, random_state=0)
    >>> display = PerturbationDisplay.from_estimator(stable.fit(X))
    >>> display.lines_[0].get_label()
    'Samples removed'
    """

    def __init__(self, *, results: Table) -> None:
        self.results = results

    @classmethod
    def from_estimator(cls, estimator: Any, **options: Any) -> Self:
        """Plot the results of a fitted estimator.

        Parameters
        ----------
        estimator : PerturbationStability or ImputerSearch
            A fitted estimator.
        **options
            Passed to :meth:`plot`.

        Returns
        -------
        PerturbationDisplay
        """
        require_fitted(estimator, "results_", "PerturbationStability")
        return cls(results=estimator.results_).plot(**options)

    def plot(self, ax: Axes | None = None, *, measure: str = "auto") -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        measure : str, default="auto"
            "similarity", "quality", "nogueira" or "nrmse". "auto" is the first or, for
            results without a selector, the last.
            Similarity and quality have a band of one standard deviation, and
            Nogueira's index its 95% interval. Quality needs a ``quality_func``; it is
            drawn solid for the selected features and dashed for all.

        Returns
        -------
        PerturbationDisplay
        """
        check_option("measure", measure, ["auto", *_MEASURES])
        table = self.results
        if measure == "auto":
            measure = "similarity" if "mean_similarity" in table else "nrmse"
        values, low, high = _estimates(table, measure)
        known = np.isfinite(values)
        keys = list(zip(table["perturbation"], table["imputer"], strict=True))
        percent = 100 * np.asarray(table["rate"])
        ax = new_axes() if ax is None else ax
        self.lines_ = []
        styles = zip(cycle(PALETTE), cycle(MARKERS))
        for key, (color, marker) in zip(dict.fromkeys(keys), styles, strict=False):
            rows = np.flatnonzero(known & [other == key for other in keys])
            rows = rows[np.argsort(percent[rows])]
            if not rows.size:
                continue
            curve = percent[rows], values[rows], low[rows], high[rows]
            style = {"color": color, "marker": marker, "label": _curve_name(*key)}
            self.lines_.append(draw_curve(ax, *curve, **style))
            if measure == "quality":
                on_all = table["mean_quality_all"][rows]
                self.lines_ += ax.plot(percent[rows], on_all, "--", color=color, lw=1)
        if measure == "quality":
            ax.plot([], "--", color=GREY, lw=1, label="On all features")
        if measure in ("similarity", "nogueira"):
            ax.set_ylim(min(0.5, np.fmin(values, low)[known].min() - 0.03), 1.02)
        # The rates that were really run, such as 4.82%, would make odd ticks.
        ticks = [t for t in _ROUND_PERCENTS if percent.min() <= t <= percent.max()]
        log_ticks(ax, ticks if len(ticks) > 1 else percent, "{:.3g}%")
        finish(ax, "Data lost", _MEASURES[measure])
        add_legend(ax, "beside" if measure == "quality" else "best")
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _estimates(table: Table, measure: str) -> tuple[Any, Any, Any]:
    """Return a measure's values, and the two edges of its band."""
    stem = "quality_selected" if measure == "quality" else measure
    values = table.get(f"mean_{stem}", table.get(stem))
    if values is None or not np.isfinite(values).any():
        raise ValueError(
            f"These results hold no {measure}. Quality needs a `quality_func`, NRMSE "
            "hidden values, and the others a selector and more than one run."
        )
    spread = table.get(f"std_{stem}", 0)
    low = table.get(f"{stem}_low", values - spread)
    return values, low, table.get(f"{stem}_high", values + spread)


def _curve_name(perturbation: str, imputer: str) -> str:
    lost = "Samples removed" if perturbation == "samples" else "Values hidden"
    return lost if imputer == "none" else f"{lost}, {literal(imputer)}"
