"""Significance Analysis of Microarrays as a feature selector."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._utils.checks import check_flag, check_number, make_rng
from .._utils.frames import validate_wide
from .._utils.labels import refuse_missing
from .._utils.ranking import best_first, ranks_of
from .._utils.selector import SupportMixin
from .._utils.typing import IntArray, MatrixLike, Seed
from ._sam_fdr import analyse
from ._sam_statistic import paired_design, shuffle_labels, swap_pairs, unpaired_design


class SAMSelector(SupportMixin, BaseEstimator):
    """Select the features that differ between classes, at a false discovery rate.

    Significance Analysis of Microarrays [1]_ scores each feature by a moderated
    t- or F-like statistic, and compares the sorted scores with those under shuffled
    labels. It expects values on a log scale, with no gaps.

    Parameters
    ----------
    fdr : float, default=0.1
        The largest estimated share of false discoveries among the features called.
    n_permutations : int, default=100
        How many times the labels are shuffled. A design with no more distinct
        labellings than this uses each of them once.
    paired : bool, default=False
        Whether the samples come in pairs, one from each of two classes. `fit` then
        needs `groups`.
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
        SAM's d. With two classes it is positive where ``classes_[1]`` is higher;
        with more it is never negative.
    scores_ : ndarray of shape (n_features,)
        The absolute statistics.
    ranks_ : ndarray of shape (n_features,)
        The rank by score, from 1; the lower index wins a tie.
    signs_ : ndarray of shape (n_features,)
        The sign of each statistic. All 0 with more than two classes, where a
        feature has no one direction.
    q_values_ : ndarray of shape (n_features,)
        The estimated FDR at the cut nearest to each feature, as a fraction.
    significant_ : ndarray of shape (n_features,)
        Which features are called at `fdr`; possibly none.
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
    The definitions are those of the R package samr 3.0; the user guide lists where
    the results differ. Constant features are set aside, with a statistic of 0 and a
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

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        *,
        fdr: float = 0.1,
        n_permutations: int = 100,
        paired: bool = False,
        fdr_quantile: float = 0.5,
        min_features_to_select: int = 1,
        random_state: Seed = None,
    ) -> None:
        self.fdr = fdr
        self.n_permutations = n_permutations
        self.paired = paired
        self.fdr_quantile = fdr_quantile
        self.min_features_to_select = min_features_to_select
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Score the features and find those that are significant.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data.
        y : array-like of shape (n_samples,)
            The class of each sample, as numbers or strings.
        groups : array-like of shape (n_samples,), default=None
            The pair of each sample, in any order. Ignored unless `paired`.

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
        if self.paired:
            design = paired_design(X, *_find_pairs(labels, groups))
            labellings = swap_pairs(design.labels.size, self.n_permutations, rng)
        else:
            design = unpaired_design(X, labels)
            labellings = shuffle_labels(labels, self.n_permutations, rng)
        if not design.varies.any():
            raise ValueError("No feature of X differs between the samples compared.")
        found = analyse(design, labellings, self.fdr, self.fdr_quantile)

        def for_all_features(values: np.ndarray, if_constant: Any) -> np.ndarray:
            full = np.full(design.varies.size, if_constant)
            full[design.varies] = values
            return full

        self.statistics_ = for_all_features(found.statistics, 0.0)
        self.q_values_ = for_all_features(found.q_values, 1.0)
        self.significant_ = for_all_features(found.significant, False)
        self.expected_statistics_, self.delta_table_ = found.expected, found.table
        self.s0_, self.pi0_, self.delta_ = found.s0, found.pi0, found.delta
        self.scores_ = np.abs(self.statistics_)
        self.signs_ = np.sign(self.statistics_).astype(int) * (self.classes_.size == 2)

        order = best_first(self.scores_, tolerance=1e-12 * self.scores_.max())
        self.ranks_ = ranks_of(order)
        self.support_ = self.significant_.copy()
        shortfall = max(0, self.min_features_to_select - self.significant_.sum())
        self.support_[order[~self.significant_[order]][:shortfall]] = True
        return self

    def _check_parameters(self) -> None:
        check_number("fdr", self.fdr, at_least=0, at_most=1)
        check_number("fdr_quantile", self.fdr_quantile, above=0, at_most=1)
        for name in ("n_permutations", "min_features_to_select"):
            check_number(name, getattr(self, name), integer=True, at_least=1)
        check_flag("paired", self.paired)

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


def _find_pairs(labels: IntArray, groups: Any) -> tuple[IntArray, ...]:
    """Return the rows of the first class, and the row of each one's partner."""
    if groups is None:
        raise ValueError(
            "paired=True needs `groups`, the pair of each sample. In a Pipeline, "
            "pass it to fit as <step name>__groups."
        )
    refuse_missing("groups", groups)
    groups = column_or_1d(groups)
    if groups.size != labels.size or labels.max() != 1:
        raise ValueError(
            "paired=True needs two classes and one group for each sample; got "
            f"{labels.max() + 1} classes, {labels.size} samples and {groups.size} "
            "values in `groups`."
        )
    names, pairs = np.unique(groups, return_inverse=True)
    slots = 2 * pairs + labels
    counts = np.bincount(slots, minlength=2 * names.size).reshape(-1, 2)
    if broken := names[(counts != 1).any(axis=1)].tolist():
        raise ValueError(
            "Each group must hold one sample of each class, which these do not: "
            f"{broken[:5]}. In cross-validation, keep pairs together with "
            "LeaveOneGroupOut or GroupKFold."
        )
    return tuple(np.argsort(slots).reshape(-1, 2).T)
