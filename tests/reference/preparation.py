"""Size factors as DESeq2 defines them, and gaps of known causes."""

import math
import statistics

import numpy as np
from scipy.special import ndtr


def size_factors(training, samples):
    """Each sample's median ratio to the geometric means of features with no zero."""
    means = {
        feature: statistics.fmean(map(math.log, column))
        for feature, column in enumerate(np.transpose(training))
        if min(column) > 0
    }
    return [
        math.exp(
            statistics.median(
                math.log(row[feature]) - mean
                for feature, mean in means.items()
                if row[feature] > 0
            )
        )
        for row in samples
    ]


def hide(X, cause, rng):
    """Hide a tenth of the cells at "random", the "censored" low fifth, or "mixed".

    A feature keeps at least three values, as it does after the preparation's filter.
    Returns the matrix with gaps, the truth and the mask, without the other features.
    """
    low = ndtr((np.nanquantile(X, 0.2) - X) / (np.nanstd(X) / 4))
    chances = {"random": 0.1, "mixed": 0.1 + low / 2, "censored": low}[cause]
    hidden = (rng.random(X.shape) < chances) & ~np.isnan(X)
    gappy = np.where(hidden, np.nan, X)
    kept = (~np.isnan(gappy)).sum(axis=0) >= 3
    return gappy[:, kept], X[:, kept], hidden[:, kept]


def fill_error(filled, truth, hidden):
    """The root mean squared error of the hidden cells."""
    return np.sqrt(np.mean((filled - truth)[hidden] ** 2))
