from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from accounts.models import User
from kernelindex.ops.backups import restore
from runs.management.base import CatalogCommand
from runs.models import Run


class Command(CatalogCommand):
    help = "Fill a new database from a backup, or from another site's SQLite file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        restore(file)
        self.stdout.write(f"Restored. Runs: {Run.objects.count():,}. Accounts: {User.objects.count():,}.")
