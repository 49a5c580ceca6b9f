"""Quantum Clustering."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from .._matrix import leading_components
from .._utils.checks import check_number
from .._utils.errors import Parameter
from .._utils.frames import validate_wide
from .._utils.migration import MigrationMixin
from .._utils.progress import announce_if_long
from .._utils.ranking import ranks_of
from .._utils.typing import FloatArray, MatrixLike
from ._components import ROUNDING, principal_scores, sample_levels
from ._potential import Sources, choose_landmarks, descend, follow_landmarks, group_ends
from ._structure import find_structure

# The paper's number. On a larger sphere every sample is far from every other.
_MOST_COMPONENTS = 5
# A whole descent takes about this long for each pair of points, on an ordinary core.
_SECONDS_PER_PAIR = 2e-7


class QuantumClustering(MigrationMixin, ClusterMixin, BaseEstimator):
    """Cluster samples by the minima of their quantum potential.

    The samples are placed on the unit sphere of their leading singular vectors. Each
    then slides down a potential that is low where samples are dense, and those that
    reach the same minimum form a cluster. Nothing is random, the order of the samples
    does not matter, and the number of clusters follows from the data and `sigma`.

    Read more in the :doc:`User Guide </guide/clustering>`.

    Parameters
    ----------
    sigma : float, default=0.5
        The width of each sample's Gaussian. A larger one gives fewer clusters.
    n_components : "auto" or int, default="auto"
        "auto" takes the constant vector and the principal components that hold more
        than noise, up to five in all, so that noise is a single cluster. A number
        takes that many singular vectors of X as given (not centred), up to its rank.
        The paper uses 5.
    n_landmarks : int or None, default=1000
        More samples than this are summarised by about this many landmarks, which
        makes the time linear in the number of samples. None never summarises.
    max_iter : int, default=1000
        The most steps of the descent.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from the largest.
    embedding_ : ndarray of shape (n_samples, `n_components_`)
        The samples on the unit sphere. One with no part in the components is at 0.
    cluster_centers_ : ndarray of shape (n_clusters, `n_components_`)
        The minima, in the space of `embedding_`.
    n_components_ : int
        The number of singular vectors used.
    n_iter_ : int
        The steps that the slowest sample took.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had string column names.

    See Also
    --------
    AutoClustering : Recovers known classes better, and allows for feature selection.

    Notes
    -----
    With ``d_i = |x - x_i|^2 / (2 sigma^2)``, the potential at x is the mean of the
    ``d_i`` weighted by ``exp(-d_i)``. A step takes time quadratic in the number of
    samples or landmarks; memory is linear in it.

    References
    ----------
    Horn and Axel (2003). Novel clustering algorithm for microarray expression data in
    a truncated SVD space. Bioinformatics 19(9).

    Examples
    --------
    >>> from sklearn_uff import QuantumClustering
    >>> X = [[9, 1], [8, 1], [9, 2], [8, 2], [1, 8], [1, 9], [2, 9]]
    >>> QuantumClustering().fit_predict(X).tolist()
    [0, 0, 0, 0, 1, 1, 1]
    """

    def __init__(
        self,
        *,
        sigma: float = 0.5,
        n_components: int | str = "auto",
        n_landmarks: int | None = 1000,
        max_iter: int = 1000,
    ) -> None:
        self.sigma = sigma
        self.n_components = n_components
        self.n_landmarks = n_landmarks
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
        check_number(
            "n_components", self.n_components, integer=True, at_least=1, also=["auto"]
        )
        check_number(
            "n_landmarks", self.n_landmarks, integer=True, at_least=1, also=[None]
        )
        check_number("max_iter", self.max_iter, integer=True, at_least=1)
        X = validate_wide(
            self, X, accept_sparse=["csr", "csc"], dtype=[np.float64, np.float32]
        )
        self.embedding_ = _embed(X, self.n_components)
        self.n_components_ = self.embedding_.shape[1]
        points = self.embedding_ / self.sigma
        sources = Sources(points, np.ones(len(points)))
        if self.n_landmarks is not None and len(points) > self.n_landmarks:
            sources = choose_landmarks(points, self.n_landmarks)
        announce_if_long(
            _SECONDS_PER_PAIR * len(sources.points) ** 2,
            "Quantum Clustering",
            "It is quicker with fewer ",
            Parameter("n_landmarks"),
            ", or with a larger ",
            Parameter("sigma"),
            ", which needs fewer.",
        )
        ends, depths, self.n_iter_, n_moving = descend(
            sources.points, sources, self.max_iter
        )
        if n_moving:
            warnings.warn(
                f"{n_moving} samples were still moving after max_iter={self.max_iter} "
                "steps, so clusters may be split. Raise `max_iter`.",
                ConvergenceWarning,
                stacklevel=2,
            )
        labels, minima = group_ends(ends, depths)
        if sources.points is not points:
            labels = follow_landmarks(points, sources, labels)
        reached, labels, sizes = np.unique(
            labels, return_inverse=True, return_counts=True
        )
        # Position breaks ties in size, so that the order of the samples cannot.
        order = np.lexsort([*minima[reached].T[::-1], -sizes])
        self.labels_ = ranks_of(order)[labels] - 1
        self.cluster_centers_ = minima[reached[order]] * self.sigma
        return self

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        if "embedding_" in state:
            state = {"n_components_": state["embedding_"].shape[1], **state}
        return {"n_landmarks": None, **state}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _embed(X: MatrixLike, n_components: int | str) -> FloatArray:
    """Return the rows of the leading left singular vectors, scaled to length 1."""
    if isinstance(n_components, str):
        U = np.ones((X.shape[0], 1))
        count, _, without_level = find_structure(X)
        if count := min(count, _MOST_COMPONENTS - 1):
            levels = sample_levels(X) if without_level else None
            U = np.hstack([U, principal_scores(X, count, levels)])
        U /= np.linalg.norm(U, axis=0)
    else:
        U, s, _ = leading_components(X, min(n_components, *X.shape))
        # Past the rank, or in a row of zeros, there is only rounding to scale up.
        U = U[:, s > ROUNDING * s[0]].astype(np.float64)
    lengths = np.linalg.norm(U, axis=1, keepdims=True)
    return np.divide(U, lengths, out=np.zeros_like(U), where=lengths > 1e-10)
