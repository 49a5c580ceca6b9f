"""The imputers' error on hidden cells of real data, in training rows and new ones.

python -m benchmarks.imputation_accuracy [few_gaps | many_gaps | new_rows | searches]
"""

import numpy as np

from sklearn_uff.impute import FeatureKNNImputer, LLSImputer
from tests.impute.accuracy import (
    IMPUTERS,
    costs_of_leaving_out,
    error,
    errors,
    with_gaps,
)
from tests.real_data import SCALES, load_matrix

from .harness import print_table, run_parts


def report(rate: float) -> None:
    """Print the figures of every matrix, and their medians."""
    figures = {name: errors(name, rate) for name in SCALES}
    figures["**Median**"] = list(np.median(list(figures.values()), axis=0))
    print_table(
        ["Matrix", "Mean", *IMPUTERS],
        ([name, *(f"{figure:.3f}" for figure in row)] for name, row in figures.items()),
    )


def few_gaps() -> None:
    """Hide 5% of the cells."""
    report(0.05)


def many_gaps() -> None:
    """Hide 20% of the cells."""
    report(0.2)


def new_rows() -> None:
    """The error on rows left out of training, over that on the same rows in it."""
    names = ["alon_colon", "gastric_nmr_metabolomics", "nakao_cgh", "ups1_spikein_lfq"]
    print_table(
        ["Matrix", *IMPUTERS],
        ([name, *costs_of_leaving_out(name, 0.05)] for name in names),
    )


def searches() -> None:
    """The approximate search's error over the exact one's, with 5% hidden."""

    def row(name: str) -> list[object]:
        X, truth, hidden = with_gaps(name, 0.05)
        sizes = [
            error(imputer(algorithm=algorithm).fit_transform(X), truth, hidden)
            for imputer in (FeatureKNNImputer, LLSImputer)
            for algorithm in ("approximate", "exact")
        ]
        return [name, f"{sizes[0] / sizes[1]:.3f}", f"{sizes[2] / sizes[3]:.3f}"]

    wide = [name for name in SCALES if load_matrix(name).X.shape[1] > 2048]
    print_table(["Matrix", "KNN", "LLS"], map(row, wide))


if __name__ == "__main__":
    run_parts(few_gaps, many_gaps, new_rows, searches)
