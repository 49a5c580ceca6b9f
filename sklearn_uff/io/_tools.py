"""Tables that are known by their columns: one entry for each tool that writes them.

Titles are matched whole, by regular expressions in which a space also stands for the
point that R puts in its place. Case matters only in a signature.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .._utils.errors import Parameter, ParameterError
from ._checks import LONG_FORM
from ._columns import stated_values
from ._header import Header
from ._model import Matrix, Options
from ._names import Names, as_names, run_name
from ._sources import Row, Source
from ._table import read_fixed_table, read_plain_table

_NOTHING = "(?!)"  # matches no title


@dataclass(frozen=True)
class Tool:
    """How to read one tool's table, which has its features in rows."""

    format: str
    #: Titles that must all be there. "\A" is the start, and "\n" parts two titles.
    signature: Sequence[str]
    #: The column that names a feature, the best first; "A+B" joins two.
    names: Sequence[str]
    #: The samples' titles, the best quantity first; group 1 is the sample's name.
    samples: Sequence[str] = ()
    #: What follows a sample's name in the titles of its lesser quantities.
    variants: str = _NOTHING
    #: Without `samples`, they are the columns after this one, but for `annotations`.
    after: str = _NOTHING
    annotations: str = _NOTHING
    #: Whether those columns are titled with the paths of the runs' files.
    has_paths: bool = False
    gaps: Sequence[str] = ()
    kind: str | None = None


# A site table splits each intensity by the number of modifications: "a___1", "a___2".
_WHOLE = r"(?<!___\d)"
_MAXQUANT = Tool(
    "maxquant",
    signature=["(Majority p|P)rotein IDs|Leading (razor protein|proteins)"],
    names=["Protein IDs", "Majority protein IDs", "Sequence", "Protein+Position"],
    samples=["LFQ intensity (.+)", f"Intensity (.+){_WHOLE}"],
    gaps=["0"],
    kind="intensities",
)
# With experiments, "Intensity a" sums the channels and "Intensity L" the experiments.
_MAXQUANT_TMT = replace(
    _MAXQUANT,
    signature=[*_MAXQUANT.signature, "Reporter intensity .+"],
    samples=[
        "LFQ intensity (.+)",
        rf"Reporter intensity corrected (\d+ .+){_WHOLE}",
        r"Reporter intensity corrected (\d+)",
        rf"Reporter intensity (\d+ .+){_WHOLE}",
        r"Reporter intensity (\d+)",
    ],
)
_MAXQUANT_SILAC = replace(
    _MAXQUANT,
    signature=[*_MAXQUANT.signature, "Intensity L", "Intensity L .+|Ratio [HM].L.*"],
    samples=[
        "LFQ intensity (.+)",
        f"Intensity ([LMH] .+){_WHOLE}",
        "Intensity ([LMH])",
    ],
)
_DIANN = Tool(
    "diann",
    signature=[r"Protein\.(Group|Names)", r"Genes|Gene\.Names|Protein\.Ids"],
    names=["Precursor.Id", "Protein+Residue+Site", "Protein.Group", "Genes"],
    annotations=r"(First\.)?Protein(\.(Group|Ids|Names|Description))?|Genes|Gene\.Names"
    r"|N\.(\w+\.)?Sequences|Proteotypic|(\w+\.)?Sequence|Precursor\.\w+|Residue|Site",
    has_paths=True,
    gaps=["0"],
    kind="intensities",
)

#: The first entry whose signature fits is taken.
TOOLS = [
    Tool(
        "featurecounts",
        signature=[r"\AGeneid\nChr\nStart\nEnd\nStrand\nLength"],
        names=["Geneid"],
        after="Length",
        has_paths=True,
        kind="counts",
    ),
    _MAXQUANT_TMT,
    _MAXQUANT_SILAC,
    _MAXQUANT,
    Tool(
        "tmt-integrator",
        signature=["Reference ?Intensity", "Index"],
        names=["Index"],
        after="Reference ?Intensity",
        annotations="RefD?Int_.*|NumberPSM|MaxPepProb",
        kind="logs",
    ),
    # In the protein.tsv of one TMT plex, the channels follow FragPipe's own columns.
    Tool(
        "fragpipe",
        signature=["Protein ID", "Razor Intensity", r"Indistinguishable Proteins\n.+"],
        names=["Protein", "Protein ID"],
        after="Indistinguishable Proteins",
        gaps=["0"],
        kind="intensities",
    ),
    Tool(
        "fragpipe",
        signature=["Protein ID", "Protein Probability|Entry Name|.+ MaxLFQ Intensity"],
        names=[
            *["Index", "Modified Sequence+Charge", "Modified Sequence"],
            *["Peptide Sequence", "Sequence", "Protein", "Protein ID"],
        ],
        samples=[
            "(.+) Max ?LFQ (?:Razor )?Intensity",
            "(?!Razor Intensity)(.+?) (?:Razor )?Intensity",
        ],
        # The plain intensities use the razor peptides; these do not.
        variants="(^| )(Max ?LFQ )?(Unique|Total)",
        gaps=["0"],
        kind="intensities",
    ),
    _DIANN,
    # Its matrices of genes have no other annotation, but the runs show their origin.
    replace(_DIANN, signature=["Genes", r"N\.Sequences|.+\.(?i:raw|d|dia|wiff|mzML)"]),
    Tool(
        "spectronaut",
        signature=[r".+\.(PG|PEP|PTM|EG|FG)\.\w*Quantity.*"],
        names=[
            *["PTM.CollapseKey", "EG.PrecursorId", "EG.ModifiedSequence"],
            *["PEP.GroupingKey", "PEP.StrippedSequence", "PG.ProteinGroups"],
            *["PG.ProteinAccessions", "PG.UniProtIds", "PG.Genes", "PG.ProteinNames"],
        ],
        samples=[
            rf"(.+)\.{level}\.{quantity}Quantity(?: .Settings.)?"
            for level in ("PTM", "EG", "FG", "PEP", "PG")
            for quantity in ("(?:Total)?", "MS2", "MS1", "Log2")
        ],
        gaps=["0", "Filtered"],
        kind="intensities",
    ),
    Tool(
        "proteome-discoverer",
        signature=["Accession|Annotated Sequence", r"Abundances?\W.+"],
        names=["Annotated Sequence+Modifications", "Annotated Sequence", "Accession"],
        # What follows a colon is a name, even if it starts like another quantity.
        samples=[
            r"Abundances\W+Normalized\W+(.+)",
            r"Abundance(?:[:.] |\W+(?!Ratio|\W))(.+)",
            r"Abundances\W+Scaled\W+(.+)",
            r"Abundances\W+Grouped"
            r"(?:\W[:.] |\W+(?!CV\b|Counts?\b|Standard (?:Err|Dev)|\W))(.+)",
        ],
        gaps=["0"],
        kind="intensities",
    ),
    # nf-core's pipeline merges the results of Salmon, kallisto and RSEM like this.
    Tool(
        "salmon",
        signature=[r"\A(gene_id\ngene_name|tx\ngene_id)"],
        names=["tx", "gene_id"],
        annotations="gene_id|gene_name",
    ),
    Tool(
        "rsem",
        signature=[r"\A(gene_id\ntranscript_id.s.|transcript_id\ngene_id)"],
        names=["transcript_id", "gene_id"],
        annotations="gene_id|transcript_id.s.",
    ),
    # What rsem-generate-data-matrix writes. The first column has no title.
    Tool(
        "rsem",
        signature=[r"\A\n.+\.(genes|isoforms)\.results"],
        names=[""],
        has_paths=True,
        kind="counts",
    ),
]

_ONE_SAMPLE = "It holds one sample. Read the table that merges all the samples."
#: Tables of the same tools that are no matrices: what they are, and what to read.
_NO_MATRIX = [
    (
        [r"Run|File\.Name", r"Precursor\.Id"],
        "DIA-NN's main report, a table in long form. Read report.pg_matrix.tsv.",
    ),
    (
        [r"R\.(FileName|Condition|Label)", r"(PG|PEP|EG)\..+"],
        "a Spectronaut report in long form. Export a run pivot report.",
    ),
    (
        ["Raw file", "Modified sequence", "Charge"],
        "a MaxQuant table in long form. Read proteinGroups.txt or peptides.txt.",
    ),
    (["SampleID", "OlinkID", "NPX"], f"an Olink table in long form. {LONG_FORM}"),
    (
        ["Run", "ProteinName", "Intensity"],
        f"an MSstats table in long form. {LONG_FORM}",
    ),
    (["EffectiveLength", "TPM", "NumReads"], f"Salmon's quant.sf. {_ONE_SAMPLE}"),
    (["expected_count", "TPM", "FPKM"], f"an RSEM results file. {_ONE_SAMPLE}"),
    (["est_counts", "tpm"], f"kallisto's abundance.tsv. {_ONE_SAMPLE}"),
    (["unstranded", "stranded_first"], f"a STAR counts file. {_ONE_SAMPLE}"),
]
#: Columns that `columns` may pick, which are no intensities and in which 0 is no gap.
_OTHER_QUANTITY = re.compile(r"\b(count|ratio|peptides)\b", re.IGNORECASE)
#: Counts and TPM have the same columns, so only the name of a merged table tells.
_MERGED_COUNTS = re.compile(r"(salmon|rsem|kallisto).*counts", re.IGNORECASE)


def _compiled(pattern: str, flags: re.RegexFlag) -> re.Pattern[str]:
    return re.compile(f"^(?:{pattern.replace(' ', '[ .]')})$", flags)


def _matching(pattern: str, titles: Row) -> dict[int, re.Match[str]]:
    matches = map(_compiled(pattern, re.IGNORECASE).fullmatch, titles)
    return {at: match for at, match in enumerate(matches) if match}


def _has_all(signature: Sequence[str], lines: str) -> bool:
    return all(_compiled(title, re.MULTILINE).search(lines) for title in signature)


def _naming_columns(tool: Tool, titles: Row) -> list[int] | None:
    for choice in tool.names:
        parts = [_matching(title, titles) for title in choice.split("+")]
        if all(parts):
            return [min(part) for part in parts]
    return None


def _samples(tool: Tool, pattern: str, titles: Row) -> dict[int, str]:
    """Return the sample's name for each column of one quantity.

    "a Total" is a variant beside "a" or "a Unique". Alone, it is a sample's own name.
    """
    names = {at: match[1] for at, match in _matching(pattern, titles).items()}
    variant = _compiled(f"(.*?)(?:{tool.variants})", re.IGNORECASE)
    stems = {at: m[1] for at, name in names.items() if (m := variant.match(name))}
    uses = Counter([*names.values(), *stems.values()])
    return {at: names[at] for at in names if at not in stems or uses[stems[at]] == 1}


def read_by_columns(source: Source, header: Header, options: Options) -> Matrix:
    """Read a tool's table as its entry says, and any other as a plain table."""
    lines = "\n".join(header.titles)
    if options.columns is None and options.names_column is None:
        for signature, what in _NO_MATRIX:
            if _has_all(signature, lines):
                raise ValueError(f"this is {what}")
    tool = next((tool for tool in TOOLS if _has_all(tool.signature, lines)), None)
    if tool is not None:
        read = _read_quantity if tool.samples else _read_remaining_columns
        if matrix := read(tool, source, header, options):
            return matrix
        if options.features is None:
            raise ParameterError(
                f"the usual columns of a {tool.format} table were renamed or moved. To "
                "read it as a plain table, set ",
                Parameter("features", "rows"),
                ", and pick the values with ",
                Parameter("columns"),
                ".",
            )
    return read_plain_table(source, header, options)


def _read_quantity(
    tool: Tool, source: Source, header: Header, options: Options
) -> Matrix | None:
    """Read the columns of the tool's best quantity, or those that the user picks."""
    titles = header.titles
    naming = _naming_columns(tool, titles)
    quantities = [_samples(tool, pattern, titles) for pattern in tool.samples]
    samples = next(filter(None, quantities), {})
    picked = stated_values(titles, options)
    if not (naming and (samples or picked)):
        return None
    unknown = set(picked or ()).difference(*quantities)
    if any(_OTHER_QUANTITY.search(titles[at]) for at in unknown):
        tool = replace(tool, gaps=[], kind=None)
    options = replace(options, missing=[*options.missing, *tool.gaps])
    matrix = read_fixed_table(source, header, options, naming, list(samples))
    if not picked:
        inner = {titles[at]: name for at, name in samples.items()}
        matrix.samples.shortened = _run_names(map(inner.get, matrix.samples.originals))
    return replace(matrix, format=tool.format, kind=tool.kind)


def _read_remaining_columns(
    tool: Tool, source: Source, header: Header, options: Options
) -> Matrix | None:
    """Read the columns that are not the tool's own, as those of a plain table."""
    titles = header.titles
    naming = _naming_columns(tool, titles)
    last = min(_matching(tool.after, titles), default=-1)
    own = {*range(last + 1), *_matching(tool.annotations, titles)}
    if not naming or len(own.union(naming)) == len(titles):
        return None
    options = replace(options, features="rows", missing=[*options.missing, *tool.gaps])
    matrix = read_plain_table(source, header, options, naming, own)
    if tool.has_paths:
        matrix.samples.shortened = _run_names(matrix.samples.originals)
    is_counts = _MERGED_COUNTS.search(source.path.name)
    return replace(
        matrix, format=tool.format, kind="counts" if is_counts else tool.kind
    )


def _run_names(titles: Iterable[str | None]) -> Names:
    """Return the bare names of the runs, unless that makes them repeat."""
    full = as_names(titles)
    short = as_names(map(run_name, full))
    return short if len(set(short)) == len(short) else full
