"""Clustering that chooses the number of clusters, and may find none."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score
from sklearn.utils import Tags

from .._resampling.holdout import batch_codes
from .._utils.checks import check_number, make_rng
from .._utils.errors import Parameter, ParameterError
from .._utils.frames import validate_wide
from .._utils.ranking import ranks_of
from .._utils.typing import BoolArray, FloatArray, IntArray, MatrixLike, Seed
from ._components import principal_scores, sample_levels
from ._structure import find_structure

# The principal components in which to cluster, as is usual for expression data.
_N_COORDINATES = 30
# If the selected features' common level holds more of their variance than this, they
# are markers that rise together, and their level is the very thing to cluster on.
_MARKERS_SHARE = 1 / 3
# The number of clusters is chosen on at most this many samples, as the silhouette is
# quadratic in them. A cluster of 1% still has fifteen members.
_MOST_SAMPLES = 1500
# A partition's vote is its silhouette to this power: one that is 8% lower counts half.
_VOTE_POWER = 8
# Fewer starts often leave two of k-means' centres in one cluster.
_N_STARTS = 10


class AutoClustering(ClusterMixin, BaseEstimator):
    """Test whether the samples form clusters and, if they do, find them by k-means.

    Selected features make even noise look clustered, so the test reads all the
    features, and only the clustering reads the selected ones. The number of clusters
    is chosen by the silhouette. Give it values on a log scale.

    Read more in the :doc:`User Guide </guide/clustering>`.

    Parameters
    ----------
    selector : estimator, default=None
        Any estimator with ``get_support``, such as :class:`UFFSelector`. A clone is
        fitted; wrap one that is fitted already in ``FrozenEstimator``. None clusters
        on all the features.
    max_clusters : int, default=10
        The most clusters to try. No more than half the number of samples are tried.
    random_state : int, RandomState or Generator, default=None
        Seeds k-means. None is a fixed seed. The test is never random.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample, numbered from the largest.
    n_clusters_ : int
        The number of clusters. 1 means that the samples form no clusters.
    p_value_ : float
        The approximate chance of noise looking as clustered, by the more favourable of
        the two kinds of evidence that the user guide describes. Each has its own cut.
    support_ : ndarray of shape (n_features,)
        Which features were selected for clustering.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had string column names.

    See Also
    --------
    QuantumClustering : The method of the papers.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff import AutoClustering, UFFSelector
    >>> from sklearn_uff.datasets import make_expression
    >>> X = make_expression(n_classes=3, random_state=0).data
    >>> np.bincount(AutoClustering(UFFSelector()).fit_predict(X))
    array([20, 20, 20])
    >>> noise = make_expression(n_markers=0, random_state=0).data
    >>> AutoClustering().fit(noise).n_clusters_
    1
    """

    __metadata_request__fit: ClassVar = {"batch": True}

    def __init__(
        self, selector: Any = None, *, max_clusters: int = 10, random_state: Seed = None
    ) -> None:
        self.selector = selector
        self.max_clusters = max_clusters
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: Any = None, batch: Any = None) -> Self:
        """Test for clusters, and find them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data with all its features, and without gaps.
        y : array-like of shape (n_samples,), default=None
            Passed on to the selector.
        batch : array-like of shape (n_samples,), default=None
            The batches that X has been centred in, as by :class:`BatchCenterer`. That
            makes a batch's samples mirror each other, which the test then allows for.

        Returns
        -------
        self : AutoClustering
            The fitted clusterer.
        """
        check_number("max_clusters", self.max_clusters, integer=True, at_least=2)
        rng = make_rng(0 if self.random_state is None else self.random_state)
        if self.selector is not None and not hasattr(self.selector, "get_support"):
            raise ParameterError(
                Parameter("selector"), f" must have get_support; got {self.selector!r}."
            )
        values = validate_wide(
            self, X, accept_sparse=["csr", "csc"], dtype=[np.float64, np.float32]
        )
        self.support_ = np.ones(values.shape[1], dtype=bool)
        if self.selector is not None:
            self.support_ = clone(self.selector).fit(X, y).get_support().copy()

        n_components, self.p_value_, without_level = find_structure(
            values, batch_codes(batch, values.shape[0])
        )
        labels = np.zeros(values.shape[0], dtype=np.intp)
        if n_components and self.support_.any():
            points = _coordinates(values, self.support_, without_level)
            labels = _partition(points, self.max_clusters, rng)
        sizes = np.bincount(labels)
        self.labels_ = ranks_of(np.argsort(-sizes, kind="stable"))[labels] - 1
        self.n_clusters_ = sizes.size
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _coordinates(X: MatrixLike, support: BoolArray, without_level: bool) -> FloatArray:
    """Place the samples by their selected features, brightness aside if it can be."""
    levels = sample_levels(X) if without_level else None
    if support.all():
        return principal_scores(X, _N_COORDINATES, levels)
    selected = X[:, support]
    points = principal_scores(selected, _N_COORDINATES, levels)
    if without_level:
        centred = principal_scores(selected, _N_COORDINATES, sample_levels(selected))
        if (centred**2).sum() > (1 - _MARKERS_SHARE) * (points**2).sum():
            return centred
    return points


def _partition(
    points: FloatArray, max_clusters: int, rng: np.random.Generator
) -> IntArray:
    """Return the k-means partition that agrees most with the well-separated ones.

    On real data several numbers of clusters have nearly the same silhouette, and the
    highest is a matter of luck. So each partition votes for those that resemble it.
    """
    drawn = points[np.sort(rng.permutation(len(points))[:_MOST_SAMPLES])]
    n_distinct = len(np.unique(drawn.round(9), axis=0))
    most = min(max_clusters, len(drawn) // 2, n_distinct)
    if most < 2:
        return np.zeros(len(points), dtype=np.intp)
    seed = int(rng.integers(2**31))
    models = [
        KMeans(k, n_init=_N_STARTS, random_state=seed).fit(drawn)
        for k in range(2, most + 1)
    ]
    partitions, distances = [m.labels_ for m in models], pairwise_distances(drawn)
    silhouettes = [
        silhouette_score(distances, labels, metric="precomputed")
        for labels in partitions
    ]
    agreement = np.eye(len(models))
    for i, j in zip(*np.triu_indices(len(models), 1), strict=True):
        agreement[[i, j], [j, i]] = adjusted_rand_score(partitions[i], partitions[j])
    votes = agreement @ np.maximum(silhouettes, 0) ** _VOTE_POWER
    return models[votes.argmax()].predict(points).astype(np.intp)
