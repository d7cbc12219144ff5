"""The words that each operation's rows show, so that a filter need not read every run."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from kernelindex.lib.db.changes import Change, compare_by_key
from runs.models import Operation, OperationWords, Run
from runs.search.index.facets import as_text
from runs.search.words import findable_by

_SHOWN = ("implementation__title", "implementation__version", "group__workload__label", "group__environment__gpu")


def word_changes(slugs: Collection[str]) -> Iterator[Change]:
    """From all runs, since the history of records shows some that are no longer listed."""
    words: dict[str, set[str]] = defaultdict(set)
    runs = Run.objects.filter(operation__in=slugs).values_list("operation", "machine", *_SHOWN)
    for slug, machine, *shown in runs.iterator():
        words[slug].update(" ".join(shown).split(), f"at {machine}".split() if machine else [])
    expected = {}
    for slug, title, reference in Operation.objects.filter(slug__in=slugs).values_list("slug", "title", "reference"):
        names = {f"word:{word}" for word in findable_by(title)} | {f"ref:{name}" for name in (slug, reference) if name}
        expected[slug] = {"names": as_text(names), "shown": as_text({*title.split(), *words[slug]})}
    yield from compare_by_key(OperationWords, expected)
