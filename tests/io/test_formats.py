import gzip
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io, sparse

from sklearn_uff.io import read_labels, read_matrix


def tabs(*lines):
    return "".join(line.replace("|", "\t") + "\n" for line in lines)


GEO = tabs(
    '!Series_title|"A study"',
    "",
    '!Sample_title|"first"|"second"',
    '!Sample_geo_accession|"A"|"B"',
    '!Sample_characteristics_ch1|"tissue: liver"|"sex: male"',
    '!Sample_characteristics_ch1|""|"tissue: lung"',
    "!series_matrix_table_begin",
    '"ID_REF"|"A"|"B"',
    '"NA"|1.5|null',
    "007|3|4",
    "!series_matrix_table_end",
)
GCT = tabs("#1.2", "2|2", "Name|Description|A|B", "NA|na|1.5|", "007|12|3|4")
GCT3 = tabs(
    "#1.3", "2|2|1|1", "id|size|A|B", "dose|na|1|2", "NA|5|1.5|NaN", "007|6|3|4"
)
FILES = {
    "geo": GEO,
    "gct": GCT,
    "gct 1.3": GCT3,
    "gct from a spreadsheet": GCT.replace("#1.2", "#1.2\t\t\t").replace(
        "2\t2", "2\t2\t\t"
    ),
    "pcl": tabs("YORF|NAME|GWEIGHT|A|B", "EWEIGHT|||1|1", "NA|x|1|1.5|", "007||1|3|4"),
    "cdt": tabs(
        "GID|UID|NAME|GWEIGHT|A|B",
        "AID||||ARRY0X|ARRY1X",
        "EWEIGHT||||1|1",
        "GENE1X|NA|x|1|1.5|",
        "GENE0X|007|y|1|3|4",
    ),
    "featurecounts": tabs(
        '# Program:featureCounts; Command:"featureCounts" "-a"',
        "Geneid|Chr|Start|End|Strand|Length|run/A.bam|run/B.bam",
        "NA|1|10|20|+|11|1.5|NA",
        "007|2|30|40|-|11|3|4",
    ),
    "maxquant": tabs(
        "Protein IDs|Majority protein IDs|Intensity A|LFQ intensity A|LFQ intensity B",
        "NA|NA|9|1.5|0",
        "007|007|9|3|4",
    ),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FILES)
def test_a_format_needs_no_argument(write, name, line_end):
    matrix = read_matrix(write(FILES[name].replace("\n", line_end)))
    assert matrix.format == name.split()[0]
    assert_array_equal(matrix.data, [[1.5, 3], [np.nan, 4]])
    assert list(matrix.sample_names) == ["A", "B"]
    assert list(matrix.feature_names) == ["NA", "007"]


def test_sample_annotations_follow_the_picked_columns(write):
    notes = read_matrix(write(GEO), columns="B").sample_annotations
    assert (notes["tissue"], notes["title"]) == (["lung"], ["second"])
    assert list(read_matrix(write(GCT3)).sample_annotations["dose"]) == ["1", "2"]


def test_labels_from_a_series_matrix(write):
    labels = read_labels(write(GEO), sample_names=["B", "A"], column="tissue")
    assert list(labels) == ["lung", "liver"]


def test_paths_stay_where_file_names_repeat(write):
    text = FILES["featurecounts"].replace("run/B", "rerun/A")
    assert list(read_matrix(write(text)).sample_names) == ["run/A.bam", "rerun/A.bam"]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (GCT, {"features": "columns"}, "keeps its features in rows"),
        (GCT.replace("2\t2", "3\t2"), {}, "announces 3 features"),
        (GCT.replace("2\t2\n", ""), {}, "second line"),
        (GEO.split('"NA"')[0] + "!series_matrix_table_end\n", {}, "separate file"),
        (GEO.split("!series_matrix_table_end")[0], {}, "cut short"),
        (FILES["maxquant"].replace("ntensity", ""), {}, "`columns`"),
    ],
)
def test_damaged_formats(write, text, options, cause):
    with pytest.raises(ValueError, match=cause):
        read_matrix(write(text), **options)


@pytest.mark.parametrize(("prefix", "genes"), [("", "features"), ("GSM1_", "genes")])
def test_10x(tmp_path, write, prefix, genes):
    counts = np.array([[0, 1, 0], [2, 0, 3]])
    io.mmwrite(tmp_path / f"{prefix}matrix.mtx", sparse.coo_array(counts))
    write(gzip.compress(b"E1\tNA\nE2\tNA\n"), f"{prefix}{genes}.tsv.gz")
    with pytest.raises(ValueError, match=f"found no {prefix}barcodes.tsv"):
        read_matrix(tmp_path)
    write("a\nb\n", f"{prefix}barcodes.tsv")
    with pytest.raises(ValueError, match=r"3 cells.*2 barcodes"):
        read_matrix(tmp_path)
    write("a\nb\nc\n", f"{prefix}barcodes.tsv")
    for path in (tmp_path, tmp_path / f"{prefix}matrix.mtx"):
        matrix = read_matrix(path)
        assert_array_equal(matrix.data.toarray(), counts.T)
        assert list(matrix.feature_names) == ["NA", "NA.1"]
        assert list(matrix.feature_annotations["id"]) == ["E1", "E2"]


def test_matrix_market_on_its_own(tmp_path):
    counts = np.array([[0, 1, 0], [2, 0, 3]])
    path = tmp_path / "reduced.mtx"
    io.mmwrite(path, sparse.coo_array(counts))
    with pytest.raises(ValueError, match="'rows' gives 3 samples"):
        read_matrix(path)
    assert_array_equal(read_matrix(path, features="rows").data.toarray(), counts.T)
    assert_array_equal(read_matrix(path, features="columns").data.toarray(), counts)


def test_h5ad(tmp_path, write):
    anndata = pytest.importorskip("anndata")
    counts = np.array([[0, 1, 0], [2, 0, 3]])
    cells = pd.DataFrame({"kind": pd.Categorical(["T", "B"])}, index=["a", "b"])
    stored = anndata.AnnData(
        sparse.csc_matrix(counts), cells, layers={"x2": 2 * counts}
    )
    path = tmp_path / "cells.h5ad"
    stored.write_h5ad(path)
    packed = write(gzip.compress(path.read_bytes()), "cells.h5ad.gz")
    for file in (path, packed):
        assert_array_equal(read_matrix(file).data.toarray(), counts)
        assert list(read_labels(file, sample_names=["b", "a"])) == ["B", "T"]
    assert_array_equal(read_matrix(path, layer="x2").data, 2 * counts)
    with pytest.raises(ValueError, match="`layer` must be one of 'X', 'x2'"):
        read_matrix(path, layer="raw")
    for option in {"missing": 0}, {"columns": "a"}:
        with pytest.raises(ValueError, match="are for tables"):
            read_matrix(path, **option)
    with pytest.raises(ValueError, match="not a readable h5ad"):
        read_matrix(write("text", "bad.h5ad"))
    with pytest.raises(ValueError, match="cut short"):
        read_matrix(write(path.read_bytes()[:5000], "cut.h5ad"))


@pytest.mark.parametrize(
    ("name", "options", "shape", "first_sample", "first_feature"),
    [
        ("GSE285754_series_matrix.txt.gz", {}, (18, 757), "GSM8708195", "1"),
        ("spellman.cdt", {}, (60, 97), "y744n103 alpha", "YKR091W"),
        ("cyano.txt", {"features": "rows"}, (5, 90), "0", "sll0617"),
        ("featureCounts.txt", {}, (6, 1378), "HBR_1", "U2"),
        ("Leukemia_hgu95av2.gct", {}, (48, 12564), "ALL_1", "AFFX-MurIL2_at"),
        ("proteinGroups.txt.gz", {}, (27, 1115), "12500amol_1", "A5Z2X5"),
        ("10x_v3_filtered_feature_bc_matrix", {}, (1107, 507), "AAAC", "CH507-9B2.2"),
        ("10x_pbmc68k_reduced.h5ad", {"layer": "raw"}, (700, 765), "AAAG", "HES4"),
    ],
)
def test_real_files(data_folder, name, options, shape, first_sample, first_feature):
    if name.endswith("h5ad"):
        pytest.importorskip("anndata")
    matrix = read_matrix(data_folder / "files" / name, **options)
    assert matrix.data.shape == shape
    assert matrix.sample_names[0].startswith(first_sample)
    assert matrix.feature_names[0] == first_feature
    assert sparse.issparse(matrix.data) == name.startswith("10x")
    if name.startswith(("spellman", "protein")):
        assert np.isnan(matrix.data).any()
    if name.startswith("protein"):
        assert np.nanmin(matrix.data) > 0


@pytest.mark.parametrize(
    ("name", "features", "stored"),
    [
        ("gse201926_raw_counts.tsv.gz", "rows", "gse201926_counts"),
        ("GastricCancer_NMR.xlsx", "columns", "gastric_nmr_metabolomics"),
    ],
)
def test_real_values(data_folder, load_matrix, name, features, stored):
    matrix = read_matrix(data_folder / "files" / name, features=features)
    expected = load_matrix(stored)
    assert_allclose(matrix.data, expected.X, rtol=1e-6)
    assert list(matrix.sample_names) == list(expected.samples)


def test_real_files_that_need_a_word(data_folder):
    with pytest.raises(ValueError, match=r"is empty. RNA-seq series keep their counts"):
        read_matrix(data_folder / "files/gse201926_series_matrix.txt.gz")


def test_a_standardised_h5ad_file_needs_a_word(data_folder):
    with pytest.warns(UserWarning, match=r"standardised.*'raw' with `layer`"):
        read_matrix(data_folder / "files/10x_pbmc68k_reduced.h5ad")


def test_geo_keeps_repeated_traits_and_both_channels(write):
    text = GEO.replace(
        "!series_matrix_table_begin",
        tabs(
            '!Sample_characteristics_ch1|"drug: a"|"drug: b"',
            '!Sample_characteristics_ch1|"drug: c"|"drug: d"',
            '!Sample_characteristics_ch1|"age: pool"|"age: pool"',
            '!Sample_characteristics_ch2|"age: 5"|"age: 9"',
            '!Sample_characteristics_ch2|"tissue: pool"|"tissue: pool"',
        )
        + "!series_matrix_table_begin",
    )
    notes = read_matrix(write(text)).sample_annotations
    assert {
        "drug": "a b",
        "drug.1": "c d",
        "age": "5 9",
        "age_ch1": "pool pool",
        "tissue": "liver lung",
        "tissue_ch2": "pool pool",
    }.items() <= {key: " ".join(values) for key, values in notes.items()}.items()


SOFT = tabs(
    "^DATABASE = Geo",
    "^DATASET = GDS1",
    '!dataset_title = "Open, quote',
    "!dataset_value_type = log2 ratio",
    *["^SUBSET = GDS1_1", "!subset_description = ill"],
    *["!subset_sample_id = GSM1,GSM3", "!subset_type = disease state"],
    *["^SUBSET = GDS1_2", "!subset_description = well"],
    *["!subset_sample_id = GSM2", "!subset_type = disease state"],
    "^DATASET = GDS1",
    "#GSM1 = Value for GSM1: first; src: liver",
    "!dataset_table_begin",
    "ID_REF|IDENTIFIER|GSM1|GSM2|GSM3|Gene title|Gene ID",
    '1_at|TP53|1.5|null|3|"open|7157',
    "2_at|--Control|4|5|6",
    "!dataset_table_end",
)


def test_a_soft_data_set(write):
    path = write(SOFT, "GDS1_full.soft")
    matrix = read_matrix(path)
    assert (matrix.format, matrix.kind) == ("soft", "logs")
    assert_array_equal(matrix.data, [[1.5, 4], [np.nan, 5], [3, 6]])
    assert matrix.gene_symbols[0] == "TP53"
    assert list(matrix.sample_annotations["disease state"]) == ["ill", "well", "ill"]
    assert matrix.sample_annotations["title"][0] == "first"
    labels = read_labels(path, sample_names=["GSM2", "GSM3"], column="disease state")
    assert list(labels) == ["well", "ill"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SOFT.removesuffix("!dataset_table_end\n"), "cut short"),
        (SOFT.split("!dataset_table_begin")[0], "cut short"),
        ("^DATABASE = GeoMiame\n^SERIES = GSE1\n", "Download the series matrix"),
    ],
)
def test_soft_files_without_a_whole_table(write, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_matrix(write(text))


def test_gct_annotations_serve_as_labels_however_many(write):
    facts = [f"trait{at}|na|x{at}|y" for at in range(150)]
    path = write(tabs("#1.3", "1|2|1|150", "id|size|A|B", *facts, "g|5|1|2"))
    assert len(read_matrix(path).sample_annotations) == 150
    labels = read_labels(path, sample_names=["B", "A"], column="trait149")
    assert list(labels) == ["y", "x149"]


@pytest.mark.parametrize(
    ("written", "meant"), [('"open', '"open'), ('"a" b', '"a" b'), ('"a, b"', "a, b")]
)
def test_gct_has_no_quoting(write, written, meant):
    matrix = read_matrix(write(GCT.replace("na", written).replace("\t12", '\t5"')))
    assert list(matrix.descriptions) == [meant, '5"']


def test_cmaps_mark_for_a_gap(write):
    with pytest.warns(UserWarning, match="-666 is read as a gap"):
        assert np.isnan(read_matrix(write(GCT3.replace("NaN", "-666"))).data[1, 0])
    real = GCT3.replace("NaN", "-666").replace("1.5", "-500")
    assert read_matrix(write(real)).data[1, 0] == -666


COUNTS = np.array([[0, 1, 9], [2, 0, 8]])
TYPES = ["Gene Expression", "Gene Expression", "Antibody Capture"]


@pytest.fixture
def ten_x(tmp_path):
    folder = tmp_path / "lung"
    folder.mkdir()
    io.mmwrite(folder / "matrix.mtx", sparse.coo_array(COUNTS.T))
    rows = (f"E{at}|G{at}|{kind}" for at, kind in enumerate(TYPES))
    (folder / "features.tsv").write_text(tabs(*rows))
    (folder / "barcodes.tsv.gz").write_bytes(gzip.compress(b"a\nb\n"))
    return folder


def write_10x_hdf5(path, group, **names):
    stored = sparse.csc_array(COUNTS.T)
    with h5py.File(path, "w") as file:
        for part in ("data", "indices", "indptr", "shape"):
            file[f"{group}/{part}"] = getattr(stored, part)
        for name, texts in {"barcodes": "ab", **names}.items():
            file[f"{group}/{name}"] = np.array(list(texts), dtype="S")
    return path


@pytest.mark.parametrize("form", ["folder", "zip", "h5"])
def test_10x_gives_the_genes_and_names_the_rest(ten_x, tmp_path, form):
    path = ten_x
    if form == "zip":
        path = Path(shutil.make_archive(ten_x, "zip", tmp_path, "lung"))
    elif form == "h5":
        names = {"id": "EFG", "name": ["G0", "G1", "G2"], "feature_type": TYPES}
        names = {f"features/{key}": value for key, value in names.items()}
        path = write_10x_hdf5(tmp_path / "lung.h5", "matrix", **names)
    with pytest.warns(UserWarning, match="1 'Antibody Capture' feature"):
        matrix = read_matrix(path)
    assert (matrix.format, matrix.kind, matrix.name) == ("10x", "cells", path.name)
    assert_array_equal(matrix.data.toarray(), COUNTS[:, :2])
    assert list(matrix.feature_names) == ["G0", "G1"]
    assert list(matrix.sample_names) == ["a", "b"]
    assert list(read_matrix(path, layer=TYPES[2]).feature_names) == ["G2"]
    assert_array_equal(read_matrix(path, layer="all").data.toarray(), COUNTS)


def test_a_10x_matrix_goes_by_its_folders_name(ten_x):
    assert read_matrix(ten_x / "matrix.mtx", layer="all").name == "lung"


def test_cell_ranger_2_and_other_hdf5_files(tmp_path, write):
    path = write_10x_hdf5(tmp_path / "a.h5", "mm10", genes="EFG", gene_names="xyz")
    assert list(read_matrix(path).feature_names) == list("xyz")
    with pytest.raises(ValueError, match="cut short"):
        read_matrix(write(path.read_bytes()[:900], "cut.h5"))


def test_a_10x_layer_must_be_in_the_file(ten_x, tmp_path):
    with pytest.raises(ValueError, match="'Antibody Capture', 'all'; got 'antibody'"):
        read_matrix(ten_x, layer="antibody")
    path = write_10x_hdf5(tmp_path / "a.h5", "mm10", genes="EFG", gene_names="xyz")
    assert read_matrix(path, layer="Gene Expression").data.shape == (2, 3)
    with pytest.raises(ValueError, match="one of 'Gene Expression', 'all'; got"):
        read_matrix(path, layer="Antibody Capture")
