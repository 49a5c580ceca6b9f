import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sklearn_uff.datasets import load_srbct, make_expression


def test_srbct_agrees_with_an_independent_copy(load_matrix):
    ours, other = load_srbct(), load_matrix("srbct")
    same = cdist(ours.data, other.X).argmin(axis=1)
    assert np.sum(np.abs(ours.data - other.X[same]) > 1e-6) == 2
    np.testing.assert_array_equal(ours.target_names[ours.target], other.y[same])


def test_srbct_as_a_frame():
    X, y = load_srbct(return_X_y=True, as_frame=True)
    assert X.shape == (83, 2308)
    assert X.columns[508] == "gene508"
    assert y.value_counts().sort_index().tolist() == [11, 29, 18, 25]


def test_make_expression_plants_what_it_says():
    data = make_expression(90, 200, n_outliers=2, missing_rate=0.1, random_state=0)
    gaps = np.isnan(data.data)
    assert gaps.sum() == 1800
    np.testing.assert_array_equal(data.data[~gaps], data.complete[~gaps])
    for marker, label in zip(data.markers, data.marker_classes, strict=True):
        values, inside = data.complete[:, marker], data.target == label
        assert values[inside].mean() - values[~inside].mean() == pytest.approx(
            3, abs=0.5
        )
    again = make_expression(90, 200, n_outliers=2, missing_rate=0.1, random_state=0)
    np.testing.assert_array_equal(again.data, data.data)


def test_too_many_markers():
    with pytest.raises(ValueError, match=r"`n_markers` must.*<= 6"):
        make_expression(10, 20)
