"""Parquet files, zip archives, and the formats that are not read."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sklearn_uff.io import read_labels, read_matrix

FRAME = pd.DataFrame(
    {"symbol": ["TP53", None], "A": [1.5, np.nan], "B": pd.array([None, 4], "Int64")},
    index=["007", "NA"],
)


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.rename_axis("gene"), FRAME.reset_index(names="gene")]
)
def test_parquet(tmp_path, write, frame):
    path = tmp_path / "a.parquet"
    frame.to_parquet(path)
    matrix = read_matrix(path, features="rows")
    assert_array_equal(matrix.data, [[1.5, np.nan], [np.nan, 4]])
    assert list(matrix.feature_names) == ["007", "NA"]
    assert list(matrix.gene_symbols) == ["TP53", ""]
    assert list(read_labels(path, sample_names=["007"], column="symbol")) == ["TP53"]
    with pytest.raises(ValueError, match="cut short"):
        read_matrix(write(path.read_bytes()[:-20], "cut.parquet"))


@pytest.fixture
def archive(tmp_path):
    def archive(*names):
        with zipfile.ZipFile(tmp_path / "data.zip", "w") as file:
            for name in names:
                file.writestr(name, "id,A,B\nx,1,2\n")
        return tmp_path / "data.zip"

    return archive


def test_a_zip_archive_with_one_table(archive):
    path = archive("study/a.csv", "__MACOSX/study/._a.csv", "README.txt")
    matrix = read_matrix(path, features="rows")
    assert_array_equal(matrix.data, [[1], [2]])
    assert matrix.name == "data.zip"


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "holds no table"),
        (["a.csv", "b.csv"], "holds 'a.csv', 'b.csv'"),
        (["raw/matrix.mtx", "filtered/matrix.mtx"], "holds 'raw/matrix.mtx'"),
        (["a.rds"], "an RDS file"),
    ],
)
def test_other_zip_archives(archive, names, cause):
    with pytest.raises(ValueError, match=f"^data.zip: .*{cause}"):
        read_matrix(archive(*names))


UNREAD = {
    "a.rds": (gzip.compress(b"X\n\0\0\0\3"), "RDS"),
    "a.txt.gz": (gzip.compress(b"X\n\0\0\0\3"), "RDS"),
    "a.loom": (b"\x89HDF\r\n", "Loom"),
    "a.txt": (b"MTD\tmzTab-version\t1.0\n", "mzTab"),
    "a.pdf": (b"%PDF-1.7\n\xe2\xe3", "PDF"),
    "a.xls": (b"<html><table>", "HTML"),
    "a.tar.gz": (gzip.compress(bytes(257) + b"ustar\0"), "tar archive"),
    "a.tsv": (gzip.compress(b"id,A\n"), "Add .gz"),
    "a.csv": (b"PK\3\4\xff", "workbook"),
    "a.zip": (b"PK\3\4\xff", "cannot be unpacked"),
    "a.cel": (b"\x40\0\0\0\4\xff", "binary file"),
}


@pytest.mark.parametrize("read", [read_matrix, read_labels])
@pytest.mark.parametrize("name", UNREAD)
def test_a_format_that_is_not_read_is_named(write, name, read):
    content, what = UNREAD[name]
    with pytest.raises(ValueError, match=what) as error:
        read(write(content, name))
    assert "encoding" not in str(error.value)
