"""Counts of the listed runs that passed: the index's counts, less the failed runs, which have an index of their own."""

from collections import Counter

from django.db.models import Count

from runs.models import OperationTerm, Run, Term


class PassedRuns:
    def __init__(self) -> None:
        terms = Term.objects.filter(kind__in=["source", "source-device", "device-family"])
        self._runs = Counter({term.text: term.runs for term in terms})
        self._operations = Counter({term.text: term.operations for term in terms})
        # Without the subquery, SQLite would rather read every run in the order of its source.
        failed = Run.objects.filter(id__in=Run.objects.listed().exclude(status="passed").values("id"))
        failed_by_operation: Counter[tuple[str, str]] = Counter()
        alike = failed.values_list("source", "device", "operation", "operation__family").annotate(Count("id"))
        for source, device, operation, family, count in alike:
            failed_by_operation[f"source:{source}", operation] += count
            for text in (f"source:{source}", f"source-device:{source}/{device}", f"device-family:{device}/{family}"):
                self._runs[text] -= count
        sources = {text for text, _ in failed_by_operation}
        with_failures = OperationTerm.objects.filter(term__in=sources, operation__in=failed.values("operation"))
        for text, operation, listed in with_failures.values_list("term", "operation", "runs"):
            if listed == failed_by_operation[text, operation]:
                self._operations[text] -= 1

    def of_source(self, source: str) -> int:
        return self._runs[f"source:{source}"]

    def operations_of(self, source: str) -> int:
        return self._operations[f"source:{source}"]

    def devices_of(self, source: str) -> int:
        return sum(text.startswith(f"source-device:{source}/") for text in +self._runs)

    def of_family(self, family: str) -> dict[str, int]:
        """By device."""
        return {
            text.removeprefix("device-family:").removesuffix(f"/{family}"): count
            for text, count in self._runs.items()
            if text.startswith("device-family:") and text.endswith(f"/{family}")
        }
