"""Search, pages and the API over the published KernelBench runs, Liger-Kernel's table and FlashInfer-Bench's sample."""

import csv
import io
import json
import re
import shlex
from urllib.parse import parse_qs, quote, urlsplit
from xml.etree import ElementTree

import pytest
from jsonschema import Draft202012Validator

from runs.catalog.derive.index import update_index
from runs.catalog.flat_table import export_flat_table
from runs.catalog.public_export import make_public_export
from runs.models import Device, ExportKind, Implementation, Operation, Project, Run
from runs.models.index import totals_of
from runs.publish import publish
from runs.search.reading.understanding import understand
from sources.imports.importing import import_source
from tests.support import flat_table
from tests.support.citing import cite_page
from tests.support.kernelbench import published_entries
from tests.support.needs import shared
from tests.support.search_queries import expected_answers, wrong_answers
from tests.support.shared_catalog import shared_catalog
from tests.support.web import conforming, page, words

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("real catalog")]


@pytest.fixture(scope="module", autouse=True)
def catalog(django_db_setup, django_db_blocker):
    def fill():
        publish(published_entries())
        import_source("liger", str(shared("data/liger/all_benchmark_data.csv")))
        import_source("flashinfer", str(shared("data/flashinfer")))

    with shared_catalog(django_db_blocker, fill):
        yield


def test_searches_get_the_expected_answers():
    assert len(expected_answers("real")) > 80
    assert wrong_answers(expected_answers("real")) == {}


def test_the_first_page_says_what_is_fastest_by_how_much_how_far_to_trust_it_and_how_to_get_it(client):
    shown = page(client.get("/search", {"q": "rmsnorm a100 bf16 2048x4096"}))
    answer = " ".join(shown.select_one(".answer").text.split())
    for part in (
        "Fastest known",
        "Liger. ",
        "53% of the estimated floor",
        "× as fast as the next",
        "Reported evidence",
        "pip install liger-kernel==",
        "from liger_kernel.transformers.rms_norm import LigerRMSNorm",
    ):
        assert part in answer
    chips = shown.select("[aria-label='What was understood'] a")
    assert [chip.text.split("×")[0].strip() for chip in chips] == [
        "RMSNorm",
        "A100",
        "bf16",
        "tokens = 2048",
        "hidden = 4096",
    ]
    assert [each.label for each in search_of(client, chips[1]["href"]).filters] == [
        "RMSNorm",
        "bf16",
        "tokens = 2048",
        "hidden = 4096",
    ]


def search_of(client, address):
    return understand(parse_qs(urlsplit(address).query)["q"][0])[0]


def test_an_id_digest_address_or_external_id_leads_to_its_run(client):
    run = Run.objects.filter(source="kernelbench").first()
    for text in (run.id, run.digest, run.digest[7:21], f"https://elsewhere.example/runs/{run.id}", run.external_id):
        assert client.get("/search", {"q": text}).url == run.get_absolute_url()
        decision = conforming(client.get("/api/v1/search", {"q": text}), "/search")
        assert decision["cohort"]["comparisonKey"] == run.group_id


def test_an_operation_offers_gpu_pass_and_workload_and_charts_its_sweep(client):
    shown = page(client.get("/operations/liger-layer-norm?gpu=nvidia-h100-80gb-hbm3"))
    backward = shown.find("ul", {"aria-label": "Pass"}).find("a", string=re.compile(r"^\s*backward pass\s*$"))
    shown = page(client.get("/operations/liger-layer-norm" + backward["href"]))
    assert "H100" in shown.find(id="ranking").text
    assert [option.text for option in shown.select("option")] == [f"n = {2**power}" for power in range(10, 15)]
    assert len(shown.select(".legend li")) == 2
    assert len(shown.select(".chart .dot")) == len(shown.select("#sweep ~ details td a")) == 10


def test_a_primitive_gives_the_kernel_to_use_with_its_code_and_gathers_two_sources(client):
    shown = page(client.get("/primitives/rmsnorm?gpu=a100"))
    answer = " ".join(shown.select_one(".verdict").text.split())
    assert "Liger-Kernel is the fastest in all 6 shapes. In those it is on average 8.53× as fast as Hugging" in answer
    assert "from liger_kernel.transformers.rms_norm import LigerRMSNorm" in answer
    assert {link["href"] for link in shown.select(".gathered dt a")} == {"/sources/liger", "/sources/flashinfer"}


def test_the_overview_counts_where_compiling_wins(client):
    rows = list(csv.DictReader(io.StringIO(client.get("/sources/kernelbench/speed-ups?format=csv").text)))
    compiled = [
        run for run in Run.objects.filter(source="kernelbench").for_tables() if not run.implementation.is_baseline
    ]
    wins = sum(run.speed_up > 1.02 for run in compiled)
    response = client.get("/sources/kernelbench/speed-ups")
    assert f"faster in {wins} of {len(compiled)} groups" in words(response)
    assert len(page(response).select(".strips a[href^='/runs/'] .dot")) == len(rows) == len(compiled)


def a_few(model, step):
    return list(model.objects.order_by("pk"))[::step]


@pytest.mark.any_database
def test_every_route_conforms_to_the_shared_description_and_to_our_own(client):
    ours = client.get("/api/v1/openapi.json").json()

    def check(route, path, body=None):
        method = "post" if body else "get"
        address = f"/api/v1{path}"
        reply = conforming(
            client.post(address, body, "application/json") if body else client.get(address), route, 200, method
        )
        own = ours["paths"]["/api/v1" + route.replace("idOrSlug", "reference").replace("idOrDigest", "reference")]
        schema = own[method]["responses"]["200"]["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": ours["components"]}).validate(reply)
        return reply

    for route in ("/operations", "/records", "/hardware", "/sources", "/runs", "/search", "/feed", "/coverage"):
        check(route, route)
    for row in expected_answers("real")[::5]:
        assert check("/search", f"/search?q={quote(row.query)}")["answer"]["kind"] == row.kind.lstrip("~")
    for operation in a_few(Operation, 17):
        assert check("/operations/{idOrSlug}", f"/operations/{operation.slug}")["cohort"]
    for implementation in a_few(Implementation, 70):
        check("/implementations/{idOrSlug}", f"/implementations/{implementation.slug}?include=source")
    for run in filter(lambda run: run.latency_ns, a_few(Run, 300)):
        check("/runs/{idOrDigest}", f"/runs/{run.digest}")
        assert client.get(f"/api/v1/manifests/{run.group.protocol_id}").json()["kind"] == "BenchmarkProtocol"
    for tag in check("/models", "/models")["kernel"][::4]:
        assert check("/models/{slug}", f"/models/{tag['model']}")["stats"]["operations"] == tag["operations"]
    assert any(entry["match"]["models"] for day in check("/feed", "/feed")["days"] for entry in day["entries"])
    assert check("/projects/{slug}", "/projects/liger-kernel")["stats"]["runs"] > 600

    wanted = {
        "operation": {"name": "liger-rms-norm", "axes": {"h": 3000}},
        "environment": {"hardwareProduct": "NVIDIA A100", "dtype": "bfloat16"},
    }
    near = check("/resolve/kernel", "/resolve/kernel", wanted)
    assert (near["groups"]["exact"], near["nearest"]["below"]["value"], near["nearest"]["above"]["value"]) == (
        [],
        2048,
        4096,
    )
    wanted["operation"]["axes"]["h"] = 4096
    exact = check("/resolve/kernel", "/resolve/kernel", wanted)["groups"]["exact"]
    assert [(row["implementation"]["name"], row["rank"]) for row in exact] == [("Liger", 1), ("Hugging Face", 2)]
    assert (
        check("/resolve/kernel", "/resolve/kernel", wanted | {"policy": {"sourceRequired": True}})["groups"]["exact"]
        == []
    )
    batch = check("/resolve/kernel/batch", "/resolve/kernel/batch", {"requests": [{"query": "relu"}, wanted]})
    assert batch["results"][1]["groups"]["exact"] == exact

    ids = [row["runId"] for row in exact]
    assert check("/compare", "/compare", {"runs": [*ids, "nothing"]})["missingIds"] == ["nothing"]
    apart = check("/compare", "/compare", {"runs": [ids[0], near["nearest"]["below"]["head"]["runId"]]})
    assert (apart["comparable"], apart["firstMaterialMismatch"], apart["runs"][0]["rank"]) == (False, "workload", None)


@pytest.mark.any_database
def test_the_examples_on_the_reference_page_work(client):
    for kind in ExportKind:
        make_public_export(kind)
    cite_page(client, "/operations/kernelbench-l1-19-relu")
    commands = [shlex.split(example.text) for example in page(client.get("/api")).select("pre.example")]
    assert len(commands) == 31
    for command in commands:
        body = command[command.index("-d") + 1] if "-d" in command else None
        reply = client.post(command[-1], body, "application/json") if body else client.get(command[-1], follow=True)
        assert reply.status_code == 200, command


@pytest.mark.any_database
def test_llms_txt_has_its_format_and_every_address_in_it_works(client, settings):
    settings.SITE_URL = "https://kernels.example"
    reply = client.get("/llms.txt")
    assert reply["Content-Type"] == "text/plain; charset=utf-8"
    introduction, *sections = reply.text.split("\n## ")
    title, summary, *details = introduction.split("\n\n")
    assert (title, summary[:2]) == ("# KernelIndex", "> ")
    assert not any(line.startswith("#") for part in details for line in part.splitlines())
    assert [section.partition("\n")[0] for section in sections] == ["API", "Licences", "Optional"]
    assert "): BSD-2-Clause. Copyright 2024 LinkedIn" in sections[1]
    for line in (line for section in sections for line in section.splitlines()[2:]):
        path = re.fullmatch(r"- \[[^]]+\]\(https://kernels\.example(/[^)]+)\): .+", line)[1]
        assert client.get(path).status_code == 200, path
    posts = [shlex.split(line) for line in introduction.splitlines() if line.startswith("curl")]
    assert [client.post(urlsplit(url).path, body, "application/json").status_code for *_, body, url in posts] == [
        200
    ] * 3
    servers = json.loads(re.search(r"```json\n(.+)", introduction)[1])["mcpServers"]
    assert servers["kernelindex"]["env"] == {"KERNELINDEX_URL": "https://kernels.example"}


@pytest.mark.parametrize(
    ("asked", "first_link"),
    [
        ({"q": "a kernel that does rms norm", "gpu": "A100"}, "ops/rms_norm.py"),
        ({"q": "residual add and rmsnorm", "language": "triton"}, "ops/fused_add_rms_norm.py"),
        ({"q": "level1/40"}, "ops/layer_norm.py"),
        ({"q": "neighborhood attention"}, "ops/fused_neighborhood_attention.py"),
    ],
)
def test_kernels_to_study_are_distinct_files_and_never_begin_with_pytorch(client, asked, first_link):
    kernels = client.get("/api/v1/similar", asked).json()["kernels"]
    assert kernels[0]["howToGetIt"]["links"][0]["url"].endswith(first_link)
    assert (kernels[0]["access"], kernels[0]["license"]["declared"]) == ("file", "BSD-2-Clause")
    files = [each["howToGetIt"]["links"][0]["label"].split(" at ")[0] for each in kernels]
    assert len(set(files)) == len(files) > 1
    # FlashInfer-Bench's sample has runs of these operations, and none of their code.
    assert all(each["howToGetIt"]["usable"] for each in kernels)


def test_paging_gives_each_row_once_in_every_sorting(client):
    for sort in ("operation", "-operation", "runs", "-runs"):
        query, seen = {"href": f"?sort={sort}"}, []
        while query:
            shown = page(client.get("/operations" + query["href"]))
            seen += [link["href"] for link in shown.select("tbody th a")]
            query = shown.find(rel="next")
        whole = json.loads(client.get(f"/operations?sort={sort}&format=json").content)
        assert [f"http://testserver{path}" for path in seen] == [row["url"] for row in whole]
        assert len(set(seen)) == Operation.objects.count()
    assert [row["runs"] for row in whole] == sorted((row["runs"] for row in whole), reverse=True)
    cursor, keys = "", []
    while cursor is not None:
        reply = client.get("/api/v1/records", {"limit": 200, "source": "liger", "cursor": cursor}).json()
        cursor, keys = reply["nextCursor"], keys + [record["cohortKey"] for record in reply["records"]]
    assert len(keys) == len(set(keys)) == 735


def test_the_sitemap_lists_every_listed_run_and_operation(client):
    def addresses(url):
        return [node.text for node in ElementTree.fromstring(client.get(url).content).findall(".//{*}loc")]

    index = client.get("/robots.txt").text.split("Sitemap: ")[1].strip()
    found = [address.removeprefix("http://testserver") for part in addresses(index) for address in addresses(part)]
    assert sorted(path for path in found if path.startswith("/runs/")) == sorted(
        run.get_absolute_url() for run in Run.objects.listed().only("id")
    )
    assert {path for path in found if path.startswith("/operations/")} == {
        o.get_absolute_url() for o in Operation.objects.all()
    }


BUDGETS = {
    "/operations": 3,
    "/operations/liger-fused-neighborhood-attention": 9,
    "/operations/liger-fused-neighborhood-attention/cases": 5,
    "/operations/liger-fused-neighborhood-attention/records.atom": 3,
    "/operations/kernelbench-l1-19-relu": 10,
    "/runs": 3,
    "/runs?sort=-floor_share": 3,
    "/runs?format=csv": 2,
    "/records": 3,
    "/records.atom": 2,
    "/implementations": 2,
    "/implementations/{implementation}": 6,
    "/projects": 1,
    "/projects/{project}": 8,
    "/gpus": 1,
    "/sources": 5,
    "/sources/liger/speed-ups": 4,
    "/compare?{eight}": 2,
    "/runs/{run}/badge.svg": 1,
    "/sitemaps/runs-0.xml": 3,
    "/primitives/rmsnorm?gpu=a100": 18,
    "/primitives/rmsnorm?gpu=a100&tokens=2048&hidden=4096": 13,
    "/models": 0,
    "/api": 3,
    "/api/v1/models": 2,
    "/api/v1/models/llama-3.1-8b": 8,
    "/api/v1/similar?q=rmsnorm&gpu=h100&shape=2048x4096": 12,
    "/api/v1/similar?q=attention&limit=10": 15,
    "/llms.txt": 2,
    "/api/v1/operations": 2,
    "/api/v1/operations/liger-fused-neighborhood-attention": 12,
    "/api/v1/implementations/{implementation}": 6,
    "/api/v1/runs/{run}/source": 3,
    "/api/v1/projects/{project}": 12,
    "/api/v1/records?limit=200": 8,
    "/api/v1/hardware": 2,
    "/api/v1/sources": 5,
    "/api/v1/coverage": 9,
    "/api/v1/feed": 11,
}


@pytest.mark.parametrize(("path", "budget"), BUDGETS.items())
def test_each_page_and_route_keeps_to_its_query_budget(client, django_assert_max_num_queries, path, budget):
    runs = list(Run.objects.filter(source="liger", rank=1).select_related("implementation")[:8])
    address = path.format(
        run=runs[0].id,
        eight="&".join(f"run={run.id}" for run in runs),
        implementation=runs[0].implementation.slug,
        project=Project.objects.first().slug,
        device=Device.objects.first().slug,
    )
    with django_assert_max_num_queries(budget):
        assert client.get(address).status_code == 200


BUDGETS_WITH_FACTS_KEPT = {
    "/": 7,
    "/primitives": 1,
    "/api/v1/primitives": 1,
    "/api/v1/primitives/rmsnorm": 6,
    "/leaderboards": 2,
    "/api/v1/leaderboards": 1,
    "/gpus/nvidia-b200": 5,
    "/search?q=level1/71": 7,
    "/search?q=rmsnorm+h100": 4,
    "/search?q=rmsnorm+a100+bf16+2048x4096": 4,
    "/search?q=hugging+face+rmsnorm": 10,
    "/search?q=rmsnrom+h200+7x9": 9,
    "/search?q=llama+3+8b": 3,
    "/search?q=cross+entropy+llama+3+8b": 9,
    "/search?q=deepspeed": 8,
    "/api/v1/search?q=rmsnorm+h100": 7,
    "/models/llama-3.1-8b?gpu=b200": 8,
    "/models/deepseek-v3?phase=training": 8,
}


@pytest.mark.parametrize(("path", "budget"), BUDGETS_WITH_FACTS_KEPT.items())
def test_each_page_that_reads_kept_facts_keeps_to_its_query_budget(
    client, django_assert_max_num_queries, django_capture_on_commit_callbacks, path, budget
):
    with django_capture_on_commit_callbacks(execute=True):
        client.get(path)
    with django_assert_max_num_queries(budget):
        assert client.get(path).status_code == 200


@pytest.mark.parametrize(
    ("path", "budget"),
    [
        ("/operations/liger-fused-neighborhood-attention", 5),
        ("/primitives/rmsnorm?gpu=a100", 5),
        ("/primitives/rmsnorm?gpu=a100&tokens=2048&hidden=4096", 7),
    ],
)
def test_a_cited_table_reopens_unchanged_within_its_query_budget(client, django_assert_max_num_queries, path, budget):
    address = cite_page(client, path)
    with django_assert_max_num_queries(budget):
        assert "Nothing has changed since." in client.get(address).text


def test_a_project_leads_the_groups_where_it_has_rank_one():
    leader = Run.objects.filter(implementation__project__name="Liger-Kernel", rank=1, group__listed_count=2).first()
    term = f"project:{leader.implementation.project.slug}"
    before = totals_of(term).groups
    for rank, position, led in ((1, 2, before), (None, 1, before - 1)):
        Run.objects.filter(id=leader.id).update(rank=rank, position=position)
        update_index([leader.operation_id])
        assert totals_of(term).groups == led


@pytest.fixture(scope="module")
def flat_table_folder(catalog, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flat-table")
    assert export_flat_table(folder / "runs.parquet") == Run.objects.listed().count()
    return folder


@pytest.mark.any_database
def test_the_flat_table_agrees_with_the_api(client, flat_table_folder):
    rows = flat_table.rows_in((flat_table_folder / "runs.parquet").read_bytes())
    sample = rows[::100] + [row for row in rows if row["source"] == "flashinfer"][::20]
    assert {row["source"] for row in sample} == {"kernelbench", "liger", "flashinfer"}
    assert [flat_table.differences_from_the_api(client, row) for row in sample] == [{}] * len(sample)


@pytest.mark.any_database
def test_the_flat_table_says_what_the_overview_says_of_compiling(client, flat_table_folder):
    """The guide's own answer has 13 groups more, which need a clone."""
    assert flat_table.answer(flat_table.COMPILING, flat_table_folder) == [
        ("NVIDIA H100 80GB HBM3", "Modal", "torch.compile (inductor)", 244, 133, 1.26),
        ("NVIDIA H100 PCIe", "Lambda Labs", "torch.compile (inductor)", 243, 130, 1.29),
    ]
    assert f"faster in {133 + 130} of {244 + 243} groups" in words(client.get("/sources/kernelbench/speed-ups"))


@pytest.mark.any_database
def test_the_flat_table_says_what_its_guide_says_of_ligers_memory(flat_table_folder):
    rows = flat_table.answer(flat_table.MEMORY, flat_table_folder)
    assert len(rows) == 4
    assert flat_table.as_in_the_guide(rows) in flat_table.GUIDE


@pytest.mark.any_database
def test_the_flat_table_says_what_a_primitives_page_says_of_the_limit(client, flat_table_folder):
    """The guide's own answer has a row from aiconfigurator in place of the last."""
    *experts, product = flat_table.answer(flat_table.LIMIT, flat_table_folder)
    assert [flat_table.as_in_the_guide([row]) in flat_table.GUIDE for row in experts] == [True] * 3
    assert product == ("gemm", "fp32", "forward", None, 7, 0.69, 0.79)
    shown = words(client.get("/primitives/gemm?gpu=nvidia-h100-80gb-hbm3&dtype=fp32"))
    assert "79% of the estimated floor, at best among 7 compute-bound shapes; their mean is 69%" in shown
