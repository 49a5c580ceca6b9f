"""The samples that local UFF looks at."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._matrix import Blocks, is_dask
from ..._utils.checks import make_rng
from ..._utils.typing import IntArray, MatrixLike, Seed

# This many still hold ten of a population of 0.1%, enough to be each other's
# neighbours. The search for neighbours grows with the square of it.
MOST_SAMPLES = 10_000


class Sample(NamedTuple):
    """All the rows of X or, if they are too many, a uniform draw of them."""

    #: One row for each feature, and one column for each sample drawn.
    features: Blocks
    #: The batch of each, numbered from 0.
    batches: IntArray


def draw_rows(n_rows: int, random_state: Seed) -> IntArray:
    """Return up to `MOST_SAMPLES` ascending indices; an unset seed is a fixed one."""
    if n_rows <= MOST_SAMPLES:
        return np.arange(n_rows)
    rng = make_rng(0 if random_state is None else random_state)
    return np.sort(rng.choice(n_rows, MOST_SAMPLES, replace=False))


def draw_sample(
    X: MatrixLike, batches: IntArray, n_jobs: int | None, random_state: Seed
) -> Sample:
    """Draw the rows, without copying a dense X."""
    rows = draw_rows(X.shape[0], random_state)
    columns = None if rows.size == X.shape[0] else rows
    if columns is not None and (sparse.issparse(X) or is_dask(X)):
        X, columns = X[rows], None
    return Sample(
        Blocks(X.T.tocsr() if sparse.issparse(X) else X.T, n_jobs, columns=columns),
        np.unique(batches[rows], return_inverse=True)[1],
    )
