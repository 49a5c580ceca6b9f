"""Timing, memory and printing for the benchmarks."""

import argparse
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version

from joblib import cpu_count
from threadpoolctl import threadpool_info

Job = Callable[[], object]


def seconds(job: Job) -> float:
    """Time one call."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def race(*jobs: Job, budget: float = 2.0, at_least: int = 3) -> list[float]:
    """Return each job's best time, running them in turn for about `budget` seconds."""
    rounds: list[list[float]] = []
    deadline = time.perf_counter() + budget
    while len(rounds) < at_least or time.perf_counter() < deadline:
        rounds.append([seconds(job) for job in jobs])
    return [min(times) for times in zip(*rounds, strict=True)]


def print_environment(*peers: str) -> None:
    """Print the hardware and the versions that the figures belong to."""
    packages = ["numpy", "scipy", "scikit-learn", *peers]
    kernels = {
        f"{pool['internal_api']} {pool.get('architecture', '')}".strip()
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    print(
        f"{platform.machine()}, {cpu_count()} cores, {', '.join(sorted(kernels))}; "
        f"Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in packages)
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""

    def cell(value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"

    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


def run_parts(*parts: Callable[[], None], peers: Sequence[str] = ()) -> None:
    """Run the parts that the command line names, or else all of them."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("part", nargs="*", help=", ".join(by_name))
    names = parser.parse_args().part or list(by_name)
    if unknown := set(names) - set(by_name):
        parser.error(f"no part is called {unknown.pop()!r}")
    print_environment(*peers)
    for name in names:
        by_name[name]()
