"""Tables that are known by their columns."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_uff.io import read_matrix


def table(*columns):
    """Write "title=first|second" columns as tab-separated text."""
    cells = [column.replace("=", "|", 1).split("|") for column in columns]
    return "".join("\t".join(row) + "\n" for row in zip(*cells, strict=True))


def samples(*titles, gap="0"):
    return f"{titles[0]}=100.5|300", f"{titles[1]}={gap}|400"


def others(*titles):
    return [f"{title}=7|8" for title in titles]


PROTEINS = "Protein IDs=P1|P2", "Majority protein IDs=P1|P2"
REPORTER = "Reporter intensity"
#: The format, the samples' names and the columns.
TABLES = {
    "MaxQuant through R": (
        "maxquant",
        ["a", "b"],
        ["Protein.IDs=P1|P2", *samples("LFQ.intensity.a", "LFQ.intensity.b")],
    ),
    "MaxQuant, experiments named like labels": (
        "maxquant",
        ["L", "ctrl"],
        [*PROTEINS, *others("Intensity"), *samples("Intensity L", "Intensity ctrl")],
    ),
    "FragPipe, one TMT plex": (
        "fragpipe",
        ["a", "b"],
        [
            *["Protein=P1|P2", "Protein ID=P1|P2", "Entry Name=A|B"],
            *others("Total Intensity", "Razor Intensity"),
            *["Indistinguishable Proteins=|", *samples("a", "b")],
        ],
    ),
    "DIA-NN, genes of runs in capitals": (
        "diann",
        ["a", "b"],
        ["Genes=P1|P2", *samples("D:\\a.RAW", "D:\\b.RAW")],
    ),
    "SILAC": (
        "maxquant",
        ["L a", "H a"],
        [
            *PROTEINS,
            *others("Intensity", "Intensity L", "Intensity H", "Intensity a"),
            *samples("Intensity L a", "Intensity H a"),
        ],
    ),
    "SILAC, one experiment": (
        "maxquant",
        ["L", "H"],
        [*PROTEINS, *others("Ratio H/L"), *samples("Intensity L", "Intensity H")],
    ),
    "TMT": (
        "maxquant",
        ["1 a", "2 a"],
        [
            *PROTEINS,
            *others(f"{REPORTER} corrected 1", f"{REPORTER} 1 a", "Intensity a"),
            *others(f"{REPORTER} count 1 a"),
            *samples(f"{REPORTER} corrected 1 a", f"{REPORTER} corrected 2 a"),
        ],
    ),
    "MaxQuant's peptides": (
        "maxquant",
        ["a", "b"],
        [
            *["Sequence=P1|P2", "Leading razor protein=X|X"],
            *samples("Intensity a", "Intensity b"),
        ],
    ),
    "DIA-NN": (
        "diann",
        ["a", "b"],
        [
            *["Protein.Group=P1|P2", "Genes=A|B", "First.Protein.Description=|"],
            *others("N.Sequences", "N.Proteotypic.Sequences"),
            *samples(r"D:\runs\a.raw", "/runs/b.d", gap=""),
        ],
    ),
    "DIA-NN's precursors": (
        "diann",
        ["a", "b"],
        [
            *["Protein.Group=X|X", "Genes=A|A"],
            *others("Proteotypic", "Precursor.Charge"),
            *["Precursor.Id=P1|P2", *samples("a.mzML", "b.mzML")],
        ],
    ),
    "DIA-NN's genes": (
        "diann",
        ["a", "b"],
        ["Genes=P1|P2", *others("N.Sequences"), *samples("a.raw", "b.raw")],
    ),
    "DIA-NN's genes, of old": (
        "diann",
        ["a", "b"],
        ["Genes=P1|P2", *samples("a.d", "b.d")],
    ),
    "FragPipe": (
        "fragpipe",
        ["a", "b"],
        [
            *["Protein=P1|P2", "Protein ID=X|Y"],
            *others("Protein Probability", "a Intensity", "a MaxLFQ Unique Intensity"),
            *samples("a MaxLFQ Intensity", "b MaxLFQ Intensity", gap="0.0"),
        ],
    ),
    "FragPipe's peptides": (
        "fragpipe",
        ["a", "b_Total"],
        [
            *["Peptide Sequence=P1|P2", "Protein=X|X", "Protein ID=X|X"],
            *others("Entry Name", "a Spectral Count", "a Total Intensity"),
            *samples("a Intensity", "b_Total Intensity"),
        ],
    ),
    "TMT-Integrator": (
        "tmt-integrator",
        ["a", "b"],
        [
            *["Index=P1|P2", *others("NumberPSM", "Start", "ReferenceIntensity")],
            *[*samples("a", "b", gap="NA"), *others("RefInt_pool")],
        ],
    ),
    "Spectronaut": (
        "spectronaut",
        ["a", "b"],
        [
            *["PG.Genes=A|B", "PG.ProteinGroups=P1|P2"],
            *others("PG.Qvalue", "[1] a.raw.PG.NrOfPrecursorsIdentified"),
            *samples("[1] a.raw.PG.Quantity", "[2] b.raw.PG.Quantity", gap="Filtered"),
        ],
    ),
    "Spectronaut's precursors": (
        "spectronaut",
        ["a", "b"],
        [
            *["PG.ProteinGroups=X|X", "EG.PrecursorId=P1|P2"],
            *others("[1] a.d.PG.Quantity"),
            *samples(*(f"[1] {run}.d.EG.TotalQuantity (Settings)" for run in "ab")),
        ],
    ),
    "Proteome Discoverer": (
        "proteome-discoverer",
        ["F1: 126, Control", "F1: 127N, Sample"],
        [
            *["Checked=False|False", "Accession=P1|P2"],
            *others(
                "# PSMs", "Abundance Ratio: (a) / (b)", "Abundance: F1: 126, Control"
            ),
            *others("Abundances (Grouped): a", "Abundances Count: F1: 126, Control"),
            *samples(
                "Abundances (Normalized): F1: 126, Control",
                "Abundances (Normalized): F1: 127N, Sample",
                gap="",
            ),
        ],
    ),
    "Salmon": (
        "salmon",
        ["a", "b"],
        ["gene_id=P1|P2", "gene_name=A|B", *samples("a", "b", gap="NA")],
    ),
    "Salmon's transcripts": (
        "salmon",
        ["a", "b"],
        ["tx=P1|P2", "gene_id=X|X", *samples("a", "b", gap="NA")],
    ),
    "RSEM": (
        "rsem",
        ["a", "b"],
        ["gene_id=P1|P2", "transcript_id(s)=T1,T2|T3", *samples("a", "b", gap="NA")],
    ),
    "RSEM's own matrix": (
        "rsem",
        ["a", "b"],
        ["=P1|P2", *samples("x/a.genes.results", "x/b.genes.results", gap="NA")],
    ),
}


@pytest.mark.parametrize("features", [None, "rows"])
@pytest.mark.parametrize("name", TABLES)
def test_a_tools_table_needs_no_argument(write, name, features):
    format, sample_names, columns = TABLES[name]
    matrix = read_matrix(write(table(*columns)), features=features)
    assert matrix.format == format
    assert list(matrix.sample_names) == sample_names
    assert list(matrix.feature_names) == ["P1", "P2"]
    assert_array_equal(matrix.data, [[100.5, 300], [np.nan, 400]])


@pytest.mark.parametrize(
    ("name", "columns", "kind"),
    [
        ("a.txt", TABLES["SILAC"][2], "intensities"),
        ("logged.txt", [*PROTEINS, "LFQ intensity a=21.5|30.1"], None),
        ("a.txt", ["Index=A|B", "ReferenceIntensity=20|21", "a=-0.5|1"], "logs"),
        ("salmon.merged.gene_counts.tsv", TABLES["Salmon"][2], "counts"),
        ("salmon.merged.gene_tpm.tsv", TABLES["Salmon"][2], None),
    ],
)
def test_the_kind_is_the_formats_if_the_values_bear_it_out(write, name, columns, kind):
    assert read_matrix(write(table(*columns), name)).kind == kind


def test_another_quantity_can_be_picked(write):
    path = write(table(*TABLES["FragPipe's peptides"][2], "b Spectral Count=0|1"))
    matrix = read_matrix(path, columns="Spectral Count")
    assert_array_equal(matrix.data, [[7, 8], [0, 1]])
    assert matrix.kind is None


def test_a_tools_table_with_renamed_samples_is_a_plain_table(write):
    path = write(table(*PROTEINS, *samples("a", "b")))
    assert read_matrix(path, features="rows").format == "table"


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        (
            [*PROTEINS, "Reverse=|+", "Potential contaminant=+|"],
            ["contaminant", "decoy"],
        ),
        ([*PROTEINS, "Only identified by site=+|"], ["only identified by site", ""]),
        (["Protein IDs=CON__P1|REV__P2"], ["contaminant", "decoy"]),
        (["Protein.Group=Cont_P1|P2", "Genes=A|B"], ["contaminant", ""]),
        (["Accession=P1|P2", "Contaminant=False|True"], ["", "contaminant"]),
        (["gene=Cont_1|rev_2"], ["", ""]),
    ],
)
def test_decoys_and_contaminants_are_flagged(write, columns, flags):
    path = write(table(*columns, "Intensity a=100|200"))
    assert list(read_matrix(path, features="rows").feature_flags) == flags


@pytest.mark.parametrize(
    "column", ["Gene names=TP53;TP63|", "Fasta headers=>sp OS=Homo GN=TP53 PE=1|>sp"]
)
def test_gene_symbols(write, column):
    matrix = read_matrix(write(table(*PROTEINS, column, "Intensity a=100|200")))
    assert list(matrix.gene_symbols) == ["TP53", ""]


@pytest.mark.parametrize(
    ("titles", "advice"),
    [
        ("Run Protein.Group Genes Precursor.Id PG.MaxLFQ", "long form.*pg_matrix"),
        ("R.FileName PG.ProteinGroups PG.Quantity", "long form.*pivot"),
        ("Name Length EffectiveLength TPM NumReads", "one sample"),
        ("gene_id transcript_id(s) length expected_count TPM FPKM", "one sample"),
    ],
)
def test_a_tools_other_tables_are_named(write, titles, advice):
    with pytest.raises(ValueError, match=advice):
        read_matrix(write(table(*others(*titles.split()))), features="rows")


def test_a_table_that_only_shares_titles_with_a_tool_stays_plain(write):
    path = write(table("gene_name=A|B", "gene_id=E1|E2", *samples("a.bam", "b.bam")))
    matrix = read_matrix(path, features="rows")
    assert (matrix.format, matrix.feature_names[0]) == ("table", "A")
    assert list(matrix.sample_names) == ["a.bam", "b.bam"]


def test_names_stay_text_when_every_column_is_picked(write):
    path = write(table("Checked=False|False", "Accession=007|NA", "Abundance: F1=5|6"))
    assert list(read_matrix(path, columns=".").feature_names) == ["007", "NA"]


FRAGPIPE = "Protein=P1|P2", "Protein ID=X|Y", "Entry Name=A|B"


@pytest.mark.parametrize("quantity", ["Intensity", "MaxLFQ Intensity"])
def test_fragpipes_words_may_name_samples(write, quantity):
    names = ["IP-1", "Total-1", "total 3", "Total", "WT Total", "KO.Unique"]
    variants = ["Total Intensity", "MaxLFQ Unique Intensity", f"Unique {quantity}"]
    titles = [f"{name} {end}" for name in names for end in [*variants, quantity]]
    matrix = read_matrix(write(table(*FRAGPIPE, *others(*titles))))
    assert list(matrix.original_sample_names) == [f"{n} {quantity}" for n in names]


def test_fragpipes_quantities_of_one_run_are_no_samples(write):
    columns = others("Total Intensity", "Unique Intensity", "Razor Intensity")
    with pytest.raises(ValueError, match="usual columns of a fragpipe table"):
        read_matrix(write(table(*FRAGPIPE, *columns)))


@pytest.mark.parametrize(
    ("title", "lesser", "names"),
    [
        ("Abundance: {}", "Abundance Ratio: ({}) / (a)", ["a", "Ratio-1"]),
        (
            "Abundances (Grouped): {}",
            "Abundances (Grouped) CV [%]: {}",
            ["CV-1", "Count", "+Dox"],
        ),
        (
            "Abundances Grouped {}",
            "Abundances Grouped Standard Error {}",
            ["CVB3", "Standard diet"],
        ),
    ],
)
def test_proteome_discoverers_words_may_name_samples(write, title, lesser, names):
    columns = others(*map(title.format, names), *map(lesser.format, names))
    matrix = read_matrix(write(table("Accession=P1|P2", *columns)))
    assert list(matrix.sample_names) == names


def test_a_samples_name_does_not_make_another_quantity(write):
    path = write(table(*PROTEINS, *samples("Intensity a", "Intensity ratio-1")))
    matrix = read_matrix(path, columns="^Intensity")
    assert_array_equal(matrix.data, [[100.5, 300], [np.nan, 400]])
