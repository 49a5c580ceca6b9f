r"""Filling a matrix from a normal model of its values and a curve for its gaps.

The longer side of the matrix gives N observations, each of d dimensions, and is held as
Z of shape (d, N). With H the precision of an observation, the other dimensions predict
$z_i$ to be $z_i - (H z)_i / H_{ii}$. Its variance is a factor of the dimension times
one of the observation, which makes the model a multivariate t. Each step estimates
these, then moves every gap to its mean given the prediction and that it was not seen.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from .._utils.typing import FloatArray
from ._arrays import locate, observed_means, zero_filled
from ._censoring import (
    Curve,
    Gaps,
    fit_curve,
    gap_moments,
    improve_offsets,
    summarize_seen,
)

#: The ridge penalties to choose among, for values of variance 1.
_PENALTIES = np.logspace(-8, 1, 55)
#: The dimensions are updated in this many groups, each seeing the last one's fills.
_N_GROUPS = 4
#: An observation's own variance is averaged with this many typical values.
_PRIOR_VALUES = 4
#: Gaps count as censored if their predictions are this many standard errors low.
_EVIDENCE = 3
#: Rounds enough for the offset and the fills of a new sample to settle.
_ROUNDS = 8


class CensoredFit(NamedTuple):
    """The completed matrix, and what a new sample's gaps are judged by."""

    matrix: FloatArray
    curve: Curve | None  # None if the gaps look random
    variances: FloatArray  # of each feature around its prediction
    n_iter: int


def complete_censored(X: FloatArray, max_iter: int, tol: float) -> CensoredFit:
    """Fill `X`, which has mean 0, variance 1, a gap, and no empty row or column."""
    wide = X.shape[0] <= X.shape[1]
    missing = np.isnan(X)
    start = observed_means(X, axis=0)[0]
    start = start + observed_means(X - start, axis=1)[0][:, None]
    Z = np.where(missing, start, X)
    Z, missing = (Z, missing) if wide else (Z.T.copy(), missing.T)
    d, N = Z.shape

    # Neighbouring samples are often replicates, so they go to different groups.
    order = np.argsort(np.arange(d) % _N_GROUPS, kind="stable")
    Z, missing = Z[order], missing[order]
    edges = np.searchsorted(order % _N_GROUPS, np.arange(min(d, _N_GROUPS) + 1))
    dims, observations = locate(missing)
    cells, gap_edges = dims * N + observations, np.searchsorted(dims, edges)
    gaps = Gaps(order[dims] if wide else observations, *np.zeros((2, len(cells))))

    centres, scales, spreads = np.zeros(d), np.ones(N), np.zeros(len(cells))
    curve, offsets, residuals = None, np.zeros(len(X)), np.empty_like(Z)
    for step in range(1, max_iter + 1):
        weights = 1 / scales
        drift = Z @ weights / weights.sum()
        Z -= drift[:, None]
        centres += drift
        np.multiply(Z, np.sqrt(weights), out=residuals)
        covariance = residuals @ residuals.T
        covariance.flat[:: d + 1] += np.bincount(
            dims, spreads / scales[observations], d
        )
        regressions, variances = _leave_one_out(covariance / weights.sum(), N)
        variances *= weights.mean()
        gaps.variances[:] = variances[dims] * scales[observations]

        before = Z.take(cells)
        for group in range(len(edges) - 1):
            rows, own = (
                slice(*edges[group : group + 2]),
                slice(*gap_edges[group : group + 2]),
            )
            np.matmul(regressions[rows], Z, out=residuals[rows])
            centre = centres[dims[own]]
            gaps.means[own] = before[own] - residuals.take(cells[own]) + centre
            fills, spreads[own] = gaps.means[own], gaps.variances[own]
            if curve:
                fills, spreads[own] = gap_moments(gaps.part(own), curve, offsets)
            moves = (fills - centre - before[own]) * _safe_step(regressions[rows, rows])
            Z.put(cells[own], before[own] + moves)

        after = Z.take(cells)
        residuals *= residuals
        residuals.put(cells, (after + centres[dims] - gaps.means) ** 2 + spreads)
        scales = (1 / variances @ residuals + _PRIOR_VALUES) / (d + _PRIOR_VALUES)

        if step == 1 and _gaps_are_low(X, gaps):
            seen, rate = summarize_seen(X), len(cells) / X.size
            curve = Curve(-ndtri(rate) * 2, 2.0, rate / 4)
        elif step > 1 and np.mean((after - before) ** 2 / gaps.variances) < tol**2:
            break
        if curve:
            if step & (step - 1) == 0 or step % 4 == 0:
                curve = fit_curve(gaps, seen, offsets, curve)
            offsets[:] = improve_offsets(gaps, seen, curve, offsets)

    Z = (Z + centres[:, None])[np.argsort(order)]
    if wide:
        return CensoredFit(Z, curve, scales * np.median(variances), step)
    return CensoredFit(Z.T, curve, variances[np.argsort(order)], step)


def _ridge(spectrum: FloatArray, N: int) -> tuple[float, float, float]:
    """Choose by generalised cross-validation what to add to a covariance's diagonal.

    Returns the penalty, the typical variance with which the other dimensions then
    predict one in a new observation, and the factor by which the fitted errors
    understate it.
    """
    inverses = 1 / (spectrum + _PENALTIES[:, None])
    freedom = inverses @ spectrum * (1 - 1 / len(spectrum))
    optimism = 1 / np.maximum(1 - freedom / N, 1 / N) ** 2
    errors = len(spectrum) * (inverses**2 @ spectrum) / inverses.sum(axis=1) ** 2
    best = np.argmin(errors * optimism)
    return _PENALTIES[best], errors[best] * optimism[best], optimism[best]


def _leave_one_out(covariance: FloatArray, N: int) -> tuple[FloatArray, FloatArray]:
    """Return the (d, d) matrix that gives each dimension's error, and its variance."""
    spectrum, vectors = np.linalg.eigh(covariance)
    spectrum = np.maximum(spectrum, _PENALTIES[0])
    penalty, _, optimism = _ridge(spectrum, N)
    H = (vectors / (spectrum + penalty)) @ vectors.T
    errors = vectors**2 @ (spectrum / (spectrum + penalty) ** 2) / np.diag(H) ** 2
    return H / np.diag(H)[:, None], errors * optimism


def _safe_step(block: FloatArray) -> float:
    """Return the share of their moves that gaps updated at once can make stably.

    Steps converge below 2 over the block's largest eigenvalue.
    """
    return min(
        1.0,
        1.5 / np.linalg.eigvalsh(np.sign(block) * np.sqrt(np.abs(block * block.T)))[-1],
    )


def _gaps_are_low(X: FloatArray, gaps: Gaps) -> bool:
    """Test if the gaps are predicted to be lower than their samples' other values."""
    differences = gaps.means - observed_means(X, axis=1)[0][gaps.samples]
    return differences.sum() < -_EVIDENCE * np.linalg.norm(differences)


def fill_new(
    X: FloatArray, completed: FloatArray, curve: Curve | None, variances: FloatArray
) -> FloatArray:
    """Fill each row of `X` alone, by ridge regression on the completed samples."""
    means = completed.mean(axis=0)
    basis, noise = _basis(completed - means)
    gram = basis @ basis.T + noise * np.eye(len(basis))
    filled = X.copy()
    for row, missing in zip(filled, np.isnan(X), strict=True):
        at_gaps = basis[:, missing]
        inverse = np.linalg.inv(gram - at_gaps @ at_gaps.T)
        evidence = basis @ zero_filled(row - means)
        fills = means[missing] + inverse @ evidence @ at_gaps
        if curve and not missing.all():
            gaps = Gaps(np.zeros(len(fills), np.intp), fills, variances[missing])
            seen, offset = summarize_seen(row[None]), np.zeros(1)
            for _ in range(_ROUNDS):
                offset[:] = improve_offsets(gaps, seen, curve, offset)
            fills = gap_moments(gaps, curve, offset)[0]
        row[missing] = fills
    return filled


def _basis(centred: FloatArray) -> tuple[FloatArray, float]:
    """Return B and the noise of the model ``row = normal(0, 1) @ B + noise``."""
    n, p = centred.shape
    if n <= p:
        spectrum = np.linalg.eigvalsh(centred @ centred.T / p)[min(n - 1, 1) :]
        basis, noise = (
            centred / np.sqrt(n),
            _ridge(np.maximum(spectrum, _PENALTIES[0]), p)[1],
        )
    else:
        spectrum, vectors = np.linalg.eigh(centred.T @ centred / n)
        spectrum = np.maximum(spectrum, _PENALTIES[0])
        basis, noise = (vectors * np.sqrt(spectrum)).T, _ridge(spectrum, n)[0]
    return np.vstack([basis, np.full(p, np.sqrt(noise) / 4)]), noise
