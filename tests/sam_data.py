"""Seeded experiments for SAM, in which the first features are the changed ones."""

import numpy as np

from sklearn_uff import SAMSelector


def planted(n_samples, n_features, n_changed, shift=1.0, seed=0):
    """Return noise whose first features go up and down, in turn, in class 1."""
    X = np.random.default_rng(seed).normal(size=(n_samples, n_features))
    y = np.arange(n_samples) % 2
    X[y == 1, :n_changed] += np.resize([shift, -shift], n_changed)
    return X, y


def planted_in(X, n_samples, n_changed, shift, seed):
    """Split random rows of X in two, and shift some of 2000 random features."""
    rng = np.random.default_rng(seed)
    X = X[np.ix_(rng.permutation(len(X))[:n_samples], rng.permutation(X.shape[1]))]
    X, y = X[:, :2000], np.arange(len(X)) % 2
    shifts = shift * X[:, :n_changed].std(axis=0) * (-1) ** np.arange(n_changed)
    X[y == 1, :n_changed] += shifts
    return X, y


def unequal(sizes, deviation, n_features, n_changed, seed):
    """Return classes of which the first has `deviation` times the others' noise."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(y.size, n_features))
    X[y == 0] *= deviation
    X[y == 0, :n_changed] += 2
    return X, y


def own_ratios(sizes, deviation, n_features, n_changed, seed):
    """Return the same, with each feature's `deviation` off by about a quarter."""
    X, y = unequal(sizes, deviation, n_features, 0, seed)
    X[y == 0] *= np.random.default_rng([seed, 1]).lognormal(0, 0.25, n_features)
    X[y == 0, :n_changed] += 2
    return X, y


def replicated(sizes, n_features, n_changed, seed):
    """Return X, y and groups: subjects of alternate classes, with their replicates."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(sizes), n_features))[groups]
    X += rng.normal(0, 0.5, X.shape)
    X[groups % 2 == 1, :n_changed] += 6
    return X, groups % 2, groups


def samr_calls(sam):
    """Return the calls at the smallest delta whose median FDR is at most 0.1."""
    table, d = sam.delta_table_, sam.tested_statistics_
    row = np.append(np.flatnonzero(table["fdr"] <= 0.1), -1)[0]
    return (d <= table["lower_cut"][row]) | (d >= table["upper_cut"][row])


def realised(make, n_changed, n_runs):
    """Return the changed features found and the FDR: by default, then by samr's rule.

    `make` turns a seed into the arguments of ``fit``. samr's rule assumes equal
    variances, and knows no groups.
    """
    calls = []
    for seed in range(n_runs):
        data = make(seed)
        default = SAMSelector(random_state=seed).fit(*data)
        samr = SAMSelector(equal_var=True, random_state=seed).fit(*data[:2])
        calls.append([default.significant_, samr_calls(samr)])
    called, false = np.sum(calls, -1), np.array(calls)[..., n_changed:].sum(-1)
    rates = false / np.maximum(called, 1)
    return np.column_stack([(called - false).mean(0), rates.mean(0)]).ravel().tolist()
