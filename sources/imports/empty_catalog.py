"""Gives a new site something to show: its upstreams' runs if they can be had, and otherwise the starter catalog."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from django.utils import timezone

from kernelindex.lib.text import printable
from runs.catalog.transactions import writing
from runs.manifests.entry import Entry
from runs.models import CatalogState, Run, Source
from sources.imports.first_imports import lacks_runs
from sources.imports.options import resolve_options
from sources.imports.publishing import publish_reading
from sources.imports.scheduling import queue_due_imports
from sources.kit.git import is_url
from sources.kit.reader import ReadError, no_progress
from sources.kit.upstream import local_path
from sources.models import Import, Upstream
from sources.registry import READERS, UPSTREAMS
from sources.upstream_names import upstream_of

STARTER = Path(__file__).parents[1] / "starter" / "catalog.jsonl"
_ANSWER_SECONDS = 3
_LOOK_EVERY_SECONDS = 1
# A web process may take over from one that died, which has told of the imports that ended earlier than this.
_STILL_NEWS = timedelta(minutes=1)
Say = Callable[[str], None]


def fill_empty_catalog(*, offline: bool, say: Say) -> list[int]:
    """Takes seconds, since it only queues the imports. Returns their ids."""
    upstreams = [] if offline else list(Upstream.objects.filter(is_on=True, slug__in=UPSTREAMS).order_by("slug"))
    if not Run.objects.exists() and not _any_answers(upstreams, say):
        _fall_back(say)
    under_way = Import.objects.unfinished().filter(is_dry_run=False)
    if lacking := [upstream.slug for upstream in upstreams if lacks_runs(upstream.slug)]:
        Upstream.objects.filter(slug__in=lacking).exclude(slug__in=under_way.values("source")).update(queued_at=None)
        queue_due_imports()
        say(f"Importing {', '.join(lacking)} in the background. The home page shows the progress.")
    return list(under_way.filter(source__in=lacking).values_list("id", flat=True))


def follow_first_imports(ids: list[int], say: Say) -> None:
    """Says how each one ends. If all have been tried and the catalog is still empty, it gets the starter after all."""
    while ids:
        time.sleep(_LOOK_EVERY_SECONDS)
        rows = list(Import.objects.filter(id__in=ids).defer("skipped"))
        for row in rows:
            if not row.is_unfinished and _is_news(row):
                say(_ending(row))
        ids = [row.id for row in rows if row.is_unfinished]
        if all(row.error for row in rows if row.is_unfinished) and not Run.objects.exists():
            _fall_back(say)


def load_starter() -> int:
    options = resolve_options("manifests", str(STARTER))
    reading = options.read(no_progress)
    # They are published on this site now, as an import's would be.
    results = (replace(each, published_at=None) if isinstance(each, Entry) else each for each in reading.results)
    with writing():
        outcome = publish_reading(options, replace(reading, results=results)).outcome
        size = outcome.published + outcome.unchanged
        CatalogState.objects.update(sample_size=size)
        sampled = [upstream_of(source) for source in Source.objects.values_list("slug", flat=True)]
        Upstream.objects.filter(slug__in=sampled).update(is_incomplete=True)
    return size


def _fall_back(say: Say) -> None:
    say(f"Loaded the starter catalog, a sample of {load_starter():,} real runs.")


def _is_news(row: Import) -> bool:
    return row.finished_at is None or timezone.now() - row.finished_at < _STILL_NEWS


def _ending(row: Import) -> str:
    if row.state == Import.State.SUCCEEDED:
        return f"Imported {row.source_name}: {row.published + row.unchanged:,} runs."
    return f"Could not import {row.source_name}: {row.error or row.hold_reason or row.get_state_display()}"


def _any_answers(upstreams: list[Upstream], say: Say) -> bool:
    """Asks all at once. If none answers, it says why of each."""
    replies: SimpleQueue[tuple[str, str]] = SimpleQueue()
    for upstream in upstreams:
        Thread(target=lambda each: replies.put((each.slug, _fault_of(each))), args=[upstream], daemon=True).start()
    faults = {upstream.slug: f"no answer within {_ANSWER_SECONDS} seconds" for upstream in upstreams}
    deadline = time.monotonic() + _ANSWER_SECONDS
    for _ in upstreams:
        try:
            slug, fault = replies.get(timeout=max(0, deadline - time.monotonic()))
        except Empty:
            break
        if not fault:
            return True
        faults[slug] = fault
    for slug, fault in faults.items():
        say(printable(f"Could not import {UPSTREAMS[slug].name}: {fault}"))
    return False


def _fault_of(upstream: Upstream) -> str:
    location, current_revision = upstream.location, READERS[upstream.slug].current_revision
    try:
        if not is_url(location):
            local_path(location)
        elif current_revision:
            current_revision(location)
    except (ReadError, OSError) as error:
        return str(error)
    return ""
