import gzip
import json
import shutil
import signal

import pytest
from django.core.management import CommandError
from django.db.models.functions import Length

from runs.catalog.verify import find_differences
from runs.models import Run
from runs.policy.caveats import MESSAGES
from sources.imports.empty_catalog import STARTER, fill_empty_catalog, load_starter
from tests.support.commands import counts, imported
from tests.support.kernelbench import FakeUpstream, expected_runs
from tests.support.needs import PROJECT, kernelbench_checkout
from tests.support.web import words
from tests.support.work import work

RELU, TANH = "level1/19_ReLU.py", "level1/22_Tanh.py"


@pytest.fixture
def upstream(tmp_path):
    upstream = FakeUpstream(tmp_path / "upstream")
    upstream.problems({RELU: 2.0, TANH: 3.0, "level1/23_Softmax.py": 4.0})
    upstream.commit()
    return upstream


def current(problem):
    return Run.objects.listed().get(external_id__endswith=problem)


def test_a_retimed_entry_supersedes_and_an_older_ref_displaces_nothing(db, upstream):
    old = upstream.git("rev-parse", "HEAD")
    assert counts(imported("kernelbench", upstream.url)) == (3, 0, 0, 0)
    upstream.timings({RELU: 2.5})
    upstream.module(TANH, size=2048)
    upstream.commit()
    assert counts(imported("kernelbench", upstream.url)) == (1, 2, 1, 0)
    before = list(Run.objects.order_by("id").values())
    assert counts(imported("kernelbench", upstream.url)) == (0, 3, 0, 0)
    assert counts(imported("kernelbench", upstream.url, "--ref", old)) == (0, 3, 0, 0)
    assert list(Run.objects.order_by("id").values()) == before
    assert (current(RELU).latency_ns, current(TANH).caveat_codes) == (2_500_000, ["problem_changed"])
    assert list(find_differences()) == []


def test_commits_made_in_one_second_keep_their_order(db, upstream):
    commits = []
    for mean in (2.5, 2.7):
        upstream.timings({RELU: mean})
        commits.append(upstream.commit("2025-08-01T00:00:00Z"))
    for ref in reversed(commits):
        imported("kernelbench", upstream.path, "--ref", ref)
    assert current(RELU).latency_ns == 2_700_000


@pytest.mark.parametrize("copy_first", [True, False])
def test_a_copy_without_history_never_displaces_the_same_figure(db, upstream, tmp_path, copy_first):
    shutil.copytree(upstream.path, tmp_path / "copy", ignore=shutil.ignore_patterns(".git"))
    imports = [(upstream.path,), (tmp_path / "copy", "--set", "observed=2026-04-01", "--set", "dtype=bf16")]
    for arguments in reversed(imports) if copy_first else imports:
        assert imported("kernelbench", *arguments)["published"] == 3
    assert current(RELU).provenance.recorded


def test_going_back_to_an_earlier_statement_makes_its_run_current_again(db, upstream):
    upstream.timings({RELU: 5.0})
    for dtype in ("bf16", "fp16", "bf16", "fp32"):
        imported("kernelbench", upstream.path, "--set", f"dtype={dtype}")
        assert current(RELU).group.workload.label.endswith(dtype)
    assert Run.objects.filter(external_id__endswith=RELU).count() == 3
    assert list(find_differences()) == []


def test_a_local_commit_is_neither_linked_nor_cited_as_upstream(db, client, upstream):
    upstream.git("update-ref", "refs/remotes/origin/main", "HEAD")
    upstream.timings({RELU: 5.0})
    upstream.commit()
    imported("kernelbench", upstream.path)
    assert (current(RELU).provenance.recorded.url, current(TANH).provenance.is_local) == (None, False)
    assert "(local copy)" in client.get(f"/runs/{current(RELU).id}/citation.txt").text


def test_a_date_in_the_future_is_refused(db, upstream):
    with pytest.raises(CommandError, match="in the future"):
        imported("kernelbench", upstream.path, "--set", "observed=2962-01-01")


def test_an_unreachable_upstream_gives_the_starter_and_says_so(db, client):
    said = []
    fill_empty_catalog(offline=False, say=said.append)
    assert any("Could not import KernelBench" in line for line in said)
    assert "This is a sample" in words(client.get("/"))


def test_a_reachable_upstream_fills_an_empty_catalog(db, client, upstream, settings):
    settings.UPSTREAM_URLS = {"kernelbench": upstream.url}
    fill_empty_catalog(offline=False, say=print)
    work()
    assert Run.objects.count() == 3
    assert "This is a sample" not in words(client.get("/"))


def test_ones_own_timings_do_not_end_the_sample(db, client, upstream):
    load_starter()
    imported("kernelbench", upstream.path)
    assert "This is a sample" in words(client.get("/"))


def test_the_starter_holds_real_figures_and_no_code(db):
    load_starter()
    runs = Run.objects.filter(source="kernelbench")
    references = set(runs.values_list("operation__reference", flat=True))
    assert runs.count() == 4 * len(references) == 120
    assert {reference[:6] for reference in references} == {"level1", "level2", "level3"}
    for run in runs:
        known = expected_runs()[run.external_id]
        assert (run.latency_ns, run.rank, run.problem_changed) == (
            known["mean_ns"],
            known["rank"],
            known["problem_changed"],
        )
        assert known["run_digest"] in (None, run.digest)
    assert "Artifact" not in {json.loads(line)["kind"] for line in STARTER.read_text().splitlines()}


def test_a_real_clone_adds_the_rest_to_the_starter(db, client):
    checkout = kernelbench_checkout()
    load_starter()
    assert counts(imported("kernelbench", checkout, "--ref", "423217d")) == (880, 120, 0, 0)
    runs = Run.objects.filter(source="kernelbench")
    assert [runs.values(column).distinct().count() for column in ("operation", "group")] == [250, 500]
    assert dict(runs.values_list("external_id", "rank")) == {key: run["rank"] for key, run in expected_runs().items()}
    assert [runs.filter(**{code: True}).count() for code in MESSAGES] == [10, 278, 29, 0, 0, 0]
    assert "This is a sample" not in words(client.get("/"))
    assert list(find_differences()) == []

    longest = runs.order_by(Length("implementation__source_file__content")).last()
    page = client.get(longest.get_absolute_url(), headers={"Accept-Encoding": "gzip"}).content
    assets = [PROJECT / "static/kernelindex" / name for name in ("site.css", "site.js", "icon.svg")]
    assert len(page) + sum(len(gzip.compress(asset.read_bytes())) for asset in assets) <= 25_000


def test_a_killed_import_leaves_the_catalog_as_it_was(migrated_site, upstream):
    site = migrated_site
    assert site.run("import_source", "kernelbench", "--from", upstream.path).returncode == 0
    site.run("export_catalog", "before.jsonl")
    upstream.problems({RELU: 2.5, "level1/1_New.py": 1.0})
    upstream.commit()
    # Dies with every run written and none indexed.
    killed = site.run(
        "shell",
        "--command",
        "import os, runs.publish, sources.imports.importing\n"
        "runs.publish.Ranker.finish = lambda ranker, os=os: os.kill(os.getpid(), 9)\n"
        f"sources.imports.importing.import_source('kernelbench', {str(upstream.path)!r})",
    )
    assert killed.returncode == -signal.SIGKILL
    site.run("export_catalog", "after.jsonl")
    assert (site.folder / "after.jsonl").read_text() == (site.folder / "before.jsonl").read_text()
    assert "2 published" in site.run("import_source", "kernelbench", "--from", upstream.path).stdout
