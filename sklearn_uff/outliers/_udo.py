"""Unsupervised detection of outliers."""

from typing import Any, Self

import numpy as np
from scipy import sparse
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
    addition_scores,
    check_criterion,
    check_not_zero,
    check_options,
    decompose,
    removal_scores,
)
from .._utils.checks import check_flag, check_number
from .._utils.typing import FloatArray, IntArray, MatrixLike, Seed
from ._cuts import class_cut, drift, training_cut

# In a smaller class, mean + SD would drop a quarter or more of perfectly good samples.
_SMALLEST_CLASS = 6


def _scores_new_samples(detector: "UDOOutlierDetector") -> bool:
    if not detector.novelty:
        raise AttributeError(
            "New samples can be scored only with novelty=True. For the training "
            "samples, call fit_predict and read outlier_degree_."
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


def _take_rows(data: Any, rows: IntArray) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    if sparse.issparse(data) and data.format not in ("csr", "csc"):
        return data.tocsr()[rows]
    return data[rows] if hasattr(data, "shape") else np.asarray(data)[rows]


class UDOOutlierDetector(OutlierMixin, BaseEstimator):
    """Flag the samples that add most to the SVD entropy.

    A sample's outlier degree is the entropy of the matrix minus the entropy without
    it. It is high for noisy or scrambled samples, and for members of a rare class. It
    hardly sees a sample that is only dimmer, or one whose gaps were imputed.

    Parameters
    ----------
    contamination : "auto" or float, default="auto"
        The share of training samples to flag, in (0, 0.5]. "auto" is the published
        cut, mean + `n_std` SD, which flags about one in seven even on clean data.
    n_std : float, default=1.0
        How many standard deviations the cut lies above the mean degree. Ignored
        unless `contamination` is "auto".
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
    outlier_degree_ : ndarray of shape (n_samples,)
        The published score of each training sample; higher is more outlying.
    threshold_ : float
        The degree above which a training sample is an outlier.
    offset_ : float
        Minus `threshold_`, in scikit-learn's sign. With `novelty` it is moved to allow
        for new samples joining a set that is larger by one.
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
    >>> labels = UDOOutlierDetector().fit_predict(data.data)
    >>> np.array_equal(np.flatnonzero(labels == -1), data.outliers)
    True
    """

    def __init__(
        self,
        *,
        contamination: float | str = "auto",
        n_std: float = 1.0,
        novelty: bool = False,
        criterion: CriterionLike = "entropy",
        n_components: int | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.contamination = contamination
        self.n_std = n_std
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
        check_number("n_std", self.n_std, at_least=0)
        check_flag("novelty", self.novelty)
        check_criterion(self.criterion)
        check_options(self.n_components, self.n_jobs, self.random_state)
        X = check_matrix(X, self)

        found, degrees = self._score(X)
        check_not_zero(found)
        self.__dict__.pop("sample_indices_", None)  # they were rows of other data
        self.outlier_degree_, self.entropy_ = degrees, found.entropy
        self.threshold_ = training_cut(degrees, self.contamination, self.n_std)
        self.offset_, self._reference = -self.threshold_, None
        if self.novelty:
            self._reference = found.reference()._asdict()
            self.offset_ -= drift(found.items, check_criterion(self.criterion), degrees)
        return X

    def _score(self, X: MatrixLike) -> tuple[Decomposition, FloatArray]:
        found = decompose(X, self.n_components, self.n_jobs, self.random_state)
        return found, removal_scores(found.items, check_criterion(self.criterion))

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
        return np.where(self.fit(X).outlier_degree_ > self.threshold_, -1, 1)

    def fit_resample(self, X: MatrixLike, y: Any = None) -> tuple[MatrixLike, Any]:
        """Fit, and drop the outliers, as a step of an imbalanced-learn Pipeline.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The data.
        y : array-like of shape (n_samples,), default=None
            If these are classes, each sample is judged within its own class, so that a
            rare class is not taken for outliers; a class of under 6 is kept whole,
            and none loses more than the share `contamination`.
            The fitted scores and cuts describe the whole of X even then.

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
            kept = self.outlier_degree_ <= self.threshold_
        else:
            kept = np.ones(classes.size, dtype=bool)
            for label in np.flatnonzero(np.bincount(classes) >= _SMALLEST_CLASS):
                members = np.flatnonzero(classes == label)
                degrees = self._score(matrix[members])[1]
                cut = class_cut(degrees, self.contamination, self.n_std)
                kept[members] = degrees <= cut
        self.sample_indices_ = rows = np.flatnonzero(kept)
        return _take_rows(X, rows), None if y is None else _take_rows(y, rows)

    @available_if(_scores_new_samples)
    def score_samples(self, X: MatrixLike) -> FloatArray:
        """Score new samples, each against the training set alone.

        Needs ``novelty=True``. A training sample passed here counts as a second copy
        of itself; its own score is in `outlier_degree_`.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The new samples.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            Minus the entropy that each would add, so lower is more outlying.
        """
        check_is_fitted(self, "offset_")
        if self._reference is None:
            raise ValueError("This detector was fitted with novelty=False. Fit again.")
        new = Blocks(check_matrix(X, self, reset=False, min_size=1), self.n_jobs)
        reference = Reference(**self._reference)
        return -addition_scores(reference, new, check_criterion(self.criterion))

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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
