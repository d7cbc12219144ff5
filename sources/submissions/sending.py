"""Sending a previewed submission: to the moderators, or into the catalog if trust in its project covers it."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.audit import require_good_standing
from accounts.limits import Limit
from accounts.mail import mail_users
from accounts.parties import deciders
from background.queueing import enqueue
from kernelindex.lib.web.links import admin_url_of
from sources.models import Ownership, Submission
from sources.models.submissions import DRAFT_STATES
from sources.projects import trust
from sources.submissions.decisions import DECIDE
from sources.submissions.drafts import UPLOADS, StateChanged, where_it_stands
from sources.submissions.publishing import PUBLISH, publish_now_if_small

State = Submission.State
# A trusted project uploads far more than moderators could read.
WAITING = Limit(
    "a project's submissions for moderators",
    UPLOADS.uses,
    timedelta(days=1),
    "A moderator would have to see it, and a project's key can send them {uses} submissions a day.",
)


def send(submission: Submission, revision: int, *, by_project_key: bool = False) -> None:
    """Sending the same revision twice is no error, and counts once."""
    require_good_standing(submission.user)
    with transaction.atomic():
        project = trust.locked(submission.ownership_id)
        if not _leave_drafts(submission, revision):
            return
        if project and not project.is_current:
            raise StateChanged(f"Nothing was sent: you no longer own the project {project}.")
        same = Submission.objects.filter(id=submission.id)
        submission.refresh_from_db(fields=["preview"])
        why = trust.why_it_waits(submission, project, by_project_key=by_project_key) if project else ""
        if why or project is None:
            same.update(waits_because=why)
            _tell_moderators(submission, project if by_project_key else None)
            return
        trust.count_runs(project, submission.new_runs)
        same.update(state=State.APPROVED, is_under_trust=True)
        enqueue(PUBLISH, submission_id=str(submission.id))
    publish_now_if_small(submission)


def _leave_drafts(submission: Submission, revision: int) -> bool:
    """False if it was sent before."""
    previewed = Submission.objects.filter(id=submission.id, revision=revision)
    changes_something = Q(preview__new__gt=0) | Q(preview__renamed__gt=0) | Q(preview__restated__gt=0)
    # The project that is locked is that of the caller's copy, which another revision need not share.
    is_as_loaded = submission.revision == revision
    ready = previewed.filter(changes_something, state=State.READY)
    if is_as_loaded and ready.update(state=State.PENDING, sent_at=timezone.now()):
        return True
    if previewed.exclude(state__in=DRAFT_STATES).exists():
        return False
    if Submission.objects.filter(id=submission.id).exists():
        raise StateChanged("That preview is out of date, or has nothing new. Nothing was sent.")
    raise StateChanged(f"Nothing was sent: {where_it_stands(submission)}.")


def _tell_moderators(submission: Submission, key_project: Ownership | None) -> None:
    """Of what a project's key sends, they hear only while no other submission of the project waits."""
    if key_project:
        WAITING.spend(key_project.id)
        if key_project.submissions.filter(state=State.PENDING).exclude(id=submission.id).exists():
            return
    text = f"{submission.user.username} has sent results.\n\n{admin_url_of(submission)}\n"
    mail_users(deciders(DECIDE), "A new submission", text)
