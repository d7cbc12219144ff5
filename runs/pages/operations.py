"""An operation's page: the ranking of one of its comparison groups."""

from typing import Any

from django.db.models import F, Min
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from kernelindex.lib.db.digests import LowestDigest
from kernelindex.lib.db.keyed import Among, KeyedQuery
from kernelindex.lib.web.tables import Column
from runs.display import facts
from runs.models import ComparisonGroup, Operation, OperationRevision, Run
from runs.pages import columns
from runs.pages.charts import sweep_chart
from runs.pages.group_picker import GroupPicker
from runs.pages.highlighting import listing_of
from runs.pages.primitives.links import primitive_link
from runs.pages.run_table import RunTable
from runs.pages.weak_problem import weakness_in_words
from runs.queries import table_filters
from runs.queries.group_readers import reader_of
from runs.queries.lookup import find_operation
from runs.queries.model_tags import tags_of
from runs.queries.operation_groups import GroupRow, OperationGroups
from runs.queries.peak_memory import group_with_peak_memory
from runs.queries.run_loading import load_for_lists
from runs.queries.sweeps import sweep_through
from runs.search.index import retrieval
from runs.search.reading.query import MAX_LENGTH
from runs.search.reading.understanding import understand

# Up to this many other groups are shown on the same page.
_OTHER_GROUPS_SHOWN = 3
_RUNS_OF_OTHERS = 5
_RECORDS_SHOWN = 10
_REVISIONS_SHOWN = 10
_MANIFESTS_OF_A_GROUP = ("environment", "protocol", "workload__revision__reference_file")
_GROUP_WITH_MANIFESTS = KeyedQuery(
    lambda: ComparisonGroup.objects.filter(Among("key")).select_related(*_MANIFESTS_OF_A_GROUP)
)
_GROUP_COLUMNS = [
    Column("rank", "Rank", "rank", sort="position"),
    Column("implementation", "Implementation", "implementation.title", sort="implementation__title"),
    columns.RESULT,
    columns.SHARE,
    *(Column(name, "", name) for name in ("min_ns", "max_ns", "p20_ns", "p80_ns")),
    columns.SPEED_UP,
    columns.OPERATION,
    columns.WORKLOAD,
    columns.GPU,
    columns.OBSERVED,
    *columns.IN_FILES,
]


def operation_page(request: HttpRequest, slug: str) -> HttpResponse:
    operation, asked = find_operation(slug), request.GET
    picker = GroupPicker.for_address(reader_of(operation), asked, group_terms_in(asked.get("q", "")))
    if picker is None:
        if operation.group_count or "group" in asked:
            raise Http404("This operation has no such comparison group.")
        return render(request, "runs/operation/page.jinja", {"operation": operation, "group": None})
    chosen, groups = picker.chosen, picker.groups
    runs = Run.objects.filter(group=chosen.key, position__isnull=False)
    table = RunTable(request, slug, runs, _GROUP_COLUMNS, "rank", table_filters.RUNS_OF_A_GROUP, unique="position")
    if file := table.as_file():
        return file
    (group,) = _GROUP_WITH_MANIFESTS([chosen.key])
    records = Run.objects.records().filter(group=group).few_newest_first().values_list("id", flat=True)
    sweep = sweep_through(chosen, groups)
    has_memory = any(run.peak_memory_bytes for run in table.shown.rows)
    return table.respond(
        "runs/operation/page.jinja",
        operation=operation,
        group=group,
        picker=picker,
        sweep=sweep,
        chart=sweep_chart(sweep, chosen.key) if sweep and sweep.series else None,
        records=load_for_lists(records[:_RECORDS_SHOWN]),
        other_groups=_leaders_of_other_groups(chosen, groups),
        group_with_memory=None if has_memory else group_with_peak_memory(operation, group),
        primitive_link=primitive_link(group),
        method=facts.method_of(group),
        suite=facts.suite_facts(group.workload.manifest.spec),
        revisions=_revisions(operation, groups),
        listing=listing_of(group.workload.revision.reference_file, "python"),
        model_tags=tags_of(group.workload.revision),
        weakness=weakness_in_words(operation, group.workload.revision),
    )


def group_terms_in(text: str) -> list[str]:
    """What a search says of the GPU, the workload and the source."""
    filters = understand(text[:MAX_LENGTH])[0].filters if text else []
    return [each.term for each in filters if each.kind in retrieval.TERM_COLUMNS]


def _leaders_of_other_groups(chosen: GroupRow, groups: OperationGroups) -> list[list[Run]]:
    """All the others if they are few, and else those that timed this workload on this GPU in another way."""
    others = [group for group in groups.listed if group.key != chosen.key]
    if groups.is_part or len(others) > _OTHER_GROUPS_SHOWN:
        others = [group for group in others if (group.workload, group.device) == (chosen.workload, chosen.device)]
    leaders: dict[str, list[Run]] = {group.key: [] for group in others[:_OTHER_GROUPS_SHOWN]}
    first_runs = Run.objects.filter(group__in=leaders, position__lte=_RUNS_OF_OTHERS).in_table_order()
    for run in load_for_lists(first_runs.values_list("id", flat=True)):
        leaders[run.group_id].append(run)
    return [runs for runs in leaders.values() if runs]


def _revisions(operation: Operation, groups: OperationGroups) -> list[Any]:
    """The texts that the problem has had, newest first, if it has had several."""
    if any(group.variant for group in groups.all):
        return []
    if groups.is_part:
        variants = list(OperationRevision.objects.filter(operation=operation).values_list("variant", flat=True))
        has_several = len(variants) > 1 and not any(variants)
    else:
        has_several = len({group.revision for group in groups.all}) > 1
    if not has_several:
        return []
    runs = Run.objects.filter(operation=operation).values(revision=F("group__workload__revision"))
    revisions = runs.annotate(first=Min("observed_at"), key=LowestDigest("group"), label=Min("group__workload__label"))
    return list(revisions.order_by("-first")[:_REVISIONS_SHOWN])
