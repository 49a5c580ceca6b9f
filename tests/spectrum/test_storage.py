"""Dense, sparse, on-disk and Dask input differ only in how blocks are handed out."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from sklearn_uff import UDOOutlierDetector, UFFSelector, udo_scores, uff_scores
from sklearn_uff._matrix import leading_components
from tests.matrices import assert_exact
from tests.memory import peak_megabytes
from tests.reference import uff as literal


def counts(n, m, density=0.05, seed=0):
    """Sparse counts with a few groups of samples and features."""
    rng = np.random.default_rng(seed)
    groups = np.arange(n)[:, None] % 4 == np.arange(m) % 7
    return (rng.random((n, m)) < density * (0.5 + 2 * groups)) * rng.integers(
        1, 9, (n, m)
    )


def on_disk(X, folder):
    np.save(folder / "X.npy", X.astype(np.float32))
    return np.load(folder / "X.npy", mmap_mode="r")


def with_repeated_entries(X, folder):
    half = sparse.csr_array(X / 2)
    parts = np.repeat(half.data, 2), np.repeat(half.indices, 2), half.indptr * 2
    return sparse.csr_array(parts, shape=X.shape)


STORES = {
    "csr_array": lambda X, _: sparse.csr_array(X),
    "csc_matrix": lambda X, _: sparse.csc_matrix(X, dtype=np.float32),
    "csr_matrix of bytes": lambda X, _: sparse.csr_matrix(X, dtype=np.uint8),
    "csc_array": lambda X, _: sparse.csc_array(X),
    "repeated entries": with_repeated_entries,
    "fortran": lambda X, _: np.asfortranarray(X),
    "memmap": on_disk,
    "dask": lambda X, _: da.from_array(X, chunks=(len(X) // 2, X.shape[1] // 3)),
    "dask of sparse": lambda X, _: da.from_array(
        X, chunks=(len(X) // 2, -1)
    ).map_blocks(sparse.csr_matrix),
}


@pytest.mark.parametrize("n_components", [None, 4])
@pytest.mark.parametrize("shape", [(30, 200), (200, 30)])
@pytest.mark.parametrize("store", STORES)
def test_every_store_gives_the_dense_answer(store, shape, n_components, tmp_path):
    X = counts(*shape)
    stored = STORES[store](X, tmp_path)
    selector = UFFSelector(4, n_components=n_components)
    expected = vars(selector.fit(X)).copy()
    selector.fit(stored)
    assert_exact(selector.scores_, expected["scores_"])
    assert selector.applicability_ == pytest.approx(expected["applicability_"])

    detector = UDOOutlierDetector(novelty=True, n_components=n_components)
    degrees, scores = detector.fit(X).outlier_degree_, detector.score_samples(X)
    assert_exact(detector.fit(stored).outlier_degree_, degrees)
    assert_exact(detector.score_samples(stored), scores)


@pytest.mark.parametrize("strategy", ["forward_entropy", "forward_score", "backward"])
@pytest.mark.parametrize("store", ["csr_array", "memmap", "dask"])
def test_strategies_on_every_store(store, strategy, tmp_path):
    X = counts(12, 40, density=0.5)
    selector = UFFSelector(5, strategy=strategy, step=10)
    expected = selector.fit(X).ranks_
    np.testing.assert_array_equal(
        selector.fit(STORES[store](X, tmp_path)).ranks_, expected
    )


@settings(max_examples=15)
@given(st.integers(2, 9), st.integers(5, 40), st.sampled_from([1, 1e5, 1e200]))
def test_any_chunking(rows, columns, factor):
    X = counts(9, 40, density=0.5) + 1.0
    X[:, 7] *= min(factor, 1e5)
    X *= factor
    lazy = da.from_array(X, chunks=(rows, columns))
    assert_exact(uff_scores(lazy), uff_scores(X))
    assert_exact(udo_scores(lazy), udo_scores(X))


@pytest.mark.parametrize("dominant", [1, 1e6])
def test_exact_scores_read_the_data_at_most_twice(dominant):
    X = counts(10, 90, density=0.5) * np.r_[dominant, np.ones(89)]
    reads = []

    def read(block):
        reads.append(block.size)
        return block

    lazy = da.from_array(X, chunks=(10, 30)).map_blocks(read, meta=X[:0, :0])
    selector = UFFSelector(5, n_neighbors=None).fit(lazy)
    assert sum(reads) == 2 * X.size
    reduced = selector.transform(lazy)
    assert sum(reads) == 2 * X.size
    np.testing.assert_array_equal(reduced.compute(), selector.transform(X))
    reads.clear()
    udo_scores(lazy)
    assert sum(reads) == X.size


def test_sparse_input_is_neither_densified_nor_touched():
    X = sparse.random(200, 200_000, 0.002, "csr", random_state=np.random.default_rng(0))
    X.data.flags.writeable = X.indices.flags.writeable = False
    for estimator in UFFSelector(5), UDOOutlierDetector(novelty=True):
        assert peak_megabytes(lambda e=estimator: e.fit(X)) < 100  # dense X: 320


def test_float32_is_converted_a_block_at_a_time():
    X = np.random.default_rng(0).random((100, 200_000), dtype=np.float32)
    assert peak_megabytes(lambda: UFFSelector(5, n_jobs=1).fit(X)) < X.nbytes / 3e6


@pytest.mark.parametrize("shape", [(15, 40), (40, 15)])
def test_n_components_scores_the_best_low_rank_approximation(shape):
    X = np.random.default_rng(0).lognormal(size=shape)
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    assert_exact(uff_scores(X, n_components=4), literal.scores(s[:4, None] * Vt[:4]))
    assert_exact(udo_scores(X, n_components=4), literal.scores((U * s)[:, :4].T))
    assert_exact(uff_scores(X, n_components=99), uff_scores(X))
    new = X[:3] ** 2
    detector = UDOOutlierDetector(n_std=1, novelty=True, n_components=4).fit(X)
    approximation = (U * s)[:, :4] @ Vt[:4]
    joined = [np.linalg.svd(np.vstack([approximation, row]))[1][:4] for row in new]
    after = np.array([literal.value(np.diag(values)) for values in joined])
    assert_exact(-detector.score_samples(new), after - literal.value(np.diag(s[:4])))


def test_the_randomised_svd_is_close_and_the_same_for_every_store():
    X = counts(1300, 1050)
    s = leading_components(X, 4)[1]
    values, vectors = np.linalg.eigh(X.T @ X.astype(float))
    exact = uff_scores((vectors * np.sqrt(np.abs(values)))[:, -4:].T, n_neighbors=None)
    scores = uff_scores(X, n_components=4)
    np.testing.assert_allclose(s**2, values[:-5:-1], rtol=1e-6)
    np.testing.assert_allclose(scores, exact, atol=1e-3 * np.abs(exact).max())
    for stored in sparse.csc_array(X), da.from_array(X, chunks=(500, -1)):
        assert_exact(uff_scores(stored, n_components=4), scores)


@pytest.mark.parametrize("shape", [(9, 30), (30, 9), (1010, 1020)])
def test_components_beyond_the_rank_are_zero(shape):
    X = np.zeros(shape)
    X[:3, :3] = [[4, 1, 0], [1, 3, 0], [0, 1, 1]]
    U, s, Vt = leading_components(X, 5)
    np.testing.assert_allclose(U * s @ Vt, X, atol=1e-12)
    assert s[3:].tolist() == [0, 0]


@pytest.mark.parametrize("scale", [1, 1e30])
def test_float32_is_as_accurate_as_scikit_learns_randomised_svd(scale):
    X = counts(1300, 1050).astype(np.float32)
    exact = np.sqrt(np.linalg.eigvalsh(X.T @ X.astype(float))[:-21:-1])
    peer = randomized_svd(X, 20, n_iter=4, random_state=0)[1]
    ours = leading_components(sparse.csr_array(X * np.float32(scale)), 20)[1] / scale
    assert np.abs(ours - exact).sum() < np.abs(peer - exact).sum()
    np.testing.assert_allclose(ours, leading_components(X, 20)[1], rtol=1e-5)
