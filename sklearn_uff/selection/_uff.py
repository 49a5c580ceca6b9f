"""Unsupervised feature filtering."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._matrix import check_matrix, is_dask
from .._spectrum import CriterionLike, check_options, cuts, order_of, removal_scores
from .._utils.checks import (
    as_count,
    check_count,
    check_number,
    check_option,
    count_to_select,
)
from .._utils.errors import Parameter, ParameterWarning
from .._utils.migration import MigrationMixin
from .._utils.progress import progress
from .._utils.ranking import ranks_of
from .._utils.selector import SupportMixin
from .._utils.typing import MatrixLike, Seed
from ._diagnostics import applicability_of
from ._features import check_neighbors, features_to_score
from ._scores import check_method, warn_if_doubtful
from ._strategies import SEARCHES


class UFFSelector(MigrationMixin, SupportMixin, BaseEstimator):
    """Select, without labels, the features that add most to the SVD entropy.

    A feature scores the entropy of the matrix minus the entropy without it. Features
    that point where few others do score high; those that repeat the dominant pattern
    score low. Local UFF scores in this way what similar samples agree on, which leaves
    out noise and works on data around zero too.

    Read more in the :doc:`User Guide </guide/selection>`.

    Parameters
    ----------
    n_features_to_select : "auto", int or float, default="auto"
        A count, or a fraction of the features. "auto" counts the scores above
        mean + `n_std` SD. If there are none, it cuts again without the negative
        group; failing that, it keeps the best feature and warns.
    n_neighbors : "auto", int or None, default="auto"
        None gives the papers' scores. An integer gives local UFF, with each sample
        joined to that many others, or to a third of the samples if that is fewer.
        "auto" gives local UFF with 5 where over a third of X is zero, where X has
        negative values and its samples share no common level, or where `fit` is given
        batches. Otherwise, and under `n_components` or ``method="first_order"``, it
        gives the papers' scores.
    n_std : float, default=1.0
        How many standard deviations the cuts lie from the mean score.
    strategy : str, default="ranking"
        How that many features are chosen.

        - "ranking": the highest scores.
        - "forward_entropy": start from the top feature, and add the one that gives
          the chosen set the highest criterion.
        - "forward_score": take the top feature, and score the rest again.
        - "backward": drop the lowest feature, and score the rest again.
    step : int or float, default=1
        How many features, or what fraction of all, each round moves. Ignored by
        "ranking".
    criterion : str or callable, default="entropy"
        The function of the spectrum ``p``, the squared singular values scaled to a
        sum of 1: "entropy", "sum_of_squares" (``-sum(p**2)``), "geometric_mean" (of
        ``p + 1e-6``), or your own. Yours gets ``p`` in descending order, zeros
        included, returns a number, and costs one decomposition for each feature.
    method : {"exact", "first_order"}, default="exact"
        "first_order" is the approximation of Gottlieb et al. (2010). It is no faster,
        and serves to reproduce lists that were made with it.
    n_components : int, default=None
        Score on the best approximation of X of this rank. It ignores the noise
        directions, and is the route when both sides of X are large. One component has
        no entropy, so use at least 2.
    n_jobs : int, default=None
        The number of joblib threads that work on blocks of X. None means 1, unless
        ``joblib.parallel_config`` says otherwise; BLAS then uses its own threads. It
        never changes the selection.
    random_state : int, RandomState or Generator, default=None
        Seeds the 10,000 samples that local UFF draws from a larger X, and the
        randomised SVD that `n_components` uses on large matrices. None is a fixed seed.
    verbose : bool, default=False
        Show a progress bar over the rounds of a strategy.

    Attributes
    ----------
    n_neighbors_ : int or None
        The number of neighbours that local UFF used, or None for the papers' scores.
    scores_ : ndarray of shape (n_features,)
        Each feature's score among all the features, whatever the strategy.
    ranks_ : ndarray of shape (n_features,)
        The strategy's order, from 1 (best), with no ties. Where scores differ by
        rounding alone, the lower index wins.
    support_ : ndarray of shape (n_features,)
        The mask of the selected features.
    score_groups_ : ndarray of shape (n_features,)
        1 above `threshold_`, -1 below `lower_threshold_`, and 0 between them.
    threshold_ : float
        The mean score plus `n_std` SD.
    lower_threshold_ : float
        The mean score minus `n_std` SD.
    selection_threshold_ : float
        The cut that "auto" counted by: `threshold_`, or the second cut. NaN when no
        cut set the count.
    entropy_ : float
        The SVD entropy of the matrix that was scored: X, or its smoothed form under
        local UFF, or their approximation under `n_components`.
    applicability_ : float
        The measure of :func:`applicability`, from `scores_`. Its published limit holds
        for the papers' scores alone.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, when X has string column names.

    See Also
    --------
    uff_scores : The scores alone.
    PerturbationStability : Whether the selection survives losing data.

    Notes
    -----
    With ``k = min(X.shape)``, the exact scores take time ``O(k * X.size)``, memory
    ``O(k**2)`` and two passes over X. The other strategies pay that in each round.
    Local UFF takes two more passes, over at most 10,000 samples, and has ``k <= 300``.

    References
    ----------
    Varshavsky, Gottlieb, Horn and Linial (2007). Unsupervised feature selection under
    perturbations. Bioinformatics 23, 3343-3349.

    Gottlieb, Varshavsky, Linial and Horn (2010). UFFizi: a generic platform for
    ranking informative features. BMC Bioinformatics 11, 300.

    Examples
    --------
    >>> from sklearn_uff import UFFSelector
    >>> from sklearn_uff.datasets import load_srbct
    >>> X = load_srbct().data
    >>> selector = UFFSelector().fit(X)
    >>> selector.transform(X).shape
    (83, 88)
    >>> selector.ranks_.argsort()[:3]
    array([ 508,  186, 1833])
    """

    def __init__(
        self,
        n_features_to_select: float | str = "auto",
        *,
        n_neighbors: int | str | None = "auto",
        n_std: float = 1.0,
        strategy: str = "ranking",
        step: float = 1,
        criterion: CriterionLike = "entropy",
        method: str = "exact",
        n_components: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_neighbors = n_neighbors
        self.n_std = n_std
        self.strategy = strategy
        self.step = step
        self.criterion = criterion
        self.method = method
        self.n_components = n_components
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: MatrixLike, y: object = None, batch: ArrayLike | None = None
    ) -> Self:
        """Score the features and select among them.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The data, with no gaps. A memory map is read in blocks.
        y : None
            Ignored.
        batch : array-like of shape (n_samples,), default=None
            Each sample's batch, to select for what varies within batches. It also
            removes any difference between classes that coincide with the batches.

        Returns
        -------
        self : UFFSelector
            The fitted selector.
        """
        check_count("n_features_to_select", self.n_features_to_select, also=["auto"])
        check_neighbors(self.n_neighbors)
        check_number("n_std", self.n_std, at_least=0)
        check_option("strategy", self.strategy, ["ranking", *SEARCHES])
        check_count("step", self.step)
        criterion = check_method(self.criterion, self.method)
        check_options(self.n_components, self.n_jobs, self.random_state)
        X = check_matrix(X, self)
        n_features = X.shape[1]

        features = features_to_score(
            X,
            n_neighbors=self.n_neighbors,
            batch=batch,
            exact=criterion.exact,
            n_components=self.n_components,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
        )
        warn_if_doubtful(X, features, criterion, self.n_neighbors)
        decomposition, self.n_neighbors_ = features.decomposition, features.n_neighbors
        criterion = features.criterion(criterion)
        self.scores_ = scores = removal_scores(decomposition.items, criterion)
        self.entropy_ = decomposition.entropy
        self.applicability_ = applicability_of(scores, features.scatter)
        self.lower_threshold_, self.threshold_ = cuts(scores, self.n_std)
        self.score_groups_ = (scores > self.threshold_).astype(np.int8)
        self.score_groups_ -= scores < self.lower_threshold_

        self.selection_threshold_ = np.nan
        if isinstance(self.n_features_to_select, str):
            count = self._count_above_cut()
        else:
            count = count_to_select(self.n_features_to_select, n_features)

        order = order_of(scores, n_features)
        if self.strategy in SEARCHES:
            search, to_move = SEARCHES[self.strategy]
            moves, step = to_move(count, n_features), as_count(self.step, n_features)
            steps = [min(step, moves - done) for done in range(0, moves, step)]
            rounds = progress(steps, self.strategy, verbose=self.verbose)
            order = search(decomposition.items, criterion, order, rounds)
        self.ranks_ = ranks_of(order)
        self.support_ = self.ranks_ <= count
        return self

    def _count_above_cut(self) -> int:
        cut = self.threshold_
        if self.score_groups_.max() < 1:  # the negative group may inflate the SD
            rest = self.scores_[self.score_groups_ == 0]
            cut = cuts(rest, self.n_std)[1]
        if count := int(np.count_nonzero(self.scores_ > cut)):
            self.selection_threshold_ = cut
            return count
        warnings.warn(
            ParameterWarning(
                f"No score lies more than {self.n_std} SD above the mean, so only the "
                "best feature is kept. Lower ",
                Parameter("n_std"),
                ", or set ",
                Parameter("n_features_to_select"),
                ".",
            ),
            stacklevel=3,
        )
        return 1

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Keep the selected features, in their original order.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The data. A Dask array stays lazy.

        Returns
        -------
        X_selected : {ndarray, sparse matrix, Dask array}
            Its selected columns.
        """
        if not is_dask(X):
            return super().transform(X)
        columns = self.get_support(indices=True)
        return check_matrix(X, self, reset=False, min_size=1)[:, columns]

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        fitted = {"n_neighbors_": None} if "scores_" in state else {}
        return {"n_neighbors": None, **fitted, **state}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
