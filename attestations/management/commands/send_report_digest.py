from typing import Any

from attestations.report_mail import mail_new_reports
from runs.management.base import CatalogCommand


class Command(CatalogCommand):
    help = "Mail the moderators the open reports that they have not been told of yet."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"New reports mailed: {mail_new_reports()}.")
