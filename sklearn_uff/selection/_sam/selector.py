"""Significance Analysis of Microarrays as a feature selector."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets

from ..._resampling.holdout import batch_codes
from ..._utils.checks import check_flag, check_number, make_rng
from ..._utils.errors import Parameter
from ..._utils.frames import validate_wide
from ..._utils.labels import refuse_missing
from ..._utils.migration import MigrationMixin
from ..._utils.progress import announce_if_long
from ..._utils.ranking import best_first, ranks_of
from ..._utils.selector import SupportMixin
from ..._utils.typing import FloatArray, IntArray, MatrixLike, Seed
from .design import Design, mean_differences, paired_design, unpaired_design
from .fdr import analyse
from .groups import average_groups, find_pairs
from .labellings import shuffle_labels, swap_pairs
from .statistic import observed_scores
from .variances import (
    allow_for_own_ratios,
    equalise_variances,
    shuffling_overstates_chance,
)

# The time to score and sort one feature under one labelling, and to add one value to
# one of its contrasts, on an ordinary core.
_SECONDS_PER_SCORE, _SECONDS_PER_VALUE = 3e-8, 1e-10


class SAMSelector(MigrationMixin, SupportMixin, BaseEstimator):
    """Select the features that differ between classes, at a false discovery rate.

    Significance Analysis of Microarrays [1]_ scores each feature by a moderated
    t- or F-like statistic, and compares the sorted scores with those under shuffled
    labels. It expects values on a log scale, with no gaps.

    Read more in the :doc:`User Guide </guide/sam>`.

    Parameters
    ----------
    fdr : float, default=0.1
        The largest estimated share of false discoveries among the features called. No
        rate is estimated as 0, so 0 calls none; it selects the features that no
        shuffled labelling rivals.
    n_permutations : int, default=100
        How many times the labels are shuffled. A design with no more distinct
        labellings than this uses each of them once.
    paired : bool, default=False
        Whether the samples come in pairs, one from each of two classes. `fit` then
        needs `groups`.
    equal_var : bool, default=False
        Whether to assume, as samr does, that the classes vary equally. If not, and the
        features show that they differ, the variances are evened out before the labels
        are shuffled. Ignored for pairs, and for groups that hold several classes.
    fdr_quantile : float, default=0.5
        The quantile, over the permutations, at which the false calls are counted.
        The median is samr's default, and 0.9 its stricter estimate.
    min_features_to_select : int, default=1
        If fewer features are significant, the best of the others make up the number.
    random_state : int, Generator or RandomState, default=None
        Seeds the permutations.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    statistics_ : ndarray of shape (n_features,)
        SAM's d, as samr gives it. With two classes it is positive where ``classes_[1]``
        is higher; with more it is never negative.
    scores_ : ndarray of shape (n_features,)
        The absolute statistics.
    ranks_ : ndarray of shape (n_features,)
        The rank by score, from 1; the lower index wins a tie.
    mean_differences_ : ndarray of shape (n_features,)
        The mean of ``classes_[1]`` minus that of ``classes_[0]``, which on log2 values
        is the log2 fold change. With more classes, the highest mean minus the lowest.
    signs_ : ndarray of shape (n_features,)
        The sign of each difference. All 0 with more than two classes, where a
        feature has no one direction.
    q_values_ : ndarray of shape (n_features,)
        The least `fdr` at which each feature is called. It is never 0.
    significant_ : ndarray of shape (n_features,)
        Which features are called: ``q_values_ <= fdr``. Possibly none are.
    samr_q_values_ : ndarray of shape (n_features,)
        The q-values by samr's rule, as fractions, for comparison with it. They are
        too optimistic to report, and often 0.
    tested_statistics_ : ndarray of shape (n_features,)
        The statistics behind the calls, to which `pi0_`, `delta_`, `delta_table_` and
        `expected_statistics_` refer. They equal `statistics_` unless variances were
        evened out or groups averaged.
    support_ : ndarray of shape (n_features,)
        Which features are kept.
    s0_ : float
        The constant added to every standard error.
    pi0_ : float
        The estimated share of unchanged features among those that vary.
    delta_ : float
        The smallest delta whose ``adjusted_fdr`` meets `fdr`, or else the last.
    delta_table_ : dict of ndarray
        For 50 values of ``delta``: ``lower_cut``, ``upper_cut``, ``n_called``,
        ``n_false``, samr's ``fdr``, and ``adjusted_fdr``, which is higher where
        samr's flatters a short list or correlated features. Both rates are NaN where
        nothing is called.
    expected_statistics_ : ndarray of shape (n_varying_features,)
        The mean over the permutations of the sorted statistics.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had string column names.

    See Also
    --------
    UFFSelector : Select features without labels.
    FunctionalProfile : Summarise the selected genes by function.

    Notes
    -----
    The statistic is that of the R package samr 3.0; the user guide lists where the
    calls differ. Constant features are set aside, with a statistic of 0 and a
    q-value of 1.

    References
    ----------
    .. [1] V. G. Tusher, R. Tibshirani and G. Chu, "Significance analysis of
       microarrays applied to the ionizing radiation response", PNAS 98, 2001.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff import SAMSelector
    >>> X = np.random.default_rng(1).normal(size=(20, 200))
    >>> y = np.repeat(["normal", "tumour"], 10)
    >>> X[10:, :3] += [4, 4, -4]
    >>> sam = SAMSelector(random_state=0).fit(X, y)
    >>> sam.get_support(indices=True)
    array([0, 1, 2])
    >>> sam.signs_[:3]
    array([ 1,  1, -1])
    """

    __metadata_request__fit: ClassVar = {"groups": True, "batch": True}

    def __init__(
        self,
        *,
        fdr: float = 0.1,
        n_permutations: int = 100,
        paired: bool = False,
        equal_var: bool = False,
        fdr_quantile: float = 0.5,
        min_features_to_select: int = 1,
        random_state: Seed = None,
    ) -> None:
        self.fdr = fdr
        self.n_permutations = n_permutations
        self.paired = paired
        self.equal_var = equal_var
        self.fdr_quantile = fdr_quantile
        self.min_features_to_select = min_features_to_select
        self.random_state = random_state

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        batch: ArrayLike | None = None,
    ) -> Self:
        """Score the features and find those that are significant.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data.
        y : array-like of shape (n_samples,)
            The class of each sample, as numbers or strings.
        groups : array-like of shape (n_samples,), default=None
            The subject of each sample, or its pair if `paired`, in any order. The
            samples of one class in one group count as a single observation.
        batch : array-like of shape (n_samples,), default=None
            The batch of each sample. The classes are compared, and their labels
            shuffled, within the batches only. A sparse X is made dense for that.

        Returns
        -------
        self : SAMSelector
            The fitted selector.
        """
        self._check_parameters()
        rng = make_rng(self.random_state)
        refuse_missing("y", y)
        X, y = validate_wide(self, X, y, accept_sparse="csr", ensure_min_samples=3)
        self.classes_, labels = _encode_classes(y)
        samples, groupwise, tested, labellings = self._designs(
            X, labels, groups, batch_codes(batch, labels.size), rng
        )
        announce_if_long(
            _seconds(tested, len(labellings)) * (1 + (tested is not groupwise)),
            "SAM",
            "A lower ",
            Parameter("n_permutations"),
            " is quicker.",
        )

        by_samr = calls = analyse(groupwise, labellings, self.fdr, self.fdr_quantile)
        if tested is not groupwise:
            calls = analyse(tested, labellings, self.fdr, self.fdr_quantile)
        if not shuffling_overstates_chance(tested):
            # The variances may differ only by the luck of a few samples. Evening them
            # out then favours the true labels, so a call has to hold both ways.
            calls = calls._replace(
                q_values=np.maximum(calls.q_values, by_samr.q_values),
                unrivalled=calls.unrivalled & by_samr.unrivalled,
            )
        statistics, self.s0_ = by_samr.statistics, by_samr.s0
        if samples is not groupwise:
            scores, fudge = observed_scores(samples)
            statistics = samples.d_per_score * scores
            self.s0_ = samples.s_per_spread * fudge
        self.statistics_ = _for_all_features(samples, statistics, 0.0)
        self.tested_statistics_ = _for_all_features(tested, calls.statistics, 0.0)
        self.samr_q_values_ = _for_all_features(tested, by_samr.samr_q_values, 1.0)
        self.q_values_ = _for_all_features(tested, calls.q_values, 1.0)
        self.significant_ = self.q_values_ <= self.fdr
        self.expected_statistics_, self.delta_table_ = calls.expected, calls.table
        self.pi0_, self.delta_ = calls.pi0, calls.delta
        differences = _for_all_features(tested, mean_differences(groupwise), 0.0)
        self.mean_differences_, self.scores_ = differences, np.abs(self.statistics_)
        self.signs_ = np.sign(differences).astype(int) * (self.classes_.size == 2)

        order = best_first(self.scores_, tolerance=1e-12 * self.scores_.max())
        self.ranks_ = ranks_of(order)
        self.support_ = self.significant_.copy()
        if self.fdr == 0:
            self.support_[tested.varies] = calls.unrivalled
        shortfall = max(0, self.min_features_to_select - self.support_.sum())
        self.support_[order[~self.support_[order]][:shortfall]] = True
        return self

    def _designs(
        self,
        X: MatrixLike,
        labels: IntArray,
        groups: Any,
        batches: IntArray,
        rng: np.random.Generator,
    ) -> tuple[Design, Design, Design, IntArray]:
        """Return the design as given, by group and as tested, and the labellings."""
        if self.paired:
            samples = groupwise = tested = paired_design(X, *find_pairs(labels, groups))
            labellings = swap_pairs(tested.labels.size, self.n_permutations, rng)
        else:
            samples = groupwise = unpaired_design(X, labels)
            blocks = None
            if groups is not None or batches.any():
                averages, labels, blocks = average_groups(X, labels, groups, batches)
                groupwise = unpaired_design(averages, labels)
            labellings = shuffle_labels(labels, self.n_permutations, rng, blocks)
            tested = groupwise
            if not self.equal_var and (blocks is None or groups is None):
                tested = allow_for_own_ratios(equalise_variances(groupwise))
        if not tested.varies.any():
            raise ValueError("No feature differs between the samples compared.")
        return samples, groupwise, tested, labellings

    def _check_parameters(self) -> None:
        check_number("fdr", self.fdr, at_least=0, at_most=1)
        check_number("fdr_quantile", self.fdr_quantile, above=0, at_most=1)
        for name in ("n_permutations", "min_features_to_select"):
            check_number(name, getattr(self, name), integer=True, at_least=1)
        check_flag("paired", self.paired)
        check_flag("equal_var", self.equal_var)

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        state = {"equal_var": True, **state}
        if "q_values_" in state and "samr_q_values_" not in state:
            state["samr_q_values_"] = state["q_values_"]
            state["tested_statistics_"] = state["statistics_"]
            state["mean_differences_"] = np.full(state["statistics_"].size, np.nan)
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _encode_classes(y: Any) -> tuple[np.ndarray, IntArray]:
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if not 2 <= classes.size < labels.size:
        raise ValueError(
            "SAM needs at least two classes, and more samples than classes; `y` has "
            f"{classes.size} class(es) among {labels.size} samples."
        )
    return classes, labels


def _for_all_features(
    design: Design, values: FloatArray, if_constant: float
) -> FloatArray:
    full = np.full(design.varies.size, if_constant)
    full[design.varies] = values
    return full


def _seconds(design: Design, n_labellings: int) -> float:
    """Estimate the time of one analysis; a sparse size counts the stored values."""
    products = _SECONDS_PER_VALUE * design.values.size * len(design.contrasts)
    return n_labellings * (_SECONDS_PER_SCORE * design.totals.size + products)
