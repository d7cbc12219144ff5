"""Taking a signed result from a runner."""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from attestations.reports import report_finding
from kernelindex.lib.web.links import url_to
from reruns.display.cards import Card, reruns_around
from reruns.jobs.dispatch import ask_for_dispatch
from reruns.jobs.leases import just_ended, leased_job, still_leased
from reruns.jobs.moderator_mail import mail_if_code_is_unread
from reruns.models import Job, Rerun, Runner
from reruns.refusals import Refusal
from reruns.results.linking import entry_for
from reruns.results.signed import Payload, SignedResult, Terms
from reruns.results.verdicts import OPENS_A_REPORT
from runs.catalog.transactions import writing
from runs.models import Run
from runs.publish import publish

_CLOCK_SKEW = timedelta(hours=1)


def accept_result(runner: Runner, signed: SignedResult) -> Rerun:
    """Raises Refusal, and then nothing has changed. The same result again gives the same rerun."""
    if signed.public_key != runner.public_key:
        raise Refusal(403, "wrong_key", "The result is not signed with this runner's key.")
    if not signed.is_intact:
        raise Refusal(403, "bad_signature", "The signature does not hold: the result was altered.")
    if known := Rerun.objects.filter(signature=signed.signature).first():
        return known
    try:
        payload = signed.contents
    except ValueError as error:
        raise Refusal(422, "invalid_result", f"payload: {error}") from None
    job = _job_answered_by(runner, payload)
    original = Run.objects.with_manifests().get(id=job.run_id)
    try:
        entry = entry_for(signed, original.to_entry(), runner.name)
    except ValueError as error:
        raise Refusal(422, "invalid_result", f"payload: {error}") from None
    # An import can hold the catalog for longer than the lease has left, and this result came in time.
    still_leased(job).update(lease_until=timezone.now() + settings.RERUN_TIME_LIMIT)
    with writing():
        if not still_leased(job).end(Job.State.DONE):
            if known := Rerun.objects.filter(signature=signed.signature).first():
                return known
            raise just_ended()
        publish([entry])
        rerun = Rerun.objects.get(signature=signed.signature)
        if rerun.verdict in OPENS_A_REPORT:
            explanation = Card.of_rerun(reruns_around(rerun.run).get()).explanation
            finding = f"Rerun by {runner.name}: {rerun.verdict.replace('_', ' ')}. {explanation}"
            report_finding(original, f"{finding}\n{url_to('run', rerun.run_id)}")
        mail_if_code_is_unread(rerun)
        ask_for_dispatch()
    return rerun


def _job_answered_by(runner: Runner, payload: Payload) -> Job:
    job = leased_job(runner, payload.job.id, payload.job.nonce)
    if payload.job != Terms.model_validate_json(job.terms_json) or not payload.job.were_followed_by(payload.result):
        raise Refusal(422, "other_terms", "What was measured is not what the job asked for.")
    measured_at = datetime.fromisoformat(payload.result.measured_at)
    if not job.created_at - _CLOCK_SKEW <= measured_at <= timezone.now() + _CLOCK_SKEW:
        raise Refusal(422, "wrong_time", "It was measured before the job, or in the future. Set the runner's clock.")
    return job
