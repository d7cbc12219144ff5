"""What the tests promise about themselves: no upstream, sites that share nothing, and advice on missing parts."""

import os
import re
import subprocess
import sys

import pytest

from sources.models import Import, Upstream
from sources.registry import UPSTREAMS
from tests.support.needs import PROJECT
from tests.support.reruns import dispatch
from tests.support.site import MIGRATED, Site

NEEDY_TESTS = """
import pytest
from tests.support.browser import launch_chromium
from tests.support.needs import require_postgresql
from tests.support.services import Redis

@pytest.mark.parametrize("number", range(3))
def test_redis(number):
    Redis()

def test_chromium():
    with launch_chromium():
        pass

def test_postgresql():
    require_postgresql()

def test_fails():
    assert False

def test_cannot_start(no_such_fixture):
    pass
"""


def test_no_source_points_at_its_real_upstream(settings):
    for slug in UPSTREAMS:
        assert Upstream(slug).location == str(settings.DATA_DIR / "no-upstream")


@pytest.mark.django_db
def test_dispatching_reruns_starts_no_import():
    assert Upstream.objects.filter(is_on=True, queued_at=None).exists()
    dispatch()
    assert not Import.objects.exists()


def test_sites_that_copy_a_template_are_migrated_and_share_nothing(migrated_site):
    assert migrated_site.run("migrate", "--check").returncode == 0
    with migrated_site.database() as database:
        database.execute("DELETE FROM django_migrations")
    with Site(database=MIGRATED) as other:
        assert other.rows("SELECT name FROM django_migrations")


@pytest.mark.any_database
def test_a_forked_command_has_the_libraries_loaded_and_the_sites_own_settings(migrated_site):
    """multiprocessing passes over an import that fails, and the suite would only get slower."""
    code = "import sys; print('celery.apps.beat' in sys.modules, settings.SETTINGS_MODULE, settings.DATA_DIR)"
    printed = migrated_site.python(f"from django.conf import settings; {code}")
    assert printed == f"True kernelindex.settings {migrated_site.data_dir}"


def run_without_any_part(folder, *tests, env=None):
    """The lines that pytest prints on a machine with nothing but the locked packages."""
    (folder / "without_pytorch.py").write_text("import sys; sys.modules['torch'] = None")
    inherited = {name: value for name, value in os.environ.items() if name not in ("CI", "CHROMIUM", "DATABASE_URL")}
    options = ["--config-file", "pyproject.toml", "-p", "without_pytorch", "-p", "no:cacheprovider"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *tests],
        cwd=PROJECT,
        env=inherited | {"PATH": str(folder), "PYTHONPATH": str(folder)} | (env or {}),
        capture_output=True,
        text=True,
    )
    return done.stdout.splitlines()


def test_a_run_ends_with_its_failures_and_then_one_line_for_each_missing_part(tmp_path):
    (tmp_path / "test_needy.py").write_text(NEEDY_TESTS)
    needing_pytorch = [
        "runner/tests/on_device/test_honest_candidates.py",
        "tests/release/test_installing.py::test_the_runner_measures_beside_an_existing_pytorch",
    ]
    lines = run_without_any_part(tmp_path, tmp_path / "test_needy.py", *needing_pytorch)
    failed, error, pytorch, redis, chromium, postgresql, totals = lines[-7:]
    assert re.match(r"FAILED .*test_fails", failed)
    assert re.match(r"ERROR .*test_cannot_start", error)
    skipped = int(re.search(r"(\d+) skipped", totals)[1])
    install = f"{sys.executable} -m pip install torch"
    assert pytorch == f"{skipped - 5} skipped: PyTorch is missing. Install it with: {install}"
    assert redis == "3 skipped: redis-server is missing. Install the redis-server package."
    assert re.match(r"1 skipped: .* Install the chromium package", chromium)
    assert re.match(r"1 skipped: .* Install the postgresql package", postgresql)


def test_in_ci_a_missing_part_is_a_failure(tmp_path):
    (tmp_path / "test_needy.py").write_text(NEEDY_TESTS)
    lines = run_without_any_part(tmp_path, tmp_path / "test_needy.py", env={"CI": "true"})
    assert "6 failed, 1 error" in lines[-1]
