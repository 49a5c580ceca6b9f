"""The usual titles of rows and columns that hold no measurements.

No such list is complete, and any of these words may name a sample or a gene. So numbers
that are set aside for their title are named in a warning, and `_checks` looks at the
values of the columns that remain.
"""

import re
from collections.abc import Iterable

_THING = (
    "(gene|ensembl|probe|probeset|transcript|protein|feature|metabolite|compound|clone"
    "|image|locus|tax|sample|patient|subject|donor|cell|run|row)"
)
_IDENTIFIER = re.compile(
    rf"{_THING}(id|name|symbol|no|number)s?|entrez(gene)?(id)?|u?id|idref|names?"
    r"|symbol|accession|barcode|idx|index|number|unnamed0|mz"
)
_ID_SUFFIX = re.compile(r"[ ._-](?i:id)$|[a-z]ID$|^No\.?$|^#$")
#: No title, and what R, readr, pandas and `make_unique` put in the place of none.
_UNTITLED = re.compile(r"|X(\.\d)?|\.\.\.\d|[Uu]nnamed\W+[\d.]+")
#: R numbers a row that it repeats "7", "7.1", "7.2".
_ROW_NUMBER = re.compile(r"\d+(\.\d+)?")
_PUNCTUATION = re.compile(r"[\W_]")
_UNIT = re.compile(r"[(\[](k?bp?|nt|k?da|s|sec|min|h|d|days?|y|years?|%)[)\]]$", re.I)

#: Above the first column these announce names; elsewhere "Patient" may be a sample.
CORNER = re.compile(rf"{_THING}s?|ids|no|ppm|time|wavelength")
AVERAGES = ("mean", "average", "median")
SUMMARIES = ("total", "totals", "sum", *AVERAGES)
#: These name genes and cell lines too, so they count only beside a summary.
SPREAD = re.compile("sd|std?dev|sem")
LABEL = re.compile("labels?|class(es)?|groups?|conditions?|target|phenotypes?")
#: What sorts samples into classes, whether in a row or in a column.
CLASSES = re.compile(f"{LABEL.pattern}|treatment|diagnosis|subtype|batch|replicate")

_ABOUT_ANYTHING = "|".join(["description|notes?|comments?|remarks?", *SUMMARIES])
#: The columns that describe the rows, by where the features are.
_ANNOTATIONS = {
    "rows": re.compile(
        r"chr(om|omosome)?|strand|position|(chrom|tx|cds|gene|transcript)?"
        r"(start|end|stop)(pos|position)?|(gene|transcript|effective|eff)?"
        r"(length|type|biotype)|width|gc(content|percent)?"
        r"|(gene|probe|probeset|transcript|feature|metabolite|clone)s?|ensembl|locus"
        r"|(row)?(mz|rt|retentiontime)(med|min|max)?|npeaks|nsequences|molweight"
        r"|(razor)?(unique)?peptides|(adj)?pval(ue)?|padj|qvalue|fdr"
        rf"|log2?(fc|foldchange)|basemean|lfcse|stat|logcpm|aveexpr|{_ABOUT_ANYTHING}"
    ),
    "columns": re.compile(
        rf"{CLASSES.pattern}|status|outcome|plate|cluster|time(point)?|day|age|sex"
        r"|gender|sample|patient|subject|donor"
        rf"|(run|injection|collection|sampling)?(order|date)|{_ABOUT_ANYTHING}"
    ),
}


def simplified(title: str) -> str:
    """Reduce a title to its letters and digits, in lower case and without a unit."""
    return _PUNCTUATION.sub("", _UNIT.sub("", title).lower())


def is_identifier(title: str) -> bool:
    """Say whether a title, such as ``Gene ID``, is that of identifiers anywhere."""
    return bool(_IDENTIFIER.fullmatch(simplified(title)) or _ID_SUFFIX.search(title))


def announces_names(title: str) -> bool:
    """Say whether a title, such as ``probe``, could stand above the rows' names."""
    return bool(CORNER.fullmatch(simplified(title))) or is_identifier(title)


def may_be_row_numbers(title: str, cells: Iterable[str]) -> bool:
    """Say whether a column is like the row numbers that R and pandas write.

    They are out of order, or have holes, if the table was sorted or filtered.
    """
    return bool(_UNTITLED.fullmatch(title)) and all(map(_ROW_NUMBER.fullmatch, cells))


def annotation_columns(titles: list[str], features: str | None) -> set[int]:
    """Return the columns whose titles, such as ``Length``, rule out measurements."""
    words = list(map(simplified, titles))
    patterns = [_IDENTIFIER.pattern]
    if features:
        patterns.append(_ANNOTATIONS[features].pattern)
        if not set(words).isdisjoint(AVERAGES):
            patterns.append(SPREAD.pattern)
    is_known = re.compile("|".join(patterns)).fullmatch
    return {
        at
        for at, title in enumerate(titles)
        if is_known(words[at])
        or _ID_SUFFIX.search(title)
        or (title == "y" and features == "columns")
    }
