"""What `recompute_ranks` puts right, and what it leaves alone."""

from dataclasses import replace

import pytest

from runs.catalog.derive.rebuild import recompute_ranks
from runs.catalog.verify import find_differences
from runs.models import ComparisonGroup, Operation, Run
from runs.publish import publish
from tests.support.entries import make_entry, publish_run, stored

pytestmark = pytest.mark.django_db


def test_a_group_that_was_made_strict_by_hand_gets_its_ranks_back():
    publish_run(1000, "A")
    publish_run(1010, "B")
    ComparisonGroup.objects.update(is_strict=True)
    assert any("is_strict is True, should be False" in line for line in find_differences())
    recompute_ranks()
    assert sorted(Run.objects.values_list("rank", flat=True)) == [1, 2]


def relabelled(entry, title, **labels):
    metadata = entry.operation.metadata.model_copy(update={"title": title, "labels": labels})
    return replace(entry, operation=entry.operation.model_copy(update={"metadata": metadata}))


def test_an_operation_keeps_the_title_of_the_revision_that_came_first():
    for operation in ("First", "Second", "Third"):
        publish([relabelled(make_entry(operation=operation), operation, kernelindex_slug="shared")])
    assert list(find_differences()) == []
    Operation.objects.update(title="Wrong")
    recompute_ranks()
    assert Operation.objects.get().title == "First"


def test_a_spec_that_comes_again_with_other_labels_leaves_nothing_to_repair():
    later = relabelled(make_entry(size=2), "Doubling", variant="backward")
    publish([relabelled(make_entry(size=1), "Doubling", variant="forward")])
    publish([later])
    assert stored(later).group.workload.label.startswith("forward")
    assert list(find_differences()) == []
