"""What the public is told of each source."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import Exists, F, Max, OuterRef

from runs.catalog_facts import until_next_write
from runs.manifests.provenance import SourceInfo
from runs.models import Run, Source, Term
from sources.leaderboards.listing import SUITES_OF_SOURCE
from sources.models import Import, Upstream
from sources.registry import UPSTREAMS
from sources.upstream_names import source_of

State = Import.State
_ANSWERED = (State.SUCCEEDED, State.UNCHANGED, State.AWAITING_APPROVAL, State.REJECTED)
# So many of a source's newest runs are searched for a baseline. One without any may have millions.
_RUNS_SEARCHED = 1000


@dataclass
class Overview:
    info: SourceInfo
    coverage: dict[str, int] = field(default_factory=dict)
    has_baseline: bool = False
    upstream: Upstream | None = None
    last_success: Import | None = None
    last_check: Import | None = None
    # The import that awaits approval, or else the latest error since upstream last answered.
    trouble: Import | None = None

    @property
    def suite(self) -> str:
        """What chooses its boards in the list of leaderboards. Empty if it has none."""
        return SUITES_OF_SOURCE.get(self.info.slug, "")


def overviews(slug: str | None = None) -> list[Overview]:
    """Of one source, or of all: those that runs name, and upstreams that are yet to be imported."""
    sources = [source for source in _sources() if slug in (None, source.slug)]
    infos = {source.slug: source.info for source in sources}
    infos |= {info.slug: info for info in UPSTREAMS.values()}
    found = {name: Overview(info) for name, info in sorted(infos.items()) if slug in (None, name)}
    for source in sources:
        found[source.slug].has_baseline = source.has_baseline
    terms = {term.text: term for term in Term.objects.filter(kind__in=["source", "source-device", "vanished"])}
    for name, overview in found.items():
        if totals := terms.get(f"source:{name}"):
            overview.coverage = {
                "runs": totals.runs,
                "operations": totals.operations,
                "groups": totals.groups,
                "gpus": sum(text.startswith(f"source-device:{name}/") for text in terms),
                "vanished": terms.get(f"vanished:{name}", Term()).runs,
            }
    by_upstream = {name: found[source_of(name)] for name in UPSTREAMS if source_of(name) in found}
    for upstream in Upstream.objects.filter(slug__in=by_upstream):
        by_upstream[upstream.slug].upstream = upstream
    _add_imports(by_upstream)
    return list(found.values())


@until_next_write
def _sources() -> list[Any]:
    return list(Source.objects.annotate(has_baseline=_has_baseline()))


def _has_baseline() -> Exists:
    newest = Run.objects.filter(source=OuterRef(OuterRef("pk"))).order_by("-id").values("id")[:_RUNS_SEARCHED]
    return Exists(Run.objects.filter(id__in=newest, group__baseline_id__isnull=False))


def _add_imports(by_upstream: dict[str, Overview]) -> None:
    imports = Import.objects.public().filter(source__in=by_upstream)
    newest = imports.values("source", "state", "is_from_upstream").annotate(newest=Max("id")).values("newest")
    rows = Import.objects.filter(id__in=newest).defer("skipped")
    # Not by id: an approved import ends after the checks that were made while it awaited approval.
    for row in rows.order_by(F("finished_at").asc(nulls_last=True), "id"):
        overview = by_upstream[row.source]
        if row.state == State.SUCCEEDED:
            overview.last_success = row
        has_answered = row.is_from_upstream and row.state in _ANSWERED
        if has_answered:
            overview.last_check = row
        # An answer from upstream ends a fault, but not the wait for approval.
        if overview.trouble and overview.trouble.state == State.AWAITING_APPROVAL:
            continue
        if has_answered:
            overview.trouble = row if row.state == State.AWAITING_APPROVAL else None
        elif row.error and row.state != State.OVERTAKEN:
            overview.trouble = row
