"""Store fitted estimators, and what they answer, for later releases to open.

Run ``python tests/stored/write.py tests/stored/format_N.pickle.gz`` with the release
installed beside the oldest supported libraries, whose pickles the newer ones open too.
"""

import gzip
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np

METHODS = ["transform", "predict", "score_samples", "decision_function"]
GENES = [f"g{index}" for index in range(60)]


def data(seed, gaps):
    """Two classes around zero, where the defaults have changed most."""
    rng = np.random.default_rng(seed)
    y = np.arange(20) % 2
    X = rng.normal(size=(20, 2)) @ np.random.default_rng(9).normal(size=(2, 60))
    X += rng.normal(size=X.shape)
    X[y == 1, :10] += 4
    if gaps:
        X[rng.random(X.shape) < 0.05] = np.nan
    return X, y


def answers(estimator, X):
    """What each method of a fitted estimator returns for X."""
    methods = [name for name in METHODS if hasattr(estimator, name)]
    return {name: getattr(estimator, name)(X) for name in methods}


def cases():
    """Yield an estimator, and whether its data has gaps."""
    import sklearn_uff as uff

    sets = uff.genesets.GeneSets({"first": GENES[:10], "rest": GENES[10:]})
    quick = {"rates": [0.1], "n_repeats": 3, "random_state": 0}
    yield uff.UFFSelector(), False
    yield uff.UFFSelector(5, strategy="backward", step=10, n_components=4), False
    yield uff.SAMSelector(random_state=0), False
    yield uff.UDOOutlierDetector(), False
    yield uff.UDOOutlierDetector(novelty=True), False
    yield uff.UDOOutlierDetector(novelty=True, contamination=0.1, n_components=3), False
    yield uff.QuantumClustering(), False
    yield uff.FunctionalProfile(sets, feature_to_gene=GENES), False
    yield uff.PerturbationStability(**quick), False
    yield uff.PerturbationStability(uff.UFFSelector(8), **quick), True
    yield uff.ImputerSearch(**quick), True
    yield uff.Log2Transformer(floor=0.5), True
    yield uff.MissingRateFilter(), True
    yield uff.ZeroImputer(), True
    yield uff.GrandMeanImputer(), True
    yield uff.WeightedAverageImputer(), True
    yield uff.LowValueImputer(), True
    yield uff.FeatureKNNImputer(), True
    yield uff.FeatureKNNImputer(3, weights="distance"), True
    yield uff.LLSImputer(), True
    yield uff.BPCAImputer(), True


def record(estimator, gaps):
    estimator.fit(*data(0, gaps))
    state = {
        name: value
        for name, value in vars(estimator).items()
        if name.endswith("_") and isinstance(value, np.ndarray | float | int)
    }
    return {
        "name": type(estimator).__name__,
        "pickle": pickle.dumps(estimator, protocol=4),
        "gaps": gaps,
        "state": state,
        "answers": answers(estimator, data(1, gaps)[0]),
    }


if __name__ == "__main__":
    import sklearn_uff.genesets  # noqa: F401

    warnings.simplefilter("ignore", UserWarning)
    records = pickle.dumps([record(*case) for case in cases()], protocol=4)
    Path(sys.argv[1]).write_bytes(gzip.compress(records, mtime=0))
