"""A clustered heatmap."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from .._matrix import dense
from .._utils.checks import check_number
from .._utils.optional import require
from .._utils.typing import FloatArray, IntArray, MatrixLike
from ._canvas import INK, add_legend, new_axes, split_classes
from ._inputs import as_matrix, names_of_features, one_each, require_fitted
from ._names import short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

_MOST_TICKS = 60
_COLOR_LIMIT = 3


def _cluster(points: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return Ward's order of the rows, and the links as (place, height) paths."""
    count = len(points)
    if count < 2:
        return np.arange(count), np.empty((0, 4, 2))
    tree = linkage(points, "ward", optimal_ordering=count <= 300)
    order = leaves_list(tree)
    # SciPy's own drawing recurses, and fails on the deep trees of sparse counts.
    nodes = [(float(place), 0.0) for place in np.argsort(order)]
    links = []
    for left, right, height, _ in tree:
        a, b = nodes[int(left)], nodes[int(right)]
        links.append([a, (a[0], height), (b[0], height), b])
        nodes.append(((a[0] + b[0]) / 2, height))
    return order, np.array(links)


def _draw_links(ax: Axes, links: FloatArray) -> None:
    lines = require("matplotlib.collections", "app").LineCollection
    ax.add_collection(lines(links, color=INK, linewidth=0.6, clip_on=False))
    ax.set_axis_off()


def _ticks(names: ArrayLike | None, order: IntArray) -> tuple[range, list[str]]:
    if names is None or order.size > _MOST_TICKS:
        return range(0), []
    return range(order.size), short_names(one_each("names", names, order.size), order)


class HeatmapDisplay:
    """A heatmap of standardised features, with both sides clustered by Ward's method.

    Read more in the :doc:`User Guide </guide/plots>`.

    Parameters
    ----------
    values : ndarray of shape (n_samples, n_features)
        The values. Each feature is standardised for drawing and clustering.
    feature_names, sample_names : array-like, default=None
        Names, shown on a side that has at most 60.
    labels : array-like of shape (n_samples,), default=None
        Classes or clusters, shown as a coloured strip.

    Attributes
    ----------
    sample_order_, feature_order_ : ndarray
        The rows and columns of `values`, from left to right and top to bottom.
    image_ : matplotlib AxesImage
    colorbar_ : matplotlib Colorbar
    ax_ : matplotlib Axes
        The axes of the image. The trees and the strip are its insets.
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn_uff import UFFSelector
    >>> from sklearn_uff.datasets import load_srbct
    >>> from sklearn_uff.plot import HeatmapDisplay
    >>> X, y = load_srbct(return_X_y=True)
    >>> display = HeatmapDisplay.from_estimator(UFFSelector().fit(X), X, labels=y)
    >>> display.values.shape
    (83, 40)
    """

    def __init__(
        self,
        *,
        values: FloatArray,
        feature_names: ArrayLike | None = None,
        sample_names: ArrayLike | None = None,
        labels: ArrayLike | None = None,
    ) -> None:
        self.values = values
        self.feature_names = feature_names
        self.sample_names = sample_names
        self.labels = labels

    @classmethod
    def from_estimator(
        cls,
        selector: Any,
        X: MatrixLike,
        *,
        labels: ArrayLike | None = None,
        feature_names: ArrayLike | None = None,
        sample_names: ArrayLike | None = None,
        max_features: int = 40,
        max_samples: int = 2000,
        ax: Axes | None = None,
    ) -> Self:
        """Plot the best of the selected features.

        Parameters
        ----------
        selector : estimator
            A fitted selector with ``ranks_``, such as ``UFFSelector``.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples, with all their features.
        labels : array-like of shape (n_samples,), default=None
            Classes or clusters. They take no part in the ordering.
        feature_names : array-like of shape (n_features,), default=None
            By default the names that the selector saw, if any.
        sample_names : array-like of shape (n_samples,), default=None
            Shown for up to 60 samples.
        max_features : int, default=40
            The most features to show.
        max_samples : int, default=2000
            The most samples to show. Of more, a fixed random subset is taken.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        HeatmapDisplay
        """
        require_fitted(selector, "ranks_", "UFFSelector")
        check_number("max_features", max_features, integer=True, at_least=1)
        check_number("max_samples", max_samples, integer=True, at_least=1)
        X = as_matrix(X, selector)
        n_samples, n_features = X.shape
        selected = selector.get_support(indices=True)
        columns = selected[np.argsort(selector.ranks_[selected])[:max_features]]
        rows = np.sort(np.random.default_rng(0).permutation(n_samples)[:max_samples])
        values = X[:, columns][rows]

        def subset(name: str, given: ArrayLike | None) -> Any:
            return None if given is None else one_each(name, given, n_samples)[rows]

        return cls(
            values=dense(values),
            feature_names=names_of_features(feature_names, selector, n_features)[
                columns
            ],
            sample_names=subset("sample_names", sample_names),
            labels=subset("labels", labels),
        ).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the heatmap.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure. The trees and the key go around
            it, so its figure should use ``layout="constrained"``.

        Returns
        -------
        HeatmapDisplay
        """
        varies = np.ptp(self.values, axis=0) > 0
        spread = np.where(varies, self.values.std(axis=0), np.inf)
        z = (self.values - self.values.mean(axis=0)) / spread
        self.sample_order_, sample_links = _cluster(z)
        self.feature_order_, feature_links = _cluster(z.T)

        ax = new_axes(size=(8.0, 6.4)) if ax is None else ax
        self.image_ = ax.imshow(
            z[self.sample_order_][:, self.feature_order_].T,
            cmap="RdBu_r",
            vmin=-_COLOR_LIMIT,
            vmax=_COLOR_LIMIT,
            aspect="auto",
            interpolation="nearest" if len(z) <= 1000 else "antialiased",
        )
        ax.set_xticks(*_ticks(self.sample_names, self.sample_order_), rotation=90)
        ax.set_yticks(*_ticks(self.feature_names, self.feature_order_))
        ax.yaxis.tick_right()
        ax.tick_params(length=0, labelsize="x-small")
        ax.set_xlabel(f"{len(z):,} samples")
        ax.spines[:].set_visible(False)

        # Shared axes would share their ticks, so the insets get limits of their own.
        base = 1.005 if self.labels is None else 1.04
        above = ax.inset_axes((0, base, 1, 0.11), xlim=ax.get_xlim())
        _draw_links(above, sample_links)
        above.set_ylim(0, sample_links[..., 1].max(initial=0) or 1)
        left = ax.inset_axes((-0.105, 0, 0.1, 1), ylim=ax.get_ylim())
        _draw_links(left, feature_links[..., ::-1])
        left.set_xlim(feature_links[..., 1].max(initial=0) or 1, 0)

        self.colorbar_ = ax.figure.colorbar(
            self.image_,
            ax=ax,
            shrink=0.35,
            aspect=14,
            anchor=(0, 0),
            extend="both",
            pad=0.02,
        )
        self.colorbar_.set_label("z-score", fontsize="small")
        self.colorbar_.ax.tick_params(labelsize="small")
        self.colorbar_.outline.set_visible(False)
        if self.labels is not None:
            self._draw_classes(ax, one_each("labels", self.labels, len(z)))
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _draw_classes(self, ax: Axes, labels: ArrayLike) -> None:
        patch = require("matplotlib.patches", "app").Patch
        to_rgb = require("matplotlib.colors", "app").to_rgb
        strip = np.empty((1, self.sample_order_.size, 3))
        handles = []
        for name, members, color in split_classes(labels):
            strip[0, members[self.sample_order_]] = to_rgb(color)
            handles.append(patch(color=color, label=name))
        inset = ax.inset_axes((0, 1.007, 1, 0.028))
        inset.imshow(strip, aspect="auto", interpolation="nearest")
        inset.set_axis_off()
        characters = int(15 * ax.bbox.width / ax.figure.dpi)
        add_legend(
            inset,
            "lower center",
            handles=handles,
            bbox_to_anchor=(0.5, 1.155),
            bbox_transform=ax.transAxes,
            ncols=max(1, characters // (5 + max(len(h.get_label()) for h in handles))),
            handlelength=0.9,
            columnspacing=1.2,
            borderaxespad=0,
        )
