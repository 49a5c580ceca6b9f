"""Measuring memory, for the tests and the benchmarks."""

import tracemalloc


def peak_megabytes(job):
    """Return the most memory that a call held at once, its result included."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
