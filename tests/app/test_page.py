"""The web page, in real Chromium against a server of the tests' own."""

import gzip
import shutil
import socket
import subprocess
import sys
import zipfile
from http.client import HTTPConnection
from urllib.parse import urlsplit

import h5py
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from sklearn_uff import UFFSelector
from sklearn_uff.app._uploads import accept
from sklearn_uff.app.cli import main

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def url():
    options = ["--port", "0", "--no-browser", "--max-upload", "1"]
    command = [sys.executable, "-m", "sklearn_uff.app", "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[2]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser, url):
    page = browser.new_page()
    requests, surprises = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: surprises.append(dialog.message))
    page.on("pageerror", lambda error: surprises.append(error.message))
    page.goto(url)
    expect(page.locator("#preview")).to_contain_text("Upload a matrix")
    yield page
    page.close()
    assert not surprises
    assert all(request.startswith((f"{url}/", "data:")) for request in requests)


def upload(page, name, content, field="#matrix"):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.set_input_files(field, file)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    assert started.value.suggested_filename == name
    return started.value.path()


def test_upload_preview_report_and_download(page, frame):
    frame.index = [SCRIPT, "=1+1", *frame.index[2:]]
    frame.iloc[:2, :2] += 30 * np.eye(2)
    selector = UFFSelector().fit(frame.to_numpy().T)
    packed = gzip.compress(frame.to_csv().encode())
    preview, message = page.locator("#preview"), page.locator("#message")

    upload(page, "my genes.csv.gz", packed)
    expect(message.locator(".alert-info")).to_contain_text("60 samples")
    expect(message).to_contain_text(SCRIPT)
    expect(page.locator("#run")).to_be_disabled()
    page.get_by_role("radio", name="rows").check()
    expect(preview).to_contain_text("12 samples")
    expect(preview).to_contain_text(SCRIPT)
    page.get_by_text("Labels and reading options").click()
    upload(page, "y.txt", b"liver\nlung\n" * 6, "#labels")
    expect(preview).to_contain_text("lung")

    page.click("#run")
    report = page.frame_locator("iframe")
    expect(report.locator("#n-selected")).to_have_text(str(selector.support_.sum()))
    expect(report.locator("#features")).to_contain_text(SCRIPT)
    expect(report.locator("#code")).to_contain_text("read_matrix('my genes.csv.gz'")
    expect(report.locator("#heatmap img")).not_to_have_js_property("naturalWidth", 0)

    features = pd.read_csv(download(page, "features.tsv"), sep="\t", index_col=0)
    scores = features["score"][[SCRIPT, "'=1+1", *frame.index[2:]]]
    np.testing.assert_allclose(scores, selector.scores_)
    assert "<h1>my genes.csv.gz" in download(page, "report.html").read_text("utf-8")

    # Neither the orientation, the labels nor the report carry over to the next file.
    upload(page, "next.csv", frame.iloc[:, :5].to_csv().encode())
    expect(message).to_contain_text("next.csv")
    expect(page.locator("iframe")).to_have_count(0)
    page.get_by_role("radio", name="rows").check()
    expect(preview).to_contain_text("5 samples")


def test_bad_input_leaves_the_page_usable(page):
    message = page.locator("#message")
    upload(page, "photo.csv", bytes(range(256)))
    expect(message.locator(".alert-danger")).to_contain_text("photo.csv")
    upload(page, "large.csv", b"1" * 1_000_001)
    expect(page.locator("#matrix_progress")).to_contain_text("limit of 1 MB")
    upload(page, "large.csv.gz", gzip.compress(b"1" * 1_000_001))
    expect(message).to_contain_text("limit of 1 MB")

    page.click("#example")
    expect(page.locator("#preview")).to_contain_text("83 samples")
    page.get_by_text("More options").click()
    page.fill("#select", "-3")
    page.click("#run")
    expect(message).to_contain_text("“Features to select” must be")
    page.fill("#select", "20")
    page.click("#run")
    expect(page.frame_locator("iframe").locator("#n-selected")).to_have_text("20")
    expect(message).to_be_empty()
    page.select_option("#transform", "log")
    expect(message).to_contain_text("options have changed")
    two = [{"name": name, "mimeType": "text/csv", "buffer": b"1"} for name in "ab"]
    page.set_input_files("#matrix", two)
    expect(message).to_contain_text("Choose one file")


def test_the_files_of_a_10x_folder(page, data_folder):
    folder = data_folder / "files" / "10x_v3_filtered_feature_bc_matrix"
    page.set_input_files("#matrix", sorted(folder.iterdir()))
    expect(page.locator("#preview")).to_contain_text("1,107 samples")


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Host": "other.test"}, 403), ({"Origin": "http://other.test"}, 403)],
)
def test_only_its_own_page_is_answered(url, headers, status):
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


@pytest.mark.parametrize(("name", "write"), [("a.xlsx", _workbook), ("a.h5ad", _h5ad)])
def test_limit_counts_what_a_container_holds(tmp_path, name, write):
    files = [{"name": f"../{name}", "datapath": tmp_path / "0"}]
    write(tmp_path / "0")
    assert (tmp_path / "0").stat().st_size < 100_000
    with pytest.raises(ValueError, match=r"limit of 0\.1 MB"):
        accept(files, tmp_path, 100_000)
    assert not list(tmp_path.iterdir())

    write(tmp_path / "0")
    (path,) = accept(files, tmp_path, 300_000)
    assert (path.name, path.parent.parent) == (name, tmp_path)
