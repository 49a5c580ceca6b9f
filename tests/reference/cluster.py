"""Quantum Clustering, written plainly."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.special import softmax

from sklearn_uff._utils.typing import FloatArray, IntArray


def quantum_clustering(
    X: FloatArray, sigma: float = 0.5, n_components: int = 5, step: float = 0.2
) -> IntArray:
    """Follow the gradient with a small fixed step until every sample rests."""
    points = np.linalg.svd(X, full_matrices=False)[0][:, :n_components]
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    q = 1 / (2 * sigma**2)
    at = points.copy()
    for _ in range(20000):
        D = cdist(at, points, "sqeuclidean")
        w = softmax(-q * D, axis=1)
        pull = w * (1 + q * (w * D).sum(axis=1, keepdims=True) - q * D)
        gradient = 2 * q * (pull.sum(axis=1, keepdims=True) * at - pull @ points)
        at -= step * sigma**2 * gradient
        if np.abs(gradient).max() * sigma < 1e-5:
            break
    return connected_components(cdist(at, at) < 0.05 * sigma)[1]
