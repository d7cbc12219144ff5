"""Telling moderators of the reruns that wait for them."""

from accounts.mail import mail_users
from attestations.moderators import reachable_moderators
from kernelindex.lib.web.links import admin_url_of
from reruns.models import Job, Rerun
from reruns.results.verdicts import CODE_NOT_READ


def mail_request(job: Job) -> None:
    text = f"{job.requester} asks for a rerun of {job}. Approve or decline it here:"
    _mail("A rerun is requested", text, admin_url_of(job))


def mail_if_code_is_unread(rerun: Rerun) -> None:
    if rerun.reason == CODE_NOT_READ:
        run = rerun.original
        text = f"A rerun of {run.title} counts once you have read its code:"
        _mail("A rerun waits for its code to be read", text, admin_url_of(run))


def _mail(subject: str, text: str, link: str) -> None:
    mail_users(reachable_moderators(), subject, f"{text}\n\n{link}\n")
