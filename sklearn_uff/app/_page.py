"""The web page's layout."""

from typing import Any

import numpy as np
from shiny import ui

from .._matrix import dense
from ._dataset import Dataset
from ._options import IMPUTERS, Options

#: What the page calls each option, in its controls and in its messages.
LABELS = {
    "features": "Features are in",
    "labels": "Labels",
    "label_column": "Label column",
    "label_sheet": "Label sheet",
    "columns": "Value columns",
    "sheet": "Sheet",
    "layer": "h5ad layer",
    "missing": "Mark for a gap",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "log": "log2",
    "cpm": "log2 of counts per million",
    "floor": "Floor",
    "pseudocount": "Pseudocount",
    "scale": "Scale of the file",
    "max_missing": "Highest missing rate",
    "imputer": "Fill gaps from",
    "select": "Features to select",
    "n_std": "SDs above the mean, if automatic",
    "components": "Leading components",
    "stability": "Measure stability",
    "repeats": "Draws at each rate",
    "clusters": "Clusters",
    "gene_sets": "Gene sets",
    "gene_column": "Gene column",
}
#: The reading options that are typed, each with an example.
TYPED = {
    "label_column": "group",
    "label_sheet": "Samples",
    "columns": "^LFQ",
    "sheet": "Data",
    "layer": "raw",
    "missing": "0",
    "decimal": ",",
    "encoding": "cp1252",
}
NUMBERS = (
    "floor",
    "pseudocount",
    "max_missing",
    "select",
    "n_std",
    "components",
    "repeats",
)

_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
_STYLE = """
body { font-size: 0.92rem; }
.sidebar h2 { font-size: 1rem; font-weight: 600; margin: 0.3rem 0 0; }
.sidebar .accordion-button, .sidebar .accordion-body { padding: 0.6rem 0.75rem; }
.sidebar .accordion-button, .form-select, .form-control, .btn { font-size: 0.9rem; }
.shiny-input-container { width: 100% !important; margin-bottom: 0.4rem; }
.shiny-file-input-progress { height: auto !important; margin-bottom: 0; }
.progress-bar { white-space: normal; }
#run { position: sticky; bottom: 0.8rem; z-index: 5; margin-top: 0.5rem; opacity: 1; }
#run:disabled { background: #8a949e; border-color: #8a949e; }
.alert { overflow-wrap: anywhere; }
#preview table { width: auto; font-variant-numeric: tabular-nums; }
#preview :is(th, td) {
  max-width: 13rem; padding: 0.3rem 0.8rem; overflow: hidden; text-align: right;
  text-overflow: ellipsis; white-space: nowrap;
}
#preview tr > :first-child { text-align: left; }
iframe { width: 100%; height: calc(100vh - 13rem); min-height: 24rem; border: 0; }
"""


def _number(name: str, value: float | None = None) -> Any:
    return ui.input_numeric(name, LABELS[name], value, step="any")  # type: ignore[arg-type]


def _select(name: str, choices: dict[str, str]) -> Any:
    return ui.input_select(name, LABELS[name], choices)


def _hint(text: str) -> Any:
    return ui.div(text, class_="text-muted small")


def _folded(title: str, *controls: Any) -> Any:
    return ui.div(ui.accordion(ui.accordion_panel(title, *controls), open=False))


def make_page(limit: int) -> Any:
    """Return the page, for uploads of up to `limit` bytes."""
    counts = {str(count): f"{count}, by k-means" for count in range(2, 21)}
    imputers = {name: how for name, (_, how) in IMPUTERS.items()}
    sidebar = ui.sidebar(
        ui.h2("1. Data"),
        ui.input_file("matrix", None, multiple=True, placeholder="A matrix file"),
        _hint(f"Up to {limit / 1e6:g} MB, packed or unpacked."),
        ui.input_action_link("example", "Or take the example: 83 tumours"),
        ui.output_ui("reading"),
        ui.h2("2. Options"),
        ui.input_select(
            "transform",
            "Transform",
            {"": "None", "log": LABELS["log"], "cpm": LABELS["cpm"]},
        ),
        ui.panel_conditional(
            "input.transform",
            ui.layout_columns(_number("floor"), _number("pseudocount"), class_="mb-0"),
        ),
        _select("clusters", {"": "None", "auto": "By Quantum Clustering", **counts}),
        ui.input_checkbox("stability", LABELS["stability"]),
        ui.panel_conditional("input.stability", _number("repeats", Options.repeats)),
        _folded(
            "More options",
            _hint("A blank field means none, or automatic."),
            _number("select"),
            _number("n_std"),
            _number("max_missing"),
            _select("imputer", {"": "what suits the scale", **imputers}),
            _number("components"),
            _select(
                "scale", {"": "Judge by the values", "linear": "linear", "log": "log"}
            ),
            ui.output_ui("gene_sets_input"),
            ui.input_text("gene_column", LABELS["gene_column"]),
        ),
        ui.input_action_button("run", "Analyze", class_="btn-primary", disabled=True),
        width=330,
        open={"desktop": "always", "mobile": "always-above"},
        gap="0.45rem",
    )
    return ui.page_sidebar(
        sidebar,
        ui.head_content(
            ui.tags.meta({"http-equiv": "Content-Security-Policy"}, content=_POLICY),
            ui.tags.link(rel="icon", href="data:,"),
            ui.tags.style(_STYLE),
        ),
        ui.output_ui("message"),
        ui.navset_underline(
            ui.nav_panel("Preview", ui.div(ui.output_ui("preview"), class_="pt-3")),
            ui.nav_panel("Report", ui.div(ui.output_ui("report"), class_="pt-3")),
            id="tab",
        ),
        title="sklearn-uff: informative features and outlying samples",
        lang="en",
    )


def reading_controls() -> Any:
    """Return the controls for reading a file, all blank."""
    typed = (
        ui.input_text(
            name, LABELS[name], placeholder=f"such as {example}", update_on="blur"
        )
        for name, example in TYPED.items()
    )
    return ui.TagList(
        ui.input_radio_buttons(
            "features",
            LABELS["features"],
            ["rows", "columns"],
            selected=[],  # type: ignore[arg-type]
            inline=True,
        ),
        _folded("Labels and reading options", ui.output_ui("labels_input"), *typed),
    )


def attachment(name: str, placeholder: str, files: list[str]) -> Any:
    """Return an upload field or, once it has files, their names and a way back."""
    if not files:
        many = name == "gene_sets"
        return ui.input_file(name, LABELS[name], multiple=many, placeholder=placeholder)
    remove = ui.input_action_link(f"remove_{name}", "Remove")
    return ui.p(f"{LABELS[name]}: {', '.join(files)} ", remove)


def alert(text: str, kind: str) -> Any:
    """Return a message box."""
    return ui.div(text, class_=f"alert alert-{kind} mb-2", role="alert")


def welcome() -> Any:
    """Return what the preview shows before there is data."""
    return ui.div(
        ui.p(
            "Upload a matrix to rank its features by SVD entropy, find its outlying "
            "samples and see how far to trust the result, as in UFFizi (Gottlieb et "
            "al. 2010). Nothing leaves this computer."
        ),
        ui.p(
            "It can be a CSV, TSV or Excel table; a GEO series matrix; a GCT, PCL, "
            "CDT, featureCounts, MaxQuant or h5ad file; or the three files of a 10x "
            "folder, chosen together. Text may be gzipped."
        ),
        style="max-width: 44rem",
    )


def preview_of(dataset: Dataset) -> Any:
    """Return the corner of the matrix, as it was understood."""
    corner = dataset.data[:10, :7]
    corner = dense(corner)
    tags, labels = ui.tags, dataset.labels
    titles = ["Sample", *([] if labels is None else ["Label"])]
    rows = [
        tags.tr(
            tags.th(str(dataset.sample_names[row])),
            None if labels is None else tags.td(str(labels[row])),
            [tags.td("missing" if np.isnan(x) else f"{x:.6g}") for x in values],
        )
        for row, values in enumerate(corner)
    ]
    head = [tags.th(str(name)) for name in [*titles, *dataset.feature_names[:7]]]
    return ui.TagList(
        ui.h4("{:,} samples × {:,} features".format(*dataset.data.shape)),  # noqa: RUF001
        ui.p(f"{dataset.name}. Check that each row below is a sample."),
        ui.div(
            tags.table(tags.thead(tags.tr(head)), tags.tbody(rows), class_="table"),
            class_="table-responsive",
        ),
    )


def download_id(name: str) -> str:
    """Return the id of the button that hands out a file."""
    return "download_" + name.replace(".", "_")


def report_of(html: str, names: list[str]) -> Any:
    """Return the download buttons, and the report in a frame that runs nothing."""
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
        ui.tags.iframe(srcdoc=html, sandbox="", title="Report"),
    )
