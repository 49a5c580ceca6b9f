"""An immutable collection of gene sets."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, repeat
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._utils.checks import check_option
from .._utils.typing import BoolArray, IntArray
from . import _files, _ontology
from ._names import as_names, check_names_match


def _marked(matrix: sparse.csr_array, row: int, names: np.ndarray) -> frozenset[str]:
    return frozenset(names[matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]])


class GeneSets(Mapping[str, frozenset[str]]):
    """Sets of genes by id: a read-only mapping, held as a sparse matrix.

    It cannot be changed, so copies and clones of an estimator share one instance.

    Read more in the :doc:`User Guide </guide/gene-sets>`.

    Parameters
    ----------
    mapping : mapping of str to iterable of str
        The genes of each set. Identifiers are compared as text, and case matters.
        Missing entries (None, NaN or empty) are left out.
    names : mapping of str to str, default=None
        A readable name for some or all of the ids.

    See Also
    --------
    enrich : Test which sets are over-represented in a list of genes.
    FunctionalProfile : Summarise each sample over the enriched sets.

    Examples
    --------
    >>> from sklearn_uff.genesets import GeneSets
    >>> gene_sets = GeneSets({"repair": ["BRCA1", "TP53"], "arrest": ["TP53", "RB1"]})
    >>> gene_sets
    <GeneSets: 2 sets, 3 genes>
    >>> sorted(gene_sets["arrest"])
    ['RB1', 'TP53']
    """

    def __init__(
        self,
        mapping: Mapping[str, Iterable[str]],
        *,
        names: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(mapping, Mapping):
            raise TypeError(
                "Gene sets must be a mapping from ids to genes; got a "
                f"{type(mapping).__name__}. To read files, use GeneSets.from_gmt or "
                "GeneSets.from_go."
            )
        if names is None:
            names = mapping.names if isinstance(mapping, GeneSets) else {}
        ids = as_names(mapping, "The ids")
        if len(set(ids)) < len(ids):
            raise ValueError("The ids of the gene sets must differ as text.")
        sets = [set(as_names(mapping[key], f"Set {key!r}")) - {""} for key in mapping]
        genes = sorted(set().union(*sets))
        if not genes:
            raise ValueError("At least one gene set must hold a gene; got none.")
        self._ids = np.array(ids, dtype=object)
        self._names = np.array([str(names.get(key, "")) for key in mapping], object)
        self._genes = np.array(genes, dtype=object)
        columns = self._locate(list(chain.from_iterable(sets)))
        starts = np.cumsum([0, *map(len, sets)])
        # Column by column, so that a list of genes costs only its own annotations.
        self._members = sparse.csr_array(
            (np.ones(columns.size, bool), columns, starts), (len(ids), len(genes))
        ).tocsc()
        # Row i marks set i and the sets that are more specific than it.
        self._lineage = sparse.eye_array(len(ids), dtype=bool, format="csr")
        if isinstance(mapping, GeneSets):
            self._lineage = mapping._lineage

    @classmethod
    def from_gmt(cls, path: _files.FilePath) -> Self:
        """Read a GMT file, as MSigDB, Reactome and Enrichr publish them.

        Parameters
        ----------
        path : str or path-like
            UTF-8 text, compressed if the name ends in ``.gz``. Each line holds an
            id, a description and the genes, separated by tabs.

        Returns
        -------
        gene_sets : GeneSets
            The sets that have genes. A description becomes the set's name, unless
            it is a link or a placeholder such as ``na``.
        """
        sets, names = _files.read_gmt(path)
        return cls(sets, names=names)

    @classmethod
    def from_go(
        cls,
        obo: _files.FilePath,
        gaf: _files.FilePath,
        *,
        namespace: str | None = "biological_process",
        exclude_evidence: str | Collection[str] = (),
        gene_id: str = "symbol",
    ) -> Self:
        """Read the Gene Ontology and one organism's annotations.

        A gene belongs to the terms it is annotated to, and to their ancestors over
        ``is_a`` and ``part_of``. ``NOT`` annotations are left out. Alternate ids
        and obsolete ids with a replacement are mapped to the current term; a
        warning counts the annotations to any other unknown id.

        Parameters
        ----------
        obo : str or path-like
            The ontology, such as ``go-basic.obo``; compressed if it ends in ``.gz``.
        gaf : str or path-like
            The annotations, such as ``goa_human.gaf.gz``.
        namespace : str or None, default="biological_process"
            Or "molecular_function" or "cellular_component"; None keeps all three.
        exclude_evidence : str or collection of str, default=()
            Evidence codes to leave out, such as "IEA" for automatic annotations.
        gene_id : {"symbol", "accession"}, default="symbol"
            Whether genes go by their symbol, or by the annotating database's
            identifier, such as a UniProt accession.

        Returns
        -------
        gene_sets : GeneSets
            The terms that have genes, with their names and their hierarchy.
        """
        check_option("gene_id", gene_id, _files.GENE_COLUMNS)
        if isinstance(exclude_evidence, str):
            exclude_evidence = exclude_evidence.replace(",", " ").split()
        excluded = {code.upper() for code in exclude_evidence}
        annotations = _files.read_gaf(gaf, gene_id, excluded)
        graph = _files.read_obo(obo)
        names = _ontology.live_terms(graph, namespace)
        self = cls(
            _ontology.direct_genes(graph, names, annotations, namespace), names=names
        )
        lineage = _ontology.lineage(graph, names)
        members = lineage @ self._members
        used = np.flatnonzero(np.diff(members.indptr))
        self._ids, self._names = self._ids[used], self._names[used]
        self._members, self._lineage = members[used].tocsc(), lineage[used][:, used]
        return self

    @property
    def genes(self) -> tuple[str, ...]:
        """The genes that are in at least one set, sorted."""
        return tuple(self._genes)

    @property
    def names(self) -> Mapping[str, str]:
        """The readable name of each id; empty where it has none."""
        return MappingProxyType(self._name_of)

    def descendants(self, set_id: str) -> frozenset[str]:
        """Return the ids of the sets that are more specific than this one.

        Parameters
        ----------
        set_id : str
            The id of a set.

        Returns
        -------
        ids : frozenset of str
            The terms below it in the ontology; none unless read by `from_go`.
        """
        return _marked(self._lineage, self._row_of[set_id], self._ids) - {set_id}

    def __getitem__(self, set_id: str) -> frozenset[str]:
        return _marked(self._by_set, self._row_of[set_id], self._genes)

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return self._ids.size

    def __repr__(self) -> str:
        return f"<GeneSets: {len(self)} sets, {self._genes.size} genes>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        stored = "_ids", "_names", "_genes", "_members", "_lineage"
        return {key: getattr(self, key) for key in stored}

    @cached_property
    def _by_set(self) -> sparse.csr_array:
        return self._members.tocsr()

    @cached_property
    def _name_of(self) -> dict[str, str]:
        return dict(zip(self._ids, self._names, strict=True))

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {set_id: row for row, set_id in enumerate(self._ids)}

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {gene: column for column, gene in enumerate(self._genes)}

    def _locate(self, genes: Collection[str]) -> IntArray:
        """Return the column of each gene, or -1 if it is in no set."""
        columns = map(self._column_of.get, genes, repeat(-1))
        return np.fromiter(columns, np.intp, len(genes))

    def _match(self, measured: list[str]) -> IntArray:
        """Locate the measured genes, and refuse identifiers of another kind."""
        columns = self._locate(measured)
        check_names_match(measured, columns >= 0, self._genes)
        return columns

    def _holds(self, rows: IntArray, columns: IntArray) -> sparse.csr_array:
        """Return which of the sets `rows` hold which of the located genes."""
        return self._members[:, columns][rows].multiply(columns >= 0).tocsr() != 0

    def _most_specific(self, chosen: BoolArray) -> BoolArray:
        """Narrow a mask of sets to those with no chosen descendant."""
        return chosen & (self._lineage @ chosen.astype(np.intp) == 1)
