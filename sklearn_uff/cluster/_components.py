"""The samples' principal coordinates, for a dense or a sparse matrix."""

import numpy as np

from .._matrix import leading_components
from .._utils.typing import FloatArray, MatrixLike

# Components of X as given that are computed to spare, since centring mixes them.
_SPARE_COMPONENTS = 10
#: A singular value under this share of the largest is rounding.
ROUNDING = 1e-6


def sample_levels(X: MatrixLike) -> FloatArray:
    """Return the mean of each row."""
    return np.asarray(X.mean(axis=1, dtype=np.float64)).ravel()


def principal_scores(
    X: MatrixLike, n_components: int, levels: FloatArray | None = None
) -> FloatArray:
    """Return the samples' coordinates on the centred components, over X's norm.

    The result has the shape (n_samples, n_components), or is narrower if the rank is.
    Given `levels`, each is subtracted from its row first. X is neither copied nor
    densified: its own leading components are corrected, centred and rotated.
    """
    U, s, Vt = leading_components(X, min(n_components + _SPARE_COMPONENTS, *X.shape))
    scores, unit = U * s, s[0] or 1
    if levels is not None:
        axes = np.vstack([Vt, -np.ones(X.shape[1])])
        triangle = np.transpose(np.linalg.qr(axes.T, mode="r"))
        scores = np.column_stack([scores, levels]) @ triangle
    U, s, _ = np.linalg.svd((scores - scores.mean(axis=0)) / unit, full_matrices=False)
    scores = (U * s)[:, s > ROUNDING][:, :n_components]
    # The sign of a singular vector is arbitrary; this one ignores the samples' order.
    return scores * np.where((scores**3).sum(axis=0) < 0, -1, 1)
