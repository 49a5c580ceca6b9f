"""Each option of the analysis, as a user waits for it.

Run ``python -m benchmarks.options [command] [page]``. The page needs Chromium.
"""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, expect, sync_playwright

from sklearn_uff.app._options import OPTIONS
from sklearn_uff.datasets import make_expression
from tests.app import pages

from .command_line import COMMAND, run
from .harness import print_table, run_parts, seconds
from .report import OFFLINE

#: Each flag with its value: None for a switch, and a Path for a file.
Flags = dict[str, str | Path | None]

SHAPES = (64, 4000), (64, 40_000), (2500, 45)
_OPTIONS = {option.flag: option for option in OPTIONS}
_LABELS = {"--labels": Path("samples.csv"), "--label-column": "class"}
CASES: dict[str, tuple[str, Flags]] = {
    "Intensities": ("intensities", {}),
    "Counts": ("counts", {}),
    "`--paper`": ("intensities", {"--paper": None}),
    "5% gaps": ("gaps", {}),
    "and `--imputer lls`": ("gaps", {"--imputer": "lls"}),
    "`--batch-column`": ("intensities", _LABELS | {"--batch-column": "batch"}),
    "`--sam`": ("intensities", _LABELS | {"--sam": None}),
    "`--clusters auto`": ("intensities", {"--clusters": "auto"}),
    "`--gmt`": ("intensities", {"--gmt": Path("sets.gmt")}),
    "`--stability`": ("intensities", {"--stability": None}),
}


def _write_study(folder: Path, n_samples: int, n_features: int) -> None:
    """Write a table of each kind, a sample sheet and 1000 gene sets."""
    study = make_expression(n_samples, n_features, missing_rate=0.05, random_state=7)
    rng = np.random.default_rng(0)
    genes = np.char.mod("G%d", range(n_features))
    samples = np.char.mod("S%d", range(n_samples))
    tables = {
        "intensities": (2**study.complete).round(2),
        "gaps": (2**study.data).round(2),
        "counts": rng.poisson(2 ** (study.complete - 5)),
    }
    for name, values in tables.items():
        table = pd.DataFrame(values.T, genes, samples)
        table.to_csv(folder / f"{name}.csv", index_label="gene")
    sheet = {"class": study.target, "batch": rng.integers(3, size=n_samples)}
    pd.DataFrame(sheet, samples).to_csv(folder / "samples.csv", index_label="sample")
    sets = ["\t".join([f"set{i}", "", *rng.choice(genes, 30)]) for i in range(1000)]
    (folder / "sets.gmt").write_text("\n".join(sets))


def _sweep(time_one: Callable[[Path, Flags], float]) -> None:
    with TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(at)) for at in range(len(SHAPES))]
        for folder, shape in zip(folders, SHAPES, strict=True):
            folder.mkdir()
            _write_study(folder, *shape)

        def rows() -> Iterator[list[object]]:
            for name, (table, flags) in CASES.items():
                tables = (folder / f"{table}.csv" for folder in folders)
                yield [name, *(time_one(path, flags) for path in tables)]

        print_table(["Seconds", *(f"{n} x {p}" for n, p in SHAPES)], rows())


def _time_command(table: Path, flags: Flags) -> float:
    words = ["analyze", table, "--features", "rows", "-o", table.parent / "out"]
    for flag, value in flags.items():
        given = table.parent / value if isinstance(value, Path) else value
        words += [flag] if given is None else [flag, given]
    return seconds(partial(run, *COMMAND, *words, "--overwrite"))


def command() -> None:
    """Time ``sklearn-uff analyze``, from its start to its exit."""
    _sweep(_time_command)


def _time_page(browser: Browser, url: str, table: Path, flags: Flags) -> float:
    with pages.open_page(browser, url) as page:
        page.set_input_files("#matrix", table)
        expect(page.locator("#message")).to_contain_text(table.name)
        pages.field(page, "Features are in").select_option("rows")
        for flag, value in flags.items():
            option = _OPTIONS[flag]
            if value is None:
                pages.field(page, option.label).check()
            elif isinstance(value, Path):
                content = (table.parent / value).read_bytes()
                pages.attach(page, option.label, value.name, content)
            elif option.choices:
                pages.field(page, option.label).select_option(value)
            else:
                pages.fill(page, option.label, value)
        expect(page.locator("#run")).to_be_enabled()

        def analyze() -> None:
            page.click("#run")
            pages.report_in(page).locator("#n-selected").wait_for(timeout=300_000)

        return seconds(analyze)


def page() -> None:
    """Time the page, from the click on Analyze to the report."""
    expect.set_options(timeout=60_000)
    with pages.serving() as server, sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        _sweep(partial(_time_page, browser, server.url))


if __name__ == "__main__":
    run_parts(command, page)
