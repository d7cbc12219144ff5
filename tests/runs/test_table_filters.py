"""One rule for every table: each word of the filter matches the row, and whatever a row shows can be matched."""

import csv
import io
import random
from dataclasses import replace

import pytest

from kernelindex.lib.web import tables, word_filter
from runs.api import projects
from runs.catalog.lifecycle import append_event
from runs.display.formatting import format_latency, format_ratio
from runs.display.warnings import KINDS, warnings_of
from runs.models import Operation, Project, Run
from runs.publish import publish
from runs.queries import figure_words, filters, table_filters
from runs.queries.warning_words import warning_tags
from tests.support.entries import make_entry, publish_run
from tests.support.passes import import_passes
from tests.support.shared_catalog import shared_catalog
from tests.support.web import page, words

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("table filters")]


@pytest.fixture(scope="module", autouse=True)
def catalog(django_db_setup, django_db_blocker, tmp_path_factory):
    def fill():
        import_passes(tmp_path_factory.mktemp("liger"))
        publish_run(2_000_000, "Plain", baseline=True)
        publish_run(1_234_000, "Ядро", std=900_000, timing={"minimum": 1_100_000, "maximum": 7_700_000})
        publish_run(None, "Broken", status="runtime_error")

    with shared_catalog(django_db_blocker, fill):
        yield


def rows(client, path, text="", **more):
    reply = client.get(path, {"filter": text, "format": "json", **more})
    assert reply.status_code == 200
    return reply.json()


def test_each_word_must_match_the_row_itself_in_the_page_its_files_and_the_api(client):
    everything = rows(client, "/records")
    expected = [row["url"] for row in everything if row["operation"] == "rope" and "A100" in row["gpu"]]
    assert any(row["operation"] == "rope" and "B200" in row["gpu"] for row in everything)
    assert 0 < len(expected) <= 50
    shown = page(client.get("/records", {"filter": "rope a100"}))
    assert ["http://testserver" + link["href"] for link in shown.select("tbody th a")] == expected
    file = client.get("/records" + shown.find("a", string="CSV")["href"])
    assert [row["url"] for row in csv.DictReader(io.StringIO(file.text))] == expected
    records = client.get("/api/v1/records", {"filter": "rope a100"}).json()["records"]
    assert {(each["operation"]["name"], each["hardware"]) for each in records} == {("rope", "NVIDIA A100 SXM4 80GB")}
    runs = client.get("/api/v1/runs", {"filter": "rope a100", "limit": 200}).json()["runs"]
    assert [run["digest"] for run in runs] == [row["digest"] for row in rows(client, "/runs", "A100, ROPE")]


def test_the_other_list_routes_take_the_filter_too(client):
    operations = client.get("/api/v1/operations", {"filter": "rms"}).json()["operations"]
    assert [each["name"] for each in operations] == ["rms norm"]
    hardware = client.get("/api/v1/hardware", {"filter": "sm_100"}).json()["hardware"]
    assert [each["model"] for each in hardware] == ["NVIDIA B200"]
    link = page(client.get("/operations/liger-rope", {"filter": "hugging"})).select(".colophon a")[-1]
    assert [each["implementation"]["name"] for each in client.get(link["href"]).json()["records"]] == ["Hugging Face"]


@pytest.mark.any_database
@pytest.mark.parametrize("path", ["/runs", "/api/v1/runs"])
def test_a_filter_past_its_limits_is_refused(client, path):
    assert "200 characters" in client.get(path, {"filter": "a" * 201}).text
    assert "32 different words" in client.get(path, {"filter": " ".join(map(str, range(33)))}).text
    assert client.get(path, {"filter": "e " * 100}).status_code == 200


def test_an_operation_s_warning_is_shown_and_matched_until_it_is_replaced(client):
    append_event(Operation, ["liger-rope"], "warned", "Tolerance is loose")
    assert "Warning: Tolerance is loose" in words(client.get("/records", {"filter": "rope"}))
    for path in ("/records", "/operations"):
        assert {row["operation"] for row in rows(client, path, "Warning: loose")} == {"rope"}
    append_event(Operation, ["liger-rope"], "warned", "Inputs are constant")
    assert rows(client, "/records", "loose") == []


def paths():
    kernel = Run.objects.get(implementation__title="Ядро")
    return [
        *("/runs", "/records", "/operations", "/implementations", "/projects", "/gpus", "/gpus/nvidia-b200"),
        *(each.get_absolute_url() for each in (kernel.implementation, kernel.operation, Project.objects.first())),
        "/operations/liger-rope/cases",
    ]


def table_rows(client, path, text=""):
    """By the address that each leads to, the words that it shows."""
    table = page(client.get(path, {"filter": text})).select_one("table:not(.overview) tbody")
    return {row.th.a["href"]: row.get_text(" ").split() for row in table.select("tr")} if table else {}


def test_every_word_of_a_row_finds_it_and_one_more_word_does_not(client):
    for path in paths():
        shown = table_rows(client, path)
        for address in random.Random(path).sample(list(shown), min(3, len(shown))):
            text = " ".join(dict.fromkeys(shown[address]))
            assert address in table_rows(client, path, text), (path, text)
        assert table_rows(client, path, f"{shown[address][0]} zzz") == {}, path


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("яДРО", ["Ядро"]),
        ("1.23 ms", ["Ядро"]),
        ("1.2ms", ["Ядро"]),
        ("1.23 us", []),
        ("noisy", ["Ядро"]),
        ("runtime error", ["Broken"]),
        ("2026-01-01 plain", ["Plain"]),
        ("2026-02", []),
        ("2026-02-31", []),
        ("n=64 float32 plain", ["Plain"]),
        ("n=6", []),
        ("%", []),
        ("(я", []),
        ("9" * 30, []),
    ],
)
def test_figures_dates_warnings_and_any_alphabet_are_matched_as_shown(client, text, expected):
    assert [row["implementation"] for row in rows(client, "/runs", f"doubling {text}")] == expected


def test_an_operation_is_found_by_the_names_that_search_knows(client):
    assert rows(client, "/runs", "RMSNorm bwd") == rows(client, "/runs", "rms norm backward") != []
    assert [row["operation"] for row in rows(client, "/operations", "rotary")] == ["rope"]


def test_implementations_are_sorted_by_the_title_that_they_show(client):
    titles = [row["implementation"] for row in rows(client, "/implementations") if row["implementation"].isascii()]
    assert titles == sorted(titles, key=str.lower)
    assert {"Broken", "Hugging Face", "Liger", "Plain"} <= set(titles)


def test_a_project_is_filtered_by_its_variant_column(client):
    project = Project.objects.first().get_absolute_url()
    assert rows(client, project, "backward") == [row for row in rows(client, project) if "backward" in row["variant"]]
    assert rows(client, project, "backward") != []


def test_any_figure_is_matched_by_what_is_shown_of_it_and_not_by_its_neighbour():
    rng, run = random.Random(1), Run.objects.filter(implementation__title="Plain")
    matches_latency, matches_gain = figure_words.latency("min_ns"), figure_words.ratio("min_ns", "max_ns")
    for nanoseconds in [999, 1000, 9_995, 51_650, 999_950, *(round(10 ** rng.uniform(1, 11)) for _ in range(15))]:
        run.update(min_ns=nanoseconds, max_ns=10_000)
        for matches, show in ((matches_latency, format_latency), (matches_gain, lambda ns: format_ratio(ns / 10_000))):
            assert run.filter(matches(show(nanoseconds).replace(" ", ""))).exists(), nanoseconds
            assert not run.filter(matches(show(3 * nanoseconds).replace(" ", ""))).exists(), nanoseconds


def test_each_warning_matches_the_runs_that_show_it():
    one, other = (publish_run(3_000 + n, f"Doubted {n}") for n in range(2))
    for kind in ("warned", "disputed", "withheld", "vanished"):
        append_event(Run, [one.id, other.id], kind, "A reason")
    append_event(Run, [other.id], "warning_removed", "Settled")
    append_event(Operation, [publish_run(10, operation="Halving").operation_id], "warned", "Weak")
    runs = Run.objects.filter(source="invented")
    labels = {run.id: " ".join(warning.label for warning in warnings_of(run)) for run in runs}
    for word in {word for kind in KINDS.values() for word in kind.label.split()} - {"failed"}:
        expected = {key for key, shown in labels.items() if word in shown}
        assert set(runs.filter(warning_tags(word)).values_list("id", flat=True)) == expected, word


def test_a_long_list_is_searched_a_stretch_at_a_time_and_no_row_is_lost(client, monkeypatch):
    expected = [row["digest"] for row in rows(client, "/runs", "hugging a100 backward")]
    monkeypatch.setattr(word_filter, "ROWS_SEARCHED", 40)
    monkeypatch.setattr(table_filters, "_FEW_OPERATIONS", 0)
    assert "next page may have more" in words(client.get("/runs", {"filter": "hugging a100 backward"}))
    cursor, found = "", []
    while cursor is not None:
        reply = client.get("/api/v1/runs", {"filter": "hugging a100 backward", "limit": 7, "cursor": cursor}).json()
        cursor, found = reply["nextCursor"], found + [run["digest"] for run in reply["runs"]]
    assert found == expected != []


def test_a_rare_word_is_found_at_once_however_far_down_its_row_is(client, monkeypatch):
    old = make_entry(name="Ancient", operation="Halving", observed="2001-01-01T00:00:00.000Z")
    publish([replace(old, provenance=old.provenance.model_copy(update={"machine": "attic"}))])
    monkeypatch.setattr(word_filter, "ROWS_SEARCHED", 5)
    for text in ("ancient", "at ATTIC"):
        assert [row["implementation"] for row in rows(client, "/runs", text)] == ["Ancient"]


@pytest.mark.parametrize(
    ("path", "queries"), [("/runs", 7), ("/records", 7), ("/implementations", 6), ("/api/v1/runs", 5)]
)
def test_a_filter_costs_the_same_queries_however_many_words_it_has(client, django_assert_num_queries, path, queries):
    for text in ("rope", "rope liger backward pass"):
        with django_assert_num_queries(queries):
            client.get(path, {"filter": text})


@pytest.mark.any_database
def test_each_filter_in_force_is_shown_and_can_be_removed_alone(client):
    def in_force(address):
        chips = page(client.get(address)).select("[aria-label='Filters in force'] a")
        return {chip.text.replace("×", "").strip(): chip["href"] for chip in chips}

    assert in_force("/runs?caveat=noisy&filter=doubling&sort=observed") == {
        "caveat: noisy": "/runs?filter=doubling&sort=observed",
        "“doubling”": "/runs?caveat=noisy&sort=observed",
    }
    assert in_force("/operations?tag=dtype:bf16") == {"tag: dtype:bf16": "/operations"}
    small = Operation.objects.get(title="Doubling").get_absolute_url()
    assert in_force(f"{small}?filter=plain") == {"“plain”": small}
    for text in ("plain", ""):
        assert page(client.get(small, {"filter": text})).select_one("[name=filter][type=search]")["value"] == text


@pytest.mark.any_database
def test_a_filter_that_finds_nothing_offers_a_search_for_the_same_words(client):
    link = page(client.get("/gpus", {"filter": "rope & co"})).find("a", string="search the whole catalog")
    assert link["href"] == "/search?q=rope%20%26%20co"


def test_a_download_that_is_read_in_parts_has_each_row_once(client, monkeypatch):
    expected = rows(client, "/runs", "rope")
    monkeypatch.setattr(tables, "ROWS_PER_FILE", 16)
    first = client.get("/runs?filter=rope&format=json")
    second = client.get(first["Link"].removeprefix("<").partition(">")[0])
    assert (len(first.json()), first.json() + second.json()) == (16, expected)
    assert "Link" not in second


def test_a_large_project_has_the_same_runs_and_says_what_its_dossier_leaves_out(client, monkeypatch):
    slug = Project.objects.get(name="Liger-Kernel").slug

    def lists():
        holders = client.get("/api/v1/records", {"project": slug}).json()["records"]
        return rows(client, "/runs", project=slug), rows(client, "/records", project=slug), holders

    expected = lists()
    monkeypatch.setattr(filters, "_MANY_RUNS", 0)
    assert all(expected)
    assert lists() == expected
    assert client.get(f"/api/v1/projects/{slug}").json()["truncated"] is False
    monkeypatch.setattr(projects, "MOST_READ_WHOLE", 0)
    monkeypatch.setattr(projects, "_NEWEST_OF_EACH", 1)
    dossier = client.get(f"/api/v1/projects/{slug}").json()
    holders = [record["current"]["implementation"]["slug"] for record in dossier["records"]]
    assert dossier["truncated"] is True
    assert len(holders) == len(set(holders)) > 0
