from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db.models import F

from accounts.models import AuditEntry
from background.queueing import tick
from runs.catalog.verify import find_differences
from runs.models import Run
from sources.imports.progress import saving_progress
from sources.models import Import, Upstream
from tests.support.cast import act, signed_in
from tests.support.commands import imported, run_command
from tests.support.entries import then_an_empty_database
from tests.support.hub import Hub, trace, write_dataset
from tests.support.kernelbench import FakeUpstream
from tests.support.liger import RETIMED, FakeLiger, memory_row, row, sample_rows
from tests.support.web import conforming, words
from tests.support.work import work, work_without_waiting

pytestmark = pytest.mark.django_db
ALL_RETIMED = [line | {"y_value_50": line["y_value_80"], "timestamp": RETIMED} for line in sample_rows()]


def follow(slug, address):
    Upstream.objects.update(is_on=False)
    Upstream.objects.filter(slug=slug).update(is_on=True, address=address)


def next_day():
    Upstream.objects.update(queued_at=F("queued_at") - timedelta(days=1))
    tick()
    work_without_waiting()
    return Import.objects.latest("id")


@pytest.fixture
def administrator():
    return signed_in("administrator")


@pytest.fixture
def liger(tmp_path):
    upstream = FakeLiger(tmp_path / "liger")
    follow("liger", upstream.url)
    assert next_day().published == 6
    return upstream


@pytest.fixture
def hub(tmp_path):
    with Hub(write_dataset(tmp_path / "dataset")) as hub:
        follow("flashinfer", hub.url)
        yield hub


def test_upstreams_begin_switched_on_and_daily():
    slugs = ("kernelbench", "liger", "flashinfer", "aiconfigurator", "kernelindex")
    expected = {(slug, True, timedelta(days=1)) for slug in slugs}
    assert set(Upstream.objects.values_list("slug", "is_on", "interval")) == expected


def test_an_unchanged_upstream_costs_one_request_a_day(hub):
    assert (next_day().state, Run.objects.count()) == ("succeeded", 3)
    hub.requests.clear()
    tick()
    work()
    assert not hub.requests
    latest = next_day()
    assert (latest.state, latest.revision, len(hub.requests)) == ("unchanged", hub.sha, 1)


@pytest.mark.any_database
def test_offline_no_upstream_is_contacted_even_on_request(hub, settings, administrator):
    settings.OFFLINE = True
    tick()
    assert not Import.objects.exists()
    act(administrator, [Upstream("flashinfer")], "import_now")
    work()
    assert "offline" in Import.objects.get(state="failed").error
    assert not hub.requests


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.any_database
def test_a_passing_fault_is_retried_without_mail(hub, status, administrator, mailoutbox, client):
    hub.fail(status, times=2)
    tick()
    work()
    assert "is being tried again" in words(client.get("/sources/flashinfer"))
    work_without_waiting()
    assert Import.objects.values_list("state", "attempts", "error").get() == ("succeeded", 3, "")
    assert not mailoutbox


@pytest.mark.parametrize(("status", "attempts"), [(503, 5), (404, 1)])
@pytest.mark.any_database
def test_a_lasting_fault_is_mailed_and_shown_until_it_ends(hub, status, attempts, administrator, mailoutbox, client):
    signed_in("moderator")
    hub.fail(status, times=50)
    latest = next_day()
    assert (latest.state, latest.attempts) == ("failed", attempts)
    assert [(mail.to, latest.error in mail.body) for mail in mailoutbox] == [(["administrator@example.org"], True)]
    shown = words(client.get("/sources/flashinfer"))
    assert latest.error in shown
    assert hub.url not in shown
    hub.recover()
    next_day()
    assert latest.error not in words(client.get("/sources"))


@pytest.mark.parametrize(
    ("rows", "reason"),
    [([], "holds no result"), (ALL_RETIMED, "6 have changed"), (sample_rows()[:2], "4 are gone")],
)
@pytest.mark.any_database
def test_a_doubtful_upstream_waits_for_approval(liger, rows, reason, administrator, mailoutbox, client):
    before = list(Run.objects.order_by("id").values())
    liger.commit(rows)
    doubtful = next_day()
    assert (doubtful.state, next_day().state) == ("held", "unchanged")
    assert [reason in mail.body for mail in mailoutbox] == [True]
    assert reason in words(client.get("/sources/liger"))
    assert act(signed_in("moderator"), [doubtful], "approve").status_code == 403
    work()
    assert list(Run.objects.order_by("id").values()) == before

    liger.commit([row("arrived later")])
    act(administrator, [doubtful], "approve")
    work()
    doubtful.refresh_from_db()
    assert (doubtful.state, doubtful.superseded + doubtful.vanished > 3) == ("succeeded", True)
    assert Run.objects.listed().filter(is_vanished=False).count() == len(rows)
    assert AuditEntry.objects.filter(action="approved").count() == 1
    assert not list(find_differences())


@pytest.mark.any_database
def test_a_new_commit_ranks_only_the_groups_whose_figures_it_changes(liger, monkeypatch):
    ranked = []
    monkeypatch.setattr("runs.catalog.derive.standings.places_in", lambda group, *_: ranked.append(group) or ())
    head = liger.commit([*sample_rows(), row("newcomer")])
    assert next_day().published == len(ranked) == 1
    assert {run.provenance.imported.sha for run in Run.objects.all()} == {head}


def test_a_rejected_revision_is_not_asked_about_again_and_a_repaired_one_ends_the_wait(liger, administrator):
    liger.commit([])
    act(administrator, [next_day()], "reject")
    assert next_day().state == "unchanged"
    liger.commit(ALL_RETIMED)
    doubtful = next_day()
    liger.commit(sample_rows())
    assert next_day().state == "succeeded"
    assert "done for 0" in act(administrator, [doubtful], "approve").text
    assert Run.objects.count() == 6


@pytest.mark.any_database
def test_a_command_publishes_a_doubtful_upstream_without_approval_or_mail(liger, administrator, mailoutbox):
    liger.commit(ALL_RETIMED)
    imported("liger", liger.url)
    assert Import.objects.values_list("state", "superseded", "hold_reason").latest("id") == ("succeeded", 6, "")
    assert not mailoutbox


def test_progress_is_saved_as_each_stage_begins_and_then_once_a_second(monkeypatch):
    saved, clock = [], SimpleNamespace(monotonic=lambda: 100)
    monkeypatch.setattr("sources.imports.progress.time", clock)
    report = saving_progress(saved.append)
    report("Contacting", 0, None)
    report("Reading", 1, 2000)
    report("Reading", 2, 2000)
    clock.monotonic = lambda: 102
    report("Reading", 1500, None)
    assert saved == ["Contacting", "Reading: 1 of 2,000", "Reading: 1,500"]


def test_an_approval_that_waits_is_overtaken_by_a_later_import(liger, administrator):
    liger.commit(ALL_RETIMED)
    doubtful = next_day()
    act(administrator, [doubtful], "approve")
    liger.commit([*ALL_RETIMED, row("arrived later")])
    imported("liger", liger.url)
    work()
    doubtful.refresh_from_db()
    assert (doubtful.state, Run.objects.filter(is_vanished=True).count()) == ("overtaken", 0)


@pytest.mark.parametrize("is_clone", [True, False])
@pytest.mark.any_database
def test_approval_of_a_folder_covers_only_what_was_shown(tmp_path, is_clone, administrator, mailoutbox):
    upstream = FakeLiger(tmp_path / "liger")
    follow("liger", str(upstream.path if is_clone else upstream.path / "benchmark"))
    next_day()
    upstream.write(ALL_RETIMED)
    doubtful = next_day()
    upstream.write(ALL_RETIMED[:2])
    act(administrator, [doubtful], "approve")
    work()
    doubtful.refresh_from_db()
    assert (doubtful.state, doubtful.is_approved, Run.objects.count()) == ("held", False, 6)
    assert "2 have changed and 4 are gone" in mailoutbox[-1].body
    act(administrator, [doubtful], "approve")
    work()
    assert Run.objects.count() == 8


@pytest.mark.any_database
def test_an_approval_that_must_wait_says_why(liger, administrator):
    liger.commit([])
    doubtful = next_day()
    act(administrator, [Upstream("liger")], "dry_run")
    assert "another import of liger is waiting or running" in act(administrator, [doubtful], "approve").text
    assert Import.objects.get(id=doubtful.id).state == "held"


def test_a_dry_run_delays_the_scheduled_import_and_does_not_replace_it(liger, administrator):
    liger.commit([*sample_rows(), row("newcomer")])
    act(administrator, [Upstream("liger")], "dry_run")
    assert next_day().is_dry_run
    tick()
    work()
    assert Run.objects.count() == 7


@pytest.mark.any_database
def test_an_approved_import_that_fails_is_shown_as_unpublished(liger, administrator, client, tmp_path):
    liger.commit(ALL_RETIMED)
    doubtful = next_day()
    assert next_day().state == "unchanged"
    liger.path.rename(tmp_path / "moved")
    act(administrator, [doubtful], "approve")
    work()
    assert "cannot be reached" in words(client.get("/sources"))
    assert "Nothing was published" in words(client.get(doubtful.get_absolute_url()))


def test_a_rejected_import_still_ends_an_earlier_fault(liger, administrator, client):
    follow("liger", f"{liger.url}-moved")
    assert next_day().state == "failed"
    follow("liger", liger.url)
    liger.commit([])
    act(administrator, [next_day()], "reject")
    assert "failed" not in words(client.get("/sources"))


@pytest.mark.any_database
def test_an_import_that_waits_after_an_unforeseen_error_says_so_without_its_text(liger, client, monkeypatch):
    def break_down(*arguments, **options):
        raise ValueError("private text")

    monkeypatch.setattr("sources.imports.importing.Publishing", break_down)
    liger.commit([*sample_rows(), row("newcomer")])
    Upstream.objects.update(queued_at=None)
    tick()
    work()
    assert Import.objects.values_list("state", "progress").latest("id") == ("waiting", "")
    for finish, notice in ((work, "is being tried again"), (work_without_waiting, "failed")):
        finish()
        shown = words(client.get("/sources"))
        assert (notice in shown, "an unexpected error" in shown, "private text" in shown) == (True, True, False)


@pytest.mark.any_database
def test_a_run_does_not_name_the_mirror_it_came_from(hub, client):
    next_day()
    run = Run.objects.get(rank=1)
    assert hub.endpoint not in client.get(run.get_absolute_url()).text
    assert run.provenance.imported.url.endswith(f"/flashinfer-ai/flashinfer-trace/commit/{hub.sha}")


@pytest.mark.any_database
def test_kernelbench_without_timing_files_awaits_approval_too(tmp_path):
    upstream = FakeUpstream(tmp_path / "kernelbench")
    head = upstream.commit()
    follow("kernelbench", upstream.url)
    latest = next_day()
    assert (latest.state, latest.revision) == ("held", head)


def test_a_vanished_entry_stays_ranked_and_says_so_until_it_is_back(liger, client, tmp_path):
    liger.commit(sample_rows()[1:])
    assert next_day().vanished == 1
    run = Run.objects.get(is_vanished=True)
    assert run.rank == 1
    assert "No longer upstream" in words(client.get(run.get_absolute_url()))
    assert conforming(client.get(f"/api/v1/runs/{run.id}"), "/runs/{idOrDigest}")["lifecycle"]["vanished"]
    liger.commit(sample_rows())
    next_day()
    assert "No longer upstream" not in words(client.get(run.get_absolute_url()))


def test_only_a_whole_and_later_reading_makes_entries_vanish(tmp_path):
    upstream, export = FakeLiger(tmp_path / "liger", sample_rows()[:4]), tmp_path / "export.jsonl"
    first, second = upstream.head, upstream.commit(sample_rows()[2:])
    with then_an_empty_database():
        imported("liger", upstream.path, "--ref", second)
        imported("liger", upstream.path, "--ref", first)
        imported("liger", upstream.write(sample_rows()[:1], "part.csv"))
        assert not Run.objects.filter(is_vanished=True).exists()
        imported("liger", upstream.path, "--ref", second)
        run_command("export_catalog", export)
    imported("manifests", export)
    assert (Run.objects.count(), Run.objects.filter(is_vanished=True).count()) == (6, 2)


def test_an_entry_that_can_no_longer_be_read_has_not_vanished(liger, client):
    liger.commit([row(y_value_50="<b>fast</b>"), *sample_rows()[1:], memory_row(x=1)])
    latest = next_day()
    assert (latest.vanished, latest.skipped_count) == (0, 2)
    assert "<b>fast</b>" in words(client.get(latest.get_absolute_url()))


@pytest.mark.any_database
def test_a_dry_run_counts_and_changes_nothing(liger, administrator, client):
    liger.commit([*sample_rows(), row("newcomer")])
    act(administrator, [Upstream("liger")], "dry_run")
    assert "already waiting or running" in act(administrator, [Upstream("liger")], "import_now").text
    work()
    latest = Import.objects.latest("id")
    assert "1 new, 6 unchanged" in administrator.get(f"/admin/sources/import/{latest.id}/change/").text
    assert (Run.objects.count(), client.get(latest.get_absolute_url()).status_code) == (6, 404)
    assert next_day().published == 1


@pytest.mark.any_database
def test_the_admin_form_sets_address_and_settings_and_imports(tmp_path, administrator):
    upstream = FakeUpstream(tmp_path / "kernelbench")
    upstream.problems({"level1/19_ReLU.py": 2.0})
    upstream.commit(at="2026-06-01T00:00:00Z")
    form = {"interval": "7 days, 0:00:00", "address": upstream.url, "_import": "1"}
    page = "/admin/sources/upstream/kernelbench/change/"
    assert "Line 2 should be" in administrator.post(page, form | {"settings": "dtype=bf16\ncolour=red"}).text
    assert administrator.post(page, form | {"settings": " dtype = bf16 "}).status_code == 302
    work()
    assert Run.objects.get().group.workload.label.endswith("bf16")
    assert Upstream.objects.values_list("is_on", "interval").get(slug="kernelbench") == (False, timedelta(days=7))
    assert "dtype=bf16" in administrator.get(page).text


def test_a_stopped_command_is_marked_as_failed():
    follow("none", "")
    Import.objects.create(source="liger", origin="command", state="running")
    tick()
    assert Import.objects.get().state == "failed"


def test_source_pages_give_terms_coverage_and_history_in_a_fixed_number_of_queries(
    liger, client, django_assert_max_num_queries, tmp_path
):
    imported("flashinfer", write_dataset(tmp_path / "private-folder", [trace(), {}]))
    for _ in range(3):
        next_day()
    with django_assert_max_num_queries(5):
        listing = words(client.get("/sources"))
    for fact in ("BSD-2-Clause", "LinkedIn", "6 runs of 1 operation, in 3 groups on 1 GPU", liger.head[:7], "never"):
        assert fact in listing
    with django_assert_max_num_queries(8):
        assert words(client.get("/sources/liger")).count("unchanged") == 3
    by_hand = words(client.get(Import.objects.get(source="flashinfer").get_absolute_url()))
    assert "Skipped entries" in by_hand
    assert "private-folder" not in by_hand
    assert client.get("/sources/unknown").status_code == 404
    assert len(client.get("/operations?source=liger&format=json").json()) == 1


@pytest.mark.any_database
def test_pages_name_the_pass_the_model_and_the_error(liger, client, tmp_path):
    shown = words(client.get(Run.objects.filter(source="liger", rank=1).latest("latency_ns").get_absolute_url()))
    for fact in ("forward pass", "dtype bf16", "20th – 80th percentile", "3.96 ms – 4.08 ms"):
        assert fact in shown
    imported("flashinfer", write_dataset(tmp_path / "dataset"))
    fastest, failed = Run.objects.get(source="flashinfer", rank=1), Run.objects.get(status="compile_error")
    assert "the language model gpt-0-made-up" in words(client.get(fastest.get_absolute_url()))
    shown = words(client.get(failed.get_absolute_url()))
    assert all(fact in shown for fact in ("Not ranked", "compile error", "made-up error"))


def test_a_malformed_choice_of_source_is_refused(administrator):
    assert act(administrator, [Upstream("liger\0")], "import_now").status_code == 400
