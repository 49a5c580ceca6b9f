"""Checking the parameters that UFF and UDO share."""

import warnings

import numpy as np

from .._utils.checks import check_n_jobs, check_number, make_rng
from .._utils.errors import Parameter, ParameterWarning
from .._utils.typing import Seed
from .criteria import CRITERIA, Criterion, CriterionLike, Custom


def check_criterion(criterion: CriterionLike) -> Criterion:
    """Resolve the ``criterion`` parameter."""
    if callable(criterion):
        return Custom(criterion)
    if isinstance(criterion, str) and criterion in CRITERIA:
        return CRITERIA[criterion]
    raise ValueError(
        f"`criterion` must be {', '.join(map(repr, CRITERIA))} or a function of the "
        f"spectrum; got {criterion!r}."
    )


def check_options(n_components: int | None, n_jobs: int | None, seed: Seed) -> None:
    """Check the parameters that say how the matrix is decomposed."""
    check_number("n_components", n_components, integer=True, at_least=1, also=[None])
    if n_components == 1:  # scikit-learn's common checks forbid refusing it
        warnings.warn(
            ParameterWarning(
                "With ",
                Parameter("n_components", 1),
                " the spectrum cannot change, so every score is zero and the result is "
                "arbitrary. Use at least 2.",
            ),
            stacklevel=3,
        )
    check_n_jobs(n_jobs)
    if seed is not None and not isinstance(seed, np.random.RandomState):
        make_rng(seed)
