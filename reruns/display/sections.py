"""Reruns on a run's page and in its JSON."""

from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.http import HttpRequest

from kernelindex.lib.web.links import url_to
from reruns.display.cards import Card, reruns_around
from reruns.kinds.measurement import authors_result
from reruns.kinds.plans import NO_SOURCE, WITHHELD, lasting_obstacle, missing_files, plan_for
from reruns.models import Job, Rerun
from reruns.reproductions.commands import commands_to_reproduce
from runs.manifests.fields import format_instant
from runs.manifests.provenance import RERUN_SOURCE
from runs.models import Run
from runs.sections import Section

RERUNS_ON_RUN_PAGE = 3
RERUNS_IN_JSON = 50


def _context(request: HttpRequest, run: Run) -> dict[str, Any]:
    plan, source_file = plan_for(run), run.implementation.source_file
    has_source = bool(source_file and source_file.is_available)
    reruns = list(reruns_around(run)[: RERUNS_ON_RUN_PAGE + 1]) if _has_any(run) else []
    lacking = "" if has_source else NO_SOURCE
    if source_file and source_file.is_withheld:
        lacking = WITHHELD
    elif has_source and plan and plan.candidate:
        lacking = missing_files([run]).get(run.id, "")
    why_not = lasting_obstacle(run) or lacking
    job = None if why_not or not _has_any(run) else run.jobs.order_by("-created_at").first()
    own_result = authors_result(run)
    return {
        "is_rerun": run.source_id == RERUN_SOURCE,
        "measurement": own_result and Card.of_result(own_result),
        "cards": [Card.of_rerun(rerun) for rerun in reruns[:RERUNS_ON_RUN_PAGE]],
        "has_more": len(reruns) > RERUNS_ON_RUN_PAGE,
        "obstacle": why_not,
        "job": job if job and job.state != Job.State.DONE else None,
        "commands": commands_to_reproduce(run, lacking),
        "has_files": not lacking,
        "band": settings.RERUN_BAND_PERCENT,
    }


def _any_exists() -> Any:
    return Exists(Job.objects.filter(run=OuterRef("pk"))) | Exists(Rerun.objects.filter(original=OuterRef("pk")))


def _has_any(run: Run) -> bool:
    return run.has_reruns or run.source_id == RERUN_SOURCE  # type: ignore[attr-defined]


def _json(run: Run) -> list[dict[str, Any]]:
    if run.source_id == RERUN_SOURCE or not _has_any(run):
        return []
    return [_rerun_json(rerun) for rerun in reruns_around(run)[:RERUNS_IN_JSON]]


def _rerun_json(rerun: Rerun) -> dict[str, Any]:
    card = Card.of_rerun(rerun)
    result, speed_ups = card.result, card.speed_ups
    return {
        "runId": rerun.run_id,
        "verdict": rerun.verdict,
        "explanation": card.explanation,
        "withdrawn": card.withdrawal or None,
        "statistic": rerun.original.group.statistic,
        "publishedNs": rerun.original.latency_ns,
        "measuredNs": rerun.figure_ns,
        "speedUp": speed_ups and asdict(speed_ups),
        "timer": result and result.protocol.timer,
        "emptySampleNs": result and result.empty_sample_ns,
        "observedAt": format_instant(rerun.run.observed_at),
        "runner": {"name": rerun.run.machine, "publicKey": rerun.runner_id},
        "signedResult": url_to("artifact", rerun.run.logs_file_id),
    }


RERUNS = Section(
    key="reruns",
    json=_json,
    template="reruns/section.jinja",
    context=_context,
    has_any=_any_exists,
    rules_out_rerun=lambda context: bool(context["obstacle"]),
)
