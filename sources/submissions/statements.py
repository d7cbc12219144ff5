"""What would become of the primitive that a submission states."""

from collections import defaultdict
from collections.abc import Iterator

from runs.catalog.wording import Wording
from runs.manifests.entry import Entry
from runs.models import Workload
from runs.vocabulary.mappings import stated
from runs.vocabulary.primitives import PASSES, PrimitiveCase, variant_label


class Statements:
    """Give it every batch of entries."""

    def __init__(self) -> None:
        # Published workloads that would get a primitive, or another one.
        self.restated: set[str] = set()
        # Workloads that keep another description than the stated one.
        self.ignored: set[str] = set()
        # For each stated case, the file's own sizes and settings that it stands for.
        self._shapes: dict[str, set[tuple[str, str]]] = defaultdict(set)

    def add(self, entries: list[Entry], wording: Wording) -> None:
        self.restated |= {row.key for row in wording.reworded if isinstance(row, Workload)}
        for entry in {entry.workload.digest: entry for entry in entries}.values():
            shown, case = wording.of(entry).workload, stated.case_of(entry.workload, entry.operation)
            if case and case.key != shown.case_key:
                self.ignored.add(shown.key)
            if stated.statement_in(shown.manifest) and shown.case_key:
                self._shapes[shown.case_key].add((entry.operation.digest, shown.axes_json))

    @property
    def cases_stated_twice(self) -> int:
        """A sign that the statement leaves out an axis which the file sweeps."""
        return sum(len(shapes) > 1 for shapes in self._shapes.values())

    def claims(self) -> Iterator[tuple[str, str]]:
        selections = dict.fromkeys(selection_label(PrimitiveCase.from_key(key)) for key in self._shapes)
        yield from (("stated primitive", label) for label in selections)


def selection_label(case: PrimitiveCase) -> str:
    """Such as "RMSNorm, forward pass, bf16"."""
    parts = [case.definition.title, PASSES[case.pass_name], case.dtype, variant_label(case.variant)]
    return ", ".join(filter(None, parts))
