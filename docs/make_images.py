"""Draw the manual's pictures: ``python docs/make_images.py [plots|pages]``.

The pictures of the report and the web page need Playwright, and Chromium on the PATH.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sklearn_uff import (
    PerturbationStability,
    QuantumClustering,
    SAMSelector,
    UDOOutlierDetector,
    UFFSelector,
    plot,
)
from sklearn_uff.datasets import load_srbct
from sklearn_uff.metrics import pair_jaccard_score

IMAGES = Path(__file__).parent / "images"
ONE, TWO = (6.0, 3.8), (11.0, 3.8)


def save(name: str, size: tuple[float, float], draw: Callable[[Figure], Any]) -> None:
    """Draw a figure and write it."""
    figure = Figure(size, dpi=125, layout="constrained")
    draw(figure)
    figure.savefig(IMAGES / f"{name}.png", pil_kwargs={"optimize": True})


def jaccard(X: np.ndarray, y: np.ndarray) -> float:
    """The papers' quality: how well Quantum Clustering finds the classes."""
    return pair_jaccard_score(y, QuantumClustering(n_components=5).fit_predict(X))


def plots() -> None:
    """Draw every display, from the SRBCT tumours."""
    srbct = load_srbct(as_frame=True)
    X, labels = srbct.data, srbct.target_names[srbct.target]
    selector = UFFSelector().fit(X)
    faulty = X.copy()
    faulty.iloc[20] /= 5
    faulty.iloc[55] = np.random.default_rng(0).permutation(X.iloc[55])
    detector = UDOOutlierDetector().fit(faulty)
    stable = PerturbationStability(n_repeats=10, quality_func=jaccard, random_state=0)
    stable.fit(X, labels)

    def scores(ax: Any) -> None:
        plot.ScoreDisplay.from_estimator(selector, ax=ax)

    def outliers(ax: Any) -> None:
        plot.OutlierDisplay.from_estimator(detector, sample_names=X.index, ax=ax)

    def heatmap(ax: Any, **options: Any) -> None:
        plot.HeatmapDisplay.from_estimator(selector, X, labels=labels, ax=ax, **options)

    def volcano(ax: Any) -> None:
        pair = np.isin(labels, ["EWS", "RMS"])
        sam = SAMSelector(random_state=0).fit(np.log2(X[pair]), labels[pair])
        plot.VolcanoDisplay.from_estimator(sam, ax=ax)

    def features(figure: Figure) -> None:
        left, right = figure.subfigures(1, 2)
        plot.MomentsDisplay.from_estimator(
            selector, X, ax=left.subplots(2, sharex=True)
        )
        plot.ProjectionDisplay.from_estimator(selector, X, ax=right.subplots())

    def stability(figure: Figure) -> None:
        left, right = figure.subplots(1, 2)
        plot.StabilityDisplay.from_estimator(stable, ax=left)
        plot.PerturbationDisplay.from_estimator(stable, ax=right)

    def quality(figure: Figure) -> None:
        left, right = figure.subplots(1, 2, width_ratios=[1.15, 1])
        plot.SelectionCurveDisplay.from_data(
            X, labels, quality_func=jaccard, random_state=0, ylabel="Jaccard", ax=left
        )
        plot.PerturbationDisplay.from_estimator(stable, measure="quality", ax=right)
        right.set_ylabel("Jaccard")

    def components(figure: Figure) -> None:
        for ax, pair in zip(figure.subplots(1, 2), [(1, 2), (3, 4)], strict=True):
            plot.ComponentsDisplay.from_estimator(
                selector, X, labels=labels, components=pair, ax=ax
            )

    def overview(figure: Figure) -> None:
        panels = figure.subfigures(1, 3, width_ratios=[1, 1.35, 1], wspace=0.03)
        scores(panels[0].subplots())
        heatmap(panels[1].subplots(), max_features=88)
        plot.PerturbationDisplay.from_estimator(stable, ax=panels[2].subplots())
        titles = [
            f"UFF keeps {selector.support_.sum()} of {X.shape[1]:,} genes",
            "Found without labels, they mark the tumour types",
            "The list survives lost data",
        ]
        for panel, title in zip(panels, titles, strict=True):
            panel.suptitle(title, fontweight="bold", fontsize=11)

    save("scores", ONE, lambda figure: scores(figure.subplots()))
    save("outliers", ONE, lambda figure: outliers(figure.subplots()))
    save("volcano", ONE, lambda figure: volcano(figure.subplots()))
    save("heatmap", (8.0, 6.4), lambda figure: heatmap(figure.subplots()))
    for draw in features, stability, quality, components:
        save(draw.__name__, TWO, draw)
    save("overview", (13.0, 4.2), overview)


def pages() -> None:
    """Photograph the tumours' report, and the web page on a server of our own."""
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "sklearn_uff.app"]
    serve = [*command, "serve", "--port", "0", "--no-browser"]
    offline = ["--disable-background-networking", "--disable-component-update"]
    with (
        TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=offline
            )
            table = Path(folder, "srbct.csv")
            load_srbct(as_frame=True).data.rename_axis("sample").to_csv(table)
            flags = ["--features", "columns", "--clusters", "auto", "-o", folder]
            subprocess.run([*command, "analyze", table, *flags], check=True)
            page = browser.new_page(viewport={"width": 1060, "height": 1005})
            page.goto(Path(folder, "report.html").as_uri())
            page.screenshot(path=IMAGES / "report.png")

            page.set_viewport_size({"width": 1400, "height": 980})
            page.goto(server.stdout.readline().split()[2])
            page.get_by_text("Upload a matrix").wait_for()
            page.click("#example")
            page.locator("#preview").get_by_text("83 samples").first.wait_for()
            page.click("#run")
            page.frame_locator("iframe").locator("#scores").wait_for(timeout=120_000)
            page.mouse.move(0, 0)
            page.wait_for_timeout(1500)  # for the progress bar to fade
            page.screenshot(path=IMAGES / "web-page.png")
        finally:
            server.terminate()
            server.communicate()  # it says goodbye


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    for part in sys.argv[1:] or ["plots", "pages"]:
        {"plots": plots, "pages": pages}[part]()
