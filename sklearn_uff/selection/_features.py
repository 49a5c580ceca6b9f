"""The features that UFF scores: those of X itself, or those of local UFF."""

from typing import Any, NamedTuple

from .._matrix import Blocks, Items, check_finite, largest_magnitude
from .._resampling.holdout import batch_codes
from .._spectrum import Criterion, Decomposition, check_not_zero, decompose_items
from .._utils.checks import check_number
from .._utils.errors import Parameter, ParameterError
from .._utils.typing import FloatArray, MatrixLike, Seed
from ._diagnostics import scatter_of
from ._local import BesideLevel, draw_sample, premise_holds, smooth

# Enough to average the noise away, and few enough to stay within a small class.
_DEFAULT_NEIGHBORS = 5
# A sample is joined to at most a third of all. Three samples can be scored, as the half
# of a small study must be, but it takes four for them to form two groups.
_FEWEST_SAMPLES = 3


class Features(NamedTuple):
    """The features as items to score."""

    decomposition: Decomposition
    #: The neighbours that each sample was joined to; None for the papers' scores.
    n_neighbors: int | None
    #: Each feature's sum of squared deviations in X, on any common scale.
    scatter: FloatArray

    def criterion(self, criterion: Criterion) -> Criterion:
        """Return the user's criterion as it applies to these items."""
        return criterion if self.n_neighbors is None else BesideLevel(criterion)


def check_neighbors(n_neighbors: int | str | None) -> None:
    """Check the ``n_neighbors`` parameter."""
    check_number(
        "n_neighbors", n_neighbors, integer=True, at_least=1, also=["auto", None]
    )


def features_to_score(
    X: MatrixLike,
    *,
    n_neighbors: int | str | None = None,
    batch: Any = None,
    exact: bool = True,
    n_components: int | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Features:
    """Decompose a validated X, or its smoothed form, with the features as the items."""
    n_samples = X.shape[0]
    batches = batch_codes(batch, n_samples)
    if batch is not None and n_neighbors is None:
        raise ParameterError(
            Parameter("batch"),
            " needs local UFF, since centring defeats the papers' scores. Set ",
            Parameter("n_neighbors", "auto"),
            ".",
        )
    required = batch is not None or n_neighbors not in ("auto", None)
    if required and n_samples < _FEWEST_SAMPLES:
        raise ParameterError(
            f"Local UFF needs at least {_FEWEST_SAMPLES} samples; got "
            f"n_samples={n_samples}. Set ",
            Parameter("n_neighbors"),
            " to None for the papers' scores.",
        )
    optional = (
        n_neighbors == "auto"
        and exact
        and n_components is None
        and n_samples > _FEWEST_SAMPLES
    )

    items = Items(Blocks(X.T, n_jobs))
    if required or optional:
        sample = draw_sample(X, batches, n_jobs, random_state)
        drawn = items if sample.batches.size == n_samples else Items(sample.features)
        if required or not premise_holds(drawn):
            if drawn is not items:  # the rows left out must be sound too
                check_finite(largest_magnitude(Blocks(X, n_jobs)))
            asked = _DEFAULT_NEIGHBORS if n_neighbors == "auto" else n_neighbors
            count = min(int(asked or 0), sample.batches.size // 3)
            if smoothed := smooth(sample, count):
                local = Items(smoothed.features)
                decomposition = decompose_items(local, n_components, random_state)
                return Features(decomposition, count, smoothed.scatter)
    if required:
        within = "" if batch is None else " within the batches"
        raise ValueError(
            f"No feature varies{within}, so there is nothing to select. Check "
            "that the data was read correctly, and that no earlier step emptied it."
        )
    decomposition = decompose_items(items, n_components, random_state)
    check_not_zero(decomposition)
    return Features(decomposition, None, scatter_of(decomposition, n_samples))
