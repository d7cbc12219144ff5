from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe
from pydantic_core import to_json

from runs.display import facts
from runs.display.citation import Citation
from runs.display.formatting import format_half_interval, latency_parts
from runs.models import Run
from runs.pages.highlighting import highlight
from runs.pages.standings import standings_around
from runs.policy import caveats, evidence
from runs.queries.files import failure_log, files_of
from runs.queries.lookup import find_whole_run
from runs.sections import SECTIONS


@require_safe
def run_page(request: HttpRequest, reference: str) -> HttpResponse:
    run = find_whole_run(reference)
    if reference != str(run.id):
        return redirect(run)
    spec, group, implementation = run.manifest.spec, run.group, run.implementation
    source_file = implementation.source_file
    language = implementation.manifest.spec.callable.language
    upstream = group.workload.revision.manifest.reference_file
    source_held = bool(source_file and source_file.is_available)
    files = files_of(run)
    context = {
        "run": run,
        "group": group,
        "permalink": settings.SITE_URL + run.get_absolute_url(),
        "primary": _primary(run),
        "source_metrics": facts.source_metrics_line(spec),
        "caveats": [(code, caveats.MESSAGES[code]) for code in run.caveat_codes],
        "standings": standings_around(run),
        "correctness": facts.correctness_facts(spec),
        "workload": facts.workload_facts(group.workload),
        "measurements": facts.measurement_facts(spec),
        "protocol": facts.protocol_facts(group.protocol.manifest.spec),
        "environment": facts.environment_facts(run.environment.spec),
        "files": files,
        "next_step": evidence.next_step(
            run.evidence,
            source_held=source_held,
            samples_held=any(file.role == "raw_samples" and file.size is not None for file in files),
            environment_complete=group.environment.is_complete,
        ),
        "log": failure_log(run),
        "source_withheld": source_file and source_file.is_withheld,
        "listing": highlight(source_file.text, language) if source_file and source_held else None,
        "source_url": upstream.uri if upstream and upstream.digest == implementation.source_file_id else "",
        "manifest": to_json(run.shown_manifests(), indent=2).decode(),
        "history": sorted(run.history + run.operation.history, key=lambda event: event.at),
        "sections": [(section.template, section.context(request, run)) for section in SECTIONS],
        "citation": Citation.of(run),
    }
    return render(request, "runs/run/page.jinja", context, using="jinja")


def _primary(run: Run) -> dict[str, str] | None:
    if run.latency_ns is None:
        return None
    number, unit = latency_parts(run.latency_ns)
    details = [f"{run.group.statistic} of {run.sample_count}" if run.sample_count else run.group.statistic]
    if run.low_ns is not None and run.high_ns is not None:
        details.insert(0, format_half_interval(run.latency_ns, run.low_ns, run.high_ns))
    return {"number": number, "unit": unit, "details": " · ".join(details)}
