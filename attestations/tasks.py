from datetime import timedelta

from attestations.report_mail import send_report_digest
from background.kinds import TaskKind, declare

declare(TaskKind("mail new reports", send_report_digest, "mail", every=timedelta(hours=1), button="Mail new reports"))
