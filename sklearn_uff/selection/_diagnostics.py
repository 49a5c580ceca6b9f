"""Whether a matrix suits UFF."""

import math

import numpy as np

from .._spectrum import Decomposition
from .._utils.typing import FloatArray, MatrixLike

# What rounding leaves of the scatter of a constant feature, over its sum of squares.
_ROUNDING = 1e-14
# Means that hold under a quarter of what noise would give them have been subtracted.
_CENTRED_OFFSET = 0.25
# A mean lies within an SD of the median, and in practice within two thirds of one. So
# after median centring, the means hold less than this share of the sum of squares.
_MEDIAN_CENTRED_SHARE = 0.3
# Median centring shows in every feature, so a few tell it. With under ten samples or
# features, signs can balance by chance; ties at the median may upset a few.
_N_PROBES, _FEWEST_TO_TELL, _NEARLY_ALL = 32, 10, 0.9


def _evenness(weights: FloatArray) -> float:
    """Return the entropy of non-negative weights, from 0 (one has all) to 1 (equal)."""
    total = weights.sum()
    if total == 0:
        return 1.0
    terms = np.maximum(weights / total, np.finfo(np.float64).tiny)
    np.log(terms, out=terms)
    entropy = -float(np.einsum("i,i", weights, terms) / total)
    return min(1.0, max(0.0, entropy / math.log(weights.size)))


def scatter_of(decomposition: Decomposition, n_samples: int) -> FloatArray:
    """Return each feature's sum of squared deviations from its mean."""
    sums, squares = decomposition.first_pass.sums, decomposition.first_pass.squares
    scatter = squares - sums**2 / n_samples
    scatter[scatter < _ROUNDING * squares] = 0
    return scatter


def applicability_of(scores: FloatArray, scatter: FloatArray) -> float:
    """Combine the evenness of the squared scores and of the features' variances."""
    return math.sqrt(_evenness(scores**2) * _evenness(scatter))


def looks_centred(X: MatrixLike, decomposition: Decomposition) -> bool:
    """Tell whether the features' means, or their medians, have been subtracted."""
    sums, squares = decomposition.first_pass.sums, decomposition.first_pass.squares
    # Noise around zero gives about 1 here, and data far from zero about n_samples.
    offset = np.square(sums).sum() / squares.sum()
    if offset < _CENTRED_OFFSET:
        return True
    if not isinstance(X, np.ndarray) or offset > _MEDIAN_CENTRED_SHARE * len(X):
        return False
    probes = X[:, :: -(-X.shape[1] // _N_PROBES)]
    probes = probes[:, probes.any(axis=0)]
    above, below = (probes > 0).sum(axis=0), (probes < 0).sum(axis=0)
    balanced = (np.abs(above - below) <= 1) & (below > 0)
    return bool(min(probes.shape) >= _FEWEST_TO_TELL and balanced.mean() > _NEARLY_ALL)
