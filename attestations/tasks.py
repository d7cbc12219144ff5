from datetime import timedelta

from attestations.report_mail import mail_new_reports
from background.kinds import TaskKind, declare

declare(TaskKind("mail new reports", mail_new_reports, "mail", every=timedelta(hours=1), button="Mail new reports"))
