"""Builds the parts that replies share. Load the runs `for_results`."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import cast

from django.utils import timezone

from runs.api import json_types as shapes
from runs.display import facts
from runs.display.install_commands import install_command
from runs.hooks import NOTE_COUNTERS
from runs.manifests.fields import format_instant
from runs.models import ComparisonGroup, Implementation, Operation, Run


def now() -> str:
    return format_instant(timezone.now())


def instant(moment: datetime | None) -> str | None:
    return format_instant(moment) if moment else None


def level(run: Run) -> shapes.Level:
    return cast(shapes.Level, run.evidence)


def named(row: Operation | Implementation) -> shapes.Named:
    return {"name": row.title, "slug": row.slug}


def project_of(implementation: Implementation) -> shapes.Named:
    project = implementation.project
    return {"name": project.name, "slug": project.slug} if project else {"name": "unknown", "slug": "unknown"}


def pairs(found: facts.Facts) -> list[shapes.Pair]:
    return [{"key": key, "value": value} for key, value in found]


def primary(run: Run) -> shapes.Primary | None:
    if run.latency_ns is None:
        return None
    return {
        "metric": "latency",
        "unit": "ns",
        "statistic": run.group.statistic,
        "value": run.latency_ns,
        "sampleCount": run.sample_count,
        "uncertainty": None if run.low_ns is None or run.high_ns is None else {"low": run.low_ns, "high": run.high_ns},
    }


def licence(implementation: Implementation) -> shapes.Licence:
    licensing = implementation.manifest.spec.licensing
    return {"declared": licensing.declared, "concluded": licensing.concluded}


def install(implementation: Implementation) -> shapes.Install | None:
    found = install_command(implementation)
    return {"kind": found.kind, "command": found.command} if found else None


def profile(group: ComparisonGroup) -> shapes.Profile:
    return "strict_exact" if group.is_strict else "source_native"


def framework(run: Run) -> str | None:
    used = run.group.environment.manifest.spec.software.framework
    return used.name if used else None


def is_tied(run: Run, previous: Run | None) -> bool:
    return bool(previous and run.rank and (previous.group_id, previous.rank) == (run.group_id, run.rank))


def results(runs: Sequence[Run]) -> list[shapes.Result]:
    notes = {key: count for counter in NOTE_COUNTERS for key, count in counter([run.id for run in runs]).items()}
    return [_result(run, before, notes.get(run.id, 0)) for before, run in zip([None, *runs], runs, strict=False)]


def _result(run: Run, previous: Run | None, notes: int) -> shapes.Result:
    implementation, environment = run.implementation, run.group.environment
    command = install(implementation)
    return {
        "runId": str(run.id),
        "comparisonKey": run.group_id,
        "implementation": named(implementation),
        "install": command,
        "project": project_of(implementation),
        "revision": implementation.manifest.revision,
        "operation": named(run.operation),
        "workloadSummary": run.group.workload.label,
        "hardware": {"model": environment.gpu, "architecture": environment.manifest.spec.hardware.architecture},
        "framework": framework(run),
        "language": implementation.manifest.spec.callable.language,
        "primary": primary(run),
        "speedUp": run.speed_up,
        "solScore": None,
        "baseline": implementation.is_baseline,
        "evidence": level(run),
        "match": "exact",
        "mismatches": [],
        "rank": run.rank,
        "tiedWithPrevious": is_tied(run, previous),
        "cohortSize": run.group.ranked_count,
        "sourceAvailable": run.source_held,
        "installable": command is not None,
        "license": licence(implementation),
        "lastTestedAt": format_instant(run.confirmed_at or run.observed_at),
        "indexedAt": format_instant(run.published_at),
        "stale": run.is_stale,
        "disputed": run.is_disputed,
        "caveats": run.caveat_codes,
        "attestations": notes,
    }


def implementation_summaries(runs: Iterable[Run]) -> list[shapes.ImplementationSummary]:
    """Each implementation with the first of these runs that is its own."""
    firsts: dict[str, Run] = {}
    for run in runs:
        firsts.setdefault(run.implementation_id, run)
    return [
        {
            "slug": run.implementation.slug,
            "name": run.implementation.title,
            "project": project_of(run.implementation),
            "operation": named(run.operation),
            "language": run.implementation.manifest.spec.callable.language,
            "framework": framework(run),
            "evidence": level(run),
            "bestPrimary": primary(run) if run.rank else None,
            "sourceAvailable": run.source_held,
            "installable": install(run.implementation) is not None,
            "license": licence(run.implementation),
        }
        for run in firsts.values()
    ]


def cohort(member: Run) -> shapes.Cohort:
    group = member.group
    about = [("workload", group.workload.label), ("statistic", group.statistic)]
    return {
        "comparisonKey": group.key,
        "profile": profile(group),
        "description": f"{group.workload.label}, on {member.where}",
        "facts": pairs([*about, *facts.environment_facts(group.environment.manifest.spec)]),
    }


def head(run: Run) -> shapes.Head | None:
    figure = primary(run)
    return (
        {"runId": str(run.id), "implementation": named(run.implementation), "primary": figure}
        if figure and run.rank
        else None
    )


def cohort_option(first: Run) -> shapes.CohortOption:
    label = f"{first.where} · {first.group.workload.label}"
    return {"key": first.group_id, "label": label, "runs": first.group.listed_count, "head": head(first)}


def credit(run: Run) -> shapes.Credit:
    source = run.source
    return {
        "name": source.name,
        "kind": source.kind,
        "url": source.url or None,
        "license": source.licence or None,
        "externalId": run.external_id or None,
        "observedAt": format_instant(run.observed_at),
    }


def credits_for(runs: Iterable[Run]) -> list[shapes.Credit]:
    latest = {run.source_id: run for run in sorted(runs, key=lambda run: run.observed_at)}
    return [{**credit(run), "externalId": None} for _, run in sorted(latest.items())]
