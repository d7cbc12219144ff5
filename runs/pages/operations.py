from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.db.models import F, Min, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from kernelindex.lib.db.digests import LowestDigest
from kernelindex.lib.db.keyed import Among, KeyedQuery
from kernelindex.lib.web.tables import COUNT, Column, Table, address_column
from runs.display import facts
from runs.models import ComparisonGroup, Operation, OperationRevision, Run, Source
from runs.models.index import totals_by_value
from runs.pages import columns
from runs.pages.charts import sweep_chart
from runs.pages.group_picker import GroupPicker
from runs.pages.highlighting import listing_of
from runs.pages.long_tables import table_by_workload
from runs.pages.primitives.links import primitive_link
from runs.pages.run_table import RunTable
from runs.pages.weak_problem import weakness_in_words
from runs.queries import table_filters
from runs.queries.filters import OperationFilter, filtered, in_words
from runs.queries.group_readers import reader_of
from runs.queries.lookup import find_operation
from runs.queries.model_tags import tags_of
from runs.queries.operation_groups import GroupRow, OperationGroups
from runs.queries.peak_memory import group_with_peak_memory
from runs.queries.run_loading import load_for_lists
from runs.queries.sweeps import sweep_through
from runs.queries.totals import largest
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


def families() -> list[tuple[str, int]]:
    counts = [(family, term.operations) for family, term in totals_by_value("family").items()]
    return sorted(counts, key=lambda pair: (-pair[1], pair[0]))


def warning_on(operation: Operation) -> str:
    return f"Warning: {operation.warning.reason}" if operation.warning else ""


def operations_table(
    request: HttpRequest, operations: QuerySet[Operation], order: str = "operation", **carried: str
) -> Table:
    """`carried` goes into each row's link, and chooses the group that it opens."""
    query = urlencode({name: value for name, value in carried.items() if value})

    def address(operation: Any) -> str:
        return f"{operation.get_absolute_url()}?{query}".rstrip("?")

    shown = [
        Column("operation", "Operation", "title", sort="sort_key", link=address),
        Column("reference", "Reference", "reference", is_wide=True),
        Column("family", "Family", "family", is_wide=True),
        Column("groups", "Groups", "group_count", COUNT, is_wide=True),
        Column("runs", "Runs", "run_count", COUNT, sort="run_count"),
        address_column(address),
        Column("warning", "Warning", warning_on, is_detail=True),
    ]
    return Table(request, "operations", operations, shown, order, table_filters.OPERATIONS)


def operation_list(request: HttpRequest) -> HttpResponse:
    operations = filtered(OperationFilter, request.GET, Operation.objects.listed())
    table = operations_table(request, operations, **_choice_of_group(request.GET))
    table.other_filters = in_words(OperationFilter, request.GET)
    return table.respond("runs/operations.jinja", families=families(), sources=largest(Source.objects.all(), "source"))


def _choice_of_group(asked: QueryDict) -> dict[str, str]:
    """The list's filters as parameters of an operation's page, so that it opens on the same GPU, pass and dtype."""
    tag, source = asked.get("tag", "").strip(), asked.get("source", "").strip()
    texts = [asked.get("q", ""), tag if tag.partition(":")[0] in retrieval.TERM_COLUMNS else ""]
    search = " ".join(filter(None, [*texts, f"source:{source}" if source else ""]))
    gpu = tag.removeprefix("device:") if tag.startswith("device:") else ""
    return {"gpu": gpu, "q": search if _group_terms(search) else ""}


def group_list(request: HttpRequest, slug: str) -> HttpResponse:
    """The leader of each group. Rows are of different groups, so they sort by share of the floor, not by speed."""
    operation = find_operation(slug)
    leaders = Run.objects.filter(operation=operation, position=1)
    shown = [
        Column("workload", "Workload", "group.workload.label", sort="group__workload__sort_key", link=_group_address),
        replace(columns.GPU, sort="device_id"),
        Column("fastest", "Fastest", lambda run: run.implementation.title if run.may_lead else "none", is_wide=True),
        columns.RESULT,
        columns.SPEED_UP,
        replace(columns.SHARE, is_wide=True),
        Column("runs", "Runs", "group.listed_count", COUNT, sort="group__listed_count", is_wide=True),
        *columns.IN_FILES,
    ]
    words = table_filters.LEADERS_OF_GROUPS
    table = table_by_workload(request, f"{slug}-cases", leaders, operation.group_count, shown, words)
    return table.respond("runs/operation/groups.jinja", operation=operation)


def _group_address(run: Run) -> str:
    return run.group.get_absolute_url()


def operation_page(request: HttpRequest, slug: str) -> HttpResponse:
    operation, asked = find_operation(slug), request.GET
    picker = GroupPicker.for_address(reader_of(operation), asked, _group_terms(asked.get("q", "")))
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


def _group_terms(text: str) -> list[str]:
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
