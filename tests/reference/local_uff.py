"""Local UFF by its definition, with dense matrices and loops, for up to 300 samples."""

from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag


def smoothed(X, n_neighbors=5, batch=None):
    """Return S, which holds what similar samples agree on."""
    n, p = X.shape
    batch = np.zeros(n) if batch is None else np.asarray(batch)
    C = np.array([X[i] - X[batch == batch[i]].mean(axis=0) for i in range(n)])
    scatter = (C**2).sum(axis=0)
    brightness = C.mean(axis=1) if p >= 50 else np.zeros(n)

    U, s, _ = np.linalg.svd(C - brightness[:, None], full_matrices=False)
    values = s[s > 1e-6 * s[0]] ** 2
    rank = values.size
    noise = min(30, rank) - 1 if n > 2 * rank else min(29, (rank + 1) // 2)
    if rank < 3:
        points = U[:, :rank] * values**0.25
    else:
        points = U[:, :noise] * (values[:noise] - values[noise]) ** 0.25
    places = points * np.linalg.norm(points, axis=0)
    points /= np.linalg.norm(points, axis=1, keepdims=True)

    lists = []
    for i in range(n):
        cosines = {j: np.float32(1 + points[i] @ points[j]) for j in range(n) if j != i}
        order = sorted(cosines, key=lambda j: -cosines[j])
        lists.append(order[: min(n_neighbors, n // 3)])
    lists = within_replicates(places, lists)
    A = np.zeros((n, n))
    for i in range(n):
        for j in lists[i]:
            A[i, j] = len({i, *lists[i]} & {j, *lists[j]})
    A += A.T
    W = A / np.sqrt(np.outer(A.sum(axis=1), A.sum(axis=1)))

    S = np.zeros((n, p))
    floor = 0.1 * np.median(scatter[scatter > 0])
    for j in np.flatnonzero(scatter):
        slope = C[:, j] @ brightness / (brightness @ brightness or 1)
        column = C[:, j] - np.clip(slope, 0, 1) * brightness
        S[:, j] = W @ W @ column / (scatter[j] + floor) ** 0.25
    return S


def within_replicates(places, lists):
    """End each list at its widest gap, if most have one, and add the sample itself."""
    if len(lists[0]) < 2 or len(lists) > 48:
        return lists
    floor = 1e-6 * np.square(places).sum() / len(places)
    widest, cut = [], []
    for i, others in enumerate(lists):
        distance = {j: np.sum((places[i] - places[j]) ** 2) + floor for j in others}
        order = sorted(others, key=distance.get)
        gaps = [distance[far] / distance[near] for near, far in pairwise(order)]
        widest.append(max(gaps))
        cut.append([i, *order[: np.argmax(gaps) + 1]] if max(gaps) > 2.5 else others)
    return cut if np.median(widest) > 2.5 else lists


def beside_level(S, of=None):
    """Add the level of the features `of`, as a last feature at right angles to all."""
    return block_diag(S, np.sqrt(30 * np.square(S if of is None else of).sum()))
