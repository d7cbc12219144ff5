from typing import Any

from django.core.management.base import CommandError, CommandParser

from background.queueing import start_now
from runs.catalog.derive.rebuild import recompute_ranks
from runs.management.base import CatalogCommand
from runs.models import ComparisonGroup
from runs.tasks import RECOMPUTE_RANKS


class Command(CatalogCommand):
    help = "Rebuild every rank, record, caveat and evidence level from the runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--background", action="store_true", help="leave it to a worker, or to `serve`")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["background"]:
            start_now(RECOMPUTE_RANKS)
            self.stdout.write("Queued.")
            return
        try:
            changed = recompute_ranks()
        except ValueError:
            raise CommandError(
                "a stored manifest is damaged, so nothing was changed; verify_catalog names it"
            ) from None
        self.stdout.write(
            f"Ranked {ComparisonGroup.objects.count():,} comparison groups; {changed:,} rows were out of date."
        )
