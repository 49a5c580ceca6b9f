"""SAM and functional profiles, written as slowly and literally as they are defined."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import hypergeom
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
        rows.append((delta, called, n_false, adjusted / (called or np.nan)))
    names = ["delta", "n_called", "n_false", "adjusted_fdr"]
    return Bunch(
        statistics=d,
        s0=s0,
        pi0=pi0,
        expected=expected,
        table=dict(zip(names, np.transpose(rows), strict=True)),
    )


def profile(
    values: Mapping[str, FloatArray],
    signs: Mapping[str, int],
    gene_sets: Mapping[str, frozenset[str]],
    descendants: Callable[[str], Iterable[str]],
    summary: Callable[..., FloatArray],
) -> dict[tuple[str, int], Sequence[float]]:
    """Return the column of each (module, sign); `signs` holds the selected genes."""
    background = values.keys() & set().union(*gene_sets.values())
    selected = background & signs.keys()
    hits = {key: genes & selected for key, genes in gene_sets.items()}
    sizes = {key: len(genes & background) for key, genes in gene_sets.items()}
    tested = [key for key in gene_sets if sizes[key] >= 5 and len(hits[key]) > 1]
    p_values = hypergeom.sf(
        [len(hits[key]) - 1 for key in tested],
        len(background),
        [sizes[key] for key in tested],
        len(selected),
    )
    enriched = {key for key, p in zip(tested, p_values, strict=True) if p <= 0.05}
    return {
        (key, sign): summary([values[g] for g in hits[key] if signs[g] == sign], axis=0)
        for key in enriched
        if enriched.isdisjoint(descendants(key))
        for sign in {signs[gene] for gene in hits[key]}
    }
