"""What ``analyze`` and ``demo`` do, once their arguments are parsed."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from time import perf_counter
from typing import Any

from joblib import Parallel, delayed
from sklearn.base import clone

from .._utils.optional import require
from ._analysis import analyze
from ._checks import check_jobs
from ._dataset import Dataset, load_example
from ._describe import describe_kind, describe_preparation
from ._folder import write_folder
from ._messages import as_flag, counted, printable, reword
from ._options import Option, Options
from ._report import render_report
from ._result import Result
from ._tables import table_files
from ._worker import deaf_to_ctrl_c


def result_files(
    result: Result, style: Callable[[Option, object], str] = as_flag
) -> dict[str, Iterable[str]]:
    """Return the text of each file of a result; `style` words its options."""
    notes = [reword(note, style) for note in result.notes]
    return {"report.html": [render_report(result, notes)], **table_files(result)}


def write_report(
    load: Callable[[], Dataset], options: Options, folder: Path, *, quiet: bool
) -> None:
    """Analyse a data set, write the folder and print a summary."""
    for module in "matplotlib", "jinja2":
        require(module, "app")
    watched = sys.stderr.isatty() and not quiet

    def announce(stage: str) -> None:
        if watched:
            print(f"{stage} ...", file=sys.stderr)

    def warn(note: Warning) -> None:
        print(f"warning: {reword(note)}", file=sys.stderr, flush=True)

    if options.stability:
        _start_workers(options.jobs)
    announce("Reading")
    result = analyze(
        load(), options, announce=announce, on_long_run=warn, verbose=watched
    )
    announce("Writing the report")
    write_folder(folder, result_files(result))
    if not quiet:
        print(
            summary(result), f"Report: {folder / 'report.html'}", sep="\n", flush=True
        )
    for note in result.notes:
        warn(note)


def _start_workers(n_jobs: int) -> None:
    """Start the processes that joblib will reuse, so that Ctrl-C prints one line."""
    check_jobs(n_jobs)
    with deaf_to_ctrl_c():
        Parallel(n_jobs)([delayed(int)()])


def print_demo() -> None:
    """Run UFF and UDO on the example, and print the result and the time."""
    result = analyze(load_example(), Options(paper=True, jobs=1))
    print(summary(result))
    # The run above has paid for the imports, which are no part of the method.
    estimators = clone([result.selector, result.detector])
    start = perf_counter()
    for estimator in estimators:
        estimator.fit(result.X)
    milliseconds = 1000 * (perf_counter() - start)
    print(f"Scoring every feature and sample exactly took {milliseconds:.1f} ms")


def summary(result: Result) -> str:
    """Return what was found and done, in a few lines."""
    dataset, selector = result.dataset, result.selector
    n_samples, n_features = dataset.data.shape
    selected = result.feature_names[result.ranked_selection]
    flagged = [
        f"{dataset.sample_names[row]} ({result.reasons[row]})"
        for row in result.ranked_outliers
    ]
    lines = [
        f"{dataset.name}: {n_samples:,} samples x {n_features:,} features",
        describe_kind(result),
        *describe_preparation(result),
        f"UFF selected {counted(selected)}",
        f"UDO flagged {counted(flagged)}",
    ]
    if selector.n_neighbors_ is None:  # else both describe the smoothed matrix
        lines.append(
            f"SVD entropy {selector.entropy_:#.2g}, "
            f"applicability {selector.applicability_:.2f}"
        )
    if result.clusters is not None:
        lines.append(f"Clusters: {len(result.markers) or 'no clusters'}")
    if result.sam is not None:
        lines.append(
            f"SAM: {result.sam.significant_.sum():,} features differ between the labels"
        )
    if result.stability is not None:
        lines.append(f"Stable: {result.n_stable:,} of the {selected.size:,} selected")
        if result.stability.replicates_ is not None:
            lines.append(_replication(result.stability))
    if result.enrichment is not None:
        lines.append(f"Gene sets enriched at an FDR of 5%: {result.n_enriched:,}")
    return "\n".join(map(printable, lines))


def _replication(stability: Any) -> str:
    verdict = "replicates" if stability.replicates_ else "does not replicate"
    return (
        f"The list {verdict}: halves of the samples share "
        f"{stability.replication_overlap_:.0%} of theirs, against "
        f"{stability.replication_chance_:.0%} by chance"
    )
