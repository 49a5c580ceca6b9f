"""The imputers' error on hidden cells of real data."""

import numpy as np
from sklearn.impute import SimpleImputer

from sklearn_uff._resampling.hiding import draw_hidden
from sklearn_uff._utils.typing import BoolArray, FloatArray
from sklearn_uff.impute import BPCAImputer, FeatureKNNImputer, LLSImputer
from tests.real_data import load_matrix

IMPUTERS = {"KNN": FeatureKNNImputer, "BPCA": BPCAImputer, "LLS": LLSImputer}


def error(filled: FloatArray, truth: FloatArray, hidden: BoolArray) -> float:
    """Return the root mean squared error over the SD of the hidden values."""
    return np.sqrt(np.mean((filled - truth)[hidden] ** 2)) / truth[hidden].std()


def held_out_groups(n_samples: int) -> list[np.ndarray]:
    """Spread at least four rows evenly, in groups of one row or up to 5% of all."""
    size = max(1, n_samples // 20)
    count = size * -(-4 // size)
    rows = (2 * np.arange(count) + 1) * n_samples // (2 * count)
    return list(rows.reshape(-1, size))


def with_gaps(name: str, rate: float) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Return a real matrix with cells hidden, the whole of it, and where they are."""
    truth = load_matrix(name, log=True).X
    hidden = draw_hidden(~np.isnan(truth), rate, np.random.default_rng(0))
    return np.where(hidden, np.nan, truth), truth, hidden


def errors(name: str, rate: float) -> list[float]:
    """Return the errors of the feature mean and of each of `IMPUTERS`."""
    X, truth, hidden = with_gaps(name, rate)
    imputers = [SimpleImputer(keep_empty_features=True)]
    imputers += [make() for make in IMPUTERS.values()]
    return [error(imputer.fit_transform(X), truth, hidden) for imputer in imputers]


def costs_of_leaving_out(name: str, rate: float) -> list[float]:
    """Divide each imputer's error on new rows by that on the same rows in training."""
    X, truth, hidden = with_gaps(name, rate)
    groups = held_out_groups(len(X))
    rows = np.concatenate(groups)
    cells, costs = (truth[rows], hidden[rows]), []
    for make in IMPUTERS.values():
        inside = make().fit_transform(X)[rows]
        new = [make().fit(np.delete(X, g, axis=0)).transform(X[g]) for g in groups]
        costs.append(error(np.vstack(new), *cells) / error(inside, *cells))
    return costs
