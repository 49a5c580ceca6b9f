"""Merging rankings from several platforms."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from .._utils.checks import check_option
from .._utils.typing import Table


def _as_ranks(ranking: Any) -> dict[Hashable, float]:
    if hasattr(ranking, "ranks_"):
        if not hasattr(ranking, "feature_names_in_"):
            raise ValueError(
                "A selector was fitted without feature names, so its features cannot "
                "be matched. Fit it on a dataframe, or pass dict(zip(names, ranks_))."
            )
        pairs = zip(ranking.feature_names_in_, ranking.ranks_, strict=True)
    elif hasattr(ranking, "items") and not hasattr(ranking, "columns"):
        pairs = ranking.items()
    else:
        raise ValueError(
            "Each ranking must be a fitted selector with `ranks_`, or a mapping from "
            f"feature name to rank; got {type(ranking).__name__}."
        )
    ranks: dict[Hashable, float] = {}
    for name, rank in pairs:  # a Series may name a gene once for each of its probes
        if not rank >= 1:
            raise ValueError(f"Ranks run from 1 (best); {name!r} has {rank!r}.")
        ranks[name] = min(rank, ranks.get(name, rank))
    return ranks


def merge_ranks(*rankings: Mapping[Any, float] | Any, join: str = "outer") -> Table:
    """Merge rankings of named features by each feature's best rank.

    Gottlieb et al. (2010) order the genes that several platforms select in this way.

    Parameters
    ----------
    *rankings : fitted selectors or mappings
        Selectors with ``ranks_`` that were fitted on dataframes, or mappings from
        feature name to rank, where 1 is best.
    join : {"outer", "inner"}, default="outer"
        Keep the features of any ranking, or only those that are in all.

    Returns
    -------
    table : dict of ndarrays
        Best first: ``feature``, its merged ``rank``, its ``best_rank``, and
        ``n_rankings``, how many rankings hold it. The next-best rank breaks a tie,
        and after that the order of first appearance.

    Examples
    --------
    >>> from sklearn_uff.selection import merge_ranks
    >>> merged = merge_ranks({"A": 1, "B": 2, "C": 3}, {"C": 1, "D": 2})
    >>> merged["feature"]
    array(['C', 'A', 'B', 'D'], dtype=object)
    >>> merged["best_rank"]
    array([1., 1., 2., 2.])
    """
    check_option("join", join, ["outer", "inner"])
    if not rankings:
        raise ValueError("At least one ranking is needed.")
    tables = [_as_ranks(ranking) for ranking in rankings]
    names = list({name: None for table in tables for name in table})
    ranks = np.array([[table.get(name, np.inf) for name in names] for table in tables])
    ranks = np.sort(ranks.astype(np.float64), axis=0)
    counts = np.isfinite(ranks).sum(axis=0)
    order = np.lexsort(ranks[::-1])
    if join == "inner":
        order = order[counts[order] == len(tables)]
    return {
        "feature": np.fromiter(names, dtype=object, count=len(names))[order],
        "rank": np.arange(1, order.size + 1),
        "best_rank": ranks[0, order],
        "n_rankings": counts[order],
    }
