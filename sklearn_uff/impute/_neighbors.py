"""Exact lists of each feature's nearest features, without the matrix of distances.

1. A few pivot features give each feature a radius that should hold enough others.
2. One triangle of float32 products finds every pair within the larger of its radii.
3. Distances too close together for float32 to order are recomputed in float64.

A list ends where its order stops being certain, so it may be short or even empty.
G is of shape (n_features, n_samples), with NaN for gaps.

The error of a float32 distance
-------------------------------
Let a and b be two centred features that share s of the n samples, d their distance,
r a radius, and A the largest a^2. The product adds up 3n terms::

    (d - r) s = sum over the shared samples of (a^2 - r) + b^2 - 2ab

Each step is rounded by at most eps / 2 of the terms' sizes added up, which is
``T = sum of (|a| + |b|)^2 + r``. Such errors have either sign, so they grow with the
root of their number (Higham and Mary 2019, SIAM J. Sci. Comput. 41, A2815). With three
more roundings for the inputs, that gives ``g T``, where ``g = sqrt(3n + 3) eps / 2``.

Since ``|b| <= |a| + |a - b|`` and ``(2x + y)^2 <= 4.5 x^2 + 9 y^2``, the error of d is
at most ``g (4.5 A + 9 d + r)``. A listed pair has d below the owner's radius R, and
r <= 4R, because any other pair is recomputed. `Expansion.precision` is
``p = 4 sqrt(n + 16) eps > 4.5 g``, so::

    error <= g (4.5 A + 13 R) < p A + 4 p R

Sorting cuts a distance to `_distance_bits` bits of R, which adds that much. Two
distances more than twice the error apart are in the right order. Whatever is missing
from a list lies beyond its radius or its last entry, less the error: the horizon.

This is a bound in probability. If every rounding went the same way, it could be passed
by a factor of sqrt(3n), and neighbours that near to a tie could change places.
"""

from collections.abc import Iterable

import numpy as np

from .._utils.errors import Parameter
from .._utils.parallel import map_blocks, slices
from .._utils.progress import announce_if_long, progress
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import FLOPS_PER_SECOND, key_indices, locate, sort_keys
from ._distances import Expansion, pair_distances

#: A tile of products is 2 MB: large enough for BLAS, and still cached when it is read.
_TILE_ROWS, _TILE_COLUMNS = 256, 2048
#: One feature in twenty is a pivot, so the radii cost a small part of the search.
_PIVOT_SHARE, _FEWEST_PIVOTS = 1 / 20, 128


def nearest_features(
    G: FloatArray,
    features: IntArray,
    enough: int,
    length: int,
    n_jobs: int | None,
    verbose: int,
) -> IntArray:
    """List the nearest others for `features`: a row of `length`, padded with -1.

    Nearly all the lists hold `enough` features or more. No value of `G` may exceed
    1 in size. The lower index wins a tie.
    """
    expansion = Expansion(G, np.float32)
    n_pairs = len(features) * (len(G) - len(features) / 2)
    # Testing a pair takes as long as 40 operations, beside those of the product.
    flops = n_pairs * (2 * expansion.factors.shape[1] + 40)
    announce_if_long(
        flops / (2 * FLOPS_PER_SECOND),  # float32 is twice as fast
        f"The exact search among {len(G):,} features",
        "A much faster one is ",
        Parameter("algorithm", "approximate"),
        ".",
    )
    # A feature that needs no list has nothing within its radius.
    radii, errors = np.full(len(G), -np.inf, np.float32), expansion.noise.copy()
    radii[features] = _radii(expansion, features, enough, n_jobs)
    errors[features] += 4 * expansion.precision * radii[features]
    # Stopping short of the pivot keeps out the crowd that may be tied with it.
    radii -= 2 * errors
    first, second, distances = _pairs_within(expansion, radii, flops, n_jobs, verbose)

    # Each pair was tested against the radius of `first`. If that is much the larger
    # one, the distance is too coarse for the list of `second`.
    larger, smaller = radii.take(first), radii.take(second)
    mutual = np.flatnonzero(distances < smaller + errors.take(first))
    coarse = mutual[larger[mutual] > 4 * smaller[mutual]]
    distances[coarse] = pair_distances(G, first[coarse], second[coarse])
    mutual = mutual[distances[mutual] < smaller[mutual]]

    pairs = [(first, second, distances)]
    pairs.append((second[mutual], first[mutual], distances[mutual]))
    neighbors, distances = _tabulate(pairs, features, radii, length + 1)
    radii = radii[features]
    errors = errors[features] + radii * 2.0 ** -_distance_bits(len(G))
    horizons = np.minimum(radii, distances[:, -1]) - errors
    return _settle(G, features, neighbors[:, :-1], distances[:, :-1], errors, horizons)


def _radii(
    expansion: Expansion, features: IntArray, enough: int, n_jobs: int | None
) -> FloatArray:
    """Return distances within which about 99% of the features have `enough` others."""
    n_features = len(expansion.factors)
    share = max(_PIVOT_SHARE, min(1, _FEWEST_PIVOTS / n_features))
    # The pivots decide the speed alone, never the result.
    pivots = np.random.default_rng(0).permutation(n_features)
    pivots = pivots[: round(share * n_features)]
    expected = share * (enough + 1)
    rank = min(len(pivots) - 1, round(expected + 2.5 * np.sqrt(expected) + 0.5))

    def pivot_distance(block: slice) -> FloatArray:
        distances = expansion.distances(features[block], pivots)
        return np.partition(distances, rank)[:, rank].copy()

    size = max(_TILE_ROWS, _TILE_ROWS * _TILE_COLUMNS // (2 * len(pivots)))
    blocks = slices(len(features), size)
    flops = 3 * len(features) * len(pivots) * expansion.factors.shape[1]
    radii = np.concatenate(list(map_blocks(pivot_distance, blocks, n_jobs, flops)))
    # A feature that shares samples with hardly any pivot gets no list.
    return np.where(np.isinf(radii), 0, np.maximum(radii, 0))


def _pairs_within(
    expansion: Expansion,
    radii: FloatArray,
    flops: float,
    n_jobs: int | None,
    verbose: int,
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

    strips = slices(int(np.count_nonzero(radii > -np.inf)), _TILE_ROWS)
    scans = map_blocks(scan, strips, n_jobs, flops)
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
    features: IntArray,
    radii: FloatArray,
    length: int,
) -> tuple[IntArray, FloatArray]:
    """Sort (owner, other, distance) triples into a row of `length` for each feature."""
    # Sorting the triples as single integers is five times as fast as `argsort`.
    index_bits, distance_bits = len(radii).bit_length(), _distance_bits(len(radii))
    units = radii.astype(np.float64) * 2.0**-distance_bits
    owner_shift = index_bits + distance_bits + 1
    keys = np.concatenate(
        [
            owners << owner_shift
            | (distances / units.take(owners)).astype(np.int64) << index_bits
            | others
            for owners, others, distances in pairs
        ]
        + [np.array([len(radii) << owner_shift])]
    )
    keys.sort()
    starts, stops = np.searchsorted(
        keys, np.array([features, features + 1]) << owner_shift
    )
    places = starts[:, None] + np.arange(length)
    keys = keys.take(places, mode="clip") & (1 << owner_shift) - 1
    distances = (keys >> index_bits) * units[features, None]
    distances[places >= stops[:, None]] = np.inf
    return (keys & (1 << index_bits) - 1).astype(np.int32), distances


def _settle(
    G: FloatArray,
    features: IntArray,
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
    distances[rows, places] = pair_distances(G, features[rows], neighbors[rows, places])
    certain = np.count_nonzero(distances < horizons[:, None], axis=1)

    rows = np.flatnonzero(close.any(axis=1))
    keys = sort_keys(distances[rows], neighbors[rows], len(G))
    neighbors[rows] = key_indices(np.sort(keys), len(G))
    return np.where(np.arange(neighbors.shape[1]) < certain[:, None], neighbors, -1)
