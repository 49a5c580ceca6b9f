"""A real Dask cluster for the tests and the benchmarks."""

import logging
from contextlib import contextmanager

import dask
from distributed import Client, LocalCluster

SETTINGS = {
    # A worker goes on calling one that has died for this long; by default 30 s.
    "distributed.comm.timeouts.connect": "4s",
}


@contextmanager
def local_cluster(n_workers=2):
    """Yield a client of single-threaded worker processes on the loopback address."""
    # Dask opens an HTTP port even with no dashboard; by default on every interface.
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(SETTINGS),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=http,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client
