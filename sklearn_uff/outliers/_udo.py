"""Unsupervised detection of outliers."""

from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from .._matrix import Blocks, check_matrix
from .._resampling.holdout import codes_of, holds_classes
from .._spectrum import (
    CriterionLike,
    Decomposition,
    Reference,
    check_criterion,
    check_not_zero,
    check_options,
    cuts,
    decompose,
)
from .._utils.checks import check_flag, check_number
from .._utils.frames import take_rows
from .._utils.migration import MigrationMixin
from .._utils.typing import BoolArray, FloatArray, IntArray, MatrixLike, Seed
from ._cuts import drift, quantile_cut
from ._measures import Measures, measure_new, measure_training
from ._norms import Norms, learn_norms, scores_by_reason

# Fewer samples than this do not show what is usual among them.
_SMALLEST_CLASS = 6


class _Verdict(NamedTuple):
    """A set of samples, each judged against the others."""

    decomposition: Decomposition
    measures: Measures
    #: None under the published rule.
    norms: Norms | None
    #: Higher is more outlying, and a sample above `cut` has a reason.
    scores: FloatArray
    cut: float
    reasons: np.ndarray


def _scores_new_samples(detector: "UDOOutlierDetector") -> bool:
    if not detector.novelty:
        raise AttributeError(
            "New samples can be scored only with novelty=True. For the training "
            "samples, call fit_predict and read scores_."
        )
    return True


def _labels_training_samples(detector: "UDOOutlierDetector") -> bool:
    if detector.novelty:
        raise AttributeError(
            "fit_predict labels the training samples and needs novelty=False. For new "
            "samples, call fit and then predict."
        )
    return True


def _classes_in(y: Any) -> IntArray | None:
    """Number the classes; whole numbers that mostly differ, such as ages, are none."""
    if not holds_classes(y):
        return None
    classes = codes_of(y)
    return classes if classes.max() < classes.size / 2 else None


class UDOOutlierDetector(MigrationMixin, OutlierMixin, BaseEstimator):
    """Flag the samples that are unlike the others, dead, dim or too bright.

    A sample's outlier degree is the SVD entropy of the matrix minus the entropy without
    it. It is high for noisy or scrambled samples, and for members of a rare class. By
    default the sample's level and its distance from the others are checked too.

    Read more in the :doc:`User Guide </guide/outliers>`.

    Parameters
    ----------
    contamination : "auto" or float, default="auto"
        The share of training samples to flag, in (0, 0.5]. "auto" leaves the cut to
        `n_std`. Samples that tie with the cut are all kept, so fewer may be flagged;
        dead samples are flagged however many they are.
    n_std : "auto" or float, default="auto"
        "auto" scores each check in robust standard deviations, and cuts at 3.5 (higher
        under 25 samples), which about one clean sample in 100 passes. A number selects
        the published rule: the degree is the only score, and the cut is its mean plus
        this many standard deviations. The paper uses 1.
    check_level : bool, default=True
        Whether to flag dead, dim and bright samples. Ignored unless `n_std` is "auto".
    novelty : bool, default=False
        As in ``LocalOutlierFactor``. False offers `fit_predict`, for the training
        samples. True offers `predict`, `decision_function` and `score_samples`, for
        new samples, and keeps an array no larger than X.
    criterion : str or callable, default="entropy"
        The function of the spectrum; see :class:`UFFSelector`.
    n_components : int, default=None
        Score on this many leading components, at least 2. New samples are then flagged
        less often than the training samples, to whose noise the components were fitted.
    n_jobs : int, default=None
        The number of threads that work on blocks of X; -1 means all cores.
    random_state : int, RandomState or Generator, default=None
        Seeds the randomised SVD that `n_components` uses on large matrices, and is
        ignored otherwise. None is a fixed seed.

    Attributes
    ----------
    reasons_ : ndarray of str, of shape (n_samples,)
        Why each training sample is flagged: "dead" (its values do not vary), "dim",
        "bright", or "pattern" (it is unlike the others). It is "" for an inlier.
    scores_ : ndarray of shape (n_samples,)
        The training samples' scores, on the scale of `score_samples`: lower is more
        outlying, and a sample below `offset_` is flagged.
    offset_ : float
        The cut on `scores_` and `score_samples`.
    outlier_degree_ : ndarray of shape (n_samples,)
        The published score of each training sample; higher is more outlying.
    threshold_ : float
        The degree above which a training sample is flagged, whatever the other checks.
    levels_ : ndarray of shape (n_samples,)
        The mean of each training sample's values.
    entropy_ : float
        The SVD entropy of X, or of its approximation under `n_components`.
    sample_indices_ : ndarray of shape (n_kept,)
        The rows that `fit_resample` kept.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, when X has string column names.

    See Also
    --------
    explain_outliers : Which features make a sample stand out.

    References
    ----------
    Gottlieb, Varshavsky, Linial and Horn (2010). UFFizi: a generic platform for
    ranking informative features. BMC Bioinformatics 11, 300.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff import UDOOutlierDetector
    >>> from sklearn_uff.datasets import make_expression
    >>> data = make_expression(n_outliers=2, random_state=0)
    >>> data.outliers
    array([ 8, 21])
    >>> data.data[5] -= 2
    >>> detector = UDOOutlierDetector()
    >>> flagged = np.flatnonzero(detector.fit_predict(data.data) == -1)
    >>> dict(zip(flagged.tolist(), detector.reasons_[flagged].tolist()))
    {5: 'dim', 8: 'pattern', 21: 'pattern'}
    """

    def __init__(
        self,
        *,
        contamination: float | str = "auto",
        n_std: float | str = "auto",
        check_level: bool = True,
        novelty: bool = False,
        criterion: CriterionLike = "entropy",
        n_components: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.contamination = contamination
        self.n_std = n_std
        self.check_level = check_level
        self.novelty = novelty
        self.criterion = criterion
        self.n_components = n_components
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Score the training samples and set the cut.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The data, with no gaps. A memory map is read in blocks.
        y : None
            Ignored.

        Returns
        -------
        self : UDOOutlierDetector
            The fitted detector.
        """
        self._fit(X)
        return self

    def _fit(self, X: MatrixLike) -> MatrixLike:
        """Fit, and return X as validated."""
        check_number(
            "contamination", self.contamination, above=0, at_most=0.5, also=["auto"]
        )
        check_number("n_std", self.n_std, at_least=0, also=["auto"])
        check_flag("check_level", self.check_level)
        check_flag("novelty", self.novelty)
        criterion = check_criterion(self.criterion)
        check_options(self.n_components, self.n_jobs, self.random_state)
        X = check_matrix(X, self)

        decomposition, measures, norms, scores, cut, reasons = self._judge(
            X, self.contamination
        )
        check_not_zero(decomposition)
        self.__dict__.pop("sample_indices_", None)  # they were rows of other data
        self.outlier_degree_, self.entropy_ = measures.degrees, decomposition.entropy
        exponent = decomposition.first_pass.blocks.exponent
        self.levels_, self.reasons_ = np.ldexp(measures.means, exponent), reasons
        self.scores_, self.offset_ = -scores, -cut
        self.threshold_ = cut if norms is None else norms.degree_at(cut)
        self._reference = self._norms = None
        if self.novelty:
            self._reference = decomposition.reference()._asdict()
            rise = drift(decomposition.items, criterion, measures.degrees)
            if norms is None:
                self.scores_, self.offset_ = self.scores_ - rise, self.offset_ - rise
            else:
                self._norms = norms._replace(degree=norms.degree + rise)._asdict()
        return X

    def _judge(self, X: MatrixLike, contamination: float | str) -> _Verdict:
        """Score each row of a validated X against the others, and cut."""
        criterion = check_criterion(self.criterion)
        decomposition = decompose(X, self.n_components, self.n_jobs, self.random_state)
        measures = measure_training(decomposition, criterion)
        if isinstance(self.n_std, str):
            norms = learn_norms(measures, decomposition, criterion, X)
            by_reason = scores_by_reason(measures, norms, self.check_level)
            cut = norms.cut
        else:
            norms, by_reason = None, [("pattern", measures.degrees)]
            cut = cuts(measures.degrees, self.n_std)[1]
        names, columns = zip(*by_reason, strict=True)
        scores = reduce(np.maximum, columns)
        if not isinstance(contamination, str):
            cut = quantile_cut(scores, contamination, robust=norms is not None)
        reasons = np.zeros(scores.size, dtype=np.array(names).dtype)
        for name, own in reversed(by_reason):  # the most telling is written last
            reasons[own > cut] = name
        return _Verdict(decomposition, measures, norms, scores, cut, reasons)

    @available_if(_labels_training_samples)
    def fit_predict(self, X: MatrixLike, y: object = None) -> IntArray:
        """Fit, and label the training samples. Needs ``novelty=False``.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The data.
        y : None
            Ignored.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            -1 for an outlier and 1 for an inlier.
        """
        return np.where(self.fit(X).reasons_ == "", 1, -1)

    def fit_resample(self, X: MatrixLike, y: Any = None) -> tuple[MatrixLike, Any]:
        """Fit, and drop the outliers, as a step of an imbalanced-learn Pipeline.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The data.
        y : array-like of shape (n_samples,), default=None
            If these are classes, each sample is judged within its own class, so that a
            rare class is not taken for outliers. A class of under 6 loses only its
            dead samples, none loses more than the share `contamination` apart from
            those, and none is emptied. The other fitted attributes describe the whole
            of X even then.

        Returns
        -------
        X_kept : {array-like, sparse matrix, Dask array} of shape (n_kept, n_features)
            The rows in `sample_indices_`.
        y_kept : array-like of shape (n_kept,) or None
            Their targets.
        """
        check_consistent_length(X, y)
        matrix = self._fit(X)
        if (classes := _classes_in(y)) is None:
            kept = self.reasons_ == ""
        else:
            kept = np.empty(classes.size, dtype=bool)
            for label in np.unique(classes):
                members = np.flatnonzero(classes == label)
                kept[members] = self._kept_of_class(matrix, members)
        self.sample_indices_ = rows = np.flatnonzero(kept)
        return take_rows(X, rows), None if y is None else take_rows(y, rows)

    def _kept_of_class(self, X: MatrixLike, members: IntArray) -> BoolArray:
        """Mask the inliers among some rows, judged against each other."""
        kept = self.reasons_[members] != "dead"
        if members.size >= _SMALLEST_CLASS:
            share = self.contamination
            if not isinstance(share, str):  # or else a quantile always takes a sample
                share = int(share * members.size + 1e-9) / members.size
            kept &= self._judge(X[members], share).reasons == ""
        return kept if kept.any() else ~kept

    @available_if(_scores_new_samples)
    def score_samples(self, X: MatrixLike) -> FloatArray:
        """Score new samples, each against the training set alone.

        Needs ``novelty=True``. A training sample passed here counts as a second copy
        of itself; its own score is in `scores_`.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The new samples.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            Lower is more outlying: minus the worst check's robust standard deviations,
            or, if `n_std` is a number, minus the entropy that the sample would add.
        """
        check_is_fitted(self, "offset_")
        if self._reference is None:
            raise ValueError("This detector was fitted with novelty=False. Fit again.")
        new = Blocks(check_matrix(X, self, reset=False, min_size=1), self.n_jobs)
        criterion = check_criterion(self.criterion)
        measures = measure_new(Reference(**self._reference), new, criterion)
        if self._norms is None:
            return -measures.degrees
        by_reason = scores_by_reason(measures, Norms(**self._norms), self.check_level)
        return -reduce(np.maximum, (scores for _, scores in by_reason))

    @available_if(_scores_new_samples)
    def decision_function(self, X: MatrixLike) -> FloatArray:
        """Score new samples so that outliers are negative. Needs ``novelty=True``.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The new samples.

        Returns
        -------
        decisions : ndarray of shape (n_samples,)
            `score_samples` minus `offset_`.
        """
        return self.score_samples(X) - self.offset_

    @available_if(_scores_new_samples)
    def predict(self, X: MatrixLike) -> IntArray:
        """Label new samples. Needs ``novelty=True``.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The new samples.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            -1 for an outlier and 1 for an inlier.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        # The first release stored a number in `n_std`, which keeps the published rule.
        state = {"check_level": True, **state}
        if "threshold_" in state and "reasons_" not in state:
            degrees, cut = state["outlier_degree_"], state["threshold_"]
            state["reasons_"] = np.where(degrees > cut, "pattern", "")
            state["scores_"] = state["offset_"] + cut - degrees
            state["levels_"], state["_norms"] = np.full(degrees.size, np.nan), None
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
