"""A moderator sees what they are deciding."""

import pytest

from attestations.notes import add_note
from attestations.reports import file_report
from runs.models import Run
from tests.support.cast import make_user, signed_in
from tests.support.entries import publish_run
from tests.support.reruns import make_result
from tests.support.submissions import published
from tests.support.web import page, words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]

RUNS = "/admin/runs/run/"


@pytest.fixture
def moderator():
    return signed_in("moderator")


def test_the_pages_of_a_report_or_a_note_show_its_run_and_the_whole_note(moderator):
    run, body = publish_run(name="Cheat"), "<b>Long</b> " * 100 + "and rude at the end"
    note = add_note(make_user(), run, kind="reproduced", body=body, evidence_url="https://example.org/spam")
    report = file_report(run, note=note, client="a", reporter=None, kind="other", body="Please look")
    replies = [
        moderator.post("/admin/attestations/report/", {"action": "hide_note", "_selected_action": report.id}),
        moderator.post("/admin/attestations/note/", {"action": "hide", "_selected_action": note.id}),
        moderator.get(f"/admin/attestations/report/{report.id}/change/"),
        moderator.get("/admin/attestations/report/"),
    ]
    for reply in replies:
        said = page(reply).select_one("#content").get_text()
        assert all(part in said for part in (body, "https://example.org/spam", "Doubling · Cheat"))


def test_select_all_does_not_take_in_a_row_that_was_never_shown(moderator):
    def confirm(asked):
        fields = {field["name"]: field["value"] for field in page(asked).select("form.reason input[name]")}
        return moderator.post(RUNS, fields | {"reason": "All wrong"})

    asked = moderator.post(RUNS, {"action": "retracted", "_selected_action": publish_run().id, "select_across": 1})
    publish_run(name="Latecomer")
    asked = confirm(asked)
    assert "The list has changed" in asked.text and "Latecomer" in asked.text
    assert Run.objects.listed().count() == 2
    confirm(asked)
    assert Run.objects.listed().count() == 0


def test_runs_are_picked_by_date_with_both_days_included(moderator):
    def picked(query):
        return [cell.text for cell in page(moderator.get(f"{RUNS}?{query}")).select(".field-observed")]

    for moment in ("01-31T23:59:59.999", "02-01T00:00:00.000", "02-02T23:59:59.999", "02-03T00:00:00.000"):
        publish_run(name=moment, observed=f"2026-{moment}Z")
    assert picked("observed_from=2026-02-01&observed_until=2026-02-02") == ["2026-02-02", "2026-02-01"]
    assert picked("observed_from=&observed_until=2026-01-31") == ["2026-01-31"]
    assert (len(picked("published_from=2000-01-01&_facets=1")), picked("published_until=2000-01-01")) == (4, [])
    assert moderator.get(f"{RUNS}?observed_from=yesterday").url.endswith("?e=1")


def test_a_submitter_sees_which_runs_they_would_retract():
    (run,) = published(author := signed_in(), make_result())
    for path in (run.get_absolute_url(), author.user.submissions.get().get_absolute_url()):
        assert "my softmax · PyTorch eager · 1.00 ms 64×128" in words(author.get(f"{path}/retract"))
