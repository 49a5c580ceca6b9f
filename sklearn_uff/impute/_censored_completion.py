r"""Filling a matrix from a normal model of its values and a curve for its gaps.

The longer side of the matrix gives N observations, each of d dimensions. With H the
precision of an observation z, its other dimensions predict $z_i$ with the error
$(H z)_i / H_{ii}$. The variance of that error is a factor of the dimension times one of
the observation, which gives the errors heavy tails. Each step estimates these, and then
moves every gap to its mean, given the prediction and that it was not seen.

Values have mean 0 and variance 1 throughout.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, ndtri

from .._utils.typing import FloatArray
from ._arrays import locate, observed_means
from ._censored_ridge import LEAST_VARIANCE, choose_ridge
from ._censoring import (
    Curve,
    Gaps,
    chance_of_loss,
    fit_curve,
    gap_moments,
    improve_samples,
    start_samples,
    summarize_seen,
)

#: The dimensions are updated in this many groups, each seeing the last one's fills.
#: One by one would need fewer steps, but could not use matrix products.
_N_GROUPS = 4
#: An observation's own variance is averaged with this many typical values.
_PRIOR_VALUES = 4
#: Gaps count as censored if their predictions are this many standard errors low.
_EVIDENCE = 3
#: Random loss does not explain a number of gaps that it reaches this rarely.
_UNLIKELY = 0.01
#: Leverages are approximate, and errors are divided by one less the leverage.
_MOST_LEVERAGE = 0.9


class CensoredFit(NamedTuple):
    """The completed matrix, and what a new sample's gaps are judged by."""

    matrix: FloatArray
    curve: Curve | None  # None if the gaps look random
    variances: FloatArray  # of each feature around its prediction
    n_iter: int


def complete_censored(X: FloatArray, max_iter: int, tol: float) -> CensoredFit:
    """Fill `X`, of shape (n_samples, n_features), with no empty row or column."""
    model = _Completion(X)
    gaps, step = model.gaps, 1
    model.step()
    if not _are_low(gaps, X):
        while step < max_iter:
            step += 1
            if model.step() < tol:
                break
        return CensoredFit(model.matrix(), None, model.feature_variances(), step)

    seen, rate = summarize_seen(X), len(gaps.means) / X.size
    usual_count = float(np.median(seen.weights.sum(axis=1)))
    curve = Curve(-2 * ndtri(rate), 2.0, rate / 4)
    curve = fit_curve(gaps, seen, start_samples(gaps, seen, curve, usual_count), curve)
    samples = start_samples(gaps, seen, curve, usual_count)
    if curve.slope:
        limit = max(-curve.intercept / curve.slope, seen.values.min())
        limits = np.where(samples.failures, np.inf, limit)
        model.restart_low(chance_of_loss(gaps, curve, samples), curve.loss, limits)
    while step < max_iter:
        if step % 3 == 2:  # it changes slowly, and is costly
            curve = fit_curve(gaps, seen, samples, curve)
        samples = improve_samples(gaps, seen, curve, samples)
        step += 1
        if model.step(partial(gap_moments, curve=curve, samples=samples)) < tol:
            break
    return CensoredFit(model.matrix(), curve, model.feature_variances(), step)


class _Completion:
    """The filled values as Z, centred and of shape (d, N), and their predictions."""

    def __init__(self, X: FloatArray) -> None:
        self.wide = X.shape[0] <= X.shape[1]
        missing = np.isnan(X)
        means = observed_means(X, axis=0)[0]
        levels = observed_means(X - means, axis=1)[0]
        Z = np.where(missing, means + levels[:, None], X)
        Z, missing = (Z, missing) if self.wide else (Z.T, missing.T)
        d, N = Z.shape

        # Neighbouring samples are often replicates, so they go to different groups.
        self.order = np.argsort(np.arange(d) % _N_GROUPS, kind="stable")
        self.Z = np.ascontiguousarray(Z[self.order])
        self.dims, self.observations = locate(missing[self.order])
        self.cells = self.dims * N + self.observations
        edges = np.unique(np.searchsorted(self.order % _N_GROUPS, range(_N_GROUPS + 1)))
        #: Each group's rows of Z, and its part of the gaps.
        self.groups = [
            (slice(*rows), slice(*np.searchsorted(self.dims, rows)))
            for rows in pairwise(edges)
        ]

        samples = self.order[self.dims] if self.wide else self.observations
        self.gaps = Gaps(samples, *np.zeros((2, len(samples))))
        self.spreads = np.zeros(len(samples))  # the variance left around each fill
        self.centres, self.dim_variances = np.zeros(d), np.ones(d)
        self.scales: FloatArray = np.ones(N)  # each observation's factor of variance
        self.leverages: FloatArray = np.zeros(N)
        self.work = np.empty_like(self.Z)

    def step(
        self, moments: Callable[[Gaps], tuple[FloatArray, FloatArray]] | None = None
    ) -> float:
        """Refit and refill; return how far the fills moved, in standard errors.

        `moments` turns predictions into the gaps' means and variances. Without it, the
        gaps are random and the predictions stand.
        """
        Z, errors, gaps = self.Z, self.work, self.gaps
        H, weights = self._fit_precision()
        diagonal = np.diag(H)
        gaps.variances[:] = (
            self.dim_variances[self.dims] * self.scales[self.observations]
        )
        before, centres = Z.take(self.cells), self.centres[self.dims]
        moves, kept = np.empty_like(before), 1 - self.leverages[self.observations]
        for rows, own in self.groups:
            np.matmul(H[rows] / diagonal[rows, None], Z, out=errors[rows])
            current = before[own] + centres[own]
            gaps.means[own] = current - errors.take(self.cells[own]) / kept[own]
            fills, self.spreads[own] = gaps.means[own], gaps.variances[own]
            if moments:
                fills, self.spreads[own] = moments(gaps.part(own))
            moves[own] = (fills - current) * kept[own] * _safe_step(H[rows, rows])
            Z.put(self.cells[own], before[own] + moves[own])

        # H was fitted to these very observations, which shrinks the errors of each by
        # one less its leverage. Left so, a fill that is too low would confirm itself.
        distances = np.einsum("i,ij,ij->j", diagonal, errors, Z)
        self.leverages = np.clip(distances * weights, 0, _MOST_LEVERAGE)

        errors *= errors
        misses = before + moves + centres - gaps.means
        kept = 1 - self.leverages
        errors.put(
            self.cells, (misses**2 + self.spreads) * kept[self.observations] ** 2
        )
        squares = 1 / self.dim_variances @ errors / kept**2
        self.scales = (squares + _PRIOR_VALUES) / (len(Z) + _PRIOR_VALUES)
        return float(np.sqrt(np.mean(moves**2 / gaps.variances)))

    def restart_low(self, chances: FloatArray, loss: float, limits: FloatArray) -> None:
        """Put at their samples' `limits` the gaps that are too many to be random.

        A protein that is abundant in one group and absent from the other has two
        accounts: many unlucky losses, or a large variance. Steps that start from the
        mean of its values never leave the first, though the second is far likelier.
        """
        by_feature = self.Z.T if self.wide else self.Z
        features = self.observations if self.wide else self.dims
        n_lost = np.rint(np.bincount(features, chances, len(by_feature))).astype(int)
        switched = bdtrc(n_lost - 1, len(limits), loss) < _UNLIKELY
        own = switched[features]
        low = limits[self.gaps.samples[own]] - self.centres[self.dims[own]]
        self.Z.put(self.cells[own], np.minimum(self.Z.take(self.cells[own]), low))
        if self.wide:
            scales = by_feature[switched].var(axis=1) / np.median(self.dim_variances)
            self.scales[switched] = np.maximum(self.scales[switched], scales)

    def _fit_precision(self) -> tuple[FloatArray, FloatArray]:
        """Centre Z and set `dim_variances`; return H and the observations' weights."""
        d, N = self.Z.shape
        # Weights of 1 / scales would be the t model's. Their roots let a few features
        # that change strongly together still teach H their pattern.
        weights = 1 / np.sqrt(self.scales)
        weights /= weights.sum()
        drift = self.Z @ weights
        self.Z -= drift[:, None]
        self.centres += drift
        weighted = np.multiply(self.Z, np.sqrt(weights), out=self.work)
        shares = weights * (1 - self.leverages) ** 2
        unknown = np.bincount(self.dims, self.spreads * shares[self.observations], d)
        spectrum, vectors = np.linalg.eigh(weighted @ weighted.T + np.diag(unknown))
        spectrum = np.maximum(spectrum, LEAST_VARIANCE)
        ridge = choose_ridge(spectrum, N)
        H = (vectors / (spectrum + ridge.penalty)) @ vectors.T
        fitted = vectors**2 @ (spectrum / (spectrum + ridge.penalty) ** 2)
        self.dim_variances = (
            fitted / np.diag(H) ** 2 * ridge.optimism / (weights @ self.scales)
        )
        return H, weights

    def matrix(self) -> FloatArray:
        """Return the completed matrix, laid out as it came."""
        Z = (self.Z + self.centres[:, None])[np.argsort(self.order)]
        return Z if self.wide else Z.T

    def feature_variances(self) -> FloatArray:
        """Return each feature's variance around its prediction, in a typical sample."""
        if self.wide:
            return self.scales * np.median(self.dim_variances)
        return self.dim_variances[np.argsort(self.order)] * np.median(self.scales)


def _safe_step(block: FloatArray) -> float:
    """Return the share of their moves that a group's gaps can all make at once.

    Such steps converge if they are below 2 over the largest eigenvalue of the group's
    `block` of H, scaled to a unit diagonal.
    """
    roots = np.sqrt(np.diag(block))
    return min(1.0, 1.5 / np.linalg.eigvalsh(block / np.outer(roots, roots))[-1])


def _are_low(gaps: Gaps, X: FloatArray) -> bool:
    """Test if the gaps are predicted to be lower than their samples' other values."""
    differences = gaps.means - observed_means(X, axis=1)[0][gaps.samples]
    return bool(differences.sum() < -_EVIDENCE * np.linalg.norm(differences))
