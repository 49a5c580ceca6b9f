"""Plain tables take the user's word, and nothing is dropped or adopted unsaid."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sklearn_uff.io import read_matrix


@pytest.fixture
def read(write):
    def read(text, features="rows", **options):
        return read_matrix(write(text), features=features, **options)

    return read


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("made,by,us\nid,A,B\nx,1,2\ny,3,4\n", {"header_rows": 2}),
        ("A,B,code\n1,2,x\n3,4,y\n", {"names_column": "code"}),
        ("id,A,B,code\nE1,1,2,x\nE2,3,4,y\n", {"names_column": "4"}),
        ("id:A:B\nx:1:2\ny:3:4\n", {"separator": ":"}),
        ("id,A,score,B\nx,1,9,2\ny,3,9,4\n", {"annotation_columns": ["score"]}),
        ("id,A,,B\nx,1,9,2\ny,3,9,4\n", {"annotation_columns": 3}),
        ("id,A,B\nx,1,2\nQC,ok,bad\ny,3,4\n", {"annotation_rows": "QC"}),
        ("id,A,B\nx,1,2\ny,3,4\nFrom our lab\n", {"annotation_rows": "From our lab"}),
    ],
)
def test_an_option_stands_in_for_editing_the_file(read, text, options):
    matrix = read(text, **options)
    assert_array_equal(matrix.data, [[1, 3], [2, 4]])
    assert [*matrix.sample_names, *matrix.feature_names] == list("ABxy")


def test_no_header_and_no_names(read):
    with pytest.raises(ValueError, match=r"`header_rows=0`.*`header_rows=1`"):
        read("x,1,2\ny,3,4\n")
    matrix = read("x,1,2\ny,3,4\n", header_rows=0)
    assert [*matrix.sample_names, *matrix.feature_names] == list("23xy")
    assert list(read("x,1,2\ny,3,4\n", header_rows=1).feature_names) == ["y"]
    assert_array_equal(
        read("1,2\n3,4\n", header_rows=0, names_column=0).data.T, [[1, 2], [3, 4]]
    )


def test_merged_cells_span_the_columns_below_them(read):
    matrix = read(",WT,,KO,\ngene,1,2,1,2\nx,1,2,3,4\n", header_rows=[1, 2])
    assert list(matrix.sample_names) == ["WT 1", "WT 2", "KO 1", "KO 2"]


def test_olinks_wide_table(read):
    text = (
        "Panel,Onc,Onc,Onc\nAssay,IL6,TNF,Plate ID\nUniprot ID,P1,P2,\n,,,\n"
        "s1,3.1,5.2,p1\ns2,3.4,4.9,p1\n,,,\nLOD,0.5,0.7,\nMissing Data freq.,0%,5%,\n"
    )
    rows = ["Uniprot ID", "LOD", "Missing Data freq."]
    matrix = read(text, "columns", header_rows=2, annotation_rows=rows)
    assert_array_equal(matrix.data, [[3.1, 5.2], [3.4, 4.9]])
    assert list(matrix.feature_annotations) == rows
    assert list(matrix.feature_annotations["LOD"]) == ["0.5", "0.7"]
    with pytest.raises(ValueError, match=r"'Missing Data freq.*`annotation_rows`"):
        read(text, "columns", header_rows=2)


def test_a_row_of_units_is_an_annotation(read):
    with pytest.warns(UserWarning, match="'unit' hold text"):
        matrix = read("id,A,B\nunit,ng,mg\nx,1,2\n")
    assert list(matrix.sample_annotations["unit"]) == ["ng", "mg"]


def test_a_row_of_doses_stands_out_above_fractions(read):
    text = "name,a,b,c,d\nLabel,u,u,v,v\nDose,0,0,25,25\nM1,1.5,2.5,3.5,4.5\n"
    with pytest.warns(UserWarning, match="'Dose' seem to describe the samples"):
        matrix = read(text)
    assert list(matrix.sample_annotations) == ["Label", "Dose"]
    assert list(read(text.replace(".5", "")).feature_names) == ["Dose", "M1"]


def test_listed_rows_replace_the_guesses(read):
    text = "id,A,B\nDose,1,2\nx,1,2\nTotal,3,4\n"
    with pytest.warns(UserWarning, match="'Total' look like summaries, but are read"):
        assert list(read(text, annotation_rows="Dose").feature_names) == ["x", "Total"]
    assert len(read(text, annotation_rows=[]).feature_names) == 3


@pytest.mark.parametrize("header", ["gene,1,2.0", "gene,A,B", ",A,B"])
def test_files_joined_end_to_end(read, header):
    with pytest.warns(UserWarning, match="repeat the header"):
        matrix = read(f"{header}\nx,1.5,2\n{header}\ny,3,4\n")
    assert_array_equal(matrix.data, [[1.5, 3], [2, 4]])


def test_a_last_row_with_an_identifier_but_no_symbol_stays(read):
    text = "Hugo_Symbol,Entrez_Gene_Id,a,b\nA,1,1,2\nB,2,3,4\n,3,5,6\n"
    assert read(text, annotation_columns="Entrez_Gene_Id").data.shape == (2, 3)


@pytest.fixture
def intensities():
    rng = np.random.default_rng(0)
    values = np.exp(rng.normal(6, 2, (60, 1)) + rng.normal(0, 0.3, (60, 4)))
    return pd.DataFrame(values, columns=list("abcd")).rename("g{}".format)


@pytest.mark.parametrize("as_counts", [False, True])
def test_samples_named_start_and_end_stay(read, intensities, as_counts):
    frame = intensities.set_axis(["Start", "Wk1", "Wk2", "End"], axis=1)
    frame = frame.round() if as_counts else frame
    assert list(read(frame.to_csv()).sample_names) == list(frame)


@pytest.mark.parametrize(
    "column",
    [
        lambda frame: np.random.default_rng(1).random(60),
        lambda frame: np.random.default_rng(1).permutation(frame["a"]),
        lambda frame: frame["a"].round(),
        lambda frame: frame["a"] * 1000,
    ],
    ids=["probability", "unrelated", "whole", "scale"],
)
def test_a_column_unlike_the_samples_is_named(read, intensities, column):
    text = intensities.assign(odd=column).to_csv()
    with pytest.warns(UserWarning, match="columns 'odd' are read as data, but") as w:
        assert len(read(text).data) == 5
    assert w[0].filename == __file__
    assert len(read(text, annotation_columns="odd").data) == 4


@pytest.mark.parametrize("name", ["golub72", "ups1_spikein_lfq", "srbct", "nakao_cgh"])
def test_real_samples_are_not_doubted(read, load_matrix, name):
    X = load_matrix(name).X[:, :1000]
    frame = pd.DataFrame(X.T).add_prefix("s").rename("g{}".format)
    assert read(frame.to_csv()).data.shape == X.shape


@pytest.mark.parametrize("features", [None, "rows", "columns"])
@pytest.mark.parametrize("row_numbers", [False, True])
def test_a_long_table_is_refused_as_such(read, intensities, features, row_numbers):
    long = intensities.reset_index(names="gene").melt("gene", var_name="run")
    with pytest.raises(ValueError, match=r"long form.*'gene' and 'run'"):
        read(long.assign(limit=0.5).to_csv(index=row_numbers), features)


def test_subjects_by_visits_are_no_long_table(read, intensities):
    visits = pd.MultiIndex.from_product(
        [list("ABCDE"), ["pre", "post"]], names=["subject", "visit"]
    )
    frame = pd.DataFrame(intensities.to_numpy().reshape(10, -1), visits).add_prefix("m")
    assert read(frame.to_csv(), "columns").data.shape == (10, 24)


def test_numbers_apart_from_the_samples_are_named(read):
    text = "id,Average Rt,Metabolite name,a,b\nx,1.5,Ala,5,6\ny,2.5,Gly,7,8\n"
    with pytest.warns(UserWarning, match="'Average Rt' are read as data, but stand"):
        read(text)
