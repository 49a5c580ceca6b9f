"""The imputers as their formulas read, one gap or one feature at a time."""

import numpy as np

from sklearn_uff._utils.typing import FloatArray


def knn(train: FloatArray, X: FloatArray, k: int, weights: str) -> FloatArray:
    """Fill `X` from the nearest features of `train`; NaN where there is none."""
    filled = X.copy()
    for feature in np.flatnonzero(np.isnan(X).any(axis=0)):
        squares = (train - train[:, [feature]]) ** 2
        shared = (~np.isnan(squares)).sum(axis=0)
        distances = np.sqrt(np.nansum(squares, axis=0) / np.maximum(shared, 1))
        order = np.argsort(distances.round(11), kind="stable")
        order = order[shared[order] > 0]
        for row in np.flatnonzero(np.isnan(X[:, feature])):
            nearest = order[~np.isnan(X[row, order])][:k]
            if not nearest.size:
                continue
            near = distances[nearest]
            if weights == "uniform":
                shares = np.ones(len(nearest))
            else:
                shares = 1 / near if near.all() else near == 0
            filled[row, feature] = np.average(X[row, nearest], weights=shares)
    return filled


def bpca(X: FloatArray, q: int, n_steps: int) -> FloatArray:
    """Run Oba's steps on centred samples, inverting a q x q matrix for each feature."""
    means = np.nanmean(X, axis=1)
    gaps, Z = np.isnan(X.T), np.nan_to_num(X.T - means)
    N, d = Z.shape
    spectrum, vectors = np.linalg.eigh(np.cov(Z.T))
    W = vectors[:, -q:] * np.sqrt(spectrum[-q:])
    tau, Sigma = 1 / spectrum[:-q].sum(), np.eye(q)
    alpha = (2e-10 + d) / (tau * (W**2).sum(axis=0) + 2e-10)
    scores = np.empty((N, q))
    for _ in range(n_steps):
        R = np.eye(q) + tau * W.T @ W + Sigma
        T, S = np.zeros((d, q)), 0.0
        for i, (z, m) in enumerate(zip(Z, gaps, strict=True)):
            R_i = np.linalg.inv(R - tau * W[m].T @ W[m])
            scores[i] = tau * R_i @ W[~m].T @ z[~m]
            z[m] = W[m] @ scores[i]
            T += np.outer(z, scores[i]) / N
            T[m] += W[m] @ R_i / N
            S += (z @ z + m.sum() / tau + np.trace(W[m] @ R_i @ W[m].T)) / N
        R = np.linalg.inv(R)
        D = np.linalg.inv(R + tau * T.T @ W @ R + np.diag(alpha) / N)
        W = T @ D
        tau, Sigma = d / (S - np.trace(T.T @ W)), d / N * D
        alpha = (2e-10 + d) / (tau * (W**2).sum(axis=0) + np.diag(Sigma) + 2e-10)
    return np.where(gaps, scores @ W.T + means, X.T).T


def lls(
    train: FloatArray,
    completed: FloatArray,
    X: FloatArray,
    prefilled: FloatArray,
    k: int,
    shrinkage: float,
) -> FloatArray:
    """Fill `X` by one ridge regression for each feature.

    `completed` and `prefilled` are `train` and `X` with a first guess in their gaps.
    """
    filled = X.copy()
    for feature in np.flatnonzero(np.isnan(X).any(axis=0)):
        known = completed[~np.isnan(train[:, feature])]
        centres = known.mean(axis=0)
        centred = known - centres
        y = centred[:, feature]
        strengths = np.abs(y @ centred) / np.linalg.norm(centred, axis=0)
        strengths[feature] = -1
        nearest = np.argsort(-strengths)[:k]
        A = centred[:, nearest]
        penalty = shrinkage * completed[:, nearest].var(axis=0).sum()
        slopes = np.linalg.solve(A.T @ A + penalty * np.eye(k), A.T @ y)
        rows = np.isnan(X[:, feature])
        inputs = (prefilled[rows] - centres)[:, nearest]
        filled[rows, feature] = centres[feature] + inputs @ slopes
    return filled
