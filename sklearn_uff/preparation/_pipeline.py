"""The usual steps for each kind of data, as a plain Pipeline."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from .._utils.checks import check_option
from .._utils.errors import Parameter, ParameterWarning
from .._utils.frames import is_dask
from .._utils.typing import FloatArray, MatrixLike
from ..impute import CensoredImputer
from ..preprocessing import DetectionFilter, Log2Transformer, SampleNormalizer
from ._excerpt import Excerpt, as_matrix
from ._kind import KINDS, DataKind, detect_kind


def make_preparation(X: MatrixLike, *, kind: str = "auto") -> Pipeline:
    """Return the unfitted steps that put this kind of data on an analysable scale.

    `X` decides only which steps there are. Every number is learned when the Pipeline
    is fitted, so it can be cross-validated without a leak.

    Read more in the :doc:`User Guide </guide/preparation>`.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The values as they were stored.
    kind : str, default="auto"
        What the values are; "auto" asks :func:`detect_kind`.

        - "counts" and "cells": "filter" drops barely seen features, "normalize"
          divides by size factors (by totals for cells), and "log" takes log2(x + 1).
        - "intensities": "filter", then "log" with a learned floor, "align" for the
          samples' levels, and "impute". If the gaps were filled with a value far below
          all others, such as 1, "filter" and "log" take them for gaps.
        - "logs" and "proportions": "impute" alone. Among logarithms, ``-inf`` is a gap,
          and so is a zero far below all the other values.

        Counts get "impute" too if they have gaps. Sparse input stays sparse and Dask
        input lazy; neither is imputed.

    Returns
    -------
    Pipeline
        Its attribute ``data_kind`` is a :class:`~sklearn_uff.preparation.DataKind`,
        which says what was found and why.

    Warns
    -----
    UserWarning
        If the values fit more than one kind.

    Examples
    --------
    >>> from sklearn_uff import make_preparation
    >>> preparation = make_preparation([[0, 12, 950], [1, 30, 700]])
    >>> print(preparation.data_kind)
    The kind of data is 'counts', because the values are whole numbers that start at 0.
    >>> preparation
    Pipeline(steps=[('filter', DetectionFilter()),
                    ('normalize', SampleNormalizer()),
                    ('log', Log2Transformer(pseudocount=1))])
    """
    check_option("kind", kind, ["auto", *KINDS])
    X = as_matrix(X)
    data_kind = detect_kind(X) if kind == "auto" else DataKind(kind, "it was given")
    if data_kind.unclear:
        warnings.warn(
            ParameterWarning(f"{data_kind} Set ", Parameter("kind"), " to settle it."),
            stacklevel=2,
        )
    steps = _scaling_steps(data_kind.kind)
    if data_kind.kind == "intensities" and (filler := Excerpt(X).filler):
        Pipeline(steps).set_params(filter__threshold=filler, log__missing_values=filler)
    if _may_have_gaps(X, data_kind.kind):
        marker = _gap_marker(X) if data_kind.kind == "logs" else np.nan
        steps.append(("impute", CensoredImputer(missing_values=marker)))
    # A Pipeline needs a step, and "passthrough" would not keep the features' names.
    unchanged = [("keep", FunctionTransformer(feature_names_out="one-to-one"))]
    pipeline = Pipeline(steps or unchanged)
    pipeline.data_kind = data_kind
    return pipeline


def _scaling_steps(kind: str) -> list[tuple[str, Any]]:
    if kind in ("counts", "cells"):
        method = "total" if kind == "cells" else "median_ratio"
        return [
            ("filter", DetectionFilter()),
            ("normalize", SampleNormalizer(method)),
            ("log", Log2Transformer(pseudocount=1)),
        ]
    if kind == "intensities":
        return [
            ("filter", DetectionFilter()),
            ("log", Log2Transformer(floor="auto", missing_values="auto")),
            ("align", SampleNormalizer("median", keep_floor=True)),
        ]
    return []


def _gap_marker(logs: FloatArray) -> float:
    """Return what became of the gaps, if they were zeros before the logarithm."""
    if np.fmin.reduce(logs, axis=None) == -np.inf:  # an excerpt could miss a rare one
        return -np.inf
    return 0 if Excerpt(logs).has_stray_zeros() else np.nan


def _may_have_gaps(X: Any, kind: str) -> bool:
    if sparse.issparse(X) or is_dask(X):
        return False
    return kind not in ("counts", "cells") or bool(np.isnan(X.min()))
