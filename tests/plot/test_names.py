from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_uff import plot
from sklearn_uff.plot._names import short_names

SAMPLES = [f"{group}_rep{i}" for group in ("WT", "KO") for i in range(1, 5)]
PATHS = [f"results/star/{name}.Aligned.sortedByCoord.out.bam" for name in SAMPLES]


def test_paths_keep_what_tells_them_apart():
    assert short_names(PATHS) == [f"…{name}…" for name in SAMPLES]
    assert short_names(PATHS, [3]) == ["…WT_rep4…"]


def test_names_with_nothing_in_common_keep_their_start():
    names = ["P12345;Q11111;Q22222;Q33333", "TP53", "O1;O2;" + "x" * 40]
    assert short_names(names)[:2] == ["P12345;Q11111;Q22222…", "TP53"]


def test_each_factor_of_a_design_survives():
    factors = ["Hepatocytes", "Fibroblasts"], ["dexamethasone", "vehicle"], "123"
    cases = list(product(*factors))
    texts = short_names(["/data/2026/{}_{}_{}.fastq.gz".format(*c) for c in cases])
    assert texts == ["…{}_{}_{}…".format(*case) for case in cases]


@given(
    st.lists(st.text("ab1_./ ", max_size=9), unique=True), st.text("ab/_", max_size=60)
)
def test_different_names_stay_different_and_short(middles, shared):
    texts = short_names([shared + middle + shared for middle in middles])
    assert len(set(texts)) == len(middles) or any(t.startswith(" _") for t in texts)
    assert all(len(text) <= 50 for text in texts)


@pytest.mark.parametrize("name", ["Heatmap", "Components"])
def test_displays_tell_paths_apart(name):
    X = np.random.default_rng(0).normal(size=(8, 3))
    if name == "Heatmap":
        ax = plot.HeatmapDisplay(values=X, sample_names=PATHS).plot().ax_
    else:
        ax = plot.ComponentsDisplay.from_data(X, sample_names=PATHS).ax_
    texts = {text.get_text().strip("…") for text in [*ax.texts, *ax.get_xticklabels()]}
    assert texts >= set(SAMPLES)
