"""How a run's floor comes about, step by step, or why it has none."""

from typing import NamedTuple

from runs.display.gpu_figures import CitedFigure, arithmetic_figures, memory_figures
from runs.display.roofline import format_byte_rate, format_flop_rate
from runs.models import Environment, Run, Workload
from runs.policy.roofline import LAUNCH_BOUND_NS, Roofline
from runs.policy.work import Work, work_of, work_of_case
from runs.vocabulary.gpus import find_gpu
from runs.vocabulary.mappings import stated
from runs.vocabulary.primitives import splits_a_loss


class Quotient(NamedTuple):
    """An amount of work over the peak that it runs at."""

    amount: str
    peak: CitedFigure


class Limit(NamedTuple):
    """The time that the arithmetic alone, or the memory traffic alone, would take."""

    formula: str
    total: str
    quotients: list[Quotient]
    ns: float


class Arithmetic(NamedTuple):
    # None where there are no matrix products or convolutions.
    compute: Limit | None
    memory: Limit
    remarks: list[str]


def arithmetic_of(run: Run) -> Arithmetic | None:
    """Load the run `with_manifests`."""
    workload, roofline = run.group.workload, run.roofline
    work = _work_with_formulas(workload) if roofline else None
    if not (roofline and work):
        return None
    gpu, floor = find_gpu(run.group.environment.gpu), roofline.floor
    peaks = {peak.name: peak for peak in (*arithmetic_figures(gpu), *memory_figures(gpu))}
    quotients = [Quotient(f"{flops:,} FLOPs", peaks[dtype]) for dtype, flops in roofline.work.flops.items()]
    compute = Limit(work.flops_formula, f"{work.total_flops:,} FLOPs", quotients, floor.compute_ns)
    size = f"{work.bytes:,} bytes"
    memory = Limit(work.bytes_formula, size, [Quotient(size, peaks["peak bandwidth"])], floor.memory_ns)
    return Arithmetic(compute if quotients else None, memory, _remarks(roofline, workload))


def _work_with_formulas(workload: Workload) -> Work | None:
    case = workload.primitive_case
    return work_of_case(case) if case else work_of(workload.manifest, workload.revision.manifest)


def _remarks(roofline: Roofline, workload: Workload) -> list[str]:
    floor, case = roofline.floor, workload.primitive_case
    remarks = []
    if case and case == stated.case_of(workload.manifest, workload.revision.manifest):
        remarks.append("The primitive and its sizes are as stated by whoever sent the result.")
    if floor.fits_cache:
        remarks.append("This data fits in the GPU's cache, which is faster than its memory, so a run may pass 100%.")
    elif roofline.share > 1 and floor.bound == "compute":
        remarks.append(
            "This run beats the estimate. It may skip some of the arithmetic, do it in a lower precision, or run at "
            "a higher clock than the vendor states."
        )
    elif roofline.share > 1:
        remarks.append(
            "This run beats the estimate. Part of its data may have stayed in the cache between calls, or it moves "
            "less than is counted here."
        )
    if floor.ns < LAUNCH_BOUND_NS and roofline.share < 1:
        remarks.append(
            "The floor leaves out the microseconds that a launch takes, so work this small stays far from it."
        )
    if case and case.primitive == "moe":
        remarks.append("The source does not record which experts got a token, so their number is estimated too.")
    if case and splits_a_loss(case.primitive, case.pass_name, case.variant):
        remarks.append(
            "A fused loss may already work out its gradients in the forward pass. The floor leaves those out."
        )
    return remarks


def rates_of(run: Run) -> str:
    """Its FLOP/s and GB/s, which need its work but none of the GPU's peaks. Empty where that is unknown."""
    work = run.group.workload.work
    if not (work and run.latency_ns and run.status == "passed") or run.host_clock:
        return ""
    calls_per_second = 1e9 / run.latency_ns
    flop_rate = format_flop_rate(work.total_flops * calls_per_second) if work.total_flops else ""
    return " and ".join(filter(None, [flop_rate, format_byte_rate(work.bytes * calls_per_second)]))


def why_no_floor(run: Run) -> str:
    """A clause that follows "because"."""
    if run.status != "passed":
        return "it did not pass, and so may not have done the work"
    if not run.latency_ns:
        return "its figure is not the latency of one shape"
    return why_no_floor_for(run.group.workload, run.group.environment, host_clock=run.host_clock)


def why_no_floor_for(workload: Workload, environment: Environment, *, host_clock: bool) -> str:
    """The same clause, for a result that need not be stored."""
    if host_clock:
        return "the host's clock timed it, and may have stopped before the GPU had done the work"
    work = workload.work
    if work is None:
        return _why_no_work(workload)
    if environment.gpu_count > 1:
        return "it used several GPUs, and nothing says how they shared the work"
    gpu = find_gpu(environment.gpu)
    if not (gpu and gpu.peak_gigabytes_per_second):
        return f"this site has no peak figures for a device called “{environment.gpu}”"
    missing = work.flops.keys() - {peak.dtype for peak in gpu.peaks}
    return f"this site has no {' or '.join(sorted(missing))} peak for the {environment.gpu}"


def _why_no_work(workload: Workload) -> str:
    case = workload.primitive_case
    if case and not case.dtype:
        return "its source does not say which dtype it used"
    if case:
        return "there is no formula for this primitive in this pass and dtype"
    return "its FLOPs and bytes are unknown: it is neither a primitive nor a KernelBench module that has been counted"
