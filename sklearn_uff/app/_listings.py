"""The result tables as the report lists them: as text, with titles and marks."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils.typing import BoolArray, Table
from ._result import Result
from ._tables import enrichment_table, feature_table, sam_table, sample_table, take

#: The rows that are listed at first, and so printed: about two pages.
_FIRST_ROWS = 100
#: A column with a longer cell wraps. Others are easier to read on one line.
_LONGEST_UNWRAPPED = 24
_FORMATS = {
    "rank": ",.0f",
    "score": ".2e",
    "outlier_degree": ".2e",
    "outlier_score": ",.1f",
    "level": "+.2f",
    "missing_rate": ".1%",
    "stability": ".2f",
    "replication": ".2f",
    "difference": "+#.3g",
    "statistic": "+.2f",
    "fold_enrichment": ".1f",
    "p_value": ".1e",
    "q_value": ".1e",
}
_TITLES = {
    "id": "Set",
    "level": "Level (log2)",
    "missing_rate": "Missing",
    "statistic": "SAM's d",
    "size": "Measured",
    "overlap": "Selected",
    "fold_enrichment": "Fold",
    "p_value": "p-value",
    "q_value": "q-value",
    "genes": "Selected genes",
}
#: Our own words in a table. A search for the gene SET must not find "set aside".
_NOT_SEARCHED = ("status", "stable", "significant", "enriched")

#: These are left out where they only repeat a column before them.
_OTHER_NAMES = ("gene", "name", "description")


class Listing(NamedTuple):
    """A table for the page. Each list but `marked` has an entry for each column."""

    titles: list[str]
    #: The style sheet's class: "number", "short" or "long".
    styles: list[str]
    columns: list[list[str]]
    #: The positions of the columns that a search looks in.
    searched: list[int]
    #: For each row, 1 if it is selected, flagged or significant, or else 0.
    marked: list[int]
    n_first: int

    @property
    def first_rows(self) -> list[tuple[str, ...]]:
        """The rows that the page holds before any script has run."""
        return list(
            zip(*(cells[: self.n_first] for cells in self.columns), strict=True)
        )


def listings(result: Result) -> dict[str, Listing]:
    """Return each table that the report shows, by name."""
    tables = {"features": _features(result), "samples": _samples(result)}
    if result.sam is not None:
        sam = sam_table(result)
        tables["sam"] = _listing(sam, list(sam), sam["significant"])
    if result.enrichment is not None and result.enrichment["id"].size:
        tables["gene_sets"] = _gene_sets(enrichment_table(result.enrichment))
    return tables


def _features(result: Result) -> Listing:
    table = feature_table(result)
    why = table["set_aside"].astype(object)
    status = np.where(table["selected"], "selected", "not selected")
    table["status"] = np.where(why != "", "set aside: " + why, status)
    names = ["feature", "original_name", "gene", "status", "rank", "score"]
    names += ["missing_rate", "stability", "replication", "stable", "description"]
    return _listing(table, names, table["selected"])


def _samples(result: Result) -> Listing:
    flagged_first = np.lexsort([result.detector.scores_, ~result.flagged])
    table = take(sample_table(result), flagged_first)
    table["flagged"], flagged = table["reason"], table["flagged"]
    # Under the paper's rule, the score is the degree.
    score = "outlier_score" if result.detector.n_std == "auto" else "outlier_degree"
    names = ["sample", "flagged", "label", "batch", "cluster", score, "level"]
    names += ["total", "missing_rate", "set_apart_by"]
    apart = map(features_apart, table["higher_features"], table["lower_features"])
    table["set_apart_by"] = np.array(list(apart), dtype=object)
    return _listing(table, names, flagged)


def features_apart(higher: str, lower: str) -> str:
    """Word the lists of features that set a sample apart; either may be empty."""
    lists = {"Higher": higher, "Lower": lower}
    return " ".join(f"{side}: {names}." for side, names in lists.items() if names)


def _gene_sets(table: Table) -> Listing:
    names = ["id", "name", "enriched", "size", "overlap", "fold_enrichment"]
    names += ["p_value", "q_value", "genes"]
    listing = _listing(table, names, table["enriched"])
    return listing._replace(n_first=max(_FIRST_ROWS, sum(listing.marked)))


def _listing(table: Table, names: list[str], marked: BoolArray) -> Listing:
    """List those of the columns `names` that the table has, and that say something."""
    listing = Listing([], [], [], [], marked.astype(int).tolist(), _FIRST_ROWS)
    for name in filter(table.__contains__, names):
        column = table[name]
        cells = _cells(name, column)
        repeats = name in _OTHER_NAMES and cells in listing.columns
        if repeats or not any(cells) or (name == "missing_rate" and not column.any()):
            continue
        if column.dtype.kind in "fiu" and name not in ("label", "batch"):
            style = "number"
        else:
            style = "long" if max(map(len, cells)) > _LONGEST_UNWRAPPED else "short"
            if name not in _NOT_SEARCHED:
                listing.searched.append(len(listing.columns))
        listing.titles.append(_TITLES.get(name, name.replace("_", " ").capitalize()))
        listing.styles.append(style)
        listing.columns.append(cells)
    return listing


def _cells(name: str, column: NDArray[Any]) -> list[str]:
    values = column.tolist()
    if column.dtype == bool:
        return ["yes" if value else "no" for value in values]
    if column.dtype.kind in "fiu":
        pattern = _FORMATS.get(name, "")
        if name == "total":
            pattern = ",.0f" if 100 < np.abs(column).max() < 1e9 else ".3g"
        return [format(value, pattern) if value == value else "" for value in values]
    return list(map(str, values))
