"""Local UFF: its definition, when it is chosen, and what it must find."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import config_context
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from sklearn_uff import UFFSelector, uff_scores
from sklearn_uff.datasets import load_srbct
from tests import cells, judge
from tests.conformance import conformance_checks
from tests.memory import peak_megabytes
from tests.reference import uff as literal
from tests.reference.local_uff import beside_level, smoothed


def planted(n=40, p=300, markers=20, seed=0):
    """Noise around zero, with the first features raised in every other sample."""
    X = np.random.default_rng(seed).normal(size=(n, p))
    X[::2, :markers] += 3
    return X


def sparse_counts(n, p):
    """Five types of cell, of which four have ten markers each."""
    rng = np.random.default_rng(0)
    marked = np.arange(n)[:, None] % 5 == np.minimum(np.arange(p) // 10, 4)
    marked[:, 40:] = False
    return rng.poisson(np.where(marked, 2, 0.04)).astype(np.float32)


def exact_scores(S):
    return uff_scores(beside_level(S), n_neighbors=None)[:-1]


def assert_close(scores, expected):
    np.testing.assert_allclose(scores, expected, atol=1e-8 * np.abs(expected).max())


@conformance_checks(UFFSelector(2, n_neighbors=2))
def test_conformance(check):
    check()


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.integers(4, 70),
    st.sampled_from([2, 7, 60]),
    st.integers(1, 7),
    st.booleans(),
)
def test_it_agrees_with_the_literal_version(seed, n, p, n_neighbors, batched):
    X = planted(n, p, p // 5, seed)
    batch = np.arange(n) % 3 if batched and n > 8 else None
    scores = uff_scores(X, n_neighbors=n_neighbors, batch=batch)
    assert_close(
        scores, literal.scores(beside_level(smoothed(X, n_neighbors, batch)))[:-1]
    )


def test_it_agrees_with_the_literal_version_on_real_data():
    X = np.log2(load_srbct().data)
    expected = exact_scores(smoothed(X))
    assert_close(uff_scores(X, n_neighbors=5), expected)


@pytest.mark.parametrize("criterion", literal.MEASURES)
@pytest.mark.parametrize("strategy", ["forward_entropy", "forward_score", "backward"])
def test_strategies_search_the_smoothed_matrix(strategy, criterion):
    X, measure = planted(9, 22, 4), literal.MEASURES[criterion]
    S, pool, chosen = smoothed(X, 3), list(range(22)), []
    while len(pool if strategy == "backward" else chosen) != 6:
        if strategy == "forward_entropy" and chosen:
            joined = [beside_level(S[:, [*chosen, j]], S[:, chosen]) for j in pool]
            merit = [literal.value(matrix, measure) for matrix in joined]
        else:
            merit = literal.scores(beside_level(S[:, pool]), measure)[:-1]
        pick = np.argmin if strategy == "backward" else np.argmax
        chosen.append(pool.pop(pick(merit)))
    selector = UFFSelector(6, n_neighbors=3, strategy=strategy, criterion=criterion)
    expected = pool if strategy == "backward" else sorted(chosen)
    assert selector.fit(X).get_support(indices=True).tolist() == expected


def test_n_components_truncates_the_smoothed_matrix():
    X = planted()
    _, s, Vt = np.linalg.svd(smoothed(X), full_matrices=False)
    expected = exact_scores(s[:4, None] * Vt[:4])
    assert_close(uff_scores(X, n_neighbors=5, n_components=4), expected)


@pytest.mark.parametrize(
    ("X", "params", "expected"),
    [
        (planted() + 10, {}, None),
        (planted() + 2, {}, None),
        (np.exp(2 * planted()), {}, None),
        (planted(), {}, 5),
        (planted(300, 20), {}, 5),
        (planted(300, 20) + 3, {}, None),
        (planted(9), {}, 3),
        (planted(4), {}, 1),
        (np.maximum(planted(), 0), {}, 5),
        (np.maximum(planted() + 1, 0), {}, None),
        (planted(), {"n_components": 3}, None),
        (planted() + 10, {"n_neighbors": 99}, 13),
        (planted(3), {"n_neighbors": 5}, 1),
    ],
)
def test_which_scores_are_given(X, params, expected):
    for stored in X, sparse.csr_array(X):
        assert UFFSelector(3, **params).fit(stored).n_neighbors_ == expected


def test_first_order_stays_with_the_papers_scores():
    with pytest.warns(UserWarning, match="first-order"):
        assert UFFSelector(3, method="first_order").fit(planted()).n_neighbors_ is None


@pytest.mark.parametrize("markers", [20, 60, 100])
def test_markers_that_make_the_mean_profile_are_found(markers):
    ranks = UFFSelector().fit(planted(markers=markers)).ranks_
    assert ranks[:markers].max() == markers


def test_a_samples_brightness_selects_nothing():
    X = planted()
    X[:, 250:] = 7  # constants must not take on the brightness that is removed
    X[:, :250] += np.random.default_rng(1).normal(0, 3, (len(X), 1))
    selector = UFFSelector(20, n_neighbors=5).fit(X)
    assert selector.support_[:20].all()
    assert selector.ranks_[250:].min() == 251


@given(st.integers(0, 999), st.sampled_from([1e-200, 1, 1e200]))
def test_order_scale_and_offsets_do_not_matter(seed, factor):
    X, rng = planted(15, 60, 8, seed), np.random.default_rng(seed)
    rows, columns = rng.permutation(15), rng.permutation(60)
    moved = (X + rng.normal(0, 1e4, 60))[rows][:, columns] * factor
    expected = uff_scores(X, n_neighbors=3)[columns]
    assert_close(uff_scores(moved, n_neighbors=3), expected)


@pytest.mark.parametrize("shape", [(400, 90), (1100, 80), (10_500, 60)])
def test_many_samples_give_one_answer_however_stored(shape, tmp_path):
    X, batch = sparse_counts(*shape), np.arange(shape[0]) % 2
    expected = uff_scores(X, batch=batch)
    assert set(np.argsort(-expected)[:40]) == set(range(40))
    np.save(tmp_path / "X.npy", X)
    lazy = da.from_array(X, chunks=(shape[0] // 2, -1))
    for stored in (
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        sparse.csc_array(X),
        lazy,
        lazy.map_blocks(sparse.csr_matrix),
    ):
        assert_close(uff_scores(stored, batch=batch, n_jobs=2), expected)


def test_a_gap_among_the_samples_not_drawn_is_refused():
    X = sparse.csr_array(sparse_counts(30_000, 5))
    for row in range(0, 25, 5):
        damaged = X.copy()
        damaged.data[X.indptr[row]] = np.nan
        with pytest.raises(ValueError, match="NaN"):
            uff_scores(damaged)


def test_a_wide_matrix_is_smoothed_a_block_at_a_time():
    X = planted(40, 150_000, 3000).astype(np.float32)
    selector = UFFSelector(3000)
    assert peak_megabytes(lambda: selector.fit(X)) < X.nbytes / 1e6
    assert selector.support_[:3000].mean() > 0.99
    assert_close(selector.scores_, uff_scores(da.from_array(X, chunks=(-1, 80_000))))


def test_batches_are_routed_and_selected_within():
    X, y, batch = planted(60), np.arange(60) % 2, np.arange(60) // 2 % 3
    X[:, 100:160] += 6 * np.random.default_rng(1).normal(size=(3, 60))[batch]
    assert not UFFSelector(20).fit(X).support_[:20].any()
    assert UFFSelector(20).fit(X + 50, batch=batch.astype(str)).support_[:20].all()
    with config_context(enable_metadata_routing=True):
        selector = UFFSelector(20).set_fit_request(batch=True)
        model = make_pipeline(selector, KNeighborsClassifier(1))
        assert cross_val_score(model, X, y, cv=3, params={"batch": batch}).min() == 1


@pytest.mark.parametrize(
    ("params", "n", "batch", "message"),
    [
        ({}, 6, [0, 1], "`batch` must have one entry for each of the 6"),
        ({}, 4, [0, 1, None, 1], "`batch` has missing values"),
        ({}, 4, [0, 1, 2, 3], "No feature varies within the batches"),
        ({"n_neighbors": None}, 4, [0, 0, 1, 1], "`batch` needs local UFF"),
        ({"n_neighbors": 1}, 2, None, "at least 3 samples; got n_samples=2"),
        ({"n_neighbors": 0}, 9, None, "`n_neighbors` must be 'auto', None or"),
    ],
)
def test_bad_input_names_its_cause(params, n, batch, message):
    with pytest.raises(ValueError, match=message):
        UFFSelector(**params).fit(planted(n), batch=batch)


@pytest.mark.parametrize("name", ["alizadeh96", "tcga_gbm_mirna"])
def test_added_noise_stays_out_of_the_top_hundred(name, load_matrix):
    X = load_matrix(name).X
    X = judge.with_noise_columns(np.where(np.isnan(X), np.nanmean(X, axis=0), X), 200)
    assert UFFSelector(100).fit(X).support_[-200:].sum() <= 2


@pytest.mark.parametrize("name", ["su", "chiaretti_BT"])
def test_planted_batches_on_real_data(name, data_folder):
    data = judge.load(name)
    X, batch = judge.with_batches(judge.prepare(data))
    kept = UFFSelector().fit(X, batch=batch).transform(X)
    assert judge.rand(kept, data.y) >= 0.85


def test_a_rare_population_among_many_cells(data_folder):
    counts, markers = cells.with_rare_population(cells.resampled_counts(6000), 0)
    assert UFFSelector().fit(cells.normalise_in_place(counts)).support_[markers].all()


@pytest.mark.parametrize("n_replicates", [2, 3, 4])
def test_the_weaker_factor_of_a_small_design_is_not_averaged_away(n_replicates):
    line, treated = np.divmod(np.arange(4 * n_replicates) // n_replicates, 2)
    rng = np.random.default_rng(0)
    X = rng.normal(scale=0.3, size=(line.size, 1500))
    X[:, :30] += 3 * treated[:, None]
    X[:, 30:500] += np.outer(line, rng.normal(0, 1.5, 470))
    selector = UFFSelector(n_neighbors=5).fit(X)
    assert selector.support_[:30].all()
    assert not selector.support_[500:].any()
    np.testing.assert_allclose(selector.scores_, uff_scores(X[::-1], n_neighbors=5))
