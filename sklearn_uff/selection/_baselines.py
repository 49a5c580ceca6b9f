"""The simple scores that the papers compare UFF with, as ``SelectKBest`` takes them."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from .._matrix import (
    Blocks,
    Cost,
    check_finite,
    check_matrix,
    dense,
    leading_components,
)
from .._utils.ratios import ratio_or_zero
from .._utils.typing import FloatArray, MatrixLike


def _by_feature(X: MatrixLike, score: Callable[[FloatArray], FloatArray]) -> FloatArray:
    """Apply `score` to dense float64 blocks that hold one feature in each row."""
    X = check_matrix(X, min_size=1)

    def kernel(block: FloatArray) -> tuple[None, FloatArray]:
        block = dense(block)
        check_finite(np.maximum(block.max(), -block.min()))
        return None, score(block)

    return Blocks(X.T).fold(kernel, Cost(100 * X.shape[0], X.shape[0]))[1]


def variance_scores(X: MatrixLike, y: object = None) -> FloatArray:
    """Score each feature by its variance.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The data.
    y : None
        Ignored.

    Returns
    -------
    scores : ndarray of shape (n_features,)
        Exactly zero for a constant feature.

    Examples
    --------
    >>> from sklearn_uff.selection import variance_scores
    >>> variance_scores([[0.1, 1], [0.1, 3], [0.1, 1], [0.1, 3]])
    array([0., 1.])
    """

    def score(block: FloatArray) -> FloatArray:
        # Deviations from the first value leave no rounding in a constant feature.
        shifted = block - block[:, :1]
        shifted -= shifted.mean(axis=1, keepdims=True)
        return np.einsum("ij,ij->i", shifted, shifted) / block.shape[1]

    return _by_feature(X, score)


def range_scores(X: MatrixLike, y: object = None) -> FloatArray:
    """Score each feature by its range, divided by its mean magnitude.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The data.
    y : None
        Ignored.

    Returns
    -------
    scores : ndarray of shape (n_features,)
        ``(max - min) / mean(abs(x))``, and zero for a feature of zeros.

    Examples
    --------
    >>> from sklearn_uff.selection import range_scores
    >>> range_scores([[1, 9], [3, 11]])
    array([1. , 0.2])
    """
    return _by_feature(
        X,
        lambda block: ratio_or_zero(np.ptp(block, axis=1), np.abs(block).mean(axis=1)),
    )


def entropy_scores(X: MatrixLike, y: object = None) -> FloatArray:
    """Score each feature by how unevenly it is spread over the samples.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The data.
    y : None
        Ignored.

    Returns
    -------
    scores : ndarray of shape (n_features,)
        One minus the entropy of ``abs(x) / sum(abs(x))`` over ``log(n_samples)``:
        0 for a constant feature, and 1 for one that is non-zero in a single sample.

    Examples
    --------
    >>> from sklearn_uff.selection import entropy_scores
    >>> entropy_scores([[2, 0], [2, 5]])
    array([0., 1.])
    """

    def score(block: FloatArray) -> FloatArray:
        sizes = np.abs(block)
        varies = np.ptp(sizes, axis=1) > 0
        sizes /= np.where(varies, sizes.sum(axis=1), 1)[:, None]
        limit = np.log(max(2, block.shape[1]))
        return np.where(varies, 1 - entr(sizes).sum(axis=1) / limit, 0)

    return _by_feature(X, score)


def first_component_scores(X: MatrixLike, y: object = None) -> FloatArray:
    """Score each feature by the size of its loading on the first singular vector.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The data, taken as given. Centre it to get the first principal component.
    y : None
        Ignored.

    Returns
    -------
    scores : ndarray of shape (n_features,)
        The absolute loadings, whose squares sum to 1.

    Examples
    --------
    >>> from sklearn_uff.selection import first_component_scores
    >>> first_component_scores([[3, -4], [6, -8]])
    array([0.6, 0.8])
    """
    return np.abs(leading_components(check_matrix(X, min_size=1), 1)[2][0])
