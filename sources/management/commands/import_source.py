import json
import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from kernelindex.lib.batches import batched
from kernelindex.lib.text import printable
from kernelindex.lib.web.links import url_to
from runs.management.base import CatalogCommand
from runs.models import Run
from sources.evaluations.headings import headings
from sources.imports.importing import import_source
from sources.imports.progress import show_progress
from sources.imports.publishing import ImportReport
from sources.kit.reader import ReadError, no_progress
from sources.registry import READERS, UPSTREAMS

_SKIPPED_SHOWN = 20


class Command(CatalogCommand):
    help = "Import benchmark results from an upstream or from files."

    def add_arguments(self, parser: CommandParser) -> None:
        formats = ", ".join(sorted(READERS.keys() - UPSTREAMS.keys()))
        parser.add_argument(
            "source", metavar="SOURCE", help=f"an upstream ({', '.join(UPSTREAMS)}) or a file format ({formats})"
        )
        parser.add_argument(
            "--from",
            dest="location",
            metavar="PATH_OR_URL",
            help="a git URL, folder or file (default: the source's upstream)",
        )
        parser.add_argument("--ref", help="the commit, branch or tag to import")
        parser.add_argument(
            "--set",
            dest="pairs",
            metavar="KEY=VALUE",
            action="append",
            default=[],
            help="a fact that the files do not state, such as machine=lab-1 or gpu='NVIDIA H100 PCIe'; repeatable",
        )
        parser.add_argument(
            "--attach", metavar="FILE", type=Path, action="append", default=[], help="a kernel's source; repeatable"
        )
        parser.add_argument("--dry-run", action="store_true", help="say what would happen, and change nothing")
        parser.add_argument("--json", action="store_true", help="print one object that accounts for every result")

    def handle(self, *args: Any, **options: Any) -> None:
        display = show_progress(sys.stderr) if sys.stderr.isatty() else nullcontext(no_progress)
        try:
            with display as progress:
                report = import_source(
                    options["source"],
                    options["location"],
                    ref=options["ref"],
                    settings=dict(map(_split_pair, options["pairs"])),
                    attachments=dict(map(_attachment, options["attach"])),
                    dry_run=options["dry_run"],
                    progress=progress,
                )
        except ReadError as error:
            raise CommandError(printable(str(error))) from None
        for notice in report.notices:
            self.stderr.write(printable(notice))
        if options["json"]:
            skipped = [{"item": entry.item, "reason": entry.reason} for entry in report.skipped]
            left_out = {"left_out": report.left_out} if report.left_out else {}
            self.stdout.write(json.dumps(asdict(report.outcome) | {"skipped": skipped} | left_out))
        else:
            self._describe(report, dry_run=options["dry_run"])

    def _describe(self, report: ImportReport, *, dry_run: bool) -> None:
        for skipped in report.skipped[:_SKIPPED_SHOWN]:
            self.stdout.write(printable(f"Skipped {skipped.item}: {skipped.reason}"))
        if len(report.skipped) > _SKIPPED_SHOWN:
            self.stdout.write(f"… and {len(report.skipped) - _SKIPPED_SHOWN:,} more; --json lists them all.")
        for reason, count in report.left_out.items():
            self.stdout.write(printable(f"Left out {count:,}: {reason}"))
        if report.vanished:
            self.stdout.write(f"No longer upstream, and still published: {report.vanished:,}.")
        if report.held_runs:
            self.stdout.write(f"Faster than physically possible, and held for review: {report.held_runs:,}.")
        revision = f" at {report.revision[:12]}" if report.revision else ""
        self.stdout.write(f"{'Dry run, nothing changed' if dry_run else 'Imported'}{revision}: {report.summary()}.")
        if not dry_run:
            for slug in _evaluations_in(report):
                self.stdout.write(f"Its page: {url_to('evaluation', slug)}")


def _evaluations_in(report: ImportReport) -> list[str]:
    """A file whose results name several GPUs has one for each."""
    batches = (Run.objects.filter(external_id__in=batch) for batch in batched(report.evaluated))
    return sorted({heading.slug for runs in batches for heading in headings(runs)})


def _attachment(path: Path) -> tuple[str, bytes]:
    try:
        return path.name, path.read_bytes()
    except OSError as error:
        raise CommandError(f"--attach {path}: {error.strerror}") from None


def _split_pair(pair: str) -> tuple[str, str]:
    key, _, value = pair.partition("=")
    if not key.strip() or not value.strip():
        raise CommandError(f"--set takes KEY=VALUE, such as dtype=bf16, not {pair!r}")
    return key.strip().lower(), value.strip()
