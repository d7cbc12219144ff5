"""Records, as Atom feeds."""

from datetime import datetime

from django.contrib.syndication.views import Feed
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from kernelindex.lib.web.links import url_to
from runs.display import warnings
from runs.display.figures import figure_of
from runs.display.formatting import format_ratio
from runs.models import Operation, Run
from runs.models.manifests import SITE
from runs.models.run_queries import RunQuerySet
from runs.queries.lookup import find_operation
from runs.queries.run_loading import load_for_lists

_LENGTH = 50
_MOST_READ_WHOLE = 1000


def _newest_of(operation: Operation) -> RunQuerySet:
    records = Run.objects.records().filter(operation=operation)
    if operation.run_count <= _MOST_READ_WHOLE:
        return records.few_newest_first()
    # An id begins with the date of observation, which dates a source's record. A submitter's counts from its approval.
    observed = records.filter(owner=SITE).order_by("-id").values("id")[:_LENGTH]
    approved = records.filter(~Q(owner=SITE)).order_by("-record_at", "-id").values("id")[:_LENGTH]
    return Run.objects.filter(id__in=[row["id"] for row in (*observed, *approved)]).few_newest_first()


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

    def items(self, operation: Operation | None) -> list[Run]:
        newest = _newest_of(operation) if operation else Run.objects.records().order_by("-record_at", "-id")
        return load_for_lists(newest.values_list("id", flat=True)[:_LENGTH])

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
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)
