"""Labels and identifiers that may be missing."""

from typing import Any

import numpy as np


def is_missing(value: Any) -> bool:
    """Tell None, NaN and ``pandas.NA`` from any value, the text "nan" included."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "<NA>")


def refuse_missing(name: str, values: Any) -> None:
    """Require an entry for every sample, if `values` is given at all."""
    if values is None or (
        hasattr(values, "dtype") and np.asarray(values).dtype.kind in "biu"
    ):
        return
    if any(map(is_missing, np.asarray(values, object).flat)):
        raise ValueError(f"`{name}` has missing values. Leave those samples out.")
