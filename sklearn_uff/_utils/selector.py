"""What the package's selectors share."""

from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from .gaps import unmasked
from .typing import BoolArray, MatrixLike


class SupportMixin(SelectorMixin):
    """A selector whose ``fit`` stores its choice in `support_`."""

    support_: BoolArray

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self, "support_")
        return self.support_

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Keep the selected features, in their original order.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data.

        Returns
        -------
        X_selected : {ndarray, sparse matrix} of shape (n_samples, n_selected)
            Its selected columns.
        """
        return super().transform(unmasked(X))
