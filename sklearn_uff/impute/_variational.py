"""Completing a matrix by Bayesian PCA (Oba et al. 2003).

The rows of Z are observations, and its columns the d dimensions. With W the d x q
loadings and tau the noise precision, the published step inverts a q x q matrix for
each row. By the Woodbury identity, it is enough to invert the block of one d x d
matrix H that belongs to the row's gaps: tau H is the precision of a row.
"""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from .._utils.parallel import n_threads, serial_blas
from .._utils.progress import progress
from .._utils.typing import FloatArray
from ._arrays import magnitude, observed_means, zero_filled
from ._gaussian import GaussianGaps

_GAMMA = 1e-10  # the shape of the nearly flat priors on tau and alpha
_CHECK_EVERY = 10


class Completion(NamedTuple):
    """A filled matrix, its model, and how far the iteration got.

    `precision` is H if the rows of `matrix` were the observations, else None.
    `drift` is 0 after convergence. Otherwise it is how far the estimates moved
    in the last steps, as a share of their own standard error.
    """

    matrix: FloatArray
    precision: FloatArray | None
    n_iter: int
    drift: float


def complete(
    X: FloatArray,
    n_components: int | None,
    max_iter: int,
    tol: float,
    n_jobs: int | None,
    verbose: int,
) -> Completion:
    """Fill the gaps of `X`, taking its longer side as the observations.

    No row or column may be empty.
    """
    wide = X.shape[0] <= X.shape[1]
    gaps = np.isnan(X)
    if wide and not gaps.any():
        return Completion(X.copy(), None, 1, 0.0)
    Z = (X.T if wide else X).copy()
    means = observed_means(Z, axis=0)[0]
    Z -= means
    Z /= (scale := magnitude(Z))
    q = min(n_components or Z.shape[1], Z.shape[1] - 1)
    # Our threads cost a small step more than they save. Those of BLAS spin while
    # ours work, which only large d x d products make up for.
    threads = n_threads(n_jobs) if Z.size * Z.shape[1] > 5e7 else 1
    with serial_blas() if Z.shape[1] < 500 else nullcontext():
        fit = _iterate(Z, q, max_iter, tol, threads, verbose)
    Z = fit.matrix * scale + means
    filled = np.ascontiguousarray(np.where(gaps, Z.T if wide else Z, X))
    return fit._replace(matrix=filled, precision=None if wide else fit.precision)


def _iterate(
    Z: FloatArray, q: int, max_iter: int, tol: float, n_jobs: int | None, verbose: int
) -> Completion:
    """Run the variational steps on centred columns, with `q` components."""
    N, d = Z.shape
    gaps = np.isnan(Z)
    Z = zero_filled(Z)
    if q == 0 or not Z.any():
        return Completion(Z, np.eye(d), 1, 0.0)
    conditional = GaussianGaps(Z, gaps, n_jobs)

    spectrum, vectors = np.linalg.eigh(Z.T @ Z / (N - 1))
    spectrum = np.maximum(spectrum, 0)
    least_noise = 1e-10 * spectrum.sum()
    W = vectors[:, -q:] * np.sqrt(spectrum[-q:])
    tau = 1 / max(spectrum[:-q].sum(), least_noise)
    Sigma = np.eye(q)
    alpha = (2 * _GAMMA + d) / (tau * (W * W).sum(axis=0) + 2 * _GAMMA)

    checked, earlier, drift = np.inf, conditional.estimates(), 0.0
    for step in progress(range(1, max_iter + 1), "BPCA", verbose=verbose):
        R_inverse = np.linalg.inv(np.eye(len(alpha)) + tau * (W.T @ W) + Sigma)
        V = tau * W @ R_inverse
        H = np.eye(d) - V @ W.T
        scatter, spread = conditional.update(H)
        spread /= tau
        Q = (scatter + spread) / N
        T = Q @ V

        D_inverse = np.linalg.inv(R_inverse + T.T @ V + np.diag(alpha / N))
        W = T @ D_inverse
        tau = (d + 2 * _GAMMA / N) / max(np.trace(Q) - np.vdot(T, W), d * least_noise)
        Sigma = d / N * D_inverse
        sizes = tau * (W * W).sum(axis=0)
        alpha = (2 * _GAMMA + d) / (sizes + np.diag(Sigma) + 2 * _GAMMA)

        # The prior shrinks useless components without end. Once they are below
        # rounding they cost time alone, and much of it as they near underflow.
        if not (alive := sizes > 1e-24).all():
            V, W, alpha = V[:, alive], W[:, alive], alpha[alive]
            Sigma = Sigma[np.ix_(alive, alive)]
        if step % _CHECK_EVERY == 0:
            if abs(np.log10(tau) - checked) < tol:
                break
            checked = np.log10(tau)
        if step == max_iter - _CHECK_EVERY:
            earlier = conditional.estimates()
    else:
        if gaps.any():
            moves = conditional.estimates() - earlier
            drift = float(np.sqrt(moves @ moves / spread.trace()))
    return Completion(conditional.matrix() @ (V @ W.T), H, step, drift)
