"""A run of over 45 s. It is frozen meanwhile, so the test waits without computing."""

import re

from playwright.sync_api import expect

from tests.app.pages import (
    field,
    fill,
    open_page,
    report_in,
    take_example,
    wait_until,
)


def test_a_long_run_ends_in_its_report(page, browser, server):
    take_example(page)
    field(page, "Measure stability").check()
    fill(page, "Draws at each rate", "2")
    fill(page, "Cores", "1")
    wait_until(lambda: not server.workers())
    page.click("#run")
    wait_until(server.workers)
    (worker,) = server.workers()
    worker.suspend()
    try:
        page.get_by_role("tab", name="Report").click()
        with open_page(browser, server.url) as second_tab:
            take_example(second_tab)
        past_45_seconds = re.compile(r"0:4[6-9]|0:5\d|[1-9]:\d\d")
        expect(page.locator("#progress")).to_contain_text(past_45_seconds)
    finally:
        worker.resume()
    expect(report_in(page).locator("#n-selected")).to_have_text("88")
    expect(report_in(page).locator("#stable")).to_contain_text("of the 88")
    expect(page.locator("#shiny-disconnected-overlay")).to_have_count(0)
