"""Reading files, beside the bare library call that would parse them.

Run ``python -m benchmarks.files [PART ...]``; see ``PARTS``.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import io, sparse

from sklearn_uff.io import read_matrix

from .harness import Job, print_environment, print_table, race


def table(
    folder: Path,
    n_rows: int = 55_000,
    n_columns: int = 200,
    *,
    counts: bool = False,
    gaps: float = 0.0,
    features: str = "rows",
) -> tuple[Job, Job]:
    """Write a TSV; return our call and the bare one."""
    rng = np.random.default_rng(0)
    pool = rng.lognormal(4, 2, size=10_000)
    cells = np.array(
        [f"{value:.{0 if counts else 4}f}" for value in pool], dtype=object
    )
    cells[: int(gaps * cells.size)] = "NA"
    path = folder / "table.tsv"
    with path.open("w") as file:
        print("id", *(f"C{at}" for at in range(n_columns)), sep="\t", file=file)
        for row in range(n_rows):
            print(
                f"R{row}", "\t".join(rng.choice(cells, n_columns)), sep="\t", file=file
            )
    return (
        partial(read_matrix, path, features=features),
        partial(pd.read_csv, path, sep="\t"),
    )


def maxquant(folder: Path, n_rows: int = 8000, n_runs: int = 100) -> tuple[Job, Job]:
    """Write protein groups with five columns for each run, of which one is read."""
    rng = np.random.default_rng(0)
    names = [f"P{row}" for row in range(n_rows)]
    columns: dict[str, object] = {"Protein IDs": names, "Gene names": names}
    for run in range(n_runs):
        seen = rng.random(n_rows) < 0.7
        columns[f"Peptides {run}"] = seen * rng.integers(1, 30, n_rows)
        columns[f"Identification type {run}"] = np.where(seen, "By MS/MS", "")
        columns[f"MS/MS count {run}"] = seen * rng.integers(1, 90, n_rows)
        for quantity in ("Intensity", "LFQ intensity"):
            columns[f"{quantity} {run}"] = seen * rng.integers(1e5, 1e10, n_rows)
    path = folder / "proteinGroups.txt"
    pd.DataFrame(columns).to_csv(path, sep="\t", index=False)
    return partial(read_matrix, path), partial(pd.read_csv, path, sep="\t")


def workbook(folder: Path) -> tuple[Job, Job]:
    """Write a 5000 x 40 workbook; return our call and ``read_excel``."""
    path = folder / "table.xlsx"
    pd.DataFrame(np.random.default_rng(0).random((5000, 40))).to_excel(path)
    return (
        partial(read_matrix, path, features="rows"),
        partial(pd.read_excel, path, engine="calamine"),
    )


def tenx(folder: Path) -> tuple[Job, Job]:
    """Write a 10x folder of 10000 cells x 20000 genes; return our call and SciPy's."""
    rng = np.random.default_rng(0)
    cells = np.repeat(np.arange(10_000), 500)
    genes = np.tile(np.arange(500) * 40, 10_000) + rng.integers(40, size=cells.size)
    counts = sparse.coo_array((rng.geometric(0.4, cells.size), (genes, cells)))
    io.mmwrite(folder / "matrix.mtx", counts)
    for name, size in zip(["features", "barcodes"], counts.shape, strict=True):
        (folder / f"{name}.tsv").write_text("".join(f"N{at}\n" for at in range(size)))

    def bare() -> object:
        names = [pd.read_csv(path, header=None) for path in folder.glob("*.tsv")]
        return io.mmread(folder / "matrix.mtx").T.tocsr().astype(np.float64), names

    return partial(read_matrix, folder), bare


PARTS: dict[str, Callable[[Path], tuple[Job, Job]]] = {
    "tsv": table,
    "gaps": partial(table, gaps=0.05),
    "counts": partial(table, counts=True),
    "narrow": partial(table, n_columns=12),
    "wide": partial(table, n_rows=100, n_columns=20_000, features="columns"),
    "small": partial(table, n_rows=2000, n_columns=60),
    "maxquant": maxquant,
    "xlsx": workbook,
    "10x": tenx,
    "large": partial(table, n_rows=550_000),
}


def measure(part: str) -> list[object]:
    """Return one row of the table."""
    with TemporaryDirectory() as folder:
        ours, bare = race(
            *PARTS[part](Path(folder)), budget=1, at_least=3 - 2 * (part == "large")
        )
    return [part, ours, bare, ours / bare]


if __name__ == "__main__":
    print_environment("pandas")
    header = ["Part", "`read_matrix` (s)", "Bare call (s)", "Ratio"]
    print_table(header, map(measure, sys.argv[1:] or PARTS))
