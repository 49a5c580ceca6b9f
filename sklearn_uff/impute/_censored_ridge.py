"""Ridge regression on a completed matrix: its penalty, and the fills of new samples.

Values have mean 0 and variance 1 throughout.
"""

from typing import NamedTuple

import numpy as np

from .._utils.typing import FloatArray
from ._arrays import zero_filled
from ._censoring import (
    Curve,
    Gaps,
    gap_moments,
    improve_samples,
    start_samples,
    summarize_seen,
)

#: Eigenvalues are raised to this, so that noiseless data divides by no zero.
LEAST_VARIANCE = 1e-8
#: The ridge penalties to choose among.
_PENALTIES = np.logspace(-8, 1, 55)
#: A new sample's regression is corrected this often for its gaps, each time after this
#: many steps for its offset and failure.
_ROUNDS, _SAMPLE_STEPS = 3, 3


class Ridge(NamedTuple):
    penalty: float  # what to add to the diagonal of the covariance
    error: float  # the typical variance of a dimension given the others, in new data
    optimism: float  # the factor by which the training data understates it


def choose_ridge(spectrum: FloatArray, N: int) -> Ridge:
    """Cross-validate, from the eigenvalues of the covariance of N observations.

    This is generalised cross-validation of each dimension's regression on the others,
    with the diagonal of H replaced by its mean.
    """
    d = len(spectrum)
    inverses = 1 / (spectrum + _PENALTIES[:, None])
    freedom = inverses @ spectrum * (d - 1) / d
    optimism = 1 / np.maximum(1 - freedom / N, 1 / N) ** 2
    errors = d * (inverses**2 @ spectrum) / inverses.sum(axis=1) ** 2 * optimism
    best = np.argmin(errors)
    return Ridge(_PENALTIES[best], errors[best], optimism[best])


def fill_new(
    X: FloatArray,
    completed: FloatArray,
    curve: Curve | None,
    variances: FloatArray,
    usual_count: float,
) -> FloatArray:
    """Fill each row of `X` alone, by ridge regression on the completed samples.

    With a `curve` the fills are then lowered, by the features' `variances` around their
    predictions. A typical training sample has `usual_count` values.
    """
    means = completed.mean(axis=0)
    basis, noise = _basis(completed - means)
    gram = basis @ basis.T + noise * np.eye(len(basis))
    filled = X.copy()
    for row, missing in zip(filled, np.isnan(X), strict=True):
        at_gaps = basis[:, missing]
        precision = gram - at_gaps @ at_gaps.T
        evidence = basis @ zero_filled(row - means)
        moves = np.linalg.solve(precision, evidence) @ at_gaps
        if curve is None or missing.all():
            row[missing] = means[missing] + moves
            continue
        seen = summarize_seen(row[None])
        gaps = Gaps(
            np.zeros(len(moves), int), means[missing] + moves, variances[missing]
        )
        sample = start_samples(gaps, seen, curve, usual_count)
        for _ in range(_ROUNDS):
            for _ in range(_SAMPLE_STEPS):
                sample = improve_samples(gaps, seen, curve, sample)
            # The values that were seen are the lucky high ones. A Newton step lets the
            # gaps pull the regression back, each by how much its absence says.
            fills, spreads = gap_moments(gaps, curve, sample)
            weights = np.fmax(1 - spreads / gaps.variances, 0) * noise / gaps.variances
            pulls = weights * moves + (fills - gaps.means) * noise / gaps.variances
            matrix = precision + (at_gaps * weights) @ at_gaps.T
            moves = np.linalg.solve(matrix, evidence + at_gaps @ pulls) @ at_gaps
            gaps.means[:] = means[missing] + moves
        row[missing] = gap_moments(gaps, curve, sample)[0]
    return filled


def _basis(centred: FloatArray) -> tuple[FloatArray, float]:
    """Return B and v such that a centred sample is normal with covariance B'B + v I."""
    n, p = centred.shape
    if n <= p:
        # Centring leaves one eigenvalue at zero, which is no sign of low noise.
        spectrum = np.linalg.eigvalsh(centred @ centred.T / p)[min(n - 1, 1) :]
        noise = choose_ridge(np.maximum(spectrum, LEAST_VARIANCE), p).error
        basis = centred / np.sqrt(n)
    else:
        spectrum, vectors = np.linalg.eigh(centred.T @ centred / n)
        spectrum = np.maximum(spectrum, LEAST_VARIANCE)
        ridge = choose_ridge(spectrum, n)
        noise = max(ridge.penalty, ridge.error * p / n)  # as above, where n equals p
        basis = (vectors * np.sqrt(spectrum)).T
    # A new sample may be shifted as a whole, even if no training sample was.
    return np.vstack([basis, np.full(p, np.sqrt(noise) / 4)]), noise
