import functools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import false_discovery_control, fisher_exact, hypergeom

from sklearn_uff import SAMSelector
from sklearn_uff.genesets import enrich
from sklearn_uff.genesets._hypergeometric import hypergeometric_tail
from tests.gene_sets_data import load_frame, read_with_goatools

SETS = {
    "late": list("EFGHIJ"),
    "early": list("ABCDZ"),
}
SETS |= {f"absent {number}": ["Y"] for number in range(8)}
BACKGROUND = [*"ABCDEFGHIJ", "unannotated"]


def test_by_hand():
    table = enrich(["C", "A", "B", "A", "unannotated"], BACKGROUND * 2, SETS)
    assert pd.DataFrame(table).to_dict("list") == {
        "id": ["early", "late"],
        "name": ["", ""],
        "size": [4, 6],
        "overlap": [3, 0],
        "fold_enrichment": [2.5, 0],
        "p_value": pytest.approx([1 / 30, 1]),
        "q_value": pytest.approx([1 / 15, 1]),
        "p_bonferroni": pytest.approx([1 / 15, 1]),
        "genes": [("A", "B", "C"), ()],
    }


def test_unannotated_genes_can_count():
    table = enrich(["A", "B", "unannotated"], BACKGROUND, SETS, annotated_only=False)
    assert_allclose(table["p_value"][0], hypergeom.sf(1, 11, 4, 3))


def test_a_few_sets_are_not_their_own_background():
    lone = {"early": list("ABCD")}
    table = enrich(list("ABC"), BACKGROUND, lone)
    assert_allclose(table["p_value"], hypergeom.sf(2, 11, 4, 3))
    assert enrich(list("ABC"), BACKGROUND, lone, annotated_only=True)["p_value"] == 1


def test_the_table_says_which_background_was_used():
    selected = ["A", "B", "unannotated"]
    many = enrich(selected, BACKGROUND, SETS)
    assert (many.annotated_only, many.n_background, many.n_selected) == (True, 10, 2)
    few = enrich(selected, BACKGROUND, {"early": list("ABCDZ")}, min_size=5)
    assert (few.annotated_only, few.n_background, few.n_selected) == (False, 11, 3)
    assert (few["id"].size, few.largest_size) == (0, 4)


def test_size_limits_narrow_the_family_of_tests():
    table = enrich(list("ABC"), BACKGROUND, SETS, max_size=4)
    assert_allclose(table["p_bonferroni"], [1 / 30])
    assert enrich(["A"], BACKGROUND, SETS, min_size=5)["id"].tolist() == ["late"]
    assert pd.DataFrame(enrich(["A"], BACKGROUND, SETS, min_size=50)).shape == (0, 9)


@pytest.mark.parametrize("selected", [[], ["unannotated"], BACKGROUND])
def test_selecting_nothing_or_everything_enriches_nothing(selected):
    assert_array_equal(enrich(selected, BACKGROUND, SETS)["p_value"], [1, 1])


@given(st.sampled_from([1, 7, 300, 30_000]), st.floats(0, 1), st.integers(0))
def test_tails_agree_with_scipy(n_total, share, seed):
    rng, n_drawn = np.random.default_rng(seed), round(share * n_total)
    sizes = np.tile((n_total * rng.random(10) ** 2).round().astype(int), 2)
    hits = rng.integers(
        np.maximum(0, sizes + n_drawn - n_total), np.minimum(sizes, n_drawn) + 1
    )
    hits[:10] = rng.hypergeometric(sizes[:10], n_total - sizes[:10], n_drawn)
    assert_allclose(
        hypergeometric_tail(hits, sizes, n_drawn, n_total),
        hypergeom.sf(hits - 1, n_total, sizes, n_drawn),
        rtol=1e-9,
        atol=1e-300,
    )


@pytest.mark.parametrize(
    ("selected", "background", "error", "message"),
    [
        (BACKGROUND, ["A"], ValueError, "10 of the 11 selected genes are not in"),
        (np.ones(11, bool), BACKGROUND, ValueError, "Pass names"),
        ("A", BACKGROUND, TypeError, "`selected` must be a list"),
        (["A"], pd.DataFrame({"gene": ["A"]}), TypeError, "`background` must be"),
        (["a"], list("abc"), ValueError, r"has \['a', 'b', 'c'\].*have \['A', .*case"),
        (["x0"], ["x0", "x1"], ValueError, "set_output"),
    ],
)
def test_bad_input_is_named(selected, background, error, message):
    with pytest.raises(error, match=message):
        enrich(selected, background, SETS)


def test_chance_matches_do_not_hide_another_species(go):
    mouse = [gene.capitalize() for gene in go.genes]
    with pytest.raises(ValueError, match=r"Only [1-9]\d* of the"):
        enrich(mouse[:100], mouse, go)


@pytest.fixture(scope="module")
def study(go):
    X, y = load_frame("leukemia48_symbols", log=True)
    sam = SAMSelector(fdr=0, random_state=0).fit(X, y)
    names = sam.get_feature_names_out(), sam.feature_names_in_
    return *({*genes} & {*go.genes} for genes in names), enrich(*names, go)


def test_all_of_go_agrees_with_scipy(go, study):
    selected, background, table = study
    assert [*table["genes"]] == [tuple(sorted(go[i] & selected)) for i in table["id"]]
    assert [*table["size"]] == [len(go[i] & background) for i in table["id"]]
    hits, sizes = table["overlap"][::10], table["size"][::10]
    expected = hypergeom.sf(hits - 1, len(background), sizes, len(selected))
    assert_allclose(table["p_value"][::10], expected, rtol=1e-9)
    assert_allclose(table["q_value"], false_discovery_control(table["p_value"]))


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # goatools leaves files open
def test_all_of_go_agrees_with_goatools(go, study):
    from goatools.go_enrichment import GOEnrichmentStudy

    selected, background, table = study
    dag, annotations = read_with_goatools()
    peer = GOEnrichmentStudy(
        background, annotations, dag, propagate_counts=False, log=None
    )
    # Its own test is two-sided, and ours is for enrichment alone.
    peer.pval_obj.calc_pvalue = functools.cache(
        lambda hits, drawn, size, total: fisher_exact(
            [[hits, drawn - hits], [size - hits, total - drawn - size + hits]],
            alternative="greater",
        )[1]
    )
    results = {result.GO: result for result in peer.run_study(selected, prt=None)}
    assert results.keys() == set(table["id"])
    rows = [results[term] for term in table["id"]]
    assert [tuple(sorted(row.study_items)) for row in rows] == [*table["genes"]]
    assert [row.pop_count for row in rows] == [*table["size"]]
    assert_allclose(table["p_value"], [row.p_uncorrected for row in rows], rtol=1e-9)
    assert_allclose(table["p_bonferroni"], [r.p_bonferroni for r in rows], rtol=1e-9)
