"""KNNimpute: a gap is the mean of the nearest features in the same sample."""

import numpy as np

from .._utils.checks import check_n_jobs, check_number, check_option
from .._utils.parallel import slices
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import locate, magnitude, observed_means, zero_filled
from ._base import BaseImputer
from ._distances import nearest_observed, pair_distances
from ._neighbors import nearest_features

_LONGEST_LIST = 256


class FeatureKNNImputer(BaseImputer):
    """Fill a gap from the nearest *features* that are observed in its sample.

    This is KNNimpute. Distances between features come from the training samples,
    and the values that are averaged from the row being filled. Features are
    compared as they are, so they should share a scale, such as log2 expression.

    Parameters
    ----------
    n_neighbors : int, default=10
        The number of features to average; fewer if fewer are available.
    weights : {"uniform", "distance"}, default="uniform"
        Equal weights, or the inverse of the Euclidean distance. Under "distance",
        neighbours at distance zero share all the weight.
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.
    n_jobs : int, default=None
        The number of threads; -1 means all cores, and None as many as BLAS may use.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    feature_means_ : ndarray of shape (n_features,)
        The training means, which fill a gap that has no neighbour. A feature with
        no training value has the mean of the matrix.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    See Also
    --------
    LLSImputer : Slower and more accurate.
    sklearn.impute.KNNImputer : Averages neighbouring samples.

    Notes
    -----
    The distance of two features is their root mean squared difference over the
    training samples in which both are observed. The search is exact, and the
    lower index wins a tie. On the training matrix the result is that of
    ``KNNImputer`` on the transpose, apart from ties and gaps with no neighbour.

    Time grows as ``n_samples * n_features**2``, and memory as the data does.

    References
    ----------
    Troyanskaya et al. (2001). Missing value estimation methods for DNA
    microarrays. Bioinformatics 17, 520-525.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff.impute import FeatureKNNImputer
    >>> X = [[1.0, 1.1, 0.9, 7.0], [2.0, 2.1, 1.9, 5.0]]
    >>> imputer = FeatureKNNImputer(n_neighbors=2).fit(X)
    >>> imputer.transform([[np.nan, 3.0, 4.0, 9.0]])
    array([[3.5, 3. , 4. , 9. ]])
    """

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        weights: str = "uniform",
        missing_values: float = np.nan,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.missing_values = missing_values
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learn(self, X: FloatArray) -> None:
        check_number("n_neighbors", self.n_neighbors, integer=True, at_least=1)
        check_option("weights", self.weights, ["uniform", "distance"])
        check_n_jobs(self.n_jobs)
        self.feature_means_ = observed_means(X, axis=0)[0]
        self._features = G = np.divide(X.T, magnitude(X), order="C")

        rate = np.quantile(np.isnan(X).mean(axis=1), 0.75)
        longest = min(_LONGEST_LIST, len(G))
        enough = min(longest, _reach(self.n_neighbors, rate, n_std=3))
        length = min(longest, _reach(self.n_neighbors, max(rate, 0.25), n_std=5))
        lists = nearest_features(G, enough, length, self.n_jobs, self.verbose)
        self._neighbors = lists.T.copy()
        self._weights = None
        if self.weights == "distance":
            self._weights = _inverse_distances(G, np.arange(len(G)), lists).T.copy()

    def _estimate(self, X: FloatArray, gaps: BoolArray) -> FloatArray:
        k = self.n_neighbors
        estimates = np.concatenate(
            [
                _average_listed(X[block], self._neighbors, self._weights, k)
                for block in slices(len(X), 2**16 // X.shape[1])
            ]
        )
        rows, columns = locate(gaps)
        (rest,) = np.nonzero(np.isnan(estimates) & ~gaps.all(axis=1).take(rows))
        if rest.size:
            estimates[rest] = self._average_unlisted(X, rows[rest], columns[rest])
        return np.where(np.isnan(estimates), self.feature_means_[columns], estimates)

    def _average_unlisted(
        self, X: FloatArray, rows: IntArray, columns: IntArray
    ) -> FloatArray:
        """Estimate the cells whose lists ran out; NaN if they have no neighbour."""
        G = self._features
        k = min(self.n_neighbors, len(G))
        lists = nearest_observed(G, ~np.isnan(X), rows, columns, k, self.n_jobs)
        weights = (lists >= 0).astype(np.float64)
        if self._weights is not None:
            weights *= _inverse_distances(G, columns, lists)
        values = zero_filled(X[rows[:, None], lists])
        with np.errstate(invalid="ignore"):
            return (weights * values).sum(axis=1) / weights.sum(axis=1)


def _reach(k: int, rate: float, n_std: float) -> int:
    """How far down a list the k-th observed feature lies: mean + `n_std` SD."""
    return int(np.ceil((k + n_std * np.sqrt(k * rate)) / max(1 - rate, 0.01)))


def _inverse_distances(G: FloatArray, owners: IntArray, lists: IntArray) -> FloatArray:
    """Weigh each list's entries; a distance of zero outweighs all the others."""
    distances = pair_distances(G, np.repeat(owners, lists.shape[1]), lists.ravel())
    return 1 / np.sqrt(np.maximum(distances, 1e-100)).reshape(lists.shape)


def _average_listed(
    X: FloatArray, neighbors: IntArray, weights: FloatArray | None, k: int
) -> FloatArray:
    """Average the first `k` observed features of each gap's list; NaN if it runs out.

    Row r of `neighbors` and `weights` holds every feature's r-th neighbour.
    """
    rows, columns = locate(np.isnan(X))
    # Each row gets a leading gap, at which the lists' padding of -1 points.
    padded = np.pad(X, [(0, 0), (1, 0)], constant_values=np.nan).ravel()
    values, observed = zero_filled(padded), ~np.isnan(padded)
    starts = rows * (X.shape[1] + 1) + 1

    estimates = np.full(len(rows), np.nan)
    gaps, counts = np.arange(len(rows)), np.zeros(len(rows), np.int16)
    totals, mass = np.zeros((2, len(rows)))
    for rank, others in enumerate(neighbors, start=1):
        cells = others.astype(np.intp).take(columns)
        cells += starts
        use, terms = observed.take(cells), values.take(cells)
        if rank > k:
            use &= counts < k
            terms *= use
        if weights is not None:
            weight = weights[rank - 1].take(columns)
            terms *= weight
            mass += weight * use
        counts += use
        totals += terms
        if rank < k:
            continue
        done = counts == k
        # Setting the finished gaps aside pays only when they are many.
        if 2 * np.count_nonzero(done) > len(gaps) or rank == len(neighbors):
            finished, left = np.flatnonzero(done), np.flatnonzero(~done)
            divisors = k if weights is None else mass[finished]
            estimates[gaps[finished]] = totals[finished] / divisors
            gaps, starts, columns = gaps[left], starts[left], columns[left]
            counts, totals, mass = counts[left], totals[left], mass[left]
        if not gaps.size:
            break
    return estimates
