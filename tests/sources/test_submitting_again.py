"""Corrections, and files that are sent once more."""

import pytest
from django.utils import timezone

from runs.catalog.export import export_catalog
from runs.catalog.lifecycle import retract
from runs.catalog.verify import find_differences
from runs.models import Run
from sources.imports.importing import import_source
from sources.models import Submission
from tests.support.cast import act, bearer, signed_in
from tests.support.entries import fresh, then_an_empty_database
from tests.support.submissions import previewed, published, sent
from tests.support.web import words

pytestmark = pytest.mark.django_db
TOY = {"gpu": "L4", "operation": "Toy", "unit": "ms"}
DATED = {"observed": "2026-03-05"}


def table(*milliseconds):
    rows = (f"{1024 * size},{figure}\n" for size, figure in enumerate(milliseconds, 1))
    return "".join(["N,Mine\n", *rows]).encode(), "toy.csv"


def listed():
    assert list(find_differences()) == []
    return [run.latency_ns / 10**6 for run in Run.objects.listed().order_by("latency_ns")]


def latest():
    return Submission.objects.latest("created_at")


def retract_all(user, submission):
    return words(user.post(f"{submission.get_absolute_url()}/retract", {"reason": "Wrong licence"}, follow=True))


@pytest.mark.parametrize(("first", "then"), [({}, "today"), ({}, "2026-03-01"), (DATED, "2026-03-01"), (DATED, "")])
@pytest.mark.any_database
def test_a_later_submission_wins_whatever_the_dates_and_its_preview_says_so(first, then):
    user = signed_in()
    (wrong,) = published(user, *table(9), **TOY, **first)
    published(user, *table(2), **TOY, observed=timezone.now().date() if then == "today" else then)
    preview = latest().preview
    assert (listed(), preview["superseded"]) == ([2], 1)
    assert [(row["rank"], row["among"], row["supersedes"]) for row in preview["rows"]] == [(1, 1, str(wrong.id))]


def test_the_one_that_was_sent_later_wins_in_whichever_order_they_are_approved():
    user, moderator = signed_in(), signed_in("moderator")
    drafted_first = previewed(user, *table(2), **TOY)
    wrong = sent(user, *table(9), **TOY)
    user.post(f"{drafted_first.get_absolute_url()}/send/{drafted_first.revision}")
    for submission in (drafted_first, wrong):
        act(moderator, [submission], "approve")
    assert listed() == [2]


@pytest.mark.any_database
def test_a_figure_that_was_sent_once_more_outlasts_an_earlier_correction_that_is_approved_later():
    user, moderator = signed_in(), signed_in("moderator")
    published(user, *table(1, 5), **TOY)
    earlier, later = sent(user, *table(2, 5), **TOY), sent(user, *table(1, 6), **TOY)
    for submission in (later, earlier):
        act(moderator, [submission], "approve")
    assert listed() == [1, 6]


@pytest.mark.parametrize(("first", "then"), [({}, {}), ({}, DATED), (DATED, DATED)])
@pytest.mark.any_database
def test_a_retracted_file_can_be_sent_again_under_another_licence(first, then):
    user = signed_in()
    published(user, *table(1, 2), **TOY, **first)
    retract_all(user, latest())
    runs = published(user, *table(1, 2), **TOY, **then, licence="CC0-1.0")
    assert (latest().preview["new"], latest().preview["superseded"], listed()) == (2, 0, [1, 2])
    assert [(run.rank, run.provenance.licence) for run in runs] == [(1, "CC0-1.0")] * 2
    assert previewed(user, *table(1, 2), **TOY, **then).preview["new"] == 0


@pytest.mark.parametrize("dates", [{}, DATED])
@pytest.mark.any_database
def test_the_moderator_is_told_why_a_result_was_retracted_before(dates):
    user = signed_in()
    (run,) = published(user, *table(1), **TOY, **dates)
    retract(run, "It times an empty kernel")
    submission = sent(user, *table(1), **TOY, **dates)
    assert "It times an empty kernel" in words(signed_in("moderator").get(submission.get_absolute_url()))
    assert listed() == []


@pytest.mark.any_database
def test_a_run_that_comes_back_under_its_own_digest_keeps_its_history():
    user = signed_in()
    (run,) = published(user, *table(1), **TOY, **DATED)
    retract_all(user, latest())
    published(user, *table(1), **TOY, **DATED, licence="CC0-1.0")
    assert [event.reason for event in fresh(run).history] == [
        "By its submitter: Wrong licence",
        "Submitted again, under CC0-1.0.",
    ]


def test_an_export_holds_both_the_retracted_run_and_the_one_that_was_sent_again(tmp_path):
    with then_an_empty_database():
        user = signed_in()
        published(user, *table(1), **TOY)
        retract_all(user, latest())
        published(user, *table(1), **TOY)
        before = list(Run.objects.order_by("id").values_list("id", "is_retracted", "superseded_by"))
        export_catalog(tmp_path / "catalog.jsonl")
    import_source("manifests", str(tmp_path / "catalog.jsonl"))
    assert list(Run.objects.order_by("id").values_list("id", "is_retracted", "superseded_by")) == before
    assert len(before) == 2


@pytest.mark.parametrize("dates", [{}, DATED])
def test_a_figure_that_comes_back_belongs_to_the_submission_that_brought_it(dates):
    user = signed_in()
    (first,) = published(user, *table(1), **TOY, **dates)
    published(user, *table(2), **TOY, **dates)
    assert published(user, *table(1), **TOY, **dates) == [first]
    assert (listed(), latest().preview["new"], latest().preview["superseded"]) == ([1], 1, 1)
    assert "Runs retracted: 1." in retract_all(user, latest())
    assert listed() == []


@pytest.mark.any_database
def test_a_submission_says_when_its_runs_are_retracted(client):
    user, moderator = signed_in(), signed_in("moderator")
    one, _ = published(user, *table(1, 2), **TOY)
    submission, key = latest(), bearer(user.user)

    def shown():
        pages = [user.get(submission.get_absolute_url()), user.get("/account")]
        pages.append(moderator.get(f"/admin/sources/submission/{submission.id}/change/"))
        state = client.get(f"/api/v1/submissions/{submission.id}", headers=key).json()["state"]
        return state, {("Retracted" in words(each), "partly retracted" in words(each)) for each in pages}

    assert shown() == ("published", {(False, False)})
    retract(one, "Wrong")
    assert shown()[0] == "published"
    assert all(is_partly for _, is_partly in shown()[1])
    retract_all(user, submission)
    assert shown() == ("retracted", {(True, False)})
    assert "Nothing was retracted" in retract_all(user, submission)
    assert user.get(f"{submission.get_absolute_url()}/retract").url == submission.get_absolute_url()


@pytest.mark.any_database
def test_the_api_says_when_a_run_was_retracted_already(client):
    user = signed_in()
    (run,) = published(user, *table(1), **TOY)
    address, key = f"/api/v1/runs/{run.id}/retraction", bearer(user.user)
    replies = [client.post(address, {"reason": "Wrong"}, "application/json", headers=key).json() for _ in range(2)]
    assert [reply["wasRetractedAlready"] for reply in replies] == [False, True]
