"""The ``sklearn-uff`` command, timed from outside as a user waits for it.

Run ``python -m benchmarks.command_line [start|analyze|gaps|growth]``.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sklearn_uff.datasets import make_expression

from .harness import print_environment, print_table, race

COMMAND = ("-m", "sklearn_uff.app")


def run(*arguments: str | Path) -> None:
    """Run Python in a new process."""
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def write_table(path: Path, n_features: int, n_samples: int, gaps: float) -> None:
    """Write log intensities to three decimals, with the features in rows."""
    data = make_expression(
        n_samples, n_features, missing_rate=gaps, random_state=0
    ).data
    line = "G%d" + "\t%.3f" * n_samples + "\n"
    with path.open("w") as file:
        file.write("\t".join(["gene", *np.char.mod("S%d", range(n_samples))]) + "\n")
        file.writelines(line % (at, *row.tolist()) for at, row in enumerate(data.T))


def start(folder: Path) -> None:
    """Time the commands that need no file."""
    jobs = {
        "python -c pass": ["-c", "pass"],
        "sklearn-uff --help": [*COMMAND, "--help"],
        "import sklearn.feature_selection": ["-c", "import sklearn.feature_selection"],
        "sklearn-uff demo": [*COMMAND, "demo"],
        "sklearn-uff demo -o DIR": [*COMMAND, "demo", "-o", folder, "--overwrite"],
    }
    times = race(*(partial(run, *job) for job in jobs.values()), budget=0, at_least=2)
    print_table(["Command", "Seconds"], zip(jobs, times, strict=True))


def analyze(folder: Path, *cases: tuple[int, int, float], repeats: int = 3) -> None:
    """Time ``analyze`` beside a process that only reads the table with pandas."""
    table = folder / "table.tsv"
    read = "import pandas, sys; pandas.read_csv(sys.argv[1], sep='\\t', index_col=0)"
    whole = "analyze", table, "--features", "rows", "-o", folder / "out", "--overwrite"

    def row(n_features: int, n_samples: int, gaps: float) -> list[object]:
        write_table(table, n_features, n_samples, gaps)
        jobs = partial(run, "-c", read, table), partial(run, *COMMAND, *whole)
        reading, analysing = race(*jobs, budget=0, at_least=repeats)
        case = f"{n_features} x {n_samples}", f"{gaps:.0%}"
        return [*case, reading, analysing, analysing - reading]

    header = ["Features x samples", "Gaps", "read_csv (s)", "analyze (s)", "More (s)"]
    print_table(header, (row(*case) for case in cases))


PARTS = {
    "start": start,
    "analyze": lambda folder: analyze(folder, (55_000, 200, 0), (5_500, 200, 0)),
    "gaps": lambda folder: analyze(folder, (55_000, 200, 0.05), repeats=1),
    "growth": lambda folder: analyze(folder, (550_000, 200, 0), repeats=1),
}

if __name__ == "__main__":
    print_environment("pandas", "matplotlib")
    for part in sys.argv[1:] or PARTS:
        with TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
