import numpy as np
import pytest
from sklearn.utils import Bunch

from sklearn_uff._resampling.hiding import draw_hidden


@pytest.fixture(scope="session")
def make_gappy():
    """Return low-rank data around 8, with gaps and without."""

    def make(n_samples=20, n_features=120, rate=0.1, seed=0):
        rng = np.random.default_rng(seed)
        truth = rng.normal(size=(n_samples, 3)) @ rng.normal(size=(3, n_features))
        truth += rng.normal(8, 0.3, truth.shape)
        hidden = draw_hidden(np.ones(truth.shape, bool), rate, rng)
        return np.where(hidden, np.nan, truth), truth

    return make


@pytest.fixture(scope="session")
def golub(data_folder):
    """The outputs of R, and their input as ``X``."""
    with np.load(data_folder / "reference" / "impute_golub600.npz") as stored:
        reference = Bunch(**stored)
    reference.X = np.where(reference.mask, np.nan, reference.X_true)
    return reference
