"""A project's key, and what trust lets it do."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import AuditEntry
from accounts.suspension import reinstate, suspend
from runs.catalog.verify import find_differences
from runs.models import FastestKnown, Run
from sources.models import Ownership, Submission
from sources.projects import deciding, trust
from sources.submissions import drafts, publishing, sending
from sources.submissions.decisions import approve
from sources.submissions.retraction import retract_own
from tests.sources.projects.steps import API, post_file, post_send, send, submit, upload
from tests.support.cast import bearer, make_user
from tests.support.projects import key_headers, owned_project, trusted_project
from tests.support.reruns import administrator
from tests.support.work import work

pytestmark = pytest.mark.django_db


def _trusted(**more):
    project, token = trusted_project(**more)
    return project, key_headers(token)


def test_a_trusted_key_publishes_at_once_without_mail_and_at_no_higher_evidence_level(mailoutbox):
    moderator, (project, key) = administrator(), _trusted()
    draft = upload(key)
    reply = send(key, draft)
    assert (reply["state"], reply["underTrust"], reply["waitsBecause"]) == ("published", True, None)
    assert send(key, draft) == reply
    work()
    assert (mailoutbox, Ownership.objects.get().runs_today) == ([], 1)
    entry = AuditEntry.objects.get(action="published under trust")
    assert (entry.actor, entry.target, reply["id"] in entry.reason) == (project.user, f"ownership {project.id}", True)

    by_hand = submit(bearer(project.user), 2, project=project.slug)
    assert (by_hand["state"], by_hand["waitsBecause"]) == ("pending", "Only the project's own key publishes at once.")
    approve(moderator, [Submission.objects.get(id=by_hand["id"])], "Fine")
    first, second = Run.objects.order_by("commit")
    assert first.evidence == second.evidence

    retract_own(project.user, Run.objects.filter(id=second.id), "Wrong")
    assert submit(key, 2)["waitsBecause"] == "It has results that were retracted before."


def test_past_the_quota_submissions_wait_and_the_moderators_hear_of_it_once(mailoutbox, monkeypatch):
    monkeypatch.setattr(drafts, "UPLOADS", replace(drafts.UPLOADS, uses=1))
    monkeypatch.setattr(sending, "WAITING", replace(sending.WAITING, uses=2))
    administrator()
    _, key = _trusted(daily_runs=3)
    uploads = [upload(key, number, rows=2) for number in range(4)]
    replies = [send(key, draft) for draft in uploads[:3]]
    assert [reply["state"] for reply in replies] == ["published", "pending", "pending"]
    assert "quota of runs: it has 2, with 1 of 3 left" in replies[1]["waitsBecause"]
    work()
    assert len(mailoutbox) == 1
    assert post_send(key, uploads[3]).status_code == 429
    Ownership.objects.update(counted_on=timezone.now().date() - timedelta(days=1))
    assert send(key, uploads[3])["state"] == "published"


def test_trust_does_not_cover_restating_the_owners_runs_outside_the_project():
    project, key = _trusted()
    approve(administrator(), [Submission.objects.get(id=submit(bearer(project.user))["id"])], "Fine")
    assert submit(key, 2)["state"] == "published"
    stated = {"primitive": "rmsnorm", "precision": "bf16", "axes": "tokens=2048, hidden=N"}
    assert "of runs outside the project" in submit(key, 3, **stated)["waitsBecause"]


def test_a_branch_states_no_primitive_for_the_main_branch():
    _, key = _trusted()
    stated = {"primitive": "rmsnorm", "precision": "bf16", "axes": "tokens=2048, hidden=N"}
    submit(key, 1, branch="first", **stated)
    submit(key, 2)
    assert submit(key, 3, branch="later", **stated)["preview"]["statementsIgnored"] == 1
    assert (Run.objects.listed().get().group.workload.case_key, FastestKnown.objects.count()) == ("", 0)
    assert list(find_differences()) == []


def test_two_jobs_of_one_commit_that_are_read_at_once_give_it_one_date(monkeypatch):
    _, key = _trusted()
    first, second = upload(key, machine="one"), upload(key, machine="two")
    writing = publishing.writing

    def let_the_other_job_in():
        monkeypatch.setattr(publishing, "writing", writing)
        send(key, second)
        return writing()

    monkeypatch.setattr(publishing, "writing", let_the_other_job_in)
    send(key, first)
    one, two = Run.objects.all()
    assert one.commit_sent_at == two.commit_sent_at


def test_after_a_week_only_the_counts_stay_of_a_preview_that_trust_published(client):
    _, key = _trusted()
    old, recent = submit(key, 1), submit(key, 2)
    Submission.objects.filter(id=old["id"]).update(created_at=timezone.now() - timedelta(days=8))
    drafts.shorten_old_previews()
    previews = [client.get(f"{API}/{each['id']}", headers=key).json()["preview"] for each in (old, recent)]
    assert previews == [old["preview"] | {"rows": [], "claims": []}, recent["preview"]]


def _revoke(moderator, project):
    deciding.revoke_trust(moderator, [project], "Odd figures")


def _suspend_and_reinstate(moderator, project):
    suspend(moderator, [project.user], "Odd figures")
    reinstate(moderator, [project.user], "Explained")


@pytest.mark.parametrize(("end", "action"), [(_revoke, "trust revoked"), (_suspend_and_reinstate, "trust lapsed")])
def test_the_end_of_trust_stops_what_is_uploaded_or_approved_but_not_yet_published(end, action):
    project, key = _trusted()
    approved, draft = upload(key, 1), upload(key, 2)
    Submission.objects.update(is_small=False)
    assert send(key, approved)["state"] == "approved"
    end(administrator(), project)
    work()
    assert send(key, approved)["waitsBecause"] == trust.TRUST_ENDED
    assert send(key, draft)["waitsBecause"] == "The project fastnorm is not trusted to publish at once."
    assert not Run.objects.exists()
    assert AuditEntry.objects.filter(action=action, target=f"ownership {project.id}").count() == 1


def test_a_projects_key_reaches_only_that_projects_submissions(client):
    project, key = _trusted(user=make_user())
    other = owned_project(project.user, "other")
    personal = bearer(project.user)
    for draft in (upload(personal, machine=""), upload(personal, machine="", project=other.slug)):
        address = f"{API}/{draft['id']}"
        replies = [ask(address, headers=key) for ask in (client.get, client.post, client.delete)]
        assert [reply.status_code for reply in (*replies, post_send(key, draft))] == [404] * 4
    assert post_file(key, project="other").status_code == 403
    own = upload(key, machine="")
    moving = {"answers": {"project": "other"}}
    assert client.post(f"{API}/{own['id']}", moving, content_type="application/json", headers=key).status_code == 403
    assert client.delete(f"{API}/{own['id']}", headers=key).status_code == 204
    for path in ("retraction", "attestations", "reproductions"):
        assert client.post(f"/api/v1/runs/{own['id']}/{path}", headers=key).json()["code"] == "missing_scope"
