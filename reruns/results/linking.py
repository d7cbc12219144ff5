"""From a signed result to a run, its verdict and its confirmation. A restored export takes the same path."""

from collections.abc import Iterator
from dataclasses import asdict
from uuid import UUID

from django.db.models import QuerySet

from kernelindex.lib.batches import batched, in_batches
from kernelindex.lib.db.changes import Change, Columns, apply, compare_by_key
from reruns.models import Rerun, ReviewedFile, Runner
from reruns.results.signed import SignedResult
from reruns.results.verdicts import CONFIRMED, judge
from runs.catalog.derive.columns import entries_of
from runs.catalog.derive.standings import rank_groups
from runs.manifests.entry import Entry
from runs.manifests.provenance import RERUN_SOURCE, Provenance, SourceInfo
from runs.manifests.scope import make_scope
from runs.models import Confirmation, Run
from sources.readers.runner_result.entries import build_entry
from sources.readers.runner_result.subjects import Subject

SOURCE = SourceInfo(slug=RERUN_SOURCE, name="KernelIndex controlled reruns", kind="file")


def entry_for(signed: SignedResult, original: Entry, runner_name: str) -> Entry:
    """A published rerun is recognised by this digest, so what this gives for a v1 result must never change."""
    result = signed.contents.result
    return build_entry(
        result,
        Subject(original.operation, original.workload, original.implementation, original.project),
        source=SOURCE,
        scope=make_scope("runner", signed.public_key, result.device.uuid),
        # By job, so that a rerun never supersedes an earlier one.
        external_id=f"job/{signed.contents.job.id}",
        log=signed.as_file(),
        provenance=Provenance(reader="reruns/1", machine=runner_name),
    )


def signed_result_of(run: Run) -> SignedResult | None:
    """Withheld or not. Load the run with `select_related("logs_file")`."""
    try:
        signed = SignedResult.model_validate_json(run.logs_file.data if run.logs_file else "")
        return signed if signed.contents else None
    except ValueError:
        return None


def rerun_columns(run: Run) -> Columns | None:
    """The columns of a run's Rerun; None unless it is exactly what an intact signed result gives."""
    signed = signed_result_of(run)
    if signed is None or not signed.is_intact:
        return None
    payload = signed.contents
    stored = Run.objects.select_related("source").filter(digest=payload.job.run).first()
    if stored is None:
        return None
    (original,) = entries_of([stored])
    if entry_for(signed, original, "").run.digest != run.digest:
        return None
    source = original.implementation.spec.source
    candidates = ReviewedFile.objects.filter(role=ReviewedFile.Role.CANDIDATE)
    code_was_read = source is not None and candidates.filter(digest=source.content_digest).exists()
    return {
        "original_id": stored.id,
        "signature": signed.signature,
        "runner_id": signed.public_key,
        "device": payload.result.device.uuid,
        **asdict(judge(original, payload, code_was_read=code_was_read)),
    }


def link_new_reruns() -> None:
    judge_reruns(Run.objects.filter(source=RERUN_SOURCE, as_rerun=None))


def judge_reruns(runs: QuerySet[Run]) -> None:
    """Inside a catalog write, for runs that signed results became."""
    for batch in in_batches(runs.select_related("logs_file")):
        apply(verdict_changes(batch))
        update_confirmations(Rerun.objects.filter(run__in=batch))


def update_confirmations(reruns: QuerySet[Rerun]) -> None:
    """Inside a catalog write, bring these reruns' standing and their originals' evidence levels up to date."""
    groups = dict(reruns.values_list("run", "original__group"))
    for rerun_ids in batched(groups):
        apply(confirmation_changes(rerun_ids))
    rank_groups(set(groups.values()), only_ranks_move=True)


def verdict_changes(runs: list[Run]) -> Iterator[Change]:
    return compare_by_key(Rerun, {run.id: columns for run in runs if (columns := rerun_columns(run))})


def confirmation_changes(rerun_ids: list[UUID]) -> Iterator[Change]:
    enrolled = Runner.objects.enrolled().values("public_key")
    counting = Rerun.objects.filter(run__in=rerun_ids, verdict=CONFIRMED, runner__in=enrolled)
    rows = counting.values_list("run", "original", "runner", "device", "run__observed_at")
    expected = {
        rerun: {"run_id": original, "runner_key": key, "device": device, "at": at}
        for rerun, original, key, device, at in rows
    }
    yield from compare_by_key(Confirmation, expected)
    yield from (Change("delete", row) for row in Confirmation.objects.filter(pk__in=set(rerun_ids) - expected.keys()))
