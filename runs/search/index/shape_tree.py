"""A set of shapes, as a tree with one level for each axis.

Benchmarks sweep grids, so most branches are alike, and those are stored once. A hundred thousand shapes then take
some kilobytes, and the nearest is found without looking at them all.
"""

import heapq
import json
import random
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from math import inf, log
from typing import NamedTuple

Sizes = tuple[int, ...]
# A size for each axis, or None where any will do.
Wanted = Sequence[int | None]
# Small enough that it only decides between equal distances.
_WEIGHT_OF_A_TIE_BREAK = 1e-7


class Mark(NamedTuple):
    """What is known of a shape without reading its rows."""

    is_contested: bool
    # The `variant:` terms that follow from its sizes.
    variants: tuple[str, ...]
    # The terms of each of its comparison groups, with a space on both sides of each.
    groups: tuple[str, ...]


class _Node:
    """A leaf has a mark. Any other node has a child for each of its sizes, which are in order."""

    __slots__ = ("children", "count", "mark", "sizes")

    def __init__(self, sizes: Sizes = (), children: tuple["_Node", ...] = (), mark: Mark | None = None) -> None:
        self.sizes, self.children, self.mark = sizes, children, mark
        self.count: int = 1 if mark else sum([child.count for child in children])

    def branches(self, size: int | None = None) -> Iterable[tuple[int, "_Node"]]:
        """All, or the one of this size."""
        if size is None:
            return zip(self.sizes, self.children, strict=True)
        return [(size, child)] if (child := self.child(size)).count else []

    def child(self, size: int) -> "_Node":
        place = bisect_left(self.sizes, size)
        return self.children[place] if self.sizes[place : place + 1] == (size,) else _NOTHING


_NOTHING = _Node()
# By size, on one axis.
_Costs = dict[int, float]
# From the root: its cost, its sizes and where it ends.
_Path = tuple[float, Sizes, _Node]


def _node_of(branches: Iterable[tuple[int, _Node]]) -> _Node:
    kept = {size: child for size, child in branches if child.count}
    return _Node(tuple(kept), tuple(kept.values())) if kept else _NOTHING


class ShapeTree:
    """It never changes: each method gives a new tree, which shares what it can."""

    def __init__(self, root: _Node = _NOTHING) -> None:
        self._root = root

    def __len__(self) -> int:
        return self._root.count

    def __iter__(self) -> Iterator[tuple[Sizes, Mark]]:
        """In order of size."""
        return _shapes_under(self._root, ())

    def __getitem__(self, position: int) -> tuple[Sizes, Mark]:
        if not 0 <= position < len(self):
            raise IndexError(position)
        return self._at([position])[0]

    def _at(self, positions: Iterable[int]) -> list[tuple[Sizes, Mark]]:
        starts_under: dict[_Node, list[int]] = {}
        found = []
        for position in positions:
            node, sizes = self._root, []
            while node.mark is None:
                if node not in starts_under:
                    starts_under[node] = [0, *accumulate([child.count for child in node.children])]
                starts = starts_under[node]
                place = bisect_right(starts, position) - 1
                sizes.append(node.sizes[place])
                node, position = node.children[place], position - starts[place]
            found.append((tuple(sizes), node.mark))
        return found

    def mark_of(self, sizes: Sizes) -> Mark | None:
        """None if the tree lacks this shape."""
        node = self._root
        for size in sizes:
            node = node.child(size)
        return node.mark

    def sample(self, most: int) -> list[tuple[Sizes, Mark]]:
        """All shapes, or always the same `most` of them. A fixed stride could miss whole rows of a grid."""
        if len(self) <= most:
            return list(self)
        return self._at(sorted(random.Random(0).sample(range(len(self)), most)))

    @cached_property
    def _levels(self) -> list[set[_Node]]:
        levels = [{self._root}]
        while children := {child for node in levels[-1] for child in node.children}:
            levels.append(children)
        return levels

    @cached_property
    def marks(self) -> set[Mark]:
        return {leaf.mark for leaf in self._levels[-1] if leaf.mark}

    @cached_property
    def sizes_by_axis(self) -> list[frozenset[int]]:
        return [frozenset(size for node in level for size in node.sizes) for level in self._levels[:-1]]

    def with_sizes(self, wanted: Wanted) -> "ShapeTree":
        last = max((axis for axis, size in enumerate(wanted) if size is not None), default=-1)
        done: dict[_Node, _Node] = {}

        def narrowed(node: _Node, axis: int) -> _Node:
            if axis > last:
                return node
            if node not in done:
                done[node] = _node_of(
                    [(size, narrowed(child, axis + 1)) for size, child in node.branches(wanted[axis])]
                )
            return done[node]

        if not self or any(
            size not in self.sizes_by_axis[axis] for axis, size in enumerate(wanted) if size is not None
        ):
            return EMPTY
        return ShapeTree(narrowed(self._root, 0)) if last >= 0 else self

    def with_size_on_any_axis(self, wanted: int) -> "ShapeTree":
        done: dict[_Node, _Node] = {}

        def narrowed(node: _Node) -> _Node:
            if node not in done:
                done[node] = _node_of(
                    [(size, child if size == wanted else narrowed(child)) for size, child in node.branches()]
                )
            return done[node]

        return ShapeTree(narrowed(self._root)) if any(wanted in sizes for sizes in self.sizes_by_axis) else EMPTY

    def with_marks(self, keep: Callable[[Mark], object]) -> "ShapeTree":
        kept = set(filter(keep, self.marks))
        if not kept or kept == self.marks:
            return self if kept else EMPTY
        done = {leaf: leaf if leaf.mark in kept else _NOTHING for leaf in self._levels[-1]}
        for level in reversed(self._levels[:-1]):
            done = {node: _node_of([(size, done[child]) for size, child in node.branches()]) for node in level}
        return ShapeTree(done[self._root])

    def nearest(self, wanted: Wanted, count: int = 1, then: Wanted = ()) -> list[tuple[Sizes, Mark]]:
        """By `distance`, the nearest first. Of equally near shapes, the one that is nearer to `then`."""
        then = then or [None] * len(wanted)
        return self._cheapest(list(map(_costs_of_nearness, self.sizes_by_axis, wanted, then)), count)

    def cheapest(self, cost_of: Callable[[int, int], float], count: int = 1) -> list[tuple[Sizes, Mark]]:
        """By the sum of what each axis costs at its size. A shape with an infinite cost is left out."""
        costs = [{size: cost_of(axis, size) for size in sizes} for axis, sizes in enumerate(self.sizes_by_axis)]
        if any(min(own.values()) == inf for own in costs):
            return []
        return self._cheapest(list(map(_above_the_least, costs)), count)

    def _cheapest(self, costs: list[_Costs], count: int) -> list[tuple[Sizes, Mark]]:
        """Always goes on from the cheapest path. Of a node's branches, only the cheapest that is left waits."""
        found: list[tuple[Sizes, Mark]] = []
        paths: list[tuple[_Path, Iterator[_Path]]] = [((0, (), self._root), iter(()))]
        visits: dict[_Node, int] = defaultdict(int)
        while paths and len(found) < count:
            (cost, start, node), siblings = heapq.heappop(paths)
            if cost == inf:
                break
            visits[node] += 1
            further = [siblings]
            if node.mark:
                found.append((start, node.mark))
            elif node.count and visits[node] <= count:
                further.append(_paths_through(node, cost, start, costs[len(start)]))
            for each in further:
                if path := next(each, None):
                    heapq.heappush(paths, (path, each))
        return found

    def changed(self, marks: Mapping[Sizes, Mark | None]) -> "ShapeTree":
        """With these shapes, and without those whose mark is None."""
        leaves = {mark: _Node(mark=mark) for mark in set(marks.values())}

        def merged(node: _Node, shapes: list[Sizes], axis: int) -> _Node:
            if axis == len(shapes[0]):
                return leaves[marks[shapes[0]]]
            by_size = defaultdict(list)
            for sizes in shapes:
                by_size[sizes[axis]].append(sizes)
            children = dict(node.branches())
            for size, own in by_size.items():
                children[size] = merged(children.get(size, _NOTHING), own, axis + 1)
            return _node_of(sorted(children.items()))

        return ShapeTree(merged(self._root, list(marks), 0)) if marks else self

    def to_json(self) -> str:
        """Each different node once, after its children, which it names by position. Equal trees give equal text."""
        position_of_row: dict[tuple[object, ...], int] = {}
        position_of_node: dict[_Node, int] = {}

        def position(node: _Node) -> int:
            if node not in position_of_node:
                children = tuple(map(position, node.children))
                row = node.mark or (node.sizes, children)
                position_of_node[node] = position_of_row.setdefault(row, len(position_of_row))
            return position_of_node[node]

        position(self._root)
        return json.dumps(list(position_of_row), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "ShapeTree":
        nodes: list[_Node] = []
        shared: dict[Sizes, Sizes] = {}
        for row in json.loads(text):
            if len(row) == len(Mark._fields):
                is_contested, variants, groups = row
                nodes.append(_Node(mark=Mark(is_contested, tuple(variants), tuple(groups))))
            else:
                sizes = tuple(row[0])
                nodes.append(_Node(shared.setdefault(sizes, sizes), tuple([nodes[child] for child in row[1]])))
        return cls(nodes[-1])


EMPTY = ShapeTree()


class Overlap(NamedTuple):
    shapes: int
    largest: Sizes


def overlaps(trees: Sequence[ShapeTree]) -> dict[tuple[int, ...], Overlap]:
    """Every shape of these trees of one primitive, under the places of all the trees that have it."""

    @cache
    def under(nodes: tuple[tuple[int, _Node], ...]) -> dict[tuple[int, ...], Overlap]:
        if nodes and nodes[0][1].mark:
            return {tuple(place for place, _ in nodes): Overlap(1, ())}
        children = defaultdict(list)
        for place, node in nodes:
            for size, child in node.branches():
                children[size].append((place, child))
        found: dict[tuple[int, ...], Overlap] = {}
        for size in sorted(children):
            for places, (shapes, largest) in under(tuple(children[size])).items():
                found[places] = Overlap(shapes + (found[places].shapes if places in found else 0), (size, *largest))
        return found

    return under(tuple(enumerate(tree._root for tree in trees)))


def distance(sizes: Sizes, wanted: Wanted) -> float:
    """In natural logarithms, so about 0.69 for each axis that is twice or half as long.

    It orders shapes for a search, in which a window of 0 is a size like any other. `runs.queries.matches` prices a
    model's steps, for which it is the whole context.
    """
    return sum(map(_apart, sizes, wanted))


@lru_cache(64)
def _costs_of_nearness(sizes: frozenset[int], wanted: int | None, then: int | None) -> _Costs:
    """The selections of a primitive have mostly the same sizes."""
    return _above_the_least(
        {size: _apart(size, wanted) + _WEIGHT_OF_A_TIE_BREAK * _apart(size, then) for size in sizes}
    )


def _above_the_least(costs: _Costs) -> _Costs:
    """No shape avoids the least. Left in, it would make every unfinished path look better than a whole one."""
    least = min(costs.values())
    return {size: cost - least for size, cost in costs.items()}


def _paths_through(node: _Node, cost: float, start: Sizes, costs: _Costs) -> Iterator[_Path]:
    """The cheapest first."""
    for own, size, child in sorted(zip(map(costs.__getitem__, node.sizes), node.sizes, node.children, strict=True)):
        yield cost + own, (*start, size), child


@lru_cache(2048)
def _apart(size: int, wanted: int | None) -> float:
    # A window can be 0.
    return 0 if wanted is None else abs(log(size + 1) - log(wanted + 1))


def _shapes_under(node: _Node, start: Sizes) -> Iterator[tuple[Sizes, Mark]]:
    if node.mark:
        yield start, node.mark
    for size, child in node.branches():
        yield from _shapes_under(child, (*start, size))
