"""Handing out the search space of an estimator or a Pipeline."""

from typing import Any

from .._utils.checks import check_number, check_option
from ._domains import DIALECTS
from ._spaces import space_of


def search_space(
    estimator: Any, dialect: str = "grid", *, n_features: int | None = None
) -> Any:
    """Return the parameters worth tuning, with their ranges, for a tuning system.

    Every combination in the space fits, on any data that the estimator takes.

    Parameters
    ----------
    estimator : estimator
        One of this package's estimators, or anything that holds some, such as a
        Pipeline. Nested ones get their prefixes. Those of other libraries are left
        untuned; add their parameters to the result.
    dialect : {"grid", "random", "optuna", "flaml", "configspace"}, default="grid"
        The system that will search. The last three need the ``automl`` extra.

        - "grid": lists, for ``GridSearchCV`` and ``HalvingGridSearchCV``.
        - "random": SciPy distributions and lists, for ``RandomizedSearchCV`` and
          ``HalvingRandomSearchCV``.
        - "optuna": distributions, for ``OptunaSearchCV`` and ``Study.ask``.
        - "flaml": domains, for ``flaml.tune.run``.
        - "configspace": a ``ConfigurationSpace``, as TPOT takes.
    n_features : int, default=None
        The width of the data. Below 500 it caps the number of features to select,
        which saves trials that would keep them all and warn.

    Returns
    -------
    space : dict or ConfigurationSpace
        A new object on each call, keyed by the names that ``set_params`` takes.

    Notes
    -----
    To keep each trial short, the space holds ``n_repeats`` of the meta-estimators to
    at most 2 (10 if no values are hidden), and gives a greedy ``strategy`` of
    ``UFFSelector`` a large ``step``.

    Examples
    --------
    >>> from sklearn.pipeline import Pipeline
    >>> from sklearn.svm import SVC
    >>> from sklearn_uff import UFFSelector
    >>> from sklearn_uff.search import search_space
    >>> model = Pipeline([("select", UFFSelector()), ("svm", SVC())])
    >>> search_space(model, n_features=80)  # doctest: +NORMALIZE_WHITESPACE
    {'select__n_features_to_select': [10, 20, 50, 80],
     'select__n_neighbors': ['auto', 3, 5, 10]}
    """
    check_option("dialect", dialect, DIALECTS)
    check_number("n_features", n_features, integer=True, at_least=1, also=[None])
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise TypeError(
            "`estimator` must be an estimator instance, such as UFFSelector(); "
            f"got {estimator!r}."
        )
    params = estimator.get_params(deep=True)
    # Each imputer that a meta-estimator compares would multiply the space. They can
    # still be added to it by name.
    parts = {"": estimator} | {
        f"{name}__": part
        for name, part in params.items()
        if "imputers" not in name.split("__")
    }
    width = None if n_features is None else int(n_features)
    space = {
        prefix + name: domain
        for prefix, part in parts.items()
        for name, domain in space_of(part, width).items()
        if prefix + name in params  # a subclass may have fixed it
    }
    return DIALECTS[dialect](space)
