"""Over-representation of gene sets in a list of genes."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy import sparse
from scipy.stats import false_discovery_control

from .._utils.checks import check_flag, check_number
from .._utils.ranking import best_first
from .._utils.typing import IntArray, Table
from ._hypergeometric import hypergeometric_tail
from ._names import as_names, names_by_row
from ._sets import GeneSets

#: The genes of fewer sets are no background: a lone set could never be enriched.
LEAST_SETS_FOR_BACKGROUND = 10


class EnrichmentTable(Table):
    """The columns that `enrich` returns, and the background that they refer to."""

    annotated_only: bool
    n_background: int
    n_selected: int
    largest_size: int


def as_gene_sets(gene_sets: Mapping[str, Iterable[str]]) -> GeneSets:
    """Accept a plain mapping wherever gene sets are asked for."""
    return gene_sets if isinstance(gene_sets, GeneSets) else GeneSets(gene_sets)


def distinct_genes(columns: IntArray) -> IntArray:
    """Return each annotated gene once, from columns in which -1 is no gene."""
    return np.flatnonzero(np.bincount(columns + 1)[1:])


def count_members(members: sparse.csc_array, genes: IntArray) -> IntArray:
    """Return how many of the distinct `genes` each set holds."""
    return np.bincount(members[:, genes].indices, minlength=members.shape[0])


def enrich(
    selected: Iterable[str],
    background: Iterable[str],
    gene_sets: Mapping[str, Iterable[str]],
    *,
    min_size: int = 1,
    max_size: int | None = None,
    annotated_only: bool | None = None,
) -> EnrichmentTable:
    """Test which gene sets hold more of the selected genes than chance would give.

    Read more in the :doc:`User Guide </guide/gene-sets>`.

    Parameters
    ----------
    selected : iterable of str
        The genes of interest, such as a selector's ``get_feature_names_out()``.
        A repeated gene counts once.
    background : iterable of str
        All the genes that could have been selected, such as the selector's
        ``feature_names_in_``.
    gene_sets : GeneSets or mapping of str to iterable of str
        The sets to test.
    min_size : int, default=1
        Sets with fewer background genes are not tested.
    max_size : int, default=None
        Sets with more background genes are not tested.
    annotated_only : bool, default=None
        Whether genes that are in no set are left out of both lists, which keeps
        well-studied genes from looking enriched in everything. By default they are,
        unless there are fewer than 10 sets.

    Returns
    -------
    table : dict of ndarray
        One row for each set tested, by ascending p-value; ``pandas.DataFrame`` takes
        it as it is.

        - ``id``, ``name``: the set.
        - ``size``: its genes in the background.
        - ``overlap``: its genes among the selected.
        - ``fold_enrichment``: `overlap` over the count expected by chance.
        - ``p_value``: the hypergeometric chance of at least that overlap.
        - ``q_value``: the p-value adjusted by Benjamini and Hochberg's method.
        - ``p_bonferroni``: the p-value times the number of rows, at most 1.
        - ``genes``: the selected genes of the set, as a sorted tuple.

        It has no rows if no set is of a size to be tested. Its attributes say what
        the sets were tested against:

        - ``annotated_only``: whether genes that are in no set were left out.
        - ``n_background``, ``n_selected``: the distinct genes that then counted.
        - ``largest_size``: the most background genes that any set holds.

    Notes
    -----
    Both corrections count every set tested, also those with no selected gene.

    Examples
    --------
    >>> from sklearn_uff.genesets import enrich
    >>> gene_sets = {"early": list("ABCD"), "late": list("EFGHIJ")}
    >>> table = enrich(["A", "B", "C"], list("ABCDEFGHIJ"), gene_sets)
    >>> table["id"][0], table["genes"][0]
    ('early', ('A', 'B', 'C'))
    >>> table["p_value"].round(3)
    array([0.033, 1.   ])
    """
    check_number("min_size", min_size, integer=True, at_least=1)
    check_number("max_size", max_size, integer=True, at_least=min_size, also=[None])
    gene_sets = as_gene_sets(gene_sets)
    if annotated_only is None:
        annotated_only = len(gene_sets) >= LEAST_SETS_FOR_BACKGROUND
    check_flag("annotated_only", annotated_only)
    chosen = set(as_names(selected, "`selected`"))
    background = as_names(background, "`background`")
    if strays := chosen.difference(background):
        raise ValueError(
            f"{len(strays)} of the {len(chosen)} selected genes are not in "
            f"`background`, such as {sorted(strays)[:5]}; it has {background[:5]}. "
            "Pass names in both: the selected genes, then all that were measured."
        )
    measured = distinct_genes(gene_sets._match(background))
    drawn = distinct_genes(gene_sets._locate(chosen))
    n_drawn, n_total = drawn.size, measured.size
    if not annotated_only:
        n_drawn, n_total = len(chosen), len(set(background))

    sizes = count_members(gene_sets._members, measured)
    overlaps = gene_sets._members[:, drawn].tocsr()
    hits = np.diff(overlaps.indptr).astype(np.intp)
    rows = np.flatnonzero((sizes >= min_size) & (sizes <= (max_size or n_total)))
    p_values = hypergeometric_tail(hits[rows], sizes[rows], n_drawn, n_total)
    order = best_first(-p_values)
    rows, p_values = rows[order], p_values[order]
    table = EnrichmentTable(
        id=gene_sets._ids[rows],
        name=gene_sets._names[rows],
        size=sizes[rows],
        overlap=hits[rows],
        fold_enrichment=hits[rows] / sizes[rows] * (n_total / max(n_drawn, 1)),
        p_value=p_values,
        q_value=false_discovery_control(p_values),
        p_bonferroni=np.minimum(p_values * rows.size, 1.0),
        genes=names_by_row(overlaps[rows], gene_sets._genes[drawn]),
    )
    table.annotated_only, table.largest_size = bool(annotated_only), int(sizes.max())
    table.n_background, table.n_selected = n_total, n_drawn
    return table
