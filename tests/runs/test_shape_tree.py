"""A tree of shapes answers as a plain list of them would."""

from itertools import product
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.search.index.shape_tree import EMPTY, Mark, ShapeTree, distance, overlaps

PLAIN, CONTESTED = Mark(False, (), (" by:a ",)), Mark(True, ("variant:gqa",), (" by:a ", " by:b "))
SIZE = st.sampled_from([0, 1, 2, 8, 9, 64, 4096])
CHANGES = st.dictionaries(st.tuples(SIZE, SIZE, SIZE), st.sampled_from([PLAIN, CONTESTED, None]), max_size=40)
WANTED = st.tuples(*[st.none() | SIZE | st.just(20)] * 3)


def listed(marks):
    return sorted((sizes, mark) for sizes, mark in marks.items() if mark)


def stored(marks):
    return ShapeTree.from_json(EMPTY.changed(marks).to_json())


@given(CHANGES, CHANGES)
def test_a_changed_tree_is_stored_as_one_made_from_nothing(first, second):
    tree = stored(first).changed(second)
    assert list(tree) == [tree[place] for place in range(len(tree))] == listed(first | second)
    assert tree.to_json() == EMPTY.changed(first | second).to_json()


@given(CHANGES, WANTED, SIZE)
def test_narrowing_keeps_exactly_the_matching_shapes(marks, wanted, size):
    tree, shapes = stored(marks), listed(marks)
    assert list(tree.with_sizes(wanted)) == [each for each in shapes if distance(each[0], wanted) == 0]
    assert list(tree.with_size_on_any_axis(size)) == [each for each in shapes if size in each[0]]
    assert list(tree.with_marks(lambda mark: mark.is_contested)) == [each for each in shapes if each[1] == CONTESTED]


@given(st.lists(CHANGES, max_size=4))
def test_each_shape_is_counted_once_under_the_trees_that_have_it(all_marks):
    alike = {}
    for sizes in {sizes for marks in all_marks for sizes, _ in listed(marks)}:
        alike.setdefault(tuple(place for place, marks in enumerate(all_marks) if marks.get(sizes)), []).append(sizes)
    assert overlaps(list(map(stored, all_marks))) == {places: (len(own), max(own)) for places, own in alike.items()}


@given(CHANGES, WANTED, WANTED)
def test_the_nearest_are_those_that_trying_every_shape_finds(marks, wanted, then):
    def distances(shapes):
        return [(round(distance(sizes, wanted), 9), round(distance(sizes, then), 5)) for sizes, _ in shapes]

    assert distances(stored(marks).nearest(wanted, 4, then)) == sorted(distances(listed(marks)))[:4]


@given(CHANGES, st.dictionaries(st.tuples(st.integers(0, 2), SIZE), st.sampled_from([0, 1, 5, inf])))
def test_the_cheapest_are_those_that_pricing_every_shape_finds(marks, prices):
    def price_of(axis, size):
        return prices.get((axis, size), 2)

    def totals(shapes):
        return [sum(price_of(*each) for each in enumerate(sizes)) for sizes, _ in shapes]

    possible = sorted(total for total in totals(listed(marks)) if total < inf)
    assert totals(stored(marks).cheapest(price_of, 3)) == possible[:3]


@given(CHANGES, st.tuples(SIZE, SIZE, SIZE))
def test_a_shape_is_found_by_its_sizes(marks, sizes):
    tree = stored(marks)
    assert [tree.mark_of(each) for each in (*marks, sizes)] == [*marks.values(), marks.get(sizes)]


def test_a_grid_takes_little_room_and_its_sample_reaches_every_row():
    tree = stored(dict.fromkeys(product(range(1, 21), repeat=3), PLAIN))
    assert (len(tree), len(tree.to_json()) < 400) == (8000, True)
    sample = [sizes for sizes, _ in tree.sample(400)]
    assert [len(set(sizes)) for sizes in (sample, *zip(*sample, strict=True))] == [400, 20, 20, 20]
    with pytest.raises(IndexError):
        tree[8000]
