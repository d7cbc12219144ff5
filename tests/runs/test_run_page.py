import hashlib
import json
import re

import pytest
from django.utils import timezone

from runs.catalog.lifecycle import retract
from runs.display.formatting import format_latency, format_ratio
from runs.manifests.provenance import Provenance
from runs.models import Run
from runs.publish import publish
from sources.imports.empty_catalog import load_starter
from tests.support.entries import SAMPLES, SOURCE, make_entry, publish_run, stored
from tests.support.needs import shared
from tests.support.web import page, words

pytestmark = pytest.mark.django_db

MARKUP = '<img src=x onerror="alert(1)">{%\\ & $_}'
# Our ids and publication dates are our own.
NOT_OURS = re.compile(r"Run 01a03f0e.*|· run 01a03f0e.*|Published 2026-08-26")


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize("name", ["lambda-l2-38", "lambda-l2-69", "modal-l1-60", "modal-l1-71", "modal-l2-19"])
@pytest.mark.any_database
def test_the_page_says_all_that_the_published_page_says(client, name):
    load_starter()
    published = shared(f"run-pages/{name}.txt").read_text()
    start = published.index("{")
    manifest, end = json.JSONDecoder().raw_decode(published, start)
    run = Run.objects.get(external_id=manifest["run"]["spec"]["sourceNative"]["externalId"])
    ours = page(client.get(run.get_absolute_url()))
    assert json.loads(ours.select_one("[aria-label=Manifest]").text) == manifest
    lines = NOT_OURS.sub("", published[:start] + "\n" + published[end:]).splitlines()
    said = squeezed(ours.text)
    assert [line for line in lines if squeezed(line) not in said] == []


@pytest.mark.any_database
def test_a_changed_problem_shows_what_was_really_timed(client):
    load_starter()
    run = Run.objects.get(external_id="H100_Modal/torch/level1/97_ScaledDotProductAttention.py")
    response = client.get(run.get_absolute_url())
    for expected in ("fp16 [32, 32, 512, 1024]", "Problem changed.", "2025-12-31, in commit 1f8d20f", "at Modal"):
        assert expected in words(response)
    assert "/commit/" in page(response).find("a", string="See the change →")["href"]


@pytest.mark.parametrize("size", [1, 300])
def test_queries_and_chart_stay_small_whatever_the_size_of_the_group(client, django_assert_max_num_queries, size):
    entries = [make_entry(1000 + n, f"K{n}", baseline=n == size - 1, samples=SAMPLES) for n in range(size)]
    publish(entries)
    url = stored(entries[size // 2]).get_absolute_url()
    with django_assert_max_num_queries(4):
        rows = page(client.get(url)).select(".standings tbody tr")
    assert [row.td.text for row in rows] == (
        ["1"] if size == 1 else ["1", "2", "3", "149", "150", "151", "152", "153", "300"]
    )


def test_the_chart_draws_latency_and_range_to_scale_and_gives_the_speed_up(client):
    publish_run(2_000_000, "Slow", baseline=True)
    run = publish_run(500_000, "Fast", timing={"minimum": 400_000, "maximum": 1_000_000})
    fast, slow = page(client.get(run.get_absolute_url())).select(".standings tbody tr")
    assert (fast.rect["width"], slow.rect["width"]) == ("25.0%", "100%")
    assert (fast.line["x1"], fast.line["x2"]) == ("20.0%", "50.0%")
    assert "4.00×" in fast.text


@pytest.mark.parametrize("form", ["{digest}", "sha256:{hex:.12}", "{hex:.12}", "{upper_id}", "{id}/"])
def test_other_spellings_lead_to_the_permalink(client, form):
    run = publish_run()
    reference = form.format(digest=run.digest, hex=run.digest[7:], id=run.id, upper_id=str(run.id).upper())
    assert client.get(f"/runs/{reference}")["Location"] == run.get_absolute_url()


def test_a_short_or_ambiguous_prefix_is_not_guessed(client):
    run = publish_run()
    assert "at least 12" in words(client.get(f"/runs/{run.digest[:18]}"), 404)
    twin = Run.objects.get()
    twin.id, twin.digest = make_entry(5).run.id, run.digest[:19] + "0" * 52
    twin.save(force_insert=True)
    assert "Several runs" in words(client.get(f"/runs/{run.digest[:19]}"), 404)


@pytest.mark.parametrize("path", ["/nowhere", "/runs/%00", "/operations/none", "/operations/%00", "//example.org/"])
def test_an_unknown_address_gets_a_helpful_404(client, path):
    assert "Browse all operations" in words(client.get("/", PATH_INFO=path.replace("%00", "\0")), 404)


def test_superseded_and_retracted_runs_keep_their_pages_and_say_so(client):
    old = publish_run(100_000, external_id="k")
    new = publish_run(200_000, external_id="k", observed="2026-02-01T00:00:00Z")
    forward = page(client.get(old.get_absolute_url())).find("a", string="Go to the newer run →")
    assert forward["href"] == new.get_absolute_url()
    retract(new, "The clock was wrong")
    assert "The clock was wrong" in words(client.get(new.get_absolute_url()))
    assert "Retracted" in client.get(f"/runs/{new.id}/citation.txt").text


def test_a_fresh_run_is_not_called_stale(client):
    run = publish_run(observed=f"{timezone.now():%Y-%m-%d}T00:00:00Z")
    assert "Not re-observed" not in words(client.get(run.get_absolute_url()))


def test_a_source_without_a_licence_says_so(client):
    run = publish_run(source=SOURCE.model_copy(update={"licence": None}))
    assert "licence unknown" in words(client.get(run.get_absolute_url()))


def test_a_failed_run_shows_its_status(client):
    said = words(client.get(publish_run(None, status="compile_error").get_absolute_url()))
    assert "compile error" in said
    assert "No measurement" in said
    assert "Marked passed" not in said


def test_the_offered_bytes_hash_to_the_digest(client):
    run = publish_run()
    assert "sha256:" + hashlib.sha256(client.get(f"/runs/{run.id}/spec.json").content).hexdigest() == run.digest


def test_upstream_text_stays_text(client):
    source = SOURCE.model_copy(update={"name": MARKUP, "url": "javascript:alert(1)"})
    provenance = Provenance(machine=MARKUP, problem_changed=True, problem_change_url="javascript:alert(1)")
    run = publish_run(1000, MARKUP, operation=MARKUP, code=MARKUP.encode(), source=source, provenance=provenance)
    other = publish_run(2000)
    for url in (run.get_absolute_url(), run.operation.get_absolute_url(), "/", f"/compare?run={run.id}&run={other.id}"):
        shown = page(client.get(url))
        assert MARKUP in shown.text
        assert not shown.select("img, [href^=javascript]")
    raw = client.get(f"/artifacts/{run.implementation.source_file_id}")
    assert (raw.text, raw["Content-Type"]) == (MARKUP, "text/plain; charset=utf-8")


@pytest.mark.parametrize("extension", ["txt", "bib", "json"])
def test_each_citation_has_figure_gpu_permalink_digest_and_access_date(client, extension):
    run = publish_run(1_600_000)
    text = client.get(f"/runs/{run.id}/citation.{extension}").text
    today = timezone.now().date()
    accessed = str([today.year, today.month, today.day]) if extension == "json" else str(today)
    for part in ("1.60 ms", "NVIDIA H100 PCIe", f"http://testserver/runs/{run.id}", run.digest, accessed):
        assert part in text
    assert page(client.get(run.get_absolute_url())).find(id=f"citation-{extension}").text == text.strip()


def test_a_title_cannot_break_out_of_a_citation(client):
    run = publish_run(1, '}},\n@misc{x, 100% \\input{a_b}"')
    bibtex = client.get(f"/runs/{run.id}/citation.bib").text
    assert r"\textbraceright{}\textbraceright{}, @misc\textbraceleft{}x, 100\% \textbackslash{}input" in bibtex
    assert bibtex.count("{") == bibtex.count("}")
    assert "100% \\input" in client.get(f"/runs/{run.id}/citation.json").json()[0]["title"]


@pytest.mark.parametrize(
    ("nanoseconds", "text"),
    [(999, "999 ns"), (9660, "9.66 µs"), (18_400, "18.4 µs"), (1_125_000, "1.13 ms"), (2 * 10**9, "2.00 s")],
)
def test_latencies_have_the_published_format(nanoseconds, text):
    assert format_latency(nanoseconds) == text


def test_a_small_ratio_keeps_two_digits():
    assert [format_ratio(each) for each in (0.101, 0.0999, 0.05, 0.0027)] == ["0.10×", "0.10×", "0.050×", "0.0027×"]


def test_the_headline_promises_no_rerun_where_none_can_be_made(client):
    said = words(client.get(publish_run(measured=("throughput", "tflops", 9.0)).get_absolute_url()))
    assert "It cannot be rerun" in said
    assert "rerun that confirms it" not in said
