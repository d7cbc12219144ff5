"""For an operation with too many groups ever to read them all."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice, product

from django.db.models import Q

from runs.catalog_facts import until_next_write, until_next_write_up_to
from runs.manifests.identity import DIGEST_PREFIX
from runs.models import Environment, Operation
from runs.queries.group_readers.whole import Axes, GroupReader, Pick
from runs.queries.operation_groups import GroupRow, OperationGroups, most_usual, rows_of
from runs.search.index import retrieval
from runs.search.index.facets import axis_name

_SAMPLE = 200
_MOST_READ_OF_A_GPU = 1000
# How many groups a condition is tried on, where no index serves it.
_REACH = 3000
_MOST_ROWS = 1200
# A sample is the same for every page of its operation, so it is kept. A row takes about 2 kB.
_MOST_ROWS_KEPT = 2000
_MOST_SIZES_OF_AN_AXIS = 150
_MOST_GUESSES = 500
_MOST_STEPS = 2
_TERM_FIELDS = {"hardware_terms": "environment__terms", "workload_terms": "workload__terms", "own_terms": "terms"}


class SampledReader(GroupReader):
    """It reads groups in two ways, each through an index.

    The neighbours of a set of sizes differ from it in one size at most. A sample is the groups whose workload has a low
    digest, so it is fair, and the same every time.
    """

    uses_samples = True

    def by_key(self, key: str) -> GroupRow | None:
        return next(iter(rows_of(self.operation.groups.filter(key=key))), None)

    def choose(
        self, revision: str = "", terms: Sequence[str] = (), **wanted: str | None
    ) -> tuple[GroupRow | None, bool]:
        device = wanted.get("device") or ""
        fits = fitting(revision, terms)
        if key := wanted.get("key"):
            found = rows_of(self.operation.groups.filter(key=key))
        elif workload := wanted.get("workload"):
            found = self._rows(Q(workload=workload))
        else:
            found = self._meeting(fits, terms, device) or self._usual(device)
        chosen = _part(found).choose((), **wanted)
        return chosen, not fits or bool(chosen and self._rows(fits & Q(key=chosen.key)))

    def around(self, group: GroupRow) -> OperationGroups:
        found = self.beside(group)
        if self._has_many(group.device):
            found.update(_sample_with_dtypes(self.operation, group.device, group.dtypes))
        devices = {each.device for each in found}
        gpus = {device: gpu for _, device, gpu in self._environments if device not in devices}
        further = {"gpu": set(gpus.values()), "dtypes": _sampled_dtypes(self.operation)}
        return OperationGroups(found, is_part=True, further=further)

    def beside(self, group: GroupRow) -> set[GroupRow]:
        """Those with its sizes, and at least its neighbours with the same GPU and dtypes."""
        alike = self._on(group.device) & Q(workload__dtypes=group.dtypes)
        others = self._neighbours(group.axes, alike) if self._has_many(group.device) else self._rows(alike)
        return {group, *self._rows(_with_any_of([group.axes])), *others}

    def with_other(self, group: GroupRow, field: str, value: str) -> GroupRow | None:
        def pick(groups: OperationGroups) -> GroupRow:
            return groups.nearest(group, field, value)

        if field == "gpu":
            field, value = "device", next((device for _, device, gpu in self._environments if gpu == value), "")
            found = self._towards(group.axes, value, Q(), Q(), pick) if value else []
        else:
            condition = Q(workload__dtypes=value)
            found = self._towards(group.axes, group.device, condition, Q(), pick)
            if not found:
                elsewhere = self._rows(condition & _with_any_of([group.axes])) or self._sample("", condition)
                device = pick(_part(elsewhere)).device if elsewhere else ""
                found = [*elsewhere, *self._towards(group.axes, device, condition, Q(), pick)] if device else []
        return pick(_part(found)) if found else None

    def near_sizes(self, group: GroupRow, changed: Axes, pick: Pick) -> OperationGroups:
        alike = Q(workload__dtypes=group.dtypes)
        having = Q(*(_with_size(name, size) for name, size in changed.items()))
        return _part(self._towards(group.axes | changed, group.device, alike, having, pick))

    def workloads_offered(self, group: GroupRow, around: OperationGroups) -> list[str]:
        nearest_first = sorted(around.listed, key=lambda other: len(other.axes.items() - group.axes.items()))
        return [other.workload for other in nearest_first]

    def _towards(self, axes: Axes, device: str, condition: Q, hint: Q, pick: Pick) -> list[GroupRow]:
        """The neighbours of these sizes. If none has them all, also the way there from the best of a sample.

        Only the sample must meet the `hint`.
        """
        on_device = self._on(device) & condition
        found = self._neighbours(axes, on_device)
        if any(group.axes == axes for group in found):
            return found
        found += self._sample(device, condition & hint, _REACH) if hint else self._for_menus(device, condition)
        visited = [axes]
        while found and len(visited) <= _MOST_STEPS and (best := pick(_part(found)).axes) not in visited:
            visited.append(best)
            found += self._neighbours(best, on_device)
        return found

    def _usual(self, device: str) -> list[GroupRow]:
        """An address can give any text as the GPU, which must not be kept as a key."""
        return [] if device and device not in self._groups_by_device else _on_usual_workload(self.operation, device)

    def _meeting(self, condition: Q, terms: Sequence[str], device: str) -> list[GroupRow]:
        """Sizes that the terms name are looked up, since a sample would hardly have them."""
        if not condition:
            return []
        numbers = {int(digits) for term in terms for digits in re.findall(r"[0-9]{1,12}", term)}
        if numbers and (usual := self._usual(device)):
            axes = usual[0].axes
            sizes = [sorted({size, *numbers.intersection(self._sizes_of(name))}) for name, size in axes.items()]
            guesses = (dict(zip(axes, each, strict=True)) for each in islice(product(*sizes), _MOST_GUESSES))
            if found := self._rows(condition & self._on(device) & _with_any_of(guesses)):
                return found
        return self._sample(device, condition, _REACH)

    def _neighbours(self, axes: Axes, condition: Q) -> list[GroupRow]:
        others = [axes]
        for name, own in axes.items():
            nearest_first = sorted(self._sizes_of(name), key=lambda size: (abs(size - own), size))
            others += [axes | {name: size} for size in nearest_first[:_MOST_SIZES_OF_AN_AXIS]]
        return self._rows(condition & _with_any_of(others))

    def _for_menus(self, device: str, condition: Q) -> list[GroupRow]:
        return self._sample(device, condition, _SAMPLE if self._has_many(device) else _MOST_READ_OF_A_GPU)

    def _has_many(self, device: str) -> bool:
        return self._groups_by_device.get(device, 0) > _MOST_READ_OF_A_GPU

    def _sample(self, device: str, condition: Q | None = None, size: int = _SAMPLE) -> list[GroupRow]:
        """Those that meet the condition, among about `size` groups of one GPU, or of all if none is given."""
        found = self._rows(self._in_sample(device, size) & (condition or Q()))
        # Its many groups may be of only a few workloads.
        return found if found or condition else self._rows(self._on(device))

    def _in_sample(self, device: str, size: int) -> Q:
        total = self._groups_by_device.get(device, 0) if device else self.operation.group_count
        if total <= size:
            return self._on(device)
        return self._on(device) & Q(workload__lt=f"{DIGEST_PREFIX}{16**64 * size // total:064x}")

    def _rows(self, condition: Q) -> list[GroupRow]:
        return rows_of(self.operation.groups.filter(condition, listed_count__gt=0), _MOST_ROWS)

    def _on(self, device: str) -> Q:
        """By the keys of its environments, from which PostgreSQL knows how many groups to expect."""
        return Q(environment__in=[key for key, own, _ in self._environments if own == device]) if device else Q()

    @cached_property
    def _environments(self) -> list[tuple[str, str, str]]:
        return list(Environment.objects.filter(device__in=self._groups_by_device).values_list("pk", "device", "gpu"))

    @cached_property
    def _groups_by_device(self) -> dict[str, int]:
        return {value: groups for kind, value, groups in self._terms if kind == "device"}

    def _sizes_of(self, axis: str) -> list[int]:
        prefix = f"{axis_name(axis)}="
        sizes = (value.removeprefix(prefix) for kind, value, _ in self._terms if kind == "axis")
        return [int(size) for size in sizes if size.isdecimal()]

    @cached_property
    def _terms(self) -> list[tuple[str, str, int]]:
        """Each with its kind and its number of groups."""
        terms = self.operation.terms.values_list("term", "groups")
        rows = terms.filter(_of_kind("axis")).union(terms.filter(_of_kind("device")), all=True)
        return [(term.partition(":")[0], term.partition(":")[2], groups) for term, groups in rows]


@until_next_write_up_to(_MOST_ROWS_KEPT, size_of=len)
def _on_usual_workload(operation: Operation, device: str) -> list[GroupRow]:
    """One GPU may have been given far more sizes than the rest. A middling one has those that most GPUs have."""
    reader = SampledReader(operation)
    by_size = sorted(reader._groups_by_device, key=lambda slug: (reader._groups_by_device[slug], slug))
    sample = reader._sample(device or by_size[len(by_size) // 2])
    return reader._rows(Q(workload=most_usual(sample).workload)) if sample else []


@until_next_write_up_to(_MOST_ROWS_KEPT, size_of=len)
def _sample_with_dtypes(operation: Operation, device: str, dtypes: str) -> list[GroupRow]:
    return SampledReader(operation)._sample(device, Q(workload__dtypes=dtypes))


@until_next_write
def _sampled_dtypes(operation: Operation) -> set[str]:
    sampled = operation.groups.filter(SampledReader(operation)._in_sample("", _SAMPLE), listed_count__gt=0)
    return set(sampled.values_list("workload__dtypes", flat=True)[:_MOST_ROWS])


def _part(rows: Iterable[GroupRow]) -> OperationGroups:
    return OperationGroups(set(rows), is_part=True)


def _of_kind(kind: str) -> Q:
    """Terms from "axis" up to "axit". Unlike `startswith`, a range of letters uses the index under any collation."""
    next_word = kind[:-1] + chr(ord(kind[-1]) + 1)
    return Q(term__range=(kind, next_word))


def _with_any_of(sizes: Iterable[Axes]) -> Q:
    return Q(workload__axes_json__in={json.dumps(axes, sort_keys=True) for axes in sizes})


def _with_size(axis: str, size: int) -> Q:
    pair = f"{json.dumps(axis)}: {size}"
    return Q(workload__axes_json__contains=f"{pair},") | Q(workload__axes_json__endswith=f"{pair}}}")


def fitting(revision: str, terms: Sequence[str]) -> Q:
    """Groups with that revision, or else with those search terms. Empty if neither is given."""
    if revision:
        return Q(workload__revision=revision)
    fields = (_TERM_FIELDS[retrieval.TERM_COLUMNS[term.partition(":")[0]]] for term in terms)
    return Q(*((f"{field}__contains", f" {term} ") for field, term in zip(fields, terms, strict=True)))
