"""Two hosts with one environment digest keep their own titles, and each title is stored once."""

from dataclasses import replace

import pytest

from runs.catalog.verify import find_differences
from runs.catalog.voices import with_metadata
from runs.manifests.provenance import Provenance
from runs.models import EnvironmentWords, Run
from runs.publish import publish
from tests.support.entries import make_entry

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


def on_host(title, latency_ns, owner=None):
    entry = make_entry(latency_ns)
    environment = with_metadata(entry.environment, title=title)
    return replace(entry, environment=environment, provenance=Provenance(owner=owner))


def titles():
    return [run.environment.title for run in Run.objects.with_manifests().order_by("latency_ns")]


def test_runs_share_a_later_title_and_load_it_with_their_manifests(django_assert_num_queries):
    publish([on_host("First", 100_000)])
    publish([on_host("Second", 200_000), on_host("Second", 300_000)])
    publish([on_host("Second", 400_000), on_host("First", 500_000)])
    with django_assert_num_queries(1):
        assert titles() == ["First", "Second", "Second", "Second", "First"]
    assert EnvironmentWords.objects.count() == 1
    assert list(find_differences()) == []


def test_a_submitters_run_keeps_its_title_when_the_site_describes_the_environment():
    publish([on_host("Ada's", 100_000, owner="ada")])
    publish([on_host("The site's", 200_000)])
    assert titles() == ["Ada's", "The site's"]
    assert Run.objects.filter(environment_words=None).get().latency_ns == 200_000


def test_a_damaged_title_is_listed():
    publish([on_host("First", 100_000)])
    publish([on_host("Second", 200_000)])
    EnvironmentWords.objects.update(metadata="{")
    [difference] = find_differences()
    assert difference.startswith(f"environment words {EnvironmentWords.objects.get().id}: ")
