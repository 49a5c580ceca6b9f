"""Samples on the principal components."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA

from .._utils.checks import check_number
from .._utils.typing import FloatArray, MatrixLike
from ._canvas import (
    BLUE,
    MARKERS,
    add_legend,
    draw_points,
    finish,
    new_axes,
    split_classes,
)
from ._inputs import as_matrix, one_each, require_fitted
from ._labels import label_points
from ._names import short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike


class ComponentsDisplay:
    """The samples on two principal components, coloured by class or cluster.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    coordinates : ndarray of shape (n_samples, n_components)
        The samples on the leading components.
    explained_variance_ratio : ndarray of shape (n_components,)
        Each component's share of the variance.
    labels : array-like of shape (n_samples,), default=None
        Classes or clusters. Beyond twelve, the rarest are drawn as "other".
    sample_names : array-like of shape (n_samples,), default=None
        Names, shown for up to 30 samples as far as there is room.

    Attributes
    ----------
    points_ : list of matplotlib Line2D
        The points of each class.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_uff import UFFSelector
    >>> from sklearn_uff.datasets import load_srbct
    >>> from sklearn_uff.plot import ComponentsDisplay
    >>> X, y = load_srbct(return_X_y=True)
    >>> display = ComponentsDisplay.from_estimator(UFFSelector().fit(X), X, labels=y)
    >>> len(display.points_)
    4
    """

    def __init__(
        self,
        *,
        coordinates: FloatArray,
        explained_variance_ratio: FloatArray,
        labels: ArrayLike | None = None,
        sample_names: ArrayLike | None = None,
    ) -> None:
        self.coordinates = coordinates
        self.explained_variance_ratio = explained_variance_ratio
        self.labels = labels
        self.sample_names = sample_names

    @classmethod
    def from_estimator(cls, selector: Any, X: MatrixLike, **options: Any) -> Self:
        """Plot the samples on the components of the selected features.

        Parameters
        ----------
        selector : estimator
            Any fitted selector.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples, with all their features.
        **options
            Passed to :meth:`from_data`.

        Returns
        -------
        ComponentsDisplay
        """
        require_fitted(selector, "get_support", "UFFSelector")
        selected = as_matrix(X, selector)[:, selector.get_support(indices=True)]
        return cls.from_data(selected, **options)

    @classmethod
    def from_data(
        cls,
        X: MatrixLike,
        *,
        labels: ArrayLike | None = None,
        sample_names: ArrayLike | None = None,
        components: tuple[int, int] = (1, 2),
        ax: Axes | None = None,
    ) -> Self:
        """Plot the samples on the components of all the features of X.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples. The features are centred, and not scaled.
        labels : array-like of shape (n_samples,), default=None
            Classes or clusters.
        sample_names : array-like of shape (n_samples,), default=None
            Names, shown for up to 30 samples.
        components : pair of int, default=(1, 2)
            The components to draw, counted from 1.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ComponentsDisplay
        """
        X = as_matrix(X)
        _check_components(components, min(X.shape))
        count = max(*components, min(4, *X.shape))  # so that `plot` can show others
        if sparse.issparse(X) and count == min(X.shape):
            X = X.toarray()  # the sparse solver cannot give the last component
        pca = PCA(count, random_state=0).set_output(transform="default")
        return cls(
            coordinates=pca.fit_transform(X),
            explained_variance_ratio=pca.explained_variance_ratio_,
            labels=labels,
            sample_names=sample_names,
        ).plot(ax, components=components)

    def plot(
        self, ax: Axes | None = None, *, components: tuple[int, int] = (1, 2)
    ) -> Self:
        """Draw the samples.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        components : pair of int, default=(1, 2)
            The components to draw, counted from 1.

        Returns
        -------
        ComponentsDisplay
        """
        count, available = self.coordinates.shape
        _check_components(components, available)
        groups = [("", np.ones(count, dtype=bool), BLUE)]
        if self.labels is not None:
            groups = split_classes(one_each("labels", self.labels, count))
        ax = new_axes() if ax is None else ax
        x, y = (self.coordinates[:, k - 1] for k in components)
        self.points_ = [
            draw_points(
                ax,
                x[members],
                y[members],
                count,
                color=color,
                marker=marker,
                alpha=0.85,
                label=name,
            )
            for (name, members, color), marker in zip(groups, cycle(MARKERS))
        ]
        shares = self.explained_variance_ratio
        finish(ax, *(f"Component {k} ({shares[k - 1]:.0%})" for k in components))
        if self.labels is not None:
            add_legend(ax, "beside")
        if self.sample_names is not None and count <= 30:
            names = one_each("sample_names", self.sample_names, count)
            label_points(ax, x, y, short_names(names))
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _check_components(components: tuple[int, int], available: int) -> None:
    if np.shape(components) != (2,):
        raise ValueError(f"`components` must be a pair; got {components!r}.")
    for number in components:
        check_number("components", number, integer=True, at_least=1, at_most=available)
