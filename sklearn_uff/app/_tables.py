"""The result tables, and their text as TSV."""

import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.parallel import slices
from .._utils.ranking import best_first, ranks_of
from .._utils.typing import Table
from ._result import Analysis

# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"\s*(?![-+]?\d*\.?\d*$)[-=+@]")
_NEEDS_QUOTES = re.compile(r'["\t\r\n]')


def feature_table(run: Analysis) -> Table:
    """Return every feature of the file, best first; those set aside come last."""
    dataset, selector = run.dataset, run.selector

    def spread(values: NDArray[Any], blank: Any = np.nan) -> NDArray[Any]:
        column = np.full(dataset.feature_names.size, blank, dtype=type(blank))
        column[run.kept] = values
        return column

    groups = np.array(["set aside", "negative", "neutral", "positive"], dtype=object)
    table = {
        "feature": dataset.feature_names,
        "rank": spread(selector.ranks_),
        "score": spread(selector.scores_),
        "selected": spread(selector.support_, False),
        "group": groups[spread(selector.score_groups_ + 2, 0)],
        "missing_rate": run.profile.feature_missing,
    }
    if run.stability is not None:
        table["stability"] = spread(run.stability.stability_scores_)
    if (dataset.original_names != dataset.feature_names).any():
        table["original_name"] = dataset.original_names
    if run.options.gene_column in dataset.annotations:
        table["gene"] = dataset.annotations[str(run.options.gene_column)]
    if any(dataset.descriptions):
        table["description"] = dataset.descriptions
    return take(table, best_first(-table["rank"]))


def sample_table(run: Analysis) -> Table:
    """Return every sample, in the file's order."""
    degrees = run.detector.outlier_degree_
    table = {
        "sample": run.dataset.sample_names,
        "outlier_rank": ranks_of(best_first(degrees)),
        "outlier_degree": degrees,
        "flagged": run.flagged,
        "total": run.profile.totals,
        "missing_rate": run.profile.sample_missing,
    }
    if run.dataset.labels is not None:
        table["label"] = run.dataset.labels
    if run.clusters is not None:
        table["cluster"] = run.clusters
    return table


def enrichment_table(enrichment: Table) -> Table:
    """Return the tested gene sets, with their selected genes in one cell."""
    genes = np.array([", ".join(names) for names in enrichment["genes"]], dtype=object)
    return enrichment | {"genes": genes}


def take(table: Table, rows: Any) -> Table:
    """Return some rows of a table."""
    return {name: column[rows] for name, column in table.items()}


def text_cell(text: str) -> str:
    """Return text as a TSV cell that a spreadsheet will not run."""
    if _FORMULA.match(text):
        text = "'" + text
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text


def _cells(column: NDArray[Any]) -> list[str]:
    values = column.tolist()
    if column.dtype.kind == "f":
        return ["" if value != value else f"{value:.12g}" for value in values]
    if column.dtype.kind in "biu":
        return list(map(str, values))
    return [text_cell(str(value)) for value in values]


def table_text(table: Table) -> Iterator[str]:
    """Yield a table as TSV."""
    yield "\t".join(table) + "\n"
    rows = zip(*map(_cells, table.values()), strict=True)
    yield "".join("\t".join(row) + "\n" for row in rows)


def reduced_text(run: Analysis) -> Iterator[str]:
    """Yield the selected features as TSV: a row each, best first, as scored."""
    columns = run.ranked_selection
    names = _cells(run.dataset.feature_names[run.kept[columns]])
    rows = run.X[:, columns].T
    n_samples = rows.shape[1]
    yield "\t".join(["feature", *_cells(run.dataset.sample_names)]) + "\n"
    # One format for a whole row is several times faster than pandas' writer.
    line = "%s" + ("\t%.9g" if rows.dtype == np.float32 else "\t%.12g") * n_samples
    for part in slices(len(names), 2**18 // n_samples):
        pairs = zip(names[part], rows[part].tolist(), strict=True)
        yield "".join(line % (name, *values) + "\n" for name, values in pairs)


def reduced_sparse_text(run: Analysis) -> Iterator[str]:
    """Yield the same rows and columns in the Matrix Market format, without names."""
    from scipy.io import mmwrite  # slow to import, and seldom needed

    file = io.BytesIO()
    layout = " Rows: the first features of features.tsv. Columns: samples.tsv."
    mmwrite(file, run.X[:, run.ranked_selection].T, layout, symmetry="general")
    yield file.getvalue().decode()
