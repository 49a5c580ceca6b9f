"""Features on the singular vectors."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._matrix import dense, leading_components
from .._utils.checks import check_number
from .._utils.ranking import best_first
from .._utils.typing import FloatArray, MatrixLike
from ._canvas import INK, RED_FIRST, add_legend, finish, new_axes
from ._inputs import as_matrix, names_of_features, require_fitted
from ._names import short_names

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike


def _position(feature: int | str, names: list[str]) -> int:
    if isinstance(feature, str):
        if feature not in names:
            raise ValueError(
                f"No feature is named {feature!r}; they start {names[:3]}."
            )
        return names.index(feature)
    check_number("features", feature, integer=True, at_least=0, below=len(names))
    return feature


class ProjectionDisplay:
    """How features project on the singular vectors of the uncentred matrix.

    A feature scores high when it spreads over many components, and low when it lies
    along the first.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    projections : ndarray of shape (n_shown, n_components)
        The coordinates of each feature, scaled to length 1, on the components.
    feature_names : sequence of str
        A name for each row.

    Attributes
    ----------
    bars_ : list of matplotlib BarContainer
        The bars of each feature.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_uff import UFFSelector
    >>> from sklearn_uff.datasets import load_srbct
    >>> from sklearn_uff.plot import ProjectionDisplay
    >>> X = load_srbct().data
    >>> display = ProjectionDisplay.from_estimator(UFFSelector().fit(X), X)
    >>> best, worst = display.projections[:, 0]
    >>> bool(best < 0.9 < worst)
    True
    """

    def __init__(
        self, *, projections: FloatArray, feature_names: Sequence[str]
    ) -> None:
        self.projections = projections
        self.feature_names = feature_names

    @classmethod
    def from_estimator(
        cls,
        selector: Any,
        X: MatrixLike,
        *,
        features: int | str | Sequence[int | str] | None = None,
        n_components: int = 20,
        feature_names: ArrayLike | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Plot the projections of features that a selector has ranked.

        Parameters
        ----------
        selector : estimator
            A fitted ``UFFSelector``, or another selector with ``scores_``.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data that it was fitted on.
        features : int, str or sequence of them, default=None
            Column indices or names; by default the best and the worst feature.
        n_components : int, default=20
            The most components to show.
        feature_names : array-like of shape (n_features,), default=None
            By default the names that the selector saw, if any.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ProjectionDisplay
        """
        require_fitted(selector, "scores_", "UFFSelector")
        check_number("n_components", n_components, integer=True, at_least=1)
        X = as_matrix(X, selector)
        names = names_of_features(feature_names, selector, X.shape[1]).tolist()
        order = best_first(selector.scores_).tolist()
        if features is None:
            features = [order[0], order[-1]]
        wanted = np.atleast_1d(np.array(features, dtype=object))
        shown = [_position(feature, names) for feature in wanted]

        columns = dense(X[:, shown])
        lengths = np.linalg.norm(columns, axis=0)
        U = leading_components(X, min(n_components, *X.shape))[0]
        U = np.where(U.sum(axis=0) < 0, -U, U)
        return cls(
            projections=(columns / np.where(lengths, lengths, 1)).T @ U,
            feature_names=[f"{names[i]} (rank {order.index(i) + 1:,})" for i in shown],
        ).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the bars.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ProjectionDisplay
        """
        ax = new_axes() if ax is None else ax
        n_shown, n_components = self.projections.shape
        width = 0.8 / n_shown
        left = np.arange(n_components) + 0.6 + width / 2
        colors = cycle(RED_FIRST)
        self.bars_ = [
            ax.bar(
                left + i * width,
                row,
                width,
                color=next(colors),
                label=name,
            )
            for i, (row, name) in enumerate(
                zip(
                    self.projections,
                    short_names(self.feature_names, width=44),
                    strict=True,
                )
            )
        ]
        ax.axhline(0, color=INK, linewidth=0.6)
        step = 1 if n_components <= 12 else 5 * -(-n_components // 50)
        ax.set_xticks(sorted({1, *range(step, n_components + 1, step)}))
        ax.set_xlim(0.3, n_components + 0.7)
        finish(ax, "Component (uncentred)", "Projection of the unit-length feature")
        add_legend(ax, "upper right")
        self.ax_, self.figure_ = ax, ax.figure
        return self
