import gzip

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
