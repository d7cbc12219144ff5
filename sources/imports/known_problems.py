"""What the catalog knows of KernelBench's problems, for files that name them only by number."""

from runs.models import Run
from sources.readers.base import KnownProblem


def kernelbench_level(level: int) -> dict[int, KnownProblem]:
    timed = Run.objects.listed().filter(source="kernelbench", operation__reference__startswith=f"level{level}/")
    runs = timed.select_related("operation", "group__workload__revision").defer("spec", "metadata")
    # The last one wins: a module that is still upstream's, and then the newest.
    newest = {
        run.operation.reference: run for run in runs.order_by("-problem_changed", "id") if not run.provenance.is_local
    }
    return {
        int(number): KnownProblem(
            run.group.workload.revision.manifest, run.group.workload.manifest, run.problem_changed
        )
        for reference, run in newest.items()
        if (number := reference.partition("/")[2]).isdecimal()
    }
