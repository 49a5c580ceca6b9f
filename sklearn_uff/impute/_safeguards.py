"""Two safeguards for imputers that extrapolate from a sample's other values."""

from typing import Any

import numpy as np

from .._utils.checks import check_flag
from .._utils.migration import MigrationMixin
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import locate, observed_means
from ._base import BaseImputer

#: A nearly empty row is tried in five folds. With fewer than four values to a fold, a
#: chance success is too likely, and the row simply gets the feature means.
_FOLDS, _FEWEST_TRIALS = 5, 20
#: The most values that are tried. They settle the trust to within about 0.1.
_MOST_TRIALS = 500
#: Scales that end somewhere: logs of proportions, proportions and percentages.
_CEILINGS = np.array([0.0, 1.0, 100.0, np.inf])


class SafeguardedImputer(MigrationMixin, BaseImputer):
    """Keeps fills possible, and does not take a nearly empty row at its word.

    `_learn` finds ``feature_means_`` set, and does not see the nearly empty rows.
    `_estimate` may be asked for only some of a row's gaps. With
    ``safeguards=False`` both get all the data, and the estimates stand as they are.
    """

    safeguards: bool
    #: A row is nearly empty if it has less than this share of the values that the
    #: median training row has. Hiding half of the cells at random leaves no such row.
    _nearly_empty = 1 / 3

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        if "safeguards" in state:
            return state
        fitted = {"_extremes": None} if "feature_means_" in state else {}
        return state | fitted | {"safeguards": False}

    def _copes_with_few_values(self, X: FloatArray) -> bool:
        """Whether the model of `X` itself falls back on the means as values get few."""
        return False

    def _fit(self, X: FloatArray) -> None:
        check_flag("safeguards", self.safeguards)
        self.feature_means_, self._grand_mean = observed_means(X, axis=0)
        self._extremes, self._fewest_values = None, 0.0
        if self.safeguards:
            lows, highs = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
            self._extremes = np.fmin.reduce(lows), np.fmax.reduce(highs)
            self._ranges = np.fmax(highs - lows, 0)
            if not self._copes_with_few_values(X):
                counts = _count_values(X)
                self._fewest_values = self._nearly_empty * np.median(counts[counts > 0])
                if counts.min() < self._fewest_values:
                    X = X[counts >= self._fewest_values]
        self._learn(X)

    def _fills(self, X: FloatArray, gaps: BoolArray) -> FloatArray:
        if self._extremes is None:
            return np.asarray(self._estimate(X, gaps))
        counts = _count_values(X)
        few = counts < self._fewest_values
        if few.any():
            fills = self._shrunk_estimates(X, gaps, few, counts)
        else:
            fills = np.asarray(self._estimate(X, gaps))
        return clip_to_possible(fills, X, gaps, *self._extremes)

    def _shrunk_estimates(
        self, X: FloatArray, gaps: BoolArray, few: BoolArray, counts: IntArray
    ) -> FloatArray:
        """Estimate ``X[gaps]``, drawing the rows marked `few` to the feature means."""
        filled = np.tile(self.feature_means_, (len(X), 1))
        tried = few & (counts >= _FEWEST_TRIALS)
        wanted = gaps & (tried | ~few)[:, None]
        if wanted.any():
            filled[wanted] = self._estimate(X, wanted)
        for row in np.flatnonzero(tried):
            moves = self._trusted(X[row], filled[row] - self.feature_means_)
            filled[row] = self.feature_means_ + moves
        return filled[gaps]

    def _trusted(self, row: FloatArray, moves: FloatArray) -> FloatArray:
        """Shrink the `moves` of a row's gaps by cross-validation on its own values.

        A move is an estimate's distance from the feature mean. The share that is kept
        is the slope b of the hidden values' true moves on their estimated ones, less
        ``4 var(b) / b``: a slope within two standard errors of zero keeps nothing.
        """
        kept, gaps = np.zeros_like(moves), np.isnan(row)
        varying = self._ranges[self._ranges > 0]
        if not varying.size:
            return kept
        known = np.flatnonzero(~gaps)
        known = known[:: -(-len(known) // _MOST_TRIALS)]
        hidden = np.zeros((_FOLDS, len(row)), bool)
        hidden[np.arange(len(known)) % _FOLDS, known] = True
        columns = locate(hidden)[1]
        estimates = self._estimate(np.where(hidden, np.nan, row), hidden)

        # Each feature counts in its own units, so that no abundant one decides.
        units = self._ranges + np.median(varying)
        means, moves = self.feature_means_[columns], moves[gaps] / units[gaps]
        estimated, true = (np.array([estimates, row[columns]]) - means) / units[columns]
        if true.mean() > 0:
            # A failed sample shows only its highest values. That they are high says
            # nothing of the others, so only their pattern may count.
            estimated = _without_level(estimated, units[columns])
            true = _without_level(true, units[columns])
            moves = _without_level(moves, units[gaps])
        with np.errstate(all="ignore"):
            size = estimated @ estimated
            slope = estimated @ true / size
            variance = np.sum((true - slope * estimated) ** 2) / (len(true) - 3) / size
            # The trial vouches only for moves of about its own size. Those of the
            # gaps are far larger if, say, only abundant features were observed.
            reach = np.fmin(2 * np.mean(estimated**2) / np.mean(moves**2), 1)
            trust = np.minimum(slope - 4 * variance / slope, 1) * reach
        if slope > 0 and trust > 0:
            kept[gaps] = trust * moves * units[gaps]
        return kept


def _without_level(moves: FloatArray, units: FloatArray) -> FloatArray:
    """Regress a common shift out of `moves`, both in `units` and in raw values."""
    levels = np.column_stack([np.ones(len(units)), units.min() / units])
    return moves - levels @ np.linalg.lstsq(levels, moves, rcond=None)[0]


def clip_to_possible(
    fills: FloatArray, X: FloatArray, gaps: BoolArray, lowest: float, highest: float
) -> FloatArray:
    """Keep the `fills` of ``X[gaps]`` on the scale of the values that were seen.

    `lowest` and `highest` are the extremes of the training data. A row's own values
    widen them for that row.
    """
    floor, ceiling = _limits(lowest, highest)
    if floor <= fills.min() and fills.max() <= ceiling:
        return fills
    limits = _limits(
        np.fmin.reduce(X, axis=1, initial=lowest),
        np.fmax.reduce(X, axis=1, initial=highest),
    )
    n_gaps = np.count_nonzero(gaps, axis=1)
    return np.clip(fills, *(np.repeat(limit, n_gaps) for limit in limits))


def _limits(lowest: Any, highest: Any) -> tuple[FloatArray, FloatArray]:
    """Return what data with these extremes can be.

    Half of the minimum is the customary stand-in for an amount too low to measure.
    Unlike zero, it leaves positive data with a logarithm.
    """
    ceiling = _CEILINGS[np.searchsorted(_CEILINGS, highest)]
    one_sign = (lowest >= 0) | (highest <= 0)
    floor = np.where(lowest >= 0, lowest / 2, -np.inf)
    return floor, np.where(one_sign, ceiling, np.inf)


def _count_values(X: FloatArray) -> IntArray:
    return X.shape[1] - np.isnan(X).sum(axis=1, dtype=np.int32)
