"""A scale on which the noise of unlogged amounts has about one size.

``asinh(x / knee)`` is linear below the knee and logarithmic above it, so unlike a
logarithm it takes zeros and negative values.
"""

import numpy as np

from .._utils.typing import FloatArray

#: Amounts have not been logged if a hundredth of them are ten times the median. Logs
#: of intensities or of counts stay under five times.
_TOP_QUANTILE, _LONG_TAIL = 0.99, 10
#: Amounts are mostly positive: their sum is over this share of their magnitudes'. Log
#: ratios can have a long tail too, but it has two sides.
_MOSTLY_POSITIVE = 0.5
#: The lowest tenth of the amounts are mostly background, whose noise does not grow.
_BACKGROUND_QUANTILE = 0.1
#: So many values, evenly spread, settle those quantiles.
_N_SHOWN = 2**16


def find_knee(X: FloatArray) -> float | None:
    """Return where noise starts to grow with the amount; None unless X is unlogged."""
    values = X[np.abs(X) > 0]
    values = values[:: 1 + values.size // _N_SHOWN]
    if values.sum() <= _MOSTLY_POSITIVE * np.abs(values).sum():
        return None
    background, median, top = np.quantile(
        values[values > 0], [_BACKGROUND_QUANTILE, 0.5, _TOP_QUANTILE]
    )
    # No amount is truly negative, so negative values show how far the noise reaches.
    return float(max(background, -values.min())) if top > _LONG_TAIL * median else None


def compressed(X: FloatArray, knee: float | None) -> FloatArray:
    """Return ``asinh(X / knee)``, or X itself if there is no knee."""
    return X if knee is None else np.arcsinh(X / knee)
