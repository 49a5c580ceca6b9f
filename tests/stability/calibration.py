"""Trials of the two verdicts, for the tests and for the calibration benchmark."""

import warnings

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch

from sklearn_uff import ImputerSearch, PerturbationStability
from sklearn_uff._resampling.hiding import draw_hidden
from sklearn_uff._utils.errors import ParameterWarning


def judge_list(X, y=None, selector=None, seed=0):
    """Return a list, what each rule keeps of it, and whether the user was warned."""
    # Replication does not depend on the perturbations, so a few stand for them all.
    model = PerturbationStability(
        selector, perturbations="samples", rates=[0.1], n_repeats=10, random_state=seed
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, y)
    ours = [w.message for w in caught if isinstance(w.message, ParameterWarning)]
    return Bunch(
        listed=model.baseline_supports_["none"],
        by_paper=model.stability_scores_ >= model.min_stability,
        kept=model.support_,
        overlap=model.replication_overlap_,
        chance=model.replication_chance_,
        warned=any(warning.parameter == "min_replication" for warning in ours),
    )


def regret(X, rate, **options):
    """Make gaps, and return the search's winner with its true error over the best."""
    hidden = draw_hidden(~np.isnan(X), rate, np.random.default_rng(0))
    with_gaps, params = np.where(hidden, np.nan, X), ImputerSearch().get_params()
    errors = {}
    for name in ["knn", "weighted_average", "grand_mean"]:
        filled = clone(params[f"imputers__{name}"]).fit_transform(with_gaps)
        errors[name] = np.linalg.norm((filled - X)[hidden])
    winner = ImputerSearch(random_state=0, **options).fit(with_gaps).best_name_
    return winner, errors[winner] / min(errors.values())
