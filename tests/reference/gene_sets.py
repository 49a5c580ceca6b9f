"""Functional profiles, written as slowly and literally as they are defined."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from scipy.stats import hypergeom

from sklearn_uff._utils.typing import FloatArray


def profile(
    values: Mapping[str, FloatArray],
    signs: Mapping[str, int],
    gene_sets: Mapping[str, frozenset[str]],
    descendants: Callable[[str], Iterable[str]],
    summary: Callable[..., FloatArray],
) -> dict[tuple[str, int], Sequence[float]]:
    """Return the column of each (module, sign); `signs` holds the selected genes."""
    background = values.keys() & set().union(*gene_sets.values())
    selected = background & signs.keys()
    hits = {key: genes & selected for key, genes in gene_sets.items()}
    sizes = {key: len(genes & background) for key, genes in gene_sets.items()}
    tested = [key for key in gene_sets if sizes[key] >= 5 and len(hits[key]) > 1]
    p_values = hypergeom.sf(
        [len(hits[key]) - 1 for key in tested],
        len(background),
        [sizes[key] for key in tested],
        len(selected),
    )
    enriched = {key for key, p in zip(tested, p_values, strict=True) if p <= 0.05}
    return {
        (key, sign): summary([values[g] for g in hits[key] if signs[g] == sign], axis=0)
        for key in enriched
        if enriched.isdisjoint(descendants(key))
        for sign in {signs[gene] for gene in hits[key]}
    }
