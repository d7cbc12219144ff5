import gc
import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from runs.catalog_facts import forget_facts
from tests.support.browser import launch_chromium
from tests.support.needs import require_postgresql, require_pytorch
from tests.support.site import MIGRATED, STARTER, Site, keeping_templates

_DATABASE_FIXTURES_AND_MARKERS = {
    *("db", "transactional_db", "django_db_setup", "django_db", "postgresql"),
    *("site", "migrated_site", "starter_site", "server", "starter_server"),
}

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        cleanup = ExitStack()
        cleanup.enter_context(keeping_templates())
        config.add_cleanup(cleanup.close)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _DATABASE_FIXTURES_AND_MARKERS & {*item.fixturenames, *(marker.name for marker in item.iter_markers())}:
            item.add_marker("database")
        if "starter_server" in item.fixturenames:
            # Or each worker would start its own.
            item.add_marker(pytest.mark.xdist_group("starter server"))


def pytest_collection_finish():
    # What is loaded by now stays, so the collector need not scan it again.
    gc.freeze()
    # .ci/run gives pytest another allocator. The programs that tests start use the one that users have.
    if "jemalloc" in os.environ.get("LD_PRELOAD", ""):
        for name in ("LD_PRELOAD", "PYTHONMALLOC", "MALLOC_CONF"):
            os.environ.pop(name, None)


def pytest_runtest_setup(item):
    forget_facts()
    if item.get_closest_marker("postgresql"):
        require_postgresql()


@pytest.fixture
def site():
    """A site with nothing in it yet, for running commands and `serve` as real processes."""
    with Site() as site:
        yield site


@pytest.fixture
def migrated_site():
    """The same with its tables made, for a test that is not about a first start."""
    with Site(database=MIGRATED) as site:
        yield site


@pytest.fixture
def starter_site():
    """The same with the starter catalog too."""
    with Site(database=STARTER) as site:
        yield site


@pytest.fixture(scope="session")
def starter_server():
    """One running site with the starter catalog, shared by the tests that only read it."""
    with Site() as site, site.serving("--offline") as server:
        yield server


@pytest.fixture(scope="session")
def pytorch():
    require_pytorch()


@pytest.fixture
def browser():
    """One for each test: a longer life would keep later tests of this process from using the ORM."""
    with launch_chromium() as browser:
        yield browser
