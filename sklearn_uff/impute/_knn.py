"""KNNimpute: a gap is the mean of the nearest features in the same sample."""

from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from .._utils.checks import check_n_jobs, check_number, check_option
from .._utils.parallel import slices
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._approximate import nearby_features
from ._arrays import CACHED_NUMBERS, locate, magnitude, zero_filled
from ._distances import nearest_observed, pair_distances
from ._neighbors import nearest_features
from ._safeguards import SafeguardedImputer

#: The exact search of 100 samples takes about a second on 15,000 features. Up to 2048
#: it takes a few hundredths, and there is too little to gain from approximating.
_MOST_EXACT_FEATURES = {"exact": np.inf, "auto": 15_000, "approximate": 2048}
#: Longer exact lists cost more to sort than a search for each gap that outruns them.
_LONGEST_LIST = 256
#: Lists allow for new rows with this share of gaps, however few there are in training.
_LEAST_RATE = 0.25
#: Features are centred if differences in level would add this share to their variance.
#: That is 1% on the error of the feature mean, and less is not worth leaving the
#: published rule for.
_TOLERABLE_BIAS = 0.02


class FeatureKNNImputer(SafeguardedImputer):
    """Fill a gap from the nearest *features* that are observed in its sample.

    This is KNNimpute. Distances between features come from the training samples,
    and the values that are averaged from the row being filled.

    Read more in the :doc:`User Guide </guide/imputation>`.

    Parameters
    ----------
    n_neighbors : int, default=10
        The number of features to average; fewer if fewer are available.
    weights : {"uniform", "distance"}, default="uniform"
        Equal weights, or the inverse of the Euclidean distance. Under "distance",
        neighbours at distance zero share all the weight.
    algorithm : {"auto", "exact", "approximate"}, default="auto"
        "exact" compares a feature with all the others. "approximate" compares it
        with a thousand or more likely ones, along the leading principal components.
        "auto" is exact up to 15,000 features, and "approximate" up to 2048.
    safeguards : bool, default=True
        Centre the features if their levels are too far apart to average, as on a
        linear scale. Keep the fills within what the data can be, and draw those of a
        nearly empty sample to the feature means. False gives the published rule.
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.
    n_jobs : int, default=None
        The number of joblib threads; None means one, and -1 all cores. With one,
        BLAS keeps its own threads.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    algorithm_ : {"exact", "approximate"}
        The search in use.
    centered_ : bool
        Whether deviations from the feature means are compared and averaged, in
        place of the values.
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
    training samples in which both are observed. In the exact search the lower index
    wins a tie. With ``safeguards=False`` its result on the training matrix is that of
    ``KNNImputer`` on the transpose, apart from ties and gaps with no neighbour.

    `fit` lists neighbours for the features that have gaps in training (for all, if
    most have), and `transform` for any others that it needs. For each feature, the
    exact search takes time in proportion to ``n_samples * n_features``. The approximate
    one takes nearly linear time in all, and averages fewer features where a row lacks
    most of a list.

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
        algorithm: str = "auto",
        safeguards: bool = True,
        missing_values: float = np.nan,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.safeguards = safeguards
        self.missing_values = missing_values
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        if "algorithm" not in state:
            state = state | {"algorithm": "exact"}
            if "_features" in state:
                state |= {
                    "algorithm_": "exact",
                    "centered_": False,
                    "_listed": np.ones(len(state["_features"]), bool),
                }
        return super()._migrated(state)

    def _learn(self, X: FloatArray) -> None:
        check_number("n_neighbors", self.n_neighbors, integer=True, at_least=1)
        check_option("weights", self.weights, ["uniform", "distance"])
        check_option("algorithm", self.algorithm, ["auto", "exact", "approximate"])
        check_n_jobs(self.n_jobs)
        exact = X.shape[1] <= _MOST_EXACT_FEATURES[self.algorithm]
        self.algorithm_ = "exact" if exact else "approximate"

        k, means, scale = self.n_neighbors, self.feature_means_, magnitude(X)
        self._features = G = np.divide(X.T, scale, order="C")
        gaps = np.isnan(X)
        n_gaps = gaps.sum(axis=1, dtype=np.int32)
        self.centered_ = bool(self.safeguards) and _levels_differ(
            G, means / scale, X.size - int(n_gaps.sum()), k
        )
        if self.centered_:
            G -= means[:, None] / scale
            G /= magnitude(G)

        rate = np.quantile(n_gaps, 0.75) / len(G)
        self._listed: BoolArray = np.any(gaps, axis=0)
        if self._listed.mean() > 0.5:
            # The others cost little now, and would cost every new row a search.
            self._listed[:] = True
        self._neighbors, self._weights = self._search(self._listed, rate)

    def _search(
        self, wanted: BoolArray, rate: float
    ) -> tuple[IntArray, FloatArray | None]:
        """List neighbours and weights for rows with a share `rate` of gaps.

        Both are of shape (list length, number of `wanted` features).
        """
        G, k, features = self._features, self.n_neighbors, np.flatnonzero(wanted)
        if not features.size:
            lists: IntArray = np.empty((0, 1), np.int32)
        elif self.algorithm_ == "exact":
            longest = min(_LONGEST_LIST, len(G))
            enough = min(longest, _reach(k, rate, n_std=3))
            length = min(longest, _reach(k, max(rate, _LEAST_RATE), n_std=5))
            lists = nearest_features(
                G, features, enough, length, self.n_jobs, self.verbose
            )
        else:
            length = max(_reach(k, rate, n_std=2), _reach(k, _LEAST_RATE, n_std=5))
            length = min(length, max(_LONGEST_LIST, 2 * k), len(G))
            lists = nearby_features(G, features, length, self.n_jobs, self.verbose)
        if self.weights == "uniform":
            return lists.T.copy(), None
        return lists.T.copy(), _inverse_distances(G, features, lists).T.copy()

    def _estimate(self, X: FloatArray, gaps: BoolArray) -> FloatArray:
        if self.centered_:
            X = X - self.feature_means_
        k, listed = self.n_neighbors, self._listed
        rows, columns = locate(gaps)
        unlisted: BoolArray = ~listed & np.any(gaps, axis=0)
        searches = [(listed, self._neighbors, self._weights)]
        if unlisted.any():
            # A fixed rate keeps the lists independent of the rows in this batch.
            searches.append((unlisted, *self._search(unlisted, _LEAST_RATE)))

        estimates, counts = np.empty(len(rows)), np.empty(len(rows), np.int32)
        for owners, neighbors, weights in searches:
            cells = np.flatnonzero(owners[columns]) if unlisted.any() else slice(None)
            lists = (np.cumsum(owners) - 1).take(columns[cells])
            estimates[cells], counts[cells] = _average_listed(
                X, rows[cells], lists, neighbors, weights, k
            )
        if self.algorithm_ == "exact" and (short := np.flatnonzero(counts < k)).size:
            short = short[~np.isnan(X).all(axis=1).take(rows[short])]
            if short.size:
                estimates[short] = self._average_nearest(X, rows[short], columns[short])

        alone = np.flatnonzero(np.isnan(estimates))
        if self.centered_:
            estimates += self.feature_means_.take(columns)
        estimates[alone] = self.feature_means_.take(columns[alone])
        return estimates

    def _average_nearest(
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


def _levels_differ(G: FloatArray, means: FloatArray, n_values: int, k: int) -> bool:
    """Whether even the `k` features nearest in level would bias their average.

    On a linear scale the most abundant features lie far above all the others.
    """
    levels = np.sort(means)
    biases = levels - uniform_filter1d(levels, min(k, len(G)) + 1 | 1, mode="mirror")
    needed, squares = np.mean(biases**2) * n_values / _TOLERABLE_BIAS, 0.0
    for rows in slices(len(G), CACHED_NUMBERS // G.shape[1]):
        squares += np.fmax(np.square(G[rows] - means[rows, None]), 0).sum()
        if squares >= needed:  # on a log scale, the first block settles it
            return False
    return True


def _reach(k: int, rate: float, n_std: float) -> int:
    """How far down a list the k-th observed feature lies: mean + `n_std` SD."""
    return int(np.ceil((k + n_std * np.sqrt(k * rate)) / max(1 - rate, 0.01)))


def _inverse_distances(G: FloatArray, owners: IntArray, lists: IntArray) -> FloatArray:
    """Weigh each list's entries; a distance of zero outweighs all the others."""
    distances = pair_distances(G, np.repeat(owners, lists.shape[1]), lists.ravel())
    return 1 / np.sqrt(np.maximum(distances, 1e-100)).reshape(lists.shape)


def _average_listed(
    X: FloatArray,
    rows: IntArray,
    lists: IntArray,
    neighbors: IntArray,
    weights: FloatArray | None,
    k: int,
) -> tuple[FloatArray, IntArray]:
    """Average the first `k` features of each gap's list that its row observes.

    Gap i lies in row ``rows[i]``, which ascend, and has the list
    ``neighbors[:, lists[i]]``. Returns the averages, NaN if there is nothing to
    average, and how many features went into each.
    """
    totals, masses = np.zeros((2, len(rows)))
    counts = np.zeros(len(rows), np.int32)
    for block in slices(len(X), 2 * CACHED_NUMBERS // X.shape[1]):
        gaps = slice(*np.searchsorted(rows, [block.start, block.stop]))
        # Each row gets a leading gap, at which the lists' padding of -1 points.
        padded = np.full((block.stop - block.start, X.shape[1] + 1), np.nan)
        padded[:, 1:] = X[block]
        starts = (rows[gaps] - block.start) * padded.shape[1] + 1
        totals[gaps], masses[gaps], counts[gaps] = _walk_lists(
            padded.ravel(), starts, lists[gaps], neighbors, weights, k
        )
    with np.errstate(invalid="ignore"):
        return totals / (counts if weights is None else masses), counts


def _walk_lists(
    values: FloatArray,
    starts: IntArray,
    lists: IntArray,
    neighbors: IntArray,
    weights: FloatArray | None,
    k: int,
) -> FloatArray:
    """Add up weighted ``values[start + neighbour]`` rank by rank, until `k` are in.

    Returns three rows: each gap's weighted sum, sum of weights and number of terms.
    """
    observed, values = ~np.isnan(values), zero_filled(values)
    sums = np.zeros((3, len(starts)))
    gaps, counts = np.arange(len(starts)), np.zeros(len(starts), np.int32)
    totals, masses = np.zeros((2, len(starts)))
    for rank, others in enumerate(neighbors, start=1):
        cells = starts + others.take(lists)
        used, terms = observed.take(cells), values.take(cells)
        if rank > k:
            used &= counts < k
            terms *= used
        if weights is not None:
            weight = weights[rank - 1].take(lists)
            terms *= weight
            masses += weight * used
        counts += used
        totals += terms
        # Setting the finished gaps aside pays only when they are most.
        if rank >= k and 2 * np.count_nonzero(counts < k) < len(gaps):
            sums[:, gaps] = totals, masses, counts
            left = np.flatnonzero(counts < k)
            gaps, starts, lists = gaps[left], starts[left], lists[left]
            counts, totals, masses = counts[left], totals[left], masses[left]
        if not gaps.size:
            break
    sums[:, gaps] = totals, masses, counts
    return sums
