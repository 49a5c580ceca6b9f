"""The report's figures, as SVG."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import plot
from .._utils.optional import require
from ._result import Analysis

_HALF, _WIDE = (5.2, 3.5), (10.4, 6.6)
_STYLE = {
    "font.size": 10,
    # The browser sets the text, with its own fonts for other scripts.
    "svg.fonttype": "none",
    "svg.hashsalt": "sklearn-uff",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}


def draw_figures(run: Analysis) -> dict[str, str]:
    """Return each figure that applies as a data URL, by name."""
    style = require("matplotlib.style", "app")
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does")
        return {name: _render(name, draw) for name, draw in _drawings(run)}


def _render(name: str, draw: Callable[..., Any]) -> str:
    figure = require("matplotlib.figure", "app").Figure(
        _WIDE if name == "heatmap" else _HALF, dpi=72, layout="constrained"
    )
    draw(ax=figure.subplots(2 if name == "moments" else 1, sharex=True))
    # Laid out here, the figure is drawn once when it is saved, not twice.
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine(None)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", dpi=144, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()


def _drawings(run: Analysis) -> Iterator[tuple[str, Callable[..., Any]]]:
    selector, X, facts = run.selector, run.X, run.profile
    named = {"feature_names": run.dataset.feature_names[run.kept]}
    samples = {"sample_names": run.dataset.sample_names}

    def on(display: Any, *args: Any, **options: Any) -> Callable[..., Any]:
        return partial(display.from_estimator, *args, **options)

    yield "scores", on(plot.ScoreDisplay, selector, **named)
    yield "moments", on(plot.MomentsDisplay, selector, X)

    outliers = on(plot.OutlierDisplay, run.detector, **samples)

    def against(values: Any, xlabel: str, ax: Any) -> None:
        ax.update_datalim([(0, 0)], updatey=False)  # or tiny differences look large
        outliers(ax=ax, against=values, xlabel=xlabel)

    yield "outliers", outliers
    yield "totals", partial(against, facts.totals, "Sample's total")
    if facts.sample_missing.any():
        yield "gaps", partial(against, 100 * facts.sample_missing, "Missing values (%)")

    yield from _structure(run)

    if run.stability is not None:
        yield "stability", on(plot.StabilityDisplay, run.stability, **named)
        yield "loss", on(plot.PerturbationDisplay, run.stability)


def _structure(run: Analysis) -> Iterator[tuple[str, Callable[..., Any]]]:
    selector, X, labels = run.selector, run.X, run.dataset.labels
    clusters = (
        None if run.clusters is None else np.char.mod("Cluster %2d", run.clusters)
    )
    samples: dict[str, Any] = {
        "labels": clusters if labels is None else labels,
        "sample_names": run.dataset.sample_names,
    }
    available = min(selector.support_.sum(), X.shape[0] - 1)
    drawn: list[plot.ComponentsDisplay] = []

    def components(ax: Any) -> None:
        drawn.append(
            plot.ComponentsDisplay.from_estimator(selector, X, ax=ax, **samples)
        )

    def heatmap(ax: Any) -> None:
        names = run.dataset.feature_names[run.kept]
        display = plot.HeatmapDisplay.from_estimator(
            selector, X, feature_names=names, ax=ax, **samples
        )
        if len(display.values) <= 700:
            display.image_.set_interpolation("none")  # the browser enlarges it

    if available >= 2:
        yield "components", components
        if labels is not None and clusters is not None:
            drawn[0].labels = clusters
            yield "clusters", drawn[0].plot
        elif available >= 4:
            yield "next", partial(drawn[0].plot, components=(3, 4))
    yield "heatmap", heatmap
