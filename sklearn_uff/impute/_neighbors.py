"""Exact lists of each feature's nearest features, without the matrix of distances.

1. A few pivot features give each feature a radius that should hold enough others.
2. One triangle of float32 products finds every pair within the larger of its radii.
3. Distances too close together for float32 to order are recomputed in float64.

A list ends where its order stops being certain, so it may be short or even empty.
Matrices here have one row per feature, and NaN for gaps.
"""

from collections.abc import Iterable

import numpy as np

from .._utils.parallel import map_blocks, slices
from .._utils.progress import progress
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import key_indices, locate, sort_keys
from ._distances import Expansion, pair_distances

_TILE_ROWS, _TILE_COLUMNS = 256, 2048


def nearest_features(
    G: FloatArray, enough: int, length: int, n_jobs: int | None, verbose: int
) -> IntArray:
    """List each feature's nearest others, as a row of `length` padded with -1.

    Nearly all the lists hold `enough` features or more. No value of `G` may exceed
    1 in size. The lower index wins a tie.
    """
    # On a few thousand features, the threads of BLAS are faster than ours.
    n_jobs = n_jobs if len(G) > 4000 else 1
    expansion = Expansion(G, np.float32)
    radii = _radii(expansion, enough, n_jobs)
    # The screen subtracts radii, which adds their rounding error to a distance's.
    errors = expansion.noise + 4 * expansion.precision * radii
    # Stopping short of the pivot keeps out the crowd that may be tied with it.
    radii -= 2 * errors
    first, second, found = _pairs_within(expansion, radii, n_jobs, verbose)

    # Each pair was found under the radius of `first`. If that is much the larger
    # one, the distance is too coarse for the list of `second`.
    larger, smaller = radii.take(first), radii.take(second)
    mutual = np.flatnonzero(found < smaller + errors.take(first))
    coarse = mutual[larger[mutual] > 4 * smaller[mutual]]
    found[coarse] = pair_distances(G, first[coarse], second[coarse])
    mutual = mutual[found[mutual] < smaller[mutual]]

    pairs = (first, second, found), (second[mutual], first[mutual], found[mutual])
    neighbors, distances = _tabulate(pairs, radii, length + 1)
    errors += radii * 2.0 ** -_distance_bits(len(G))
    horizons = np.minimum(radii, distances[:, -1]) - errors
    return _settle(G, neighbors[:, :-1], distances[:, :-1], errors, horizons)


def _radii(expansion: Expansion, enough: int, n_jobs: int | None) -> FloatArray:
    """Return distances within which about 99% of the features have `enough` others."""
    n_features = len(expansion.factors)
    share = max(1 / 20, min(1, 128 / n_features))
    # The pivots decide the speed alone, never the result.
    pivots = np.random.default_rng(0).permutation(n_features)
    pivots = pivots[: round(share * n_features)]
    expected = share * (enough + 1)
    rank = min(len(pivots) - 1, round(expected + 2.5 * np.sqrt(expected) + 0.5))

    def radii(rows: slice) -> FloatArray:
        return np.partition(expansion.distances(rows, pivots), rank)[:, rank].copy()

    blocks = slices(n_features, max(_TILE_ROWS, 2**18 // len(pivots)))
    found = np.concatenate(list(map_blocks(radii, blocks, n_jobs)))
    # A feature that shares samples with hardly any pivot gets no list.
    return np.where(np.isinf(found), 0, np.maximum(found, 0))


def _pairs_within(
    expansion: Expansion, radii: FloatArray, n_jobs: int | None, verbose: int
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the pairs nearer than the larger of their radii, and their distances."""
    order = np.argsort(-radii)
    radii, right = radii[order], expansion.factors[order]
    words = _pack(expansion.observed[order])

    def scan(rows: slice) -> tuple[IntArray, IntArray, FloatArray]:
        # With the radius folded into a factor, one product gives
        # (distance - radius) * shared samples, and its sign is the test.
        left = expansion.partners(order[rows], radii[rows, None])
        hits = []
        for start in range(rows.start, len(order), _TILE_COLUMNS):
            excess = left @ right[start : start + _TILE_COLUMNS].T
            inside = excess < 0
            if start == rows.start:
                inside[:, : len(left)] &= ~np.tri(len(left), dtype=bool)
            i, j = locate(inside)
            hits.append(
                (i + rows.start, j + start, excess.take(i * excess.shape[1] + j))
            )
        i, j, excess = map(np.concatenate, zip(*hits, strict=True))
        shared = _count_bits(words.take(i, axis=1) & words.take(j, axis=1))
        return (
            order.take(i),
            order.take(j),
            np.maximum(radii.take(i) + excess / shared, 0),
        )

    strips = slices(len(order), _TILE_ROWS)
    scans = map_blocks(scan, strips, n_jobs)
    scanned = progress(scans, "Neighbours", verbose=verbose, total=len(strips))
    first, second, distances = map(np.concatenate, zip(*scanned, strict=True))
    return first, second, distances


def _pack(observed: BoolArray) -> IntArray:
    """Return the rows as columns of 64-bit words."""
    padded = np.pad(observed, [(0, 0), (0, -observed.shape[1] % 64)])
    return np.packbits(padded, axis=1).view(np.uint64).T.copy()


def _count_bits(words: IntArray) -> FloatArray:
    """Count the ones in each column, by adding ever wider fields within a word."""
    words -= (words >> 1) & 0x5555555555555555
    words = (words & 0x3333333333333333) + ((words >> 2) & 0x3333333333333333)
    words = (words + (words >> 4)) & 0x0F0F0F0F0F0F0F0F
    return ((words * 0x0101010101010101) >> 56).sum(axis=0).astype(np.float32)


def _distance_bits(n_features: int) -> int:
    """How much of an integer is left for a distance, beside two features' indices."""
    return min(30, 62 - 2 * n_features.bit_length())


def _tabulate(
    pairs: Iterable[tuple[IntArray, IntArray, FloatArray]],
    radii: FloatArray,
    length: int,
) -> tuple[IntArray, FloatArray]:
    """Sort (owner, other, distance) triples into a row of `length` for each owner."""
    # Sorting the triples as single integers is five times as fast as `argsort`.
    index_bits, distance_bits = len(radii).bit_length(), _distance_bits(len(radii))
    units = radii.astype(np.float64) * 2.0**-distance_bits
    owner_shift = index_bits + distance_bits + 1
    keys = np.concatenate(
        [
            owners << owner_shift
            | (found / units.take(owners)).astype(np.int64) << index_bits
            | others
            for owners, others, found in pairs
        ]
        + [np.array([len(radii) << owner_shift])]
    )
    keys.sort()
    bounds = np.searchsorted(keys, np.arange(len(radii) + 1) << owner_shift)
    places = bounds[:-1, None] + np.arange(length)
    keys = keys.take(places, mode="clip") & (1 << owner_shift) - 1
    distances = (keys >> index_bits) * units[:, None]
    distances[places >= bounds[1:, None]] = np.inf
    return (keys & (1 << index_bits) - 1).astype(np.int32), distances


def _settle(
    G: FloatArray,
    neighbors: IntArray,
    distances: FloatArray,
    errors: FloatArray,
    horizons: FloatArray,
) -> IntArray:
    """Order the near ties exactly, and end each list at its horizon."""
    close = distances[:, 1:] < distances[:, :-1] + 2 * errors[:, None]
    rows, places = locate(
        np.pad(close, [(0, 0), (1, 0)]) | np.pad(close, [(0, 0), (0, 1)])
    )
    distances[rows, places] = pair_distances(G, rows, neighbors[rows, places])
    certain = np.count_nonzero(distances < horizons[:, None], axis=1)

    rows = np.flatnonzero(close.any(axis=1))
    keys = sort_keys(distances[rows], neighbors[rows], len(G))
    neighbors[rows] = key_indices(np.sort(keys), len(G))
    return np.where(np.arange(neighbors.shape[1]) < certain[:, None], neighbors, -1)
