import pytest

from txscore_core.store import DiskStore


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return DiskStore(tmp_path_factory.mktemp("store"))
