"""UFF by its definition, and the baselines that the fast version is timed against."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import entr

from sklearn_uff._utils.typing import FloatArray

Measure = Callable[[FloatArray], float]


def entropy(p: FloatArray) -> float:
    return float(entr(p).sum() / np.log(p.size)) if p.size > 1 else 0.0


MEASURES: dict[str, Measure] = {
    "entropy": entropy,
    "sum_of_squares": lambda p: -np.sum(p**2),
    "geometric_mean": lambda p: np.exp(np.mean(np.log(p + 1e-6))),
}


def value(X: FloatArray, measure: Measure = entropy) -> float:
    """Evaluate the spectrum of X, from an SVD."""
    X = np.asarray(X, dtype=np.float64)
    if not X.any():
        return measure(np.eye(min(X.shape))[0])
    squares = np.linalg.svd(X / np.abs(X).max(), compute_uv=False) ** 2
    return measure(squares / squares.sum())


def scores(
    X: FloatArray, measure: Measure = entropy, columns: Iterable[int] | None = None
) -> FloatArray:
    """Score the columns with one SVD each."""
    columns = range(X.shape[1]) if columns is None else columns
    without = [value(np.delete(X, j, axis=1), measure) for j in columns]
    return value(X, measure) - np.array(without)


def new_sample_scores(
    X: FloatArray, new: FloatArray, measure: Measure = entropy
) -> FloatArray:
    """Score new rows with one SVD each."""
    together = [value(np.vstack([X, row]), measure) for row in new]
    return np.array(together) - value(X, measure)


def search(
    X: FloatArray, strategy: str, count: int, step: int = 1, measure: Measure = entropy
) -> list[int]:
    """Return the features that a greedy strategy selects, ascending."""
    pool = list(range(X.shape[1]))

    def ranked(values: Iterable[float]) -> list[int]:
        return [pool[i] for i in np.argsort(-np.array(values), kind="stable")]

    if strategy == "backward":
        while len(pool) > count:
            pool = ranked(scores(X[:, pool], measure))[: max(count, len(pool) - step)]
        return sorted(pool)
    chosen: list[int] = []
    while len(chosen) < count:
        take = min(step, count - len(chosen))
        if strategy == "forward_score":
            pool = ranked(scores(X[:, pool], measure))
        elif chosen:
            pool = ranked([value(X[:, [*chosen, j]], measure) for j in pool])
        else:
            pool, take = ranked(scores(X, measure)), 1
        chosen, pool = chosen + pool[:take], pool[take:]
    return sorted(chosen)


def gram_loop(X: FloatArray, columns: Iterable[int] | None = None) -> FloatArray:
    """Score the columns of a wide X with one ``eigvalsh`` each."""

    def of(gram: FloatArray) -> float:
        values = np.maximum(np.linalg.eigvalsh(gram), 0)
        return entropy(values / values.sum())

    gram = X @ X.T
    columns = range(X.shape[1]) if columns is None else columns
    return of(gram) - np.array([of(gram - np.outer(X[:, j], X[:, j])) for j in columns])


def first_order(X: FloatArray) -> FloatArray:
    """Score the columns of a wide X by the published approximation."""
    values, vectors = np.linalg.eigh(X @ X.T)
    p = np.maximum(values[:, None] - (vectors.T @ X) ** 2, 1e-300)
    p /= p.sum(axis=0)
    before = entropy(np.maximum(values, 0) / values.sum())
    return before + (p * np.log(p)).sum(axis=0) / np.log(len(X))


def floor(X: FloatArray) -> FloatArray:
    """Do the least that scoring the columns takes.

    That is the smaller Gram matrix, its ``eigh`` and, if X is wide, one projection.
    """
    if X.shape[0] >= X.shape[1]:
        return np.linalg.eigh(X.T @ X)[1]
    return np.linalg.eigh(X @ X.T)[1].T @ X
