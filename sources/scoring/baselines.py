"""What an evaluation is compared with: a timing file, or a host and mode of the catalog."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from django.db.models import Min

from runs.manifests.entry import Skipped
from runs.models import Run
from runs.models.manifests import SITE
from runs.models.run_queries import RunQuerySet
from sources.kit.reader import ReadError
from sources.readers.kernelbench.own_files.baselines import Timed, read_baselines
from sources.readers.kernelbench.own_files.problems import is_from_before_resizing
from sources.readers.kernelbench.upstream import SOURCE
from sources.scoring.scores import Reference, is_impossible

# Fewer figures than this can agree by chance.
_FEWEST_TO_RECOGNISE = 3
OWN_FILE = "your timing file"


@dataclass(frozen=True)
class Baseline:
    title: str
    references: Mapping[int, Reference]
    # The machine, for one of the catalog. A file names none.
    host: str = ""
    # Upstream has edited these problems since this baseline timed them.
    changed: frozenset[int] = frozenset()
    # The same for all the levels of one file, or of one host and mode.
    key: str = ""
    # Where and why a file's entries of the level were left out, if any were.
    left_out: str = ""

    def is_from_before_resizing(self, level: int) -> bool:
        """Its problems' names are the one sign of that."""
        return any(is_from_before_resizing(level, number, each.title) for number, each in self.references.items())


def from_file(path: Path, levels: Iterable[int], dtype: str = "", title: str = OWN_FILE) -> dict[int, Baseline]:
    """By level. A level that is a copy of KernelBench's own is known as such."""
    entries = read_baselines(path)
    own = {level: _of_level(path, entries, level, dtype, title) for level in levels}
    key = f"{path.resolve()} {dtype}"
    return {level: replace(_with_known_host(each, level), key=key) for level, each in own.items()}


def _of_level(path: Path, entries: Sequence[Timed | Skipped], level: int, dtype: str, title: str) -> Baseline:
    references = {
        timed.problem.number: Reference(
            mean_ms=timed.figures.mean, title=timed.problem.title, gpu=timed.figures.gpu, dtype=dtype
        )
        for timed in entries
        if isinstance(timed, Timed) and timed.problem.level == level
        if not is_impossible(timed.figures.mean, timed.figures.gpu)
    }
    left_out = _left_out(entries, level)
    if not references:
        cause = f"; {left_out}" if left_out else ""
        raise ReadError(f"{path}: it has no usable timing of level {level}{cause}")
    return Baseline(title, references, left_out=left_out)


def _left_out(entries: Sequence[Timed | Skipped], level: int) -> str:
    skipped = [each for each in entries if isinstance(each, Skipped) and each.item.partition("/")[0] == f"level{level}"]
    if not skipped:
        return ""
    more = f" (and {len(skipped) - 1:,} more left out)" if len(skipped) > 1 else ""
    return f"{skipped[0].item}: {skipped[0].reason}{more}"


def _with_known_host(own: Baseline, level: int) -> Baseline:
    """If the file is a copy of one that came with KernelBench, the baseline gets that file's host and precision."""
    timed = _timings().filter(operation__reference__startswith=f"level{level}/")
    means = {(f"level{level}/{number}", reference.mean_ms) for number, reference in own.references.items()}
    agreeing = Counter(
        _key_of(name)
        for name, problem, ns in timed.values_list("external_id", "operation__reference", "latency_ns")
        if (problem, (ns or 0) / 1e6) in means
    )
    key = max(agreeing, key=lambda key: agreeing[key], default="")
    if agreeing[key] < max(_FEWEST_TO_RECOGNISE, 0.9 * len(means)):
        return own
    theirs = from_catalog(key, level)
    references = {
        number: replace(reference, dtype=theirs.references.get(number, reference).dtype)
        for number, reference in own.references.items()
    }
    title = f"{own.title}, which is a copy of {theirs.title}"
    return replace(theirs, title=title, references=references, left_out=own.left_out)


def catalog_choices() -> dict[str, str]:
    """Titles by `host/mode`, with which the external ids of their runs begin."""
    kinds = _timings().values_list("machine", "implementation__title").annotate(Min("external_id"))
    found = kinds.annotate(Min("group__environment__gpu")).order_by()
    titles = {_key_of(name): f"{mode} on {gpu} at {host}" for host, mode, name, gpu in found}
    return dict(sorted(titles.items()))


def from_catalog(key: str, level: int) -> Baseline:
    choices = catalog_choices()
    if key not in choices:
        known = f"choose from {', '.join(choices)}" if choices else "it has none until KernelBench is imported"
        raise ReadError(f"{key}: it is no file, and no baseline of the catalog; {known}")
    timed = _timings().filter(external_id__startswith=f"{key}/level{level}/")
    runs = timed.select_related("operation", "group__workload", "group__environment").defer("spec", "metadata")
    by_number = {int(run.operation.reference.partition("/")[2]): run for run in runs.order_by("id")}
    if not by_number:
        raise ReadError(f"The catalog has no timing of level {level} for {choices[key]}; use a timing file of your own")
    references = {
        number: Reference(
            mean_ms=(run.latency_ns or 0) / 1e6,
            title=run.operation.title,
            gpu=run.group.environment.gpu,
            dtype=next((name for name in run.group.workload.manifest.spec.dtypes if "int" not in name), ""),
        )
        for number, run in by_number.items()
    }
    changed = frozenset(number for number, run in by_number.items() if run.problem_changed)
    return Baseline(choices[key], references, next(iter(by_number.values())).machine, changed, key)


def _key_of(external_id: str) -> str:
    return "/".join(external_id.split("/")[:2])


def _timings() -> RunQuerySet:
    ranked = Run.objects.listed().filter(source=SOURCE.slug, owner=SITE, rank__isnull=False)
    return ranked.filter(operation__reference__regex=r"^level[0-9]+/[0-9]+$")
