"""Past certain sizes, a page reads only a part of an operation's or an implementation's runs. Figures are invented."""

import re
from itertools import product
from urllib.parse import urlencode

import pytest

from kernelindex.costs import Work, work_of
from kernelindex.lib.web import paging, tables
from runs.api import implementations
from runs.manifests.provenance import Provenance
from runs.models import ComparisonGroup, Operation, Run
from runs.pages import feeds, long_tables
from runs.queries import group_readers, operation_groups
from runs.queries.group_readers import sampled
from tests.support.commands import imported
from tests.support.entries import publish_run
from tests.support.shared_catalog import shared_catalog
from tests.support.web import conforming, page, words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database, pytest.mark.xdist_group("very large lists")]

GRID = [*product((1, 8, 32, 512), (64, 128, 1024)), (77, 999)]
TABLES = {("H100", "bf16"): GRID, ("H100", "fp16"): [(8, 64), (32, 64)], ("B200", "bf16"): [(8, 128), (32, 256)]}


@pytest.fixture(scope="module", autouse=True)
def catalog(django_db_setup, django_db_blocker, tmp_path_factory):
    def fill():
        table = tmp_path_factory.mktemp("sizes") / "t.csv"
        for (gpu, dtype), shapes in TABLES.items():
            table.write_text("\n".join(["M,K,A,B", *(f"{m},{k},0.{m}{k}123,0.9{m}{k}123" for m, k in shapes)]))
            settings = f"gpu={gpu} machine=lab operation=Product unit=ms swept=2 dtype={dtype}".split()
            imported("triton-csv", table, *(f"--set={each}" for each in settings))

    with shared_catalog(django_db_blocker, fill):
        yield


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(operation_groups, "_MANY_GROUPS", 3)
    monkeypatch.setattr(group_readers, "MOST_READ_WHOLE", 3)
    monkeypatch.setattr(group_readers, "MOST_OUTLINED", 3)
    monkeypatch.setattr(sampled, "_MOST_READ_OF_A_GPU", 2)


def address_of(label, gpu="H100"):
    return ComparisonGroup.objects.get(workload__label=label, environment__gpu__contains=gpu).get_absolute_url()


def shown(client, address):
    heading = page(client.get(address)).find(id="ranking")
    return heading.text.split()[-3], heading.find_next("p").text.split(" · 2 runs")[0].strip()


def test_a_part_gives_the_chart_and_the_exact_sizes_that_the_whole_does(client, monkeypatch):
    def offered():
        html = page(client.get(address_of("k = 128 · m = 8 · bf16")))
        chips = [chip.text.strip() for chip in html.select(".picker .chips a")]
        return chips, [each.text for each in html.select("select > option")], html.find(id="sweep").parent.text

    part = offered()
    monkeypatch.setattr(group_readers, "MOST_READ_WHOLE", 500)
    assert part == offered()
    assert part[1] == ["64", "128", "1024", "1", "8", "32", "512"]


@pytest.mark.parametrize(
    ("sizes", "label", "notice"),
    [
        ({"axis.m": 512, "axis.k": 64}, "k = 64 · m = 512 · bf16", None),
        ({"axis.m": 77}, "k = 999 · m = 77 · bf16", "k: 999, not 128"),
        ({"axis.m": 30}, "k = 128 · m = 32 · bf16", "m: 32, not 30"),
    ],
)
def test_other_sizes_are_found_or_the_nearest(client, sizes, label, notice):
    address = f"{address_of('k = 128 · m = 8 · bf16')}&sizes=&{urlencode(sizes)}"
    found = page(client.get(address)).select_one(".notice")
    assert (notice in found.text) if notice else not found
    assert shown(client, address) == ("H100", label)


def test_a_gpu_or_dtype_without_these_sizes_leads_to_its_nearest_and_says_so(client):
    start = address_of("k = 1024 · m = 32 · bf16")
    chips = {chip.text.strip(): chip["href"] for chip in page(client.get(start)).select(".picker .chips a")}
    path = start.partition("?")[0]
    assert shown(client, path + chips["NVIDIA B200"]) == ("B200", "k = 256 · m = 32 · bf16")
    assert shown(client, path + chips["fp16"]) == ("H100", "k = 64 · m = 32 · fp16")
    assert "k = 64, not k = 1024" in words(client.get(path + chips["fp16"]))
    on_b200 = page(client.get(address_of("k = 256 · m = 32 · bf16", "B200")))
    to_fp16 = on_b200.select("[aria-label=Dtype] a")[-1]["href"]
    assert shown(client, path + to_fp16) == ("H100", "k = 64 · m = 32 · fp16")
    assert client.get(path + chips["fp16"].replace("fp16", "fp4")).status_code == 404


def test_a_search_or_a_gpu_in_the_address_chooses_the_group(client, monkeypatch):
    monkeypatch.setattr(sampled, "_REACH", 1)
    path = Operation.objects.get().get_absolute_url()
    assert shown(client, f"{path}?q=m%3D77+k%3D999") == ("H100", "k = 999 · m = 77 · bf16")
    assert shown(client, f"{path}?gpu=nvidia-b200")[0] == "B200"
    assert "Nothing was found that matches" in words(client.get(f"{path}?q=m%3D78"))
    assert client.get(f"{path}?gpu=unknown").status_code == 404


def test_the_api_gives_any_workload_with_all_its_gpus_and_the_counts_of_the_whole(client):
    workload = ComparisonGroup.objects.filter(workload__label="k = 128 · m = 8 · bf16")[0].workload_id
    reply = client.get(f"/api/v1/operations/{Operation.objects.get().slug}", {"workload": workload})
    dossier = conforming(reply, "/operations/{idOrSlug}")
    assert (dossier["selectedWorkloadId"], len(dossier["cohortOptions"])) == (workload, 2)
    assert dossier["coverage"]["reported"] == Run.objects.count() == 34
    assert dossier["truncated"] is True


def test_a_very_long_table_opens_with_its_newest_runs_and_still_sorts_as_asked(client, monkeypatch):
    def order(address):
        return page(client.get(address)).select_one("[aria-sort]").text.strip()

    def digests(address):
        return [row["digest"] for row in client.get(address).json()]

    run = Run.objects.get(group__workload__label="k = 999 · m = 77 · bf16", rank=1)
    for path in (f"{run.operation.get_absolute_url()}/cases", run.implementation.get_absolute_url()):
        monkeypatch.setattr(long_tables, "MOST_SORTED_UNASKED", 100)
        by_workload = digests(f"{path}?format=json")
        monkeypatch.setattr(long_tables, "MOST_SORTED_UNASKED", 10)
        for most_offered, offers_sorting in ((100, True), (10, False)):
            monkeypatch.setattr(long_tables, "MOST_OFFERED_SORTED", most_offered)
            address = f"{path}?offered={most_offered}"
            assert (order(address), "sort=workload" in client.get(address).text) == ("Observed", offers_sorting)
        assert (order(path), order(f"{path}?sort=workload")) == ("Observed", "Workload")
        assert digests(f"{path}?format=json") == digests(f"{path}?sort=-workload&format=json")[::-1] == by_workload
        assert len(page(client.get(f"{path}?filter=m%3D77")).select("tbody tr")) == 1
        assert (work_of("GET", path, ""), work_of("GET", path, "sort=workload")) == (Work.READ, Work.COSTLY)


def test_a_link_to_a_later_page_still_leads_there_once_the_table_is_long(client, monkeypatch):
    def next_page(path):
        return path + page(client.get(path)).select_one("a[rel=next]")["href"]

    def links_in_rows(address):
        return [link["href"] for link in page(client.get(address)).select("tbody a")]

    monkeypatch.setattr(tables, "ROWS_PER_PAGE", 4)
    run = Run.objects.get(group__workload__label="k = 999 · m = 77 · bf16", rank=1)
    for path in (f"{run.operation.get_absolute_url()}/cases", run.implementation.get_absolute_url()):
        monkeypatch.setattr(long_tables, "MOST_SORTED_UNASKED", 100)
        saved = next_page(path)
        by_workload = links_in_rows(saved)
        monkeypatch.setattr(long_tables, "MOST_SORTED_UNASKED", 10)
        assert by_workload
        assert links_in_rows(f"{saved}&again") == by_workload
        assert page(client.get(next_page(path))).select_one("[aria-sort]").text.strip() == "Observed"


def test_no_sample_is_kept_for_a_gpu_that_the_operation_lacks(monkeypatch):
    asked = []
    monkeypatch.setattr(sampled, "_on_usual_workload", lambda operation, device: asked.append(device) or [])
    for device in ("", "nvidia-b200", "x" * 5000):
        sampled.SampledReader(Operation.objects.get()).choose(device=device)
    assert asked == ["", "nvidia-b200"]


def test_an_outline_gives_the_choices_and_the_reply_that_the_whole_does(client, monkeypatch):
    operation, start = Operation.objects.get(), ComparisonGroup.objects.get(workload__label="k = 999 · m = 77 · bf16")
    queries = ["", "gpu=nvidia-b200", "q=m%3D32", f"workload={start.workload_id}", f"group={start.key}"]
    queries += ["q=m%3D32&gpu=nvidia-b200", f"revision={start.workload.revision_id}"]
    queries += [f"group={start.key}&sizes=&axis.m=30", f"from={start.key}&picked=dtypes&to=fp16"]

    def answers():
        pages = [words(client.get(f"{operation.get_absolute_url()}?{query}")) for query in queries]
        return pages, client.get(f"/api/v1/operations/{operation.slug}").json()

    monkeypatch.setattr(group_readers, "MOST_OUTLINED", 500)
    outlined = answers()
    monkeypatch.setattr(group_readers, "MOST_READ_WHOLE", 500)
    assert outlined == answers()


@pytest.mark.parametrize("most_outlined", [3, 500])
def test_an_address_with_something_that_is_no_digest_is_answered(client, monkeypatch, most_outlined):
    monkeypatch.setattr(group_readers, "MOST_OUTLINED", most_outlined)
    path = Operation.objects.get().get_absolute_url()
    expected = {"group": 404, "workload": 404, "gpu": 404, "revision": 200, "from": 200}
    assert {name: client.get(path, {name: "sha256:é"}).status_code for name in expected} == expected


def test_a_large_operation_s_feed_has_a_record_that_was_approved_long_after_it_was_observed(client, monkeypatch):
    monkeypatch.setattr(feeds, "_MOST_READ_WHOLE", 0)
    monkeypatch.setattr(feeds, "_LENGTH", 2)
    days = {1: "a submitter", 2: None, 3: None, 4: None}
    runs = [
        publish_run(size=day, observed=f"2026-01-0{day}T00:00:00.000Z", provenance=Provenance(owner=owner))
        for day, owner in days.items()
    ]
    for size in (1, 2, 3):
        publish_run(size=size, operation="Another", provenance=Provenance(owner="a later submitter"))
    feed = client.get(f"{runs[0].operation.get_absolute_url()}/records.atom").text
    assert re.findall("urn:uuid:([-0-9a-f]+)", feed) == [str(runs[0].id), str(runs[3].id)]


def test_a_filter_goes_on_from_one_stretch_to_the_next(client, monkeypatch):
    monkeypatch.setattr(paging, "_FIRST_STRETCH", 2)
    expected = Run.objects.filter(rank=1, group__workload__dtypes="bf16").order_by("-id")
    reply = client.get("/api/v1/runs", {"filter": "bf16", "limit": 200}).json()
    assert [run["id"] for run in reply["runs"] if run["rank"] == 1] == [str(run.id) for run in expected]
    assert reply["nextCursor"] is None


def test_an_implementation_says_when_only_its_newest_runs_were_read(client, monkeypatch):
    implementation = Run.objects.get(group__workload__label="k = 999 · m = 77 · bf16", rank=1).implementation
    address = f"/api/v1/implementations/{implementation.slug}"
    assert client.get(address).json()["truncated"] is False
    monkeypatch.setattr(implementations, "MOST_READ_WHOLE", 5)
    monkeypatch.setattr(implementations, "_NEWEST_READ", 3)
    dossier = client.get(address).json()
    newest = {str(run.id) for run in implementation.runs.order_by("-id")[:3]}
    assert (dossier["truncated"], {run["runId"] for run in dossier["bestResults"]}) == (True, newest)
