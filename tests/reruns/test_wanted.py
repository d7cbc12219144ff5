"""The schedule and /wanted agree on what most needs checking."""

from datetime import timedelta

import pytest
from django.utils import timezone

from reruns.jobs.queueing import queue_by_schedule
from reruns.models import Job
from runs.catalog.lifecycle import append_event
from runs.manifests.fields import format_instant
from runs.models import Artifact, Run
from sources.imports.empty_catalog import load_starter
from tests.support.reruns import FakeRunner, publish_measured, queue
from tests.support.web import page, words

pytestmark = pytest.mark.django_db
H100 = "/wanted?gpu=nvidia-h100-pcie"


def measured(name, days, **changes):
    when = format_instant(timezone.now() - timedelta(days=days))
    run = publish_measured(**{"problem": f"# {name}", "measuredAt": when} | changes)
    queue(run)
    return run


def listed(reply):
    return [command.text for command in page(reply).select(".command pre")]


def command_for(run):
    return f"kernelindex-runner reproduce http://testserver/runs/{run.id}"


def test_shown_leaders_come_first_on_the_page_and_in_the_schedule(client, settings, monkeypatch):
    # One from the measured runs, and one from the reruns.
    monkeypatch.setattr("runs.queries.shown_leaders.RECORDS_ON_HOME_PAGE", 2)
    stale, disputed, contested = measured("stale", 400), measured("disputed", 9), measured("contested", 8)
    searched, newest = measured("searched", 7), measured("newest", 1)
    monkeypatch.setattr("runs.queries.shown_leaders.EXAMPLES", [f"operation:{searched.operation_id}"])
    measured("contested", 8, latency=9_000_000, compile_mode="default")
    measured("neither shown nor old", 6)
    confirmed = measured("confirmed", 300)
    append_event(Run, [disputed.id], "disputed", "Doubtful")
    Job.objects.all().delete()
    FakeRunner().rerun(confirmed)
    Job.objects.all().delete()

    in_order, reply = [searched, newest, contested, disputed, stale], client.get(H100)
    assert listed(reply) == list(map(command_for, in_order))
    reasons = ["suggested search", "home page", "first among several", "it is disputed", "over 180 days old"]
    assert [reason in row.text for reason, row in zip(reasons, page(reply).select(".note"), strict=True)] == [True] * 5
    for budget in range(1, 7):
        settings.RERUNS_PER_DAY = budget
        queue_by_schedule()
        assert {job.run for job in Job.objects.all()} == set(in_order[:budget])


def test_each_gpu_has_its_own_list_of_what_can_be_measured(client, monkeypatch):
    monkeypatch.setattr("runs.queries.shown_leaders.RECORDS_ON_HOME_PAGE", 0)
    FakeRunner()
    here = [measured(number, 400 - number) for number in range(6)]
    there = measured("there", 200, device={"name": "NVIDIA B200"})
    measured("not on NVIDIA's", 200, device={"name": "AMD Instinct MI300X"})
    append_event(Run, [measured("withheld", 200, device={"name": "NVIDIA L4"}).id], "withheld", "A complaint")
    reply = client.get("/wanted")
    assert set(listed(reply)) == set(map(command_for, [*here[:5], there]))
    headings = [" ".join(heading.text.split()) for heading in page(reply).select("h3")]
    assert headings == ["NVIDIA H100 PCIe", "NVIDIA B200 has no runner here"]
    assert page(reply).select_one(".wanted a")["href"] == H100
    assert listed(client.get(H100)) == list(map(command_for, here))
    assert "No leader on this GPU" in words(client.get("/wanted?gpu=nvidia-l4"))
    assert "This catalog has no run on such a GPU" in words(client.get("/wanted?gpu=none"), 404)
    assert client.get("/wanted", {"gpu": "a\0b"}).status_code == 400


def test_with_the_starter_alone_the_commands_fetch_from_upstream_within_the_query_budget(
    client, django_assert_max_num_queries
):
    load_starter()
    for address in ("/wanted", H100):
        with django_assert_max_num_queries(32):
            reply = client.get(address)
        download, measure = listed(reply)[0].splitlines()
        assert "https://github.com/ScalingIntelligence/KernelBench/" in download
        assert measure.startswith("kernelindex-runner measure problem.py --device cuda")
        assert "It leads the answer to a suggested search" in words(reply)

    # As when another run of the same file is withheld.
    run = Run.objects.get(id=page(reply).select_one(".command pre")["id"].removeprefix("check-"))
    Artifact.objects.create(digest=run.implementation.source_file_id, is_withheld=True)
    for address in (H100, run.get_absolute_url()):
        assert download not in words(client.get(address))
    assert "It cannot be rerun. A moderator has withheld its code." in words(client.get(run.get_absolute_url()))
