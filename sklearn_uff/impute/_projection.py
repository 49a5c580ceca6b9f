"""Filling a new row of wide data by a ridge regression on the training rows."""

import numpy as np

from .._utils.parallel import map_blocks
from .._utils.progress import progress
from .._utils.typing import FloatArray
from ._arrays import magnitude, zero_filled

#: Eight to a decade, from no shrinkage to nearly all, in units of the mean eigenvalue.
_PENALTIES = np.logspace(-10, 3, 105)


def project(
    X: FloatArray, completed: FloatArray, n_jobs: int | None, verbose: int
) -> FloatArray:
    """Return `X` with its gaps filled, each row alone; no row may be empty."""
    means = completed.mean(axis=0)
    basis = completed - completed.mean(axis=1, keepdims=True)
    basis /= magnitude(basis)
    gram = basis @ basis.T

    def fill(row: FloatArray) -> FloatArray:
        filled, gaps = row.copy(), np.isnan(row)
        filled[gaps] = means[gaps] + _regress(row - means, basis, gram)
        return filled

    flops = len(X) * (4 * basis.size + 20 * len(basis) ** 3)
    rows = map_blocks(fill, list(X), n_jobs, flops)
    return np.array(list(progress(rows, "Samples", verbose=verbose, total=len(X))))


def _regress(row: FloatArray, basis: FloatArray, gram: FloatArray) -> FloatArray:
    """Predict the gaps, with an intercept and the likeliest of the penalties.

    With B the `basis` of shape (n_samples, n_features), `gram` its B B', and B and the
    row y centred on the observed features o, the weights of the samples are
    ``(B[:, o] B[:, o]' + penalty I)^-1 B[:, o] y[o]``.
    """
    gaps = np.isnan(row)
    n_observed = len(row) - np.count_nonzero(gaps)
    level = row[~gaps].mean()
    y = zero_filled(row - level)
    if not y.any() or not gram.any():
        return np.full(len(row) - n_observed, level)
    y /= (scale := magnitude(y))

    # The rows of the basis add up to zero, so the observed part follows from the rest.
    at_gaps = basis[:, gaps]
    centers = -at_gaps.sum(axis=1) / n_observed
    observed_gram = gram - at_gaps @ at_gaps.T - n_observed * np.outer(centers, centers)
    spectrum, vectors = np.linalg.eigh(observed_gram)
    spectrum = np.maximum(spectrum, 0)
    loadings = basis @ y @ vectors

    penalties = _PENALTIES[:, None] * np.trace(gram) / len(gram)
    residuals = y @ y - (loadings**2 / (spectrum + penalties)).sum(axis=1)
    deviances = (n_observed - 1) * np.log(np.maximum(residuals, 1e-14 * (y @ y)))
    deviances += np.log1p(spectrum / penalties).sum(axis=1)
    # Where too little is observed to tell the penalties apart, take a strong one.
    deviances -= 0.1 * np.log(_PENALTIES)
    weights = vectors @ (loadings / (spectrum + penalties[deviances.argmin()]))
    return level + scale * (weights @ at_gaps - weights @ centers)
