"""Dividing by amounts that may be zero."""

import numpy as np

from .typing import FloatArray


def ratio_or_zero(top: FloatArray, bottom: FloatArray | float) -> FloatArray:
    """Return ``top / bottom`` in float64, and 0 where `bottom` is not positive."""
    return np.divide(top, bottom, out=np.zeros(top.shape), where=np.greater(bottom, 0))
