"""Filing a report."""

import json
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils.crypto import get_random_string, salted_hmac

from accounts.audit import require_good_standing
from accounts.limits import Limit
from accounts.models import User
from attestations.models import Note, Report
from runs.models import Run

# By client and never by run, so that nobody can use up a run's allowance for everyone else.
REPORTS_PER_CLIENT = Limit("reports", 10, timedelta(hours=1), "You can send {uses} reports an hour.")
# Without the characters that are misread: 0 and O, 1, I and L.
_REFERENCE_CHARACTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


@transaction.atomic
def file_report(
    run: Run, *, client: str, reporter: User | None, kind: str, body: str, contact: str = "", note: Note | None = None
) -> Report:
    """Sending the same report again, while it is open, returns the first."""
    if reporter:
        require_good_standing(reporter)
    sent = json.dumps([client, reporter and reporter.id, run.digest, note and note.id, kind, body, contact])
    report, is_new = _get_or_create(sent, run=run, note=note, reporter=reporter, kind=kind, body=body, contact=contact)
    if is_new:
        REPORTS_PER_CLIENT.spend(client)
    return report


def report_finding(run: Run, body: str) -> Report:
    """A report by the site itself, which counts against no limit."""
    return _get_or_create(json.dumps([run.digest, body]), run=run, kind=Report.Kind.INCORRECT_RESULT, body=body)[0]


def _get_or_create(sent: str, **fields: object) -> tuple[Report, bool]:
    return Report.objects.get_or_create(
        fingerprint=salted_hmac("report", sent, algorithm="sha256").hexdigest(),
        status=Report.Status.OPEN,
        defaults={
            "reference": f"R-{get_random_string(8, _REFERENCE_CHARACTERS)}",
            "token": secrets.token_urlsafe(32),
            **fields,
        },
    )
