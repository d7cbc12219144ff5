"""The tree of each selection's shapes, from the fastest known and the terms of their groups."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from kernelindex.lib.batches import batched
from kernelindex.lib.db.changes import Change, Columns, compare_by_key
from kernelindex.lib.db.keyed import Among, KeyedQuery, rows_by_key
from runs.models import ComparisonGroup, FastestKnown, MeasuredShapes
from runs.search.index.facets import shape_variant_terms
from runs.search.index.shape_tree import EMPTY, Mark, ShapeTree, Sizes
from runs.vocabulary.primitives import PRIMITIVES

# By selection, the mark that each shape now has, or None if it is gone.
_Marks = dict[str, dict[Sizes, Mark | None]]
_groups_of = KeyedQuery(
    lambda: ComparisonGroup.objects.filter(Among("fastest_known")).only(
        "fastest_known", "operation", "terms", "listed_count"
    )
)
_fastest_known = KeyedQuery(lambda: FastestKnown.objects.filter(Among("id")).only("case_key", "device", "runner_up_ns"))


class ShapeUpdate:
    """Follows one write, so that each tree is read and stored once, however many batches change it."""

    def __init__(self) -> None:
        self._stored: dict[str, MeasuredShapes] = {}
        self._trees: dict[str, ShapeTree] = {}

    def note(self, ids: Collection[int], changes: Iterable[Change]) -> None:
        """After these `changes` have brought the fastest known with these ids up to date."""
        marks = _marks_of(ids)
        for change in changes:
            if change.action == "delete" and isinstance(change.row, FastestKnown):
                selection, sizes = _place_of(change.row.case_key, change.row.device_id)
                marks[selection][sizes] = None
        self._take(marks)

    def note_new(self, groups: Iterable[ComparisonGroup], rows: Iterable[FastestKnown]) -> None:
        """The same for fastest known that have just been added, with all their groups."""
        self._take(_marks(groups, rows))

    def _take(self, marks: _Marks) -> None:
        for selection, row in rows_by_key(MeasuredShapes, marks.keys() - self._trees.keys()).items():
            self._stored[selection], self._trees[selection] = row, ShapeTree.from_json(row.tree_json)
        _merge(marks, self._trees)

    def changes(self) -> Iterator[Change]:
        for selection, tree in self._trees.items():
            row, columns = self._stored.get(selection), _columns(selection, tree)
            if row and not tree:
                yield Change("delete", row)
            elif tree and not row:
                yield Change("insert", MeasuredShapes(selection=selection, **columns))
            elif row and row.tree_json != columns["tree_json"]:
                yield Change("update", row, columns)


def all_shape_changes() -> Iterator[Iterable[Change]]:
    """From nothing, since a stored tree may be damaged."""
    trees: dict[str, ShapeTree] = {}
    for ids in batched(list(FastestKnown.objects.order_by("case_key").values_list("id", flat=True))):
        _merge(_marks_of(ids), trees)
    for selections in batched(trees, 20):
        yield compare_by_key(MeasuredShapes, {each: _columns(each, trees[each]) for each in selections})
    yield [Change("delete", row) for row in MeasuredShapes.objects.only("selection") if row.selection not in trees]


def _marks_of(ids: Collection[int]) -> _Marks:
    return _marks(_groups_of(ids), _fastest_known(ids))


def _marks(groups: Iterable[ComparisonGroup], rows: Iterable[FastestKnown]) -> _Marks:
    terms = defaultdict(set)
    for group in groups:
        if group.listed_count:
            terms[group.fastest_known_id].add(f" ref:{group.operation_id}{group.terms}")
    marks: _Marks = defaultdict(dict)
    for row in rows:
        try:
            selection, sizes = _place_of(row.case_key, row.device_id)
            axes = dict(zip(PRIMITIVES[row.case_key.partition("/")[0]].axes, sizes, strict=True))
        except (ValueError, KeyError):
            # The row is damaged, and `verify_catalog` must get to list it.
            continue
        marks[selection][sizes] = Mark(bool(row.runner_up_ns), shape_variant_terms(axes), tuple(sorted(terms[row.id])))
    return marks


def _place_of(case_key: str, device_id: str) -> tuple[str, Sizes]:
    choices, _, sizes = case_key.rpartition("/")
    return f"{choices}/{device_id}", tuple(map(int, sizes.split(",")))


def _merge(marks: _Marks, trees: dict[str, ShapeTree]) -> None:
    for selection, changed in marks.items():
        trees[selection] = trees.get(selection, EMPTY).changed(changed)


def _columns(selection: str, tree: ShapeTree) -> Columns:
    return {"primitive": selection.partition("/")[0], "tree_json": tree.to_json()}
