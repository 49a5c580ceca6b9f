"""Ridge regressions of features on the features that correlate best with them."""

from collections.abc import Sequence

import numpy as np

from .._utils.parallel import map_blocks, slices
from .._utils.progress import progress
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import key_indices, magnitude, sort_keys

_FOLDS = 8
_VALIDATION_CELLS = 4000
_BLOCK_CELLS = 2**17


class LocalRegression:
    """Regressions among the features of a completed training matrix.

    A target is a feature with a mask of the samples to learn it from.
    """

    def __init__(self, completed: FloatArray, observed: BoolArray) -> None:
        self._observed = observed.T
        self._means = completed.mean(axis=0)
        Z = np.subtract(completed.T, self._means[:, None], order="C")
        Z[np.ptp(completed, axis=0) == 0] = 0
        self._scale = magnitude(Z)
        self._Z = np.divide(Z, self._scale, out=Z)
        self._variances = np.einsum("ij,ij->i", Z, Z) / Z.shape[1]
        norms = np.sqrt(self._variances * Z.shape[1])
        self._units = Z / np.where(norms, norms, 1)[:, None]
        self._unit_squares = self._units**2

    def predict(
        self,
        X: FloatArray,
        features: IntArray,
        k: int,
        shrinkage: float,
        n_jobs: int | None,
        verbose: int,
    ) -> FloatArray:
        """Estimate some columns of the complete rows `X`, each from the others."""
        new = np.subtract(X.T, self._means[:, None], order="C")

        def predict(block: slice) -> FloatArray:
            targets = features[block]
            masks = self._observed[targets]
            neighbors = self._rank(targets, masks, k)
            return self._regress(targets, masks, neighbors, [shrinkage], new)[:, 0]

        new /= self._scale
        blocks = self._blocks(len(features))
        parts = map_blocks(predict, blocks, n_jobs)
        done = list(progress(parts, "LLS", verbose=verbose, total=len(blocks)))
        return np.concatenate(done).T * self._scale + self._means[features]

    def validation_errors(
        self, ks: Sequence[int], shrinkages: Sequence[float], n_jobs: int | None
    ) -> FloatArray:
        """Hide some known cells; return their squared error by k and shrinkage."""
        features, folds = self._trials()

        def errors(block: slice) -> FloatArray:
            targets = features[block]
            known = self._observed[targets]
            hidden = known & (np.cumsum(known, axis=1) % _FOLDS == folds[block, None])
            masks = known & ~hidden
            neighbors = self._rank(targets, masks, max(ks))
            fits = [
                self._regress(targets, masks, neighbors[:, :k], shrinkages, self._Z)
                for k in ks
            ]
            squares = (np.array(fits) - self._Z[targets, None]) ** 2
            return np.einsum("ktsn,tn->ks", squares, hidden)

        return np.sum(list(map_blocks(errors, self._blocks(len(features)), n_jobs)), 0)

    def _trials(self) -> tuple[IntArray, IntArray]:
        """Spread (feature, fold) pairs evenly over the variances and the folds."""
        n_features, n_samples = self._Z.shape
        count = max(64, _VALIDATION_CELLS * _FOLDS // max(n_samples, 2 * _FOLDS))
        trials = np.arange(min(count, n_features * min(_FOLDS, n_samples)))
        ranks = (2 * trials + 1) * n_features // (2 * len(trials))
        folds = (trials % min(_FOLDS, n_samples) + 1) % _FOLDS
        return np.argsort(self._variances, kind="stable")[ranks], folds

    def _blocks(self, n_targets: int) -> list[slice]:
        return slices(n_targets, max(48, _BLOCK_CELLS // max(self._Z.shape)))

    def _rank(self, targets: IntArray, masks: BoolArray, k: int) -> IntArray:
        """List the `k` other features of highest |r| over each target's samples."""
        weights = masks.astype(np.float64)
        y = _centred(self._Z[targets][:, None], weights)[:, 0]
        y /= np.maximum(np.linalg.norm(y, axis=1, keepdims=True), 1e-150)
        counts = np.maximum(weights.sum(axis=1, keepdims=True), 1)
        products = np.vstack([y, weights / np.sqrt(counts)]) @ self._units.T
        products *= products
        costs, squared_sums = np.split(products, 2)
        spreads = weights @ self._unit_squares.T
        spreads -= squared_sums
        # A neighbour that is constant on these samples gets r = 0, not noise.
        costs /= np.maximum(spreads, 1e-6, out=spreads)
        np.subtract(3, costs, out=costs)
        costs[np.arange(len(targets)), targets] = np.inf
        keys = sort_keys(costs, np.arange(len(self._Z)), len(self._Z))
        keys.partition(k)
        return key_indices(np.sort(keys[:, :k]), len(self._Z))

    def _regress(
        self,
        targets: IntArray,
        masks: BoolArray,
        neighbors: IntArray,
        shrinkages: Sequence[float],
        new: FloatArray,
    ) -> FloatArray:
        """Predict the columns of `new`, as (targets, shrinkages, columns)."""
        k, n_samples = neighbors.shape[1], masks.shape[1]
        weights = masks.astype(np.float64)
        shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
        levels = (self._Z[targets] * shares).sum(axis=1)
        y = (self._Z[targets] - levels[:, None]) * weights
        sizes = self._variances[neighbors].sum(axis=1)
        penalties = np.outer(np.where(sizes, sizes, 1), shrinkages)

        fits = np.empty((len(targets), len(shrinkages), new.shape[1]))
        # Parts are small enough for the neighbours' values to stay in the cache.
        size = _BLOCK_CELLS // (1 + k * max(n_samples, new.shape[1]))
        for part in slices(len(targets), size):
            A = self._Z.take(neighbors[part], axis=0)
            centres = A @ shares[part, :, None]
            slopes = _ridge(A, y[part], weights[part], penalties[part])
            fits[part] = slopes @ new.take(neighbors[part], axis=0) - slopes @ centres
        return fits + levels[:, None, None]


def _centred(A: FloatArray, weights: FloatArray) -> FloatArray:
    """Centre the rows of each ``A[i]`` on the columns of weight 1; zero the others."""
    counts = np.maximum(weights.sum(axis=1), 1)[:, None, None]
    centred = A - A @ weights[:, :, None] / counts
    centred *= weights[:, None]
    return centred


def _ridge(
    A: FloatArray, y: FloatArray, weights: FloatArray, penalties: FloatArray
) -> FloatArray:
    """Regress each centred ``y[i]`` on the rows of ``A[i]``, once a penalty."""
    dual = A.shape[1] > A.shape[2]
    if dual:
        gram = _centred(_centred(A.swapaxes(1, 2) @ A, weights).swapaxes(1, 2), weights)
        right = y[:, :, None]
    else:
        A = _centred(A, weights)
        gram, right = A @ A.swapaxes(1, 2), A @ y[:, :, None]
    systems = np.repeat(gram[:, None], penalties.shape[1], axis=1)
    np.einsum("tsii->tsi", systems)[...] += penalties[:, :, None]
    solutions = np.linalg.solve(systems, right[:, None])[..., 0]
    return solutions @ A.swapaxes(1, 2) if dual else solutions
