import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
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


def test_the_default_respects_a_limit_on_blas():
    with threadpool_limits(1):
        assert n_threads(None) == 1
        threads = set(map_blocks(lambda _: threading.get_ident(), range(4), None))
    assert threads == {threading.get_ident()}


def test_overlapping_callers_restore_the_blas_threads():
    with threadpool_limits(2):
        before = threadpool_info()
        first, second = serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert n_threads(None) == 1
        second.__exit__(None, None, None)
        assert threadpool_info() == before


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(ImportError, match=r'absent.*pip install "sklearn-uff\[app\]"'):
        require("absent", "app")
