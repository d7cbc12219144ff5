"""One import, in the foreground."""

from collections.abc import Mapping
from dataclasses import replace

from runs.transactions import writing
from sources.imports import history
from sources.imports.options import make_order
from sources.imports.publishing import ImportReport, publish_reading
from sources.models import Import
from sources.readers.base import Progress, ReadError, no_progress


def import_source(
    name: str,
    location: str | None = None,
    *,
    ref: str | None = None,
    settings: Mapping[str, str] | None = None,
    attachments: Mapping[str, bytes] | None = None,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> ImportReport:
    """Raises ReadError, and leaves the catalog as it was, if the source cannot be read."""
    order = replace(make_order(name, location, ref, settings), attachments=attachments or {})
    if dry_run:
        return publish_reading(order, order.read(progress), dry_run=True, progress=progress)
    with history.sole_import(order.source):
        record = Import.objects.create(
            source=order.source,
            origin=Import.Origin.COMMAND,
            state=Import.State.RUNNING,
            is_from_upstream=order.is_from_upstream,
        )
        history.begin(record, order)
        try:
            reading = order.read(history.recording_progress(record, order, progress))
            history.update(record, progress=f"Publishing {reading.total:,} results")
            with writing():
                report = publish_reading(order, reading, progress=progress)
                history.finish_with(record, order, report)
        except ReadError as error:
            history.finish(record, Import.State.FAILED, error=order.public_text(str(error)))
            raise
    return report
