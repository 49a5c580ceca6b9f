"""Turning masks and ``missing_values`` into NaN, the one marker of a gap."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite

from .typing import FloatArray, MatrixLike


def unmasked(X: MatrixLike) -> MatrixLike:
    """Write NaN in a masked array's hidden cells, which validation would uncover."""
    if isinstance(getattr(X, "_meta", None), np.ma.MaskedArray):  # Dask's chunks
        return X.map_blocks(unmasked)
    return np.where(X.mask, np.nan, X.data) if isinstance(X, np.ma.MaskedArray) else X


def with_nan_gaps(X: FloatArray, missing_values: Any) -> FloatArray:
    """Return `X` with NaN for the marker, copied if need be; refuse infinities."""
    if not isinstance(missing_values, Real):
        raise ValueError(
            "`missing_values` must be a number, or np.nan, which also stands for None "
            f"and pandas.NA; got {missing_values!r}."
        )
    marker = X.dtype.type(float(missing_values))
    if not np.isnan(marker):
        X = np.where(np.equal(X, marker), X.dtype.type(np.nan), X)
    if np.isinf(X).any():
        assert_all_finite(X, allow_nan=True, input_name="X")
    return X
