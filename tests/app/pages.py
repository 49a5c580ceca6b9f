"""Serving the web page, and working it as a user does."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from tempfile import gettempdir
from typing import NamedTuple

import psutil
from playwright.sync_api import expect

# A test run in the background inherits a handler that ignores Ctrl-C.
COMMAND = """
import signal, sys
from sklearn_uff.app.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main())
"""


class Server(NamedTuple):
    url: str
    process: subprocess.Popen

    def workers(self):
        """Return the processes that do jobs; the server's children only start them."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += child.children(recursive=True)
        return found


@contextmanager
def serving(*flags, **options):
    command = [sys.executable, "-c", COMMAND, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(
        [*command, *flags], stdout=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield Server(process.stdout.readline().split()[2], process)
        finally:
            process.terminate()
            process.wait()


@contextmanager
def open_page(browser, url):
    """Open a tab that must run no user's script, load nothing and show no Python."""
    page = browser.new_page()
    requests, surprises = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: surprises.append(dialog.message))
    page.on("pageerror", lambda error: surprises.append(error.message))
    try:
        page.goto(url)
        expect(page.locator("#preview")).to_contain_text("Upload a matrix")
        yield page
        assert_plain_words(page.inner_text("body"))
    finally:
        page.close()
    assert not surprises
    assert all(request.startswith((f"{url}/", "data:")) for request in requests)


def assert_plain_words(text):
    assert gettempdir() not in text
    assert not re.search(r"`|Traceback|Error\b|\bNone\b|\btmp\w{8}", text)


def field(page, label):
    """Return a field of the form, after unfolding its group."""
    box = page.locator(".field").filter(has=page.get_by_text(label, exact=True))
    box.wait_for(state="attached")
    group = page.locator(".accordion-item").filter(has=box)
    if group.locator(".collapsed").count():
        group.locator(".collapsed").click()
        group.locator(".collapse.show").wait_for()
    return box.locator(":is(input, select):not(.selectized)").first


def fill(page, label, text):
    control = field(page, label)
    control.fill(text)
    control.blur()


def upload(control, name, content):
    content = content.encode() if isinstance(content, str) else content
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    control.set_input_files(file)


def attach(page, label, name, content):
    upload(field(page, label), name, content)
    expect(page.locator("#form")).to_contain_text(re.compile(f"{name}\\s+Remove"))


def take_table(page, frame, name="in.csv"):
    """Upload a frame that has its features in rows."""
    upload(page.locator("#matrix"), name, frame.to_csv())
    expect(page.locator("#message")).to_contain_text(name)
    field(page, "Features are in").select_option("rows")
    expect(page.locator("#preview")).to_contain_text(f"{frame.shape[1]} samples")


def take_example(page):
    last_form = page.query_selector("#form .field")
    page.click("#example")
    if last_form:  # its preview may say the same, and what is typed into it is lost
        last_form.wait_for_element_state("hidden")
    expect(page.locator("#preview")).to_contain_text("83 samples")


def start_endless_run(page, cores):
    """Measure the example's stability with more draws than anyone would wait for."""
    take_example(page)
    field(page, "Measure stability").check()
    fill(page, "Draws at each rate", "2000")
    fill(page, "Cores", cores)
    page.click("#run")
    expect(page.locator("#progress")).to_contain_text("Measuring stability")


def report_in(page):
    return page.frame_locator("iframe")


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    assert started.value.suggested_filename == name
    return started.value.path()


def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    raise AssertionError("It did not happen within a minute.")
