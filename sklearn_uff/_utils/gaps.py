"""Turning masks and ``missing_values`` into NaN, the one marker of a gap."""

from numbers import Real
from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas, is_pandas_dataframe, is_pandas_series
from sklearn.utils import assert_all_finite

from .typing import FloatArray, MatrixLike


def is_pandas(X: object) -> bool:
    """Recognise a pandas dataframe or series without importing pandas."""
    return is_pandas_dataframe(X) or is_pandas_series(X)


def unmasked(X: MatrixLike) -> MatrixLike:
    """Write NaN for the gaps that validation would misread or stumble over.

    They are a masked array's hidden cells, ``pandas.NA`` among objects, and the cells
    that a sparse pandas column leaves out when they stand for anything but zero.
    """
    if isinstance(getattr(X, "_meta", None), np.ma.MaskedArray):  # Dask's chunks
        return X.map_blocks(unmasked)
    if isinstance(X, np.ma.MaskedArray):
        return np.where(X.mask, np.nan, X.data)
    pandas = get_pandas()
    if pandas and isinstance(X, np.ndarray) and X.dtype == object:
        return np.where(pandas.isna(X), np.nan, X)
    if is_pandas_dataframe(X):
        dtypes = X.dtypes.unique()
        fills = np.array([getattr(dtype, "fill_value", 0) for dtype in dtypes])
        has_objects = any(dtype == np.dtype(object) for dtype in dtypes)
        if (
            pandas.isna(fills).any()
            or fills.any()
            or (has_objects and X.isna().any(axis=None))
        ):
            values = unmasked(X.to_numpy())
            return pandas.DataFrame(values, X.index, X.columns).infer_objects()
    return X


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
