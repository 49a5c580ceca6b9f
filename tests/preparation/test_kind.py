"""The kind of real matrices, and of the forms in which people store them."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from sklearn_uff import detect_kind
from tests import judge, real_data

KIND_OF_SCALE = {"linear": "intensities", "ratio": "intensities"} | {
    "log": "logs",
    "standardised": "logs",
    "counts": "counts",
    "proportions": "proportions",
}


def per_million(X):
    return X / X.sum(axis=1, keepdims=True) * 1e6


def per_kilobase(X):
    return X / np.random.default_rng(0).lognormal(0.7, 0.7, X.shape[1])


def estimated(X):
    shares = np.random.default_rng(0).uniform(0.7, 1.5, X.shape)
    return (X * np.minimum(shares, 1)).round(3)


#: Each form, and its kind if that is not the kind of the counts themselves.
FORMS_OF_COUNTS = {
    "estimated": (estimated, None),
    "CPM": (per_million, None),
    "size factors": (lambda X: per_million(X) / 137, None),
    "FPKM": (lambda X: per_kilobase(per_million(X)).round(2), None),
    "TPM": (lambda X: per_million(per_kilobase(X)), None),
    "log counts": (lambda X: np.log2(X + 1), "logs"),
    "log CPM": (lambda X: np.log2(per_million(X) + 1), "logs"),
    "log per 10,000": (lambda X: np.log1p(per_million(X) / 100), "logs"),
    "log with negatives": (lambda X: np.log2(per_million(X) + 0.01), "logs"),
    "shares": (lambda X: per_million(X) / 1e6, "proportions"),
    "percentages": (lambda X: per_million(X) / 1e4, "proportions"),
}


@pytest.fixture(scope="module", params=["counts", "cells"])
def sequenced(request, data_folder):
    name = {"counts": "lin_tissues", "cells": "sc_rnamix_celseq2"}[request.param]
    return judge.load(name).X[:100, :6000], request.param


@pytest.mark.parametrize("name", real_data.SCALES)
def test_the_matrices(load_matrix, name):
    detected = detect_kind(load_matrix(name).X)
    assert detected.kind == KIND_OF_SCALE[real_data.SCALES[name]]
    assert not detected.unclear


@pytest.mark.parametrize(
    "name", sorted({*judge.BULK, *judge.CELLS} - {*real_data.SCALES})
)
def test_the_labelled_sets(data_folder, name):
    data = judge.load(name)
    expected = KIND_OF_SCALE[data.scale]
    detected = detect_kind(data.X)
    assert detected.kind == (
        "cells" if data.cells and expected == "counts" else expected
    )
    assert detected.unclear == (name == "sc_goolam")  # as deep as bulk samples


@pytest.mark.parametrize("form", FORMS_OF_COUNTS)
def test_forms_of_counts(sequenced, form):
    (X, kind), (convert, other_kind) = sequenced, FORMS_OF_COUNTS[form]
    assert detect_kind(convert(X).astype(np.float32)).kind == (other_kind or kind)


@pytest.mark.parametrize(
    ("name", "convert", "kind"),
    [
        ("diubi", np.nan_to_num, "intensities"),
        ("diubi", np.log10, "logs"),
        ("diubi", lambda X: np.nan_to_num(np.log2(X)), "logs"),
        ("alon_colon", np.round, "intensities"),
        ("alon_colon", lambda X: X - X.mean(axis=0), "logs"),
        ("golub72", lambda X: X.clip(0), "intensities"),
        ("golub72", lambda X: np.log10(X.clip(10)), "logs"),
        ("sorlie", np.exp2, "intensities"),
        ("christensen", lambda X: (100 * X).round(), "proportions"),
        ("christensen", lambda X: np.log2(X / (1 - X)), "logs"),
    ],
)
def test_forms_of_other_data(data_folder, name, convert, kind):
    assert detect_kind(convert(judge.load(name).X)).kind == kind


@pytest.mark.parametrize(
    ("X", "rival"),
    [
        (np.resize([0, 1, 2, 1], (5, 7)), "counts"),
        (np.geomspace(0.7, 1.4, 35).reshape(5, 7), "logs"),
        (np.resize([-300.5, 20, 280], (5, 7)), "intensities"),
        (np.resize([0, 0.2, 31.7, 950.1], (5, 7)), "intensities"),
        (np.full((2, 2), np.nan), "any kind"),
    ],
)
def test_an_unclear_kind_names_its_rival(X, rival):
    detected = detect_kind(X)
    assert detected.unclear
    assert rival in detected.reason
    assert "may be" in str(detected)


@pytest.mark.parametrize(
    "store",
    [sparse.csc_matrix, sparse.coo_array, pd.DataFrame, da.from_array, np.float32],
)
def test_storage_does_not_matter(store):
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.lognormal(-2, 2, 300), (150, 300))
    assert detect_kind(store(X)) == detect_kind(X)
    assert detect_kind(X).kind == "cells"


@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2),
        elements=st.sampled_from([0, 1, 2, 0.5, 100, np.nan]) | st.floats(),
    )
)
def test_any_table_gets_a_kind_that_its_steps_can_take(X):
    detected = detect_kind(X)
    assert detected.reason
    if (X[np.isfinite(X)] < 0).any():
        assert detected.kind in ("logs", "intensities")


@pytest.mark.parametrize("noise", [0, 0.3])
def test_copy_numbers_are_left_as_they_are_with_a_doubt(noise):
    rng = np.random.default_rng(0)
    copies = rng.choice([1, 2, 3, 4], (10, 200), p=[0.1, 0.75, 0.1, 0.05])
    kind, reason, unclear = detect_kind(abs(rng.normal(copies, noise)))
    assert (kind, unclear) == ("logs", True)
    assert "copy numbers" in reason
    assert detect_kind(rng.poisson(2, (10, 200))).kind == "counts"


@pytest.mark.parametrize("share", [0.01, 0.3])
@pytest.mark.parametrize("lowest", [50, 17_000])
def test_gaps_filled_with_one_do_not_make_counts(share, lowest):
    rng = np.random.default_rng(0)
    X = (lowest * (1 + rng.lognormal(3, 2, (6, 500)))).round()
    X[rng.random(X.shape) < share] = 1
    kind, reason, unclear = detect_kind(X)
    assert kind == "intensities"
    assert lowest < 100 or (not unclear and "1 standing for gaps" in reason)


def test_counts_plus_one_have_no_filler(sequenced):
    assert "standing for gaps" not in detect_kind(sequenced[0] + 1).reason
