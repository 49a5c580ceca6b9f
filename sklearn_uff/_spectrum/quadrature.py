"""A quadrature rule for functions of a spectrum."""

import math
from functools import cache

import numpy as np

from .._utils.typing import FloatArray

#: Log of the widest range of eigenvalues that float64 can tell from zero.
FULL_DEPTH = 36


def rule(highest: float, depth: float = FULL_DEPTH) -> tuple[FloatArray, FloatArray]:
    """Return nodes and weights for an integral over t > 0.

    The integrand must fall as ``1 / t**2``, and be analytic but for t between
    ``-highest`` and ``-highest * exp(-depth)``.
    """
    nodes, weights = _unit_rule(math.ceil(min(depth, FULL_DEPTH)))
    return highest * nodes, highest * weights


@cache
def _unit_rule(depth: int) -> tuple[FloatArray, FloatArray]:
    # u = log((t + low) / (t + 1)) maps t > 0 onto (-depth, 0), and every singularity
    # onto the lines Im u = +-pi, so Gauss-Legendre in u converges geometrically.
    x, w = np.polynomial.legendre.leggauss(4 + math.ceil(1.4 * depth))
    low = math.exp(-depth)
    u = depth * (x - 1) / 2
    nodes = low * np.expm1(u + depth) / -np.expm1(u)
    return nodes, w * depth / 2 * (nodes + low) * (nodes + 1) / (1 - low)
