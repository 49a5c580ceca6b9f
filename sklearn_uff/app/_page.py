"""The web page's layout."""

from pathlib import Path
from typing import Any

from shiny import ui

from ._form import file_picker, hint
from ._jobs import Preview, Problem
from ._options import FORMATS

_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
_STATIC = Path(__file__).with_name("static")


def make_page(limit: int) -> Any:
    """Return the page, for uploads of up to `limit` bytes."""
    sidebar = ui.sidebar(
        file_picker("matrix", "Matrix", multiple=True),
        ui.output_text("in_use"),
        hint(f"Up to {limit / 1e6:g} MB, packed or unpacked."),
        ui.input_action_link("example", "Or take the example: 83 tumours"),
        ui.output_ui("form"),
        ui.input_action_button("run", "Analyze", class_="btn-primary", disabled=True),
        id="sidebar",
        width=330,
        open={"desktop": "open", "mobile": "always-above"},
        gap="0.45rem",
    )
    running = ui.div(
        ui.output_ui("progress", class_="flex-grow-1"),
        ui.input_action_button("cancel", "Cancel", class_="btn-sm"),
        id="running",
    )
    return ui.page_sidebar(
        sidebar,
        ui.head_content(
            ui.tags.meta({"http-equiv": "Content-Security-Policy"}, content=_POLICY),
            ui.tags.link(rel="icon", href="data:,"),
            ui.include_css(_STATIC / "page.css", method="inline"),
            ui.include_js(_STATIC / "page.js", method="inline"),
        ),
        ui.busy_indicators.use(spinners=False, pulse=False, fade=False),
        ui.div(
            running,
            ui.output_ui("message"),
            ui.navset_underline(
                ui.nav_panel("Preview", ui.output_ui("preview", class_="pt-3")),
                ui.nav_panel("Report", ui.output_ui("report", class_="pt-3")),
                id="tab",
            ),
        ),
        title="sklearn-uff: informative features and outlying samples",
        lang="en",
    )


def alert(text: str, kind: str) -> Any:
    """Return a message box."""
    return ui.div(text, class_=f"alert alert-{kind} mb-2", role="alert")


def problem_box(problem: Problem) -> Any:
    """Return an error, or a question about the file."""
    return alert(problem.text, "info" if problem.is_question else "danger")


def progress_of(stage: str, fraction: float, seconds: float, notice: str) -> Any:
    """Return a stage with its bar, which runs to and fro while the share is unknown."""
    minutes, seconds = divmod(int(seconds), 60)
    return ui.TagList(
        ui.div(f"{stage}… {minutes}:{seconds:02}", role="status"),
        ui.tags.progress(value=fraction or None),
        hint(notice),
    )


def attached(names: list[str], remove_id: str) -> Any:
    """Return the names of an option's files, and the way to be rid of them."""
    return ui.div(", ".join(names), " ", ui.input_action_link(remove_id, "Remove"))


def welcome() -> Any:
    """Return what the preview shows before there is data."""
    return ui.div(
        ui.p(
            "Upload a matrix to rank its features by SVD entropy, find its outlying "
            "samples and see how far to trust the result, as in UFFizi (Gottlieb et "
            "al. 2010). Nothing leaves this computer."
        ),
        ui.p(
            f"It can be {FORMATS}, whose three files you choose together. Files may "
            "be gzipped or zipped."
        ),
        style="max-width: 44rem",
    )


def preview_of(preview: Preview) -> Any:
    """Return the corner of the matrix, under what there is to say about it."""
    tags, (titles, *rows) = ui.tags, preview.corner
    head = tags.thead(tags.tr(*map(tags.th, titles)))
    body = tags.tbody(
        [tags.tr(tags.th(name), *map(tags.td, cells)) for name, *cells in rows]
    )
    return ui.TagList(
        *(alert(note, "warning") for note in preview.notes),
        ui.h4("{:,} samples × {:,} features".format(*preview.shape)),  # noqa: RUF001
        ui.p("Check that each row below is a sample, then press Analyze."),
        ui.div(tags.table(head, body, class_="table"), class_="table-responsive"),
    )


def download_id(name: str) -> str:
    """Return the id of the button that hands out a file."""
    return "download_" + name.replace(".", "_")


def report_of(html: str, names: list[str]) -> Any:
    """Return the download buttons, and the report in a frame cut off from the page."""
    buttons = (
        ui.download_button(download_id(name), name, class_="btn-sm btn-outline-primary")
        for name in names
    )
    return ui.TagList(
        ui.div(
            "Download:",
            *buttons,
            class_="d-flex flex-wrap align-items-center gap-2 mb-2",
        ),
        ui.tags.iframe(srcdoc=html, sandbox="allow-scripts", title="Report"),
    )
