"""What the annotations say of each feature: its description, its gene, its flag."""

import re

import numpy as np

from ._model import Matrix
from ._names import Names, as_names
from ._titles import simplified

#: The titles that hold each, in order of preference.
_DESCRIPTIONS = [
    "description",
    "gene|(gene|protein)?(name|symbol|title)s?",
    ".*descriptions?|(pg)?genes",
]
SYMBOLS = [
    "(gene|hugo|hgnc|mgi|prgene)?symbols?",
    "(external|pg|t)?gene(name)?s?|featurename",
]
#: Each flag, with the title of a column that sets it and the start of a name that does.
_FLAGS = {
    "only identified by site": ("onlyidentifiedbysite", ()),
    "contaminant": (
        "(potential|pgis)?contaminant",
        ("CON__", "contam_", "Cont_", "cRAP-", "cRAP_"),
    ),
    "decoy": ("reverse|(egis)?decoy", ("REV__", "rev_", "DECOY_")),
}
_SET = ("+", "True", "TRUE", "true")
_PROTEOMICS = (
    *("maxquant", "diann", "fragpipe", "tmt-integrator", "spectronaut"),
    "proteome-discoverer",
)


def _annotation(matrix: Matrix, *patterns: str) -> Names | None:
    """Return the first annotation whose title fits, trying the patterns in turn."""
    annotations = matrix.features.annotations
    words = {key: simplified(key) for key in annotations}
    compiled = map(re.compile, patterns)
    keys = (key for one in compiled for key in annotations if one.fullmatch(words[key]))
    return annotations.get(next(keys, ""))


def _blank(matrix: Matrix) -> Names:
    return np.full(len(matrix.features.originals), "", dtype=object)


def descriptions(matrix: Matrix) -> Names:
    """Return each feature's description."""
    column = _annotation(matrix, *_DESCRIPTIONS)
    return _blank(matrix) if column is None else column


def gene_symbols(matrix: Matrix) -> Names:
    """Return each feature's gene symbol; that of the first gene, for a group."""
    if matrix.format == "10x":
        return matrix.features.originals.copy()
    own = ["identifier"] if matrix.format == "soft" else []
    if (column := _annotation(matrix, *SYMBOLS, *own)) is not None:
        return as_names(re.split(";|///", cell, maxsplit=1)[0] for cell in column)
    column = _annotation(matrix, "fastaheaders", ".*descriptions?")
    if column is None or matrix.format not in _PROTEOMICS:
        return _blank(matrix)
    # UniProt's FASTA headers name the gene.
    matches = (re.search(r"\bGN=([^\s;]+)", cell) for cell in column)
    return as_names(match[1] if match else "" for match in matches)


def flags(matrix: Matrix) -> Names:
    """Return why a search engine distrusts each feature, or an empty string."""
    result, named = _blank(matrix), [matrix.features.originals]
    is_proteomics = matrix.format in _PROTEOMICS
    if (
        is_proteomics
        and (proteins := _annotation(matrix, "(pg)?protein(groups?)?")) is not None
    ):
        named.append(proteins)
    texts = ["\n".join(names) for names in named]
    for flag, (title, starts) in _FLAGS.items():
        if (column := _annotation(matrix, title)) is not None:
            result[np.isin(column, _SET)] = flag
        # In any other table only MaxQuant's prefixes are unmistakable.
        starts = starts if is_proteomics else starts[:1]
        for names, text in zip(named, texts, strict=True):
            if any(start in text for start in starts):
                result[[name.startswith(starts) for name in names]] = flag
    return result
