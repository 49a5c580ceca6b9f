"""Opening estimators that an earlier release pickled."""

from typing import Any


class MigrationMixin:
    """Brings the state of an old pickle up to date. List it before ``BaseEstimator``.

    An estimator that gains a parameter or a fitted attribute overrides `_migrated`.
    """

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        """Return `state`, with what it lacks set so as to keep the old behaviour."""
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(self._migrated(state))  # type: ignore[misc]
