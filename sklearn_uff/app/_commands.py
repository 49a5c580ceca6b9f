"""What ``analyze`` and ``demo`` do, once their arguments are parsed."""

import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np

from .._utils.optional import require
from .._utils.ranking import best_first
from ..outliers import UDOOutlierDetector
from ..selection import UFFSelector
from ._analysis import analyze
from ._dataset import Dataset, load_example
from ._folder import check_folder, write_folder
from ._messages import printable, reword
from ._options import Options
from ._report import render_report, table_files
from ._result import Analysis


def write_report(
    load: Callable[[], Dataset],
    options: Options,
    folder: Path,
    *,
    overwrite: bool,
    quiet: bool,
) -> None:
    """Analyse a data set, write the folder and print a summary."""
    for module in "matplotlib", "jinja2":
        require(module, "app")
    watched = sys.stderr.isatty() and not quiet

    def announce(stage: str) -> None:
        if watched:
            print(f"{stage} ...", file=sys.stderr)

    announce("Reading")
    run = analyze(load(), options, announce=announce, verbose=watched)
    announce("Writing the report")
    files = {"report.html": [render_report(run)], **table_files(run)}
    check_folder(folder, overwrite=overwrite)  # it may have been filled meanwhile
    write_folder(folder, files)
    for note in run.notes:
        print(f"warning: {reword(note)}", file=sys.stderr)
    if not quiet:
        print(summary(run), f"Report: {folder / 'report.html'}", sep="\n")


def print_demo() -> None:
    """Run UFF and UDO on the example, and print the result and the time."""
    dataset = load_example()
    print(summary(analyze(dataset, Options(jobs=1))))
    # The run above has paid for the imports, which are no part of the method.
    start = perf_counter()
    UFFSelector().fit(dataset.data)
    UDOOutlierDetector().fit(dataset.data)
    milliseconds = 1000 * (perf_counter() - start)
    print(f"Scoring every feature and sample exactly took {milliseconds:.1f} ms")


def summary(run: Analysis) -> str:
    """Return the result in a few lines."""

    def first(names: np.ndarray) -> str:
        more = ", ..." if names.size > 5 else ""
        return ": " + printable(", ".join(names[:5])) + more if names.size else ""

    dataset, selector = run.dataset, run.selector
    selected = dataset.feature_names[run.kept[run.ranked_selection]]
    worst = best_first(run.detector.outlier_degree_)[: run.flagged.sum()]
    return (
        "{}: {:,} samples x {:,} features\n".format(
            printable(dataset.name), *dataset.data.shape
        )
        + f"UFF selected {selected.size:,}{first(selected)}\n"
        f"UDO flagged {worst.size:,}{first(dataset.sample_names[worst])}\n"
        f"SVD entropy {selector.entropy_:#.2g}, "
        f"applicability {selector.applicability_:.2f}"
    )
