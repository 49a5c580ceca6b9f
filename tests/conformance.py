"""The checks that every estimator passes: scikit-learn's, and the project's own."""

import pickle
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import estimator_checks, get_tags

# scikit-learn's common run leaves these out.
TRANSFORMER_CHECKS = [
    estimator_checks.check_get_feature_names_out_error,
    estimator_checks.check_transformer_get_feature_names_out,
    estimator_checks.check_transformer_get_feature_names_out_pandas,
    estimator_checks.check_set_output_transform,
    estimator_checks.check_set_output_transform_pandas,
    estimator_checks.check_set_output_transform_polars,
    estimator_checks.check_global_output_transform_pandas,
    estimator_checks.check_global_set_output_transform_polars,
]


def _data(estimator):
    X = np.random.default_rng(0).lognormal(size=(24, 10))
    if get_tags(estimator).input_tags.allow_nan:
        X[[1, 5, 9], [0, 2, 3]] = np.nan
    return X, np.arange(24) % 2


def _assert_storable(value, path):
    if isinstance(value, dict):
        for key, item in value.items():
            _assert_storable(item, f"{path}[{key!r}]")
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            _assert_storable(item, f"{path}[]")
    elif type(value).__module__.startswith("sklearn_uff"):
        package = ".".join(type(value).__module__.split(".")[:2])
        public = getattr(__import__(package, fromlist=["__all__"]), "__all__", [])
        assert type(value).__name__ in public, f"{path} is of a private class"
    else:
        assert (
            isinstance(value, np.ndarray | np.generic | str | int | float | None)
            or sparse.issparse(value)
            or hasattr(value, "get_params")
        ), f"{path} is a {type(value)}"


def check_fitted_state_is_storable(name, estimator):
    """Fitted state is arrays, builtins and public classes, for later releases."""
    fitted = pickle.loads(pickle.dumps(clone(estimator).fit(*_data(estimator))))
    for key in vars(fitted).keys() - fitted.get_params(deep=False).keys():
        _assert_storable(getattr(fitted, key), f"{name}.{key}")


def check_leaves_input_and_global_seed_alone(name, estimator):
    estimator = clone(estimator)
    if "random_state" in estimator.get_params(deep=False):
        estimator.set_params(random_state=None)
    X, y = _data(estimator)
    before = X.copy(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    for view in X, pd.DataFrame(X, copy=False):
        estimator.fit(view, y)
        for method in ("transform", "predict"):
            if hasattr(estimator, method):
                getattr(estimator, method)(view)
    np.testing.assert_array_equal(X, before[0])
    assert pickle.dumps(np.random.get_state()) == before[1]  # noqa: NPY002


def _run(check, estimator):
    with warnings.catch_warnings():
        # The checks' tiny random matrices rightly draw our warnings about the data.
        warnings.simplefilter("ignore", UserWarning)
        check(estimator)


def conformance_checks(*estimators):
    """Parametrise a test with ``check``, a function of no arguments to call."""
    cases = []
    for estimator in estimators:
        name = type(estimator).__name__
        extra = [
            estimator_checks.check_dataframe_column_names_consistency,
            check_fitted_state_is_storable,
            check_leaves_input_and_global_seed_alone,
            *(TRANSFORMER_CHECKS if hasattr(estimator, "transform") else []),
        ]
        for instance, check in [
            *estimator_checks.estimator_checks_generator(estimator),
            *((estimator, partial(check, name)) for check in extra),
        ]:
            function = check
            while isinstance(function, partial):
                function = function.func
            label = f"{name}-{function.__name__}"
            cases.append(pytest.param(partial(_run, check, instance), id=label))
    return pytest.mark.parametrize("check", cases)
