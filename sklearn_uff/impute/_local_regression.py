"""Ridge regressions of features on the features that correlate best with them.

A target is a feature y with a mask o of the samples to learn it from. With A the k x n
matrix of its neighbours, and A and y centred on o, its slopes are::

    (A[:, o] A[:, o]' + penalty I)^-1 A[:, o] y[o]

The approximate search ranks only the features in the target's `Neighborhoods`, and
only the first `_OWN_NEIGHBORS`. Any further neighbours are hardly more like the target
than the average feature is, so all the features stand in for them, each with an equal
small weight. Their products are then computed once for all the targets.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._utils.errors import Parameter
from .._utils.parallel import map_blocks, slices
from .._utils.progress import announce_if_long, progress
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._approximate import Embedding, Neighborhoods
from ._arrays import (
    CACHED_NUMBERS,
    FLOPS_PER_SECOND,
    key_indices,
    magnitude,
    sort_keys,
)
from ._ridge import centered_on, dual_ridge, ridge

#: On microarrays these keep the error within 1% of the exact search's.
_OWN_NEIGHBORS, _N_CANDIDATES = 32, 1024
#: With fewer samples than this, each neighbour costs less and the average feature
#: stands in less well, so both grow in proportion, up to a limit.
_USUAL_SAMPLES, _MOST_GROWTH = 128, 8
#: Leaves are large, so that the gaps of even one row share their candidates. With few
#: samples those are cheap to gather, and small leaves find closer ones.
_LEAF_SIZE, _SMALL_LEAF_SIZE, _FEW_SAMPLES = 512, 128, 32
#: The numbers in a block's largest array; but BLAS needs a few dozen targets at once.
_BLOCK_NUMBERS, _FEWEST_TARGETS = 8 * CACHED_NUMBERS, 48


class _Block(NamedTuple):
    """Targets that share their candidates: those of a leaf, or all if it is None."""

    places: IntArray
    leaf: int | None


class LocalRegression:
    """Regressions among the features of a completed training matrix.

    `completed` and `observed` are of shape (n_samples, n_features).
    """

    def __init__(
        self, completed: FloatArray, observed: BoolArray, *, approximate: bool
    ) -> None:
        self.observed = observed.T
        self._means = completed.mean(axis=0)
        # A constant feature's mean may be off by rounding; it must become zeros.
        constant = (completed == completed[0]).all(axis=0)
        self._means[constant] = completed[0, constant]
        Z = np.subtract(completed.T, self._means[:, None], order="C")
        self._scale = magnitude(Z)
        self._Z = np.divide(Z, self._scale, out=Z)
        self.variances = np.einsum("ij,ij->i", Z, Z) / Z.shape[1]
        self._neighborhoods = None
        factor = int(np.clip(_USUAL_SAMPLES // Z.shape[1], 1, _MOST_GROWTH))
        self._n_own, self._n_candidates = (
            factor * _OWN_NEIGHBORS,
            factor * _N_CANDIDATES,
        )
        if approximate and len(Z) > self._n_candidates:
            self._embedding = Embedding(Z, center=False)
            self._points = _directions(self._embedding.place(Z))
            size = _LEAF_SIZE if Z.shape[1] > _FEW_SAMPLES else _SMALL_LEAF_SIZE
            self._neighborhoods = Neighborhoods(self._points, self._n_candidates, size)
            self._scatter = Z.T @ Z
        else:
            self._squares = Z**2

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
        new /= self._scale
        if np.array_equal(new, self._Z):
            new = self._Z  # the training rows need no second set of products
        crossed = self._Z.T @ new if self._neighborhoods else None
        masks = self.observed[features]
        fits = np.empty((len(features), len(X)))

        def predict(block: _Block) -> None:
            targets, known = features[block.places], masks[block.places]
            neighbors = self._rank(targets, known, block.leaf, k)
            fits[block.places] = self._regress(
                targets, known, neighbors, k, [shrinkage], new, crossed
            )[:, 0]

        flops = len(features) * self._flops(k)
        announce_if_long(
            flops / FLOPS_PER_SECOND,
            f"Fitting {len(features):,} local regressions",
            "BPCAImputer is faster, and more threads help: ",
            Parameter("n_jobs", -1),
            ".",
        )
        blocks = list(self._blocks(features))
        done = map_blocks(predict, blocks, n_jobs, flops)
        list(progress(done, "LLS", verbose=verbose, total=len(blocks)))
        fits *= self._scale
        fits += self._means[features, None]
        return fits.T

    def errors(
        self,
        features: IntArray,
        hidden: BoolArray,
        settings: dict[int, list[float]],
        n_jobs: int | None,
    ) -> FloatArray:
        """Return each feature's squared error on the samples `hidden` from it.

        `settings` lists shrinkages for each k. The result has a column for each pair.
        """
        masks = self.observed[features] & ~hidden
        errors = np.empty((len(features), sum(map(len, settings.values()))))

        def measure(block: _Block) -> None:
            targets, known = features[block.places], masks[block.places]
            neighbors = self._rank(targets, known, block.leaf, max(settings))
            fits = [
                self._regress(targets, known, neighbors, k, shrinkages, self._Z)
                for k, shrinkages in settings.items()
            ]
            squares = (np.hstack(fits) - self._Z[targets, None]) ** 2
            errors[block.places] = np.einsum(
                "tsn,tn->ts", squares, hidden[block.places]
            )

        flops = len(features) * sum(map(self._flops, settings))
        list(map_blocks(measure, list(self._blocks(features, hidden)), n_jobs, flops))
        return errors

    def _flops(self, k: int) -> float:
        """The work for one target, in operations of a large matrix product."""
        n_candidates, n = self._Z.shape
        if self._neighborhoods is not None:
            n_candidates, k = self._n_candidates, min(k, self._n_own)
        # Passes over the candidates and small solves run far below BLAS's speed.
        return n_candidates * (6 * n + 200) + 2 * k * n * min(k, n) + 3 * min(k, n) ** 3

    def _blocks(
        self, targets: IntArray, hidden: BoolArray | None = None
    ) -> Iterator[_Block]:
        if self._neighborhoods is None:
            size = max(_FEWEST_TARGETS, _BLOCK_NUMBERS // max(self._Z.shape))
            for part in slices(len(targets), size):
                yield _Block(np.arange(part.start, part.stop), None)
            return
        points = self._points[targets]
        if hidden is not None:  # hidden values must have no say in the choice of leaf
            masks = self.observed[targets] & ~hidden
            known = np.where(masks, self._masked(targets, masks), np.nan)
            points = _directions(self._embedding.place(known))
        leaves = self._neighborhoods.nearest_leaves(points)
        order = np.argsort(leaves, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(leaves[order])) + 1):
            for part in slices(len(group), 2 * _FEWEST_TARGETS):
                yield _Block(group[part], leaves[group[0]])

    def _masked(self, targets: IntArray, masks: BoolArray) -> FloatArray:
        """Return the targets, centred on their samples and zero on the others."""
        return centered_on(self._Z[targets][:, None], masks.astype(np.float64))[:, 0]

    def _rank(
        self, targets: IntArray, masks: BoolArray, leaf: int | None, k: int
    ) -> IntArray:
        """List the `k` other features of highest |r| over each target's samples."""
        candidates: IntArray
        if leaf is None or self._neighborhoods is None:
            candidates, Z = np.arange(len(self._Z)), self._Z
        else:
            candidates = self._neighborhoods.candidates(leaf)
            Z, k = self._Z.take(candidates, axis=0), min(k, self._n_own)
        weights, y = masks.astype(np.float64), self._masked(targets, masks)
        y /= np.maximum(np.linalg.norm(y, axis=1, keepdims=True), 1e-150)
        counts = np.maximum(weights.sum(axis=1, keepdims=True), 1)
        products = np.vstack([y, weights / np.sqrt(counts)]) @ Z.T
        products *= products
        costs, squared_sums = products[: len(y)], products[len(y) :]
        squares = self._squares if Z is self._Z else Z**2
        spreads = weights @ squares.T
        spreads -= squared_sums
        # A neighbour that is constant on these samples gets r = 0, not noise.
        least = 1e-6 * Z.shape[1] * self.variances[candidates] + 1e-300
        costs /= np.maximum(spreads, least, out=spreads)
        # 3 - r^2 keeps to one binary exponent, so ties are judged alike for any r.
        np.subtract(3, costs, out=costs)
        costs[candidates == targets[:, None]] = np.inf
        keys = sort_keys(costs, candidates, len(self._Z))
        keys.partition(k)
        return key_indices(np.sort(keys[:, :k]), len(self._Z))

    def _regress(
        self,
        targets: IntArray,
        masks: BoolArray,
        neighbors: IntArray,
        k: int,
        shrinkages: Sequence[float],
        new: FloatArray,
        crossed: FloatArray | None = None,
    ) -> FloatArray:
        """Predict the columns of `new`, as an array of (targets, shrinkages, columns).

        `new` is of shape (n_features, columns). Unless it is Z itself, the approximate
        search also needs ``crossed = Z' new``.
        """
        neighbors = neighbors[:, :k]
        n_own, n_samples = neighbors.shape[1], masks.shape[1]
        share = (k - n_own) / max(1, len(self._Z) - 1)
        sizes = self.variances[neighbors].sum(axis=1)
        if share:
            shared = share * self._scatter
            sizes += share * (self.variances.sum() - self.variances[targets])
        penalties = np.outer(np.where(sizes > 0, sizes, 1), shrinkages)
        y, weights = self._Z[targets], masks.astype(np.float64)

        fits = np.empty((len(targets), len(shrinkages), new.shape[1]))
        # Parts are small enough for the neighbours' values to stay in the cache.
        size = _BLOCK_NUMBERS // (1 + n_own * max(n_samples, new.shape[1]))
        for part in slices(len(targets), size):
            A = self._Z.take(neighbors[part], axis=0)
            inputs = A if new is self._Z else new.take(neighbors[part], axis=0)
            if n_own <= n_samples and not share:
                slopes, levels = ridge(A, y[part], weights[part], penalties[part])
                fits[part] = slopes @ inputs + levels
                continue
            gram = A.swapaxes(1, 2) @ A
            if share:
                gram += shared
            duals, levels = dual_ridge(gram, y[part], masks[part], penalties[part])
            if new is self._Z:
                fits[part] = duals @ gram + levels
            else:
                fits[part] = duals @ A.swapaxes(1, 2) @ inputs + levels
                if share and crossed is not None:
                    fits[part] += share * (duals @ crossed)
            if share:
                # The target is among all the features. Sherman and Morrison's formula
                # takes it out again.
                itself = share * (duals @ y[part, :, None])
                fits[part] -= itself * new[targets[part], None]
                fits[part] /= np.maximum(1 - itself, 1e-12)
        return fits


def _directions(points: FloatArray) -> FloatArray:
    """Scale the points to unit length and one sign, which do not matter to |r|."""
    lengths = np.maximum(np.linalg.norm(points, axis=1), 1e-30)
    return points / np.copysign(lengths, points[:, 0])[:, None]
