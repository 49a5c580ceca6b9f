"""Linear algebra on a dense, sparse, on-disk or Dask matrix, a block at a time."""

from .blocks import Blocks, Cost, dense, is_dask
from .first_pass import check_finite
from .items import Items
from .truncation import leading_components
from .validation import check_matrix

__all__ = [
    "Blocks",
    "Cost",
    "Items",
    "check_finite",
    "check_matrix",
    "dense",
    "is_dask",
    "leading_components",
]
