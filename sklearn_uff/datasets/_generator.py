"""Synthetic expression data whose truth is known."""

import numpy as np
from sklearn.utils import Bunch

from .._resampling.hiding import draw_hidden
from .._utils.checks import check_number, make_rng
from .._utils.typing import Seed


def make_expression(
    n_samples: int = 60,
    n_features: int = 1000,
    *,
    n_classes: int = 3,
    n_markers: int = 10,
    effect: float = 3.0,
    n_outliers: int = 0,
    missing_rate: float = 0.0,
    random_state: Seed = None,
) -> Bunch:
    """Generate log2 expression data with planted classes, markers, outliers and gaps.

    Each feature has its own level, around 8, plus Gaussian noise of SD 0.5.

    Parameters
    ----------
    n_samples : int, default=60
        The number of rows.
    n_features : int, default=1000
        The number of columns.
    n_classes : int, default=3
        The number of classes, of equal size and in random order.
    n_markers : int, default=10
        The number of features that are raised in each class.
    effect : float, default=3.0
        By how much they are raised: the log2 fold change.
    n_outliers : int, default=0
        The number of samples with three times the noise.
    missing_rate : float, default=0.0
        The share of cells, drawn at random, that are NaN.
    random_state : int, RandomState or Generator, default=None
        The seed.

    Returns
    -------
    dataset : Bunch
        ``data``; ``complete``, the same without gaps; ``target``, each sample's
        class; ``markers`` and ``outliers``, ascending column and row indices; and
        ``marker_classes``, the class in which each marker is raised.

    Examples
    --------
    >>> from sklearn_uff.datasets import make_expression
    >>> planted = make_expression(30, 200, n_markers=5, random_state=0)
    >>> planted.data.shape, planted.markers.size
    ((30, 200), 15)
    """
    check_number("n_samples", n_samples, integer=True, at_least=1)
    check_number("n_features", n_features, integer=True, at_least=1)
    check_number("n_classes", n_classes, integer=True, at_least=1, at_most=n_samples)
    most = n_features // n_classes
    check_number("n_markers", n_markers, integer=True, at_least=0, at_most=most)
    check_number("effect", effect)
    check_number("n_outliers", n_outliers, integer=True, at_least=0, at_most=n_samples)
    check_number("missing_rate", missing_rate, at_least=0, below=1)
    rng = make_rng(random_state)

    target = rng.permutation(np.arange(n_samples) % n_classes)
    markers = np.sort(rng.choice(n_features, n_classes * n_markers, replace=False))
    marker_classes = rng.permutation(np.arange(markers.size) % n_classes)
    complete = rng.normal(0, 0.5, (n_samples, n_features))
    levels = rng.normal(8, 1.5, n_features)
    outliers = np.sort(rng.choice(n_samples, n_outliers, replace=False))
    complete[outliers] *= 3
    complete += levels
    complete[:, markers] += effect * (target[:, None] == marker_classes)

    data = complete.copy()
    if missing_rate > 0:
        data[draw_hidden(np.ones(data.shape, dtype=bool), missing_rate, rng)] = np.nan
    return Bunch(
        data=data,
        complete=complete,
        target=target,
        markers=markers,
        marker_classes=marker_classes,
        outliers=outliers,
    )
