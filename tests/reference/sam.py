"""SAM, written as slowly and literally as it is defined."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.utils import Bunch

from sklearn_uff._utils.typing import FloatArray, IntArray

Statistic = Callable[[FloatArray, IntArray], tuple[FloatArray, FloatArray]]


def unpaired(X: FloatArray, y: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return SAM's r and s for two or more classes."""
    classes = [X[y == label] for label in np.unique(y)]
    sizes = np.array([len(rows) for rows in classes], dtype=float)
    means = np.array([rows.mean(axis=0) for rows in classes])
    within = sum(len(rows) * rows.var(axis=0) for rows in classes)
    s = np.sqrt((1 / sizes).sum() * within / (len(X) - len(classes)))
    if len(classes) == 2:
        return means[1] - means[0], s
    between = sizes @ (means - X.mean(axis=0)) ** 2
    return np.sqrt(sizes.sum() / sizes.prod() * between), s


def paired(differences: FloatArray, kept: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return SAM's r and s for pairs, of which those with a 0 are swapped."""
    z = np.where(kept[:, None] == 1, differences, -differences)
    return z.mean(axis=0), z.std(axis=0, ddof=1) / np.sqrt(len(z))


def choose_s0(r: FloatArray, s: FloatArray) -> float:
    """Return the s0 that makes the spread of d depend least on s."""
    if s.size < 500:
        return np.quantile(s, 0.05)
    edges = np.unique(np.quantile(s, np.arange(101) / 100))
    bins = np.maximum(1, np.searchsorted(edges, s))
    variation = {}
    for level in np.arange(21) / 20:
        d = r / (s + (np.quantile(s, level) if level else 0))
        groups = [d[bins == b] for b in np.unique(bins)]
        spreads = [np.median(np.abs(group - np.median(group))) for group in groups]
        variation[level] = np.std(spreads, ddof=1) / np.mean(spreads)
    return np.quantile(s, min(variation, key=variation.get))


def shared_parts(y: IntArray, z: IntArray) -> int:
    """Count the groups of samples that no class of either labelling cuts across."""
    if len({*y}) == 1:  # pairs, which are true when none or all are swapped
        return 2 if len({*z}) == 1 else 1
    return connected_components((y[:, None] == y) | (z[:, None] == z))[0]


def sam(
    X: FloatArray,
    y: IntArray,
    labellings: IntArray,
    statistic: Statistic = unpaired,
    fdr_quantile: float = 0.5,
) -> Bunch:
    """Run SAM one labelling and one delta at a time."""
    s0 = choose_s0(*statistic(X, y))
    d, *null = [
        r / (s + s0) for r, s in (statistic(X, labels) for labels in [y, *labellings])
    ]
    null, ordered = np.array(null), np.sort(d)
    expected = np.sort(null, axis=1).mean(axis=0)
    low, high = np.quantile(null, [0, 0.5] if y.max() > 1 else [0.25, 0.75])
    pi0 = min(1, ((low <= d) & (d <= high)).sum() / (0.5 * d.size))
    n_classes = max(2, len({*y}))
    parts = np.array([shared_parts(y, z) for z in labellings])
    rows = []
    for delta in np.linspace(0, np.abs(ordered - expected).max() ** 0.5, 50)[:49] ** 2:
        upper = min(ordered[(expected > 0) & (ordered - expected > delta)], default=1e9)
        lower = max(
            ordered[(expected < 0) & (expected - ordered > delta)], default=-1e9
        )
        called = ((d >= upper) | (d <= lower)).sum()
        false = ((null >= upper) | (null <= lower)).sum(axis=1)
        n_false = pi0 * np.quantile(false, fdr_quantile)
        if y.max() == 1:
            mirrored = ((-null >= upper) | (-null <= lower)).sum(axis=1)
            false = np.maximum(false, mirrored)
        false = np.append(false[parts == 1], np.ones(sum(parts == n_classes)))
        adjusted = max(n_false, pi0**2 * false.mean(), np.quantile(false, 0.95) / 6)
        adjusted = max(adjusted, 1 / (len(labellings) + 1))
        rows.append((delta, called, n_false, adjusted / (called or np.nan)))
    names = ["delta", "n_called", "n_false", "adjusted_fdr"]
    return Bunch(
        statistics=d,
        s0=s0,
        pi0=pi0,
        expected=expected,
        table=dict(zip(names, np.transpose(rows), strict=True)),
    )


def with_equal_variances(X: FloatArray, y: IntArray, ratio: float) -> FloatArray:
    """Rebuild two classes, of which the first has `ratio` times the variance."""
    first, second = X[y == 0], X[y == 1]
    n1, n2 = len(first), len(second)
    difference = first.mean(axis=0) - second.mean(axis=0)
    difference *= np.sqrt((1 / n1 + 1 / n2) / (ratio / n1 + 1 / n2))
    rebuilt = np.empty_like(X)
    rebuilt[y == 0] = (first - first.mean(axis=0)) / np.sqrt(ratio) + difference
    rebuilt[y == 1] = second - second.mean(axis=0)
    return rebuilt
