"""Planted causes of an outlier, for the tests and the benchmarks."""

import numpy as np

from sklearn_uff import explain_outliers
from sklearn_uff.datasets import load_srbct


def explanation_hits(height, repeats=40):
    """Raise 20 features of an SRBCT sample by `height` SD; count them in the top 20."""
    rng, X = np.random.default_rng(0), load_srbct().data
    hits = []
    for row in rng.choice(len(X), repeats, replace=False):
        raised, spiked = rng.choice(X.shape[1], 20, replace=False), X.copy()
        spiked[row, raised] += height * X[:, raised].std(axis=0)
        top = np.argsort(-np.abs(explain_outliers(spiked, [row])[0]))[:20]
        hits.append(np.isin(top, raised).sum())
    return float(np.mean(hits))
