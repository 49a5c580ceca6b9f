import numpy as np
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn.feature_selection import f_classif
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid

from sklearn_uff.datasets import make_expression
from sklearn_uff.metrics import selection_curve


def column_means(X, y):
    return np.ravel(X.mean(axis=0))


def total(X, y):
    return X.sum()


def accuracy(X, y):
    return cross_val_score(NearestCentroid(), X, y, cv=2).mean()


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array])
def test_table_worked_by_hand(convert):
    X = convert([[1.0, 4, 2, 3], [1, 4, 2, 3]])
    curve = selection_curve(
        X, None, {"mean": column_means}, sizes=[0.5, 1, 9], quality_func=total
    )
    assert curve["scorer"].tolist() == ["mean"] * 3 + ["random"] * 3 + ["all"]
    assert curve["n_features"].tolist() == [1, 2, 4, 1, 2, 4, 4]
    assert curve["mean_quality"][[0, 1, 2, 5, 6]].tolist() == [8, 14, 20, 20, 20]
    assert not curve["std_quality"][:3].any()


def test_markers_beat_random_features_for_any_n_jobs():
    data = make_expression(30, 300, random_state=0)
    options = {"sizes": [15], "n_repeats": 3, "random_state": 0}
    curve = selection_curve(data.data, data.target, **options)
    uff, _, random, _ = curve["mean_quality"]
    assert uff > 0.9 > 0.6 > random
    with parallel_config(backend="threading"):
        again = selection_curve(data.data, data.target, n_jobs=2, **options)
    np.testing.assert_equal(again, curve)


def test_supervised_scores_of_shuffled_labels_are_at_chance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 2000)), rng.permutation(80) % 2
    assert accuracy(X[:, np.argsort(-f_classif(X, y)[0])[:20]], y) > 0.8  # the leak
    curve = selection_curve(
        X, y, {"f": f_classif}, sizes=[20], quality_func=accuracy, random_state=0
    )
    np.testing.assert_allclose(curve["mean_quality"], 0.5, atol=0.1)


def test_a_group_is_on_one_side_of_the_split():
    groups = np.arange(24) // 2
    X, y = np.tile(groups[:, None], 3).astype(float), groups % 2
    seen, judged = [], []

    def score(X, y):  # it uses the labels
        seen.append(set(X[:, 0]))
        return np.arange(3.0) * (1 if (y == X[:, 0] % 2).all() else -1)

    def quality(X, y):
        judged.append(set(X[:, 0]))
        return 0

    selection_curve(
        X, y, {"s": score}, groups=groups, quality_func=quality, n_repeats=1
    )
    assert len(seen[-1]) == 6
    assert all(rows == set(range(12)) - seen[-1] for rows in judged)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": None}, "Pass the classes"),
        ({"y": [0.1, 0.2, 0.3, 0.4]}, "Pass the classes"),
        ({"y": ["a", "a", "b", None]}, "`y` has missing values"),
        ({"quality_func": "accuracy"}, "`quality_func` must be"),
        ({"groups": np.eye(4)}, "`groups` must be 1-D"),
        ({"y": [0, 1]}, "`y` must have one entry"),
        ({"sizes": []}, "`sizes` must be"),
        ({"sizes": [0]}, "`sizes` must be"),
        ({"score_funcs": [f_classif]}, "dict of functions"),
        ({"score_funcs": {"random": f_classif}}, "none named"),
        ({"score_funcs": {"total": total}}, "one score for each"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        selection_curve(np.eye(4), **{"y": [0, 0, 1, 1], **options})
