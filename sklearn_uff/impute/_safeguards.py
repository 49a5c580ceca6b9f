"""Two safeguards for imputers that extrapolate from a sample's other values."""

from typing import Any

import numpy as np

from .._utils.checks import check_flag
from .._utils.migration import MigrationMixin
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import locate, observed_means
from ._base import BaseImputer

#: A nearly empty row is tried in five folds; with fewer values it earns no trust.
_FOLDS = 5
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
        tried = few & (counts >= _FOLDS)
        wanted = gaps & (tried | ~few)[:, None]
        if wanted.any():
            filled[wanted] = self._estimate(X, wanted)
        for row in np.flatnonzero(tried):
            moves = filled[row] - self.feature_means_
            filled[row] = self.feature_means_ + self._trust(X[row], moves) * moves
        return filled[gaps]

    def _trust(self, row: FloatArray, moves: FloatArray) -> float:
        """Cross-validate on a row's values: how much of its `moves` is to be kept?

        A move is an estimate's distance from the feature mean. The trust is the
        slope b of the hidden values' true moves on their estimated ones, less
        ``4 * var(b) / b``: a slope within two standard errors of zero earns none.
        """
        known = np.flatnonzero(~np.isnan(row))
        known = known[:: -(-len(known) // _MOST_TRIALS)]
        hidden = np.zeros((_FOLDS, len(row)), bool)
        hidden[np.arange(len(known)) % _FOLDS, known] = True
        columns = locate(hidden)[1]
        estimates = self._estimate(np.where(hidden, np.nan, row), hidden)

        # Each feature counts in its own units, so that no abundant one decides.
        varying = self._ranges[self._ranges > 0]
        if not varying.size:
            return 0.0
        units = self._ranges + np.median(varying)
        estimated = (estimates - self.feature_means_[columns]) / units[columns]
        true = (row - self.feature_means_)[columns] / units[columns]
        with np.errstate(all="ignore"):
            slope = estimated @ true / (estimated @ estimated)
            variance = np.mean((true - slope * estimated) ** 2) / (
                estimated @ estimated
            )
            # The trial vouches only for moves as large as its own. The gaps' are
            # far larger if, say, only the most abundant features were observed.
            reach = np.mean(estimated**2) / np.mean((moves / units)[np.isnan(row)] ** 2)
            trust = np.fmin(slope - 4 * variance / slope, 1) * np.fmin(2 * reach, 1)
        return float(trust) if slope > 0 and trust > 0 else 0.0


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
