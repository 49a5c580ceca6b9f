"""Do known classes cluster on the selected features?

python -m benchmarks.selection_quality [bulk | cells | noise | batches]

It needs ``SKLEARN_UFF_DATA``; ``tests/judge.py`` is the judge.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import xlogy
from sklearn.neighbors import kneighbors_graph

from sklearn_uff import UFFSelector, uff_scores
from sklearn_uff._utils.typing import FloatArray
from tests import judge
from tests.real_data import load_matrix

from .harness import print_table, run_parts

#: A method takes the prepared matrix, and the counts if there are any.
Method = Callable[[FloatArray, FloatArray | None], FloatArray | None]
# A smaller difference on one set is within what the seed of k-means changes.
DRAW = 0.02


def laplacian(X: FloatArray, _: Any) -> FloatArray:
    """He, Cai and Niyogi's score, negated: five neighbours and a heat kernel."""
    graph = kneighbors_graph(X, 5, mode="distance")
    graph.data = np.exp(-(graph.data**2) / np.mean(graph.data**2))
    graph = graph.maximum(graph.T)
    degrees = np.asarray(graph.sum(axis=1)).ravel()
    centred = X - degrees @ X / degrees.sum()
    return (centred * (graph @ centred)).sum(axis=0) / (degrees @ centred**2 + 1e-12)


def seurat(X: FloatArray, _: Any) -> FloatArray:
    """scanpy's default: dispersions within bins of the mean."""
    import scanpy

    adata = scanpy.AnnData(X * np.log(2))
    scanpy.pp.highly_variable_genes(adata)
    return np.nan_to_num(adata.var["dispersions_norm"].to_numpy(), nan=-np.inf)


def seurat_v3(X: FloatArray, counts: FloatArray | None) -> FloatArray:
    """scanpy's variance over a fitted trend."""
    import scanpy

    adata = scanpy.AnnData(counts)
    scanpy.pp.highly_variable_genes(adata, flavor="seurat_v3", n_top_genes=1000)
    return adata.var["variances_norm"].to_numpy()


def pearson(X: FloatArray, counts: FloatArray | None) -> FloatArray:
    """scanpy's variance of the analytic Pearson residuals."""
    import scanpy

    adata = scanpy.AnnData(counts)
    scanpy.experimental.pp.highly_variable_genes(adata, n_top_genes=1000)
    return adata.var["residual_variances"].to_numpy()


def deviance(X: FloatArray, counts: FloatArray) -> FloatArray:
    """Townes et al.'s binomial deviance."""
    totals = counts.sum(axis=1, keepdims=True)
    expected, rest = totals * counts.sum(axis=0) / totals.sum(), totals - counts
    terms = xlogy(counts, counts / expected) + xlogy(rest, rest / (totals - expected))
    return terms.sum(axis=0)


METHODS: dict[str, Method] = {
    "Variance": lambda X, _: X.var(axis=0),
    "Default": lambda X, _: uff_scores(X),
    "Local": lambda X, _: uff_scores(X, n_neighbors=5),
    "Papers": lambda X, _: uff_scores(X, n_neighbors=None),
    "Laplacian": laplacian,
    "Random": lambda X, _: np.random.default_rng(0).random(X.shape[1]),
    "All": lambda X, _: None,
}
CELL_METHODS = {name: METHODS[name] for name in METHODS if name != "Local"} | {
    "seurat": seurat,
    "seurat_v3": seurat_v3,
    "Pearson": pearson,
    "Deviance": deviance,
}


def measure(name: str, methods: dict[str, Method]) -> FloatArray:
    """Return Rand and Near for each method. Logs are turned back into counts."""
    data = judge.load(name)
    X, counts = judge.prepare(data), None
    if data.cells:
        counts = data.X[:, judge.kept_columns(data)]
        counts = counts if data.scale == "counts" else np.round(np.expm1(counts))
    figures = []
    for method in methods.values():
        if (scores := method(X, counts)) is None:
            figures.append([judge.rand(X, data.y), judge.near(X, data.y)])
        else:
            figures.append(judge.judge(X, data.y, scores, cells=data.cells))
    return np.array(figures)


def summarise(title: str, methods: dict[str, Method], figures: FloatArray) -> None:
    """Compare with the first method; `figures` is (sets, methods, Rand and Near)."""

    def rows() -> Iterator[list[object]]:
        for name, own in zip(methods, figures.swapaxes(0, 1), strict=True):
            gains = own - figures[:, 0]
            errors = gains.std(axis=0, ddof=1) / np.sqrt(len(gains))
            left_out = (gains[:, 0].sum() - gains[:, 0]) / (len(gains) - 1)
            yield [
                name,
                *(f"{mean:.3f}" for mean in own.mean(axis=0)),
                *map("{:+.3f} ± {:.3f}".format, gains.mean(axis=0), errors),
                f"{(gains[:, 0] > DRAW).sum()} / {(gains[:, 0] < -DRAW).sum()}",
                f"{left_out.min():+.3f}",
            ]

    gains = ["Rand over variance", "Near over variance", "Wins / losses"]
    print_table([title, "Rand", "Near", *gains, "Worst with a set left out"], rows())


def compare(names: list[str], methods: dict[str, Method]) -> FloatArray:
    """Print each set's Rand index and the summary, and return all the figures."""
    figures = np.array([measure(name, methods) for name in names])
    rands = zip(names, figures[:, :, 0], strict=True)
    print_table(["Rand", *methods], ([n, *map("{:.2f}".format, r)] for n, r in rands))
    summarise(f"{len(names)} sets", methods, figures)
    return figures


def bulk() -> None:
    """The 29 bulk sets, and those of them that lie around zero."""
    figures = compare(judge.BULK, METHODS)
    summarise("Around zero", METHODS, figures[np.isin(judge.BULK, judge.AROUND_ZERO)])


def cells() -> None:
    """The five sets of single cells."""
    compare(judge.CELLS, CELL_METHODS)


def noise() -> None:
    """How many of 200 added Gaussian columns reach the top 100."""
    rows = []
    for name in "alizadeh96", "tcga_gbm_mirna":
        X = load_matrix(name).X
        X = judge.with_noise_columns(np.where(np.isnan(X), np.nanmean(X, 0), X), 200)
        fits = (UFFSelector(100, n_neighbors=k).fit(X) for k in ("auto", None))
        rows.append([name, *(fit.support_[-200:].sum() for fit in fits)])
    print_table(["Noise in the top 100", "Default", "Papers"], rows)


def batches() -> None:
    """Rand on the selected features, as they are, without and with the batches."""
    rows = []
    for name in "su", "chiaretti_BT", "lin_tissues", "bladderbatch":
        data = judge.load(name)
        X = judge.prepare(data)
        X, batch = (X, data.batch) if "batch" in data else judge.with_batches(X)
        fits = (UFFSelector(n_neighbors=5).fit(X, batch=b) for b in (None, batch))
        rows.append([name, *(judge.rand(fit.transform(X), data.y) for fit in fits)])
    print_table(["Rand", "Without", "With batch"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_parts(bulk, cells, noise, batches, peers=["scanpy"])
