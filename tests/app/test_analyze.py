"""What ``analyze`` finds and writes."""

import csv
import html
import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import mmread

from sklearn_uff import UDOOutlierDetector, UFFSelector
from sklearn_uff.app._describe import depth_dependence, profile
from sklearn_uff.app._tables import text_cell
from sklearn_uff.app.cli import main
from sklearn_uff.io import read_matrix
from tests.real_data import SCALES

quick = pytest.mark.usefixtures("no_figures")


def table(name):
    return pd.read_csv(f"out/{name}.tsv", sep="\t", index_col=0)


def report():
    return Path("out/report.html").read_text(encoding="utf-8")


def part(name):
    """Return the text of the report's element with this id, or None."""
    found = re.search(rf'<(\w+)[^>]* id="{name}"[^>]*>(.*?)</\1>', report(), re.S)
    return found and html.unescape(re.sub("<[^>]*>", "", found[2]))


def repeat():
    """Run the report's Python, and compare what it finds with the tables."""
    found = {}
    exec(part("code"), found)
    features, samples = table("features"), table("samples")
    features.index = features.index.astype(str)
    assert set(found["selected"]) == set(features.index[features["selected"]])
    assert_allclose(
        features["score"][found["names"]], found["selector"].scores_, atol=1e-12
    )
    assert_array_equal(samples["flagged"], found["flagged"])
    return found


@quick
def test_tables_hold_what_the_estimators_find(analyze, frame):
    assert analyze(frame) == 0
    X = frame.to_numpy().T
    selector = UFFSelector().fit(X)
    features, samples = table("features"), table("samples")
    assert_array_equal(features["rank"], np.arange(60) + 1)
    assert_allclose(features["score"][frame.index], selector.scores_)
    assert_allclose(
        samples["outlier_degree"], UDOOutlierDetector().fit(X).outlier_degree_
    )
    assert_allclose(samples["total"], frame.sum())
    best = features.index[: selector.support_.sum()]
    assert table("reduced").equals(frame.loc[best])
    assert_array_equal(
        read_matrix("out/reduced.tsv", features="rows").feature_names, best
    )


def test_every_option_at_once_is_stated_and_repeatable(analyze, frame):
    frame = 2**frame
    frame.iloc[0, 2:] = frame.iloc[5:9, 3] = np.nan
    frame.insert(0, "symbol", frame.index.str.upper())
    Path("y.csv").write_text(
        "id,group\n" + "".join(f"s{i},{'ab'[i % 2]}\n" for i in range(12))
    )
    sets = np.array_split(frame["symbol"].to_numpy(), 4)
    Path("sets.gmt").write_text(
        "".join(f"set{i}\tna\t" + "\t".join(s) + "\n" for i, s in enumerate(sets))
    )
    flags = (
        "--log --floor 1 --max-missing 0.5 --select 8 --labels y.csv --clusters 3 "
        "--gmt sets.gmt --gene-column symbol --stability --repeats 2 --jobs 1 --seed 3"
    )
    assert analyze(frame, *flags.split()) == 0

    found, features = repeat(), table("features")
    assert len(features) == 60
    assert (features.index[-1], features["group"].iloc[-1]) == ("g0", "set aside")
    assert_allclose(
        features["stability"][found["names"]], found["stability"].stability_scores_
    )
    assert_array_equal(table("samples")["cluster"], found["clusters"])
    assert_allclose(table("enrichment")["p_value"], found["enrichment"]["p_value"])
    assert f"{found['on_selected']:.2f}" in part("agreement")
    assert len(table("stability")) == 12
    for words in "Took log2", "Set aside 1 of", "Filled 4 gaps", "4 gene sets":
        assert words in part("steps")
    assert report().count("<img") == 10


@quick
@pytest.mark.parametrize("imputer", ["lls", "bpca", "weighted_average", "low_value"])
def test_imputers_are_repeatable(analyze, frame, imputer):
    frame.iloc[3:6, 1] = np.nan
    assert analyze(frame, "--imputer", imputer, "--components", "3") == 0
    assert np.isfinite(repeat()["X"]).all()


@quick
@pytest.mark.parametrize("flags", [[], ["--log"]])
def test_default_imputer_suits_the_scale(analyze, frame, flags):
    frame = 2**frame
    frame.iloc[0] *= 1000  # on a linear scale, no feature is near this one
    hidden, frame.iloc[0, 0] = frame.iloc[0, 0], np.nan
    assert analyze(frame, *flags) == 0
    assert ("nearest features" in part("steps")) == bool(flags)
    assert flags or 0.2 < repeat()["X"][0, 0] / hidden < 5


def test_names_stay_text(analyze, frame):
    names = ["<script>alert(1)</script>", "=1+1", "$\\frac{$", '@a"b', "基因\x01"]
    frame.index = [*names, *frame.index[5:]]
    frame.columns = [*names, *frame.columns[5:]]
    frame.iloc[:5, :5] += 30 * np.eye(5)
    assert analyze(frame, "--select", "10") == 0

    guarded = {names[0], "'=1+1", names[2], "'@a\"b", names[4]}
    for cells in (
        table("features").index,
        table("samples").index,
        *table("reduced").axes,
    ):
        assert guarded <= set(cells)
    assert "<script" not in report()
    assert all(name in part("features") and name in part("samples") for name in names)
    sources = re.findall(r'(?:src|href)="([^"]*)"', report())
    assert all(source.startswith("data:image/svg+xml") for source in sources)
    svgs = [ElementTree.fromstring(b64decode(s.partition(",")[2])) for s in sources]
    assert {"=1+1", "$\\frac{$"} <= set(svgs[-1].itertext())
    assert not any(node.tag.endswith("script") for svg in svgs for node in svg.iter())


@given(st.text('=+-@ \t\n"1a.', max_size=6))
def test_no_cell_is_a_formula(text):
    (cell,) = next(csv.reader([text_cell(text)], delimiter="\t")) or [""]
    assert cell.removeprefix("'") == text
    if cell.lstrip().startswith(tuple("=+-@")):
        assert re.fullmatch(r"\s*[-+][\d.]*\s*", cell)


@quick
def test_dim_and_half_empty_samples_are_pointed_out(analyze, frame, capsys):
    frame = 2**frame
    frame["s3"] /= 10
    frame.iloc[::2, 7] = np.nan
    assert analyze(frame) == 0
    assert table("samples")["missing_rate"]["s7"] == 0.5
    rows = {
        row.split()[0]: row
        for row in re.sub("<[^>]*>", " ", report()).split("\n")
        if row.strip()
    }
    assert "dim" in rows["s3"]
    assert "many gaps" in rows["s7"]
    printed = capsys.readouterr()
    assert re.search(r"\(dim\). Found .*s3.*\n.*missing rate.*Found 1: s7", printed.err)
    assert "Gaps filled: 30, by weighted_average" in printed.out


@quick
@pytest.mark.parametrize(
    ("linear", "flags", "verdict"),
    [
        (True, [], True),
        (True, ["--log"], False),
        (True, ["--scale", "log"], False),
        (False, [], False),
        (False, ["--scale", "linear"], True),
    ],
)
def test_verdict_is_for_linear_data_only(analyze, frame, linear, flags, verdict):
    assert analyze(2**frame if linear else frame, *flags) == 0
    assert re.match(r"Applicability is \d\.\d\d", part("applicability"))
    assert ("under 0.8" in part("applicability")) == verdict
    assert part("depth") is None


@pytest.mark.parametrize("name", SCALES)
def test_scale_of_real_matrices(load_matrix, name):
    expected = {"ratio": "linear", "log": "unknown", "standardised": "unknown"}
    scale = SCALES[name]
    assert profile(load_matrix(name).X).scale == expected.get(scale, scale)
    assert profile(load_matrix(name, log=True).X).scale == "unknown"


@quick
def test_report_says_how_far_counts_follow_depth(analyze, frame):
    rng = np.random.default_rng(0)
    means = np.geomspace(1, 300, 60)[:, None] * np.geomspace(0.2, 5, 12)
    frame[:] = rng.poisson(means)
    shares = []
    for flags in [], ["--cpm", "--overwrite"]:
        assert analyze(frame, "--select", "0.5", *flags) == 0
        shares.append(int(re.search(r"explains (\d+)%", part("depth"))[1]))
        assert ("run it again on counts per million" in part("depth")) == (not flags)
        repeat()
    assert shares[0] > 80 > 30 > shares[1]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_depth_share_is_the_mean_squared_correlation(container):
    X = np.random.default_rng(0).poisson(2.0, (9, 6)).astype(float)
    X[:, 5] = 0.1
    depth = X.sum(axis=1)
    squares = np.corrcoef(depth, X[:, :5].T)[0, 1:] ** 2
    found = depth_dependence(container(X), np.arange(6) < 2, depth)
    assert_allclose(found, [squares[:2].mean(), squares[2:].mean(), 1 / 8])


def test_sparse_h5ad_gives_a_sparse_reduced_matrix(tmp_path, monkeypatch):
    from anndata import AnnData

    monkeypatch.chdir(tmp_path)
    counts = np.random.default_rng(0).poisson(0.5, (15, 40)).astype(np.float32)
    AnnData(sparse.csr_matrix(counts)).write_h5ad("in.h5ad")
    flags = "--log --select 6 --stability --repeats 2 --jobs 1"
    assert main(["analyze", "in.h5ad", "-o", "out", *flags.split()]) == 0
    best = table("features").index[:6]
    reduced = mmread("out/reduced.mtx").toarray()
    assert_allclose(reduced, np.log2(counts[:, best].T + 1), rtol=1e-6)
    assert sparse.issparse(repeat()["X"])


def test_smallest_matrix(analyze, frame):
    assert analyze(frame.iloc[:2, :3]) == 0
    assert part("n-selected") == "1"


@quick
@pytest.mark.parametrize(
    ("name", "flags", "shape"),
    [
        ("GSE285754_series_matrix.txt.gz", "", (18, 757)),
        ("gse201926_raw_counts.tsv.gz", "--features rows --cpm", (12, 39376)),
        ("Leukemia_hgu95av2.gct", "--labels {}/Leukemia.cls", (48, 12564)),
        ("spellman.cdt", "", None),
        ("cyano.txt", "--features rows", None),
        ("featureCounts.txt", "--log", (6, 1378)),
        ("proteinGroups.txt.gz", "--log --imputer low_value", (27, 1115)),
        (
            "GastricCancer_NMR.xlsx",
            "--features columns --label-column Class",
            (140, 149),
        ),
        ("10x_v3_filtered_feature_bc_matrix", "--cpm --clusters 2", (1107, 507)),
        ("10x_pbmc68k_reduced.h5ad", "--layer raw --clusters 3", (700, 765)),
    ],
)
def test_real_files(data_folder, tmp_path, monkeypatch, name, flags, shape):
    monkeypatch.chdir(tmp_path)
    files = data_folder / "files"
    flags = [flag.format(files) for flag in flags.split()]
    assert main(["analyze", str(files / name), "-o", "out", *flags]) == 0
    found = len(table("samples")), len(table("features"))
    assert found == repeat()["X"].shape == (shape or found)


@quick
def test_the_report_names_the_columns_that_were_set_aside(analyze, frame):
    analyze(frame.rename(columns={"s11": "Total"}))
    assert len(table("samples")) == 11
    assert "annotations, not values: Total." in report()
