"""From a signed result to a run, its verdict and its confirmation. A restored export takes the same path."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from kernelindex.lib.batches import batched, in_batches
from reruns.models import Rerun, ReviewedFile, Runner
from reruns.results.signed import SignedResult
from reruns.results.verdicts import CONFIRMED, judge
from runs.confirmations import replace_confirmations
from runs.manifests.entry import Entry
from runs.manifests.provenance import RERUN_SOURCE, Provenance, SourceInfo
from runs.manifests.scope import make_scope
from runs.models import Confirmation, Run
from sources.readers.runner_result.entries import build_entry
from sources.readers.runner_result.subjects import Subject

SOURCE = SourceInfo(slug=RERUN_SOURCE, name="KernelIndex controlled reruns", kind="file")


def entry_for(signed: SignedResult, original: Run, runner_name: str) -> Entry:
    """A published rerun is recognised by this digest, so what this gives for a v1 result must never change."""
    known, result = original.to_entry(), signed.contents.result
    return build_entry(
        result,
        Subject(known.operation, known.workload, known.implementation, known.project),
        source=SOURCE,
        scope=make_scope("runner", signed.public_key, result.device.uuid),
        # By job, so that a rerun never supersedes an earlier one.
        external_id=f"job/{signed.contents.job.id}",
        record=signed.as_file(),
        provenance=Provenance(reader="reruns/1", machine=runner_name),
    )


def signed_result_of(run: Run) -> SignedResult | None:
    """Withheld or not. Load the run with `select_related("logs_file")`."""
    try:
        signed = SignedResult.model_validate_json(run.logs_file.data if run.logs_file else "")
        return signed if signed.contents else None
    except ValueError:
        return None


def derive_link(run: Run) -> dict[str, Any] | None:
    """The columns of a run's Rerun; None unless it is exactly what an intact signed result gives."""
    signed = signed_result_of(run)
    if signed is None or not signed.is_intact:
        return None
    payload = signed.contents
    original = Run.objects.with_manifests().filter(digest=payload.job.run).first()
    if original is None or entry_for(signed, original, "").run.digest != run.digest:
        return None
    candidates = ReviewedFile.objects.filter(role=ReviewedFile.Role.CANDIDATE)
    code_was_read = candidates.filter(digest=original.implementation.source_file_id or "").exists()
    return {
        "original_id": original.id,
        "signature": signed.signature,
        "runner_id": signed.public_key,
        "device": payload.result.device.uuid,
        **vars(judge(original.to_entry(), payload, code_was_read=code_was_read)),
    }


def link_new_reruns() -> None:
    for runs in in_batches(Run.objects.filter(source=RERUN_SOURCE, as_rerun=None).select_related("logs_file")):
        Rerun.objects.bulk_create(Rerun(run=run, **link) for run in runs if (link := derive_link(run)))
        settle(Rerun.objects.filter(run__in=runs))


def judge_again(reruns: QuerySet[Rerun]) -> None:
    for rerun in reruns.select_related("run__logs_file"):
        if link := derive_link(rerun.run):
            Rerun.objects.filter(pk=rerun.pk).update(**link)
    settle(reruns)


def settle(reruns: QuerySet[Rerun]) -> None:
    """Bring the evidence levels of these reruns' originals up to date."""
    for originals in batched(set(reruns.values_list("original", flat=True))):
        replace_confirmations(originals, confirmations_among(Rerun.objects.filter(original__in=originals)))


def confirmations_among(reruns: QuerySet[Rerun]) -> Iterable[Confirmation]:
    counting = reruns.filter(verdict=CONFIRMED, runner__in=Runner.objects.enrolled().values("public_key"))
    rows = counting.values_list("run", "original", "runner", "device", "run__observed_at")
    return [
        Confirmation(rerun_id=rerun, run_id=original, runner_key=str(key), device=device, at=at)
        for rerun, original, key, device, at in rows
    ]
