"""The mail that tells moderators of new reports."""

from django.conf import settings
from django.core.mail import send_mass_mail
from django.db import transaction
from django.template.loader import render_to_string

from attestations.models import Report
from attestations.moderators import reachable_moderators

_REPORTS_LISTED = 50


@transaction.atomic
def send_report_digest() -> int:
    """Returns how many reports were new. Each is in one digest; if mail fails, they wait for the next."""
    recipients = list(reachable_moderators().values_list("email", flat=True))
    unmailed = Report.objects.filter(status=Report.Status.OPEN, is_mailed=False)
    waiting = unmailed.select_related("run__operation", "run__implementation").order_by("id") if recipients else []
    new = [report for report in waiting if unmailed.filter(id=report.id).update(is_mailed=True)]
    if new:
        subject = f"{settings.EMAIL_SUBJECT_PREFIX}{len(new)} new report{'s' * (len(new) > 1)}"
        context = {"reports": new[:_REPORTS_LISTED], "more": len(new[_REPORTS_LISTED:]), "site": settings.SITE_URL}
        text = render_to_string("attestations/digest.txt", context)
        send_mass_mail([(subject, text, None, [address]) for address in recipients])
    return len(new)
