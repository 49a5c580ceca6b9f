import gzip
import re
from contextlib import nullcontext
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from openpyxl import Workbook

from sklearn_uff.io import AmbiguousFileError, list_sheets, read_matrix

CLEAN = "gene,A,B,C\nTP53,1.5,-2,1234.5\nNA,0.25,,7\n007,9,10.5,11\n"
VALUES = [[1.5, 0.25, 9], [-2, np.nan, 10.5], [1234.5, 7, 11]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(template):
    return "".join(template.format(line) + "\n" for line in CLEAN.splitlines())


def with_column(cells, at):
    rows = [line.split(",") for line in CLEAN.splitlines()]
    for row, cell in zip(rows, cells.split(","), strict=True):
        row.insert(at, cell)
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.fixture
def read(write):
    def read(text, features="rows", **options):
        return read_matrix(write(text), features=features, **options)

    return read


def assert_clean(matrix):
    assert_array_equal(matrix.data, VALUES)
    assert list(matrix.sample_names) == ["A", "B", "C"]
    assert list(matrix.feature_names) == ["TP53", "NA", "007"]


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "  "),
    "space after comma": CLEAN.replace(",", ", "),
    "space round tab": CLEAN.replace(",", " \t "),
    "decimal comma": GERMAN,
    "decimal comma, tabs": GERMAN.replace(";", "\t"),
    "decimal comma, quoted": '"'
    + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands comma": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands point": GERMAN.replace("1234,5", "1.234,5"),
    "thousands space": GERMAN.replace("1234,5", "1\xa0234,5"),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Liver study\n\n" + CLEAN,
    "padded title": "Liver study,,,\nExported,2024,,\n,,,\n" + CLEAN,
    "comments": "# made by a, b, c, d\n# version 2\n" + CLEAN,
    "hash in header": "#" + CLEAN,
    "hash and space in header": "# by a script\n# " + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\nNA", "\n\n,,,\n  \nNA") + ",,,\n\n",
    "empty columns": each_line(",{},,"),
    "rows end in a comma": CLEAN.replace("\n", ",\n").replace("C,", "C"),
    "header ends in a comma": CLEAN.replace("C\n", "C,\n"),
    "R's short header": CLEAN.replace("gene,", ""),
    "R's write.table": '"A" "B" "C"\n"TP53" 1.5 -2 1234.5\n"NA" 0.25 NA 7\n'
    '"007" 9 10.5 11\n',
    "empty corner": CLEAN.replace("gene", ""),
    "row numbers": with_column(",1,2,3", 0),
    "names last": "A,B,C,gene\n1.5,-2,1234.5,TP53\n0.25,,7,NA\n9,10.5,11,007\n",
    "text before": with_column("kind,a,b,c", 1),
    "note beside the header": each_line("{},,").replace("C,,", "C,,values in TPM"),
    "Perseus": CLEAN.replace("C\n", "C\n#!{Type}T,E,E,E\n#!{C:Group},a,a,b\n"),
    "text after": with_column("kind,a,a,b", 4),
    "flags": with_column("kept,TRUE,FALSE,TRUE", 4),
    "titled row numbers": with_column("No,1,2,3", 0),
    "row of classes": CLEAN.replace("C\n", "C\nLabel,wt,wt,ko\n"),
    "row of times": CLEAN.replace("C\n", "C\nGroup,0 h,0 h,24 h\n"),
    "empty notes": with_column("notes,,,", 4),
    "line break in a cell": with_column('description,"a\nb",c,d', 1),
    **{
        f"gap as {mark}": CLEAN.replace(",,", f",{mark},")
        for mark in ["NA", "n/a", "NaN", "null", "#N/A", "#DIV/0!", "-", ".", " NA "]
    },
}


@pytest.mark.parametrize("variant", SAME)
def test_everyday_variants_read_like_the_clean_file(read, variant):
    assert_clean(read(SAME[variant]))


REFUSED = {
    "": "the file is empty",
    "gene,A,B\n": "no rows of data",
    "just\nsome\nwords\n": "found no table",
    "gene,kind\na,x\nb,y\n": "found no numbers",
    CLEAN.replace("10.5", "high"): "row '007', column 'B' holds 'high'",
    CLEAN.replace("10.5", "-Inf"): "row '007', column 'B' holds '-inf'",
    CLEAN.replace("10.5", "1_0"): "holds '1_0'",
    with_column("D,<LOD,<LOD,<LOD", 4): "column 'D' holds '<LOD'",
    with_column("D,absent,absent,3", 4): "column 'D' holds 'absent'",
    with_column("D,5%,6%,7%", 4): "column 'D' holds '5%'",
    with_column("D,x,y,z", 2): "column 'D' holds 'x'.*`columns`",
    CLEAN.replace("1234.5", '"1,234"'): "could be 1.234 or 1234.*`decimal`",
    "gene;A;B\nx;1.234;980\ny;12.000;5\n": "could be 1.234 or 1234",
    GERMAN.replace("10,5", "10.5"): "one decimal mark",
    CLEAN.replace(",11", ""): "'007', ... has 3 cell.s., not 4",
    CLEAN.replace(",11", ",11,5"): "'007', ... has 5 cell.s., not 4",
    CLEAN.replace(",1.5", ",1,5"): "'TP53', ... has 5 cell.s., not 4",
    CLEAN + "Source: our lab\n": "'Source: our lab' has 1 cell",
    CLEAN.replace("TP53", '"TP53'): "quotation mark",
    CLEAN.replace("TP53", '"TP53').replace("007", '007"'): "quotation mark",
    CLEAN.replace("gene,A,B,C\n", ""): "looks like data",
    "ENSG01\t5\nENSG02\t0\n": "looks like data",
    ",ctl,ctl,trt\n" + CLEAN: "second header.*`header_rows`",
    CLEAN + "gene,B,A,C\nx,1,2,3\n": "a second table starts",
    CLEAN.replace(",B,", ",,"): "'-2' in row 'TP53' has no name",
    "code,A,B\n7157,1.5,2\n4609,3,4\n": "identifiers or values",
    "\0\1\2\3" * 50: "found no table|no rows",
}


def test_numeric_identifiers_after_the_counts(read):
    text = "A,B,GeneID\n5,0,7157\n2,9,4609\n"
    with pytest.raises(ValueError, match="`names_column`"):
        read(text)
    assert list(read(text, names_column=3).feature_names) == ["7157", "4609"]
    for matrix in read(text, columns="A|B"), read(text.replace("5,0", "5.5,0")):
        assert list(matrix.feature_names) == ["7157", "4609"]
        assert list(matrix.sample_names) == ["A", "B"]


@pytest.mark.parametrize(("text", "cause"), REFUSED.items(), ids=REFUSED.values())
def test_doubtful_tables_are_refused_in_one_line(read, text, cause):
    with pytest.raises(ValueError, match=f"^table.txt: .*({cause})") as error:
        read(text)
    assert "\n" not in str(error.value)


def test_orientation_is_never_guessed(read):
    text = "id,A,B\nx,1,2\ny,3,4\nz,5,6\n"
    both = (
        r"'rows' gives 2 samples \('A', 'B'\) x 3 features.*'columns' gives 3 samples"
    )
    with pytest.raises(ValueError, match=both):
        read(text, None)
    assert_array_equal(read(text, "columns").data, read(text, "rows").data.T)


def test_annotations_depend_on_the_orientation(read):
    text = "id,Control,Treatment,Patient\nx,1,2,3\ny,4,5,6\n"
    assert list(read(text).sample_names) == ["Control", "Treatment", "Patient"]
    text = "id,IDS,BID,lactic acid,class,AGE\nx,1,2,3,0,45\ny,4,5,6,1,54\n"
    with pytest.warns(UserWarning, match="'class', 'AGE' are read as annotations"):
        matrix = read(text, "columns")
    assert list(matrix.feature_names) == ["IDS", "BID", "lactic acid"]
    assert list(matrix.sample_annotations["class"]) == ["0", "1"]


def test_a_table_without_row_names_keeps_its_first_column(read):
    matrix = read("g1,g2,kind\n1.5,2,a\n3,4,b\n", "columns")
    assert_array_equal(matrix.data, [[1.5, 2], [3, 4]])
    assert list(matrix.sample_names) == ["1", "2"]
    assert read("g1,g2\n1,2\n3,4\n", "columns", columns=".").data.shape == (2, 2)


def test_numbers_can_be_names(read):
    matrix = read("GeneID,0,15,30\n7157,1,2,3\n0042,4,5,6\n")
    assert list(matrix.feature_names) == ["7157", "0042"]
    assert list(matrix.sample_names) == ["0", "15", "30"]


def test_names_come_back_unique_with_originals_and_descriptions(read):
    matrix = read("id,description,A,A\nx,one,1,2\nx,NA,3,4\nx.1,,5,6\n,four,7,8\n")
    assert list(matrix.feature_names) == ["x", "x.2", "x.1", "unnamed.1"]
    assert list(matrix.original_feature_names) == ["x", "x", "x.1", ""]
    assert list(matrix.descriptions) == ["one", "NA", "", "four"]
    assert list(matrix.sample_names) == ["A", "A.1"]
    assert list(matrix.original_sample_names) == ["A", "A"]


def test_names_protected_for_spreadsheets_read_back(read):
    matrix = read("id,'=1+1,'tis\n'-x,1,2\n<b>,3,4\n")
    assert list(matrix.sample_names) == ["=1+1", "'tis"]
    assert list(matrix.feature_names) == ["-x", "<b>"]


@pytest.mark.parametrize("date", ["1-Mar", "Sep-02", "01. Mrz", "2024-03-01", "45352"])
def test_symbols_turned_into_dates_are_listed(read, date):
    with pytest.warns(UserWarning, match=f"look like dates: '{date}'"):
        matrix = read(f"gene,A,B\nMARCH1,1,2\nSEPT2,3,4\n{date},5,6\n")
    assert matrix.feature_names[2] == date


def with_rows(rows, at):
    lines = CLEAN.splitlines()
    return "\n".join([*lines[:at], *rows.split(";"), *lines[at:]]) + "\n"


@pytest.mark.parametrize(
    ("rows", "at"),
    [
        ("Total,1,2,3", 4),
        ("__no_feature,1,2,3", 4),
        ("__no_feature,1,2,3", 2),
        ("N_unmapped,1,2,3;N_noFeature,1,2,3", 1),
        ("Mean,1,2,3;SD,1,2,3", 4),
        ("Note: values are log2,,,", 4),
        ("Total,1,2,3", 1),
        ("Total,1,2,3;Count,3,3,3", 4),
        ("Total,1,2,3;Counts from featureCounts,,,", 4),
        ("Total,1,2,3;Unpublished,,,", 4),
        (",10.75,8.5,1252.5", 4),
        (",,3.5,", 4),
        ("Total,1,2,3;* from the second run,,,", 4),
    ],
)
def test_summaries_and_notes_are_left_out(read, rows, at):
    with pytest.warns(UserWarning, match=f"rows '{rows.split(',')[0]}'"):
        assert_clean(read(with_rows(rows, at)))


def test_genes_named_like_summaries_stay(read):
    assert read(CLEAN + "MAX,1,2,3\nsd,1,2,3\n").data.shape == (3, 5)
    assert read(CLEAN + "PC: 34,1,2,3\n").data.shape == (3, 4)
    with pytest.warns(UserWarning, match="Total"):
        assert read(CLEAN + "MAX,1,2,3\nTotal,1,2,3\n").feature_names[-1] == "MAX"


@pytest.mark.parametrize(
    "text",
    [
        "gene,symbol,K562,REH,RS4,SEM\nE1,TP53,1.5,2,3,4\nE2,MYC,4,5,6,7\nE3,A,1,1,1,1",
        "gene,ctl,ctl,trt,trt\ng1,1.5,2,3,4\ng2,NA,NA,NA,NA\ng3,4,5,6,7",
        "gene,ctl,ctl,trt,trt\ng1,0,0,3,0\ng2,1,2,3,4\ng3,4,5,6,7",
        "gene,A,B,C,D\ngag,1,2,3,4\ncap,1,2,3,4\nrep,0.5,2,2,4",
        "gene,A,B,C,D\ng1,1,2,3,4\ng2,1,2,3,4\ncitric acid,,,,",
        "gene,A,B,C,D\n,1,2,3,4\ng2,1,2,3,4\n,5,6,7,8",
    ],
)
def test_real_rows_and_columns_are_not_suspected(read, text):
    assert read(text).data.shape == (4, 3)


def test_numeric_names_beside_row_numbers(read):
    matrix = read(",gene,A,B\n0,7157,1,2\n1,4609,3,4\n")
    assert list(matrix.feature_names) == ["7157", "4609"]
    assert list(matrix.sample_names) == ["A", "B"]


def test_symbols_beside_the_numbers_of_a_filtered_frame(read):
    matrix = read(",gene,A,B\n0,TP53,1,2\n5,MYC,3,4\n")
    assert list(matrix.descriptions) == ["TP53", "MYC"]


def test_counters_count_towards_the_size_of_a_gct_file(write):
    text = "#1.2\n2\t2\nName\tDescription\ta\tb\nN_unmapped\t\t1\t2\nA\t\t3\t4\n"
    with pytest.warns(UserWarning, match="N_unmapped"):
        assert_array_equal(read_matrix(write(text)).data, [[3], [4]])


@pytest.mark.parametrize(("row", "at"), [("Label,0,0,1", 1), ("Batch,1,2,2", 4)])
def test_a_row_about_the_samples_is_no_feature(read, row, at):
    name, *codes = row.split(",")
    with pytest.warns(UserWarning, match=f"'{name}' seem to describe the samples"):
        matrix = read(with_rows(row, at))
    assert_clean(matrix)
    assert list(matrix.sample_annotations[name]) == codes
    assert name in read(with_rows(row, at), annotation_rows="none").feature_names


@pytest.mark.parametrize("index_name", [None, "gene"])
@pytest.mark.parametrize("levels", [None, ["genotype", "mouse"]])
def test_two_levels_of_titles_need_a_word(read, levels, index_name):
    titles = pd.MultiIndex.from_product([["WT", "KO"], [0, 24]], names=levels)
    frame = pd.DataFrame(np.eye(4) / 2, pd.Index([*"abcd"], name=index_name), titles)
    with pytest.raises(ValueError, match="second header"):
        read(frame.to_csv())
    with pytest.warns(UserWarning, match="'gene'") if index_name else nullcontext():
        matrix = read(frame.to_csv(), header_rows=[1, 2])
    assert list(matrix.sample_names) == ["WT 0", "WT 24", "KO 0", "KO 24"]
    assert_array_equal(matrix.data, frame.T)


@pytest.mark.parametrize(
    "title",
    [
        "Stop",
        "end_position",
        "chromStart",
        "lfcSE",
        "row m/z",
        "rtmed",
        "Length (bp)",
        "N.Sequences",
        "Entrez ID",
        "chr",
        "Mean",
    ],
)
def test_annotations_of_common_tools(read, title):
    text = with_column(f"{title},1,2,3", 1)
    with pytest.warns(UserWarning, match=re.escape(f"'{title}' are read as annot")):
        assert_clean(read(text))
    matrix = read(text, annotation_columns=title)
    assert_clean(matrix)
    assert list(matrix.feature_annotations) == [title]


@pytest.mark.parametrize(("title", "at"), [("GC", 1), ("RT", 4), ("Start", 2)])
def test_a_sample_named_like_an_annotation_does_not_vanish_unsaid(read, title, at):
    text = with_column(f"{title},1,2,3", at)
    with pytest.warns(UserWarning, match=f"'{title}' are read as annotations"):
        assert_clean(read(text))
    assert title in read(text, columns="^[A-Z]").sample_names


def test_a_pattern_picks_the_columns(read):
    matrix = read(with_column("score,1,2,3", 1), columns="^[A-C]$")
    assert_clean(matrix)
    assert list(matrix.feature_annotations["score"]) == ["1", "2", "3"]
    assert read(with_column("Length,1,2,3", 1), columns="Length").data.shape == (1, 3)


@pytest.mark.parametrize("mark", ["<LOD", -999, "-Inf"])
def test_a_files_own_mark_for_gaps(read, mark):
    assert_clean(read(CLEAN.replace(",,", f",{mark},"), missing=mark))


def test_a_stated_decimal_mark_settles_it(read):
    text = "gene;A;B\nx;1.234;980\n"
    assert read(text, decimal=",").data[0, 0] == 1234
    assert read(text, decimal=".").data[0, 0] == 1.234


def test_an_empty_sample_stays(read):
    with pytest.warns(UserWarning, match="'D' are read as data, but are empty"):
        assert np.isnan(read(with_column("D,,NA,", 4)).data[3]).all()


def test_a_sample_of_zeros_is_not_taken_for_an_annotation(read):
    rows = "".join(f"g{at},{at + 1},{at + 2},0,{at + 3}\n" for at in range(6))
    with pytest.warns(UserWarning, match="'C' hold only zeros, and may have failed.$"):
        assert not read(f"id,A,B,C,D\n{rows}").data[2].any()


def test_faults_far_below_the_head_are_found(read):
    text = "id,A,B\n" + "".join(f"g{at},{at},1\n" for at in range(500))
    with pytest.raises(ValueError, match="row 'last', column 'B' holds 'x'"):
        read(text + "last,1,x\n")
    with pytest.raises(ValueError, match="has 2 cell"):
        read(text + "last,1")
    with pytest.raises(ValueError, match="`decimal`"):
        read(text.replace(",", ";") + "last;1;2,5\n")


def test_a_very_wide_table(read):
    frame = pd.DataFrame(np.arange(7500.0).reshape(3, -1), index=list("abc"))
    matrix = read(frame.assign(kind=list("xyz")).to_csv(), "columns")
    assert_array_equal(matrix.data, frame)
    assert list(matrix.sample_annotations["kind"]) == list("xyz")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": "genes"}, "`features` must be"),
        ({"header_rows": -1}, "`header_rows` must be"),
        ({"header_rows": [0, 1]}, "`header_rows` must be"),
        ({"header_rows": 9}, "names row 9, of only 4"),
        ({"names_column": "ID"}, "`names_column` takes the title of a column"),
        ({"annotation_columns": 5}, "from 1 to 4"),
        ({"annotation_rows": "Dose"}, "names 'Dose', but the rows are 'TP53'"),
        ({"separator": "ab"}, "`separator` must be"),
        ({"decimal": ";"}, "`decimal` must be"),
        ({"columns": "*.bam"}, "`columns` must be a regular expression"),
        ({"columns": "LFQ"}, "matches none of 'gene', 'A'"),
        ({"encoding": "klingon"}, "`encoding`"),
    ],
)
def test_bad_options(read, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(CLEAN, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_not_guessed(read, encoding):
    content = CLEAN.replace("gene", "gène").encode(encoding)
    with pytest.raises(ValueError, match="`encoding`"):
        read(content)
    assert_clean(read(content, encoding=encoding))


def test_gzip(write):
    packed = gzip.compress(CLEAN.encode())
    assert_clean(read_matrix(write(packed, "a.CSV.GZ"), features="rows"))
    for broken in (packed[:-12], CLEAN):
        with pytest.raises(ValueError, match="cannot be unpacked"):
            read_matrix(write(broken, "a.csv.gz"), features="rows")


ROWS = [
    ["gene", "A", "B", "C"],
    ["TP53", 1.5, -2, "1234.5"],
    ["NA", 0.25, "n/a", 7],
    ["007", 9, 10.5, 11],
]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = Workbook(write_only=True)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_workbook_with_notes_a_title_and_margins(workbook):
    rows = [[], [None, "Liver study"], [], *([None, *row] for row in ROWS)]
    path = workbook(Notes=[["Read me"]], Data=rows, Empty=[])
    matrix = read_matrix(path, features="rows")
    assert_clean(matrix)
    assert matrix.sheet == "Data"


@pytest.mark.parametrize("hidden", [False, True])
def test_a_hidden_sheet_or_a_far_cell_does_not_win(tmp_path, hidden):
    book = Workbook()
    for row in ROWS:
        book.active.append(row)
    other = book.create_sheet("Other")
    other["A1"], other["Z900"] = "Read me", "x"
    if hidden:
        other.sheet_state = "hidden"
        for row in ROWS * 9:
            other.append(row)
    book.save(tmp_path / "book.xlsx")
    assert_clean(read_matrix(tmp_path / "book.xlsx", features="rows"))


def test_sheets_of_like_size_need_a_choice(workbook):
    path = workbook(Raw=ROWS[:3], Final=ROWS, Empty=[])
    for sheet, cause in [(None, "choose one of"), ("X", "'Raw'"), ("Empty", "empty")]:
        with pytest.raises(ValueError, match=cause):
            read_matrix(path, features="rows", sheet=sheet)
    with pytest.raises(AmbiguousFileError) as error:
        read_matrix(path, features="rows")
    assert error.value.parameter == "sheet"
    assert error.value.choices == list_sheets(path) == ["Raw", "Final", "Empty"]
    for sheet in ("Final", 1):
        assert_clean(read_matrix(path, features="rows", sheet=sheet))


def test_dates_and_numbers_in_a_workbook(workbook):
    date = datetime(2024, 3, 1)
    path = workbook(Data=[*ROWS, [7157, 1, 2, 3], [date, 1, 2, 3]])
    with pytest.warns(UserWarning, match="2024-03-01"):
        assert read_matrix(path, features="rows").feature_names[3] == "7157"
    with pytest.raises(ValueError, match="row 'x', column 'C' holds '2024-03-01"):
        read_matrix(workbook(Data=[*ROWS, ["x", 1, 2, date]]), features="rows")


def test_a_damaged_workbook(write):
    with pytest.raises(ValueError, match="not a readable workbook"):
        read_matrix(write(b"PK\3\4 and no more", "book.xlsx"), features="rows")


def test_text_under_a_workbooks_name(write):
    path = write(CLEAN.replace(",", "\t"), "counts.xls")
    with pytest.raises(ValueError, match=r"text file.*`separator`"):
        read_matrix(path, features="rows")
    assert_clean(read_matrix(path, features="rows", separator="tab"))
    assert list_sheets(path) == []


@pytest.mark.filterwarnings("ignore:The (columns|rows)")
@given(
    values=arrays(
        float,
        st.tuples(st.integers(1, 5), st.integers(2, 5)),
        elements=st.floats(-1e9, 1e9, width=32) | st.just(np.nan),
    ),
    names=st.lists(st.text('ab0",;\té ', max_size=5), min_size=5, max_size=5),
    style=st.sampled_from([",.", "\t.", ";.", ";,", "\t,"]),
)
def test_what_pandas_writes_reads_back(tmp_path_factory, values, names, style):
    values[0, 0] = 0.5
    names = [f"g{name}{at}" for at, name in enumerate(names[: len(values)])]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame = pd.DataFrame(values, index=names).add_prefix("S")
    frame.to_csv(path, sep=style[0], decimal=style[1])
    matrix = read_matrix(path, features="rows", decimal=style[1])
    assert_allclose(matrix.data, values.T, rtol=1e-11)
    assert list(matrix.feature_names) == names


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.lists(
        st.tuples(st.integers(0, 70), st.sampled_from([*',;\t\n" #x1', "", "\n\n"])),
        max_size=8,
    )
)
def test_a_mangled_table_is_read_or_refused(tmp_path_factory, edits):
    text = CLEAN
    for at, new in edits:
        text = text[:at] + new + text[at + 1 :]
    path = tmp_path_factory.getbasetemp() / "mangled.csv"
    path.write_text(text)
    try:
        matrix = read_matrix(path, features="rows")
    except ValueError:
        return
    assert matrix.data.shape == (len(matrix.sample_names), len(matrix.feature_names))


REPLICATES = "gene,r1,r2,r3,r1,r2,r3\nx,1,2,3,4,5,6\ny,2,3,4,5,6,7\n"


@pytest.mark.parametrize("above", [",WT,,,KO,,", ",WT,,,KO", "genotype,WT,,,KO,,"])
@pytest.mark.parametrize("margin", ["", ",,"])
def test_merged_titles_are_a_second_header(read, above, margin):
    text = f"Liver study\n{above}\n{REPLICATES}".replace("\n", f"{margin}\n")
    with pytest.raises(ValueError, match=r"second header.*\(2 or 3\)"):
        read(text)
    names = [f"{group} r{n}" for group in ("WT", "KO") for n in (1, 2, 3)]
    assert list(read(text, header_rows=[2, 3]).sample_names) == names


@pytest.mark.parametrize("levels", [None, ["genotype", "mouse"]])
def test_two_levels_of_titles_in_a_workbook(tmp_path, levels):
    titles = pd.MultiIndex.from_product([["WT", "KO"], [1, 2, 3]], names=levels)
    frame = pd.DataFrame(np.eye(6) + 0.5, [*"abcdef"], titles)
    frame.to_excel(path := tmp_path / "book.xlsx")
    with pytest.raises(ValueError, match="second header"):
        read_matrix(path, features="rows")
    matrix = read_matrix(path, features="rows", header_rows=[1, 2])
    assert list(matrix.sample_names) == [f"{group} {n}" for group, n in titles]
    assert_array_equal(matrix.data, frame.T)


def test_merged_titles_that_the_names_do_not_need_are_named(read):
    text = ",WT,,,KO,,\n" + REPLICATES.replace("r1,r2,r3", "a,b,c", 1)
    with pytest.warns(UserWarning, match="'WT', 'KO' is skipped.*both 1 and 2"):
        assert read(text).sample_names[0] == "a"
    assert read(text, header_rows=2).sample_names[0] == "a"


@pytest.mark.parametrize("title", ["Liver, mice, 2024", ",Liver,,,,,", "# a,b,,,c"])
def test_a_title_above_repeated_names_stays_a_title(read, title):
    assert read(f"{title}\n{REPLICATES}").sample_names[3] == "r1.1"
