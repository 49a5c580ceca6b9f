import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
from scipy import sparse

from sklearn_uff import (
    UDOOutlierDetector,
    UFFSelector,
    applicability,
    udo_scores,
    uff_scores,
)
from sklearn_uff.selection import variance_scores

ENTRIES = [UFFSelector().fit, UDOOutlierDetector().fit, uff_scores, udo_scores]


def spoilt(value):
    X = np.arange(12.0).reshape(3, 4)
    X[1, 2] = value
    return X


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array, da.from_array])
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (spoilt(np.nan), "NaN.*Impute"),
        (spoilt(-np.inf), "infinity.*Log2Transformer"),
        (np.zeros((3, 4)), "all zeros"),
        (np.ones((1, 4)), "n_samples=1.*Rows must be samples"),
        (np.ones((4, 1)), "n_features=1"),
    ],
)
def test_bad_data_names_its_cause(X, message, container):
    for entry in [*ENTRIES, applicability]:
        with pytest.raises(ValueError, match=message):
            entry(container(X))


@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (0, "all zeros")])
def test_bad_data_under_a_randomised_svd(value, message):
    X = sparse.csr_array(([value], ([0], [0])), shape=(1100, 1200), dtype=float)
    with pytest.raises(ValueError, match=message):
        uff_scores(X, n_components=2)


@pytest.mark.parametrize("entry", ENTRIES)
def test_a_gram_matrix_that_cannot_fit_is_refused_at_once(entry):
    with pytest.raises(MemoryError, match=r"1000000 x 1000000.*`n_components`"):
        entry(np.broadcast_to(np.float32(1), (10**6, 10**6)))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, da.from_array])
def test_gaps_in_new_samples_and_in_baseline_scores(container):
    X = np.pad(spoilt(np.nan), (0, 40))
    detector = UDOOutlierDetector(novelty=True).fit(np.nan_to_num(X))
    for entry in detector.score_samples, variance_scores:
        with pytest.raises(ValueError, match="NaN"):
            entry(container(X))


def test_dask_chunks_of_unknown_size():
    X = da.ones((4, 3))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        uff_scores(X[X[:, 0] > 0])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_limit_on_the_process_is_respected():
    script = """
import resource, scipy.sparse, sklearn_uff
resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9, 6 * 10**9))
sklearn_uff.udo_scores(scipy.sparse.eye_array(16000, format="csr"))
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert b"may use 6.0 GB in all. Give UFF or UDO `n_components`" in ended.stderr
