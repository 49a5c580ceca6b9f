"""What the user can choose: each option once, for the command line and the page.

To add one, declare it here and use it. The command line loads this module before
anything else, so it imports no library.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from typing import Any

#: Each imputer's class, and what it fills a gap with.
IMPUTERS = {
    "censored": ("CensoredImputer", "a model in which a gap may mean too low"),
    "knn": ("FeatureKNNImputer", "the mean of the 10 nearest features"),
    "lls": ("LLSImputer", "local least squares"),
    "bpca": ("BPCAImputer", "Bayesian PCA"),
    "weighted_average": ("WeightedAverageImputer", "the sample's and feature's means"),
    "grand_mean": ("GrandMeanImputer", "the mean of the matrix"),
    "low_value": ("LowValueImputer", "a low value of the sample"),
    "zero": ("ZeroImputer", "zero"),
}
#: The kinds of values that ``make_preparation`` knows.
KINDS = {
    "counts": "counts of bulk samples",
    "cells": "counts of single cells",
    "intensities": "intensities or ratios",
    "logs": "logarithms or standardised values",
    "proportions": "proportions",
}
FORMATS = (
    "a CSV, TSV, Excel or Parquet table; a GEO, GCT, PCL or CDT file; the output of "
    "featureCounts, Salmon, RSEM, MaxQuant, DIA-NN, FragPipe, Spectronaut or Proteome "
    "Discoverer; or an h5ad file, a 10x .h5 file or a 10x folder"
)


class Group(Enum):
    """The headings that the options stand under."""

    READING = "Reading the file"
    SAMPLES = "Labels, batches and samples"
    PREPARING = "Preparing"
    ANALYSING = "Analysing"
    GENE_SETS = "Gene sets"


@dataclass(frozen=True)
class Option:
    """How an option is asked for."""

    group: Group
    #: The page's name for it, and the sentence that both interfaces explain it by.
    label: str
    help: str
    metavar: str | None = None
    parse: Callable[[str], Any] = str
    #: The values on offer, each with the page's words for it.
    choices: Mapping[str, str] = field(default_factory=dict)
    repeatable: bool = False
    #: How many files it names.
    n_files: int = 0
    #: The library's parameters that it sets, where their names differ from its own.
    parameters: Sequence[str] = ()
    #: Whether the page shows it without unfolding its group.
    prominent: bool = False
    #: These two come from the field that holds it.
    name: str = ""
    default: Any = None

    @property
    def flag(self) -> str:
        """The command line's name for it."""
        return "--" + self.name.replace("_", "-")

    @property
    def is_switch(self) -> bool:
        """Whether it is just on or off."""
        return self.default is False


def _option(*args: Any, default: Any = None, **details: Any) -> Any:
    default = () if details.get("repeatable") else default
    return field(default=default, metadata={"option": Option(*args, **details)})


def number(text: str) -> float:
    """Parse a count or a fraction."""
    return int(text) if text.isdecimal() else float(text)


def clusters(text: str) -> int | str:
    """Parse a number of clusters."""
    return text if text == "auto" else int(text)


def row_numbers(text: str) -> int | list[int]:
    """Parse one row's number, or several with commas between them."""
    numbers = [int(part) for part in text.split(",")]
    return numbers if numbers[1:] else numbers[0]


@dataclass(frozen=True)
class Reading:
    """How to read a matrix (``read_matrix``'s parameters) and what its samples are."""

    features: str | None = _option(
        Group.READING,
        "Features are in",
        "where a plain table keeps its features",
        choices={"rows": "rows", "columns": "columns"},
        prominent=True,
    )
    sheet: str | None = _option(
        Group.READING, "Sheet", "the sheet of a workbook", "NAME", prominent=True
    )
    columns: str | None = _option(
        Group.READING,
        "Value columns",
        "a regular expression for the titles of the columns of values, such as ^LFQ",
        "REGEX",
    )
    header_rows: int | Sequence[int] | None = _option(
        Group.READING,
        "Header rows",
        "the row of titles, counted from 1; several as 1,2; 0 for none",
        "N",
        row_numbers,
    )
    names_column: str | None = _option(
        Group.READING,
        "Column of names",
        "the title or number of the column that names the rows; 0 for none",
        "NAME",
    )
    annotation_rows: Sequence[str] = _option(
        Group.READING,
        "Annotation rows",
        "a row that describes the columns and holds no values; 'none' if all do",
        "NAME",
        repeatable=True,
    )
    annotation_columns: Sequence[str] = _option(
        Group.READING,
        "Annotation columns",
        "a column that describes the rows and holds no values",
        "NAME",
        repeatable=True,
    )
    separator: str | None = _option(
        Group.READING,
        "Separator",
        "one character, or tab, comma, semicolon or space",
        "MARK",
    )
    missing: Sequence[str] = _option(
        Group.READING,
        "Marks for a gap",
        "a mark for a gap beside the usual ones, such as 0",
        "MARK",
        repeatable=True,
        parameters=["missing_values"],
    )
    decimal: str | None = _option(
        Group.READING,
        "Decimal mark",
        "needed only where the cells leave it open",
        "MARK",
        choices={".": "point", ",": "comma"},
    )
    encoding: str | None = _option(
        Group.READING, "Encoding", "such as cp1252, if the text is not UTF-8", "NAME"
    )
    layer: str | None = _option(
        Group.READING,
        "Layer",
        "X, raw or a layer of an h5ad file, or a 10x type of feature",
        "NAME",
    )

    labels: str | None = _option(
        Group.SAMPLES,
        "Labels",
        "a CLS file or a sample sheet; labels change no score",
        "FILE",
        n_files=1,
    )
    label_column: str | None = _option(
        Group.SAMPLES,
        "Label column",
        "in the sample sheet, or among the matrix's own annotations",
        "NAME",
    )
    batch_column: str | None = _option(
        Group.SAMPLES,
        "Batch column",
        "found in the same way; each batch is centred",
        "NAME",
        parameters=["batch"],
    )
    exclude_samples: Sequence[str] = _option(
        Group.SAMPLES,
        "Samples to leave out",
        "the name of a sample to leave out",
        "NAME",
        repeatable=True,
    )
    label_sheet: str | None = _option(
        Group.SAMPLES,
        "Label sheet",
        "a sheet of the labels' workbook or, without one, of the matrix's",
        "NAME",
    )
    label_header_rows: int | Sequence[int] | None = _option(
        Group.SAMPLES,
        "Labels' header rows",
        "the sample sheet's row of titles",
        "N",
        row_numbers,
    )
    label_separator: str | None = _option(
        Group.SAMPLES, "Labels' separator", "the sample sheet's separator", "MARK"
    )
    label_encoding: str | None = _option(
        Group.SAMPLES, "Labels' encoding", "if it is not the matrix's", "NAME"
    )


@dataclass(frozen=True)
class Options:
    """What to do with the matrix."""

    kind: str | None = _option(
        Group.PREPARING,
        "Kind of values",
        "decides how they are prepared; by default the file or its values tell",
        choices=KINDS,
        prominent=True,
    )
    paper: bool = _option(
        Group.PREPARING,
        "As in the papers",
        "score the values as they are, by the published rules",
        default=False,
        prominent=True,
    )
    log: bool = _option(
        Group.PREPARING,
        "Take log2",
        "take log2 of the values, and do not normalise them",
        default=False,
    )
    cpm: bool = _option(
        Group.PREPARING,
        "Take log2 of counts per million",
        "normalise by each sample's total, then take log2",
        default=False,
        parameters=["per_million"],
    )
    floor: float | None = _option(
        Group.PREPARING,
        "Floor",
        "raise smaller values to this one before the logarithm",
        "X",
        float,
    )
    pseudocount: float | None = _option(
        Group.PREPARING,
        "Pseudocount",
        "add this before the logarithm; by default 1 for counts, else 0",
        "X",
        float,
    )
    scale: str | None = _option(
        Group.PREPARING,
        "Scale of the file",
        "say only whether the values are logarithms, and leave the kind open",
        choices={"linear": "linear", "log": "log"},
    )
    max_missing: float | None = _option(
        Group.PREPARING,
        "Highest missing rate",
        "set aside features with a larger share of gaps, such as 0.2",
        "RATE",
        float,
        parameters=["max_missing_rate"],
    )
    imputer: str | None = _option(
        Group.PREPARING,
        "Fill gaps from",
        "by default the censored model, which learns how far a gap means too low",
        choices={name: fill for name, (_, fill) in IMPUTERS.items()},
        parameters=["imputers"],
    )

    select: float | None = _option(
        Group.ANALYSING,
        "Features to select",
        "a count or a fraction; by default those that score well above the mean",
        "N",
        number,
        parameters=["n_features_to_select"],
    )
    n_std: float = _option(
        Group.ANALYSING,
        "SDs above the mean",
        "how far above the mean score that default cut lies",
        "X",
        float,
        default=1.0,
    )
    components: int | None = _option(
        Group.ANALYSING,
        "Leading components",
        "score on this many, where samples and features are both many",
        "R",
        int,
        parameters=["n_components"],
    )
    clusters: int | str | None = _option(
        Group.ANALYSING,
        "Clusters",
        "a number for k-means, or 'auto' to find how many there are, if any",
        "K",
        clusters,
        choices={"auto": "auto"} | {str(k): f"{k}, by k-means" for k in range(2, 21)},
        prominent=True,
    )
    sam: bool = _option(
        Group.ANALYSING,
        "Compare the labels by SAM",
        "test which features differ between the labelled classes",
        default=False,
    )
    stability: bool = _option(
        Group.ANALYSING,
        "Measure stability",
        "select again on perturbed data, and on halves of the samples",
        default=False,
        prominent=True,
    )
    repeats: int = _option(
        Group.ANALYSING,
        "Draws at each rate",
        "for stability; the paper used 50",
        "N",
        int,
        default=10,
        parameters=["n_repeats"],
        prominent=True,
    )
    seed: int = _option(
        Group.ANALYSING,
        "Seed",
        "for all that is random",
        "N",
        int,
        default=0,
        parameters=["random_state"],
    )
    jobs: int = _option(
        Group.ANALYSING,
        "Cores",
        "how many to use; -1 for all",
        "N",
        int,
        default=-1,
        parameters=["n_jobs"],
    )

    gmt: str | None = _option(
        Group.GENE_SETS,
        "GMT file",
        "test these gene sets for enrichment",
        "FILE",
        n_files=1,
    )
    go: Sequence[str] | None = _option(
        Group.GENE_SETS,
        "GO files",
        "test GO's biological processes, from an OBO and a GAF file",
        "FILE",
        n_files=2,
    )
    gene_column: str | None = _option(
        Group.GENE_SETS,
        "Gene column",
        "the matrix's annotation that holds the genes",
        "NAME",
    )
    gene_map: str | None = _option(
        Group.GENE_SETS,
        "Gene map",
        "a table of two columns: each feature's identifier, and its gene",
        "FILE",
        n_files=1,
    )


OPTIONS = [
    replace(f.metadata["option"], name=f.name, default=f.default)
    for f in fields(Reading) + fields(Options)
]


def from_values(values: Mapping[str, Any]) -> tuple[Reading, Options]:
    """Sort the values of options, by name, into the two sets of them."""

    def pick(kind: Any) -> Any:
        return kind(
            **{f.name: values[f.name] for f in fields(kind) if f.name in values}
        )

    return pick(Reading), pick(Options)
