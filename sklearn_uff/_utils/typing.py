"""Type aliases."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
#: An array, a list of rows, a dataframe or, where documented, a sparse or Dask array.
MatrixLike: TypeAlias = Any
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
#: Columns by name, like ``cv_results_``.
Table: TypeAlias = dict[str, NDArray[Any]]
