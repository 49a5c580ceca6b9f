"""The result tables, as programs and spreadsheets read them."""

import codecs
import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sklearn_uff.app._tables import tsv_text
from sklearn_uff.io import read_matrix

pytestmark = pytest.mark.usefixtures("no_figures")


@given(st.text('=+-@ \t\r\n"1a.', max_size=6))
@example("a\r=1")
def test_no_cell_is_a_formula(text):
    written = "".join(tsv_text({"name": np.array([text], object), "n": np.ones(1)}))
    _, (cell, _) = csv.reader(io.StringIO(written, newline=""), delimiter="\t")
    assert cell.removeprefix("'") == text.replace("\r", "\n")
    if cell.lstrip().startswith(tuple("=+-@")):
        assert re.fullmatch(r"\s*[-+][\d.]*\s*", cell)


def test_numbers_have_twelve_digits_and_gaps_none():
    table = {"x": np.array([1 / 3, np.nan, 2]), "ok": np.array([True, False, True])}
    assert "".join(tsv_text(table)) == "x\tok\n0.333333333333\tTrue\n\tFalse\n2\tTrue\n"


def test_released_columns_come_first_in_plain_ascii(analyze, frame):
    assert analyze(frame) == 0
    starts = {
        "features": "feature rank score selected group missing_rate",
        "samples": "sample outlier_rank outlier_degree flagged total missing_rate",
        "reduced": "feature s0 s1",
    }
    for name, titles in starts.items():
        text = Path(f"out/{name}.tsv").read_text("ascii")
        assert text.startswith(titles.replace(" ", "\t"))


def test_excel_gets_accents_and_no_formulas(analyze, frame):
    names = ["Müller", "=1+1", '@a"b']
    frame.index = [*names, *frame.index[3:]]
    frame.columns = [*names, *frame.columns[3:]]
    assert analyze(frame, "--select", "60") == 0
    guarded = {"Müller", "'=1+1", "'@a\"b"}
    for name in "features", "samples", "reduced":
        path = Path(f"out/{name}.tsv")
        assert path.read_bytes().startswith(codecs.BOM_UTF8)
        table = pd.read_csv(path, sep="\t", index_col=0)
        assert table.index.name in ("feature", "sample")
        assert guarded < set(table.index)
    again = read_matrix("out/reduced.tsv", features="rows")
    assert again.sample_names.tolist() == frame.columns.tolist()
