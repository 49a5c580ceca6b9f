"""Scoring subsamples by `uff_scores` as all the samples are scored."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._resampling.warn_once import logged_warnings
from .._utils.frames import take_rows
from .._utils.typing import BoolArray, MatrixLike
from ..selection import UFFSelector, uff_scores


def _uff_options(score_func: Any) -> dict[str, Any] | None:
    """Return the options of `uff_scores` or a ``partial`` of it; None for any other."""
    is_uff = getattr(score_func, "func", score_func) is uff_scores
    return getattr(score_func, "keywords", {}) if is_uff else None


def chooses_its_neighbors(score_func: Any) -> bool:
    """Tell whether the data decides between the papers' scores and local UFF."""
    options = _uff_options(score_func)
    return (
        options is not None
        and options.get("n_neighbors", "auto") == "auto"
        and options.get("batch") is None  # batches always mean local UFF
    )


def with_fixed_neighbors(score_func: Any, X: MatrixLike) -> Callable[..., Any]:
    """Return the function with any ``n_neighbors="auto"`` resolved on X."""
    if not chooses_its_neighbors(score_func):
        return score_func
    options = {**(_uff_options(score_func) or {}), "n_features_to_select": 1}
    options.pop("batch", None)
    with logged_warnings():  # the function itself gives the same ones
        n_neighbors = UFFSelector(**options).fit(X).n_neighbors_
    return partial(score_func, n_neighbors=n_neighbors)


def for_rows(score_func: Any, rows: BoolArray) -> Callable[..., Any]:
    """Return the function with its ``batch``, if it has one, cut to those samples."""
    if (batch := (_uff_options(score_func) or {}).get("batch")) is None:
        return score_func
    return partial(score_func, batch=take_rows(batch, np.flatnonzero(rows)))
