"""The report in Chromium, used as a biologist would use it."""

import re
from base64 import b64decode
from contextlib import chdir, contextmanager
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from playwright.sync_api import expect

from sklearn_uff.app._folder import SCRIPT
from sklearn_uff.app.cli import main

SAMPLES = [f"{group}_rep{i}" for group in ("WT", "KO") for i in range(1, 9)]
PATHS = [f"results/star/{name}.Aligned.sortedByCoord.out.bam" for name in SAMPLES]
DIM, ODD = PATHS[3], PATHS[12]
quick = pytest.mark.usefixtures("no_figures")


def write_sets(sets):
    lines = ("\t".join([name, "na", *genes]) + "\n" for name, genes in sets.items())
    Path("sets.gmt").write_text("".join(lines))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Intensities in two classes, with a dim sample, an odd one and a negative cell."""
    rng = np.random.default_rng(0)
    logs = rng.normal(10, 1, (400, 1)) + rng.normal(0, 0.3, (400, 16))
    logs[:30, 8:] += 3
    logs[30:60, :8] += 3
    logs[:, 3] -= 3
    logs[100:112, 12] += 8
    genes = np.array([f"GENE{i}" for i in range(400)], dtype=object)
    genes[[0, 1, 399]] = "MYCN", "Sénateur", "MYC"
    frame = pd.DataFrame(2**logs, [f"{i}_at" for i in range(400)], PATHS)
    frame.iloc[200, 0] = -1
    frame.insert(0, "symbol", genes)
    with chdir(folder := tmp_path_factory.mktemp("study")):
        frame.rename_axis("probe").to_csv("in.csv")
        labels = pd.Series([name[:2] for name in SAMPLES], PATHS, name="group")
        labels.rename_axis("sample").to_csv("labels.csv")
        others = {f"set_{i}": genes[120 + i : 130 + i] for i in range(150)}
        write_sets(
            {"HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION": genes[2:60], **others}
        )
        flags = (
            "--gene-column symbol --labels labels.csv --sam --clusters 2 --gmt sets.gmt"
        )
        flags += " --stability --repeats 2 --jobs 1 --features rows -o out"
        assert main(["analyze", "in.csv", *flags.split()]) == 0
    return SimpleNamespace(folder=folder / "out", genes=genes)


@contextmanager
def tab(browser):
    """Yield a function that opens a report, which must load and raise nothing."""
    page, surprises = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("request", lambda request: surprises.append(request.url))
    page.on("dialog", lambda dialog: surprises.append(dialog.message))
    page.on("pageerror", lambda error: surprises.append(error.message))
    page.on("console", lambda message: surprises.append(message.text))

    def open_report(folder="out"):
        page.goto(Path(folder, "report.html").resolve().as_uri())
        return page

    yield open_report
    page.close()
    assert [text for text in surprises if not text.endswith("/report.html")] == []


@pytest.fixture
def visit(browser):
    with tab(browser) as open_report:
        yield open_report


@pytest.fixture(scope="module")
def page(browser, study):
    """The study's report, shared by the tests that leave its tables as they are."""
    with tab(browser) as open_report:
        yield open_report(study.folder)


def shown(page, name):
    """Return the rows that a table shows."""
    titles, *rows = page.locator(f"#{name} tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return pd.DataFrame(rows, columns=titles)


def find(page, name, query):
    page.fill(f"#{name} [type=search]", query)
    return shown(page, name)


def text(page, selector):
    return " ".join(page.inner_text(selector).split())


def tsv(folder, name):
    return pd.read_csv(Path(folder, f"{name}.tsv"), sep="\t", index_col=0)


def figure_texts(page, name):
    source = page.get_attribute(f"#{name} img", "src")
    return set(ElementTree.fromstring(b64decode(source.partition(",")[2])).itertext())


def test_first_lines_say_what_was_found_and_done(page):
    first = text(page, "#preparation")
    assert re.match("The values were taken as intensities.*, because", first)
    assert re.search("Took log2.*Aligned the samples' levels", first)
    assert "suits UFF" not in text(page, "body")
    for term in "UFF", "UDO", "SVD", "SAM", "FDR":
        assert f"({term})" in text(page, "body")


def test_where_is_my_gene(visit, study):
    page = visit(study.folder)
    rows = find(page, "features", "myc")
    assert rows[["Gene", "Status"]].to_numpy().tolist() == [
        ["MYC", "not selected"],
        ["MYCN", "selected"],
    ]
    assert text(page, "#features output") == "2 of 400 rows match; showing 2."
    assert find(page, "features", "399_at")["Gene"].tolist() == ["MYC"]
    assert find(page, "features", "SENATEUR")["Gene"].tolist() == ["Sénateur"]
    for several in "GENE398, GENE397", "GENE398 GENE397":
        assert set(find(page, "features", several)["Gene"]) == {"GENE397", "GENE398"}
    for nothing in "sel", ".*", "(":
        assert find(page, "features", nothing).empty

    find(page, "features", "")
    page.check("#features [type=checkbox]")
    features = tsv(study.folder, "features")
    selected = features.index[features["selected"]].tolist()
    assert shown(page, "features")["Feature"].tolist() == selected
    assert page.locator("#features .marked").count() == len(selected)


def test_tables_sort_by_number_and_by_name(visit, study):
    page = visit(study.folder)
    page.click("#features th:has-text('Score')")
    scores = shown(page, "features")["Score"].astype(float)
    lowest = np.sort(tsv(study.folder, "features")["score"])[: len(scores)]
    np.testing.assert_allclose(scores, lowest, rtol=0.01)
    page.click("#features th:has-text('Score')")
    assert shown(page, "features")["Rank"][0] == "1"
    page.click("#features th:has-text('Feature')")
    assert shown(page, "features")["Feature"].tolist() == [
        f"{i}_at" for i in range(100)
    ]
    assert find(page, "samples", "WT_rep7")["Sample"].tolist() == [PATHS[6]]


def test_why_is_this_sample_flagged(page, study):
    lines = {
        line.split()[0]: line for line in page.locator("#flagged li").all_inner_texts()
    }
    assert lines.keys() == {DIM, ODD}
    assert re.search(r"is dim: it has 0\.1\d times", lines[DIM])
    assert "unlike the other samples" in lines[ODD]
    samples = tsv(study.folder, "samples")
    assert samples["reason"].dropna().to_dict() == {DIM: "dim", ODD: "pattern"}
    higher = samples["higher_features"][ODD]
    assert set(higher.split(", ")) < set(study.genes[100:112])
    assert f"Higher: {higher}." in lines[ODD]


def test_what_are_my_groups(page):
    for group, genes in ("WT", range(30, 60)), ("KO", range(30)):
        cluster = page.locator("#groups section", has_text=f"{group} (8)")
        assert cluster.locator("h3").inner_text().endswith(": 8 samples")
        _, markers, members = cluster.locator("dd").all_inner_texts()
        assert members.split(", ") == [path for path in PATHS if group in path]
        numbers = re.findall(r"GENE(\d+)", markers.partition("Lower")[0])
        assert len(numbers) >= 8
        assert set(map(int, numbers)) < set(genes)


def test_sam_has_a_table_and_a_volcano(page):
    assert "the mean in WT minus the mean in KO" in text(page, "#significant")
    row = shown(page, "sam").set_index("Gene").loc["MYCN"]
    assert row["Significant"] == "yes"
    assert -3.5 < float(row["Difference"]) < -2.5
    assert "Mean in WT minus mean in KO" in figure_texts(page, "volcano")


def test_which_sets_are_enriched(visit, study):
    page = visit(study.folder)
    page.click("#gene-sets .more")
    rows = shown(page, "gene-sets")
    assert rows["Enriched"].tolist() == ["yes"] + ["no"] * 150
    assert page.locator("#gene-sets .marked").count() == 1
    expect(page.locator("#gene-sets .more")).to_be_hidden()
    assert rows["Selected genes"][0] == tsv(study.folder, "enrichment")["genes"].iloc[0]
    assert rows["Selected genes"][0].count(",") > 30
    is_cut = "cells => cells.some(cell => cell.scrollWidth > cell.clientWidth)"
    assert not page.locator("td").evaluate_all(is_cut)


def test_methods_name_each_step_and_the_script(page, study):
    methods = text(page, "#steps")
    for words in (
        f"Selected the {text(page, '#n-selected')} with a score over 1 SD",
        "2 clusters by k-means",
        "Compared the 2 labels",
        "151 gene sets of sets.gmt",
        "the 217 scored genes that are in any set",
        "30 random splits",
    ):
        assert words in methods
    assert "The list replicates" in text(page, "#replication")
    assert page.text_content("#code") == (study.folder / SCRIPT).read_text("utf-8")


def test_long_names_stay_apart_in_figures(page):
    for name in "outliers", "heatmap":
        assert figure_texts(page, name) >= {f"…{sample}…" for sample in SAMPLES}


def test_figures_can_be_enlarged(page):
    for name in "scores", "heatmap":
        small = page.locator(f"#{name} img")
        small.click()
        large = page.locator("dialog img")
        assert large.bounding_box()["width"] >= 1.49 * small.bounding_box()["width"]
        assert large.get_attribute("src") == small.get_attribute("src")
        page.keyboard.press("Escape")
        expect(large).to_be_hidden()


def test_printing_loses_no_column_or_exponent(page):
    document = pypdfium2.PdfDocument(page.pdf(format="A4"))
    sheets = [sheet.get_textpage().get_text_bounded() for sheet in document]
    document.close()
    lines = "\n".join(sheets)
    letters = re.sub(r"\W", "", lines)  # since text may wrap, as numbers may not
    for name in "features", "samples", "sam", "gene-sets":
        for cell in shown(page, name).to_numpy().ravel():
            assert re.sub(r"\W", "", cell) in letters
            assert cell in lines or not re.fullmatch(r"-?[\d.]+e[-+]\d+", cell)


def test_report_works_in_the_pages_frame(visit, study, tmp_path):
    (tmp_path / "report.html").write_text("<iframe sandbox='allow-scripts'></iframe>")
    page = visit(tmp_path)
    html = (study.folder / "report.html").read_text("utf-8")
    page.locator("iframe").evaluate("(frame, html) => frame.srcdoc = html", html)
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Methods").click()
    expect(frame.locator("#on-methods")).to_be_in_viewport()


@quick
def test_sixty_thousand_features_put_few_rows_on_the_page(analyze, visit):
    values = np.random.default_rng(0).normal(8, 1, (60_000, 4)).round(2)
    names = pd.Index([f"ENSG{i:011}" for i in range(60_000)], name="gene")
    assert analyze(pd.DataFrame(values, names, list("abcd"))) == 0
    assert Path("out/report.html").stat().st_size < 4e6
    page = visit()
    assert page.locator("*").count() < 1500
    last = tsv("out", "features").index[-1]
    assert find(page, "features", last)["Rank"].tolist() == ["60,000"]
    assert len(find(page, "features", "ENSG")) == 100


@quick
@pytest.mark.parametrize("scale", ["linear", "log"])
def test_dim_and_half_empty_samples_are_named(analyze, frame, visit, scale):
    frame["s3"] -= 3
    frame.iloc[::2, 7] = np.nan
    frame = 2**frame if scale == "linear" else frame
    frame.iloc[1, 0] = -0.5
    assert analyze(frame) == 0
    flagged = text(visit(), "#flagged")
    assert "s3 is dim" in flagged
    assert re.search(r"s7 [^.]*has many gaps: 50% of its values, against 0%", flagged)


@quick
@pytest.mark.parametrize(
    ("size", "where", "words"),
    [
        (10, "#steps", "against a background of all 60 scored genes"),
        (3, "#enriched", "No gene set could be tested"),
    ],
)
def test_few_or_small_gene_sets_are_told_truly(
    analyze, frame, visit, size, where, words
):
    write_sets({"a": frame.index[:size], "b": frame.index[-size:]})
    assert analyze(frame, "--gmt", "sets.gmt") == 0
    assert words in text(visit(), where)


@quick
def test_noise_has_no_clusters(analyze, frame, visit):
    frame[:] = np.random.default_rng(0).normal(size=frame.shape)
    assert analyze(frame, "--clusters", "auto") == 0
    page = visit()
    assert text(page, "#groups").startswith("No clusters were found.")
    assert "in its local form" in text(page, "#steps")


@quick
def test_unprepared_counts_are_not_endorsed(analyze, frame, visit):
    means = np.geomspace(1, 3000, 60)[:, None] * np.geomspace(0.2, 5, 12)
    frame[:] = np.random.default_rng(0).poisson(means)
    assert analyze(frame, "--paper", "--select", "0.5") == 0
    page = visit()
    assert "no automatic preparation" in text(page, "#preparation")
    assert "suits UFF" not in text(page, "body")
    assert "The counts were not normalised" in text(page, "#depth")


def test_names_stay_text(analyze, frame, visit):
    names = [
        "</script><script>alert(1)</script>",
        "<img src=x>",
        "$\\frac{$",
        "<!--基因",
    ]
    frame.index = [*names, *frame.index[4:]]
    frame.columns = [*names, *frame.columns[4:]]
    frame.iloc[:4, :4] += 30 * np.eye(4)
    assert analyze(frame, "--select", "10", "--clusters", "2") == 0
    page = visit()
    for table in "features", "samples":
        assert set(names) < set(shown(page, table).iloc[:, 0])
        for name in names:
            assert name in find(page, table, name).iloc[:, 0].tolist()
    assert set(names[1:]) < figure_texts(page, "heatmap")
    assert page.locator("img").count() == page.locator("figure").count()
