from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from reruns.tensors import import_tensors
from sources.kit.hub import is_address
from sources.kit.reader import ReadError, ReadRequest


class Command(BaseCommand):
    help = "Store the recorded input tensors that reruns of FlashInfer-Bench and SOL-ExecBench solutions need."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("location", help="a folder with workloads and their safetensors, or a dataset's address")
        parser.add_argument("--ref", help="the dataset's commit, branch or tag")

    def handle(self, *args: Any, location: str, ref: str | None, **options: Any) -> None:
        if is_address(location) and settings.OFFLINE:
            raise CommandError("This site is offline. Name a folder.")
        if ref and not is_address(location):
            raise CommandError("--ref: a folder is read as it is; only a dataset's address has revisions")
        try:
            outcome = import_tensors(ReadRequest(location=location, ref=ref, cache_dir=settings.DATA_DIR / "upstream"))
        except ReadError as error:
            raise CommandError(str(error)) from None
        for reason in outcome.skipped:
            self.stderr.write(f"Skipped {reason}")
        self.stdout.write(
            f"Recorded inputs: {outcome.stored:,} stored, {outcome.unchanged:,} unchanged, "
            f"{len(outcome.skipped):,} skipped, {outcome.not_listed:,} not listed there."
        )
