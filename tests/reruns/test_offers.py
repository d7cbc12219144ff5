"""A user offers a machine, and an administrator decides."""

import re

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.core import mail

from accounts.models import AuditEntry, User
from accounts.personal_data import delete_account
from reruns.models import Job, Offer, Runner
from runs.catalog.verify import find_differences
from runs.models import Run
from tests.support.cast import act, signed_in
from tests.support.entries import fresh
from tests.support.reruns import FakeRunner, device, dispatch, make_result, publish_measured, queue
from tests.support.submissions import published
from tests.support.web import page, words

pytestmark = pytest.mark.django_db
FORM = {"name": "attic", "hardware": "H100 <b>PCIe</b>", "details": "Idle at night"}


def offer(user, **changes):
    return user.post("/runners/new", FORM | changes)


def token_for(client):
    found = re.search(r"kir_\w+", client.post(f"/account/machines/{Offer.objects.get().id}/token").text)
    return found and found[0]


class OfferedRunner(FakeRunner):
    def __init__(self, token):
        self.name, self.token, self.key = FORM["name"], token, Ed25519PrivateKey.generate()
        self.device, self.secret = device(uuid="GPU-attic"), "secret-of-the-attic-" * 2


@pytest.fixture
def user():
    return signed_in()


@pytest.fixture
def root():
    return signed_in("administrator")


@pytest.fixture
def runner(user, root):
    offer(user)
    act(root, Offer.objects.all(), "accept")
    runner = OfferedRunner(token_for(user))
    assert runner.enroll().status_code == 200
    assert runner.claim() is None
    return runner


def test_only_the_sender_of_an_accepted_offer_gets_a_token(user, root, client):
    assert offer(client).status_code == offer(user).status_code == 302
    assert [message.to for message in mail.outbox] == [["administrator@example.org"]]
    assert "Offers of machines" in root.get("/admin/").text
    assert token_for(user) is None

    moderator = signed_in("moderator")
    assert act(moderator, Offer.objects.all(), "accept").status_code == 403
    reply = act(root, Offer.objects.all(), "accept", "Welcome")
    assert (mail.outbox[-1].to, "Welcome" in mail.outbox[-1].body) == (["user@example.org"], True)
    assert AuditEntry.objects.filter(action="accepted", actor=root.user, reason="Welcome").exists()
    invitation = root.post("/admin/reruns/runner/add/", {"name": "attic"})
    assert not any("kir_" in text for text in (reply.text, invitation.text, mail.outbox[-1].body))
    assert token_for(root) is token_for(moderator) is None

    lost, runner = OfferedRunner(token_for(user)), OfferedRunner(token_for(user))
    assert [each.enroll().status_code for each in (lost, runner)] == [403, 200]
    assert token_for(user) is None
    assert "attic offered by user" in words(client.get("/reruns"))
    assert "H100 <b>PCIe</b>" in words(user.get("/account"))


def test_a_declined_offer_gives_its_reason_and_cannot_be_accepted_afterwards(user, root):
    offer(user)
    act(root, Offer.objects.all(), "decline", "We do not know you")
    act(root, Offer.objects.all(), "accept")
    assert "declined: We do not know you" in words(user.get("/account"))
    assert "We do not know you" in mail.outbox[-1].body
    assert not Runner.objects.exists()


def test_an_offer_needs_a_free_name_a_sender_in_good_standing_and_patience(user):
    FakeRunner("taken")
    for changes in ({"name": "taken"}, {"name": "a b"}, {"hardware": "\u200b"}, {"hardware": "a\nb"}, {"details": " "}):
        assert offer(user, **changes).status_code == 200
    assert offer(signed_in("suspended")).status_code == 403
    assert [offer(user, name=name).status_code for name in "aabcd"] == [302, 200, 302, 302, 429]
    assert Offer.objects.count() == 3


def test_an_offer_is_not_accepted_by_its_sender_under_a_lost_name_or_from_a_suspended_user(root):
    sender = signed_in("other", "administrator")
    offer(sender)
    assert "You are a party to it" in act(sender, Offer.objects.all(), "accept").text
    FakeRunner("attic")
    assert "Another runner has its name" in act(root, Offer.objects.all(), "accept").text
    User.objects.filter(username="other").update(is_suspended=True)
    assert "sender is suspended" in act(root, Offer.objects.all(), "accept").text
    assert Offer.objects.get().state == "waiting"


def test_an_offered_runner_confirms_the_runs_of_others_and_never_gets_its_owners(user, runner, client):
    assert runner.rerun(publish_measured()) == "confirmed"
    (own,) = published(user, make_result(problem="class Model: 'mine'"))
    assert runner.take(Run.objects.with_manifests().get(id=own.id)) is None
    assert "runner that is not its submitter's" in words(client.get("/reruns"))
    other = FakeRunner("operators")
    assert other.rerun(own) == "confirmed"
    # A second confirmation is left to another runner, but not to one that may not give it.
    assert other.rerun(own) == "confirmed"


@pytest.mark.any_database
def test_a_suspended_users_runner_gets_no_jobs(user, runner):
    User.objects.filter(id=user.user.id).update(is_suspended=True)
    assert runner.take(publish_measured()) is None


def test_withdrawing_before_enrolment_spoils_the_token_and_frees_the_name(user, root):
    offer(user)
    act(root, Offer.objects.all(), "accept")
    runner, address = OfferedRunner(token_for(user)), f"/account/machines/{Offer.objects.get().id}/withdraw"
    root.post(address)
    assert Offer.objects.get().state == "accepted"
    user.post(address)
    assert runner.enroll().status_code == 403
    assert offer(user).status_code == 302


@pytest.mark.parametrize("deletes_account", [False, True])
@pytest.mark.any_database
def test_a_runner_whose_owner_leaves_stops_and_what_it_confirmed_stays(user, runner, client, deletes_account):
    run = publish_measured()
    runner.rerun(run)
    (exported,) = user.get("/account/data.json").json()["offeredMachines"]
    assert (exported["details"], exported["runner__public_key"]) == ("Idle at night", runner.row.public_key)
    queue(run)
    dispatch()
    if deletes_account:
        delete_account(user.user)
    else:
        user.post(f"/account/machines/{Offer.objects.get().id}/withdraw")
    # Released runners stop on this code.
    assert runner.post("claim", {"device": runner.device}).json()["code"] == "runner_revoked"
    assert (Job.objects.open().get().state, fresh(run).evidence) == ("waiting", "verified")
    assert list(find_differences()) == []
    assert Offer.objects.exists() != deletes_account
    assert f"offered by {'a deleted account' if deletes_account else 'user'}" in words(client.get("/reruns"))


def test_an_administrator_sees_whose_a_runner_is_and_can_delete_that_user(user, root, runner):
    address = f"/admin/reruns/runner/{runner.row.id}/change/"
    assert page(root.get(address)).select_one(".field-offered_by .readonly").text == "user"
    published(user, make_result())
    root.post(f"/admin/accounts/user/{user.user.id}/delete/", {"post": "yes"})
    assert (runner.row.state, Offer.objects.count()) == ("retired", 0)
    assert "a deleted account" in root.get(address).text
