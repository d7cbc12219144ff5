"""The counts behind the feed's imports follow each write. All figures are invented."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from runs.catalog.lifecycle import retract
from runs.catalog.verify import find_differences
from runs.models import PublishedCount
from runs.publish import publish
from tests.support.entries import make_entry, publish_run

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


def counts():
    assert list(find_differences()) == []
    return list(PublishedCount.objects.order_by("day").values_list("runs", "first_records"))


def test_an_older_run_takes_the_first_record_from_another_day_and_gives_it_back_when_retracted():
    first = replace(
        make_entry(100_000, observed="2026-01-02T00:00:00.000Z"), published_at=datetime(2026, 1, 3, tzinfo=UTC)
    )
    publish([first])
    assert counts() == [(1, 1)]
    older = publish_run(200_000, "Older")
    assert counts() == [(1, 0), (1, 1)]
    retract(older, "Wrong")
    assert counts() == [(1, 1), (1, 0)]


def test_the_runs_of_one_day_share_a_count_which_has_the_last_instant():
    for hour, size in ((9, 1), (23, 2), (0, 3)):
        publish([replace(make_entry(size=size), published_at=datetime(2026, 1, 3, hour, tzinfo=UTC))])
    assert counts() == [(3, 3)]
    assert PublishedCount.objects.get().last_published_at.hour == 23
