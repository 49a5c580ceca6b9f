"""Writing the report, and using it in Chromium.

Run ``python -m benchmarks.report [usual|tenfold|explanation]``.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from scipy import sparse

from sklearn_uff import explain_outliers
from sklearn_uff.app._analysis import analyze
from sklearn_uff.app._dataset import load_file
from sklearn_uff.app._options import Options, Reading
from sklearn_uff.app._report import render_report
from sklearn_uff.app._tables import table_files
from sklearn_uff.datasets import make_expression
from tests.memory import peak_megabytes

from .harness import print_table, race, run_parts, seconds

OFFLINE = ["--disable-background-networking", "--disable-component-update"]


def _times(n_features: int, folder: Path) -> dict[str, float]:
    values = make_expression(12, n_features, random_state=0).data.T.round(3)
    frame = pd.DataFrame(values).add_prefix("s")
    frame.index = [f"ENSG{i:011}" for i in range(n_features)]
    frame.rename_axis("gene").to_csv(folder / "in.csv")
    dataset = load_file(str(folder / "in.csv"), Reading(features="rows"))
    result, report = analyze(dataset, Options()), folder / "report.html"
    writing = race(
        lambda: report.write_text(render_report(result), "utf-8"),
        lambda: ["".join(text) for text in table_files(result).values()],
        budget=0,
        at_least=2,
    )
    times = dict(zip(["Report (s)", "Tables (s)"], writing, strict=True))
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        page = playwright.chromium.launch(
            executable_path=chromium, args=OFFLINE
        ).new_page()
        search = page.locator("#features [type=search]")
        sort = page.locator("#features th", has_text="Feature")
        return times | {
            "Size (MB)": report.stat().st_size / 1e6,
            "Open (s)": seconds(lambda: page.goto(report.as_uri())),
            "First search (s)": seconds(lambda: search.fill("123")),
            "Next search (s)": seconds(lambda: search.fill("1234")),
            "Sort by name (s)": seconds(sort.click),
        }


def _print_times(*sizes: int) -> None:
    with TemporaryDirectory() as folder:
        rows = {size: _times(size, Path(folder)) for size in sizes}
    print_table(
        ["Features", *rows[sizes[0]]], ([n, *row.values()] for n, row in rows.items())
    )


def usual() -> None:
    """Reports on 12 samples, up to a whole transcriptome."""
    _print_times(6_000, 60_000)


def tenfold() -> None:
    """The same at ten times the size."""
    _print_times(600_000)


def explanation() -> None:
    """``explain_outliers`` on ten of many sparse cells, with 20,000 genes."""

    def row(n_cells: int) -> list[object]:
        rng, length = np.random.default_rng(0), 500
        columns = 40 * np.arange(length) + rng.integers(40, size=(n_cells, length))
        X = sparse.csr_array(
            (rng.random(columns.size), columns.ravel(), length * np.arange(n_cells + 1))
        )

        def explain() -> None:
            explain_outliers(X, np.arange(10))

        return [n_cells, seconds(explain), peak_megabytes(explain)]

    print_table(["Cells", "Seconds", "Peak MB"], map(row, [5_000, 50_000]))


if __name__ == "__main__":
    run_parts(usual, tenfold, explanation, peers=["pandas", "matplotlib", "playwright"])
