"""The SVD entropy and the UFF scores, as functions."""

import warnings

from numpy.typing import ArrayLike

from .._matrix import check_matrix
from .._spectrum import (
    Criterion,
    CriterionLike,
    FirstOrder,
    check_criterion,
    check_options,
    removal_scores,
)
from .._utils.checks import check_option
from .._utils.errors import Parameter, ParameterWarning
from .._utils.typing import FloatArray, MatrixLike, Seed
from ._diagnostics import applicability_of, looks_centred
from ._features import Features, check_neighbors, features_to_score

# Gottlieb et al. trust their approximation below this SVD entropy.
_FIRST_ORDER_LIMIT = 0.1


def check_method(criterion: CriterionLike, method: str) -> Criterion:
    """Resolve the ``criterion`` and ``method`` parameters."""
    check_option("method", method, ["exact", "first_order"])
    resolved = check_criterion(criterion)
    return resolved if method == "exact" else FirstOrder(resolved)


def warn_if_doubtful(
    X: MatrixLike, features: Features, criterion: Criterion, n_neighbors: object
) -> None:
    """Warn about data on which the scores that were asked for mislead."""
    decomposition = features.decomposition
    chosen_by_rule = n_neighbors == "auto" and criterion.exact
    by_user = not chosen_by_rule or decomposition.truncation is not None
    if features.n_neighbors is None and by_user and looks_centred(X, decomposition):
        warnings.warn(
            ParameterWarning(
                "The features look centred or standardised, which defeats the papers' "
                "scores: they reject what lies along the first component, and after "
                "centring that is often the difference between the classes. Set ",
                Parameter("n_neighbors", 5),
                " for local UFF, or select first and centre afterwards.",
            ),
            stacklevel=3,
        )
    if not criterion.exact and decomposition.entropy > _FIRST_ORDER_LIMIT:
        warnings.warn(
            ParameterWarning(
                f"The SVD entropy is {decomposition.entropy:.2f}; above "
                f"{_FIRST_ORDER_LIMIT} the first-order scores may be far from the true "
                "ones. Use ",
                Parameter("method", "exact"),
                ", which is no slower.",
            ),
            stacklevel=3,
        )


def svd_entropy(X: MatrixLike) -> float:
    """Measure how evenly a matrix spreads over its singular vectors.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The matrix, taken as given: it is neither centred nor scaled.

    Returns
    -------
    entropy : float
        From 0, for a matrix of rank one, to 1, when all singular values are equal.

    Notes
    -----
    With ``p = s**2 / sum(s**2)`` for the singular values ``s``, the entropy is
    ``-sum(p * log(p)) / log(min(X.shape))``.

    Examples
    --------
    >>> from sklearn_uff import svd_entropy
    >>> svd_entropy([[1, 0], [0, 1]])
    1.0
    >>> svd_entropy([[1, 2], [2, 4]])
    0.0
    """
    return features_to_score(check_matrix(X, min_size=1)).decomposition.entropy


def uff_scores(
    X: MatrixLike,
    y: object = None,
    *,
    n_neighbors: int | str | None = "auto",
    batch: ArrayLike | None = None,
    criterion: CriterionLike = "entropy",
    method: str = "exact",
    n_components: int | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> FloatArray:
    """Score each feature by how much the SVD entropy falls without it.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The data, with no gaps.
    y : None
        Ignored; present so that ``SelectKBest`` can call this function.
    n_neighbors : "auto", int or None, default="auto"
        None for the papers' scores, or an integer for local UFF; see
        :class:`UFFSelector`.
    batch : array-like of shape (n_samples,), default=None
        Each sample's batch, to score what varies within batches.
    criterion : str or callable, default="entropy"
        The function of the spectrum; see :class:`UFFSelector`.
    method : {"exact", "first_order"}, default="exact"
        The exact scores, or the published approximation.
    n_components : int, default=None
        Score on this many leading components, rather than on all.
    n_jobs : int, default=None
        The number of threads that work on blocks of X.
    random_state : int, RandomState or Generator, default=None
        Seeds the draws that large matrices need; None is a fixed seed.

    Returns
    -------
    scores : ndarray of shape (n_features,)
        Higher is better.

    See Also
    --------
    UFFSelector : Selects features by these scores.

    Examples
    --------
    >>> from sklearn.feature_selection import SelectKBest
    >>> from sklearn_uff import uff_scores
    >>> from sklearn_uff.datasets import load_srbct
    >>> X, y = load_srbct(return_X_y=True)
    >>> SelectKBest(uff_scores, k=3).fit(X).get_support(indices=True)
    array([ 186,  508, 1833])
    """
    resolved = check_method(criterion, method)
    check_neighbors(n_neighbors)
    check_options(n_components, n_jobs, random_state)
    X = check_matrix(X)
    features = features_to_score(
        X,
        n_neighbors=n_neighbors,
        batch=batch,
        exact=resolved.exact,
        n_components=n_components,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    warn_if_doubtful(X, features, resolved, n_neighbors)
    return removal_scores(features.decomposition.items, features.criterion(resolved))


def applicability(X: MatrixLike) -> float:
    """Measure whether a few features stand out, as UFF needs; lower is better.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The data, with no gaps.

    Returns
    -------
    applicability : float
        Between 0 and 1. Gottlieb et al. (2010) call data suitable below 0.8. That
        holds on the linear scale only: logged data scores higher, yet suits UFF well.

    Notes
    -----
    It is the geometric mean of two entropies, each divided by ``log(n_features)``:
    that of the papers' squared scores, and that of the features' variances.

    Examples
    --------
    >>> from sklearn_uff import applicability
    >>> from sklearn_uff.datasets import load_srbct
    >>> round(applicability(load_srbct().data), 2)
    0.69
    """
    features = features_to_score(check_matrix(X))
    scores = removal_scores(features.decomposition.items, check_criterion("entropy"))
    return applicability_of(scores, features.scatter)
