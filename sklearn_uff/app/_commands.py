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
from ._messages import counted, printable, reword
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
    dataset, selector = run.dataset, run.selector
    n_samples, n_features = dataset.data.shape
    selected = dataset.feature_names[run.kept[run.ranked_selection]]
    worst = best_first(run.detector.outlier_degree_)[: run.flagged.sum()]
    lines = [
        f"{printable(dataset.name)}: {n_samples:,} samples x {n_features:,} features",
        f"UFF selected {counted(selected)}",
        f"UDO flagged {counted(dataset.sample_names[worst])}",
        f"SVD entropy {selector.entropy_:#.2g}, "
        f"applicability {selector.applicability_:.2f}",
    ]
    if run.n_filled:
        lines.append(f"Gaps filled: {run.n_filled:,}, by {run.imputer}")
    if run.clusters is not None:
        lines.append(f"Clusters: {np.unique(run.clusters).size}")
    if run.stability is not None:
        lines.append(f"Stable: {run.n_stable:,} of the {selected.size:,} selected")
    if run.enrichment is not None:
        lines.append(f"Gene sets enriched at an FDR of 5%: {run.n_enriched:,}")
    return "\n".join(lines)
