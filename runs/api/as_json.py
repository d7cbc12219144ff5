"""Rows as the JSON that several replies share. Load the runs `for_results`."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, cast

from django.conf import settings
from django.utils import timezone

from kernelindex.lib.web.paging import Page
from runs.api import json_types
from runs.display import facts, warnings
from runs.display.commits import case_path
from runs.display.install_commands import install_command
from runs.hooks import NOTE_COUNTERS
from runs.manifests.fields import format_instant
from runs.manifests.metrics import LATENCY, Metric
from runs.models import ComparisonGroup, Implementation, Operation, Run, Workload
from runs.policy.roofline import Roofline


def now() -> str:
    return format_instant(timezone.now())


def instant(moment: datetime | None) -> str | None:
    return format_instant(moment) if moment else None


def listing(page: Page[Any]) -> json_types.Listing:
    return {"nextCursor": page.next_cursor, "generatedAt": now()}


def level(run: Run) -> json_types.Level:
    return cast(json_types.Level, run.evidence)


def primitive_case(workload: Workload) -> json_types.PrimitiveCase | None:
    if not (case := workload.primitive_case):
        return None
    return {
        "slug": case.primitive,
        "pass": case.pass_name,
        "axes": dict(case.axes),
        "dtype": case.dtype or None,
        "variant": case.variant or None,
    }


def roofline(found: Roofline | None) -> json_types.Roofline | None:
    if not found:
        return None
    return {
        "flops": found.work.total_flops,
        "bytes": found.work.bytes,
        "floorNs": found.floor.ns,
        "bound": found.floor.bound,
        "fraction": found.share,
        "fitsCache": found.floor.fits_cache,
    }


def named(row: Operation | Implementation) -> json_types.Named:
    return {"name": row.title, "slug": row.slug}


def project_of(implementation: Implementation) -> json_types.Named:
    project = implementation.project
    return {"name": project.name, "slug": project.slug} if project else {"name": "unknown", "slug": "unknown"}


def origin(run: Run) -> json_types.RunOrigin | None:
    if not run.project_slug:
        return None
    return {
        "project": run.project_slug,
        "commit": run.commit or None,
        "branch": run.branch,
        "isMain": not run.is_off_main,
        "case": run.history_key,
        "historyUrl": settings.SITE_URL + case_path(run),
    }


def pairs(found: facts.Facts) -> list[json_types.Pair]:
    return [{"key": key, "value": value} for key, value in found]


def figure_value(figure: float, metric: Metric) -> float:
    """Nanoseconds are whole, and some clients cannot read 1200.0 as an integer."""
    return int(figure) if metric == LATENCY else figure


def primary(run: Run) -> json_types.Primary | None:
    if run.figure is None:
        return None
    return {
        "metric": run.metric.name,
        "unit": run.metric.unit,
        "higherIsBetter": run.metric.is_rate,
        "statistic": run.group.statistic,
        "value": figure_value(run.figure, run.metric),
        "sampleCount": run.sample_count,
        "uncertainty": None if run.low_ns is None or run.high_ns is None else {"low": run.low_ns, "high": run.high_ns},
    }


def notices(run: Run) -> list[json_types.Notice]:
    return [
        {"code": each.code, "label": each.label, "message": each.meaning, "reason": each.reason or None}
        for each in warnings.warnings_of(run)
    ]


def written_warnings(*subjects: Run | Operation) -> list[json_types.WrittenWarning]:
    events = filter(None, (subject.warning for subject in subjects))
    return [{"at": format_instant(event.at), "reason": event.reason} for event in events]


def licence(implementation: Implementation) -> json_types.Licence:
    licensing = implementation.manifest.spec.licensing
    return {"declared": implementation.declared_licence, "concluded": licensing.concluded}


def licence_names(implementation: Implementation) -> set[str]:
    return {str(name) for name in licence(implementation).values() if name}


def workload_heading(workload: Workload) -> json_types.WorkloadHeading:
    return {
        "id": workload.digest,
        "digest": workload.digest,
        "label": workload.label,
        "axes": workload.manifest.spec.axes,
    }


def profile(group: ComparisonGroup) -> json_types.Profile:
    return "strict_exact" if group.is_strict else "source_native"


def framework(run: Run) -> str | None:
    used = run.group.environment.manifest.spec.software.framework
    return used.name if used else None


def runs_in_group(runs: Sequence[Run]) -> list[json_types.RunInGroup]:
    tied = {run for before, run in pairwise(runs) if run.rank == before.rank and run.group_id == before.group_id}
    return [
        {
            "runId": str(run.id),
            "comparisonKey": run.group_id,
            "implementation": named(run.implementation),
            "project": project_of(run.implementation),
            "operation": named(run.operation),
            "primary": primary(run),
            "evidence": level(run),
            "rank": run.rank,
            "tiedWithPrevious": run.rank is not None and run in tied,
            "install": install_command(run.implementation),
            "sourceAvailable": run.has_source,
            "license": licence(run.implementation),
            "mayLead": run.may_lead,
            "notices": notices(run),
        }
        for run in runs
    ]


def results(runs: Sequence[Run]) -> list[json_types.Result]:
    notes = {key: count for counter in NOTE_COUNTERS for key, count in counter([run.id for run in runs]).items()}
    return [_result(run, row, notes.get(run.id, 0)) for run, row in zip(runs, runs_in_group(runs), strict=True)]


def _result(run: Run, in_group: json_types.RunInGroup, notes: int) -> json_types.Result:
    implementation, environment = run.implementation, run.group.environment
    return {
        **in_group,
        "revision": implementation.manifest.revision,
        "origin": origin(run),
        "workloadSummary": run.group.workload.label,
        "hardware": {"model": environment.gpu, "architecture": environment.manifest.spec.hardware.architecture},
        "framework": framework(run),
        "language": implementation.manifest.spec.callable.language,
        "speedUp": run.speed_up,
        "floorFraction": run.floor_share,
        "fitsCache": run.fits_cache,
        "peakMemoryBytes": run.peak_memory_bytes,
        "solScore": None,
        "baseline": implementation.is_baseline,
        "match": "exact",
        "mismatches": [],
        "cohortSize": run.group.ranked_count,
        "installable": in_group["install"] is not None,
        "lastTestedAt": format_instant(run.confirmed_at or run.observed_at),
        "indexedAt": format_instant(run.published_at),
        "stale": run.is_stale,
        "disputed": run.is_disputed,
        "caveats": run.caveat_codes,
        "attestations": notes,
    }


def implementation_summaries(runs: Iterable[Run]) -> list[json_types.ImplementationSummary]:
    """Each implementation with the first of these runs that is its own."""
    firsts: dict[str, Run] = {}
    for run in runs:
        firsts.setdefault(run.implementation_id, run)
    return [
        {
            **named(run.implementation),
            "project": project_of(run.implementation),
            "operation": named(run.operation),
            "language": run.implementation.manifest.spec.callable.language,
            "framework": framework(run),
            "evidence": level(run),
            "bestPrimary": primary(run) if run.may_lead else None,
            "sourceAvailable": run.has_source,
            "installable": install_command(run.implementation) is not None,
            "license": licence(run.implementation),
            "notices": notices(run),
        }
        for run in firsts.values()
    ]


def group_of(member: Run) -> json_types.Cohort:
    group = member.group
    about = [("workload", group.workload.label), ("statistic", group.statistic)]
    return {
        "comparisonKey": group.key,
        "profile": profile(group),
        "description": f"{group.workload.label}, on {member.where}",
        "facts": pairs([*about, *facts.environment_facts(group)]),
    }


def leader(run: Run) -> json_types.Head | None:
    figure = primary(run)
    if figure is None or not run.may_lead:
        return None
    return {
        "runId": str(run.id),
        "implementation": named(run.implementation),
        "primary": figure,
        "evidence": level(run),
        "notices": notices(run),
    }


def group_option(first: Run) -> json_types.CohortOption:
    label = f"{first.where} · {first.group.workload.label}"
    return {"key": first.group_id, "label": label, "runs": first.group.listed_count, "head": leader(first)}


def credit(run: Run) -> json_types.Credit:
    source = run.source
    return {
        "name": source.name,
        "kind": source.kind,
        "url": source.url or None,
        "license": source.licence or None,
        "attribution": source.credit or None,
        "externalId": run.external_id or None,
        "observedAt": format_instant(run.observed_at),
    }


def credits_for(runs: Iterable[Run]) -> list[json_types.Credit]:
    latest = {run.source_id: run for run in sorted(runs, key=lambda run: run.observed_at)}
    return [{**credit(run), "externalId": None} for _, run in sorted(latest.items())]
