import copy
import gzip
import pickle

import numpy as np
import pytest
from sklearn.base import clone

from sklearn_uff.genesets import FunctionalProfile, GeneSets

TERMS = {
    "root": [],
    "middle": ["is_a: GO:root ! the root", "alt_id: GO:alias"],
    "leaf": ['is_a: GO:middle {source="x"} ! the middle', 'def: "A leaf." []'],
    "part": ["relationship: part_of GO:leaf", "is_a: GO:not_in_the_file"],
    "regulator": ["relationship: regulates GO:leaf", "relationship: has_part GO:part"],
    "unused": ["is_a: GO:root"],
    "old": ["is_obsolete: true", "replaced_by: GO:older"],
    "older": ["is_obsolete: true", "replaced_by: GO:leaf"],
    "retired": ["is_obsolete: true", "consider: GO:leaf"],
    "binding": ["relationship: part_of GO:root"],
}
ROWS = [
    ("A", "involved_in", "leaf", "IDA", "P"),
    ("NA", "", "part", "IEA", "P"),
    ("C", "", "regulator", "IDA", "P"),
    ("D", "NOT|involved_in", "leaf", "IDA", "P"),
    ("E", "", "alias", "IDA", "P"),
    ("F", "", "old", "IDA", "P"),
    ("G", "enables", "binding", "IDA", "F"),
]
OBO = "format-version: 1.2\n\n[Typedef]\nid: part_of\nname: part of\n" + "".join(
    f"\n[Term]\nid: GO:{term}\nname: the {term}\nnamespace: "
    + ("molecular_function\n" if term == "binding" else "biological_process\n")
    + "".join(f"{line}\n" for line in lines)
    for term, lines in TERMS.items()
)
PROCESSES = {
    "GO:root": {"A", "NA", "E", "F"},
    "GO:middle": {"A", "NA", "E", "F"},
    "GO:leaf": {"A", "NA", "F"},
    "GO:part": {"NA"},
    "GO:regulator": {"C"},
}
GMT = "one\tFirst set\tA\tB\ntwo\thttp://example.org/two\tB\tNA\tB\n"

SAVINGS = {
    "as it is": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "no blank lines": lambda text: text.replace("\n\n", "\n").rstrip("\n"),
    "padded": lambda text: text.replace("\t", " \t ").replace("\n", "\t\t\n"),
}


def gaf(rows):
    return "!gaf-version: 2.2\n" + "".join(
        f"DB\tP{gene}\t{gene}\t{how}\tGO:{term}\tREF:1\t{code}\t\t{aspect}\t\t\tprotein\n"
        for gene, how, term, code, aspect in rows
    )


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        data = text.encode() if isinstance(text, str) else text
        path = tmp_path / name
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


@pytest.fixture
def read_go(write):
    def read_go(rows=ROWS, obo=OBO, **options):
        return GeneSets.from_go(write("o", obo), write("a", gaf(rows)), **options)

    return read_go


def test_it_is_a_mapping_of_text():
    sets = GeneSets({"a": np.array([7, 8, 8]), 2: {"8"}, "none": []}, names={2: "Two"})
    assert dict(sets) == {"a": {"7", "8"}, "2": {"8"}, "none": set()}
    assert sets.genes == ("7", "8")
    assert GeneSets(sets).names == {"a": "", "2": "Two", "none": ""}
    assert "b" not in sets


def test_it_cannot_be_changed_and_is_never_copied():
    source = {"a": ["A"]}
    sets = GeneSets(source)
    source["a"].append("B")
    assert sets["a"] == {"A"}
    with pytest.raises(TypeError):
        sets["b"] = ["B"]
    with pytest.raises(TypeError):
        sets.names["a"] = "b"
    with pytest.raises(AttributeError):
        sets.names = {}
    assert copy.deepcopy(sets) is clone(FunctionalProfile(sets)).gene_sets is sets


def test_a_pickle_keeps_everything_and_does_not_change_with_use(read_go):
    sets = read_go()
    before = pickle.dumps(sets)
    restored = pickle.loads(before)
    assert restored == sets
    assert restored.names == sets.names
    assert restored.descendants("GO:middle") == {"GO:leaf", "GO:part"}
    assert GeneSets(sets).descendants("GO:middle") == {"GO:leaf", "GO:part"}
    assert pickle.dumps(sets) == before


@pytest.mark.parametrize(
    ("mapping", "error", "message"),
    [
        ("sets.gmt", TypeError, "from_gmt"),
        ({"a": "TP53"}, TypeError, "Set 'a' must be a list"),
        ({}, ValueError, "At least one"),
        ({1: ["A"], "1": ["B"]}, ValueError, "differ as text"),
    ],
)
def test_bad_mappings(mapping, error, message):
    with pytest.raises(error, match=message):
        GeneSets(mapping)


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_files_as_people_save_them(saving, suffix, write):
    obo, annotations, gmt = (
        write(name + suffix, SAVINGS[saving](text))
        for name, text in {"o": OBO, "a": gaf(ROWS), "g": GMT}.items()
    )
    processes = GeneSets.from_go(obo, annotations)
    assert processes == PROCESSES
    assert processes.names["GO:leaf"] == "the leaf"
    sets = GeneSets.from_gmt(str(gmt))
    assert sets == {"one": {"A", "B"}, "two": {"B", "NA"}}
    assert sets.names == {"one": "First set", "two": ""}


def test_gmt_with_weights(write):
    sets = GeneSets.from_gmt(write("g", "one\t\tA,1.0\t2,3-DPG\tB,0.25\r\n"))
    assert sets == {"one": {"A", "B", "2,3-DPG"}}


def test_gmt_without_descriptions(write):
    with pytest.warns(UserWarning, match="second column .* holds genes"):
        GeneSets.from_gmt(write("g", "one\tA\tB\tC\ntwo\tB\tA\n"))


def test_gmt_from_a_spreadsheet(write):
    sets = GeneSets.from_gmt(write("g", 'Title\t\t\n\t\t\n"a, b"\tna\tA\t\n'))
    assert sets == {"a, b": {"A"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("one,na,A,B\n", "line 1 .* separated by tabs"),
        (GMT + "one\tna\tC\n", "line 3 repeats the id 'one'"),
        (GMT.encode("utf-16"), "UTF-8"),
        (gzip.compress(GMT.encode()), r"ends in \.gz"),
        ("", "no gene sets"),
        ("one\ttwo\tthree\nna\tna\tna\nA\tB\tC\n", "GMX"),
    ],
    # Gzip's bytes hold the time, and every test worker must find the same names.
    ids=["commas", "repeated id", "utf-16", "gzip", "empty", "gmx"],
)
def test_bad_gmt(content, message, write):
    with pytest.raises(ValueError, match=message):
        GeneSets.from_gmt(write("g", content))


def test_namespaces(read_go):
    assert read_go(namespace="molecular_function") == {"GO:binding": {"G"}}
    assert read_go(namespace=None) == {**PROCESSES, "GO:binding": {"G"}}
    with pytest.raises(ValueError, match=r"'BP'\. Choose from \['biological_process'"):
        read_go(namespace="BP")


@pytest.mark.parametrize("codes", ["IEA", ["iea", "ND"], "ND, IEA"])
def test_evidence_codes_are_excluded(codes, read_go):
    assert read_go(exclude_evidence=codes).genes == ("A", "C", "E", "F")


def test_a_term_without_a_namespace_takes_the_default(read_go):
    obo = OBO.replace("namespace: biological_process\n", "")
    assert read_go(obo="default-namespace: biological_process\n" + obo) == PROCESSES


def test_accessions(read_go):
    assert read_go(gene_id="accession")["GO:part"] == {"PNA"}


def test_unknown_and_retired_terms_are_counted(read_go):
    lost = [("X", "", "retired", "IDA", "P"), ("Y", "", "new", "IDA", "P")]
    other_namespace = ("Z", "", "organelle", "IDA", "C")
    with pytest.warns(UserWarning, match=r"2 annotation\(s\) to 2 term.*GO:new"):
        assert read_go([*ROWS, *lost, other_namespace]) == PROCESSES
    with pytest.raises(ValueError, match="No annotation is left"):
        read_go(lost)


def test_the_wrong_file_is_named(write, read_go):
    obo, annotations = write("go.obo", OBO), write("go.gaf", gaf(ROWS))
    with pytest.raises(ValueError, match=r"go\.obo: line 1 is not in GAF format"):
        GeneSets.from_go(annotations, obo)
    with pytest.raises(ValueError, match=r"go\.gaf: this is not in OBO format"):
        GeneSets.from_go(annotations, annotations)
    with pytest.raises(ValueError, match="lacks its id"):
        read_go(obo=OBO + "\n[Term]\nname: nameless\n")


def test_untouched_files(data_folder):
    folder = data_folder / "genesets"
    hallmarks = GeneSets.from_gmt(folder / "h.all.v7.0.symbols.gmt")
    assert len(hallmarks) == 50
    assert len(hallmarks["HALLMARK_HYPOXIA"]) == 200
    files = folder / "goslim_generic.obo", folder / "goa_yeast.gaf"
    with pytest.warns(UserWarning, match="Left out"):
        slim = GeneSets.from_go(*files, namespace="cellular_component")
    assert "IRC2" in slim["GO:0005575"]
    assert "GO:0008150" not in slim


def test_a_real_hierarchy(data_folder, write):
    annotations = write("a", gaf([("A", "", "0003304", "IMP", "P")]))
    sets = GeneSets.from_go(data_folder / "genesets" / "heartjogging.obo", annotations)
    assert sets.names["GO:0003146"] == "heart jogging"
    assert sets.descendants("GO:0003146") == {"GO:0003304"}
    assert sets.descendants("GO:0008150") == sets.keys() - {"GO:0008150"}


def test_missing_entries_are_no_genes():
    padded = {"fly": ["nan", "wg", None, np.nan, ""]}  # nanchung is a gene
    assert GeneSets(padded).genes == ("nan", "wg")
