"""Approximate lists of each feature's nearest features, in near-linear time.

1. `Embedding` gives each feature its expected place among the leading components.
2. `Neighborhoods` cuts those places into the leaves of a k-d tree.
3. A feature is compared only with those in the leaves nearest to its own.

Leaving out the minor components also leaves out noise, so these neighbours often
predict a gap better than the exact ones. G is of shape (n_features, n_samples), with
NaN for gaps.
"""

import numpy as np
from scipy.spatial import KDTree

from .._utils.parallel import map_blocks, slices
from .._utils.progress import progress
from .._utils.typing import FloatArray, IntArray
from ._arrays import CACHED_NUMBERS, key_indices, observed_means, sort_keys, zero_filled
from ._gaussian import Precision, approach_means

#: With half as many components, the error on array CGH rose by 2%.
_N_COMPONENTS = 32
#: A k-d tree gains little from more coordinates than it has levels.
_TREE_COMPONENTS = 8
#: The features of a leaf share one matrix product, which is efficient from this size.
_LEAF_SIZE = 128
#: The fewest features that each is compared with; twice as many gained under 1%.
_N_CANDIDATES = 1024
#: The components are estimated from at least this many features, evenly spread.
_N_SAMPLED = 512


class Embedding:
    """The leading components of the features in G.

    With V the leading eigenvectors of the samples' scatter matrix and w their
    eigenvalues, a feature z is taken as normal with a precision in proportion to
    ``I - V diag(w / (w + noise)) V'``. Its gaps get their expected values, and its
    coordinates are ``z V``. No value of `G` may exceed 1 in size.

    With `center`, each sample's mean is subtracted first.
    """

    def __init__(self, G: FloatArray, *, center: bool) -> None:
        sampled = G[:: max(1, len(G) // _N_SAMPLED)]
        self._centers = observed_means(sampled, axis=0)[0] * center
        Z, gaps = _mean_filled(sampled - self._centers)
        # The start decides only how the minor components are rotated.
        shape = G.shape[1], min(G.shape[1], _N_COMPONENTS)
        start = np.random.default_rng(0).standard_normal(shape, np.float32)
        self._precision = _components(Z, start)
        for _ in range(2):
            self._expect(Z, gaps, n_steps=2)
            self._precision = _components(Z, self._precision.V)

    def place(self, G: FloatArray) -> FloatArray:
        """Return float32 coordinates of features, of shape (len(G), at most 32)."""
        V = self._precision.V
        points = np.empty((len(G), V.shape[1]), np.float32)
        for rows in slices(len(G), CACHED_NUMBERS // G.shape[1]):
            Z, gaps = _mean_filled(G[rows] - self._centers)
            self._expect(Z, gaps, n_steps=3)
            points[rows] = Z @ V
        return points

    def _expect(self, Z: FloatArray, gaps: FloatArray, n_steps: int) -> None:
        if gaps.any():
            approach_means(Z, gaps, self._precision, n_steps)


def _mean_filled(G: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return float32 rows with their means in their gaps, and 1 where those were."""
    Z = G.astype(np.float32)
    gaps = np.isnan(Z).astype(np.float32)
    Z = zero_filled(Z)
    ones = np.ones(Z.shape[1], np.float32)
    Z += gaps * (Z @ ones / np.maximum(len(ones) - gaps @ ones, 1))[:, None]
    return Z, gaps


def _components(Z: FloatArray, V: FloatArray) -> Precision:
    """Refine the eigenvectors `V` of Z'Z, and return the precision that they give."""
    basis = np.linalg.qr(Z.T @ (Z @ V))[0]
    scores = (Z @ basis).astype(np.float64)
    w, rotation = np.linalg.eigh(scores.T @ scores)
    w, V = np.maximum(w[::-1], 0), basis @ rotation[:, ::-1]
    # The noise is a fraction of a middling eigenvalue, and not below rounding.
    noise = max(0.3 * w[min(len(V) // 2, len(w) - 1)], 1e-5 * w[0], 1e-30)
    return Precision(V.astype(np.float32), (V * w / (w + noise)).astype(np.float32))


class Neighborhoods:
    """Groups of nearby points, and the points with which each group is compared.

    `points` is of shape (n_points, n_coordinates), the widest coordinates first.
    """

    def __init__(self, points: FloatArray, n_candidates: int, leaf_size: int) -> None:
        coordinates = points[:, :_TREE_COMPONENTS]
        order = KDTree(coordinates, leaf_size, compact_nodes=False).indices
        # The tree splits at medians, so halving its order again and again follows it.
        n_leaves = 1 << ((len(points) - 1) // leaf_size).bit_length()
        self.leaves = np.array_split(order, n_leaves)
        centers = np.array([coordinates[leaf].mean(axis=0) for leaf in self.leaves])
        count = min(n_leaves, -(-n_candidates // len(self.leaves[-1])))
        self._centers = KDTree(centers)
        self._nearest = self._centers.query(centers, np.arange(count) + 1)[1].tolist()

    def candidates(self, leaf: int) -> IntArray:
        """Return the leaf's own points, followed by those of the nearest leaves."""
        others = [other for other in self._nearest[leaf] if other != leaf]
        return np.concatenate([self.leaves[one] for one in [leaf, *others]])

    def nearest_leaves(self, points: FloatArray) -> IntArray:
        """Return the leaf whose centre is nearest to each of some other points."""
        return self._centers.query(points[:, :_TREE_COMPONENTS])[1]


def nearby_features(
    G: FloatArray, features: IntArray, length: int, n_jobs: int | None, verbose: int
) -> IntArray:
    """List near others for each of `features`, as a row of `length` padded with -1.

    A feature's list does not depend on which others are asked for.
    """
    lists = np.full((len(features), length), -1, np.int32)
    present = np.flatnonzero(~np.isnan(G).all(axis=1))
    length = min(length, len(present) - 1)
    list_of = np.full(len(G), -1)
    list_of[features] = np.arange(len(features))
    list_of = list_of[present]
    if len(present) < len(G):
        G = G[present]
    points = Embedding(G, center=True).place(G)
    n_candidates = max(_N_CANDIDATES, 4 * length)
    neighborhoods = Neighborhoods(points, n_candidates, _LEAF_SIZE)
    points = np.pad(points, [(0, 0), (0, 2)])

    def search(leaf: int) -> None:
        own, candidates = neighborhoods.leaves[leaf], neighborhoods.candidates(leaf)
        # The whole leaf is multiplied, as rounding depends on a product's shape.
        distances = _squared_distances(points.take(candidates, axis=0), len(own))
        rows = np.flatnonzero(list_of[own] >= 0)
        if len(rows) < len(own):
            distances = distances[rows]
        distances[np.arange(len(rows)), rows] = np.inf
        places = np.arange(len(candidates), dtype=np.int32)
        keys = sort_keys(distances, places, len(places))
        keys.partition(length)
        nearest = key_indices(np.sort(keys[:, :length]), len(places))
        lists[list_of[own[rows]], :length] = present.take(candidates.take(nearest))

    leaves = [
        leaf for leaf, own in enumerate(neighborhoods.leaves) if list_of[own].max() >= 0
    ]
    flops = 2 * len(leaves) * _LEAF_SIZE * n_candidates * points.shape[1]
    searches = map_blocks(search, leaves, n_jobs, flops)
    list(progress(searches, "Neighbours", verbose=verbose, total=len(leaves)))
    return lists


def _squared_distances(points: FloatArray, n_first: int) -> FloatArray:
    """Return the distances from the first points to all, by one matrix product.

    `points` is overwritten. Its last two columns are spare, and must be zero.
    """
    # Centring on one of the first limits the cancellation in a^2 + b^2 - 2ab.
    points -= points[n_first // 2].copy()
    squares, ones = points[:, -2], points[:, -1]
    squares[:], ones[:] = np.einsum("ij,ij->i", points, points), 1
    first = -2 * points[:n_first]
    first[:, -2], first[:, -1] = 1, squares[:n_first]
    return first @ points.T
