"""The imputers' error on hidden cells of real data, in training rows and new ones.

python -m benchmarks.imputation_accuracy [few_gaps | many_gaps]
"""

import numpy as np
from sklearn.impute import SimpleImputer

from sklearn_uff._resampling.hiding import draw_hidden
from sklearn_uff._utils.typing import BoolArray, FloatArray
from sklearn_uff.impute import BPCAImputer, FeatureKNNImputer, LLSImputer
from tests.real_data import SCALES, load_matrix

from .harness import print_table, run_parts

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


def measure(name: str, rate: float) -> list[float]:
    """Return the errors, then each imputer's relative cost of leaving rows out."""
    truth = load_matrix(name, log=True).X
    hidden = draw_hidden(~np.isnan(truth), rate, np.random.default_rng(0))
    X = np.where(hidden, np.nan, truth)
    baseline = SimpleImputer(keep_empty_features=True).fit_transform(X)
    errors, costs = [error(baseline, truth, hidden)], []
    groups = held_out_groups(len(X))
    rows = np.concatenate(groups)
    for imputer in IMPUTERS.values():
        filled = imputer().fit_transform(X)
        errors.append(error(filled, truth, hidden))
        new = [imputer().fit(np.delete(X, g, axis=0)).transform(X[g]) for g in groups]
        cells = truth[rows], hidden[rows]
        costs.append(error(np.vstack(new), *cells) / error(filled[rows], *cells))
    return [*errors, errors[-1] / errors[-2], *costs]


def report(rate: float) -> None:
    """Print the figures of every matrix, and their medians."""
    figures = {name: measure(name, rate) for name in SCALES}
    figures["**Median**"] = list(np.median(list(figures.values()), axis=0))
    header = ["Matrix", "Hidden", "Mean", *IMPUTERS, "LLS / BPCA"]
    print_table(
        header + [f"New rows: {name}" for name in IMPUTERS],
        (
            [name, f"{rate:.0%}", *(f"{figure:.3f}" for figure in row)]
            for name, row in figures.items()
        ),
    )


def few_gaps() -> None:
    """Hide 5% of the cells."""
    report(0.05)


def many_gaps() -> None:
    """Hide 20% of the cells."""
    report(0.2)


if __name__ == "__main__":
    run_parts(few_gaps, many_gaps)
