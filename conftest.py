"""Settings for the tests, the docstring examples and the manual's examples."""

import os
from contextlib import chdir
from tempfile import TemporaryDirectory

# Both are read when the libraries load. The first lets scikit-learn's array API
# check run rather than skip.
os.environ["SCIPY_ARRAY_API"] = "1"
os.environ["MPLBACKEND"] = "Agg"
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings
from sybil import Sybil
from sybil.parsers.markdown import PythonCodeBlockParser

from tests import real_data

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real data; the test is skipped without it."""
    if real_data.VARIABLE not in os.environ:
        pytest.skip(f"{real_data.VARIABLE} is not set")
    return real_data.folder()


@pytest.fixture(scope="session")
def load_matrix(data_folder):
    """``load_matrix(name, log=False)``; the test is skipped without the data."""
    return real_data.load_matrix


def _enter_scratch_folder(namespace):
    namespace["_folder"] = TemporaryDirectory()
    namespace["_chdir"] = chdir(namespace["_folder"].name)
    namespace["_chdir"].__enter__()


def _leave_scratch_folder(namespace):
    namespace["_chdir"].__exit__()
    namespace["_folder"].cleanup()


# Each page's Python blocks run in order, in one namespace and a folder of their own.
pytest_collect_file = Sybil(
    [PythonCodeBlockParser()],
    patterns=["*.md"],
    setup=_enter_scratch_folder,
    teardown=_leave_scratch_folder,
).pytest()
