"""Speed of local UFF: ``python -m benchmarks.local_uff [part ...]``.

All but ``bulk`` need ``SKLEARN_UFF_DATA``, and ``million`` needs 20 GB of memory.
"""

from collections.abc import Iterator
from functools import partial

from sklearn_uff import UFFSelector, highly_variable_genes
from sklearn_uff.datasets import make_expression
from tests import cells as real
from tests.memory import peak_megabytes

from .harness import print_table, race, run_parts


def bulk() -> None:
    """Local UFF against the papers' scores."""

    def rows() -> Iterator[list[object]]:
        shapes = (12, 39376), (83, 2308), (70, 22283), (300, 20000), (70, 222830)
        for shape in *shapes, (1000, 20000):
            X = make_expression(*shape, random_state=0).data
            fits = (partial(UFFSelector(n_neighbors=k).fit, X) for k in (5, None))
            local, papers = race(*fits, budget=0.5)
            yield ["{} x {}".format(*shape), local * 1e3, local / papers]

    print_table(["Shape", "ms", "Local / papers"], rows())


def beside_scanpy(n_cells: int, at_least: int) -> None:
    """Time both on raw counts; then the estimator on their logs."""
    import scanpy
    from anndata import AnnData

    adata = AnnData(real.resampled_counts(n_cells))
    peer = partial(
        scanpy.pp.highly_variable_genes, flavor="seurat_v3", n_top_genes=2000
    )
    peer(adata[:3000].copy())  # its kernels are compiled on first use
    call = partial(highly_variable_genes, adata)
    (ours,) = race(call, budget=0, at_least=2)
    rows = [["highly_variable_genes", ours, peak_megabytes(call)]]
    (theirs,) = race(partial(peer, adata), budget=0, at_least=at_least)
    fit = partial(UFFSelector().fit, real.normalise_in_place(adata.X))
    rows.append(["UFFSelector", *race(fit, budget=0, at_least=2), peak_megabytes(fit)])
    header = [f"{n_cells} cells", "s", "MB", f"seurat_v3 ({theirs:.1f} s) / ours"]
    print_table(header, ([*row, theirs / row[1]] for row in rows))


def cells() -> None:
    """200,000 cells against scanpy's seurat_v3."""
    beside_scanpy(200_000, 2)


def million() -> None:
    """A million cells."""
    beside_scanpy(1_000_000, 1)


def rare() -> None:
    """How many of the 20 markers of 0.5% of 200,000 cells are selected, by seed."""
    counts = real.resampled_counts(200_000)

    def rows() -> Iterator[list[object]]:
        for seed in range(10):
            planted, markers = real.with_rare_population(counts, seed, mean_count=3)
            selector = UFFSelector(random_state=seed)
            selector.fit(real.normalise_in_place(planted))
            kept = selector.support_
            yield [
                seed,
                kept[markers].sum(),
                selector.ranks_[markers].max(),
                kept.sum(),
            ]

    print_table(["Seed", "Markers selected", "Worst rank", "Genes selected"], rows())


if __name__ == "__main__":
    run_parts(bulk, cells, million, rare, peers=["scanpy"])
