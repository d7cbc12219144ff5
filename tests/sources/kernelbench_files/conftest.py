import pytest

from runs.catalog.transactions import writing
from runs.publish import publish
from tests.support.kernelbench import FakeUpstream


@pytest.fixture(scope="session")
def upstream_entries(tmp_path_factory):
    upstream = FakeUpstream(tmp_path_factory.mktemp("upstream"))
    upstream.problems({"level1/19_ReLU.py": 2.0, "level1/22_Tanh.py": 3.0, "level1/26_GELU_.py": 4.0})
    upstream.commit()
    upstream.module("level1/26_GELU_.py", size=2048)
    upstream.commit()
    return list(upstream.read().entries.values())


@pytest.fixture
def catalog(db, upstream_entries):
    """Problems 19, 22 and 26 of level 1, timed at 2, 3 and 4 ms. The last has changed since."""
    with writing():
        publish(upstream_entries)
