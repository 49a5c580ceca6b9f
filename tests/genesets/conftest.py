import pytest

from tests import gene_sets_data


@pytest.fixture(scope="session")
def go(data_folder):
    return gene_sets_data.load_go()
