from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from pydantic_core import to_json

from kernelindex.lib.web.tables import Table
from runs.display import facts, floor_arithmetic
from runs.display.citation import Citation
from runs.display.formatting import format_half_interval
from runs.display.getting_code.directions import directions_from
from runs.models import Run, Source
from runs.pages import columns
from runs.pages.highlighting import listing_of
from runs.pages.primitives.links import primitive_link
from runs.pages.standings import neighbours_of
from runs.pages.weak_problem import weakness_in_words
from runs.policy import evidence
from runs.queries import table_filters
from runs.queries.files import failure_log, files_of
from runs.queries.filters import ListedRunFilter, filtered, in_words
from runs.queries.lookup import find_whole_run
from runs.queries.totals import largest
from runs.sections import SECTIONS


def run_list(request: HttpRequest) -> HttpResponse:
    runs = filtered(ListedRunFilter, request.GET, Run.objects.listed()).for_lists()
    shown = [columns.OPERATION, columns.IMPLEMENTATION, columns.GPU, columns.RESULT, columns.SHARE, columns.RANK]
    shown += [columns.OBSERVED, columns.WORKLOAD, *columns.IN_FILES]
    chosen = in_words(ListedRunFilter, request.GET)
    table = Table(request, "runs", runs, shown, "-observed", table_filters.RUNS, other_filters=chosen)
    return table.respond("runs/runs.jinja", sources=largest(Source.objects.all(), "source"))


def run_page(request: HttpRequest, reference: str) -> HttpResponse:
    run = find_whole_run(reference)
    if reference != str(run.id):
        return redirect(run)
    spec, group, implementation = run.manifest.spec, run.group, run.implementation
    listing = listing_of(implementation.source_file, implementation.manifest.spec.callable.language)
    upstream = group.workload.revision.manifest.reference_file
    files, neighbours = files_of(run), neighbours_of(run)
    sections = [(section, section.context(request, run)) for section in SECTIONS]
    next_step = evidence.next_step(
        run.evidence,
        has_source=listing is not None,
        has_samples=any(file.role == "raw_samples" and file.size is not None for file in files),
        environment_complete=group.environment.is_complete,
        can_be_rerun=not any(section.rules_out_rerun(context) for section, context in sections),
    )
    host = [("host", run.machine)] if run.machine else []
    context = {
        "run": run,
        "half_interval": _half_interval(run),
        "source_metrics": facts.source_metrics_line(spec),
        "neighbours": neighbours,
        "baseline": next((other for other in neighbours if other.id == group.baseline_id), None),
        "arithmetic": floor_arithmetic.arithmetic_of(run),
        "rates": floor_arithmetic.rates_of(run),
        "why_no_floor": "" if run.roofline else floor_arithmetic.why_no_floor(run),
        "primitive_link": primitive_link(group),
        "weakness": weakness_in_words(run.operation, group.workload.revision),
        "correctness": facts.correctness_facts(spec),
        "workload": facts.workload_facts(group.workload),
        "measurements": facts.measurement_facts(spec),
        "protocol": tuple(facts.protocol_facts(run)),
        "protocol_notes": facts.protocol_notes(group),
        "environment": (*facts.environment_facts(run.group), *host),
        "files": files,
        "next_step": next_step if run.is_listed else "",
        "log": failure_log(run),
        "listing": listing,
        "directions": directions_from(run),
        "source_url": upstream.uri if upstream and upstream.digest == implementation.source_file_id else "",
        "manifest": to_json(run.shown_manifests(), indent=2).decode(),
        "history": sorted(run.history + run.operation.history, key=lambda event: event.at),
        "sections": [(section.template, context) for section, context in sections],
        "citation": Citation.of(run),
    }
    return render(request, "runs/run/page.jinja", context)


def _half_interval(run: Run) -> str:
    if run.latency_ns is None or run.low_ns is None or run.high_ns is None:
        return ""
    return format_half_interval(run.latency_ns, run.low_ns, run.high_ns)
