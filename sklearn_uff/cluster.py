"""Quantum Clustering."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from ._matrix import leading_components
from ._utils.checks import check_number
from ._utils.frames import validate_wide
from ._utils.parallel import slices
from ._utils.ranking import ranks_of
from ._utils.typing import FloatArray, IntArray, MatrixLike

__all__ = ["QuantumClustering"]

# Lengths, in units of sigma.
_LONGEST_MOVE = 0.1  # short enough to stay in the basin of steepest descent
_AT_REST = 1e-6
_SAME_MINIMUM = 0.05

_BLOCK_CELLS = 2**16  # the distances of one block stay in the cache


class QuantumClustering(ClusterMixin, BaseEstimator):
    """Cluster samples by the minima of their quantum potential.

    The samples are placed on the unit sphere of their leading singular vectors. Each
    then slides down a potential that is low where samples are dense, and those that
    reach the same minimum form a cluster. Nothing is random, the order of the samples
    does not matter, and the number of clusters follows from `sigma`.

    Parameters
    ----------
    sigma : float, default=0.5
        The width of each sample's Gaussian. A larger one gives fewer clusters.
    n_components : int, default=5
        The number of singular vectors, of X as given (not centred). No more than the
        rank of X are used.
    max_iter : int, default=1000
        The most steps of the descent.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from the largest.
    embedding_ : ndarray of shape (n_samples, n_components)
        The samples on the unit sphere. One with no part in the components is at 0.
    cluster_centers_ : ndarray of shape (n_clusters, n_components)
        The minima, in the space of `embedding_`.
    n_iter_ : int
        The steps that the slowest sample took.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had string column names.

    Notes
    -----
    With ``d_i = |x - x_i|^2 / (2 sigma^2)``, the potential at x is the mean of the
    ``d_i`` weighted by ``exp(-d_i)``. A step takes time quadratic in the number of
    samples; memory is linear in it.

    References
    ----------
    Horn and Axel (2003). Novel clustering algorithm for microarray expression data in
    a truncated SVD space. Bioinformatics 19(9).

    Examples
    --------
    >>> from sklearn_uff import QuantumClustering
    >>> X = [[9, 1], [8, 1], [9, 2], [1, 8], [1, 9]]
    >>> QuantumClustering().fit_predict(X).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self, *, sigma: float = 0.5, n_components: int = 5, max_iter: int = 1000
    ) -> None:
        self.sigma = sigma
        self.n_components = n_components
        self.max_iter = max_iter

    def fit(self, X: MatrixLike, y: Any = None) -> Self:
        """Cluster the samples.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data, without gaps.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted clusterer.
        """
        check_number("sigma", self.sigma, at_least=1e-6)
        check_number("n_components", self.n_components, integer=True, at_least=1)
        check_number("max_iter", self.max_iter, integer=True, at_least=1)
        X = validate_wide(
            self, X, accept_sparse=["csr", "csc"], dtype=[np.float64, np.float32]
        )
        self.embedding_ = _embed(X, min(self.n_components, *X.shape))
        ends, depths, self.n_iter_, n_moving = _descend(
            self.embedding_ / self.sigma, self.max_iter
        )
        if n_moving:
            warnings.warn(
                f"{n_moving} samples were still moving after max_iter={self.max_iter} "
                "steps, so clusters may be split. Raise `max_iter`.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.labels_, centers = _group(ends, depths)
        self.cluster_centers_ = centers * self.sigma
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _embed(X: MatrixLike, n_components: int) -> FloatArray:
    """Return the rows of the leading left singular vectors, scaled to length 1."""
    U, s, _ = leading_components(X, n_components)
    # Past the rank, or in a row of zeros, there is only rounding to scale up.
    U = U[:, s > 1e-6 * s[0]].astype(np.float64)
    lengths = np.linalg.norm(U, axis=1, keepdims=True)
    return np.divide(U, lengths, out=np.zeros_like(U), where=lengths > 1e-10)


def _potential(at: FloatArray, points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the potential and its gradient at each row of `at`, for sigma = 1."""
    # One product gives the exponents -|x - x_i|^2 / 2; two more give all the sums.
    left = np.column_stack([at, np.ones(len(at)), -(at**2).sum(axis=1) / 2])
    right = np.vstack([points.T, -(points**2).sum(axis=1) / 2, np.ones(len(points))])
    terms = np.column_stack([points, np.ones(len(points))])
    plain, weighted = np.empty((2, len(at), terms.shape[1]))
    for rows in slices(len(at), _BLOCK_CELLS // len(points)):
        exponents = left[rows] @ right
        # No sum underflows: a descent starts at a point and stays near some point.
        weights = np.exp(exponents)
        plain[rows] = weights @ terms
        exponents *= weights
        weighted[rows] = exponents @ terms
    total = plain[:, -1:]
    value = -weighted[:, -1:] / total
    return value[:, 0], at - ((1 + value) * plain + weighted)[:, :-1] / total


def _descend(
    points: FloatArray, max_iter: int
) -> tuple[FloatArray, FloatArray, int, int]:
    """Return where each point ends, the potential there, the steps, the unfinished."""
    at = points.copy()
    value, gradient = _potential(at, points)
    rates = np.ones(len(at))
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        slopes = np.linalg.norm(gradient, axis=1)
        moving = np.flatnonzero(slopes * np.minimum(rates, 1) > _AT_REST)
        if moving.size == 0:
            break
        rate = np.minimum(rates[moving], _LONGEST_MOVE / slopes[moving])
        move = -rate[:, None] * gradient[moving]
        new_value, new_gradient = _potential(at[moving] + move, points)
        # Barzilai and Borwein's rate, the inverse of the curvature along the move,
        # crosses flat valleys in a few steps. A move uphill is tried again shorter.
        bend = (move * (new_gradient - gradient[moving])).sum(axis=1)
        inverse = np.divide((move**2).sum(axis=1), bend, out=2 * rate, where=bend > 0)
        down = new_value <= value[moving]
        rates[moving] = np.where(down, inverse, rate / 2)
        moved = moving[down]
        at[moved] += move[down]
        value[moved], gradient[moved] = new_value[down], new_gradient[down]
    return at, value, n_iter, moving.size


def _group(ends: FloatArray, depths: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the labels and the minima: the largest cluster first."""
    labels = np.empty(len(ends), dtype=np.intp)
    minima: list[FloatArray] = []
    left = np.argsort(depths)
    while left.size:
        near = np.linalg.norm(ends[left] - ends[left[0]], axis=1) < _SAME_MINIMUM
        labels[left[near]] = len(minima)
        minima.append(ends[left[0]])
        left = left[~near]
    centers = np.array(minima)
    # Position breaks ties in size, so that the order of the samples cannot.
    order = np.lexsort([*centers.T[::-1], -np.bincount(labels)])
    return ranks_of(order)[labels] - 1, centers[order]
