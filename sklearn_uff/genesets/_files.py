"""Reading GMT, GAF and OBO files."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from .._utils.optional import require
from ..io._files import errors_naming, open_file, warn

FilePath: TypeAlias = str | os.PathLike[str]

#: The GAF column that holds each kind of gene identifier.
GENE_COLUMNS = {"symbol": 2, "accession": 1}

_OBO_TAGS = (
    "default-namespace:",
    "id:",
    "name:",
    "namespace:",
    "alt_id:",
    "is_a:",
    "relationship: part_of",
    "is_obsolete:",
    "replaced_by:",
)
# The second column of a GMT file is often a link or a placeholder.
_NOT_A_NAME = re.compile(r"https?://.*|n/?a|none|null", re.IGNORECASE)
# Enrichr writes a weight after each gene.
_WEIGHT = re.compile(r",-?\d+\.\d+(?=\t|\s*$)")


@contextmanager
def _reading(path: FilePath) -> Iterator[Iterator[str]]:
    """Yield the lines of a file. Errors raised meanwhile start with its name."""
    path = Path(path)
    with (
        errors_naming(path, takes_encoding=False),
        open_file(path, "rt", "utf-8-sig") as file,
    ):
        yield (line.replace('"', "") for line in file)  # spreadsheets quote fields


def read_gmt(path: FilePath) -> tuple[dict[str, set[str]], dict[str, str]]:
    """Return the genes and the name of each set."""
    sets: dict[str, set[str]] = {}
    names = {}
    with _reading(path) as lines:
        for number, line in enumerate(lines, start=1):
            set_id, *fields = map(str.strip, _WEIGHT.sub("", line).split("\t"))
            genes = set(fields[1:]) - {""}
            if (
                number == 2
                and genes
                and all(map(_NOT_A_NAME.fullmatch, {set_id, *genes}))
            ):
                raise ValueError(
                    "this has a set in each column, as GMX files do. Transpose it."
                )
            if set_id.startswith("#") or not (genes or (set_id and not fields)):
                continue
            if not (set_id and genes):
                raise ValueError(
                    f"line {number} is not in GMT format: {line[:60]!r}. Each "
                    "line holds an id, a description and the genes, separated by tabs."
                )
            if sets.setdefault(set_id, genes) != genes:
                raise ValueError(
                    f"line {number} repeats the id {set_id!r} with other "
                    "genes. Give each set its own id."
                )
            if not _NOT_A_NAME.fullmatch(fields[0]) and fields[0] != set_id:
                names[set_id] = fields[0]
        if not sets:
            raise ValueError("this holds no gene sets.")
    members = set().union(*sets.values())
    if 2 * sum(name in members for name in names.values()) > len(sets):
        warn(
            f"The second column of {Path(path).name} is read as the sets' "
            "descriptions, but it holds genes. If they are members, put a column of "
            "'na' before them."
        )
    return sets, names


def read_gaf(
    path: FilePath, gene_id: str, exclude_evidence: Collection[str]
) -> dict[tuple[str, str], set[str]]:
    """Return the genes directly annotated to each (term, aspect)."""
    annotations = defaultdict(set)
    column = GENE_COLUMNS[gene_id]
    with _reading(path) as lines:
        for number, line in enumerate(map(str.rstrip, lines), start=1):
            if not line or line.lstrip().startswith("!"):
                continue
            fields = line.split("\t", 9)
            if len(fields) < 9 or ":" not in fields[4]:
                raise ValueError(
                    f"line {number} is not in GAF format: {line[:60]!r}. Each "
                    "line holds tab-separated columns with a term's id in the fifth, "
                    "or is a comment that starts with '!'."
                )
            qualifier, term, _, evidence, _, aspect = fields[3:9]
            if "NOT" in qualifier.upper() or evidence.strip() in exclude_evidence:
                continue
            annotations[term.strip(), aspect.strip()].add(fields[column].strip())
        if not annotations:
            raise ValueError("this holds no annotations, or only excluded ones.")
    return annotations


def read_obo(path: FilePath) -> Any:
    """Return obonet's graph of the terms, obsolete ones included."""
    obonet = require("obonet", "app")
    # Definitions, synonyms and references are most of a file and of obonet's time.
    kept = ["ontology: go"]
    with _reading(path) as lines:
        for line in map(str.strip, lines):
            if line.startswith("["):
                kept += ["", line]
            elif line.startswith(_OBO_TAGS):
                kept.append(line)
        if "[Term]" not in kept:
            raise ValueError("this is not in OBO format: it has no [Term] line.")
        try:
            graph = obonet.read_obo(io.StringIO("\n".join(kept)), ignore_obsolete=False)
        except (KeyError, ValueError) as error:
            raise ValueError(
                "this is not in OBO format: a term lacks its id or has a broken "
                f"line ({error})."
            ) from None
    if default := graph.graph.get("default-namespace"):
        for tags in filter(None, graph.nodes.values()):
            tags.setdefault("namespace", default[0])
    return graph
