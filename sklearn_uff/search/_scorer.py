"""Scoring a selector and a clusterer together, without labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import silhouette_score
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from .._utils.gaps import unmasked
from .._utils.typing import MatrixLike
from ..selection import MissingRateFilter


def silhouette_scorer(estimator: Any, X: MatrixLike, y: object = None) -> float:
    """Score a Pipeline's clusters by their silhouette among all the features.

    Pass it as ``scoring``. The usual silhouette, taken on the selected features, rises
    as fewer are kept, even on noise. Here distances are measured on the data as it
    enters the selection, so a selection counts only through the clusters it leads to.

    Parameters
    ----------
    estimator : estimator
        A fitted clusterer, or a fitted Pipeline that ends in one. A clusterer with
        no ``predict`` is cloned, and clusters `X` afresh.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The samples to score: held-out ones, or the training set.
    y : None
        Ignored.

    Returns
    -------
    score : float
        From -1 to 1; higher is better. On wide data even good clusters score little
        above 0. A single cluster, or one for each sample, scores -1.

    Notes
    -----
    The selection starts at the first step that is a selector or that reduces complete
    data to fewer columns, as PCA does; ``MissingRateFilter`` does not count. The steps
    before it set the scale of the distances, so compare scores only between Pipelines
    in which those steps are alike.

    Samples that a clusterer calls noise (a negative label) count as 0.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_uff import UFFSelector
    >>> from sklearn_uff.datasets import make_expression
    >>> from sklearn_uff.search import silhouette_scorer
    >>> X = make_expression(n_features=300, n_classes=3, random_state=0).data
    >>> model = make_pipeline(UFFSelector(30), KMeans(n_init=5, random_state=0))
    >>> grid = {"kmeans__n_clusters": [2, 3, 4, 5]}
    >>> GridSearchCV(model, grid, scoring=silhouette_scorer, cv=2).fit(X).best_params_
    {'kmeans__n_clusters': 3}
    """
    *steps, clusterer = _steps(estimator)
    reference = None
    for step in steps:
        if not hasattr(step, "transform"):  # a sampler, which acts in fit only
            continue
        before, X = X, step.transform(X)
        if reference is None and _selects(step, before, X):
            reference = before
    labels = _cluster(clusterer, X)
    reference = _as_array(X if reference is None else reference)
    kept = labels >= 0
    if not 1 < np.unique(labels[kept]).size < kept.sum():
        return -1.0
    if _has_gaps(reference):  # silhouette_score itself refuses gaps
        distances = nan_euclidean_distances(reference[kept])
        score = silhouette_score(distances, labels[kept], metric="precomputed")
    else:
        score = silhouette_score(reference[kept], labels[kept])
    return float(score * kept.mean())


def _steps(estimator: Any) -> Iterator[Any]:
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _steps(step)
    elif estimator is not None and estimator != "passthrough":
        yield estimator


def _as_array(X: MatrixLike) -> Any:
    return check_array(unmasked(X), accept_sparse="csr", ensure_all_finite="allow-nan")


def _has_gaps(X: Any) -> bool:
    return bool(np.isnan(X.data if sparse.issparse(X) else X).any())


def _selects(step: Any, before: MatrixLike, after: MatrixLike) -> bool:
    if hasattr(step, "get_support"):
        return not isinstance(step, MissingRateFilter)
    # An imputer may drop empty columns, which is no selection.
    return np.shape(after)[1] < np.shape(before)[1] and not _has_gaps(_as_array(before))


def _cluster(clusterer: Any, X: MatrixLike) -> Any:
    if not hasattr(clusterer, "fit_predict"):
        raise TypeError(
            "silhouette_scorer needs a clusterer, or a Pipeline that ends in one; "
            f"got {clusterer!r}."
        )
    if hasattr(clusterer, "predict"):
        return np.asarray(clusterer.predict(X))
    return np.asarray(clone(clusterer).fit_predict(X))
