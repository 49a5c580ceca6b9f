"""The graph that joins similar samples."""

from typing import Any

import numpy as np
from scipy import sparse

from ..._utils.parallel import slices, within_working_memory
from ..._utils.typing import FloatArray, IntArray

# A block of similarities is searched once for each neighbour, so it must stay in the
# processor's cache: 1 MB in float32.
_BLOCK_NUMBERS = 2**18
# Up to this many samples, dense products beat the fixed cost of sparse ones.
_MOST_FOR_DENSE = 300
# A neighbour lies beyond a gap if its squared distance is this many times the last
# one's. In cohorts and in noise, the typical sample's widest gap is about 1.5.
_GAP = 2.5
# Sixteen conditions in triplicate. A larger study with gaps is more likely a cohort
# with technical replicates, where averaging over further samples does good.
_MOST_IN_DESIGN = 48
# Each component gives its five most extreme samples, which fills up to half the rows.
# It gives five more if they lie seven SD out, as only a population of under 2% can:
# ten rows outweigh the noise of the others.
_EXTREMES, _FAR_OUT = 5, 7


def directions(coordinates: FloatArray) -> FloatArray:
    """Return rows whose inner products are 1 + the cosine between two samples.

    By distance, the samples near the centre would be everyone's neighbours. The added
    1 lets float32 round all similarities alike, so that rounding decides no tie.
    """
    lengths = np.linalg.norm(coordinates, axis=1, keepdims=True)
    units = coordinates / np.maximum(lengths, 1e-6 * lengths.max() or 1)
    return np.hstack([units, np.ones_like(lengths)])


def nearest(points: FloatArray, k: int) -> IntArray:
    """Return the k most similar other rows, (n, k); the lower index wins a tie."""
    n = len(points)
    neighbors = np.empty((n, k), dtype=np.intp)
    columns = np.ascontiguousarray(points.T)
    for part in slices(n, within_working_memory(_BLOCK_NUMBERS) // n):
        similarity = (points[part] @ columns).astype(np.float32, copy=False)
        rows, taken = np.arange(len(similarity)), np.arange(n)[part]
        for place in range(k):
            similarity[rows, taken] = -np.inf
            neighbors[part, place] = taken = similarity.argmax(axis=1)
    return neighbors


def within_replicates(coordinates: FloatArray, neighbors: IntArray) -> IntArray:
    """Put each sample itself in place of the neighbours beyond its replicates.

    An experiment in triplicate gives a sample two true neighbours. Further ones belong
    to another condition, and averaging over them would erase the difference. Such a
    design shows as a gap among most samples' neighbours; in other data nothing changes.
    """
    n, k = neighbors.shape
    if k < 2 or n > _MOST_IN_DESIGN:
        return neighbors
    # Squaring the components' weights gives the distances beyond those of the noise.
    points = coordinates * np.linalg.norm(coordinates, axis=0)
    distances = np.square(points[:, None] - points[neighbors]).sum(axis=2)
    distances += 1e-6 * np.square(points).sum() / n or 1  # rounding makes no gap
    ordered = np.sort(distances)
    gaps = (ordered[:, 1:] / ordered[:, :-1]).astype(np.float32)
    widest = gaps.max(axis=1)
    if np.median(widest) <= _GAP:
        return neighbors
    rows = np.arange(n)
    reach = np.where(widest > _GAP, ordered[rows, gaps.argmax(axis=1)], np.inf)
    return np.where(distances <= reach[:, None], neighbors, rows[:, None])


def averaging_matrix(neighbors: IntArray) -> Any:
    """Return ``W = D**-0.5 (A + A') D**-0.5``, of shape (n, n).

    Where j is a neighbour of i, ``A[i, j]`` counts the samples that their two
    neighbourhoods share, themselves included: a link between two groups gets little.
    D holds the row sums of ``A + A'``.
    """
    n, k = neighbors.shape
    places = np.repeat(np.arange(n), k), neighbors.ravel()
    if n <= _MOST_FOR_DENSE:
        links = np.zeros((n, n))
        links[places] = 1
        around = np.maximum(links, np.eye(n))
        links *= around @ around.T
    else:  # among many equal samples that product would be dense
        around = sparse.csr_array((np.ones(n * k), places), shape=(n, n))
        around += sparse.eye_array(n, format="csr")
        shared = (around[places[0]] * around[places[1]]).sum(axis=1)
        links = sparse.csr_array((shared, places), shape=(n, n))
    links = links + links.T
    scale = links.sum(axis=1) ** -0.5
    W = links * scale * scale[:, None]
    return W.tocsr() if sparse.issparse(W) else W


def representatives(coordinates: FloatArray, count: int) -> IntArray:
    """Choose `count` samples, in ascending order, so that every population has some.

    A uniform draw would miss a rare one. The first are the extremes of each
    component, which gives a small population that has a component the voice of a large
    one. Each of the rest is the least similar to all those before it.
    """
    points, closest = directions(coordinates), np.zeros(len(coordinates), np.float32)
    sizes = np.abs(coordinates).astype(np.float32)
    order = np.argsort(-sizes, axis=0, kind="stable")[: 2 * _EXTREMES]
    spreads = np.sqrt(np.square(sizes).mean(axis=0))
    wanted = np.take_along_axis(sizes, order, axis=0) > _FAR_OUT * spreads
    wanted[:_EXTREMES] = True
    extremes = np.unique(order[wanted])
    for place in range(count):
        row = extremes[place] if place < extremes.size else closest.argmin()
        np.maximum(closest, (points @ points[row]).astype(np.float32), out=closest)
        closest[row] = np.inf
    return np.flatnonzero(np.isinf(closest))
