"""What ``analyze`` finds and writes, and the script that repeats it."""

import re
import runpy
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import mmread

from sklearn_uff import (
    BPCAImputer,
    FeatureKNNImputer,
    UDOOutlierDetector,
    UFFSelector,
    WeightedAverageImputer,
    make_preparation,
)
from sklearn_uff.app._folder import SCRIPT
from sklearn_uff.app._markers import cluster_markers
from sklearn_uff.app._profile import depth_dependence
from sklearn_uff.app.cli import main
from sklearn_uff.datasets import make_expression

pytestmark = pytest.mark.usefixtures("no_figures")

RNG = np.random.default_rng
#: From log intensities to values of each kind, and the words that announce it.
KINDS = {
    "counts": (lambda X: RNG(0).poisson(2 ** (X - 3)), "counts of bulk"),
    "cells": (lambda X: RNG(0).poisson(X / 30), "counts of single cells"),
    "intensities": (lambda X: 100 * 2**X, "intensities"),
    "logs": (lambda X: X, "logarithms"),
    "proportions": (lambda X: X / 20, "proportions"),
}


def table(name):
    return pd.read_csv(f"out/{name}.tsv", sep="\t", index_col=0, dtype={0: str})


def repeat():
    """Run the saved script, and compare what it writes with the tables."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        variables = runpy.run_path(f"out/{SCRIPT}")  # the command has given them
    features = table("features")
    written = Path("selected_features.txt").read_text("utf-8").splitlines()
    assert written == features.index[features["selected"]].tolist()
    names = variables["matrix"].feature_names[variables["columns"]]
    scores = variables["selector"].scores_
    assert_allclose(features["score"][names], scores, atol=1e-6 * abs(scores).max())
    return variables


def steps(variables):
    return [name for name, _ in variables["pipeline"].steps]


def write_sheet(**columns):
    sheet = pd.DataFrame({"sample": [f"s{i}" for i in range(12)], **columns})
    sheet.to_csv("sheet.csv", index=False)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_announced_and_prepared(analyze, frame, capsys, kind):
    convert, words = KINDS[kind]
    frame[:] = convert(frame.to_numpy())
    if kind not in ("counts", "cells"):
        frame.iloc[3:6, 1] = np.nan
    assert analyze(frame) == 0
    assert words in capsys.readouterr().out.splitlines()[1]

    X = frame.to_numpy().T
    prepared = make_preparation(X, kind=kind).fit_transform(X)
    assert_allclose(repeat()["X"], prepared)
    scores = UFFSelector(n_neighbors=5).fit(prepared).scores_
    assert_allclose(table("features")["score"].dropna(), np.sort(scores)[::-1])
    degrees = UDOOutlierDetector().fit(prepared).outlier_degree_
    assert_allclose(table("samples")["outlier_degree"], degrees)


def test_the_papers_analysis_scores_the_values_as_they_are(analyze, frame):
    frame = 2**frame
    assert analyze(frame, "--paper") == 0
    X = frame.to_numpy().T
    scores = UFFSelector(n_neighbors=None).fit(X).scores_
    assert_allclose(table("features")["score"][frame.index], scores)
    flagged = UDOOutlierDetector(n_std=1).fit_predict(X) == -1
    assert_array_equal(table("samples")["flagged"], flagged)
    assert_allclose(table("reduced"), frame.loc[table("reduced").index])
    assert steps(repeat()) == ["select"]
    assert "suits UFF" not in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--log", lambda X: np.log2(X + 1)),
        ("--log --floor 2", lambda X: np.log2(np.maximum(X, 2))),
        ("--log --pseudocount 5", lambda X: np.log2(X + 5)),
        ("--cpm", lambda X: np.log2(1e6 * X / X.sum(axis=1, keepdims=True) + 1)),
        ("--kind logs", lambda X: X),
        ("--scale log", lambda X: X),
    ],
)
def test_preparing_flags_win(analyze, frame, flags, expected):
    frame[:] = RNG(0).poisson(2 ** (frame - 3)) + 3
    frame.iloc[0, :2] = 0, 1
    assert analyze(frame, *flags.split()) == 0
    assert_allclose(repeat()["X"], expected(frame.to_numpy().T))


def test_an_unclear_kind_names_the_flag(analyze, frame, capsys):
    frame[:] = RNG(0).lognormal(0, 0.2, frame.shape)
    assert analyze(frame) == 0
    printed = capsys.readouterr()
    assert "not certain" in printed.out.splitlines()[1]
    assert "--kind" in printed.err
    assert analyze(frame, "--kind", "intensities", "--overwrite") == 0
    assert "--kind" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "imputer"),
    [([], WeightedAverageImputer()), (["--log"], FeatureKNNImputer(algorithm="exact"))],
)
def test_the_papers_imputer_suits_the_scale(analyze, frame, flags, imputer):
    frame = 100 * 2**frame
    frame.iloc[3:6, 1] = np.nan
    assert analyze(frame, "--paper", *flags) == 0
    X = np.log2(frame.T) if flags else frame.T
    if "safeguards" in imputer.get_params():
        imputer.set_params(safeguards=False)
    assert_allclose(repeat()["X"], imputer.fit_transform(X))


def test_every_option_at_once_is_repeatable(analyze, frame):
    frame = 2**frame
    frame.iloc[0, 4:] = frame.iloc[5:9, 3] = np.nan
    frame.insert(0, "symbol", frame.index.str.upper())
    write_sheet(group=list("ab" * 6), run=list("xxyy" * 3))
    sets = np.array_split(frame["symbol"].to_numpy(), 4)
    Path("sets.gmt").write_text(
        "".join(f"set{i}\tna\t" + "\t".join(s) + "\n" for i, s in enumerate(sets))
    )
    flags = (
        "--log --floor 1 --max-missing 0.5 --select 8 --labels sheet.csv --clusters 3 "
        "--gmt sets.gmt --gene-column symbol --stability --repeats 2 --jobs 1 --seed 3 "
        "--batch-column run --exclude-samples s10 --sam --imputer lls"
    )
    assert analyze(frame, *flags.split()) == 0

    found, features = repeat(), table("features")
    assert steps(found) == ["filter", "log", "gaps", "impute", "batches", "select"]
    assert len(features) == 60
    assert features.index[-1] == "g0"
    assert "s10" not in table("samples").index
    stability = features["stability"][frame.index[1:]]
    assert_allclose(stability, found["stability"].stability_scores_)
    assert_array_equal(table("samples")["cluster"], found["clusters"] + 1)
    assert_allclose(table("enrichment")["p_value"], found["enrichment"]["p_value"])
    assert_allclose(table("sam")["q_value"][frame.index[1:]], found["q_values"])


@pytest.mark.parametrize("imputer", ["knn", "bpca", "weighted_average", "low_value"])
def test_imputers_are_repeatable(analyze, frame, imputer):
    frame.iloc[3:6, 1] = np.nan
    assert analyze(frame, "--imputer", imputer, "--components", "3") == 0
    assert np.isfinite(repeat()["X"]).all()


def test_names_cannot_become_code_in_the_script(analyze, frame):
    name = 'a\'"\\ """); raise SystemExit #é'
    frame.columns = [name, *frame.columns[1:]]
    assert analyze(frame, "--exclude-samples", name) == 0
    assert len(repeat()["X"]) == 11


def test_batches_are_centred_and_compared_with_the_labels(analyze, frame, capsys):
    frame.iloc[:20, 6:] += 5
    write_sheet(group=list("ab" * 6), run=list("x" * 6 + "y" * 6))
    flags = "--labels", "sheet.csv", "--batch-column", "run", "--overwrite"
    assert analyze(frame, *flags) == 0
    assert "coincide" not in capsys.readouterr().err
    X = repeat()["X"]
    assert_allclose(X[:6].mean(axis=0), X[6:].mean(axis=0))
    assert analyze(frame, *flags, "--label-column", "run") == 0
    assert re.search("coincide.*--batch-column", capsys.readouterr().err)


@pytest.mark.parametrize("effect", [0, 2])
def test_pairs_as_batches_give_a_verdict_only_on_a_real_effect(analyze, capsys, effect):
    rng = RNG(0)
    values = rng.normal(10, 1, (400, 6)).repeat(2, axis=1) + rng.normal(
        0, 0.5, (400, 12)
    )
    values[:30, ::2] += effect * np.tile([[1], [-1]], (15, 1))
    frame = pd.DataFrame(values).add_prefix("s").add_prefix("g", axis=0)
    write_sheet(group=list("ab" * 6), patient=np.arange(12) // 2)
    flags = "--labels sheet.csv --batch-column patient --sam --clusters auto"
    assert analyze(frame, *f"{flags} --stability --repeats 2 --jobs 1".split()) == 0
    printed = capsys.readouterr().out
    assert (
        ("no clusters" in printed) == ("does not replicate" in printed) == (not effect)
    )
    assert table("sam")["significant"].sum() == pytest.approx(15 * effect, rel=0.2)
    assert repeat()["stable"].sum() == table("features")["stable"].sum()


def test_a_sheet_of_batches_alone_gives_no_labels(analyze, frame, capsys):
    write_sheet(run=list("xy" * 6))
    assert analyze(frame, "--labels", "sheet.csv", "--batch-column", "run") == 0
    assert "coincide" not in capsys.readouterr().err
    assert {"label", "batch"}.intersection(table("samples")) == {"batch"}


@pytest.mark.parametrize("text", ["sample,group\n", ""])
def test_a_sample_that_is_left_out_needs_no_label(analyze, frame, text):
    groups = list("aab" * 4)
    lines = [f"s{i},{groups[i]}" for i in range(1, 12)] if text else groups
    Path("y.csv").write_text(text + "\n".join(lines))
    assert analyze(frame, "--labels", "y.csv", "--exclude-samples", "s0") == 0
    assert table("samples")["label"].tolist() == groups[1:] == list(repeat()["labels"])


def test_a_gene_map_leads_to_the_gene_sets(analyze, frame, capsys):
    Path("sets.gmt").write_text("low\tna\t" + "\t".join(f"G{i}x" for i in range(20)))
    assert analyze(frame, "--gmt", "sets.gmt") == 1
    assert re.search("--gene-column can .* --gene-map", capsys.readouterr().err)
    Path("map.tsv").write_text("".join(f"g{i}\tG{i}x\n" for i in range(50)))
    assert analyze(frame, "--gmt", "sets.gmt", "--gene-map", "map.tsv") == 0
    assert table("enrichment")["size"].tolist() == [20]
    assert repeat()["enrichment"].n_background == 50


def test_a_failure_to_converge_names_no_python_parameter(
    analyze, frame, capsys, monkeypatch
):
    monkeypatch.setitem(BPCAImputer.__init__.__kwdefaults__, "max_iter", 2)
    frame.iloc[::3, 0] = np.nan
    assert analyze(frame, "--imputer", "bpca") == 0
    notes = capsys.readouterr().err
    assert "did not settle" in notes
    assert "max_iter" not in notes


def test_sets_that_are_all_too_small_draw_a_warning(analyze, frame, capsys):
    Path("sets.gmt").write_text("few\tna\tg1\tg2\tg3\n")
    assert analyze(frame, "--gmt", "sets.gmt") == 0
    assert re.search("No gene set could be tested.* is 3", capsys.readouterr().err)


@pytest.mark.parametrize("scale", ["linear", "one negative cell", "logs", "counts"])
def test_a_dim_sample_is_flagged_on_any_scale(analyze, frame, capsys, scale):
    frame["s3"] -= 2.5
    if scale == "counts":
        frame[:] = RNG(0).poisson(2**frame)
        frame.iloc[0, 0] = 0
    elif scale != "logs":
        frame = 100 * 2**frame
        frame.iloc[0, 0] *= -0.01 if scale == "one negative cell" else 1
    assert analyze(frame) == 0
    assert table("samples")["flagged"]["s3"]
    assert re.findall(r"(s\d+) \([^)]*dim", capsys.readouterr().out) == ["s3"]


@pytest.mark.parametrize("kind", ["counts", "intensities"])
def test_a_few_high_features_do_not_set_the_level(analyze, frame, kind):
    frame[:] = KINDS[kind][0](frame.to_numpy())
    frame.iloc[:3, 1:] += 20 * frame.sum().max()  # as globin, which s0 is rid of
    assert analyze(frame, "--kind", kind) == 0
    samples = table("samples")
    assert abs(samples["level"]["s0"]) < 1
    assert "dim" not in str(samples["reason"]["s0"])


@pytest.mark.parametrize(("gap", "base"), [(np.nan, None), (0, None), (0, 2)])
def test_a_half_empty_sample_is_flagged(analyze, frame, capsys, gap, base):
    frame = 100 * base**frame if base else frame + 15
    frame.iloc[::2, 7] = gap
    assert analyze(frame) == 0
    assert re.search(r"s7 \(.*many gaps\)", capsys.readouterr().out)


def test_clusters_are_found_in_classes_and_not_in_noise(analyze, capsys):
    data = make_expression(24, 300, n_classes=2, random_state=0)
    frame = pd.DataFrame(data.data.T).add_prefix("s").add_prefix("g", axis=0)
    assert analyze(frame, "--clusters", "auto") == 0
    assert "Clusters: 2" in capsys.readouterr().out
    assert pd.crosstab(repeat()["clusters"], data.target).max(axis=1).sum() == 24

    frame[:] = RNG(0).normal(8, 1, frame.shape)
    flags = "--clusters auto --stability --repeats 2 --jobs 1 --overwrite"
    assert analyze(frame, *flags.split()) == 0
    printed = capsys.readouterr()
    assert "no clusters" in printed.out
    assert "does not replicate" in printed.out
    (warning,) = printed.err.splitlines()
    assert "does not replicate" in warning


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_cluster_markers_are_the_features_that_rise(container):
    X = RNG(0).poisson(2.0, (30, 40)).astype(float)
    clusters = np.arange(30) % 3 + 1
    X[clusters == 2, 7] += 9
    X[clusters == 2, 8] = 0
    markers = cluster_markers(container(X), clusters)[2]
    differences = X[clusters == 2].mean(axis=0) - X[clusters != 2].mean(axis=0)
    assert markers.columns[0] == 7
    assert markers.columns[markers.effects < 0][0] == 8
    assert_allclose(markers.effects, differences[markers.columns])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_depth_share_is_the_mean_squared_correlation(container):
    X = RNG(0).poisson(2.0, (9, 6)).astype(float)
    X[:, 5] = 0.1
    depth = X.sum(axis=1)
    squares = np.corrcoef(depth, X[:, :5].T)[0, 1:] ** 2
    found = depth_dependence(container(X), np.arange(6) < 2, depth)
    assert_allclose(found, [squares[:2].mean(), squares[2:].mean(), 1 / 8])


@pytest.mark.parametrize(
    "flags",
    [
        "--stability --repeats 2 --jobs 1",
        "--batch-column run --clusters auto --stability --repeats 2 --jobs 1",
    ],
)
def test_sparse_h5ad_stays_sparse(tmp_path, monkeypatch, capsys, flags):
    from anndata import AnnData

    monkeypatch.chdir(tmp_path)
    counts = RNG(0).poisson(0.7, (16, 40)).astype(np.float32)
    cells = AnnData(sparse.csr_matrix(counts))
    cells.obs["run"] = pd.Categorical(list("xy" * 8))
    cells.write_h5ad("in.h5ad")
    command = f"analyze in.h5ad -o out --log --select 6 {flags}"
    assert main([*command.split(), "--floor", "1"]) == 1
    assert "--floor needs a dense matrix" in capsys.readouterr().err
    assert main(command.split()) == 0
    best = table("features").index[:6].astype(int)
    reduced = mmread("out/reduced.mtx").toarray()
    assert_allclose(reduced, np.log2(counts[:, best].T + 1), rtol=1e-6)
    assert sparse.issparse(repeat()["X"])


def test_sparse_h5ad_is_clustered_within_its_batches(tmp_path, monkeypatch):
    from anndata import AnnData

    monkeypatch.chdir(tmp_path)
    means, types = np.full((40, 120), 0.7), np.arange(40) % 2
    means[types == 0, :10] = means[types == 1, 10:20] = 6
    means[20:, 20:50] = 9
    cells = AnnData(sparse.csr_matrix(RNG(0).poisson(means).astype(np.float32)))
    cells.obs["run"] = pd.Categorical(list("x" * 20 + "y" * 20))
    cells.write_h5ad("in.h5ad")
    command = "analyze in.h5ad -o out --batch-column run --clusters auto"
    assert main(command.split()) == 0
    assert pd.crosstab(repeat()["clusters"], types).max().tolist() == [20, 20]
    assert "in the 120 most variable" in Path("out/report.html").read_text("utf-8")


def test_reading_options_reach_the_reader_and_the_script(tmp_path, monkeypatch, frame):
    monkeypatch.chdir(tmp_path)
    frame.loc["Dose"] = np.arange(12)
    frame.insert(0, "mass", np.arange(61.0))
    frame.iloc[0, 1], frame.iloc[1, 2] = -999, -888
    Path("in.txt").write_text("Exported today\n" + frame.to_csv(sep="|"))
    flags = (
        "--features rows --separator | --header-rows 2 --names-column gene "
        "--annotation-rows Dose --annotation-columns mass --missing -999 --missing -888"
    )
    assert main(["analyze", "in.txt", "-o", "out", *flags.split()]) == 0
    data = repeat()["matrix"].data
    assert (data.shape, np.isnan(data).sum()) == ((12, 60), 2)


def test_smallest_matrix(analyze, frame):
    assert analyze(frame.iloc[:2, :3]) == 0
    assert table("features")["selected"].sum() == 1


@pytest.mark.parametrize(
    ("name", "flags", "shape"),
    [
        ("GSE285754_series_matrix.txt.gz", "", (18, 757)),
        ("gse201926_raw_counts.tsv.gz", "--features rows", (12, 39376)),
        ("Leukemia_hgu95av2.gct", "--labels {}/Leukemia.cls", (48, 12564)),
        ("spellman.cdt", "", None),
        ("cyano.txt", "--features rows", None),
        ("featureCounts.txt", "", (6, 1378)),
        (
            "GastricCancer_NMR.xlsx",
            "--features columns --label-column Class",
            (140, 149),
        ),
        ("10x_v3_filtered_feature_bc_matrix", "--clusters 2", (1107, 507)),
        ("10x_pbmc68k_reduced.h5ad", "--layer raw", (700, 765)),
    ],
)
def test_real_files(data_folder, tmp_path, monkeypatch, name, flags, shape):
    monkeypatch.chdir(tmp_path)
    files = data_folder / "files"
    flags = [flag.format(files) for flag in flags.split()]
    assert main(["analyze", str(files / name), "-o", "out", *flags]) == 0
    found = len(table("samples")), len(table("features"))
    assert found == repeat()["matrix"].data.shape == (shape or found)
    faint = table("samples").query("level < -1")  # as one of the leukaemias is
    assert not any("bright" in str(reason) for reason in faint["reason"])


def test_maxquant_with_no_option_finds_the_spiked_proteins(
    data_folder, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    path = data_folder / "files" / "proteinGroups.txt.gz"
    assert main(["analyze", str(path), "-o", "out"]) == 0
    assert re.search("decoy: 11, contaminant: 10", capsys.readouterr().out)
    matrix, features = repeat()["matrix"], table("features")
    headers = pd.Series(
        matrix.feature_annotations["Fasta headers"], matrix.feature_names
    )
    spiked = headers[features.index].str.contains("ups").to_numpy()
    assert spiked.sum() == 48
    assert spiked[:55].sum() >= 43
    assert features["selected"][spiked].sum() >= 44
    assert not features["selected"][features.index.str.startswith("REV_")].any()

    reduced = table("reduced").filter(features.index[spiked], axis=0)
    doses = reduced.columns.str.extract(r"(\d+)\s*amol")[0].astype(int).to_numpy()
    means = reduced.T.groupby(doses).mean()
    assert (means.iloc[0] > means.loc[5000]).sum() <= 1
