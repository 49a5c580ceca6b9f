"""The perturbation protocol and its measures, written plainly."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from sklearn.impute import KNNImputer

from sklearn_uff._utils.typing import BoolArray, FloatArray, IntArray


def _entropy(gram: FloatArray) -> float:
    shares = np.linalg.eigvalsh(gram) / np.trace(gram)
    shares = shares[shares > 0]
    return -(shares @ np.log(shares)) / np.log(len(gram))


def gram_loop_support(X: FloatArray) -> BoolArray:
    """UFF on wide data, with one eigendecomposition for each feature."""
    gram = X @ X.T
    without = [_entropy(gram - np.outer(column, column)) for column in X.T]
    scores = _entropy(gram) - np.array(without)
    return scores > scores.mean() + scores.std()


def _weighted_average(X: FloatArray) -> FloatArray:
    product = np.outer(np.nanmean(X, axis=1), np.nanmean(X, axis=0))
    return np.where(np.isnan(X), product / np.nanmean(X), X)


IMPUTERS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "knn": lambda X: KNNImputer(n_neighbors=10).fit_transform(X.T).T,
    "weighted_average": _weighted_average,
    "grand_mean": lambda X: np.where(np.isnan(X), np.nanmean(X), X),
}


def draw_supports(
    X: FloatArray, perturbation: str, rate: float, rng: np.random.Generator
) -> dict[str, BoolArray]:
    """Make one draw, and select once for each imputer that it needs."""
    if perturbation == "samples":
        count = max(1, round(rate * len(X)))
        return {"none": gram_loop_support(X[rng.permutation(len(X))[count:]])}
    damaged = X.copy()
    damaged.flat[rng.permutation(X.size)[: round(rate * X.size)]] = np.nan
    return {name: gram_loop_support(fill(damaged)) for name, fill in IMPUTERS.items()}


def pair_jaccard(first: IntArray, second: IntArray) -> float:
    """Count the pairs one by one."""
    pairs = [
        (first[i] == first[j], second[i] == second[j])
        for i, j in combinations(range(len(first)), 2)
    ]
    in_either = sum(map(any, pairs))
    return sum(map(all, pairs)) / in_either if in_either else 1.0


def nogueira(Z: BoolArray) -> tuple[float, float]:
    """Return the index and its variance, term by term."""
    M, d = Z.shape
    p, sizes = Z.mean(axis=0), Z.sum(axis=1)
    k = sizes.mean()
    B = k / d * (1 - k / d)
    index = 1 - M / (M - 1) * np.mean(p * (1 - p)) / B
    terms = [
        np.mean(row * p)
        - size * k / d**2
        + index / 2 * (2 * size * k / d**2 - size / d - k / d + 1)
        for row, size in zip(Z, sizes, strict=True)
    ]
    terms = np.array(terms) / B
    return index, 4 / M**2 * np.sum((terms - terms.mean()) ** 2)
