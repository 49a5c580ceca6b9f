"""The UDO scores, as a function."""

from .._matrix import check_matrix
from .._spectrum import (
    CriterionLike,
    check_criterion,
    check_not_zero,
    check_options,
    decompose,
    removal_scores,
)
from .._utils.typing import FloatArray, MatrixLike, Seed


def udo_scores(
    X: MatrixLike,
    *,
    criterion: CriterionLike = "entropy",
    n_components: int | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> FloatArray:
    """Score each sample by how much the SVD entropy falls without it.

    Read more in the :doc:`User Guide </guide/outliers>`.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The data, with no gaps.
    criterion : str or callable, default="entropy"
        The function of the spectrum; see :class:`UFFSelector`.
    n_components : int, default=None
        Score on this many leading components, rather than on all.
    n_jobs : int, default=None
        The number of threads that work on blocks of X.
    random_state : int, RandomState or Generator, default=None
        Seeds the randomised SVD, if `n_components` leads to one.

    Returns
    -------
    degrees : ndarray of shape (n_samples,)
        Higher is more outlying.

    See Also
    --------
    UDOOutlierDetector : Flags samples by these scores, and scores new ones.

    Examples
    --------
    >>> from sklearn_uff import udo_scores
    >>> int(udo_scores([[1, 2, 3], [2, 4, 6], [3, 1, 0], [1, 2, 4]]).argmax())
    2
    """
    resolved = check_criterion(criterion)
    check_options(n_components, n_jobs, random_state)
    decomposition = decompose(check_matrix(X), n_components, n_jobs, random_state)
    check_not_zero(decomposition)
    return removal_scores(decomposition.items, resolved)
