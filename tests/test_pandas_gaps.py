"""Every way in which pandas marks a gap is read as a gap."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import sklearn_uff as uff
from sklearn_uff._utils.frames import take_rows

X = np.random.default_rng(0).lognormal(size=(12, 8))
X[3, 2] = np.nan
Y = np.arange(12) % 2


def with_na_objects():
    frame = pd.DataFrame(X).astype({2: object})
    frame.iloc[3, 2] = pd.NA
    return frame


each_form = pytest.mark.parametrize(
    "frame",
    [
        with_na_objects(),
        with_na_objects().to_numpy(),
        pd.DataFrame(X).astype("Float64"),
        pd.DataFrame(X).astype(pd.SparseDtype(float)),
        pd.DataFrame(X).astype(pd.SparseDtype(float, X[0, 0])),
    ],
    ids=["objects", "object array", "nullable", "sparse", "sparse with a fill"],
)


@each_form
@pytest.mark.parametrize(
    "step",
    [uff.WeightedAverageImputer(), uff.MissingRateFilter(0.5), uff.Log2Transformer()],
)
def test_steps_that_take_gaps_see_them(step, frame):
    result = step.fit(frame).transform(frame)
    np.testing.assert_allclose(result.astype(float), step.fit_transform(X))


@each_form
@pytest.mark.parametrize(
    "estimator",
    [
        uff.UFFSelector(),
        uff.UDOOutlierDetector(),
        uff.SAMSelector(),
        uff.QuantumClustering(),
    ],
)
def test_the_others_refuse_them_by_name(estimator, frame):
    with pytest.raises(ValueError, match="NaN"):
        estimator.fit(frame, Y)


@pytest.mark.parametrize(
    "estimator", [uff.SAMSelector(), uff.PerturbationStability(), uff.LLSImputer()]
)
def test_sparse_dask_chunks_are_named(estimator):
    chunks = da.from_array(np.nan_to_num(X), chunks=4).map_blocks(sparse.csr_array)
    with pytest.raises(TypeError, match=r"sparse chunks.*compute"):
        estimator.fit(chunks, Y)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_rows_come_back_in_their_container(container):
    taken = take_rows(container(X), np.array([4, 0]))
    assert type(taken) is type(container(X))
    np.testing.assert_array_equal(taken, X[[4, 0]])
