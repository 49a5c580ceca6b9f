"""Choosing the neighbours and the shrinkage of local regressions on hidden cells."""

from collections.abc import Sequence
from itertools import groupby, product

import numpy as np

from .._utils.ranking import evenly_spread
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._local_regression import LocalRegression

#: A trial hides one of this many parts of a feature, so its regression changes little.
_FOLDS = 8
#: So many hidden cells tell settings apart whose errors differ by about 1%.
_HIDDEN_CELLS = 4000
#: Further trials of one feature say little that is new: on small matrices they would
#: triple the time to lower the error by 0.5%. But a few hundred cost next to nothing.
_TRIALS_PER_FEATURE, _CHEAP_TRIALS = 2, 256
#: The trials of the first round, which are enough for a standard error. Each later
#: round doubles their number.
_FIRST_TRIALS = 64
#: A setting drops out once it is behind the best by this many standard errors.
_MARGIN = 3


def best_setting(
    regression: LocalRegression,
    ks: Sequence[int],
    shrinkages: Sequence[float],
    n_jobs: int | None,
    *,
    thorough: bool,
) -> tuple[int, float]:
    """Return the k and the shrinkage of least squared error; the first wins a tie.

    The settings race: those that are clearly behind are not tried further. If
    `thorough`, the trials on a small matrix hide each of its cells.
    """
    features, hidden = _trials(regression.variances, regression.observed, thorough)
    settings = list(product(ks, shrinkages))
    errors: FloatArray = np.empty((0, len(settings)))
    while len(settings) > 1 and len(errors) < len(features):
        trials = slice(len(errors), max(_FIRST_TRIALS, 2 * len(errors)))
        by_k = {
            k: [shrinkage for _, shrinkage in group]
            for k, group in groupby(settings, key=lambda setting: setting[0])
        }
        more = regression.errors(features[trials], hidden[trials], by_k, n_jobs)
        errors = np.vstack([errors, more])
        lags = errors - errors[:, [errors.sum(axis=0).argmin()]]
        margins = _MARGIN * lags.std(axis=0) / np.sqrt(len(lags))
        close = lags.mean(axis=0) <= margins + 1e-9 * errors.mean(axis=0)
        settings = [setting for setting, c in zip(settings, close, strict=True) if c]
        errors = errors[:, close]
    totals = errors.sum(axis=0)
    return settings[int(np.argmax(totals <= totals.min() * (1 + 1e-9)))]


def _trials(
    variances: FloatArray, observed: BoolArray, thorough: bool
) -> tuple[IntArray, BoolArray]:
    """Spread trials evenly over the variances and the folds.

    Returns each trial's feature and hidden samples. The order is random, with high
    variances likelier to come early, since they weigh most in the squared error.
    """
    n_features, n_samples = observed.shape
    count = max(_FIRST_TRIALS, _HIDDEN_CELLS * _FOLDS // max(n_samples, 2 * _FOLDS))
    if not thorough:
        count = min(count, max(_CHEAP_TRIALS, _TRIALS_PER_FEATURE * n_features))
    trials = np.arange(min(count, n_features * min(_FOLDS, n_samples)))
    features = evenly_spread(np.argsort(variances, kind="stable"), len(trials))
    folds = (trials % min(_FOLDS, n_samples) + 1) % _FOLDS
    known = observed[features]
    hidden = known & (np.cumsum(known, axis=1) % _FOLDS == folds[:, None])
    draws = np.random.default_rng(0).random(len(trials))
    order = np.argsort(-variances[features] / draws, kind="stable")
    return features[order], hidden[order]
