"""Quality against the number of features kept."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.utils import check_array

from .._resampling.fits import run_fits, single_threaded
from .._resampling.holdout import SamplingUnits, holds_classes, uses_labels
from .._resampling.quality import check_quality_func, measure_quality
from .._resampling.warn_once import each_warning_once
from .._utils.checks import as_count, check_count, check_n_jobs, check_number, make_rng
from .._utils.gaps import unmasked
from .._utils.labels import refuse_missing
from .._utils.ranking import best_first
from .._utils.typing import FloatArray, IntArray, MatrixLike, Seed, Table
from ..selection import uff_scores, variance_scores
from ._score_funcs import for_rows, with_fixed_neighbors

_SIZES = (5, 10, 20, 50, 100, 200, 500, 1000)


def selection_curve(
    X: MatrixLike,
    y: Any = None,
    score_funcs: Mapping[str, Callable[..., Any]] | None = None,
    *,
    sizes: Sequence[float] | None = None,
    quality_func: Callable[[Any, Any], float] | None = None,
    groups: Any = None,
    n_repeats: int = 10,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: bool = False,
) -> Table:
    """Measure the quality of the best-scoring features against their number.

    Read more in the :doc:`User Guide </guide/clustering>`.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The data, without gaps.
    y : array-like of shape (n_samples,), default=None
        The labels that `quality_func` judges by.
    score_funcs : dict of callables, default=None
        By name, functions ``f(X, y)`` as ``SelectKBest`` takes them. By default
        ``{"uff": uff_scores, "variance": variance_scores}``.
    sizes : sequence of int or float, default=None
        The numbers (or fractions) of features to keep; by default 5, 10, 20, 50 and
        so on to 1000. A size above the number of features keeps them all.
    quality_func : callable, default=None
        ``quality_func(X, y)`` returns a number. By default, the adjusted Rand index
        between the classes and k-means with as many clusters.
    groups : array-like of shape (n_samples,), default=None
        Samples that stay together when the data is split (see Notes).
    n_repeats : int, default=10
        The number of random subsets of each size, and of splits.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the result.
    random_state : int, RandomState or Generator, default=None
        Seeds the subsets, the splits and the default `quality_func`.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    curve : dict of arrays
        One row for each scorer and size, in the columns ``scorer``, ``n_features``,
        ``mean_quality`` and ``std_quality``. After the given scorers come
        ``"random"`` and one row, ``"all"``, for all the features.

    Notes
    -----
    A score function that uses `y` is never judged on the samples that it saw. If
    there is one, every scorer ranks the features on a random half of the samples and
    is judged on the other half, `n_repeats` times, so the curves stay comparable.
    For `uff_scores`, ``n_neighbors="auto"`` is resolved once, on all the samples.

    Examples
    --------
    >>> from sklearn_uff.datasets import make_expression
    >>> from sklearn_uff.metrics import selection_curve
    >>> data = make_expression(random_state=0)
    >>> curve = selection_curve(data.data, data.target, sizes=[30], random_state=0)
    >>> curve["scorer"].tolist()
    ['uff', 'variance', 'random', 'all']
    >>> bool(curve["mean_quality"][0] > curve["mean_quality"][2])
    True
    """
    with each_warning_once():
        check_number("n_repeats", n_repeats, integer=True, at_least=1)
        check_n_jobs(n_jobs)
        check_quality_func(quality_func)
        score_funcs = _check_score_funcs(score_funcs)
        X = check_array(
            unmasked(X), accept_sparse="csr", ensure_min_samples=2, input_name="X"
        )
        n_samples, n_features = X.shape
        counts = _check_sizes(sizes, n_features)
        y = None if y is None else np.asarray(y)
        units = SamplingUnits(n_samples, y, groups)
        rng = make_rng(random_state)
        if quality_func is None:
            refuse_missing("y", y)
            if np.ndim(y) != 1 or not holds_classes(y):
                raise ValueError("Pass the classes as a 1-D `y`, or a `quality_func`.")
            quality_func = partial(_kmeans_quality, seed=int(rng.integers(2**31)))

        with single_threaded():
            tests, trials = _rank(score_funcs, X, y, units, n_repeats, rng)
        trials["random"] = [
            (tests[i % len(tests)], rng.choice(n_features, counts[-1], replace=False))
            for i in range(n_repeats)
        ]
        points = {
            (name, count): [(test, np.sort(order[:count])) for test, order in rankings]
            for name, rankings in trials.items()
            for count in counts
        }
        points["all", n_features] = [(test, np.arange(n_features)) for test in tests]
        subsets = [subset for point in points.values() for subset in point]
        judged = iter(
            run_fits(
                _judge, subsets, X, y, quality_func, n_jobs=n_jobs, verbose=verbose
            )
        )

    qualities = [[next(judged) for _ in point] for point in points.values()]
    return {
        "scorer": np.array([name for name, _ in points]),
        "n_features": np.array([count for _, count in points]),
        "mean_quality": np.array([np.mean(values) for values in qualities]),
        "std_quality": np.array([np.std(values) for values in qualities]),
    }


def _check_score_funcs(score_funcs: Any) -> Mapping[str, Callable[..., Any]]:
    if score_funcs is None:
        return {"uff": uff_scores, "variance": variance_scores}
    if (
        not isinstance(score_funcs, Mapping)
        or not all(map(callable, score_funcs.values()))
        or score_funcs.keys() & {"random", "all"}
    ):
        raise ValueError(
            "`score_funcs` must be a dict of functions by name, such as {'uff': "
            f"uff_scores}}, with none named 'random' or 'all'; got {score_funcs!r}."
        )
    return score_funcs


def _check_sizes(sizes: Any, n_features: int) -> list[int]:
    sizes = _SIZES if sizes is None else sizes
    if np.ndim(sizes) != 1 or len(sizes) == 0:
        raise ValueError(f"`sizes` must be a non-empty list; got {sizes!r}.")
    for size in sizes:
        check_count("sizes", size)
    return sorted({min(as_count(size, n_features), n_features) for size in sizes})


def _rank(
    score_funcs: Mapping[str, Callable[..., Any]],
    X: MatrixLike,
    y: Any,
    units: SamplingUnits,
    n_splits: int,
    rng: np.random.Generator,
) -> tuple[list[Any], dict[str, list[tuple[Any, IntArray]]]]:
    """Return the sets of rows to judge on and, by scorer, each with its ranking."""
    on_all = {name: _ranking(func, X, y) for name, func in score_funcs.items()}
    if not any(
        uses_labels(partial(_ranking, func, X), y, on_all[name])
        for name, func in score_funcs.items()
    ):
        every_row = slice(None)
        return [every_row], {name: [(every_row, on_all[name])] for name in on_all}
    splits = [units.halves(rng) for _ in range(n_splits)]
    trials = {}
    for name, func in score_funcs.items():
        fixed = with_fixed_neighbors(func, X)
        trials[name] = [
            (test, _ranking(for_rows(fixed, train), X[train], y[train]))
            for train, test in splits
        ]
    return [test for _, test in splits], trials


def _ranking(score_func: Callable[..., Any], X: MatrixLike, y: Any) -> IntArray:
    scores: FloatArray = score_func(X, y)
    if isinstance(scores, tuple):  # scores and p-values
        scores = scores[0]
    if np.shape(scores) != X.shape[1:]:
        raise ValueError(
            f"A score function must return one score for each of the {X.shape[1]} "
            f"features; {score_func!r} returned shape {np.shape(scores)}."
        )
    return best_first(scores)


def _judge(
    subset: tuple[Any, IntArray], X: MatrixLike, y: Any, quality_func: Any
) -> float:
    rows, columns = subset
    labels = None if y is None else y[rows]
    return measure_quality(quality_func, X[:, columns][rows], labels)


def _kmeans_quality(X: MatrixLike, y: Any, seed: int) -> float:
    from sklearn.cluster import KMeans  # slow to import, and only needed here

    kmeans = KMeans(len(set(y)), n_init=10, random_state=seed)
    return adjusted_rand_score(y, kmeans.fit_predict(X))
