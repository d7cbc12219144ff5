from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from kernelindex.ops.backups import back_up
from runs.management.base import CatalogCommand


class Command(CatalogCommand):
    help = "Write the whole database to one file, accounts and notes included. The site may be running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        back_up(file)
        self.stdout.write(f"Wrote {file}. It holds e-mail addresses and password hashes, so keep it private.")
