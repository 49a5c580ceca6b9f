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
from ._result import Result
from ._tables import readable_names

_HALF, _WIDE = (5.2, 3.5), (10.4, 6.6)
_STYLE = {
    "font.size": 10,
    # The browser sets the text, with its own fonts for other scripts.
    "svg.fonttype": "none",
    "svg.hashsalt": "sklearn-uff",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}


def draw_figures(result: Result) -> dict[str, str]:
    """Return each figure that applies as a data URL, by name."""
    style = require("matplotlib.style", "app")
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does")
        return {name: _render(name, draw) for name, draw in _drawings(result)}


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


def _drawings(result: Result) -> Iterator[tuple[str, Callable[..., Any]]]:
    names = readable_names(result)
    yield "scores", _on(plot.ScoreDisplay, result.selector, feature_names=names)
    yield "moments", _on(plot.MomentsDisplay, result.selector, result.X)
    yield from _outliers(result)
    yield from _structure(result, names)
    if result.sam is not None:
        yield "volcano", _on(plot.VolcanoDisplay, result.sam, feature_names=names)
    if (stability := result.stability) is not None:
        yield "stability", _on(plot.StabilityDisplay, stability, feature_names=names)
        yield "loss", _on(plot.PerturbationDisplay, stability)


def _on(display: Any, *args: Any, **options: Any) -> Callable[..., Any]:
    return partial(display.from_estimator, *args, **options)


def _outliers(result: Result) -> Iterator[tuple[str, Callable[..., Any]]]:
    profile = result.profile
    outliers = _on(
        plot.OutlierDisplay,
        result.detector,
        sample_names=result.dataset.sample_names,
        reasons=[reasons.partition(",")[0] for reasons in result.reasons],
    )

    def against(values: Any, xlabel: str, span: tuple[float, float], ax: Any) -> None:
        # Without a least span, tiny differences would look large.
        ax.update_datalim(np.column_stack([span, span]), updatey=False)
        outliers(ax=ax, against=values, xlabel=xlabel)

    yield "outliers", outliers
    xlabel = "Level as read (log2 of its ratio to the median)"
    yield "levels", partial(against, profile.levels, xlabel, (-1, 1))
    if profile.sample_missing.any():
        percent = 100 * profile.sample_missing
        yield "gaps", partial(against, percent, "Missing values (%)", (0, 20))


def _structure(result: Result, names: Any) -> Iterator[tuple[str, Callable[..., Any]]]:
    selector, X, dataset = result.selector, result.X, result.dataset
    clusters = np.char.mod("Cluster %2d", result.clusters) if result.markers else None
    samples: dict[str, Any] = {
        "labels": clusters if dataset.labels is None else dataset.labels,
        "sample_names": dataset.sample_names,
    }
    available = min(selector.support_.sum(), X.shape[0] - 1)
    drawn: list[plot.ComponentsDisplay] = []

    def components(ax: Any) -> None:
        drawn.append(
            plot.ComponentsDisplay.from_estimator(selector, X, ax=ax, **samples)
        )

    def heatmap(ax: Any) -> None:
        display = plot.HeatmapDisplay.from_estimator(
            selector, X, feature_names=names, ax=ax, **samples
        )
        if len(display.values) <= 700:
            display.image_.set_interpolation("none")  # the browser enlarges it

    if available >= 2:
        yield "components", components
        if dataset.labels is not None and clusters is not None:
            drawn[0].labels = clusters
            yield "clusters", drawn[0].plot
        elif available >= 4:
            yield "next", partial(drawn[0].plot, components=(3, 4))
    yield "heatmap", heatmap
