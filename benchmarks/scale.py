"""Sparse, on-disk and cluster input: ``python -m benchmarks.scale [part ...]``.

The ``disk`` part writes 8 GB to the temporary folder.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from sklearn_uff import UFFSelector, uff_scores
from sklearn_uff._matrix import leading_components
from sklearn_uff._utils.typing import FloatArray
from tests.memory import peak_megabytes

from .harness import print_table, race, run_parts, seconds


def cells(n_cells: int, n_genes: int, density: float = 0.03) -> sparse.csr_array:
    """Return logged counts of 20 cell types, each of which favours some genes."""
    rng = np.random.default_rng(0)
    chances = rng.gamma(2, size=n_genes) * rng.gamma(4, size=(20, n_genes))
    chances = (chances * density / chances.mean()).astype(np.float32)
    parts = []
    for _ in range(n_cells // 1000):
        draws = rng.random((50, 20, n_genes), dtype=np.float32)
        parts.append(sparse.csr_array((draws < chances).reshape(1000, n_genes)))
    X = sparse.vstack(parts, format="csr")
    X.data = np.log2(1 + rng.geometric(0.5, X.nnz))
    return X


def blocked_gram(X: sparse.csr_array) -> FloatArray:
    """Return X'X by BLAS, from densified blocks of rows."""
    blocks = (X[i : i + 5000].toarray() for i in range(0, X.shape[0], 5000))
    return sum(block.T @ block for block in blocks)


def sparse_exact() -> None:
    """Exact scores against the faster way to the Gram matrix, plus its eigh."""
    X = cells(100_000, 3000)
    gram = min(seconds(lambda: (X.T @ X).toarray()), seconds(partial(blocked_gram, X)))
    floor = gram + seconds(partial(np.linalg.eigh, blocked_gram(X[:5000])))
    rows = []
    for matrix in X, X.tocsc():
        fit = partial(UFFSelector(n_neighbors=None).fit, matrix)
        ours = seconds(fit)
        rows.append([matrix.format, ours, ours / floor, peak_megabytes(fit)])
    print_table(["100000 x 3000", "s", "Ours / floor", "MB"], rows)


def sparse_truncated() -> None:
    """Scores on 50 components against scikit-learn's randomised SVD alone."""
    X = cells(100_000, 20_000)
    peer = seconds(partial(randomized_svd, X, 50, random_state=0))
    rows = []
    for matrix in X, X.tocsc():
        fit = partial(UFFSelector(n_components=50).fit, matrix)
        ours = seconds(fit)
        rows.append([matrix.format, ours, ours / peer, peak_megabytes(fit)])
    print_table(["100000 x 20000", "s", "Ours / randomized_svd", "MB"], rows)


def sparse_float32() -> None:
    """The same in float32, against four power iterations, with the variance kept."""
    X = cells(40_000, 12_000).astype(np.float32)
    peer = partial(randomized_svd, X, 50, n_iter=4, random_state=0)
    theirs, ours = race(peer, partial(UFFSelector(n_components=50).fit, X), at_least=2)
    kept = [np.square(X @ Vt.T).sum() for *_, Vt in (leading_components(X, 50), peer())]
    header = ["s", "Ours / randomized_svd", "Sum of squares kept, ours / theirs"]
    print_table(header, [[ours, ours / theirs, f"{kept[0] / kept[1]:.4f}"]])


def blocked_floor(X: FloatArray) -> None:
    """Form the Gram matrix, decompose it and project once, in float64 blocks."""
    cuts = [slice(i, i + 8000) for i in range(0, X.shape[1], 8000)]
    blocks = (X[:, cut].astype(np.float64) for cut in cuts)
    basis = np.linalg.eigh(sum(block @ block.T for block in blocks))[1].T
    for cut in cuts:
        basis @ X[:, cut].astype(np.float64)


def disk() -> None:
    """A float32 memory map of 500 samples against the floor, at two sizes."""
    rng, rows = np.random.default_rng(0), []
    for n_features in 400_000, 4_000_000:
        with TemporaryDirectory() as folder:
            path = Path(folder) / "X.raw"
            with path.open("wb") as file:
                for _ in range(500):
                    rng.random(n_features, dtype=np.float32).tofile(file)
            X = np.memmap(path, np.float32, "r", shape=(500, n_features))
            fit = partial(UFFSelector().fit, X)
            peak = peak_megabytes(fit)  # this also fills the page cache for both
            ours, floor = seconds(fit), seconds(partial(blocked_floor, X))
            rows.append([f"500 x {n_features}", ours, ours / floor, peak])
    print_table(["Shape", "s", "Ours / floor", "MB"], rows)


def cluster() -> None:
    """The scores of a Dask array that lies on one worker process, and on two."""
    import dask.array as da
    from distributed import wait

    from tests.dask_cluster import local_cluster

    times = []
    for n_workers in 1, 2:
        with local_cluster(n_workers):
            rng = da.random.default_rng(0)
            X = rng.random((300, 480_000), dtype=np.float32, chunks=(-1, 30_000))
            wait(X := X.persist())
            times += race(partial(uff_scores, X), at_least=2)
    rows = [[workers, time, times[0] / time] for workers, time in enumerate(times, 1)]
    print_table(["Workers, 300 x 480000", "s", "Speed-up"], rows)


if __name__ == "__main__":
    run_parts(sparse_exact, sparse_truncated, sparse_float32, disk, cluster)
