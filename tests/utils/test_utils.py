import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

from sklearn_uff._utils.optional import require
from sklearn_uff._utils.parallel import map_blocks, n_threads, serial_blas, slices
from sklearn_uff._utils.ranking import best_first


@given(st.lists(st.sampled_from([0.0, 1.0, -2.5, np.inf, np.nan]), min_size=1))
def test_best_first_is_a_stable_sort_with_nan_last(values):
    scores = np.array(values)
    np.testing.assert_array_equal(
        best_first(scores), np.argsort(-scores, kind="stable")
    )


@given(st.integers(0, 99), st.integers(1, 99))
def test_slices_cover_the_range_in_order(length, size):
    parts = list(map_blocks(range(length).__getitem__, slices(length, size), 2))
    assert [i for part in parts for i in part] == list(range(length))
    assert all(0 < len(part) <= size for part in parts)


@pytest.mark.parametrize(
    ("config", "n_jobs", "expected"),
    [
        ({}, None, 1),
        ({}, 2, 2),
        ({"n_jobs": 2, "backend": "threading"}, None, 2),
        ({"n_jobs": 2, "backend": "threading"}, 1, 1),
        ({"backend": "sequential"}, 2, 1),
        ({"backend": "loky"}, 2, 2),
    ],
)
def test_blocks_obey_n_jobs_and_parallel_config(config, n_jobs, expected):
    together = threading.Barrier(expected, timeout=60)

    def meet(_):
        together.wait()
        return threading.get_ident()

    with parallel_config(**config):
        assert n_threads(n_jobs) == expected
        threads = set(map_blocks(meet, range(expected), n_jobs))
    assert len(threads) == expected
    assert (threading.get_ident() in threads) == (expected == 1)


def test_a_small_pass_stays_on_the_calling_thread():
    threads = map_blocks(lambda _: threading.get_ident(), range(4), 2, flops=1e6)
    assert set(threads) == {threading.get_ident()}


def test_an_error_in_a_block_reaches_the_caller_and_restores_blas():
    before = threadpool_info()
    with pytest.raises(ZeroDivisionError):
        list(map_blocks(lambda block: 1 / block, range(-5, 5), 2))
    assert threadpool_info() == before


def test_overlapping_callers_restore_the_blas_threads():
    with threadpool_limits(2):
        before = threadpool_info()
        first, second = serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threadpool_info() != before
        second.__exit__(None, None, None)
        assert threadpool_info() == before


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(ImportError, match=r'absent.*pip install "sklearn-uff\[app\]"'):
        require("absent", "app")
