import io
import subprocess
import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

from sklearn_uff import (
    ImputerSearch,
    PerturbationStability,
    SAMSelector,
    UDOOutlierDetector,
    UFFSelector,
    plot,
)
from sklearn_uff.datasets import make_expression
from sklearn_uff.plot._names import literal


@pytest.fixture(scope="module")
def fit():
    data = make_expression(12, 80, n_markers=4, n_outliers=1, random_state=0)
    X = pd.DataFrame(data.data, columns=[f"$g_{{{i}$" for i in range(80)])
    stable = PerturbationStability(
        rates=[0.2, 0.4],
        n_repeats=2,
        quality_func=lambda X, y: X.std(),
        random_state=0,
    )
    sam = SAMSelector(random_state=0).fit(X, np.where(data.target, "$\\a$", "_b"))
    return SimpleNamespace(
        sam=sam,
        X=X,
        labels=np.array(["$\\a$", "_b", "$^$"])[data.target],
        samples=[f"$\\s{i}$" for i in range(12)],
        selector=UFFSelector().fit(X),
        detector=UDOOutlierDetector().fit(X),
        stable=stable.fit(X),
    )


DRAWINGS = {
    "ScoreDisplay": lambda f: ((f.selector,), {}),
    "MomentsDisplay": lambda f: ((f.selector, f.X), {}),
    "ProjectionDisplay": lambda f: ((f.selector, f.X), {}),
    "OutlierDisplay": lambda f: ((f.detector,), {"sample_names": f.samples}),
    "StabilityDisplay": lambda f: ((f.stable,), {"max_features": 10}),
    "VolcanoDisplay": lambda f: ((f.sam,), {}),
    "PerturbationDisplay": lambda f: ((f.stable,), {}),
    "ComponentsDisplay": lambda f: (
        (f.selector, f.X),
        {"labels": f.labels, "sample_names": f.samples},
    ),
    "HeatmapDisplay": lambda f: (
        (f.selector, f.X),
        {"labels": f.labels, "sample_names": f.samples},
    ),
    "SelectionCurveDisplay": lambda f: (
        (f.X, f.labels),
        {"score_funcs": {"$^$": lambda X, y: X[0]}, "sizes": [3], "n_repeats": 1},
    ),
}


@pytest.mark.parametrize("name", plot.__all__)
def test_draws_names_with_dollar_signs_on_its_own_or_given_axes(fit, name):
    kind = getattr(plot, name)
    args, options = DRAWINGS[name](fit)
    make = getattr(kind, "from_estimator", None) or kind.from_data
    figure = Figure(dpi=30)
    ax = figure.subplots(2 if name == "MomentsDisplay" else 1)
    display = make(*args, ax=ax, **options)
    assert display.ax_ is ax
    assert display.figure_ is figure
    assert not plt.get_fignums()
    figure.savefig(io.BytesIO())  # where a formula would fail

    assert display.plot() is display
    assert display.figure_ is plt.gcf()


@settings(max_examples=15)
@given(st.text("$\\_^{ a\n", max_size=40))
def test_no_name_is_read_as_a_formula(name):
    text = Figure().text(0, 0, literal(name))
    assert text.get_window_extent().height < 20
    assert literal(name).count("$") == literal(name).count("\\$")


def test_score_curve_holds_each_score_at_its_rank(fit):
    selector = fit.selector
    display = plot.ScoreDisplay.from_estimator(selector)
    points = np.concatenate([line.get_xydata() for line in display.points_])
    assert_allclose(points[points[:, 0].argsort(), 1], np.sort(selector.scores_)[::-1])
    assert_array_equal(
        display.points_[0].get_ydata(), selector.scores_[selector.support_]
    )
    cuts = [cut.get_ydata()[0] for cut in display.cuts_]
    assert cuts == [selector.threshold_, selector.lower_threshold_]
    assert display.texts_[0].get_text() == literal(
        fit.X.columns[selector.scores_.argmax()]
    )


def test_a_name_is_nearest_to_its_own_point():
    degrees = np.array([1.0, 0.995, 0.99, 0.985, *np.zeros(96)])
    display = plot.OutlierDisplay(degrees=degrees, threshold=0.5).plot()
    dots = display.ax_.transData.transform(np.c_[np.arange(100), degrees])
    assert display.texts_
    for text in display.texts_:
        box = text.get_window_extent()
        gaps = np.linalg.norm(dots - dots.clip(box.min, box.max), axis=1)
        assert gaps.argmin() == int(text.get_text())


def test_second_cut_is_drawn_where_it_made_the_selection(load_matrix):
    selector = UFFSelector(n_neighbors=None).fit(load_matrix("pbmc68k_reduced").X)
    display = plot.ScoreDisplay.from_estimator(selector)
    assert display.cuts_[-1].get_ydata()[0] == selector.selection_threshold_
    assert display.points_[0].get_label() == "Selected (17)"


def test_scores_of_another_selector(fit):
    display = plot.ScoreDisplay.from_estimator(SelectKBest(k=5).fit(fit.X, fit.labels))
    assert display.points_[0].get_label() == "Selected (5)"
    assert not display.cuts_


@pytest.mark.parametrize(("value", "factor"), [(3e-5, "10⁻⁵"), (3e7, "10⁷"), (3, "")])
def test_axis_states_its_factor(value, factor):
    ax = plot.OutlierDisplay(degrees=np.array([0.0, value]), threshold=0).plot().ax_
    ax.figure.draw_without_rendering()
    assert ax.yaxis.get_offset_text().get_text()[1:] == factor


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.csc_matrix])
def test_values_match_their_definitions(fit, container):
    X, selector = fit.X.to_numpy(), fit.selector
    given = container(X)

    moments = plot.MomentsDisplay.from_estimator(selector, given)
    assert_allclose([moments.means, moments.variances], [X.mean(0), X.var(0)])

    features = [3, fit.X.columns[7]]
    shown = plot.ProjectionDisplay.from_estimator(selector, given, features=features)
    _, s, Vt = np.linalg.svd(X, full_matrices=False)
    expected = (s * Vt.T / np.linalg.norm(X, axis=0)[:, None])[[3, 7]]
    assert_allclose(abs(shown.projections), abs(expected), atol=1e-8)

    samples = plot.ComponentsDisplay.from_estimator(selector, given, components=(2, 3))
    expected = PCA(3).fit_transform(X[:, selector.support_])[:, 1:]
    assert_allclose(abs(samples.points_[0].get_xydata()), abs(expected), atol=1e-8)

    heatmap = plot.HeatmapDisplay.from_estimator(selector, given, max_features=3)
    assert_array_equal(heatmap.values, X[:, selector.ranks_.argsort()[:3]])


def test_flagged_points_are_the_detectors_outliers(fit):
    flagged = np.flatnonzero(UDOOutlierDetector().fit_predict(fit.X) == -1)
    display = plot.OutlierDisplay.from_estimator(fit.detector)
    assert_array_equal(display.points_[0].get_xdata(), flagged)
    totals = fit.X.sum(axis=1)
    assert_array_equal(
        display.plot(against=totals).points_[0].get_xdata(), totals[flagged]
    )


def test_heatmap_keeps_names_and_classes_with_their_cells():
    values = np.array([[9, 0, 5], [0, 8, 5], [8, 1, 5], [1, 9, 5.0]])
    display = plot.HeatmapDisplay(
        values=values,
        feature_names=list("xyz"),
        sample_names=list("abcd"),
        labels=[0, 1, 0, 1],
    ).plot()
    columns = [tick.get_text() for tick in display.ax_.get_xticklabels()]
    rows = [tick.get_text() for tick in display.ax_.get_yticklabels()]
    image = pd.DataFrame(display.image_.get_array().data, rows, columns)
    assert set(columns[:2]) in ({"a", "c"}, {"b", "d"})
    assert (image.loc["x"].idxmax(), image.loc["y"].idxmax()) == ("a", "d")
    assert not image.loc["z"].any()
    strip = display.ax_.child_axes[-1].images[0].get_array()[0].tolist()
    assert strip[0] == strip[1] != strip[2] == strip[3]


def test_heatmap_of_one_feature_and_many_equal_samples():
    values = np.zeros((1500, 1))
    values[7] = 1
    display = plot.HeatmapDisplay(values=values).plot()
    assert 7 in display.sample_order_[[0, -1]]


def test_rare_classes_are_pooled():
    X = np.random.default_rng(0).normal(size=(30, 3))
    display = plot.ComponentsDisplay.from_data(X, labels=np.arange(30) % 15)
    assert display.points_[-1].get_label() == "other"
    assert sum(len(line.get_xdata()) for line in display.points_) == 30


def test_stability_is_drawn_in_rank_order(fit):
    display = plot.StabilityDisplay.from_estimator(fit.stable, max_features=80)
    points = np.concatenate([line.get_xydata() for line in display.points_])
    assert_array_equal(
        points[points[:, 0].argsort(), 1], np.sort(fit.stable.stability_scores_)[::-1]
    )


@pytest.mark.parametrize(
    ("measure", "column", "n_lines"),
    [
        ("similarity", "mean_similarity", 4),
        ("quality", "mean_quality_selected", 8),
        ("nogueira", "nogueira", 4),
        ("nrmse", "mean_nrmse", 3),
    ],
)
def test_loss_curves(fit, measure, column, n_lines):
    results = fit.stable.results_
    display = plot.PerturbationDisplay.from_estimator(fit.stable, measure=measure)
    curves = {line.get_label(): line.get_xydata() for line in display.lines_}
    expected = results[column][results["imputer"] == "knn"]
    assert len(display.lines_) == n_lines
    assert_allclose(curves["Values hidden, knn"], np.c_[[20, 40], expected])


def test_loss_curves_of_an_imputer_search(fit):
    search = ImputerSearch(n_repeats=2, random_state=0).fit(fit.X)
    display = plot.PerturbationDisplay.from_estimator(search)
    assert len(display.lines_) == len(set(search.results_["imputer"]))
    with pytest.raises(ValueError, match="needs a `quality_func`"):
        display.plot(measure="quality")


def test_mistakes_are_named(fit):
    selector, X = fit.selector, fit.X
    with pytest.raises(NotFittedError):
        plot.ScoreDisplay.from_estimator(UFFSelector())
    with pytest.raises(TypeError, match="From a Pipeline, pass that step"):
        plot.ScoreDisplay.from_estimator(make_pipeline(selector))
    with pytest.raises(ValueError, match=r"X has 12 features, but .* 80"):
        plot.HeatmapDisplay.from_estimator(selector, X.T)
    with pytest.raises(ValueError, match="`labels` must hold 12 values"):
        plot.ComponentsDisplay.from_data(X, labels=[1, 2])
    with pytest.raises(ValueError, match=r"`components` must be .* <= 12"):
        plot.ComponentsDisplay.from_data(X, components=(1, 13))
    with pytest.raises(ValueError, match="No feature is named 'TP53'"):
        plot.ProjectionDisplay.from_estimator(selector, X, features="TP53")
    with pytest.raises(ValueError, match="two axes"):
        plot.MomentsDisplay.from_estimator(selector, X, ax=Figure().subplots())


@pytest.mark.parametrize("container", [np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("factor", "words"),
    [(1e200, r"reach 1e\+201"), (1e-200, "reach 1e-199"), (np.nan, "after imputing")],
)
def test_values_without_a_variance_are_refused(fit, container, factor, words):
    for name in "Moments", "Projection", "Components", "Heatmap":
        display = getattr(plot, f"{name}Display")
        with pytest.raises(ValueError, match=words):
            display.from_estimator(fit.selector, container(fit.X.to_numpy() * factor))


def test_matplotlib_is_needed_only_to_draw():
    code = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "import numpy; from sklearn_uff.plot import OutlierDisplay\n"
        "OutlierDisplay(degrees=numpy.ones(3), threshold=0).plot()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.endswith('pip install "sklearn-uff[app]"\n')


def test_outliers_are_coloured_by_reason_and_a_dead_one_leaves_room():
    X = make_expression(30, 80, n_outliers=1, random_state=0).data
    X[2], X[5] = 0, X[5] - 3
    detector = UDOOutlierDetector().fit(X)
    display = plot.OutlierDisplay.from_estimator(detector)
    rows = {line.get_label(): line.get_xdata().tolist() for line in display.points_}
    assert (rows["Dead (1)"], rows["Dim (1)"]) == ([2], [5])
    assert_array_equal(display.degrees > display.threshold, detector.reasons_ != "")
    assert display.ax_.get_ylim()[1] < 6 * display.threshold


def test_the_papers_rule_is_drawn_on_the_degrees(fit):
    detector = UDOOutlierDetector(n_std=1).fit(fit.X)
    display = plot.OutlierDisplay.from_estimator(detector)
    assert_array_equal(display.degrees, detector.outlier_degree_)
    assert display.cut_.get_ydata()[0] == detector.threshold_


def test_features_that_do_not_replicate_are_set_apart():
    X = np.random.default_rng(0).normal(size=(12, 80))
    stable = PerturbationStability(
        perturbations="samples", rates=[0.1], n_splits=5, random_state=0
    )
    with pytest.warns(UserWarning, match="replicat|stab"):
        stable.fit(X)
    display = plot.StabilityDisplay.from_estimator(stable, max_features=80)
    counts = {line.get_label(): line.get_xdata().size for line in display.points_}
    frequent = np.count_nonzero(stable.stability_scores_ >= 0.8)
    assert counts["Does not replicate"] == frequent - stable.stable_.sum() > 0


@pytest.mark.parametrize("height", ["statistic", "q_value"])
def test_volcano_puts_each_call_on_its_classs_side(height):
    X = np.random.default_rng(1).normal(size=(20, 200))
    X[10:, :20] += 4
    X[:10, 20:30] += 4
    sam = SAMSelector(random_state=0).fit(X, np.repeat(["a", "b"], 10))
    display = plot.VolcanoDisplay.from_estimator(sam, height=height)
    differences = X[10:].mean(axis=0) - X[:10].mean(axis=0)
    heights = (
        abs(sam.statistics_) if height == "statistic" else -np.log10(sam.q_values_)
    )
    for line, name, side in zip(display.points_, "ab", [-1, 1], strict=False):
        called = sam.significant_ & (side * differences > 0)
        assert line.get_label() == f"Higher in {name} ({called.sum()})"
        assert_allclose(line.get_xydata(), np.c_[differences, heights][called])

    three = sam.fit(X, np.arange(20) // 7)
    assert len(plot.VolcanoDisplay.from_estimator(three).points_) == 2
