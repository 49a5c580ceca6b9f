"""The user's ``quality_func``."""

from collections.abc import Callable
from typing import Any

import numpy as np


def check_quality_func(quality_func: Any) -> None:
    """Require None or a function."""
    if quality_func is not None and not callable(quality_func):
        raise ValueError(
            "`quality_func` must be None or a function of X and y; "
            f"got {quality_func!r}."
        )


def measure_quality(quality_func: Callable[[Any, Any], Any], X: Any, y: Any) -> float:
    """Call it, and require one number."""
    quality = quality_func(X, y)
    if quality is None or np.ndim(quality):
        raise TypeError(
            "`quality_func` must return one number, such as the mean of the scores "
            f"of a cross-validation; got {quality!r:.60}."
        )
    return float(quality)
