"""Turning an ontology and its direct annotations into gene sets."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.errors import Parameter, ParameterError
from ..io._files import warn

_ASPECTS = {
    "P": "biological_process",
    "F": "molecular_function",
    "C": "cellular_component",
}


def live_terms(graph: Any, namespace: str | None) -> dict[str, str]:
    """Return the name of each term of the namespace that is not obsolete."""
    terms = {
        term: tags
        for term, tags in sorted(graph.nodes(data=True))
        if tags and tags.get("is_obsolete") != "true"
    }
    present = {tags.get("namespace") for tags in terms.values()}
    if namespace is not None and namespace not in present:
        others = sorted(present - {None})
        raise ParameterError(
            "The ontology has no terms in the ",
            Parameter("namespace"),
            f" {namespace!r}. ",
            f"Choose from {others}, or give another ontology."
            if others
            else "It names no namespace, so it can only be read as a whole.",
        )
    return {
        term: tags.get("name", "")
        for term, tags in terms.items()
        if namespace in (None, tags.get("namespace"))
    }


def _current_terms(graph: Any, primary: dict[str, str], term: str) -> set[str]:
    """Follow alternate ids and replacements to the terms that are in use."""
    current, seen, pending = set(), set(), [term]
    while pending:
        term = pending.pop()
        term = primary.get(term, term)
        tags = graph.nodes.get(term)
        if tags and term not in seen:
            seen.add(term)
            if tags.get("is_obsolete") == "true":
                pending += tags.get("replaced_by", [])
            else:
                current.add(term)
    return current


def direct_genes(
    graph: Any,
    terms: Iterable[str],
    annotations: dict[tuple[str, str], set[str]],
    namespace: str | None,
) -> dict[str, set[str]]:
    """Return the genes annotated to each of `terms`; warn of ids that lead nowhere."""
    primary = {
        alternate: term
        for term, alternates in graph.nodes(data="alt_id", default=())
        for alternate in alternates
    }
    genes: dict[str, set[str]] = {term: set() for term in terms}
    lost: dict[str, int] = {}
    for (term, aspect), annotated in annotations.items():
        current = _current_terms(graph, primary, term)
        for target in filter(genes.__contains__, current):
            genes[target] |= annotated - {""}
        if not current and namespace in (None, _ASPECTS.get(aspect, namespace)):
            lost[term] = lost.get(term, 0) + len(annotated)
    if not any(genes.values()):
        covered = "" if namespace is None else f", and that they cover {namespace}"
        raise ValueError(
            "No annotation is left for the ontology's terms. Check that the two "
            f"files belong together{covered}."
        )
    if lost:
        warn(
            f"Left out {sum(lost.values())} annotation(s) to {len(lost)} term(s) "
            "that the ontology lacks or has retired without a replacement, such as "
            f"{sorted(lost)[:3]}. Use files of the same release to keep them."
        )
    return genes


def lineage(graph: Any, terms: Collection[str]) -> sparse.csr_array:
    """Return a matrix whose row for a term marks the term and all its descendants."""
    index = {term: i for i, term in enumerate(terms)}
    # Links between namespaces are left out, as they are from go-basic.obo.
    namespaces = dict(graph.nodes(data="namespace"))
    links = [
        (index[parent], index[child])
        for child, parents in graph.adjacency()
        for parent in parents
        if child in index
        and parent in index
        and namespaces[child] == namespaces[parent]
    ]
    links += [(i, i) for i in range(len(index))]
    reach = sparse.csr_array((np.ones(len(links), bool), tuple(np.array(links).T)))
    while (further := reach @ reach).nnz > reach.nnz:
        reach = further
    return reach
