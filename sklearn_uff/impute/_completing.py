"""What BPCA and LLS share: a completed training matrix, and rows filled from it."""

from typing import Any

import numpy as np

from .._utils.checks import check_n_jobs, check_option
from .._utils.typing import BoolArray, FloatArray
from ._arrays import fingerprint, observed_means
from ._gaussian import condition
from ._projection import project
from ._safeguards import SafeguardedImputer
from ._variational import Completion, complete


class CompletingImputer(SafeguardedImputer):
    """Keeps the training matrix as Bayesian PCA completes it.

    Empty features and samples take no part, and are filled with the feature means.
    """

    algorithm: str
    n_jobs: int | None
    verbose: bool

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        if "_seen" in state and "_centers" not in state:
            state = state | {"_centers": state["feature_means_"][state["_seen"]]}
        return super()._migrated(state | {"algorithm": state.get("algorithm", "exact")})

    def _copes_with_few_values(self, X: FloatArray) -> bool:
        # In tall data a row's gaps get their conditional means, which shrink as needed.
        return X.shape[0] > X.shape[1]

    def _complete(
        self,
        X: FloatArray,
        n_components: int | None,
        max_iter: int,
        tol: float,
        algorithm: str,
    ) -> Completion:
        check_option("algorithm", self.algorithm, ["auto", "exact", "approximate"])
        check_n_jobs(self.n_jobs)
        gaps = np.isnan(X)
        self._seen = ~gaps.all(axis=0)
        X = X[~gaps.all(axis=1)].compress(self._seen, axis=1)
        completion = complete(
            X, n_components, max_iter, tol, algorithm, self.n_jobs, self.verbose
        )
        self._completed, self._observed = completion.matrix, ~np.isnan(X)
        self._precision, self._centers = completion.precision, observed_means(X, 0)[0]
        self._known = {fingerprint(row): place for place, row in enumerate(X)}
        return completion

    def _estimate(self, X: FloatArray, gaps: BoolArray) -> FloatArray:
        filled = np.tile(self.feature_means_, (len(X), 1))
        n_gaps = (np.isnan(X) & self._seen).sum(axis=1)
        rows = (gaps & self._seen).any(axis=1) & (n_gaps < self._seen.sum())
        if rows.any():
            cells = rows[:, None] & self._seen
            filled[cells] = self._fill_rows(X[cells].reshape(rows.sum(), -1)).ravel()
        return filled[gaps]

    def _fill_rows(self, X: FloatArray) -> FloatArray:
        """Fill rows that have both gaps and values, among the features seen."""
        # A training row is its own best fit, so it needs no regression.
        places = np.array([self._known.get(fingerprint(row), -1) for row in X])
        filled = self._completed[places]
        new = places < 0
        if not new.any():
            return filled
        if self._precision is None:
            filled[new] = project(X[new], self._completed, self.n_jobs, self.verbose)
        else:
            filled[new] = condition(X[new], self._centers, self._precision, self.n_jobs)
        return filled
