"""Records, as Atom feeds."""

from datetime import datetime

from django.contrib.syndication.views import Feed
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from kernelindex.lib.web.links import url_to
from runs.display import warnings
from runs.display.figures import figure_of
from runs.display.formatting import format_ratio
from runs.models import Operation, Run
from runs.models.run_queries import RunQuerySet
from runs.queries.lookup import find_operation

_LENGTH = 50
_RECORDS_READ = 1000


def _record_candidates(operation: Operation) -> RunQuerySet:
    """An operation's index has its runs by date of observation, but a submitter's record counts from its approval.

    So those that are among the whole catalog's newest records are added, however long ago they were observed.
    """
    records = Run.objects.records()
    if operation.run_count <= _RECORDS_READ:
        return records.filter(operation=operation)
    last_observed = records.filter(operation=operation).order_by("-id").values_list("id", flat=True)[:_RECORDS_READ]
    last_set = records.order_by("-record_at", "-id").values_list("id", "operation")[:_RECORDS_READ]
    return records.filter(id__in={*last_observed, *(key for key, slug in last_set if slug == operation.slug)})


class RecordFeed(Feed):  # type: ignore[type-arg]
    """Of one operation, or of all. Its links are whole, or Django would complete them with the request's host."""

    feed_type = Atom1Feed
    author_name = "KernelIndex"

    def get_object(self, request: HttpRequest, slug: str | None) -> Operation | None:
        return find_operation(slug) if slug else None

    def title(self, operation: Operation | None) -> str:
        return _xml_text(f"KernelIndex records: {operation.title}") if operation else "KernelIndex records"

    def link(self, operation: Operation | None) -> str:
        return url_to("operation", operation.slug) if operation else url_to("records")

    def feed_url(self, operation: Operation | None) -> str:
        return url_to("operation_feed", operation.slug) if operation else url_to("record_feed")

    def items(self, operation: Operation | None) -> QuerySet[Run]:
        records = Run.objects.records().for_lists()
        if not operation:
            return records.order_by("-record_at", "-id")[:_LENGTH]
        candidates = _record_candidates(operation)
        newest = candidates.few_newest_first().values_list("id", flat=True)[:_LENGTH]
        return records.filter(id__in=list(newest)).few_newest_first()

    def item_title(self, run: Run) -> str:
        title = f"{run.operation.title}: {run.implementation.title}, {figure_of(run)} on {run.where}"
        if labels := warnings.labels_of(run):
            title += f" ({', '.join(labels)})"
        return _xml_text(title)

    def item_description(self, run: Run) -> str:
        """Feed readers take this as HTML."""
        gain = (
            f"{format_ratio(run.record_gain)} as fast as the leader before" if run.record_gain else "The first result"
        )
        sentences = [f"{gain}, for {run.group.workload.label}", f"{run.evidence.capitalize()} evidence"]
        return escape(_xml_text(". ".join([*sentences, *warnings.sentences_of(run)]) + "."))

    def item_link(self, run: Run) -> str:
        return url_to("run", run.id)

    def item_guid(self, run: Run) -> str:
        return run.id.urn

    def item_pubdate(self, run: Run) -> datetime | None:
        return run.record_at

    item_updateddate = item_pubdate


def record_feed(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    response = RecordFeed()(request, slug)
    # It is the newest record's date, which a retraction does not advance, so caches would keep what was retracted.
    del response["Last-Modified"]
    return response


def _xml_text(text: str) -> str:
    """XML cannot hold control characters, even as escapes."""
    return "".join(character if character.isprintable() else " " for character in text)
