"""A quadrature rule for functions of a spectrum."""

import math
from functools import cache

import numpy as np

from .._utils.typing import FloatArray

#: Log of the widest range of eigenvalues that float64 can tell from zero.
FULL_DEPTH = 36


def rule(
    highest: float, depth: float = FULL_DEPTH, digits: int = 13
) -> tuple[FloatArray, FloatArray]:
    """Return nodes and weights for an integral over t > 0.

    The integrand must fall as ``1 / t**2``, and be analytic but for t between
    ``-highest`` and ``-highest * exp(-depth)``. The error on a double pole of
    height 1 anywhere in that range is about ``highest * 10**-digits``.
    """
    nodes, weights = _unit_rule(math.ceil(min(depth, FULL_DEPTH)), digits)
    return highest * nodes, highest * weights


@cache
def _unit_rule(depth: int, digits: int) -> tuple[FloatArray, FloatArray]:
    # u = log((t + low) / (t + 1)) maps t > 0 onto (-depth, 0), and every singularity
    # onto the lines Im u = +-pi, so Gauss-Legendre in u converges geometrically.
    # The node count is a fit to the measured error, which the tests check.
    x, w = np.polynomial.legendre.leggauss(math.ceil(digits * (depth**0.77 + 1) * 0.29))
    low = math.exp(-depth)
    u = depth * (x - 1) / 2
    nodes = low * np.expm1(u + depth) / -np.expm1(u)
    return nodes, w * depth / 2 * (nodes + low) * (nodes + 1) / (1 - low)
