"""The mail that tells moderators of new reports."""

from django.conf import settings
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string

from accounts.mail import addresses_of, mail_each
from attestations.models import Report
from attestations.moderators import reachable_moderators

_REPORTS_LISTED = 50


@transaction.atomic
def mail_new_reports() -> int:
    """Returns how many there were. Each report is mailed once; if that fails, it waits for the next time."""
    addresses = addresses_of(reachable_moderators())
    if not addresses:
        return 0
    unmailed = Report.objects.filter(status=Report.Status.OPEN, is_mailed=False)
    waiting = unmailed.select_related("run__operation", "run__implementation").order_by("id")
    new = [report for report in waiting if unmailed.filter(id=report.id).update(is_mailed=True)]
    if new:
        context = {"reports": new[:_REPORTS_LISTED], "more": len(new[_REPORTS_LISTED:]), "site": settings.SITE_URL}
        text = render_to_string("attestations/digest.txt", context)
        mail_each(addresses, f"{len(new)} new report{pluralize(new)}", text)
    return len(new)
