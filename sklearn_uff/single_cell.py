"""Selecting the genes of an AnnData, in the way that scanpy's later steps expect."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from ._matrix import is_dask
from ._utils.checks import check_option
from ._utils.errors import Parameter, ParameterError
from ._utils.ratios import ratio_or_zero
from ._utils.typing import FloatArray, MatrixLike, Seed
from .preparation import detect_kind
from .preprocessing import Log2Transformer, SampleNormalizer
from .selection import UFFSelector, variance_scores
from .selection._local import draw_rows

__all__ = ["highly_variable_genes"]


def _entry(parameter: str, key: str, among: Any) -> Any:
    """Look up a layer or a column of annotations."""
    if key not in among:
        raise ParameterError(
            Parameter(parameter), f" must be one of {list(among)}; got {key!r}."
        )
    return among[key]


def _logged(X: MatrixLike, kind: str) -> MatrixLike:
    """Scale counts to their median total and take logs; leave logs as they are."""
    if kind == "auto":
        is_linear = detect_kind(X).kind in ("counts", "cells", "intensities")
        kind = "counts" if is_linear else "logs"
    if kind == "logs":
        return X
    scaled = SampleNormalizer("total").fit_transform(X)
    return Log2Transformer(pseudocount=1).fit_transform(scaled)


def _moments(X: MatrixLike) -> tuple[FloatArray, FloatArray]:
    """Return each gene's mean and variance."""
    if sparse.issparse(X):
        return mean_variance_axis(X, axis=0)
    return X.mean(axis=0), variance_scores(X)


def highly_variable_genes(
    adata: Any,
    *,
    n_top_genes: int | None = None,
    layer: str | None = None,
    batch_key: str | None = None,
    kind: str = "auto",
    n_neighbors: int = 5,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> None:
    """Mark the genes that local UFF selects, as ``sc.pp.highly_variable_genes`` would.

    ``adata.var`` gains ``highly_variable``, which ``sc.pp.pca`` uses, with
    ``highly_variable_rank`` (0 for the best; NaN if not selected) and ``uff_score``.
    For ``sc.pl.highly_variable_genes`` it gains ``means`` and ``dispersions`` (variance
    over mean) of the logs, and ``dispersions_norm``, the standardised score.
    ``adata.uns["hvg"]`` records the call. The expression values are left as they are.

    Read more in the :doc:`User Guide </guide/single-cell>`.

    Parameters
    ----------
    adata : AnnData
        Cells by genes, in memory or backed. Of more than 10,000 cells, that many are
        drawn.
    n_top_genes : int, default=None
        How many genes to mark. By default, those that score above mean + SD.
    layer : str, default=None
        The layer to read in place of ``adata.X``.
    batch_key : str, default=None
        A column of ``adata.obs``, to select for what varies within its batches.
    kind : {"auto", "counts", "logs"}, default="auto"
        Counts are first scaled to their median total, and logged. "auto" asks
        :func:`~sklearn_uff.preparation.detect_kind`.
    n_neighbors : int, default=5
        How many others each cell is joined to.
    n_jobs : int, default=None
        The number of joblib threads.
    random_state : int, RandomState or Generator, default=None
        Seeds the draw of cells. None is a fixed seed.

    See Also
    --------
    sklearn_uff.selection.UFFSelector : The same selection, as an estimator.
    """
    if not hasattr(adata, "obs"):
        raise TypeError(
            f"`adata` must be an AnnData; got a {type(adata).__name__}. For a matrix, "
            "use UFFSelector."
        )
    check_option("kind", kind, ["auto", "counts", "logs"])
    X = adata.X if layer is None else _entry("layer", layer, adata.layers)
    if X is None:
        names = list(adata.layers)
        raise ParameterError(
            "adata.X is empty. Set ", Parameter("layer"), f": {names}."
        )
    rows, batch = draw_rows(adata.n_obs, random_state), None
    if batch_key is not None:
        batch = _entry("batch_key", batch_key, adata.obs).to_numpy()[rows]
    if rows.size < adata.n_obs or not (isinstance(X, np.ndarray) or sparse.issparse(X)):
        X = X[rows].compute() if is_dask(X) else X[rows]
    X = _logged(X, kind)

    count = "auto" if n_top_genes is None else n_top_genes
    selector = UFFSelector(count, n_neighbors=n_neighbors, n_jobs=n_jobs)
    selector.fit(X, batch=batch)
    scores, selected = selector.scores_, selector.support_
    means, variances = _moments(X)
    adata.var["highly_variable"] = selected
    adata.var["highly_variable_rank"] = np.where(selected, selector.ranks_ - 1, np.nan)
    adata.var["uff_score"] = scores
    adata.var["means"] = means
    adata.var["dispersions"] = ratio_or_zero(variances, means)
    adata.var["dispersions_norm"] = ratio_or_zero(scores - scores.mean(), scores.std())
    adata.uns["hvg"] = {"flavor": "uff", "n_neighbors": selector.n_neighbors_}
