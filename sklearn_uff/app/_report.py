"""The report, and the set of files that an analysis hands out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import sklearn
from scipy import sparse

from .. import __version__
from .._utils.optional import require
from .._utils.ranking import best_first
from .._utils.typing import Table
from ._dataset import Step
from ._figures import draw_figures
from ._messages import reword
from ._result import Analysis
from ._tables import (
    enrichment_table,
    feature_table,
    reduced_sparse_text,
    reduced_text,
    sample_table,
    table_text,
    take,
)

_MOST_ROWS = 200
_FORMATS = {
    "rank": ",.0f",
    "score": ".2e",
    "outlier_degree": ".2e",
    "missing_rate": ".1%",
    "stability": ".2f",
    "fold_enrichment": ".1f",
    "p_value": ".1e",
    "q_value": ".1e",
}


def table_files(run: Analysis) -> dict[str, Iterable[str]]:
    """Return the text of each table, in pieces that are made when they are read."""
    tables = {"features.tsv": feature_table(run), "samples.tsv": sample_table(run)}
    if run.stability is not None:
        tables["stability.tsv"] = run.stability.results_
    if run.enrichment is not None:
        tables["enrichment.tsv"] = enrichment_table(run.enrichment)
    files: dict[str, Iterable[str]] = {
        name: table_text(table) for name, table in tables.items()
    }
    if sparse.issparse(run.X):
        return files | {"reduced.mtx": reduced_sparse_text(run)}
    return files | {"reduced.tsv": reduced_text(run)}


def render_report(run: Analysis, option_names: dict[str, str] | None = None) -> str:
    """Return the report as one HTML page that loads nothing and runs nothing."""
    jinja2 = require("jinja2", "app")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    environment.filters["percent"] = "{:.0%}".format
    n_selected = int(run.selector.support_.sum())
    features = take(feature_table(run), slice(min(n_selected, _MOST_ROWS)))
    no_gaps = [] if run.profile.feature_missing.any() else ["missing_rate"]
    return environment.get_template("report.html").render(
        run=run,
        n_selected=n_selected,
        notes=[reword(note, option_names) for note in run.notes],
        figures=draw_figures(run),
        features=_shown(features, skip=["selected", "group", *no_gaps]),
        samples=_shown(_samples(run), skip=["flagged", "outlier_rank", *no_gaps]),
        gene_sets=_best_gene_sets(run),
        code=script(run.steps),
        versions=f"sklearn-uff {__version__} and scikit-learn {sklearn.__version__}",
    )


def script(steps: Sequence[Step]) -> str:
    """Join the steps' code into one script, with the imports at the top."""
    imports, blocks = defaultdict(set), []
    for step in steps:
        lines = step.code.split("\n")
        while lines[0].startswith("from "):
            module, _, names = lines.pop(0).partition(" import ")
            imports[module].update(names.split(", "))
        blocks.append("\n".join(lines))
    head = []
    for module, found in sorted(imports.items()):
        names = ", ".join(sorted(found))
        if len(module + names) > 80:
            names = "(\n" + "".join(f"    {name},\n" for name in sorted(found)) + ")"
        head.append(f"{module} import {names}")
    return "\n\n".join(["\n".join(head), *blocks])


def _samples(run: Analysis) -> Table:
    """Return the samples to list, those with something to note first."""
    facts, table = run.profile, sample_table(run)
    marks = {"outlier": run.flagged, "dim": facts.dim, "many gaps": facts.many_gaps}
    marked = np.any(list(marks.values()), axis=0)
    order = best_first(table["outlier_degree"])
    rows = order[np.argsort(~marked[order], kind="stable")][:_MOST_ROWS]
    notes = [", ".join(name for name in marks if marks[name][row]) for row in rows]
    return take(table, rows) | {"note": np.array(notes)}


def _best_gene_sets(run: Analysis) -> dict[str, Any] | None:
    if run.enrichment is None:
        return None
    best = take(run.enrichment, np.flatnonzero(run.enrichment["overlap"])[:30])
    return _shown(enrichment_table(best), skip=["p_bonferroni"])


def _shown(table: Table, skip: Sequence[str]) -> dict[str, Any]:
    """Format a table for the page, without the columns that hold no text."""
    columns = {
        name: column
        for name, column in table.items()
        if name not in skip and (column.dtype.kind not in "OU" or any(column))
    }
    formats = _FORMATS.copy()
    if "total" in table:
        formats["total"] = ",.0f" if 100 < np.abs(table["total"]).max() < 1e9 else ".3g"
    cells = [
        [format(value, formats.get(name, "")) for value in column.tolist()]
        for name, column in columns.items()
    ]
    return {
        "titles": [name.replace("_", " ").capitalize() for name in columns],
        "numeric": [column.dtype.kind in "fiu" for column in columns.values()],
        "rows": list(zip(*cells, strict=True)),
    }
