"""The papers' figures, as scikit-learn displays. Drawing needs the ``app`` extra."""

from ._components import ComponentsDisplay
from ._curve import SelectionCurveDisplay
from ._heatmap import HeatmapDisplay
from ._outliers import OutlierDisplay
from ._projection import ProjectionDisplay
from ._scores import MomentsDisplay, ScoreDisplay
from ._stability import PerturbationDisplay, StabilityDisplay
from ._volcano import VolcanoDisplay

__all__ = [
    "ComponentsDisplay",
    "HeatmapDisplay",
    "MomentsDisplay",
    "OutlierDisplay",
    "PerturbationDisplay",
    "ProjectionDisplay",
    "ScoreDisplay",
    "SelectionCurveDisplay",
    "StabilityDisplay",
    "VolcanoDisplay",
]
