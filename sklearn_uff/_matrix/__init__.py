"""Linear algebra on a dense, sparse, on-disk or Dask matrix, a block at a time."""

from .._utils.frames import is_dask
from .blocks import Blocks, Cost, dense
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
