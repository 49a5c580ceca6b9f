"""The steps that make samples comparable: filter, normalise, take logs, centre."""

from ._batch import BatchCenterer
from ._detection import DetectionFilter
from ._log import Log2Transformer
from ._normalizer import SampleNormalizer

__all__ = ["BatchCenterer", "DetectionFilter", "Log2Transformer", "SampleNormalizer"]
