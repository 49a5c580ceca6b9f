"""Which gene each feature is, and which gene sets the selection is rich in."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.errors import Parameter, ParameterError
from ..genesets import GeneSets, enrich
from ..genesets._names import UnmatchedGenesError
from ..io import read_gene_map
from ._dataset import Dataset
from ._messages import counted
from ._options import Options
from ._result import MIN_SET_SIZE
from ._script import Expression, Script


def name_genes(script: Script, dataset: Dataset, options: Options) -> Dataset:
    """Return the dataset with the genes that the user points to, if any."""
    if not (options.gene_column or options.gene_map):
        return dataset
    script.section("Naming the genes")
    genes = _identifiers(script, dataset)
    if options.gene_column:
        genes = script["matrix"].feature_annotations[options.gene_column]
    if options.gene_map:
        script["gene_map"] = script.use(read_gene_map)(options.gene_map)
        look_up = script.use(np.vectorize)(script["gene_map"].get, otypes="O")
        identifiers, genes = genes.value, look_up(genes, "")
        if not any(genes.value):
            raise ParameterError(
                Parameter("gene_map"),
                f" has none of the features in its first column. It has "
                f"{counted(script['gene_map'].value)}; the matrix has "
                f"{counted(identifiers)}",
            )
    script["genes"] = genes
    return replace(dataset, genes=genes.value)


def _identifiers(script: Script, dataset: Dataset) -> Expression:
    matrix = script["matrix"]
    return matrix.feature_names if dataset.is_example else matrix.original_feature_names


def read_gene_sets(script: Script, options: Options) -> None:
    """Set ``gene_sets``."""
    script.section("Reading the gene sets")
    if options.go:
        paths = sorted(options.go, key=lambda path: ".obo" not in Path(path).suffixes)
        script["gene_sets"] = script.use(GeneSets).from_go(*paths)
    else:
        script["gene_sets"] = script.use(GeneSets).from_gmt(options.gmt)


def enrich_selection(script: Script, dataset: Dataset) -> Any:
    """Return ``enrich``'s table.

    Unless the user has named the genes, the features' own names are tried, then the
    symbols that the file gives them.
    """
    if script.get("genes") is not None:
        candidates = [script["genes"]]
    else:
        candidates = [_identifiers(script, dataset)]
        if dataset.genes is not None:
            candidates.append(script["matrix"].gene_symbols)
    for genes in candidates:
        scored = genes[script["columns"]]
        # A feature that is no gene has an empty name.
        selected, measured = (
            script.use(np.setdiff1d)(names, [""])
            for names in (scored[script["selector"].support_], scored)
        )
        try:
            script["enrichment"] = script.use(enrich)(
                selected, measured, script["gene_sets"], min_size=MIN_SET_SIZE
            )
        except UnmatchedGenesError as error:
            cause = error
        else:
            return _checked(script["enrichment"].value)
    raise ParameterError(
        *cause.args,
        " ",
        Parameter("gene_column"),
        " can name an annotation that holds the genes, and ",
        Parameter("gene_map"),
        " a table of them.",
    )


def _checked(table: Any) -> Any:
    if not table["id"].size:
        warnings.warn(
            f"No gene set could be tested: none holds {MIN_SET_SIZE} of the measured "
            f"genes. The most in any set is {table.largest_size}.",
            stacklevel=1,
        )
    return table
