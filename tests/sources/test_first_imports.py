"""A new site serves at once, and fills its catalog in the background."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from background.queueing import tick
from runs.catalog.verify import find_differences
from runs.models import Run
from sources.imports.empty_catalog import fill_empty_catalog, follow_first_imports, load_starter
from sources.models import Import, Upstream
from tests.sources.test_scheduled_imports import ALL_RETIMED, follow, next_day
from tests.support.kernelbench import FakeUpstream
from tests.support.liger import FakeLiger, row
from tests.support.web import words
from tests.support.work import work

pytestmark = pytest.mark.django_db
FILLING = "The catalog is being filled"


class Stopped(BaseException):
    """As when the process is killed: nothing catches it."""


@pytest.fixture
def liger(tmp_path, monkeypatch):
    """Six runs in three groups, which a first import publishes as four and two."""
    monkeypatch.setattr("sources.imports.importing.PIECE_SIZE", 4)
    upstream = FakeLiger(tmp_path / "liger")
    follow("liger", upstream.url)
    return upstream


def between_pieces(monkeypatch, action):
    monkeypatch.setattr("sources.imports.importing._let_others_write", action)


def test_the_home_page_follows_a_first_import_past_the_page_cache(liger, client, monkeypatch, settings):
    settings.PAGE_CACHE_BYTES = 2**20
    monkeypatch.setattr("sources.imports.importing.PIECE_SIZE", 2)
    pages = [words(client.get("/"))]
    fill_empty_catalog(offline=False, say=print)
    # On PostgreSQL the cache's stamp changes at a commit, which this stands in for.
    connection.check_constraints()
    pages.append(words(client.get("/")))
    Import.objects.update(state="running")
    for progress in ("Reading: 1 of 2", "Reading: 2 of 2"):
        Import.objects.update(progress=progress)
        assert progress in words(client.get("/"))
    assert FILLING in words(client.get("/search?q=rmsnorm"))
    between_pieces(monkeypatch, lambda: pages.append(words(client.get("/"))))
    work()
    before, waiting, *pieces = pages
    assert "Liger-Kernel benchmarks Waiting" in waiting
    assert [f"{done} of 6 results" in page for done, page in zip((2, 4, 6), pieces, strict=True)] == [True] * 3
    assert FILLING not in before + words(client.get("/")) + words(client.get("/search?q=fft"))


def test_pieces_grow_to_a_quarter_of_what_is_published(liger, monkeypatch):
    monkeypatch.setattr("sources.imports.importing.PIECE_SIZE", 1)
    liger.commit([row(f"kernel_{number}") for number in range(12)])
    counts = []
    between_pieces(monkeypatch, lambda: counts.append(Run.objects.count()))
    fill_empty_catalog(offline=False, say=print)
    work()
    assert counts == [1, 2, 3, 4, 5, 6, 7, 8, 10, 12]


def test_a_stopped_first_import_keeps_its_pieces_and_carries_on(liger, monkeypatch):
    def stop():
        raise Stopped

    fill_empty_catalog(offline=False, say=print)
    between_pieces(monkeypatch, stop)
    with pytest.raises(Stopped):
        work()
    assert (Run.objects.count(), list(find_differences())) == (4, [])
    between_pieces(monkeypatch, lambda: None)
    assert fill_empty_catalog(offline=False, say=print) == [Import.objects.get().id]
    work()
    tick()
    assert Import.objects.values_list("state", "published", "unchanged").get() == ("succeeded", 2, 4)
    assert (Upstream.objects.filter(is_incomplete=True).count(), list(find_differences())) == (0, [])


@pytest.mark.any_database
def test_a_later_import_is_one_transaction_and_stays_off_the_home_page(liger, client):
    next_day()
    liger.commit(ALL_RETIMED)
    assert (next_day().state, Run.objects.count()) == ("held", 6)
    Import.objects.create(source="liger", origin="schedule", state="running")
    assert FILLING not in words(client.get("/"))


@pytest.mark.any_database
def test_an_upstream_that_has_moved_on_from_the_starter_needs_no_approval(liger, client):
    load_starter()
    upstream = FakeUpstream(liger.path.with_name("kernelbench"))
    upstream.problems({"level1/19_ReLU.py": 2.0})
    upstream.commit(at="2026-06-01T00:00:00Z")
    follow("kernelbench", upstream.url)
    Upstream.objects.filter(slug="kernelbench").update(settings={"dtype": "bf16"})
    latest = next_day()
    assert (latest.state, latest.vanished > 50) == ("succeeded", True)
    assert "This is a sample" not in words(client.get("/"))


@pytest.mark.any_database
def test_an_upstream_that_answers_and_then_fails_gives_the_starter_too(tmp_path, monkeypatch):
    monkeypatch.setattr("sources.imports.empty_catalog._LOOK_EVERY_SECONDS", 0)
    (tmp_path / "table.csv").write_text("no,table\n")
    follow("liger", str(tmp_path / "table.csv"))
    said = []
    queued = fill_empty_catalog(offline=False, say=said.append)
    work()
    assert not Run.objects.exists()
    follow_first_imports(queued, said.append)
    assert [line[:18] for line in said] == ["Importing liger in", "Could not import L", "Loaded the starter"]
    assert Run.objects.exists()

    # As when a web process takes over, an hour later.
    Import.objects.update(finished_at=F("finished_at") - timedelta(hours=1))
    follow_first_imports(queued, said.append)
    assert len(said) == 3
