from typing import Any

from attestations.report_mail import send_report_digest
from runs.management.base import CatalogCommand


class Command(CatalogCommand):
    help = "Mail the moderators the open reports that no digest has named yet."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"New reports mailed: {send_report_digest()}.")
