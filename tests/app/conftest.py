import pandas as pd
import pytest

from sklearn_uff.app import _report
from sklearn_uff.app.cli import main
from sklearn_uff.datasets import make_expression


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
