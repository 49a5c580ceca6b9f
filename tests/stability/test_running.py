"""Warnings, progress and process-wide state around the many fits."""

import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info

from sklearn_uff import ImputerSearch
from sklearn_uff._utils.progress import LongRunWarning
from sklearn_uff.metrics import selection_curve
from tests.stability.cases import MEAN, X, quick, spy, y


def warning_functions():
    return {name: value for name, value in vars(warnings).items() if callable(value)}


def test_overlapping_fits_change_nothing_and_each_warns_once():
    together = threading.Barrier(4, timeout=60)

    def fit(_):
        together.wait()
        quick(spy([], "doubtful"), imputers=MEAN).fit(X)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        before = warning_functions(), list(warnings.filters), threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fit, range(8)))
        assert (warning_functions(), warnings.filters, threadpool_info()) == before
        warnings.warn("later", UserWarning, stacklevel=1)
    assert [str(w.message).split()[0] for w in caught] == ["doubtful"] * 8 + ["later"]


def test_cross_validation_on_threads_leaves_no_hook():
    model, before = make_pipeline(quick(), NearestCentroid()), warning_functions()
    with warnings.catch_warnings(), parallel_config(backend="threading"):
        cross_val_score(model, X, y, cv=6, n_jobs=3)
        assert warning_functions() == before


def warning_quality(X, y):
    warnings.warn("from a worker", UserWarning, stacklevel=1)
    return 0


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_workers_warning_comes_once_and_obeys_the_filters(backend):
    model = quick(quality_func=warning_quality, n_jobs=2)
    with parallel_config(backend=backend):
        with pytest.warns(UserWarning, match="from a worker") as caught:
            model.fit(X)
        assert len(caught) == 1
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            model.fit(X)
        assert not caught


def test_two_warnings_that_point_at_one_line_both_come():
    def variances(X, y):
        warnings.warn(f"first {X.sum()}", UserWarning, stacklevel=2)
        warnings.warn(f"second {X.sum()}", UserWarning, stacklevel=2)
        return X.var(axis=0)

    with pytest.warns(UserWarning, match="first|second") as caught:
        quick(SelectKBest(variances)).fit(X)
    assert [str(w.message).split()[0] for w in caught] == ["first", "second"]


def test_a_selector_can_record_its_own_warnings():
    counts = []

    def variances(X, y):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warnings.warn("private", UserWarning, stacklevel=1)
        counts.append(len(caught))
        return X.var(axis=0)

    quick(SelectKBest(variances), perturbations="samples").fit(X)
    assert counts == [1] * 4


def test_the_sequential_backend_is_obeyed():
    threads = set()

    def quality(X, y):
        threads.add(threading.get_ident())
        return 0

    with parallel_config(backend="sequential"):
        quick(quality_func=quality, n_jobs=2).fit(X)
        selection_curve(X, y, sizes=[5], quality_func=quality, n_jobs=2)
    assert threads == {threading.get_ident()}


def test_progress_bar(capsys):
    quick().fit(X)
    assert capsys.readouterr().err == ""
    quick(verbose=True).fit(X)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    "model", [quick(imputers=MEAN, n_repeats=2), ImputerSearch(MEAN, n_repeats=2)]
)
def test_callback_counts_the_draws(model):
    steps = []
    clone(model).set_params(callback=lambda *step: steps.append(step)).fit(X)
    assert steps == [(1, 4), (2, 4), (3, 4), (4, 4)]


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_callback_can_end_the_fit(n_jobs):
    def cancel(n_done, n_total):
        raise InterruptedError

    before = warning_functions()
    with pytest.raises(InterruptedError):
        quick(callback=cancel, n_repeats=50, n_jobs=n_jobs).fit(X)
    assert warning_functions() == before


def test_an_error_on_one_thread_leaves_nothing_running():
    together, ended = threading.Barrier(2, timeout=60), []

    def quality(X, y):
        if not ended and together.wait():
            raise ArithmeticError
        time.sleep(0.1)
        ended.append(True)
        return 0

    model = quick(quality_func=quality, perturbations="samples", n_repeats=2, n_jobs=2)
    before = warning_functions(), list(warnings.filters), threadpool_info()
    with parallel_config(backend="threading"), pytest.raises(ArithmeticError):
        model.fit(X)
    assert ended
    assert (warning_functions(), warnings.filters, threadpool_info()) == before


def test_a_long_run_says_so_at_the_start(monkeypatch):
    calls = []
    monkeypatch.setattr(time, "perf_counter", lambda: 2.0 * len(calls))  # 2 s a fit
    model = quick(spy(calls), perturbations="samples", n_repeats=20)
    model.fit(X)
    calls.clear()
    with pytest.raises(LongRunWarning, match=r"roughly 4 minutes.*`n_repeats`"):
        model.set_params(n_repeats=120).fit(X)
    assert len(calls) < 5
