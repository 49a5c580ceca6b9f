"""Seeded experiments on the verdicts of UDO and of the clusterers.

The tests run them briefly, and benchmarks/calibration.py at length.
"""

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

from sklearn_uff import UDOOutlierDetector
from sklearn_uff.datasets import make_expression
from tests import judge

FAULTS = ["scrambled", "noisy", "dim", "dropped out", "foreign"]


def expression(rng, n_samples, n_features, n_classes=3):
    """Log2 values of well-separated classes, with the classes."""
    markers = min(10, n_features // 10)
    data = make_expression(
        n_samples, n_features, n_classes=n_classes, n_markers=markers, random_state=rng
    )
    return data.data, data.target


def _factors(rng, n, m):
    return rng.normal(size=(n, 3)) @ rng.normal(size=(3, m)) + rng.normal(size=(n, m))


#: Samples with no clusters: each takes a generator and the shape.
NOISE = {
    "Gaussian": lambda rng, n, m: rng.normal(size=(n, m)),
    "three factors": _factors,
    "counts": lambda rng, n, m: np.log1p(rng.poisson(rng.lognormal(0, 2, m), (n, m))),
    "log-normal": lambda rng, n, m: rng.lognormal(size=(n, m)),
    "uneven levels": lambda rng, n, m: rng.normal(
        rng.normal(8, 0.3, (n, 1)), 1, (n, m)
    ),
}
#: Samples with no faults.
CLEAN = {
    **NOISE,
    "three classes": lambda *args: expression(*args)[0],
    "three classes, linear": lambda *args: 2 ** expression(*args)[0],
    "Student t, 3 df": lambda rng, n, m: rng.standard_t(3, (n, m)),
    "threefold scatter": lambda rng, n, m: rng.lognormal(
        rng.normal(0, 1.5, m), np.log(3), (n, m)
    ),
}


def shares_flagged(make, n_samples, n_features, n_runs, **params):
    """Return the shares of clean training samples, and of new ones, that UDO flags."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(n_runs):
        X = make(rng, n_samples + max(50, n_samples // 10), n_features)
        udo = UDOOutlierDetector(novelty=True, **params).fit(X[:n_samples])
        new = udo.predict(X[n_samples:])
        shares.append([np.mean(udo.reasons_ != ""), np.mean(new == -1)])
    return np.mean(shares, axis=0)


def real_matrix(name, prepared):
    """Return a labelled set, its classes and whether it is linear, with gaps filled."""
    data = judge.load(name)
    if prepared:
        return judge.prepare(data), data.y, data.scale == "proportions"
    X = data.X[:, judge.kept_columns(data)]
    return np.where(np.isnan(X), np.nanmean(X, axis=0), X), data.y, data.scale != "log"


def with_fault(X, y, linear, fault, rng):
    """Return up to 2000 features of X with faults planted, and the faulty rows' mask.

    One sample in twenty is spoilt. A foreign sample is the only one left of its class.
    """
    X = X[:, rng.permutation(X.shape[1])[:2000]]
    n, m = X.shape
    if fault == "foreign":
        stranger = rng.choice(np.flatnonzero(np.bincount(y)[y] < 0.6 * n))
        rows = np.append(np.flatnonzero(y != y[stranger]), stranger)
        return X[rows], rows == stranger
    faulty = rng.permutation(n) < max(1, n // 20)
    spreads, floor = X.std(axis=0), 0 if linear else np.percentile(X, 1)
    for row in np.flatnonzero(faulty):
        columns = rng.permutation(m)[: m // 5]
        if fault == "scrambled":
            X[row, columns] = X[row, rng.permutation(columns)]
        elif fault == "noisy":
            X[row] += rng.normal(0, spreads)
        elif fault == "dim":
            X[row] = X[row] / 4 if linear else X[row] - 2
        else:
            X[row, columns[: m // 10]] = floor
    return X, faulty


def _local_outlier_factor(X):
    return -LocalOutlierFactor(min(20, len(X) - 1)).fit(X).negative_outlier_factor_


#: Each gives the samples of X a score; higher is more outlying.
DETECTORS = {
    "UDO": lambda X: -UDOOutlierDetector().fit(X).scores_,
    "UDO, published": lambda X: UDOOutlierDetector(n_std=1).fit(X).outlier_degree_,
    "LOF": _local_outlier_factor,
    "Isolation forest": lambda X: (
        -IsolationForest(random_state=0).fit(X).score_samples(X)
    ),
    "Nearest neighbours": lambda X: NearestNeighbors().fit(X).kneighbors()[0].mean(1),
    "Median correlation": lambda X: -np.median(np.corrcoef(X), axis=1),
}


def detection(names, prepared, detectors, n_runs):
    """Return the AUC, and the share of faults caught while 3% of the rest are flagged.

    The result has the shape (2, n_detectors, n_faults), and is a mean over the sets.
    """
    rng = np.random.default_rng(0)
    totals = np.zeros((2, len(detectors), len(FAULTS)))
    for name in names:
        data = real_matrix(name, prepared)
        for column, fault in n_runs * list(enumerate(FAULTS)):
            X, faulty = with_fault(*data, fault, rng)
            for row, detector in enumerate(detectors):
                scores = DETECTORS[detector](X)
                caught = scores[faulty] > np.quantile(scores[~faulty], 0.97)
                totals[:, row, column] += roc_auc_score(faulty, scores), caught.mean()
    return totals / (len(names) * n_runs)


def share_clustered(clusterer, make, n_samples, n_features, n_runs):
    """Return the share of sets of noise in which more than one cluster is found."""
    rng = np.random.default_rng(0)
    sets = (make(rng, n_samples, n_features) for _ in range(n_runs))
    return np.mean([clusterer.fit_predict(X).any() for X in sets])


def share_recovered(clusterer, n_samples, n_classes, n_runs):
    """Return the share of planted sets whose classes are found exactly."""
    rng = np.random.default_rng(0)
    sets = (expression(rng, n_samples, 500, n_classes) for _ in range(n_runs))
    return np.mean(
        [adjusted_rand_score(y, clusterer.fit_predict(X)) == 1 for X, y in sets]
    )
