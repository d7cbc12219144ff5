"""The stored tallies, which each write only adds to and subtracts from, agree with the shapes."""

import random

import pytest

from runs.catalog.derive.tallies import all_tally_changes
from runs.catalog.lifecycle import restore, retract
from runs.models import Run, Tally
from runs.publish import publish
from runs.queries.fastest_known import selections
from runs.search.finding.tallied_leaders import leaders_of_tallies, tallies_in, tallies_of
from tests.support.primitives import gemm, make_case_entry

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


def test_tallies_follow_new_leaders_retractions_and_restorations_until_nothing_is_left():
    rng = random.Random(18)
    races = [(m, maker) for m in (1, 64, 4096) for maker in ("Ash", "Birch", "Elm")]
    rng.shuffle(races)
    entries = [make_case_entry(gemm(m), rng.randrange(200_000, 900_000), maker) for m, maker in races]
    for start in range(0, len(entries), 3):
        publish(entries[start : start + 3])
        assert list(all_tally_changes()) == []
    [selection] = selections()
    assert (selection.shapes, selection.contested) == (3, 3)
    assert leaders_of_tallies(tallies_in(selection)) == leaders_of_tallies(tallies_of(selection.rows()))
    runs = list(Run.objects.order_by("latency_ns"))
    for run in rng.choices(runs, k=10):
        if not retract(run, "Wrong"):
            restore(run, "Right after all")
        assert list(all_tally_changes()) == []
    for run in runs:
        retract(run, "Wrong")
        assert list(all_tally_changes()) == []
    assert not Tally.objects.exists()
