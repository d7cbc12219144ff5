"""Each step of a submission happens once or not at all, says which, and makes nobody wait for long."""

import json

import pytest
from django.core import mail

from accounts.personal_data import delete_account
from runs.models import CatalogState, Run
from sources.models import Submission, SubmittedFile
from sources.submissions import decisions, draft_reading, publishing, sending
from sources.submissions.reading import SubmissionFiles
from tests.support.cast import act, bearer, signed_in
from tests.support.submissions import ANSWERS, as_file, previewed, sent, uploaded
from tests.support.web import words
from tests.support.work import work

TOY = {"gpu": "L4", "operation": "Toy", "unit": "ms"}


def table(rows=1, figure=1.5):
    return "".join(["N,Mine\n", *(f"{size},{figure}\n" for size in range(1, rows + 1))]).encode(), "toy.csv"


def test_steps_taken_at_once_have_one_winner_keep_to_the_quota_and_are_told_the_truth(migrated_site):
    printed = migrated_site.python("from tests.sources.submission_races import race; race()")
    outcome = json.loads(printed.splitlines()[-1])
    assert outcome["quota"] == ["pending", "pending", "published", "published"]
    assert len(set(outcome["uploads"])) == 1
    races = outcome["decisions"]
    ends = {"approve": ("published", 1), "reject": ("rejected", 0), "withdraw": (None, 0)}
    assert len({tuple(race["pair"]) for race in races}) == 8
    for race in races:
        (winner,) = [name for name, was_done in zip(race["pair"], race["done"], strict=True) if was_done]
        assert (race["state"], race["runs"], race["files"]) == (*ends[winner], 0), race


def test_sending_twice_is_no_error_and_tells_the_moderators_once(db, client):
    user, _ = signed_in(), signed_in("moderator")
    submission, key = previewed(user, *table(), **TOY), bearer(user.user)

    def post(path, body):
        return client.post(f"/api/v1/submissions/{submission.id}{path}", body, "application/json", headers=key)

    sending.send(submission, submission.revision)
    # As the second of two requests would, this one still holds the draft.
    sending.send(submission, submission.revision)
    assert post("/send", {"revision": submission.revision}).json()["state"] == "pending"
    work()
    assert len(mail.outbox) == 1
    assert post("/send", {"revision": submission.revision + 1}).status_code == 409
    assert "has been sent" in post("", {"answers": {"machine": "other"}}).json()["detail"]
    changed = user.post(submission.get_absolute_url(), ANSWERS | TOY | {"machine": "other"}, follow=True)
    assert "can no longer be changed" in words(changed)


@pytest.mark.any_database
def test_the_moderator_and_the_sender_hear_why_a_submission_was_not_published(db):
    user, moderator = signed_in(), signed_in("moderator")
    rejected, outdated = (sent(user, *table(figure=figure), **TOY) for figure in (1, 2))
    act(moderator, [rejected], "reject")
    # As if a release that asked nothing about this caption had previewed it.
    SubmittedFile.objects.filter(submission=outdated).update(content=b"N,mine_s\n1,2.5\n")
    said = words(act(moderator, [rejected, outdated], "approve"))
    assert "already decided it, and it is rejected" in said
    for text in (said, words(user.get(outdated.get_absolute_url()))):
        assert "could not be published" in text
        assert "toy.csv, line 1: 'mine_s' may be in s" in text
    assert ("done for" in said, Run.objects.count()) == (False, 0)


@pytest.mark.any_database
def test_the_moderator_hears_of_a_sender_who_left_between_approval_and_publication(db, monkeypatch):
    submission = sent(signed_in(), *table(), **TOY)
    monkeypatch.setattr(publishing, "publish_submission", lambda _: delete_account(submission.user))
    assert "has deleted their account" in act(signed_in("moderator"), [submission], "approve").text


@pytest.mark.any_database
def test_a_moderator_approves_their_own_submission_only_when_alone_and_the_run_says_so(db, client):
    moderator = signed_in("moderator")
    act(moderator, [sent(moderator, *table(), **TOY)], "approve")
    assert "a moderator who is a party to it" in words(client.get(Run.objects.get().get_absolute_url()))
    other, second = signed_in("other", "moderator"), sent(moderator, *table(figure=2), **TOY)
    assert "another moderator must decide" in words(act(moderator, [second], "approve"))
    act(other, [second], "approve")
    assert Run.objects.listed().get().history == []


@pytest.fixture
def few_results(monkeypatch):
    for module in (draft_reading, decisions):
        monkeypatch.setattr(module, "SMALL_RESULTS", 3)


@pytest.mark.any_database
def test_a_few_bytes_with_many_results_are_previewed_and_published_in_the_background(db, few_results):
    user = signed_in()
    submission = uploaded(user, *table(4))
    assert "Being read" in words(user.post(submission.get_absolute_url(), ANSWERS | TOY, follow=True))
    work()
    user.post(f"{submission.get_absolute_url()}/send/2")
    assert "will be published in the background" in act(signed_in("moderator"), [submission], "approve").text
    assert Run.objects.count() == 0
    work()
    assert Run.objects.count() == 4


@pytest.mark.any_database
def test_of_many_small_submissions_only_the_first_are_published_while_the_moderator_waits(db, few_results):
    user = signed_in()
    submissions = [sent(user, *table(2), **TOY, machine=machine) for machine in ("one", "two")]
    act(signed_in("moderator"), submissions, "approve")
    assert sorted(Submission.objects.values_list("state", flat=True)) == ["approved", "published"]
    work()
    assert Run.objects.count() == 4


@pytest.mark.any_database
def test_an_approval_has_read_its_files_before_it_takes_the_lock(db, monkeypatch):
    submission, results, stamps = sent(signed_in(), *table(2), **TOY), SubmissionFiles.results, []

    def stamp():
        return list(CatalogState.objects.values_list("version"))

    def watched(files):
        yield from results(files)
        stamps.append(stamp())

    monkeypatch.setattr(SubmissionFiles, "results", watched)
    moderator, before = signed_in("moderator"), stamp()
    act(moderator, [submission], "approve")
    assert stamps == [before] != [stamp()]


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("замеры ядра.csv", "замеры ядра.csv"),
        ("मापन.csv", "मापन.csv"),
        ("re\u0301sultats.csv", "résultats.csv"),
        ("a\u202eb;$(c).csv", "ab___c_.csv"),
        ("測" * 100 + ".csv", "測" * 48 + ".csv"),
    ],
)
def test_a_file_keeps_its_name_in_any_script(db, name, kept):
    submission = previewed(signed_in(), table()[0], name, **TOY)
    assert (submission.title, submission.preview["new"]) == (kept, 1)


@pytest.mark.any_database
def test_two_kernels_with_cyrillic_names_stay_two(db):
    kernels = [as_file(f"def {name}(): pass".encode(), f"{name}.py") for name in ("один", "пять")]
    submission = previewed(signed_in(), "N,один,пять\n1,1.5,2.5\n".encode(), "toy.csv", kernels, **TOY)
    assert [row["withSource"] for row in submission.preview["rows"]] == [True, True]
