"""Tables as files, feeds, badges, the export, and what the API's replies have in common."""

import csv
import io
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest
import zstandard
from django.urls import get_resolver

from background.queueing import tick
from kernelindex.lib.web.formats import download
from kernelindex.lib.web.latex import InPrint
from runs.api.base import CatalogView
from runs.api.rate_limit import READS
from runs.catalog.lifecycle import append_event, retract
from runs.models import Run
from tests.support.entries import publish_run
from tests.support.web import page, words
from tests.support.work import work

pytestmark = pytest.mark.django_db

HOSTILE = '=cmd|"<b>x</b>" [a](b)\x07'
ORIGIN = {"Origin": "https://elsewhere.example"}
PREFLIGHT = {**ORIGIN, "Access-Control-Request-Method": "POST"}


def test_a_name_stays_text_in_every_file_page_feed_and_badge(client):
    publish_run(200_000, "Plain", operation=HOSTILE, gpu=HOSTILE, baseline=True)
    run = publish_run(100_000, HOSTILE, operation=HOSTILE, gpu=HOSTILE)
    address = run.operation.get_absolute_url()
    row = next(csv.DictReader(io.StringIO(client.get(address, {"format": "csv"}).text)))
    assert (row["implementation"], row["latency_ns"], row["speed_up"]) == (f"'{HOSTILE}", "100000", "2.0")
    assert client.get(address, {"format": "json"}).json()[0]["implementation"] == HOSTILE
    assert r'| =cmd\|"\<b\>x\</b\>" \[a\](b)' in client.get(address, {"format": "md"}).text
    for path in (f"{address}/records.atom", "/records.atom", f"/runs/{run.id}/badge.svg"):
        assert not ElementTree.fromstring(client.get(path).content).findall(".//{*}b")
    pages = [address, f"{address}/cases", "/runs", "/records", "/gpus", f"/gpus/{run.device_id}", "/implementations"]
    for path in (*pages, run.implementation.get_absolute_url(), "/search?q=cmd", "/sources/invented/speed-ups"):
        assert "cmd|" in (text := client.get(path).text)
        assert "<b>x" not in text, path


def test_a_table_filters_and_its_file_follows(client):
    for name in ("Alpha", "Beta", "Gamma"):
        run = publish_run(name=name)
    rows = client.get(run.operation.get_absolute_url(), {"filter": "MA a", "format": "json"}).json()
    assert [row["implementation"] for row in rows] == ["Gamma"]


def test_markdown_has_the_notes_of_each_kind_of_table(client):
    plain, fused = publish_run(200_000, "Plain", baseline=True), publish_run(100_000, "Fused")

    def notes(address, **asked):
        return client.get(address, {**asked, "format": "md"}).text.split("\n\n", 1)[1]

    assert notes("/runs", filter="fused") == "Only rows that match: “fused”.\n"
    assert notes("/compare", run=[plain.id, fused.id]).startswith("Fused is 2.00× as fast as Plain.")
    assert notes("/sources/invented/speed-ups").startswith("Against: Plain.")


@pytest.mark.parametrize(
    ("note", "printed"),
    [
        ("# Fused wins.", r"\# Fused wins."),
        ("- Fused - wins", r"\- Fused - wins"),
        (" + Fused", r"\+ Fused"),
        ("12. Fused", r"12\. Fused"),
        ("1) Fused", r"1\) Fused"),
        ("2.5 times #1", "2.5 times #1"),
    ],
)
def test_a_note_that_begins_with_a_name_stays_a_paragraph_in_markdown(note, printed):
    file = download("table", "md", ["name"], [], InPrint("/", notes=[note]))
    assert file.text.endswith(f"\n\n{printed}\n")


def test_records_follow_the_lead_and_a_retraction(client):
    def titles():
        feed = ElementTree.fromstring(client.get("/records.atom").content)
        return [title.text.split(": ")[1].split(",")[0] for title in feed.findall("{*}entry/{*}title")]

    for month, (latency, name) in enumerate([(400_000, "First"), (500_000, "Slower"), (100_000, "Best")], 1):
        run = publish_run(latency, name, observed=f"2026-0{month}-01T00:00:00.000Z")
    assert titles() == ["Best", "First"]
    (record,) = client.get("/api/v1/records").json()["records"]
    assert [change["improvementPct"] for change in record["history"]] == [75, None]
    assert "4.00× as fast as the leader before" in words(client.get(run.operation.get_absolute_url()))
    assert "#1 of 3 · reported" in client.get(f"/runs/{run.id}/badge.svg").text
    retract(run, "Wrong")
    assert titles() == ["First"]
    assert "100.0 µs" not in client.get(f"/runs/{run.id}/badge.svg").text


def test_comparing_shows_how_the_source_differs(client):
    runs = [publish_run(name=name, code=f"import torch\n{name}()\n".encode()) for name in ("old", "new")]
    shown = page(client.get("/compare", {"run": [run.id for run in runs]}))
    assert [line.text for line in shown.select(".diff .removed, .diff .added")] == ["-old()", "+new()"]


@pytest.mark.parametrize(
    "address",
    [
        "/search?q=" + "x" * 501,
        "/operations?sort=colour",
        "/operations?format=xls",
        "/runs?cursor=WyJ4Il0",
        "/records?cursor=WyJ4IiwgMV0",
        "/api/v1/search?q=" + "x" * 501,
        "/api/v1/search?q=%00",
        "/api/v1/records?cursor=!",
        "/api/v1/operations?cursor=eyJhIjoxfQ",
        "/api/v1/records?limit=0",
        "/api/v1/operations?family=" + "x" * 101,
        "/api/v1/implementations/x?include=all",
    ],
    ids=lambda address: address[:40],
)
def test_a_bad_parameter_is_named(client, address):
    reply = client.get(address)
    assert reply.status_code == 400
    assert address.split("?")[1].split("=")[0] + ": " in reply.text


def test_a_bad_body_names_its_field(client):
    reply = client.post("/api/v1/resolve/kernel", {"operation": {"axes": {"m": "many"}}}, "application/json")
    assert (reply.status_code, reply.json()["detail"].partition(":")[0]) == (400, "operation.axes.m")


def test_an_etag_holds_until_the_answer_changes_and_any_page_may_read(client):
    publish_run()
    first = client.get("/api/v1/runs")
    again = client.get("/api/v1/runs", headers={"If-None-Match": first["ETag"], **ORIGIN})
    assert (again.status_code, again["Access-Control-Allow-Origin"]) == (304, "*")
    assert "ETag" in again["Access-Control-Expose-Headers"]
    publish_run(5)
    assert client.get("/api/v1/runs", headers={"If-None-Match": first["ETag"]}).status_code == 200
    assert "POST" in client.options("/api/v1/compare", headers=PREFLIGHT)["Access-Control-Allow-Methods"]
    assert "Access-Control-Allow-Origin" not in client.get("/api/v1/me", headers=ORIGIN)


def test_other_origins_may_call_the_routes_that_read_the_catalog_and_no_others(client):
    opened, reading = set(), set()
    for view, ([(pattern, parameters)], *_) in get_resolver().reverse_dict.items():
        if callable(view):
            path = "/" + pattern % dict.fromkeys(parameters, "1")
            if "Access-Control-Allow-Origin" in client.options(path, headers=PREFLIGHT):
                opened.add(path)
            if issubclass(getattr(view, "cls", object), CatalogView):
                reading.add(path)
    assert opened == reading
    assert len(opened) == 36


def test_feeds_and_sitemaps_link_to_the_sites_own_address_whichever_host_is_asked(client, settings):
    settings.SITE_URL = "https://kernels.example:8443"
    run = publish_run()
    for path in ("/sitemap.xml", "/sitemaps/pages.xml", "/sitemaps/runs-0.xml", "/records.atom"):
        document = ElementTree.fromstring(client.get(path).content)
        links = [
            node.text or node.get("href") for tag in ("loc", "link") for node in document.findall(f".//{{*}}{tag}")
        ]
        assert {urlsplit(link)[:2] for link in links} == {("https", "kernels.example:8443")}, path
    feed = client.get("/records.atom")
    assert ElementTree.fromstring(feed.content).findtext("{*}entry/{*}id") == run.id.urn
    assert "Last-Modified" not in feed
    assert client.get("/sitemaps/runs-1.xml").status_code == 404


@pytest.mark.parametrize("path", ["/sitemap.xml", "/sitemaps/pages.xml", "/sitemaps/runs-0.xml", "/records.atom"])
def test_feeds_and_sitemaps_are_served_from_the_page_cache(client, settings, django_assert_num_queries, path):
    settings.PAGE_CACHE_BYTES = 10**6
    publish_run()
    first = client.get(path)
    with django_assert_num_queries(1):
        assert client.get(path).content == first.content


def test_each_reference_in_a_comparison_finds_its_own_run(client):
    first, second = publish_run(100_000, "First"), publish_run(200_000, "Second")
    references = [second.digest[:19] + "…", str(first.id).upper(), first.digest[7:18], "f" * 12]
    reply = client.post("/api/v1/compare", {"runs": references}, "application/json").json()
    assert [run["runId"] for run in reply["runs"]] == [str(second.id), str(first.id)]
    assert reply["missingIds"] == references[2:]


def test_past_the_rate_limit_a_client_waits_and_others_do_not(client, settings):
    settings.API_READS_PER_MINUTE = 2
    READS.__init__()
    # Five, so that the limit is passed even if a new minute begins among them.
    replies = [client.get("/api/v1/hardware", REMOTE_ADDR="192.0.2.1") for _ in range(5)]
    refused = next(reply for reply in replies if reply.status_code == 429)
    assert (replies[1].status_code, 0 < int(refused["Retry-After"]) <= 60) == (200, True)
    assert client.get("/api/v1/hardware", REMOTE_ADDR="192.0.2.2").status_code == 200


def test_the_export_is_made_in_the_background_and_goes_when_a_file_is_withheld(client):
    def latest():
        tick()
        work()
        address = client.get("/api/v1/exports/catalog.jsonl.zst").url
        return address, zstandard.ZstdDecompressor().decompressobj().decompress(client.get(address).getvalue())

    run = publish_run()
    assert client.get("/api/v1/exports/catalog.jsonl.zst").status_code == 404
    address, content = latest()
    assert b'"Artifact"' in content
    append_event(Run, [run.id], "withheld", "Licence")
    assert client.get(address).status_code == 404
    assert b'"Artifact"' not in latest()[1]


def test_a_disputed_or_noisy_leader_is_never_shown_as_plainly_the_fastest(client):
    slow, run = (
        publish_run(200_000, "Slow"),
        publish_run(100_000, "Quick", std=50_000, observed="2026-02-01T00:00:00.000Z"),
    )
    append_event(Run, [run.id], "disputed", "It skips the work")
    answer = page(client.get("/search?q=doubling")).select_one(".answer").text
    assert "Quick is disputed. It skips the work" in answer
    assert "noisy" in answer
    ids = [str(slow.id), str(run.id)]
    assert "Quick is disputed." in words(client.get("/compare", {"run": ids}))
    assert (
        "Quick is disputed." in client.post("/api/v1/compare", {"runs": ids}, "application/json").json()["explanation"]
    )
    for path in (
        "/runs",
        "/records",
        f"{run.operation.get_absolute_url()}/cases",
        run.implementation.get_absolute_url(),
    ):
        assert [tag.text for tag in page(client.get(path)).select("td .tag")] == ["disputed", "noisy"], path
    assert "(disputed, noisy)" in client.get("/records.atom").text
