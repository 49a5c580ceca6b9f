"""The result tables, and their text as TSV."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._utils.optional import require
from .._utils.parallel import slices
from .._utils.ranking import best_first, ranks_of
from .._utils.typing import Table
from ._folder import SCRIPT
from ._result import ENRICHMENT_FDR, Markers, Result

#: A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"\s*(?![-+]?\d*\.?\d*$)[-=+@]")
#: The cells that are text at one time: a few megabytes.
_CELLS_AT_A_TIME = 2**18


def table_files(result: Result) -> dict[str, Iterable[str]]:
    """Return each file but the report, in pieces that are made when they are read."""
    files: dict[str, Iterable[str]] = {
        "features.tsv": tsv_text(feature_table(result)),
        "samples.tsv": tsv_text(sample_table(result)),
    }
    if sparse.issparse(result.X):
        files["reduced.mtx"] = _reduced_sparse_text(result)
    else:
        files["reduced.tsv"] = _reduced_text(result)
    if result.markers:
        files["cluster_markers.tsv"] = tsv_text(marker_table(result))
    if result.sam is not None:
        files["sam.tsv"] = tsv_text(sam_table(result))
    if result.stability is not None:
        files["stability.tsv"] = tsv_text(result.stability.results_)
    if result.enrichment is not None:
        files["enrichment.tsv"] = tsv_text(enrichment_table(result.enrichment))
    return files | {SCRIPT: [result.script]}


def feature_table(result: Result) -> Table:
    """Return every feature of the file, best first; those set aside come last."""
    dataset, selector, stability = result.dataset, result.selector, result.stability

    def spread(values: NDArray[Any], blank: Any = np.nan) -> NDArray[Any]:
        column = np.full(dataset.feature_names.size, blank, dtype=type(blank))
        column[result.kept] = values
        return column

    groups = np.array(["set aside", "negative", "neutral", "positive"], dtype=object)
    table = {
        "feature": dataset.feature_names,
        "rank": spread(selector.ranks_),
        "score": spread(selector.scores_),
        "selected": spread(selector.support_, False),
        "group": groups[spread(selector.score_groups_ + 2, 0)],
        "missing_rate": result.profile.feature_missing,
    }
    if stability is not None:
        table["stability"] = spread(stability.stability_scores_)
    if (dataset.original_names != dataset.feature_names).any():
        table["original_name"] = dataset.original_names
    if dataset.genes is not None:
        table["gene"] = dataset.genes
    if any(dataset.descriptions):
        table["description"] = dataset.descriptions
    if stability is not None:
        table["replication"] = spread(stability.replication_scores_)
        table["stable"] = spread(stability.stable_, False)
    table["set_aside"] = result.set_aside
    return take(table, best_first(-table["rank"]))


def sample_table(result: Result) -> Table:
    """Return every sample, in the file's order."""
    dataset, degrees = result.dataset, result.detector.outlier_degree_
    table = {
        "sample": dataset.sample_names,
        "outlier_rank": ranks_of(best_first(degrees)),
        "outlier_degree": degrees,
        "flagged": result.flagged,
        "total": result.profile.totals,
        "missing_rate": result.profile.sample_missing,
    }
    groups = {"label": dataset.labels, "cluster": result.clusters}
    groups["batch"] = dataset.batches
    table |= {name: column for name, column in groups.items() if column is not None}
    higher, lower = np.full((2, degrees.size), "", dtype=object)
    names = readable_names(result)
    for row, markers in result.explanations.items():
        higher[row], lower[row] = higher_and_lower(markers, names)
    return table | {
        "outlier_score": -result.detector.scores_,
        "level": result.profile.levels,
        "reason": result.reasons,
        "higher_features": higher,
        "lower_features": lower,
    }


def marker_table(result: Result) -> Table:
    """Return the features that mark each cluster, strongest first."""
    markers = result.markers.values()
    return {
        "cluster": np.repeat(list(result.markers), [m.columns.size for m in markers]),
        **_identifiers(result, np.concatenate([m.columns for m in markers])),
        "difference": np.concatenate([m.effects for m in markers]),
    }


def sam_table(result: Result) -> Table:
    """Return every scored feature with SAM's verdict, the significant ones first."""
    sam = result.sam
    table = {
        **_identifiers(result, slice(None)),
        "significant": sam.significant_,
        "difference": sam.mean_differences_,
        "statistic": sam.statistics_,
        "q_value": sam.q_values_,
    }
    return take(table, np.lexsort([sam.ranks_, sam.q_values_]))


def enrichment_table(enrichment: Table) -> Table:
    """Return the tested gene sets, with their selected genes in one cell."""
    genes = np.array([", ".join(names) for names in enrichment["genes"]], dtype=object)
    enriched = enrichment["q_value"] <= ENRICHMENT_FDR
    return {**enrichment, "genes": genes, "enriched": enriched}


def _identifiers(result: Result, columns: Any) -> Table:
    table = {"feature": result.dataset.feature_names}
    if result.dataset.genes is not None:
        table["gene"] = result.dataset.genes
    return take(table, result.kept[columns])


def readable_names(result: Result) -> NDArray[Any]:
    """Name each column of X by its gene, and its identifier too if that is shared."""
    if result.dataset.genes is None:
        return result.feature_names
    genes = result.dataset.genes[result.kept].tolist()
    counts = Counter(genes)
    names = [
        name if gene in ("", name) else f"{gene} ({name})" if counts[gene] > 1 else gene
        for name, gene in zip(result.feature_names.tolist(), genes, strict=True)
    ]
    return np.array(names, dtype=object)


def higher_and_lower(markers: Markers | None, names: NDArray[Any]) -> tuple[str, str]:
    """List the markers that are higher, and those that are lower."""
    if markers is None:
        return "", ""
    own = names[markers.columns]
    return ", ".join(own[markers.effects > 0]), ", ".join(own[markers.effects < 0])


def take(table: Table, rows: Any) -> Table:
    """Return some rows of a table."""
    return {name: column[rows] for name, column in table.items()}


def _guarded(values: Iterable[object]) -> list[str]:
    """Return values as text that a spreadsheet will not run."""
    # Python's CSV writer may leave a carriage return unquoted, to start a new row.
    texts = (str(value).replace("\r", "\n") for value in values)
    return ["'" + text if _FORMULA.match(text) else text for text in texts]


def tsv_text(table: Table) -> Iterator[str]:
    """Yield a table as TSV."""
    texts = {
        name: _guarded(column.tolist())
        for name, column in table.items()
        if column.dtype.kind not in "biuf"
    }
    frame = require("pandas", "app").DataFrame({**table, **texts})
    yield from _frame_text(frame, texts.values(), index=False, float_format="%.12g")


def _reduced_text(result: Result) -> Iterator[str]:
    """Yield the selected features as TSV: a row each, best first, as scored."""
    columns = result.ranked_selection
    names = (
        _guarded(result.feature_names[columns]),
        _guarded(result.dataset.sample_names),
    )
    frame = require("pandas", "app").DataFrame(result.X[:, columns].T, *names)
    digits = "%.9g" if result.X.dtype == np.float32 else "%.12g"
    yield from _frame_text(frame, names, index_label="feature", float_format=digits)


def _frame_text(
    frame: Any, texts: Iterable[list[str]], **options: Any
) -> Iterator[str]:
    """Yield a frame as TSV, given all the `texts` in it."""
    # Excel takes a file for UTF-8 only if it starts with this mark. Some programs
    # take the mark for text, so plain ASCII, which needs none, gets none.
    if not all("".join(column).isascii() for column in texts):
        yield "\N{BYTE ORDER MARK}"
    options |= {"sep": "\t", "lineterminator": "\n"}
    yield frame.iloc[:0].to_csv(**options)
    for rows in slices(len(frame), _CELLS_AT_A_TIME // frame.shape[1]):
        yield frame.iloc[rows].to_csv(header=False, **options)


def _reduced_sparse_text(result: Result) -> Iterator[str]:
    """Yield the same rows and columns in the Matrix Market format, without names."""
    from scipy.io import mmwrite  # slow to import, and seldom needed

    file = io.BytesIO()
    layout = " Rows: the first features of features.tsv. Columns: samples.tsv."
    mmwrite(file, result.X[:, result.ranked_selection].T, layout, symmetry="general")
    yield file.getvalue().decode()
