"""Whether a matrix suits UFF."""

import math

import numpy as np

from .._spectrum import Decomposition
from .._utils.typing import FloatArray, MatrixLike


def _evenness(weights: FloatArray) -> float:
    """Return the entropy of non-negative weights, from 0 (one has all) to 1 (equal)."""
    total = weights.sum()
    if total == 0:
        return 1.0
    shares = weights / total
    logs = np.log(np.maximum(shares, np.finfo(np.float64).tiny))
    return min(1.0, max(0.0, -float((shares * logs).sum()) / math.log(weights.size)))


def applicability_of(
    scores: FloatArray, decomposition: Decomposition, n_samples: int
) -> float:
    """Combine the evenness of the squared scores and of the features' variances."""
    sums, squares = decomposition.first_pass.sums, decomposition.first_pass.squares
    scatter = squares - sums**2 / n_samples
    scatter[scatter < 1e-14 * squares] = 0  # what rounding leaves of a constant
    return math.sqrt(_evenness(scores**2) * _evenness(scatter))


def looks_centred(X: MatrixLike, decomposition: Decomposition) -> bool:
    """Tell whether the features' means, or their medians, have been subtracted."""
    sums, squares = decomposition.first_pass.sums, decomposition.first_pass.squares
    # Noise around zero gives about 1 here, and data far from zero about n_samples.
    offset = np.square(sums).sum() / squares.sum()
    if offset < 0.25:
        return True
    if not isinstance(X, np.ndarray) or offset > 0.3 * len(X) or X.size > 1e8:
        return False
    sample = X[:, :: -(-X.shape[1] // 32)]
    sample = sample[:, sample.any(axis=0)]
    above, below = (sample > 0).sum(axis=0), (sample < 0).sum(axis=0)
    balanced = (np.abs(above - below) <= 1) & (below > 0)
    return bool(len(X) >= 10 and balanced.size >= 8 and balanced.mean() > 0.9)
