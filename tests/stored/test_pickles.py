"""Estimators that a released version pickled open whole, and behave as they did."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone

import sklearn_uff
from tests.stored.write import answers, data

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
RECORDS = pickle.loads(
    gzip.decompress((Path(__file__).parent / "format_1.pickle.gz").read_bytes())
)
ADDED_SINCE_FORMAT_1 = {
    "AutoClustering",
    "BatchCenterer",
    "CensoredImputer",
    "DetectionFilter",
    "SampleNormalizer",
}
each_record = pytest.mark.parametrize(
    "record", RECORDS, ids=[record["name"] for record in RECORDS]
)


def assert_same_answers(estimator, record):
    given = answers(estimator, data(1, record["gaps"])[0])
    for method, expected in record["answers"].items():
        np.testing.assert_allclose(given[method], expected, rtol=1e-6, atol=1e-9)


def test_every_public_estimator_is_stored():
    public = {name: getattr(sklearn_uff, name) for name in sklearn_uff.__all__}
    estimators = {
        name
        for name, value in public.items()
        if isinstance(value, type) and issubclass(value, BaseEstimator)
    }
    assert estimators - ADDED_SINCE_FORMAT_1 == {record["name"] for record in RECORDS}


@each_record
def test_an_old_pickle_gives_the_same_results(record):
    estimator = pickle.loads(record["pickle"])
    for name, expected in record["state"].items():
        np.testing.assert_array_equal(getattr(estimator, name), expected)
    assert_same_answers(estimator, record)
    assert_same_answers(pickle.loads(pickle.dumps(estimator)), record)


@each_record
def test_an_old_pickle_is_printed_cloned_and_refitted_by_its_old_rules(record):
    estimator = pickle.loads(record["pickle"])
    assert repr(estimator).startswith(record["name"])
    assert record["name"] in estimator._repr_html_()
    for refitted in clone(estimator), estimator:
        refitted.fit(*data(0, record["gaps"]))
        assert_same_answers(refitted, record)
        for name in {"labels_", "support_"} & record["state"].keys():
            np.testing.assert_array_equal(
                getattr(refitted, name), record["state"][name]
            )
