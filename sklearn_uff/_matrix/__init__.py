"""Linear algebra on a dense, sparse, on-disk or Dask matrix, a block at a time."""

from .._utils.frames import is_dask
from .blocks import Block, BlockResult, Blocks, Cost, RowMap, dense, squared_lengths
from .first_pass import check_finite, in_safe_range, largest_magnitude, rescaled
from .items import Items
from .spectrum import Spectrum, eigenpairs
from .truncation import leading_components, truncate
from .validation import check_matrix

__all__ = [
    "Block",
    "BlockResult",
    "Blocks",
    "Cost",
    "Items",
    "RowMap",
    "Spectrum",
    "check_finite",
    "check_matrix",
    "dense",
    "eigenpairs",
    "in_safe_range",
    "is_dask",
    "largest_magnitude",
    "leading_components",
    "rescaled",
    "squared_lengths",
    "truncate",
]
