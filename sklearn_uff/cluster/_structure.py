"""Whether the samples form clusters at all, and in how many components.

There are two kinds of evidence. On wide data, clusters make many features move
together, which lifts the leading eigenvalues above those of noise. A smooth gradient
does that too, so the samples must also be lumpier than a Gaussian cloud of the same
shape. On narrow data, clusters may lie along one feature, and show only as clear gaps.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.linalg import eigvalsh
from scipy.special import betaln, stdtr
from sklearn.utils.sparsefuncs import mean_variance_axis

from .._matrix import dense
from .._utils.parallel import serial_blas
from .._utils.ranking import evenly_spread
from .._utils.typing import FloatArray, IntArray, MatrixLike
from ._components import ROUNDING, principal_scores, sample_levels

# The cuts on the three p-values. The first and the last together pass about 1 in 500
# sets of independent noise; the first is the smaller because its tail is approximate.
# The second need only tell clusters from a gradient, which few samples barely can.
_BEYOND_NOISE, _LUMPY, _CLEAR_GAPS = 1e-4, 0.05, 3e-3
# The tests read at most this many samples, and the features that vary most. That keeps
# them to a fraction of a second, and a class of 1% still has four members.
_MOST_SAMPLES, _MOST_FEATURES = 400, 2000
# The draws of noise that a statistic is compared with: at least this many, and more
# for few samples, where they cost little and power is short.
_LEAST_DRAWS, _DRAWN_SAMPLES = 20, 800
# Lumps and gaps are sought among up to this many clusters; gaps, in a few components.
_MOST_CLUSTERS, _GAP_COMPONENTS = 8, 3
# A gap that sets apart fewer samples, or a smaller share, may be a long tail.
_SMALLEST_CLUSTER, _SMALLEST_SHARE = 3, 0.1
# Cutting evenly spread samples into k parts leaves 1 / k**2 of their scatter within the
# parts. Clusters with gaps must leave less than this share of that.
_TIGHTER_THAN_EVEN = 0.7


class Structure(NamedTuple):
    """How many principal components hold clusters; with 0, there are none."""

    n_components: int
    p_value: float
    #: Whether the components are those of X once each sample's mean is subtracted.
    without_level: bool = False


def _excerpt(X: MatrixLike) -> tuple[FloatArray, IntArray]:
    """Return a bounded, centred part of X and its rows, whatever their order in X."""
    # Samples evenly spaced along a fixed random direction stand for the whole.
    order = np.argsort(X @ np.random.default_rng(0).random(X.shape[1], np.float32))
    rows = evenly_spread(order, min(_MOST_SAMPLES, order.size))
    X = X[rows].astype(np.float64, copy=False)
    X /= max(X.max(), -X.min()) or 1
    if X.shape[1] > _MOST_FEATURES:
        spreads = mean_variance_axis(X, 0)[1] if sparse.issparse(X) else X.var(axis=0)
        X = X[:, np.sort(np.argsort(-spreads, kind="stable")[:_MOST_FEATURES])]
    X = dense(X)
    X -= X[0].copy()  # leaves no rounding in a constant feature
    X -= X.mean(axis=0)
    return X / (np.abs(X).max() or 1), rows


class _Ties(NamedTuple):
    """How centring by batch has tied the samples together."""

    #: Multiplying independent noise by this (n, n) matrix ties it in the same way.
    mixing: FloatArray | None = None
    #: The degrees of freedom lost, beyond the one that any centring takes.
    n_lost: float = 0


def _ties(batches: IntArray, rows: IntArray) -> _Ties:
    """Two samples of a centred batch of size b have a correlation of -1 / (b - 1)."""
    sizes, own = np.bincount(batches)[batches[rows]], batches[rows]
    correlations = (own == own[:, None]) / -np.maximum(sizes - 1, 1)
    np.fill_diagonal(correlations, 1)
    values, vectors = np.linalg.eigh(correlations)
    root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
    return _Ties(root, max(0, np.sum(1 / sizes) - 1))


def _chance_of_exceeding(observed: FloatArray, drawn: FloatArray) -> FloatArray:
    """Return the chance of a further draw being as large, by Student's t."""
    spread = drawn.std(ddof=1) * np.sqrt(1 + 1 / drawn.size) + ROUNDING
    return stdtr(drawn.size - 1, np.float64(drawn.mean() - observed) / spread)


def _shared_eigenvalues(X: FloatArray) -> FloatArray:
    """Return the ascending eigenvalues of what different samples have in common.

    The Gram matrix is U-centred: its diagonal is set to 0, and the other entries of
    each row sum to 0. So a noisy or outlying sample adds nothing.
    """
    n, gram = len(X), X @ X.T
    np.fill_diagonal(gram, 0)
    sums = gram.sum(axis=0) / (n - 2)
    gram -= sums + sums[:, None] - sums.sum() / (n - 1)
    np.fill_diagonal(gram, 0)
    return eigvalsh(gram, overwrite_a=True, check_finite=False)


def _chances_of_eigenvalues(X: FloatArray, n_draws: int, ties: _Ties) -> FloatArray:
    """Compare each eigenvalue with the largest of noise, by parallel analysis.

    The noise is X with the sign of each cell drawn at random, which keeps the variance
    of every sample and of every feature. The samples' levels are left out of X: that
    some are brighter than others makes no clusters.
    """
    n, X, rng = len(X), X.astype(np.float32), np.random.default_rng(0)
    largest = np.empty(n_draws)
    for draw in range(n_draws):
        bits = np.unpackbits(np.frombuffer(rng.bytes(X.size // 8 + 1), np.uint8))
        signs = 2 * bits[: X.size].view(np.int8).reshape(X.shape) - 1
        noise = X * signs if ties.mixing is None else ties.mixing @ (X * signs)
        largest[draw] = _shared_eigenvalues(noise)[-1]
    observed = _shared_eigenvalues(X - X.mean(axis=1, keepdims=True))
    if ties.mixing is None:
        # Centring took one sample's worth of variance from X, but none from its noise.
        observed *= (n - 1) / n
    return _chance_of_exceeding(observed, largest)


def _tightness(points: FloatArray) -> FloatArray:
    """Return minus the log of the scatter within Ward's 2, 3, ... clusters."""
    within = np.cumsum(ward(points)[:, 2] ** 2)[::-1]
    most = min(_MOST_CLUSTERS, len(points) // 2)
    return -np.log(within[1:most] / within[0] + ROUNDING)


def _chance_of_lumps(scores: FloatArray, n_draws: int, ties: _Ties) -> float:
    """Compare Ward's clusters with those of Gaussian clouds, by the gap statistic.

    Whatever a Gaussian's covariance, its left singular vectors are a random frame. So
    the clouds are random frames, with the singular values of `scores`.
    """
    rng, lengths = np.random.default_rng(0), np.linalg.norm(scores, axis=0)
    clouds = rng.standard_normal((n_draws, *scores.shape))
    clouds = clouds if ties.mixing is None else ties.mixing @ clouds
    clouds = np.linalg.qr(clouds - clouds.mean(axis=1, keepdims=True))[0] * lengths
    tightness = np.array([_tightness(points) for points in [scores, *clouds]])
    usual, spread = tightness[1:].mean(axis=0), tightness[1:].std(axis=0) + ROUNDING
    best = ((tightness - usual) / spread).max(axis=1)
    return float(_chance_of_exceeding(best[0], best[1:]))


def _chance_of_gaps(U: FloatArray, labels: IntArray, ties: _Ties) -> float:
    """Bound the chance that some partition of a Gaussian cloud is as tight as this one.

    U, of shape (n_samples, d), is centred and orthonormal. Wilks' lambda is the
    determinant of its scatter within the k clusters. By Rao's approximation a root of
    it follows a beta distribution, whose tail is multiplied by the ``k**(n - 1)``
    partitions there are at most.
    """
    (n, d), sizes = U.shape, np.bincount(labels)
    k = sizes.size
    if k < 2 or sizes.min() < max(_SMALLEST_CLUSTER, _SMALLEST_SHARE * n):
        return 1.0
    between = np.eye(k)[labels].T @ U / np.sqrt(sizes)[:, None]
    wilks = max(np.linalg.det(np.eye(d) - between.T @ between), ROUNDING**2)
    if wilks * k**2 > _TIGHTER_THAN_EVEN:
        return 1.0
    b, free = d * (k - 1) / 2, n - ties.n_lost
    root = np.sqrt((4 * b**2 - 4) / (d**2 + (k - 1) ** 2 - 5)) if b > 1 else 1
    if (a := ((free - 1 - (d + k) / 2) * root - b + 1) / 2) <= 0:
        return 1.0
    x = wilks ** (1 / root)
    # The tail itself would underflow. This bound on its logarithm is tight at small x.
    log_tail = a * np.log(x) + min(b - 1, 0) * np.log1p(-x) - np.log(a) - betaln(a, b)
    return float(np.exp(min(log_tail + (free - 1) * np.log(k), 0)))


def _by_shared_features(X: FloatArray, ties: _Ties) -> Structure:
    """Count the components that stand out from noise, if the samples are lumpy."""
    n_draws = max(_LEAST_DRAWS, _DRAWN_SAMPLES // len(X))
    chances = _chances_of_eigenvalues(X, n_draws, ties)
    if not (count := int((chances < _BEYOND_NOISE).sum())):
        return Structure(0, float(chances.min()))
    scores = principal_scores(X, count, sample_levels(X))
    lumps = _chance_of_lumps(scores, n_draws, ties)
    return Structure(count * (lumps < _LUMPY), max(float(chances.min()), lumps), True)


def _by_gaps(X: FloatArray, ties: _Ties) -> Structure:
    """Find the leading components in which Ward's clusters are clearly apart."""
    scores, best = principal_scores(X, _GAP_COMPONENTS), Structure(0, 1.0)
    U = scores / np.linalg.norm(scores, axis=0)
    for d in range(1, scores.shape[1] + 1):
        tree = ward(scores[:, :d])
        chance = min(
            _chance_of_gaps(U[:, :d], fcluster(tree, k, "maxclust") - 1, ties)
            for k in range(d + 1, _MOST_CLUSTERS + 1)
        )
        if chance < best.p_value:
            best = Structure(d * (chance < _CLEAR_GAPS), chance)
    return best


def find_structure(X: MatrixLike, batches: IntArray | None = None) -> Structure:
    """Test a finite matrix, dense or sparse. The result is the same every time.

    `batches` numbers the batches that X has been centred in.
    """
    if X.shape[0] < 4:  # too few for two clusters that are more than single samples
        return Structure(0, 1.0)
    X, rows = _excerpt(X)
    with serial_blas():  # threads only cost on matrices this small
        ties = (
            _ties(batches, rows) if batches is not None and batches.any() else _Ties()
        )
        shared, gaps = _by_shared_features(X, ties), _by_gaps(X, ties)
    richer = gaps if gaps.n_components > shared.n_components else shared
    return richer._replace(p_value=min(shared.p_value, gaps.p_value))
