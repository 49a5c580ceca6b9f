"""Measures of agreement."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from scipy.stats import hypergeom
from sklearn.metrics import pair_confusion_matrix
from sklearn.utils import Bunch

from .._utils.checks import check_number
from .._utils.gaps import is_pandas, unmasked
from .._utils.labels import refuse_missing


def pair_jaccard_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Jaccard index of two clusterings, over pairs of distinct samples.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        Two partitions of the samples. The names of the clusters do not matter.

    Returns
    -------
    score : float
        Of the pairs that either partition puts together, the share that both do;
        1 if neither puts any together. Chance is not 0: one cluster for all scores
        about ``1 / n_classes``.

    Examples
    --------
    >>> from sklearn_uff.metrics import pair_jaccard_score
    >>> pair_jaccard_score(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.25
    """
    refuse_missing("labels_true", labels_true)
    refuse_missing("labels_pred", labels_pred)
    pairs = pair_confusion_matrix(labels_true, labels_pred)
    in_either = pairs.sum() - pairs[0, 0]
    return float(pairs[1, 1] / in_either) if in_either else 1.0


def _as_selection(features: Any) -> np.ndarray:
    """Return a mask, indices or names; a lone string stays 0-D, and so is refused."""
    whole = isinstance(features, str) or hasattr(features, "__array__")
    array = np.asarray(features if whole else list(features))
    # Indices do not repeat, so three or more zeros and ones are a mask.
    if array.dtype.kind in "iuf" and array.size > 2 and np.isin(array, (0, 1)).all():
        return array.astype(bool)
    return array


def _count_shared(first: Any, second: Any) -> tuple[int, int, int, int | None]:
    """Count each selection, their overlap and, if they are masks, all features."""
    a, b = _as_selection(first), _as_selection(second)
    if a.ndim == b.ndim == 1:
        if a.dtype == b.dtype == bool and a.size == b.size:
            return int(a.sum()), int(b.sum()), int((a & b).sum()), a.size
        set_a, set_b = set(a.tolist()), set(b.tolist())
        is_name = {isinstance(feature, str) for feature in set_a | set_b}
        if bool not in (a.dtype, b.dtype) and len(is_name) < 2:
            return len(set_a), len(set_b), len(set_a & set_b), None
    raise ValueError(
        "Give both selections in the same form: boolean masks of one length, indices "
        f"or names. Got {a.dtype} of shape {a.shape} and {b.dtype} of shape {b.shape}."
    )


def selection_similarity(reference: Iterable[Any], selected: Iterable[Any]) -> float:
    """Share of a reference list of features that is selected again.

    Parameters
    ----------
    reference, selected : array-like or set
        Two masks (booleans, or 0 and 1), two lists of indices or two lists of names.

    Returns
    -------
    similarity : float
        Between 0 and 1; NaN if `reference` is empty.

    Examples
    --------
    >>> from sklearn_uff.metrics import selection_similarity
    >>> selection_similarity(["IGF2", "GSN"], ["IGF2", "NCL", "CD99"])
    0.5
    """
    size, _, shared, _ = _count_shared(reference, selected)
    return shared / size if size else np.nan


def overlap_test(
    first: Iterable[Any], second: Iterable[Any], *, n_features: int | None = None
) -> Bunch:
    """Test whether two selections share more features than chance would give.

    Parameters
    ----------
    first, second : array-like or set
        Two masks (booleans, or 0 and 1), two lists of indices or two lists of names.
    n_features : int, default=None
        How many features both were chosen from. For masks, their length by default.

    Returns
    -------
    result : Bunch
        ``overlap``, the number of shared features; ``expected``, its mean for random
        lists of these sizes; and ``pvalue``, the hypergeometric probability of at
        least that overlap.

    Examples
    --------
    >>> from sklearn_uff.metrics import overlap_test
    >>> result = overlap_test([0, 1, 2], [1, 2, 7], n_features=10)
    >>> result.overlap, result.expected, round(result.pvalue, 3)
    (2, 0.9, 0.183)
    """
    size_a, size_b, shared, length = _count_shared(first, second)
    total: Any = length if n_features is None else n_features
    seen = max(1, size_a + size_b - shared)
    check_number("n_features", total, integer=True, at_least=seen)
    return Bunch(
        overlap=shared,
        expected=size_a * size_b / total,
        pvalue=float(hypergeom.sf(shared - 1, total, size_a, size_b)),
    )


def nogueira_stability(supports: ArrayLike, *, confidence: float = 0.95) -> Bunch:
    """Stability of repeated selections, corrected for chance, with its interval.

    Parameters
    ----------
    supports : array-like of shape (n_runs, n_features)
        One mask (booleans, or 0 and 1) for each run. Their sizes may differ.
    confidence : float, default=0.95
        The level of the interval, which takes the runs to be independent.

    Returns
    -------
    result : Bunch
        ``stability``, which is 1 for identical selections and about 0 for random
        ones; its ``variance``; and the ends of its interval, ``low`` and ``high``.
        All are NaN where there is nothing to compare: with one run, or when every
        run selects everything, or nothing.

    Notes
    -----
    Runs that share samples agree on noise too, so for them chance lies far above 0.

    References
    ----------
    Nogueira, Sechidis and Brown (2018). On the stability of feature selection
    algorithms. Journal of Machine Learning Research 18(174).

    Examples
    --------
    >>> from sklearn_uff.metrics import nogueira_stability
    >>> runs = [[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0]]
    >>> round(nogueira_stability(runs).stability, 3)
    0.333
    """
    check_number("confidence", confidence, above=0, below=1)
    Z = np.asarray(supports)
    if Z.ndim != 2 or not (Z.dtype == bool or ((Z == 0) | (Z == 1)).all()):
        raise ValueError(
            "`supports` must hold one boolean mask in each row, as get_support() "
            f"returns it; got {Z.dtype} of shape {Z.shape}."
        )
    n_runs, n_features = Z.shape
    # Only the few features that were ever selected add to any of the sums.
    Z = Z[:, Z.any(axis=0)].astype(np.float64)
    if n_runs < 2 or Z.sum() in (0, n_runs * n_features):
        return Bunch(stability=np.nan, variance=np.nan, low=np.nan, high=np.nan)

    frequencies, shares = Z.mean(axis=0), Z.sum(axis=1) / n_features
    share = shares.mean()
    by_chance = share * (1 - share)
    spread = frequencies @ (1 - frequencies) / n_features * n_runs / (n_runs - 1)
    stability = float(1 - spread / by_chance)
    influence = Z @ frequencies / n_features - shares * share
    influence += stability / 2 * (2 * shares * share - shares - share + 1)
    variance = float(4 * np.var(influence / by_chance) / n_runs)
    margin = float(ndtri((1 + confidence) / 2) * np.sqrt(variance))
    return Bunch(
        stability=stability,
        variance=variance,
        low=stability - margin,
        high=min(1.0, stability + margin),
    )


def _as_values(X: Any) -> np.ndarray:
    """Return an array with NaN for masked cells and for ``pandas.NA``."""
    if is_pandas(X):
        return X.to_numpy(np.float64, na_value=np.nan)
    return np.asarray(unmasked(X))


def nrmse(
    X_true: ArrayLike, X_imputed: ArrayLike, mask: ArrayLike | None = None
) -> float:
    """Root mean squared error of imputed values, over the SD of the true ones.

    Parameters
    ----------
    X_true, X_imputed : array-like of the same shape
        The true values and their estimates. Cells whose true value is NaN are
        left out.
    mask : boolean array-like of that shape, default=None
        The cells that were hidden. By default every cell counts, so pass either
        the hidden values alone or whole matrices with their mask.

    Returns
    -------
    error : float
        0 is exact, and 1 is no better than the mean of the true values. NaN if
        those do not vary, or if a gap was left unfilled.

    Examples
    --------
    >>> from sklearn_uff.metrics import nrmse
    >>> nrmse([1.0, 5.0], [2.0, 4.0])
    0.5
    """
    true, imputed = _as_values(X_true), _as_values(X_imputed)
    if true.shape != imputed.shape:
        raise ValueError(
            "`X_true` and `X_imputed` must have the same shape; got "
            f"{true.shape} and {imputed.shape}."
        )
    if mask is not None:
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != true.shape:
            raise ValueError(
                f"`mask` must be boolean and of shape {true.shape}; got {mask.dtype} "
                f"of shape {mask.shape}."
            )
        cells = np.flatnonzero(mask)
        true, imputed = true.take(cells), imputed.take(cells)
    true = true.astype(np.float64, copy=False)
    if (unknown := np.isnan(true)).any():
        true, imputed = true[~unknown], imputed[~unknown]
    if true.size == 0 or true.min() == true.max():
        return np.nan
    return float(np.sqrt(np.mean((imputed - true) ** 2) / true.var()))
