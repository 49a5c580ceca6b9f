import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_uff import uff_scores
from sklearn_uff.preprocessing import Log2Transformer
from tests.conformance import conformance_checks

nan = np.nan
FORMATS = [sparse.csr_matrix, sparse.csc_matrix, sparse.csr_array, sparse.csc_array]


# The checks' data holds zeros, which the defaults refuse.
@conformance_checks(
    Log2Transformer(floor=0.01),
    Log2Transformer(pseudocount=1, per_million=True),
    Log2Transformer(floor="auto"),
)
def test_conformance(check):
    check()


@pytest.mark.parametrize(
    ("parameters", "row", "expected"),
    [
        ({}, [0.5, 8, nan], [-1, 3, nan]),
        ({"floor": 2}, [-5, 8, nan], [1, 3, nan]),
        ({"pseudocount": 1}, [0, 7, -0.5], [0, 3, -1]),
        ({"floor": 0, "pseudocount": 2}, [-9, 6], [1, 3]),
        ({"missing_values": 0, "floor": 1}, [0, 4, nan], [nan, 2, nan]),
        ({"per_million": True}, [1, 3, nan], np.log2([25e4, 75e4, nan])),
        ({"per_million": True, "floor": 4}, [0, 5], np.log2([4, 1e6])),
        ({"per_million": True, "pseudocount": 1}, [0, 0], [0, 0]),
    ],
)
def test_values_by_hand(parameters, row, expected):
    assert_allclose(Log2Transformer(**parameters).fit_transform([row]), [expected])


@pytest.mark.parametrize("value", [0, -1])
def test_a_value_without_a_logarithm_names_the_options(value):
    fitted = Log2Transformer().fit([[1, 2]])
    with pytest.raises(ValueError, match=r"`floor`.*`pseudocount`.*`per_million`"):
        fitted.transform([[nan, value]])


@pytest.mark.parametrize(
    ("parameters", "X", "message"),
    [
        ({"per_million": True, "floor": 1}, [[-1, 2]], "is for counts"),
        ({}, [[np.inf, 2]], "infinity"),
        ({"floor": "min"}, [[1]], "`floor` must be"),
        ({"pseudocount": -1}, [[1]], "`pseudocount` must be"),
        ({"per_million": "yes"}, [[1]], "`per_million` must be"),
        ({"pseudocount": 0.5}, sparse.eye(2), "pseudocount=1"),
        ({"pseudocount": 1, "missing_values": 0}, sparse.eye(2), "toarray"),
        ({}, pd.DataFrame([[0, 4]], dtype="Sparse[int]"), "to_dense"),
    ],
)
def test_refusals(parameters, X, message):
    with pytest.raises(ValueError, match=message):
        Log2Transformer(**parameters).fit(X)


@pytest.mark.parametrize("container", FORMATS)
@given(
    X=arrays(
        st.sampled_from([np.float32, np.float64]),
        array_shapes(min_dims=2, max_dims=2),
        elements=st.sampled_from([0, 0, 1, 2, 900, nan]),
    ),
    per_million=st.booleans(),
)
def test_sparse_stays_sparse_with_the_dense_answer(container, X, per_million):
    transformer = Log2Transformer(pseudocount=1, per_million=per_million)
    given = container(X)
    logs = transformer.fit_transform(given)
    assert (type(logs), logs.dtype, logs.nnz) == (container, X.dtype, given.nnz)
    assert_allclose(logs.toarray(), transformer.fit_transform(X), rtol=1e-15)
    assert_array_equal(given.toarray(), X)


def test_repeated_sparse_entries_are_added_first():
    X = sparse.csr_array(([1, 2, 7], [0, 0, 1], [0, 3]), shape=(1, 3))
    logs = Log2Transformer(pseudocount=1).fit_transform(X)
    assert_array_equal(logs.toarray(), [[2, 3, 0]])
    assert X.nnz == 3


@pytest.mark.parametrize("per_million", [False, True])
@pytest.mark.parametrize("kind", [np.float32, np.int64, sparse.csr_matrix])
def test_dask_chunks(kind, per_million):
    X = np.random.default_rng(0).poisson(1, (12, 40))
    lazy = da.from_array(X, chunks=(5, 15)).map_blocks(kind, meta=kind(X[:0, :0]))
    logs = Log2Transformer(pseudocount=1, per_million=per_million)
    expected, result = logs.fit_transform(kind(X)), logs.fit(lazy).transform(lazy)
    assert result.dtype == expected.dtype
    assert abs(result.compute() - expected).max() < 1e-5
    assert_allclose(uff_scores(result), uff_scores(expected), atol=1e-7)


def test_dask_values_are_checked_when_computed():
    result = Log2Transformer().fit_transform(da.zeros((4, 4), chunks=2))
    with pytest.raises(ValueError, match="Zeros in data"):
        result.compute()
    with pytest.raises(ValueError, match="`pseudocount`"):
        Log2Transformer(pseudocount=-1).fit(result)


def test_the_learned_floor_is_the_size_of_the_negative_noise():
    X = np.concatenate([[-30, -20, -10, 0, 5], np.arange(100, 120)]).reshape(5, 5)
    logs = Log2Transformer(floor="auto", missing_values="auto").fit(X)
    assert logs.floor_ == 20
    assert_allclose(
        2 ** logs.transform([[0, -7, 19, 21, 1e4]]), [[20, 20, 20, 21, 1e4]]
    )


def test_the_learned_floor_spares_three_quarters_of_the_positive_values():
    assert Log2Transformer(floor="auto").fit([[-900, 1, 2, 3, 4, 5]]).floor_ == 2


def test_zeros_are_gaps_where_nothing_is_negative():
    logs = Log2Transformer(floor="auto", missing_values="auto").fit([[0, 4, 8]])
    assert_array_equal(logs.transform([[0, -1, 16]]), [[nan, 2, 4]])
    with pytest.raises(ValueError, match="No value is above zero"):
        logs.fit([[0, nan]])


def test_a_dask_array_gets_one_learned_floor():
    X = np.random.default_rng(0).normal(100, 100, (12, 40))
    logs = Log2Transformer(floor="auto", missing_values="auto")
    lazy = logs.fit_transform(da.from_array(X, chunks=(5, 15)))
    assert_array_equal(lazy.compute(), logs.fit_transform(X))


def test_a_floor_that_flattens_the_values_is_refused_in_fit_alone():
    ratios = np.linspace(0.1, 4, 40).reshape(4, 10)
    with pytest.raises(ValueError, match="`floor` of 20 would flatten 100%"):
        Log2Transformer(floor=20).fit_transform(ratios)
    with pytest.raises(ValueError, match="would flatten 74%"):
        Log2Transformer(floor=3.05, max_flattened=0.5).fit(ratios)
    fitted = Log2Transformer(floor=20).fit(ratios * 100)
    assert np.ptp(fitted.transform(ratios)) == 0


def test_values_that_were_already_tied_do_not_count_as_flattened():
    counts = [[0] * 97 + [2, 4, 8]]
    assert Log2Transformer(floor=1, max_flattened=0).fit_transform(counts).sum() == 6
