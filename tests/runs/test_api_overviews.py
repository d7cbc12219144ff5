"""The batch, the feed and the coverage, as the TypeScript site's clients expect them."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from kernelindex.costs import MAX_BATCH_BYTES, Work, work_of
from runs.api import feed, rate_limit
from runs.catalog.lifecycle import restore, retract
from runs.publish import publish
from tests.support.entries import make_entry, publish_run, stored
from tests.support.web import conforming

pytestmark = pytest.mark.django_db
BATCH = "/api/v1/resolve/kernel/batch"


def batch(client, requests, **extra):
    return client.post(BATCH, {"requests": requests}, "application/json", **extra)


def test_a_batch_gives_what_each_request_would_alone_in_order_and_with_no_more_queries(client):
    publish([make_entry(), make_entry(operation="Halving")])
    requests = [{"query": "halving"}, {}, {"operation": {"name": "doubling", "axes": {"n": 65}}}]
    with CaptureQueriesContext(connection) as alone:
        expected = [client.post("/api/v1/resolve/kernel", each, "application/json").json() for each in requests]
    queries_alone = len(alone)
    with CaptureQueriesContext(connection) as together:
        results = conforming(batch(client, requests), "/resolve/kernel/batch", method="post")["results"]
    assert [each | {"generatedAt": ""} for each in results] == [each | {"generatedAt": ""} for each in expected]
    assert results[0]["operation"]["name"] == "Halving"
    assert len(together) <= queries_alone


@pytest.mark.any_database
def test_a_bad_batch_is_refused_whole_by_its_place_before_any_query(client, django_assert_num_queries):
    for requests, detail in (
        ([], "requests"),
        ([{}] * 21, "no more than 20"),
        ({"query": "relu"}, "list"),
        ([{}, {}, {"policy": {"minimumTrust": "some"}}], "requests.2.policy.minimumTrust"),
        ([{}, None], "requests.1"),
    ):
        with django_assert_num_queries(0):
            reply = batch(client, requests)
        assert (reply.status_code, detail in reply.json()["detail"]) == (400, True), reply.json()
    assert batch(client, [{"query": "x" * MAX_BATCH_BYTES}]).status_code == 413
    assert work_of("POST", BATCH, "") is Work.COSTLY


@pytest.mark.any_database
def test_each_request_of_a_batch_counts_against_the_rate_limit(client, settings, monkeypatch):
    settings.API_READS_PER_MINUTE, now = 5, timezone.now()
    monkeypatch.setattr(rate_limit.timezone, "now", lambda: now)
    rate_limit.READS.__init__()
    statuses = [batch(client, [{}] * size, REMOTE_ADDR="192.0.2.1").status_code for size in (3, 2, 1)]
    assert statuses == [200, 200, 429]
    assert batch(client, [{}] * 6, REMOTE_ADDR="192.0.2.2").status_code == 429


def entries(client, **parameters):
    days = conforming(client.get("/api/v1/feed", parameters), "/feed")["days"]
    assert all(entry["at"].startswith(day["date"]) for day in days for entry in day["entries"])
    return [entry for day in days for entry in day["entries"]]


def test_the_feed_has_broken_records_arrivals_and_corrections_of_thirty_days(client, monkeypatch):
    def on_day(day, latency, name, days_ago=None, **more):
        published_at = None if days_ago is None else timezone.now() - timedelta(days=days_ago)
        return make_entry(latency, name, observed=f"2026-01-0{day}T00:00:00.000Z", published_at=published_at, **more)

    old = [on_day(1, 900_000, "Ancient", 40), on_day(2, 800_000, "Old", 31), on_day(3, 800_000, "Level", 31)]
    first = on_day(1, 500_000, "Elsewhere", 2, operation="Halving", gpu="NVIDIA B200", external_id="a")
    publish([*old, first, on_day(4, 990_000, "Slow", 2)])
    fast = on_day(5, 600_000, "Fast")
    again = on_day(6, 510_000, "Elsewhere", operation="Halving", gpu="NVIDIA B200", external_id="a")
    publish([fast, again])
    today, record, superseded, earlier = entries(client)
    assert (today["runs"], earlier["runs"], earlier["firstRecords"], earlier["operations"]) == (2, 2, 1, 2)
    assert earlier["hardware"] == ["NVIDIA B200", "NVIDIA H100 PCIe"]
    assert (record["runId"], record["improvementPct"]) == (str(fast.run.id), 25)
    assert (record["previous"]["implementation"]["name"], record["previous"]["value"]["value"]) == ("Old", 800_000)
    assert (superseded["runId"], superseded["supersededBy"]) == (str(first.run.id), str(again.run.id))

    assert entries(client, since=earlier["at"]) == [today, record, superseded]
    assert entries(client, since=today["at"]) == entries(client, since="9999-12-31T23:59:59.999Z") == []
    assert "since" in client.get("/api/v1/feed?since=yesterday").json()["detail"]
    assert not client.get("/api/v1/feed").json()["truncated"]
    with monkeypatch.context() as patched:
        patched.setattr(feed, "MOST_OF_A_KIND", 0)
        assert (client.get("/api/v1/feed").json()["truncated"], entries(client)) == (True, [today, earlier])

    retract(stored(fast), "Wrong clock")
    retracted, *others = entries(client)
    assert (retracted["action"], retracted["reason"], record in others) == ("retracted", "Wrong clock", False)
    restore(stored(fast), "It was right")
    assert entries(client) == [today, record, superseded, earlier]


def test_coverage_counts_listed_runs_that_passed_and_all_that_was_published_apart(client):
    failed = {"latency": None, "status": "runtime_error"}
    publish(
        [
            make_entry(gpu="NVIDIA B200"),
            make_entry(gpu="NVIDIA H100 PCIe"),
            make_entry(name="Broken", gpu="NVIDIA H200", **failed),
            make_entry(operation="Halving", gpu="NVIDIA B200", **failed),
        ]
    )
    retract(publish_run(name="Wrong", gpu="NVIDIA B200"), "Wrong clock")
    coverage = conforming(client.get("/api/v1/coverage"), "/coverage")
    counts = {"runs": 2, "indexed": 5, "breadth": 1, "hardware": 2}
    assert coverage["sources"] == [{"slug": "invented", "kind": "kernel", "lastFetched": None, **counts}]
    assert coverage["hero"]["gpus"][-1] == "NVIDIA B200"
    measured = [row for row in coverage["hero"]["rows"] if row["total"]]
    assert measured == [{"family": "activation", "runs": [0, 0, 0, 1], "total": 2}]
