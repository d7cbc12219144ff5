from typing import Any

from django.core.management.base import CommandError

from runs.catalog.verify import find_differences
from runs.management.base import CatalogCommand
from runs.models import Run


class Command(CatalogCommand):
    help = "Recompute every digest, rank, evidence level and signature, and list what differs from the stored ones."

    def handle(self, *args: Any, **options: Any) -> None:
        found = 0
        for difference in find_differences():
            found += 1
            self.stdout.write(difference)
        if found:
            raise CommandError(
                f"{found:,} stored values differ. recompute_ranks repairs derived ones; a damaged "
                "manifest needs a backup."
            )
        self.stdout.write(
            f"Checked {Run.objects.count():,} runs: every digest, rank, evidence level and signature agrees."
        )
