"""Completing a matrix by Bayesian PCA (Oba et al. 2003).

The N rows of Z are observations, and its columns the d dimensions. The model is
``z = W x + noise``, with W the d x q loadings, x standard normal, tau the precision of
the noise, and alpha the prior precisions of the columns of W. One step is::

    R     = I + tau W'W + Sigma            V = tau W R^-1
    Q     = the mean of z z', with each row's gaps given its values, for a precision
            of tau H = tau (I - V W')
    T     = Q V                            D = R^-1 + T'V + diag(alpha) / N
    W     = T D^-1                         tau = d / (trace Q - trace T'W)
    Sigma = (d / N) D^-1                   alpha = d / diag(tau W'W + Sigma)

The published form inverts a q x q matrix for each row. By the Woodbury identity, the
block of H that belongs to the row's gaps does as well.

With many gaps in each row those inversions are nearly all the work, yet they give only
the gaps' covariances, whose correlations change slowly. So the approximate algorithm
makes them in about one step of twelve. In between it rescales them by the diagonal of
H, and finds the gaps' means by conjugate gradients.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from .._utils.errors import Parameter
from .._utils.progress import announce_if_long, progress
from .._utils.typing import FloatArray
from ._arrays import FLOPS_PER_SECOND, magnitude, observed_means, zero_filled
from ._gaussian import GaussianGaps, Precision, invert_each

_GAMMA = 1e-10  # the shape of the nearly flat priors on tau and alpha
_CHECK_EVERY = 10  # steps between tests of convergence, as published
#: Most fits converge within this many steps, however many more are allowed.
_USUAL_STEPS = 200
#: The prior shrinks a useless component ever faster, so it is dropped once its
#: variance is this share of the noise's. The fills then move by less than that.
_NEGLIGIBLE = {"exact": 1e-8, "approximate": 1e-3}
#: "auto" is exact while a step's inversions take under about 0.1 s, or less time than
#: the several products that would replace them.
_QUICK_FLOPS, _PRODUCTS_TO_REPLACE = 4e9, 3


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
    algorithm: str,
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
    fit = _iterate(Z, q, max_iter, tol, algorithm, n_jobs, verbose)
    Z = fit.matrix * scale + means
    filled = np.ascontiguousarray(np.where(gaps, Z.T if wide else Z, X))
    return fit._replace(matrix=filled, precision=None if wide else fit.precision)


def _iterate(
    Z: FloatArray,
    q: int,
    max_iter: int,
    tol: float,
    algorithm: str,
    n_jobs: int | None,
    verbose: int,
) -> Completion:
    """Run the variational steps on centred columns, with `q` components."""
    N, d = Z.shape
    gaps = np.isnan(Z)
    Z = zero_filled(Z)
    if q == 0 or not Z.any():
        return Completion(Z, np.eye(d), 1, 0.0)
    conditional = GaussianGaps(Z, gaps, n_jobs)
    inversions, products = conditional.inversion_flops, conditional.product_flops
    if algorithm == "auto":
        quick = inversions < max(_QUICK_FLOPS, _PRODUCTS_TO_REPLACE * products)
        algorithm = "exact" if quick else "approximate"
    inverting = _inverting_steps(max_iter, algorithm)
    # The products shrink as components are dropped, typically to half in the mean.
    flops = len(inverting) * inversions + max_iter * (products + 10 * d * q * q) / 2
    if tol > 0:
        flops *= min(1, _USUAL_STEPS / max_iter)
    announce_if_long(
        flops / FLOPS_PER_SECOND,
        f"Bayesian PCA of {N:,} x {d:,} values with {np.count_nonzero(gaps):,} gaps",
        "FeatureKNNImputer is much faster, and more threads help: ",
        Parameter("n_jobs", -1),
        ".",
    )

    spectrum, vectors = np.linalg.eigh(Z.T @ Z / (N - 1))
    del Z  # the iteration has its own copy
    spectrum = np.maximum(spectrum, 0)
    least_noise = 1e-10 * spectrum.sum()
    W = vectors[:, -q:] * np.sqrt(spectrum[-q:])
    tau = 1 / max(spectrum[:-q].sum(), least_noise)
    Sigma = np.eye(q)
    alpha = (2 * _GAMMA + d) / (tau * (W * W).sum(axis=0) + 2 * _GAMMA)

    checked, earlier, drift = np.inf, conditional.estimates(), 0.0
    for step in progress(range(1, max_iter + 1), "BPCA", verbose=verbose):
        R = np.eye(len(alpha)) + tau * (W.T @ W) + Sigma
        R_inverse = invert_each(R[None])[0]
        V = tau * W @ R_inverse
        precision = Precision(V, W)
        if step in inverting:
            scatter, inverses = conditional.update(V, W)
            spread, diagonal = inverses, precision.diagonal
        else:
            scatter = conditional.approach(V, W)
            factors = np.sqrt(np.abs(diagonal / precision.diagonal))
            spread = inverses * factors * factors[:, None]
        T = (scatter + spread @ V / tau) / N
        uncertainty = spread.trace() / tau

        D_inverse = invert_each((R_inverse + T.T @ V + np.diag(alpha / N))[None])[0]
        W = T @ D_inverse
        noise = (conditional.sum_of_squares() + uncertainty) / N - np.vdot(T, W)
        tau = (d + 2 * _GAMMA / N) / max(noise, d * least_noise)
        Sigma = d / N * D_inverse
        sizes = tau * (W * W).sum(axis=0)
        alpha = (2 * _GAMMA + d) / (sizes + np.diag(Sigma) + 2 * _GAMMA)

        if not (alive := sizes > _NEGLIGIBLE[algorithm]).all():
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
            drift = float(np.sqrt(moves @ moves / uncertainty))
    return Completion(conditional.matrix() @ (V @ W.T), precision.matrix, step, drift)


def _inverting_steps(max_iter: int, algorithm: str) -> Collection[int]:
    """Return the steps that invert: all, or ever fewer as the model settles."""
    if algorithm == "exact":
        return range(1, max_iter + 1)
    steps = [1]
    while (step := steps[-1] + max(6, steps[-1] // 2)) <= max_iter:
        steps.append(step)
    return steps
