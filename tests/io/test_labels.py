import pytest

from sklearn_uff.io import read_gene_map, read_labels

SAMPLES = ["s1", "NA", "007"]


@pytest.mark.parametrize(
    "text",
    [
        "sample,tissue\n007,lung\ns1,lung\nNA,liver\nother,skin\n",
        "\ufeffOurs\r\n\r\ntissue;sample\r\nlung;007\r\n;\r\nlung ;s1\r\nliver;NA",
        "007\tlung\ns1\tlung\nNA\tliver\n",
        "007 lung\ns1 lung\nNA liver\n",
        ",tissue\ns1,lung\nNA,liver\n007,lung\n",
        '"tissue"\n"s1" "lung"\n"NA" "liver"\n"007" "lung"\n',
        "id,sample,age,Group\n1,007,50,lung\n2,s1,60,lung\n3,NA,,liver\n",
        "sample,tissue\ns1,lung\ns1,lung\nNA,liver\n007,lung\n",
        "#Sample\tKind\n#1\t1\nSAMPLE_ID\tKIND\ns1\tlung\nNA\tliver\n007\tlung\n",
        "#SampleID\tkind\ns1\tlung\nNA\tliver\n007\tlung\n",
        "run,kind\nD:\\raw\\s1.raw,lung\nD:\\raw\\NA.raw,liver\nD:\\raw\\007.raw,lung\n",
        "Sample,007,s1,NA\nLabel,lung,lung,liver\nM1,1.5,2,3\n",
        "lung\nliver\nlung\n",
        "tissue\nlung\nliver\nlung\n",
    ],
)
def test_sheets_and_lists(write, text):
    labels = read_labels(write(text), sample_names=SAMPLES)
    assert list(labels) == ["lung", "liver", "lung"]


@pytest.mark.parametrize(
    "text",
    [
        "sample,kind\na,T cell\nb,B cell\nc,T cell\n",
        "a,T cell\nb,B cell\nc,T cell\n",
        "T cell\nB cell\nT cell\n",
        "label\nT cell\nB cell\nT cell\n",
    ],
)
def test_without_names_the_order_is_the_files(write, text):
    assert list(read_labels(write(text))) == ["T cell", "B cell", "T cell"]


def test_choosing_the_column(write):
    path = write("sample,sex,dose\ns1,f,0\nNA,m,10\n007,f,0.5\n")
    assert list(read_labels(path, column="dose")) == ["0", "10", "0.5"]
    with pytest.raises(ValueError, match="choose one of 'sex', 'dose' with `column`"):
        read_labels(path, sample_names=SAMPLES)
    with pytest.raises(ValueError, match="`column` must be one of"):
        read_labels(path, column="age")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sample,kind\nS1,a\nS2,b\nS3,a\n", "not listed: 's1'.*names 'S1'"),
        ("sample,kind\ns1,a\nNA,\n007,a\n", "no label is given for 'NA'"),
        ("sample,kind\ns1,a\ns1,b\nNA,b\n007,a\n", "different labels.*'s1'"),
        ("sample,kind\ns1,a\nNA,b,c\n007,a\n", "more cells than the header"),
        ("sample,kind\ns1,\nNA,\n007,\n", "no label"),
        ("sample\ns1\nNA\n007\n", "no label"),
        ("a\nb\n", "2 labels for 3 samples"),
        ("label\na\nb\n", "2 labels for 3 samples"),
        ("", "empty"),
    ],
)
def test_labels_that_do_not_fit(write, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_labels(write(text), sample_names=SAMPLES)


def test_labels_that_differ_in_case(write):
    with pytest.warns(UserWarning, match="'Tumour', 'tumour' differ only in case"):
        read_labels(write("sample,kind\na,Tumour\nb,tumour\n"))


@pytest.mark.parametrize("codes", ["ALL AML ALL", "0 1 0", "x\ty\tx", "0\n1 0"])
def test_cls(write, codes):
    path = write(f"3 2 1\n# ALL AML\n{codes}\n", "classes.cls")
    assert list(read_labels(path, sample_names=SAMPLES)) == ["ALL", "AML", "ALL"]


def test_cls_on_which_tools_disagree(write):
    with pytest.warns(UserWarning, match="GSEA"):
        labels = read_labels(write("2 2 1\n#ALL AML\n1 0\n", "a.cls"))
    assert list(labels) == ["AML", "ALL"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4 2 1\n# a b\n0 1 0\n", "4 labels are announced"),
        ("3 2 1\n# a b\n0 1 2\n", "the classes are"),
        ("2 2 1\n# B cell T cell\n0 1\n", "2 classes are announced, but 4 are named"),
        ("#numeric\n#dose\n1 2 3\n", "Continuous"),
    ],
)
def test_damaged_cls(write, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_labels(write(text, "a.cls"))


def test_real_labels(data_folder, load_matrix):
    files = data_folder / "files"
    assert list(read_labels(files / "Leukemia.cls")) == ["ALL"] * 24 + ["AML"] * 24
    gastric = load_matrix("gastric_nmr_metabolomics")
    names = gastric.samples[::-1]
    labels = read_labels(files / "GastricCancer_NMR.xlsx", sample_names=names)
    assert list(labels) == list(gastric.y[::-1])
    series = files / "gse201926_series_matrix.txt.gz"
    counts = load_matrix("gse201926_counts")
    assert len(read_labels(series, sample_names=counts.samples, column="title")) == 12


def test_a_title_does_not_make_up_for_a_missing_label(write):
    with pytest.raises(ValueError, match="empty line"):
        read_labels(write("tissue\nlung\n\nlung\n"), sample_names=SAMPLES)


def test_a_likely_title_is_not_taken_for_a_label_unsaid(write):
    with pytest.warns(UserWarning, match="'tissue' occurs only on the first line"):
        assert len(read_labels(write("tissue\nT\nT\nN\nN\n"))) == 5


def test_a_series_as_pandas_saves_it(write):
    assert list(read_labels(write(",0\n0,0\n1,0\n2,1\n"))) == ["0", "0", "1"]


def test_a_title_that_is_also_a_label(write):
    path = write("sample,treated\na,treated\nb,control\n")
    assert list(read_labels(path, column="treated")) == ["treated", "control"]


@pytest.mark.parametrize(
    "rest",
    [
        "#\tB cell\tT cell\n0 1 1",
        '# "B cell" "T cell"\n0 1 1',
        "#B cell\tT cell\nB cell\tT cell\tT cell",
    ],
)
def test_cls_names_with_spaces(write, rest):
    labels = read_labels(write(f"3 2 1\n{rest}\n", "a.cls"))
    assert list(labels) == ["B cell", "T cell", "T cell"]


def test_a_sheet_takes_the_users_word(write):
    path = write("made:today\nid:kind\na:x\nb:y\n")
    assert list(read_labels(path, header_rows=2, separator=":")) == ["x", "y"]
    assert list(read_labels(write("a,x\nb,y\n"), header_rows=0, column="2")) == [
        "x",
        "y",
    ]
    assert list(read_labels(write("tissue\nT\nN\n"), header_rows=1)) == ["T", "N"]


@pytest.mark.parametrize(
    "text",
    [
        "E1\tTP53\nE2\t\nE3\tMYC\nE3\tMYC\n",
        "Gene stable ID,Gene type,Gene name\nE1,x,TP53\nE2,x,\nE3,x,MYC\n",
    ],
)
def test_a_gene_map(write, text):
    assert read_gene_map(write(text)) == {"E1": "TP53", "E3": "MYC"}


def test_a_gene_map_that_is_torn_or_empty(write):
    with pytest.warns(UserWarning, match="several genes for 1 identifier"):
        assert read_gene_map(write("E1,A\nE1,B\n")) == {"E1": "A"}
    with pytest.raises(ValueError, match="found no genes"):
        read_gene_map(write("E1\nE2\n"))


@pytest.mark.parametrize(
    "text",
    [
        '"","ENTREZID","SYMBOL"\n"1","7157","TP53"\n"2","1","A1BG"\n',
        '"ENTREZID"\t"SYMBOL"\n"1"\t"7157"\t"TP53"\n"2"\t"1"\t"A1BG"\n',
        '"from" "to"\n"1" "7157" "TP53"\n"2" "1" "A1BG"\n',
        ",ENTREZID,SYMBOL\n9,7157,TP53\n4.1,1,A1BG\n",  # filtered and sorted
        ",X,ENTREZID,SYMBOL\n1,1,7157,TP53\n2,2,1,A1BG\n",  # read and written again
        "Unnamed: 0,entrez,type,symbol\n0,7157,x,TP53\n1,1,x,A1BG\n",
        '"","x"\n"7157","TP53"\n"1","A1BG"\n',  # no row numbers, but row names
    ],
)
def test_a_gene_map_with_row_numbers(write, text):
    assert read_gene_map(write(text)) == {"7157": "TP53", "1": "A1BG"}


def test_numbers_that_may_or_may_not_identify_genes(write):
    assert read_gene_map(write("ID,symbol,x\n1,A,a\n2,B,b\n")) == {"1": "A", "2": "B"}
    for text in ",SYMBOL,ENTREZID\n4,TP53,7157\n9,A1BG,1\n", "1,7157,TP53\n2,1,A1BG\n":
        with pytest.raises(ValueError, match="identifiers or row numbers"):
            read_gene_map(write(text))
    with pytest.raises(ValueError, match="found no genes"):
        read_gene_map(write(",SYMBOL\n1,TP53\n2,A1BG\n"))


MICE = '"1",2,"WT"\n"2",4,"WT"\n"3",1,"KO"\n"4",3,"KO"\n'


@pytest.mark.parametrize("corner", ['"",', "", "X,", "Unnamed: 0,"])
def test_row_numbers_do_not_name_the_samples(write, corner):
    path = write(f"{corner}sample,kind\n{MICE}")
    assert list(read_labels(path, sample_names="1234")) == ["KO", "WT"] * 2
    path = write(f"{corner}mouse,kind\n{MICE}")
    with pytest.warns(UserWarning, match="looked up in the column 'mouse', though"):
        assert list(read_labels(path, sample_names="1234")) == ["KO", "WT"] * 2


def test_row_numbers_name_the_samples_if_nothing_else_does(write):
    path = write(",age,group\n1,50,WT\n2,60,KO\n")
    assert list(read_labels(path, sample_names="21")) == ["KO", "WT"]
    path = write(",mouse,group\n" + MICE.replace(",4,", ",5,"))
    with pytest.warns(UserWarning, match="in the row numbers, though.*'mouse'"):
        read_labels(path, sample_names="1234")


@pytest.mark.parametrize(
    "text",
    [
        '"sample" "kind"\n"1" "b" "lung"\n"2" "a" "liver"\n',
        ",sample,kind\n0,b,lung\n1,a,liver\n",
    ],
)
def test_row_numbers_are_no_labels(write, text):
    assert list(read_labels(write(text), sample_names="ab")) == ["liver", "lung"]
