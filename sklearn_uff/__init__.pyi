from .cluster import QuantumClustering as QuantumClustering
from .genesets import FunctionalProfile as FunctionalProfile
from .impute import BPCAImputer as BPCAImputer
from .impute import FeatureKNNImputer as FeatureKNNImputer
from .impute import GrandMeanImputer as GrandMeanImputer
from .impute import LLSImputer as LLSImputer
from .impute import LowValueImputer as LowValueImputer
from .impute import WeightedAverageImputer as WeightedAverageImputer
from .impute import ZeroImputer as ZeroImputer
from .outliers import UDOOutlierDetector as UDOOutlierDetector
from .outliers import explain_outliers as explain_outliers
from .outliers import udo_scores as udo_scores
from .preprocessing import Log2Transformer as Log2Transformer
from .selection import MissingRateFilter as MissingRateFilter
from .selection import SAMSelector as SAMSelector
from .selection import UFFSelector as UFFSelector
from .selection import applicability as applicability
from .selection import svd_entropy as svd_entropy
from .selection import uff_scores as uff_scores
from .stability import ImputerSearch as ImputerSearch
from .stability import PerturbationStability as PerturbationStability

__version__: str
