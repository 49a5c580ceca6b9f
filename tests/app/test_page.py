"""The web page, in real Chromium against a server of the tests' own."""

import gzip
import io
import os
import re
import runpy
import shutil
import signal
import socket
import subprocess
import zipfile
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import h5py
import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from sklearn_uff import UFFSelector
from sklearn_uff.app._folder import SCRIPT
from sklearn_uff.app._options import OPTIONS
from sklearn_uff.app._uploads import accept
from sklearn_uff.app.cli import main
from tests.app.pages import (
    assert_plain_words,
    attach,
    download,
    field,
    fill,
    open_page,
    report_in,
    serving,
    start_endless_run,
    take_example,
    take_table,
    upload,
    wait_until,
)

MARKUP = "<script>alert(1)</script>"


def test_upload_preview_report_and_download(page, frame):
    frame.index = [MARKUP, "=1+1", *frame.index[2:]]
    selector = UFFSelector(n_neighbors=5).fit(frame.to_numpy().T)
    packed = gzip.compress(frame.to_csv().encode())
    preview, message = page.locator("#preview"), page.locator("#message")

    upload(page.locator("#matrix"), "my genes.csv.gz", packed)
    expect(message.locator(".alert-info")).to_contain_text("60 samples")
    expect(message).to_contain_text("“Features are in")
    expect(message).to_contain_text(MARKUP)
    expect(page.locator("#run")).to_be_disabled()
    field(page, "Features are in").select_option("rows")
    expect(preview).to_contain_text("12 samples")
    expect(preview).to_contain_text(MARKUP)
    attach(page, "Labels", "y.txt", "liver\nlung\n" * 6)
    expect(preview).to_contain_text("lung")

    page.click("#run")
    report = report_in(page)
    expect(report.locator("#n-selected")).to_have_text(str(selector.support_.sum()))
    expect(report.locator("#code")).to_contain_text("read_matrix('my genes.csv.gz'")
    expect(report.locator("#heatmap img")).not_to_have_js_property("naturalWidth", 0)
    features = pd.read_csv(download(page, "features.tsv"), sep="\t", index_col=0)
    scores = features["score"][[MARKUP, "'=1+1", *frame.index[2:]]]
    np.testing.assert_allclose(scores, selector.scores_)
    assert "<h1>my genes.csv.gz" in download(page, "report.html").read_text("utf-8")


def test_the_last_report_outlives_errors_and_cancelled_runs(page, server):
    report, message = report_in(page), page.locator("#message")
    take_example(page)
    wait_until(lambda: not server.workers())
    page.evaluate("for (const _ of 'ab') setTimeout(() => run.click())")
    page.dblclick("#run", force=True)
    expect(report.locator("#n-selected")).to_have_text("88")
    expect(page.locator("#run")).to_be_enabled()  # no second run was queued
    expect(page.locator("#progress")).to_be_empty()
    table = download(page, "features.tsv").read_bytes()
    assert table.count(b"\n") == 2309

    fill(page, "Features to select", "-3")
    expect(message).to_contain_text("have changed")
    page.click("#run")
    expect(message).to_contain_text("“Features to select” must be")
    expect(report.locator("#n-selected")).to_have_text("88")

    start_endless_run(page, cores="1")
    expect(page.locator("#progress")).to_contain_text(re.compile(r"\d+ minutes"))
    expect(page.locator("#progress")).to_contain_text("“Draws at each rate”")
    page.get_by_role("tab", name="Report").click()
    assert download(page, "features.tsv").read_bytes() == table
    workers = server.workers()
    page.click("#cancel")
    expect(page.locator("#run")).to_be_enabled()
    wait_until(lambda: not any(map(is_alive, workers)))
    assert download(page, "features.tsv").read_bytes() == table


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_bar_moves_and_a_reload_abandons_the_run(page, server):
    start_endless_run(page, cores="1")
    expect(page.locator("progress")).to_have_attribute("value", re.compile(r"0\.\d"))
    assert server.workers()
    page.reload()
    expect(page.locator("#preview")).to_contain_text("Upload a matrix")
    wait_until(lambda: not server.workers())


def test_a_new_matrix_starts_afresh_and_is_named(page, frame):
    in_use, message = page.locator("#in_use"), page.locator("#message")
    take_table(page, frame, "first.csv")
    assert all(
        page.locator(".field").get_by_text(option.label, exact=True).count() == 1
        for option in OPTIONS
        if option.name != "sheet"
    )
    fill(page, "Floor", "100")
    attach(page, "GMT file", "sets.gmt", "repair\tna\tBRCA1\tTP53\n")
    attach(page, "Labels", "y.txt", "liver\nlung\n" * 6)

    matrix = page.locator("#matrix")
    upload(matrix, "large.csv", b"1" * 1_000_001)
    expect(page.locator("#matrix_progress")).to_contain_text("limit of 1 MB")
    upload(matrix, "large.csv.gz", gzip.compress(b"1" * 1_000_001))
    expect(message).to_contain_text("limit of 1 MB")
    matrix.set_input_files([{"name": n, "mimeType": "", "buffer": b"1"} for n in "ab"])
    expect(message).to_contain_text("Choose one file")
    expect(in_use).to_have_text("first.csv")
    expect(page.locator("#sidebar .input-group .form-control").first).to_be_hidden()

    upload(matrix, "photo.csv", bytes(range(256)))
    expect(message.locator(".alert-danger")).to_contain_text("photo.csv")
    assert_plain_words(message.inner_text())

    take_table(page, frame.iloc[:, :5], "next.csv")
    expect(in_use).to_have_text("next.csv")
    expect(field(page, "Floor")).to_have_value("")
    page.click("#run")
    code = report_in(page).locator("#code")
    expect(code).to_contain_text("next.csv")
    assert not re.search("floor|gmt|labels", code.text_content())
    take_example(page)
    expect(in_use).to_contain_text("SRBCT")


def test_the_form_can_do_what_its_messages_ask(page, frame):
    preview, message = page.locator("#preview"), page.locator("#message")
    marked = frame.astype(object)
    marked.iloc[0, 0], marked.iloc[1, 1] = "too low, redo", "failed"
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        frame.to_excel(writer, sheet_name="Pilot")
        marked.to_excel(writer, sheet_name="Main study")
    upload(page.locator("#matrix"), "book.xlsx", book.getvalue())
    expect(message).to_contain_text("“Sheet")
    field(page, "Features are in").select_option("rows")
    field(page, "Sheet").select_option("Main study")
    for mark in "too low, redo", "failed":
        expect(message).to_contain_text("“Marks for a gap")
        field(page, "Marks for a gap").press_sequentially(mark)
        page.keyboard.press("Enter")
    expect(preview.get_by_text("missing", exact=True)).to_have_count(2)

    attach(page, "Labels", "y.txt", ("rein\ncœur\n" * 6).encode("cp1252"))
    expect(message).to_contain_text("“Labels' encoding")
    fill(page, "Labels' encoding", "cp1252")
    expect(preview).to_contain_text("cœur")
    field(page, "Samples to leave out").press_sequentially("s11")
    page.keyboard.press("Enter")
    expect(preview).to_contain_text("11 samples")

    obo = "[Term]\nid: GO:1\nname: growth\nnamespace: biological_process\n"
    gaf = "".join(
        f"DB\tP{i}\tg{i}\t\tGO:1\tREF\tIDA\t\tP\t\t\tprotein\ttaxon:1\t2020\tDB\n"
        for i in range(30)
    )
    attach(page, "GO files", "genes.gaf", gaf)
    page.click("#run")
    expect(message).to_contain_text("“GO files” needs an OBO file and a GAF file")
    attach(page, "GO files", "go.obo", obo)
    page.click("#run")
    expect(report_in(page).locator("#code")).to_contain_text("'go.obo', 'genes.gaf'")
    assert "growth" in download(page, "enrichment.tsv").read_text("utf-8")


def test_a_10x_upload_has_a_name_and_a_script_that_runs(
    page, data_folder, tmp_path, monkeypatch
):
    folder = data_folder / "files" / "10x_v3_filtered_feature_bc_matrix"
    page.set_input_files("#matrix", sorted(folder.iterdir()))
    expect(page.locator("#preview")).to_contain_text("1,107 samples")
    expect(page.locator("#in_use")).to_contain_text("barcodes.tsv")
    page.click("#run")
    expect(report_in(page).locator("h1")).to_have_text("10x matrix")

    for path in folder.iterdir():
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(download(page, SCRIPT))
    features = pd.read_csv(download(page, "features.tsv"), sep="\t", index_col=0)
    written = Path("selected_features.txt").read_text("utf-8").splitlines()
    assert written == features.index[features["selected"]].tolist()


def test_the_sidebar_folds_for_the_report_in_a_narrow_window(page, frame):
    page.set_viewport_size({"width": 700, "height": 800})
    take_table(page, frame)
    page.click("#run")
    figure = report_in(page).locator("#scores img")
    expect(figure).to_be_visible()
    expect(page.locator("#run")).to_be_hidden()
    wait_until(lambda: figure.bounding_box()["width"] > 480)
    page.click(".collapse-toggle")
    expect(page.locator("#run")).to_be_visible()


def test_ctrl_c_during_a_run_prints_one_line_and_ends_it(browser):
    with (
        serving(stderr=subprocess.PIPE, process_group=0) as server,
        open_page(browser, server.url) as page,
    ):
        start_endless_run(page, cores="2")
        wait_until(lambda: len(server.workers()) > 1)  # while joblib's workers start
        workers = server.workers()
        os.killpg(server.process.pid, signal.SIGINT)  # as a terminal does
        assert server.process.communicate(timeout=60) == ("Stopped.\n", "")
    wait_until(lambda: not any(map(is_alive, workers)))


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Host": "other.test"}, 403), ({"Origin": "http://other.test"}, 403)],
)
def test_only_its_own_page_is_answered(server, headers, status):
    url = server.url
    assert urlsplit(url).hostname == "127.0.0.1"
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", "/", headers=headers)
    with connection.getresponse() as response:
        assert response.status == status
    connection.close()


@pytest.mark.filterwarnings("ignore:The opentelemetry:DeprecationWarning")
def test_busy_port_is_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "--port" in capsys.readouterr().err


def _workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet1.xml", b"1" * 200_000)


def _h5ad(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("X", data=np.ones(25_000), compression="gzip")


def _gzip_in_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("matrix.mtx.gz", gzip.compress(b"1" * 200_000))


def _parquet(path):
    pd.DataFrame({"a": np.ones(25_000)}).to_parquet(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.xlsx", _workbook),
        ("a.h5ad", _h5ad),
        ("a.zip", _gzip_in_zip),
        ("a.parquet", _parquet),
    ],
)
def test_limit_counts_what_a_container_holds(tmp_path, name, write):
    files = [{"name": f"../{name}", "datapath": tmp_path / "0"}]
    write(tmp_path / "0")
    assert (tmp_path / "0").stat().st_size < 100_000
    with pytest.raises(ValueError, match=r"limit of 0\.1 MB"):
        accept(files, tmp_path, 100_000)
    assert not list(tmp_path.iterdir())

    write(tmp_path / "0")
    assert accept(files, tmp_path, 300_000) == [tmp_path / name]
