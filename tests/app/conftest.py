import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from sklearn_uff.app import _report
from sklearn_uff.app.cli import main
from sklearn_uff.datasets import make_expression
from tests.app.pages import open_page, serving

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def frame():
    """Log intensities of 60 genes (rows) in 12 samples."""
    data = make_expression(12, 60, n_markers=4, random_state=0).data.T.round(3)
    names = pd.Index([f"g{i}" for i in range(60)], name="gene")
    return pd.DataFrame(data, names, [f"s{i}" for i in range(12)])


@pytest.fixture
def no_figures(monkeypatch):
    """Leave the figures out of reports, where they are not what is tested."""
    monkeypatch.setattr(_report, "draw_figures", lambda run: {})


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    """``analyze(frame, *flags)`` runs the command, into ``out`` in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(frame, *flags):
        frame.to_csv("in.csv")
        return main(["analyze", "in.csv", "--features", "rows", "-o", "out", *flags])

    return run


@pytest.fixture(scope="session")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def server():
    """``sklearn-uff serve``, for uploads of up to 1 MB."""
    with serving("--max-upload", "1") as running:
        yield running


@pytest.fixture
def page(browser, server):
    with open_page(browser, server.url) as opened:
        yield opened
