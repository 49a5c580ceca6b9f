"""Gene identifiers: reading them as text, matching them and listing them."""

import re
from collections.abc import Iterable
from itertools import compress, islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._utils.labels import is_missing
from .._utils.typing import BoolArray

# Identifiers of another kind or species match a few genes by chance (C2 and C3 are
# spelled alike in mouse and human), so a test for no match at all would miss them.
_LEAST_MATCHING_SHARE = 0.05
# How ``astype(str)`` and array makers' annotation tables spell a missing gene.
_NO_GENE = frozenset(["", "None", "nan", "<NA>", "---"])


class UnmatchedGenesError(ValueError):
    """Next to none of the data's names are genes of the sets."""


def _as_text(value: Any) -> str:
    if is_missing(value):
        return ""
    # A column of numeric ids turns to floats as soon as one is missing.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def as_names(values: Any, what: str) -> list[str]:
    """Return identifiers as plain strings; a missing one is empty."""
    if (
        isinstance(values, str | bytes)
        or not isinstance(values, Iterable)
        or getattr(values, "ndim", 1) != 1
    ):
        raise TypeError(f"{what} must be a list of identifiers; got {values!r:.60}.")
    values = values.tolist() if hasattr(values, "tolist") else values
    return [value if type(value) is str else _as_text(value) for value in values]


def _genes_by_name(features: list[str], feature_to_gene: Any) -> list[str]:
    """Look the features up in a dict or a Series, whose index may repeat."""
    by_name: dict[str, str] = {}
    keys = as_names(feature_to_gene.keys(), "The keys of `feature_to_gene`")
    genes = as_names((gene for _, gene in feature_to_gene.items()), "The genes")
    measured = set(features)
    for key, gene in zip(keys, genes, strict=True):
        if key in measured and gene and by_name.setdefault(key, gene) != gene:
            raise ValueError(
                f"`feature_to_gene` gives {key!r} both {by_name[key]!r} and {gene!r}. "
                "Keep one gene for each feature, or leave such features out of it."
            )
    if len(keys) >= len(features) and measured.isdisjoint(keys):
        raise ValueError(
            f"`feature_to_gene` is looked up by feature name, but has {keys[:5]} where "
            f"the data has {features[:5]}. Pass a list to go by position. To keep "
            'column names in a Pipeline, call set_output(transform="pandas").'
        )
    return [by_name.get(feature, "") for feature in features]


def genes_of_features(features: list[str], feature_to_gene: Any) -> list[str]:
    """Translate feature names by key or by position; one with no gene keeps its own."""
    if feature_to_gene is None:
        return features
    if hasattr(feature_to_gene, "items"):
        genes = _genes_by_name(features, feature_to_gene)
    else:
        genes = as_names(feature_to_gene, "`feature_to_gene`")
    if len(genes) != len(features):
        raise ValueError(
            f"`feature_to_gene` lists {len(genes)} genes for {len(features)} "
            "features. If an earlier step drops features, pass a mapping by name."
        )
    return [
        feature if gene in _NO_GENE else gene
        for feature, gene in zip(features, genes, strict=True)
    ]


def check_names_match(
    measured: list[str], matched: BoolArray, known: NDArray[np.object_]
) -> None:
    """Refuse names of which next to none are among the `known` genes."""
    count = np.count_nonzero(matched)
    if count and count >= _LEAST_MATCHING_SHARE * min(len(measured), known.size):
        return
    if all(re.fullmatch(r"x\d+", name) for name in measured[:5]):
        advice = (
            "Names like these stand in for lost column names: pass a DataFrame whose "
            'column names are strings, and call set_output(transform="pandas") on the '
            "Pipeline."
        )
    else:
        advice = "Both must use the same kind of identifier, species and letter case."
    raise UnmatchedGenesError(
        f"Only {count} of the {len(measured)} names are in the gene sets. The data "
        f"has {list(islice(compress(measured, ~matched), 5))}; the gene sets have "
        f"{known[:: max(1, known.size // 5)][:5].tolist()}. {advice}"
    )


def names_by_row(
    matrix: sparse.csr_array, names: NDArray[np.object_]
) -> NDArray[np.object_]:
    """Return, for each row, a tuple of the names of the columns that it marks."""
    flat = tuple(names[matrix.indices].tolist())
    rows = (flat[start:stop] for start, stop in pairwise(matrix.indptr.tolist()))
    return np.fromiter(rows, object, matrix.shape[0])
