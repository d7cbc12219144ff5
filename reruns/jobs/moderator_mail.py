"""Telling moderators of the reruns that wait for them."""

from django.conf import settings
from django.urls import reverse

from accounts.mail import mail_users
from attestations.moderators import reachable_moderators
from reruns.models import Job, Rerun
from reruns.results.verdicts import CODE_NOT_READ


def mail_request(job: Job) -> None:
    text = f"{job.requester} asks for a rerun of {job}. Approve or decline it here:"
    _mail("A rerun is requested", text, reverse("admin:reruns_job_change", args=[job.id]))


def mail_if_code_is_unread(rerun: Rerun) -> None:
    if rerun.reason == CODE_NOT_READ:
        run = rerun.original
        text = f"A rerun of {run.title} counts once you have read its code:"
        _mail("A rerun waits for its code to be read", text, reverse("admin:runs_run_change", args=[run.id]))


def _mail(subject: str, text: str, path: str) -> None:
    mail_users(reachable_moderators(), subject, f"{text}\n\n{settings.SITE_URL}{path}\n")
