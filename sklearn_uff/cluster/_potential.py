"""The quantum potential, and the descent of samples to its minima.

Every length here is in units of sigma. Points are rows, of shape (n_points, d).
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from .._utils.parallel import slices
from .._utils.typing import FloatArray, IntArray

# Short enough to stay in the basin of steepest descent.
_LONGEST_MOVE = 0.1
# A slope under the first counts as level, and ends closer than the second as one.
_AT_REST, _SAME_MINIMUM = 1e-6, 0.05
# The distances of one block stay in the cache.
_BLOCK_CELLS = 2**16
# A sample is near a border if this many nearest landmarks reach different minima. It
# then takes this many steps of its own, which carry it up to one sigma from there.
_BORDER_LANDMARKS, _BORDER_STEPS = 3, 10


class Sources(NamedTuple):
    """The centres of the Gaussians, and how many samples each stands for."""

    points: FloatArray
    counts: FloatArray


def potential(at: FloatArray, sources: Sources) -> tuple[FloatArray, FloatArray]:
    """Return the potential and its gradient at each row x of `at`.

    With ``d_i = |x - x_i|^2 / 2`` and weights w proportional to ``counts * exp(-d)``,
    these are ``V = w @ d`` and ``sum_i w_i (1 + V - d_i) (x - x_i)``.
    """
    points, counts = sources
    # One product gives the exponents -|x - x_i|^2 / 2; two more give all the sums.
    left = np.column_stack([at, np.ones(len(at)), -(at**2).sum(axis=1) / 2])
    right = np.vstack([points.T, -(points**2).sum(axis=1) / 2, np.ones(len(points))])
    terms = np.column_stack([points * counts[:, None], counts])
    plain, weighted = np.empty((2, len(at), terms.shape[1]))
    for rows in slices(len(at), _BLOCK_CELLS // len(points)):
        exponents = left[rows] @ right
        # No sum underflows: a descent starts at a point and stays near some point.
        weights = np.exp(exponents)
        plain[rows] = weights @ terms
        exponents *= weights
        weighted[rows] = exponents @ terms
    total = plain[:, -1:]
    value = -weighted[:, -1:] / total
    return value[:, 0], at - ((1 + value) * plain + weighted)[:, :-1] / total


class Descent(NamedTuple):
    """Where each point ended, the potential there, the steps, and the unfinished."""

    ends: FloatArray
    depths: FloatArray
    n_iter: int
    n_moving: int


def descend(starts: FloatArray, sources: Sources, max_iter: int) -> Descent:
    """Move each point down the potential until it rests."""
    at = starts.copy()
    value, gradient = potential(at, sources)
    rates = np.ones(len(at))
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        slopes = np.linalg.norm(gradient, axis=1)
        moving = np.flatnonzero(slopes * np.minimum(rates, 1) > _AT_REST)
        if moving.size == 0:
            break
        rate = np.minimum(rates[moving], _LONGEST_MOVE / slopes[moving])
        move = -rate[:, None] * gradient[moving]
        new_value, new_gradient = potential(at[moving] + move, sources)
        # Barzilai and Borwein's rate, the inverse of the curvature along the move,
        # crosses flat valleys in a few steps. A move uphill is tried again shorter.
        bend = (move * (new_gradient - gradient[moving])).sum(axis=1)
        inverse = np.divide((move**2).sum(axis=1), bend, out=2 * rate, where=bend > 0)
        down = new_value <= value[moving]
        rates[moving] = np.where(down, inverse, rate / 2)
        moved = moving[down]
        at[moved] += move[down]
        value[moved], gradient[moved] = new_value[down], new_gradient[down]
    return Descent(at, value, n_iter, moving.size)


def group_ends(ends: FloatArray, depths: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the number of the minimum that each point reached, and the minima."""
    labels = np.empty(len(ends), dtype=np.intp)
    minima: list[FloatArray] = []
    left = np.argsort(depths)
    while left.size:
        near = np.linalg.norm(ends[left] - ends[left[0]], axis=1) < _SAME_MINIMUM
        labels[left[near]] = len(minima)
        minima.append(ends[left[0]])
        left = left[~near]
    return labels, np.array(minima)


def choose_landmarks(points: FloatArray, count: int) -> Sources:
    """Cover the points by cells, and return each cell's mean and size.

    Each new cell is set around the point farthest from the others, so that no rare
    cluster is missed and the order of the points does not matter. There are `count`
    cells, or more if those leave some point over one sigma from its cell's seed.
    """
    halves = (points**2).sum(axis=1) / 2
    columns = np.ascontiguousarray(points.T)
    cells, nearest = np.zeros(len(points), dtype=np.intp), np.full(len(points), np.inf)
    seed = int(np.argmax(halves - points @ points.mean(axis=0)))
    for cell in range(len(points)):
        distances = halves + halves[seed] - points[seed] @ columns  # half the squares
        cells[distances < nearest] = cell
        seed = int(np.minimum(nearest, distances, out=nearest).argmax())
        if nearest[seed] <= (0.5 if cell + 1 >= count else _SAME_MINIMUM**2 / 2):
            break
    counts = np.bincount(cells)
    sums = np.column_stack([np.bincount(cells, column) for column in columns])
    return Sources(
        sums[counts > 0] / counts[counts > 0, None], 1.0 * counts[counts > 0]
    )


def follow_landmarks(
    points: FloatArray, landmarks: Sources, labels: IntArray
) -> IntArray:
    """Give each point the label of the landmarks around it."""
    tree = KDTree(landmarks.points)
    ranks = range(1, min(_BORDER_LANDMARKS, len(labels)) + 1)
    around = labels[tree.query(points, k=list(ranks))[1]]
    on_border = (around != around[:, :1]).any(axis=1)
    moved = descend(points[on_border], landmarks, _BORDER_STEPS).ends
    around[on_border, 0] = labels[tree.query(moved)[1]]
    return around[:, 0]
