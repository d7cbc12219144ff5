"""Figures that are not latencies. All of them are invented."""

import csv
import io
import random

import pytest

from reruns.kinds.plans import lasting_obstacle
from runs.catalog.derive.rebuild import recompute_ranks
from runs.display.citation import Citation
from runs.display.facts import source_metrics_line
from runs.manifests.run import SourceNative
from runs.models import ComparisonGroup, Run
from runs.publish import publish
from tests.support.cast import signed_in
from tests.support.commands import imported, run_command
from tests.support.entries import fresh, make_entry, publish_run, stored, then_an_empty_database
from tests.support.web import conforming, page, words

pytestmark = pytest.mark.django_db


def rate(value, name, unit="tflops", **more):
    return publish_run(name=name, measured=("throughput", unit, value), **more)


def score(seconds, name, **more):
    return publish_run(name=name, measured=("score", "s", seconds), **more)


@pytest.fixture
def rates():
    slow = rate(200.0, "Slow", baseline=True, observed="2026-01-01T00:00:00.000Z")
    fast = rate(612.34, "Fast", observed="2026-01-02T00:00:00.000Z")
    middling = rate(306.17, "Middling", observed="2026-01-03T00:00:00.000Z")
    return fresh(fast), fresh(middling), fresh(slow)


def test_the_highest_rate_leads_and_holds_the_record(rates):
    fast, middling, slow = rates
    assert [(run.rank, run.holds_record, run.record_at is not None) for run in rates] == [
        (1, True, True),
        (2, False, False),
        (3, False, True),
    ]
    assert fast.speed_up == fast.record_gain == pytest.approx(3.0617)
    assert (slow.speed_up, middling.latency_ns) == (1, None)


@pytest.mark.parametrize(("name", "unit", "best_first"), [("score", "s", False), ("bandwidth", "gb_per_s", True)])
def test_ranks_follow_the_figures_in_any_order_of_arrival(name, unit, best_first):
    dice = random.Random(13)
    values = [round(10 ** dice.uniform(-6, 4), 7) for _ in range(12)]
    values += values[:3]
    entries = [make_entry(name=f"K{n}", measured=(name, unit, value)) for n, value in enumerate(values)]
    publish(dice.sample(entries, len(entries)))
    order = sorted(set(values), reverse=best_first)
    assert [stored(entry).rank for entry in entries] == [order.index(value) + 1 for value in values]


@pytest.mark.any_database
def test_metrics_and_units_never_share_a_group_or_a_verdict(client):
    runs = [publish_run(10_000, "Timed"), score(1e-5, "Scored"), rate(9.0, "Tera"), rate(9000.0, "Giga", "gflops")]
    assert [(fresh(run).rank, run.group.ranked_count) for run in runs] == [(1, 1)] * 4
    said = words(client.get("/compare", {"run": [run.id for run in runs]}))
    assert "there is no winner" in said
    assert "latency against score against throughput in TFLOPS against throughput in GFLOPS" in said
    assert "groups that measured" not in words(client.get("/search", {"q": "doubling"}))


def test_search_crowns_the_highest_rate_across_groups(client, rates):
    rate(700.0, "Elsewhere", harness="Another harness")
    rate(100.0, "Slowest", harness="A third harness")
    said = words(client.get("/search", {"q": "doubling"}))
    assert "700.0 TFLOPS Elsewhere" in said.partition("The best figure of 3 groups")[0]
    found = conforming(client.get("/api/v1/search", {"q": "doubling"}), "/search")
    assert found["bestVerified"] is None and found["groups"]["exact"][0]["primary"]["value"] == 700


@pytest.mark.any_database
def test_every_place_shows_a_rate_with_its_unit(client, rates):
    fast, middling, _ = rates
    addresses = [fast.get_absolute_url(), fast.group.get_absolute_url(), "/", "/runs", "/records", "/search?q=doubling"]
    for address in [*addresses, fast.implementation.get_absolute_url()]:
        assert "612.3 TFLOPS" in words(client.get(address)), address
    for address in ("/records.atom", f"{fast.get_absolute_url()}/badge.svg"):
        assert "612.3 TFLOPS" in client.get(address).text, address
    assert "higher is better" in words(client.get(fast.group.get_absolute_url()))
    assert "Fast is 2.00× as fast as Middling" in words(client.get("/compare", {"run": [middling.id, fast.id]}))
    assert "612.3 TFLOPS mean throughput on" in Citation.of(fast).title


@pytest.mark.any_database
def test_a_score_is_never_shown_as_a_latency(client):
    run = score(1.0048e-05, "Entry")
    assert "10.0 µs score" in words(client.get("/runs"))
    assert "not one shape's latency" in words(client.get(run.get_absolute_url()))
    assert "10.0 µs mean score on" in Citation.of(run).title
    [row] = csv.DictReader(io.StringIO(client.get("/runs?format=csv").text))
    assert [row[name] for name in ("latency_ns", "metric", "figure", "unit")] == ["", "score", "1.0048e-05", "s"]


@pytest.mark.any_database
def test_the_chart_of_a_sweep_is_in_the_rates_unit(client, rates):
    rate(900.0, "Fast", size=128)
    publish_run(5_000, "Timed", size=256)
    group = rates[0].group
    assert "Throughput in TFLOPS against n" in words(client.get(group.get_absolute_url()))
    sweep = client.get(f"/api/v1/operations/{group.operation_id}", {"cohort": group.key}).json()["sweep"]
    assert (sweep["unit"], sweep["metricLabel"]) == ("tflops", "mean throughput")
    assert [(point["x"], point["value"]) for point in sweep["series"][0]["points"]] == [(64, 612.34), (128, 900)]


@pytest.mark.any_database
def test_the_api_names_the_metric_and_its_direction(client, rates):
    [record] = conforming(client.get("/api/v1/records"), "/records")["records"]
    primary, newest = record["current"]["primary"], record["history"][0]
    assert [primary[name] for name in ("metric", "unit", "value", "higherIsBetter")] == [
        "throughput",
        "tflops",
        612.34,
        True,
    ]
    assert (newest["previousValue"]["value"], newest["improvementPct"]) == (200, 206.17)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("612.3", {"Fast"}), ("306 tflops", {"Middling"}), ("10.0 us", {"Entry"}), ("score", {"Entry"}), ("gb/s", set())],
)
def test_a_list_is_filtered_by_the_figure_as_shown(client, rates, typed, expected):
    score(1.0048e-05, "Entry")
    assert {
        row["implementation"] for row in client.get("/runs", {"filter": typed, "format": "json"}).json()
    } == expected


def test_a_group_is_filtered_by_a_rates_speed_up(client, rates):
    rows = client.get(f"{rates[0].group.get_absolute_url()}&filter=3.06x&format=json").json()
    assert [row["implementation"] for row in rows] == ["Fast"]


@pytest.mark.parametrize(
    "measured",
    [("score", "s", 0.0), ("throughput", "tflops", -1.0), ("bandwidth", "gb_per_s", 1e-320), ("joy", "s", 1.0)],
)
def test_what_cannot_be_ranked_keeps_its_page(client, measured):
    run = publish_run(measured=measured)
    assert run.reasons_unranked == ["MISSING_PRIMARY_METRIC"]
    assert "No measurement" in words(client.get(run.get_absolute_url()))


def test_the_export_gives_the_same_ranks(tmp_path):
    with then_an_empty_database():
        rate(1.0, "Slow"), rate(2.0, "Fast"), score(2.0, "Late"), score(1.0, "Early")
        before = set(Run.objects.values_list("id", "group", "rank", "figure"))
        run_command("export_catalog", tmp_path / "export.jsonl")
    imported("manifests", tmp_path / "export.jsonl")
    assert set(Run.objects.values_list("id", "group", "rank", "figure")) == before


def test_a_rate_that_was_stored_unranked_among_latencies_moves_to_a_group_of_its_own(client):
    timed, rated = publish_run(10_000, "Timed"), rate(5.0, "Rated")
    Run.objects.filter(id=rated.id).update(group=timed.group, figure=None, metric_code="latency:ns", rank=None)
    ComparisonGroup.objects.filter(key=rated.group_id).delete()
    recompute_ranks()
    assert (fresh(rated).group_id, fresh(rated).rank, fresh(timed).group.listed_count) == (rated.group_id, 1, 1)
    assert "agrees" in run_command("verify_catalog")


def test_the_list_of_workloads_tells_metrics_apart(client):
    run = publish_run(10_000, "Timed")
    rate(9.0, "Tera"), rate(9000.0, "Giga", "gflops")
    options = page(client.get(run.group.get_absolute_url())).select("#workload option")
    assert sorted(option.text for option in options) == ["latency", "throughput in GFLOPS", "throughput in TFLOPS"]


def test_a_note_asks_for_the_kind_of_figure_that_its_run_has():
    client = signed_in()

    def label(run):
        found = page(client.get(f"/runs/{run.id}/notes/new")).find("label", {"for": "id_latency"})
        return found and found.text.split()[0]

    assert [label(run) for run in (publish_run(), score(1e-5, "Scored"), rate(9.0, "Rated"))] == [
        "Latency",
        "Score",
        None,
    ]
    run = rate(9.0, "Rated")
    client.post(f"/runs/{run.id}/notes/new", {"kind": "reproduced", "body": "9.1 TFLOPS here"})
    assert "9.1 TFLOPS here" in words(client.get(run.get_absolute_url()))


def test_a_rate_is_not_rerun_for_the_reason_that_it_is_a_rate():
    assert lasting_obstacle(rate(9.0, "Rated")) == "Its figure is not a latency, and the runner measures only those."


def test_the_sources_own_copy_of_a_score_is_not_shown_again():
    spec = make_entry(measured=("score", "s", 1.25e-5)).run.spec
    native = SourceNative(source="board", metrics={"leaderboard_score_s": 1.25e-5, "place": 3})
    assert source_metrics_line(spec.model_copy(update={"source_native": native})) == "place 3"


def test_only_a_source_with_a_baseline_offers_speed_ups(client):
    rate(1.0, "One"), rate(2.0, "Another")
    assert "Speed-ups" not in words(client.get("/sources/invented"))
    rate(3.0, "Reference", baseline=True)
    assert "Speed-ups" in words(client.get("/sources/invented"))


def test_another_gpu_keeps_the_metric(client):
    timed = [publish_run(gpu=gpu).group for gpu in ("H100", "B200")]
    rated = [rate(9.0, "Rated", gpu=gpu).group for gpu in ("H100", "B200")]
    for start, wanted in (timed, rated):
        chips = page(client.get(start.get_absolute_url())).select("[aria-label=GPU] a")
        assert f"?group={wanted.key}" in [chip["href"] for chip in chips]
