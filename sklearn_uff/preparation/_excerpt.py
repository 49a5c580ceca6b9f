"""A small part of a matrix, from which to tell what it holds."""

from typing import Any

import numpy as np
from scipy import sparse

from .._matrix import check_matrix
from .._utils.frames import is_dask, is_dense_frame
from .._utils.typing import FloatArray, MatrixLike

#: The rules read shares and quantiles, which this many rows and columns pin down.
_ROWS, _COLUMNS = 100, 5000
#: Measurements thin out towards their lowest value, but leave no such factor empty.
_FAR_BELOW = 100


def as_matrix(X: MatrixLike) -> Any:
    """Validate `X` without reading it, nor looping over the columns of a frame."""
    if is_dense_frame(X) and (values := X.to_numpy()).dtype.kind in "fiu":
        X = values
    return check_matrix(X, min_size=1)


class Excerpt:
    """Some rows and columns of a dense, sparse or Dask matrix, and their summaries."""

    def __init__(self, X: Any) -> None:
        self.n_samples, self.n_features = X.shape
        # A draw, unlike a stride, cannot fall in step with the layout of the file.
        rng = np.random.default_rng(0)
        rows, columns = (
            np.sort(rng.choice(length, min(length, most), replace=False))
            for length, most in zip(X.shape, (_ROWS, _COLUMNS), strict=True)
        )
        block = X if len(rows) == self.n_samples else X[rows]
        self._whole_rows = block = block.compute() if is_dask(block) else block
        table = block[:, columns]
        table = table.toarray() if sparse.issparse(table) else table
        #: In float64, with NaN for whatever is not finite.
        self.table: FloatArray = np.where(np.isinf(table), np.nan, table.astype(float))
        #: Its finite values, and those above zero, both sorted.
        self.values = np.sort(self.table[~np.isnan(self.table)])
        self.positive = self.values[np.searchsorted(self.values, 0, side="right") :]

    @property
    def zero_share(self) -> float:
        """The share of the values that are not above zero."""
        return 1 - len(self.positive) / len(self.values)

    @property
    def whole_share(self) -> float:
        """The share of the positive values that are whole numbers."""
        return float(np.mean(self.positive == np.rint(self.positive)))

    @property
    def is_floored(self) -> bool:
        """Whether a tenth of the values or more sit on one positive minimum."""
        return bool(0 < self.values[0] == quantile(self.values, 0.1))

    @property
    def filler(self) -> float | None:
        """The positive value that recurs far below all others, as 1 does for gaps."""
        lowest = self.values[:1]
        n_lowest = np.count_nonzero(self.values == lowest)
        if not 1 < n_lowest < len(self.values):
            return None
        is_apart = 0 < lowest[0] <= self.values[n_lowest] / _FAR_BELOW
        return float(lowest[0]) if is_apart else None

    def adds_up_to(self, total: float) -> bool:
        """Tell if nearly every row, over all its columns, is within 1% of `total`."""
        with np.errstate(all="ignore"):  # a sum that is not finite matches nothing
            sums = np.ravel(self._whole_rows.sum(axis=1, dtype=np.float64))
        return bool(np.mean(abs(sums - total) < 0.01 * total) > 0.9)

    def has_unit_per_sample(self) -> bool:
        """Tell if the low values of most rows are multiples of a unit that varies."""
        rows, units = self.table[:20], set()
        for row in rows:
            steps = np.unique(row[row > 0])[:20]
            if len(steps) > 2:
                reads = np.rint(multiples := steps / steps[0])
                if np.diff(reads).all() and np.abs(multiples - reads).max() < 0.05:
                    units.add(steps[0])
        # A unit that the rows share is only the number of decimals in the file.
        return len(units) > max(1, len(rows) / 2)

    def has_stray_zeros(self) -> bool:
        """Tell if logarithms have zeros that lie far below all their other values.

        Logs of shallow counts per million leave as wide a space above zero, but there
        each row's lowest value is that of a single read, and so is common.
        """
        if not self.positive.size or self.values[0] != 0 or self.positive[0] < 4:
            return False
        positive = np.where(self.table > 0, self.table, np.inf)
        lowest = positive.min(axis=1, keepdims=True)
        n_lowest = np.count_nonzero((positive == lowest) & (self.table > 0))
        return bool(n_lowest < max(0.02 * len(self.positive), 1.5 * len(positive)))

    def detection_rates(self) -> FloatArray:
        """Return the share of rows in which each feature is above zero, if in any."""
        detected, observed = (self.table > 0).sum(axis=0), (self.table >= 0).sum(axis=0)
        return detected[detected > 0] / observed[detected > 0]


def quantile(ordered: FloatArray, share: float) -> float:
    """Return a quantile of sorted values."""
    return float(ordered[round(share * (len(ordered) - 1))])
