"""One call selects the genes of an AnnData."""

import numpy as np
import pytest
from scipy import sparse

from sklearn_uff import UDOOutlierDetector, UFFSelector, highly_variable_genes

anndata = pytest.importorskip("anndata")


@pytest.fixture
def adata():
    """Two types of cell with 20 markers, and two batches that differ in 40 genes."""
    rng = np.random.default_rng(0)
    rates = np.full((240, 600), 0.3)
    rates[::2, :10] = rates[1::2, 10:20] = 5
    rates[:120, 20:40] = rates[120:, 40:60] = 8
    counts = rng.poisson(rates * rng.lognormal(0, 0.3, (240, 1)))
    adata = anndata.AnnData(sparse.csr_matrix(counts, dtype=np.float32))
    adata.obs["plate"] = np.repeat(["a", "b"], 120)
    return adata


def marked(adata):
    return np.flatnonzero(adata.var["highly_variable"]).tolist()


def test_it_fills_what_scanpy_reads_and_changes_no_value(adata):
    before = adata.X.copy()
    highly_variable_genes(adata)
    assert marked(adata) == list(range(60))
    assert (before != adata.X).nnz == 0
    assert adata.uns["hvg"]["flavor"] == "uff"
    assert np.isfinite(adata.var[["means", "dispersions", "dispersions_norm"]]).all(
        None
    )
    ranks = adata.var["highly_variable_rank"]
    assert sorted(ranks.dropna()) == list(range(60))
    assert ranks.idxmin() == adata.var["uff_score"].idxmax()


def test_batches_layers_and_logs(adata):
    highly_variable_genes(adata, n_top_genes=20, batch_key="plate")
    assert marked(adata) == list(range(20))
    expected = adata.var["uff_score"].to_numpy()
    totals = adata.X.toarray().sum(axis=1, keepdims=True)
    adata.layers["logs"] = np.log1p(adata.X.toarray() / totals * np.median(totals))
    adata.X = None
    highly_variable_genes(adata, layer="logs", batch_key="plate")
    np.testing.assert_allclose(adata.var["uff_score"], expected, atol=1e-6)
    with pytest.raises(ValueError, match=r"adata.X is empty. Set `layer`: \['logs'\]"):
        highly_variable_genes(adata)


def test_a_backed_file_gives_the_same_genes(adata, tmp_path):
    highly_variable_genes(adata, n_top_genes=30)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    highly_variable_genes(backed, n_top_genes=30)
    backed.file.close()
    assert marked(backed) == marked(adata)


def test_wrong_keys_list_the_right_ones(adata):
    with pytest.raises(ValueError, match=r"`batch_key` must be one of \['plate'\]"):
        highly_variable_genes(adata, batch_key="lane")
    with pytest.raises(TypeError, match="must be an AnnData"):
        highly_variable_genes(adata.X)


@pytest.mark.parametrize("estimator", [UFFSelector(), UDOOutlierDetector()])
def test_fit_names_the_call(estimator, adata):
    with pytest.raises(TypeError, match=r"highly_variable_genes\(adata\)"):
        estimator.fit(adata)
