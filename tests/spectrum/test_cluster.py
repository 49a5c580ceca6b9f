"""The scores of a Dask array that lies on two worker processes."""

import os
from contextlib import suppress

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import wait

from sklearn_uff import UDOOutlierDetector, UFFSelector, uff_scores
from tests.dask_cluster import local_cluster
from tests.matrices import assert_exact


@pytest.fixture(scope="module")
def client():
    # Otherwise the scheduler moves chunks of its own accord, whenever one worker lags.
    no_stealing = dask.config.set({"distributed.scheduler.work-stealing": False})
    with no_stealing, local_cluster() as client:
        yield client


@pytest.fixture
def lazy():
    return da.random.default_rng(0).random((100, 24_000), chunks=(-1, 2000))


def test_blocks_stay_on_the_workers(client, lazy):
    X = lazy.compute(scheduler="synchronous")
    wait(held := lazy.persist())

    def moved():
        totals = client.run(
            lambda dask_worker: dask_worker.transfer_outgoing_bytes_total
        )
        return sum(totals.values())

    before = moved()
    selector, detector = UFFSelector().fit(held), UDOOutlierDetector().fit(held)
    assert 0 < moved() - before < X.nbytes / 4
    np.testing.assert_array_equal(selector.ranks_, UFFSelector().fit(X).ranks_)
    assert_exact(detector.outlier_degree_, UDOOutlierDetector().fit(X).outlier_degree_)


def test_same_scores_when_a_worker_ends_in_mid_run(client, lazy, tmp_path):
    pids, mark = set(client.run(os.getpid).values()), tmp_path / "ended"

    def read(block, block_id=None):
        if block_id == (0, 6) and os.getpid() in pids:
            with suppress(FileExistsError):
                mark.touch(exist_ok=False)
                os._exit(1)
        return block

    scores = uff_scores(lazy.map_blocks(read, meta=np.empty((0, 0))))
    assert mark.exists()
    assert_exact(scores, uff_scores(lazy.compute(scheduler="synchronous")))
