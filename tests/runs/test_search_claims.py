"""What a search may claim, on one small invented catalog."""

from unittest.mock import patch

import pytest

from runs.catalog.lifecycle import append_event, retract
from runs.catalog_facts import forget_facts
from runs.models import ComparisonGroup, MeasuredShapes, OperationTerm, Run
from runs.publish import publish
from runs.search.finding.large_operations import large_operations
from runs.vocabulary.primitives import PrimitiveCase
from tests.support.entries import make_entry
from tests.support.primitives import gemm, make_case_entry
from tests.support.shared_catalog import shared_catalog
from tests.support.web import conforming, page, words

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("search claims")]
HEADS = {"heads": 32, "kv_heads": 8, "head_dim": 128, "window": 0}


@pytest.fixture(scope="module", autouse=True)
def catalog(django_db_setup, django_db_blocker):
    def fill():
        timed = {
            (64, "Acme"): 20_000, (64, "Zenith"): 40_000,
            (128, "Acme"): 20_000, (128, "Zenith"): 160_000,
            (256, "Acme"): 60_000, (512, "Zenith"): 90_000,
        }  # fmt: skip
        entries = [make_case_entry(gemm(m), latency, name) for (m, name), latency in timed.items()]
        decode = PrimitiveCase("attention-decode", {"batch": 64, "context": 4096, **HEADS}, "bf16")
        entries += [
            make_case_entry(gemm(256), 50_000, "Zenith", operation="Another name", harness="Other"),
            make_case_entry(gemm(64), 30_000, "softmax", gpu="NVIDIA B200"),
            make_case_entry(decode, 400_000, "Acme"),
            make_entry(operation="Softmax"),
        ]
        publish(entries)

    with shared_catalog(django_db_blocker, fill):
        yield


def answer(client, query):
    return conforming(client.get("/api/v1/search", {"q": query}), "/search")["answer"]


def test_without_a_shape_nothing_is_crowned_and_leads_are_counted_across_groups(client):
    found = answer(client, "matmul hopper")
    assert (found["kind"], found["isExact"], found["best"]) == ("leaders", True, None)
    leaders = [(each["maker"], each["shapes"], each["contested"], each["lead"]) for each in found["leaders"]]
    assert leaders == [("Acme", 2, 2, pytest.approx(4)), ("Zenith", 2, 1, pytest.approx(1.2))]
    shown = page(client.get("/search", {"q": "matmul hopper"})).select_one(".answer")
    assert "Acme leads 2 of 3 contested shapes, by 4.00× on average" in shown.text
    assert "Fastest known" not in shown.text
    address = shown.select_one(".button")["href"]
    assert found["primitive"]["url"].endswith(address) and client.get(address).status_code == 200


def test_a_shape_is_answered_from_whichever_source_is_fastest(client):
    by_name, by_position = (answer(client, f"gemm h100 {shape}") for shape in ("k=4096 m=256 n=4k", "256x4096x4096"))
    assert by_name["best"] == by_position["best"]
    best = by_name["best"]
    assert (best["maker"], best["operation"]["name"]) == ("Zenith", "Another name")
    assert best["floorFraction"] == Run.objects.get(id=best["runId"]).floor_share > 0
    assert "1.20× as fast as Acme, which was timed by another method" in by_name["summary"]


def test_a_named_maker_is_shown_with_whoever_beats_it(client):
    found = conforming(client.get("/api/v1/search", {"q": "acme gemm 256x4096x4096"}), "/search")
    assert found["answer"]["summary"].startswith("Fastest by acme: Acme, 60.0 µs")
    assert "Zenith is 1.20× as fast" in found["answer"]["summary"]
    ranking = client.get("/api/v1/search", {"q": "zenith gemm 64x4096x4096"}).json()["groups"]["exact"]
    assert [(row["implementation"]["name"], row["rank"]) for row in ranking] == [("Zenith", 2)]


def test_a_makers_name_never_takes_over_a_word(client):
    assert answer(client, "softmax")["best"]["operation"]["name"] == "Softmax"
    assert answer(client, "by:softmax")["best"]["gpu"] == "NVIDIA B200"


def test_a_run_without_a_rival_says_so_and_shows_contested_cases(client):
    found = answer(client, "gemm 512x4096x4096")
    assert found["summary"].startswith("The only run, with no rival")
    assert found["nearestContested"][0]["mismatches"][0]["observed"] == "m = 256"


@pytest.mark.parametrize("extra", ["h200", "fp8", "backward", "frobnicated", "modal", "vllm", "q=7", "memory", "77"])
def test_no_answer_is_exact_if_a_word_was_not_honoured(client, extra):
    for query in ("gemm", "gemm 64x4096x4096", "llama 3 8b decode attention"):
        found = conforming(client.get("/api/v1/search", {"q": f"{query} {extra}"}), "/search")
        assert (found["answer"]["isExact"], found["groups"]["exact"]) == (False, []), query
        assert found["answer"]["lacks"], query


def test_a_shape_that_nobody_measured_is_answered_by_its_neighbours(client):
    found = conforming(client.get("/api/v1/search", {"q": "gemm h100 m=200 n=4096 k=4096"}), "/search")
    assert found["answer"]["best"]["mismatches"][0]["observed"] == "m = 256"
    assert (found["nearest"]["below"]["value"], found["nearest"]["above"]["value"]) == (128, 256)
    assert "m = 256" in answer(client, "acme gemm h100 m=600 n=4096 k=4096")["subject"]


def test_the_page_ranks_the_nearest_case_and_links_to_the_others_which_the_api_gives_in_full(client):
    query = {"q": "gemm h100 m=200 n=4096 k=4096"}
    shown = page(client.get("/search", query))
    assert [each.text.strip() for each in shown.select(".hit .mismatches")] == ["m = 256, not m = 200"] * 2
    link = shown.select_one("#further ~ p a")
    assert "m = 128" in link.text and "20.0 µs" in words(client.get(link["href"]))
    assert len(client.get("/api/v1/search", query).json()["cohortOptions"]) > 2


def test_a_retracted_shape_is_no_longer_found(client):
    retract(Run.objects.get(latency_ns=90_000), "Wrong")
    found = answer(client, "gemm 512x4096x4096")
    assert (found["isExact"], found["best"]["mismatches"][0]["observed"]) == (False, "m = 256")


@pytest.fixture
def small_samples():
    forget_facts()
    with (
        patch.multiple("runs.search.finding.counting", MOST_COUNTED=1, _SAMPLE=1, _EXAMPLES=1),
        patch("runs.search.finding.case_search.MOST_COUNTED", 1),
    ):
        yield
    forget_facts()


def test_wins_in_a_whole_selection_are_exact_though_only_a_sample_is_read(client, small_samples):
    found = answer(client, "gemm h100")
    leaders = [(each["maker"], each["shapes"], each["contested"], each["lead"]) for each in found["leaders"]]
    assert leaders == [("Acme", 2, 2, pytest.approx(4)), ("Zenith", 2, 1, pytest.approx(1.2))]
    assert found["notes"][0].startswith("Wins are counted over all shapes")
    assert "sample" not in found["summary"]


def test_a_summary_says_so_if_its_wins_are_of_a_sample(client, small_samples):
    assert "That counts only a sample of the shapes." in answer(client, "gemm h100 acme vs zenith")["summary"]


def test_disputed_wins_are_counted_over_the_whole_selection(client, small_samples):
    append_event(Run, [run.id for run in Run.objects.filter(latency_ns=20_000)], "disputed", "An odd clock")
    notices = answer(client, "gemm h100")["leaders"][0]["notices"]
    assert [each["runs"] for each in notices if each["code"] == "disputed"] == [2]


def test_a_samples_count_of_warnings_is_given_as_a_least_number(client, small_samples):
    ids = [run.id for run in Run.objects.filter(latency_ns=20_000)]
    append_event(Run, ids, "disputed", "An odd clock")
    append_event(Run, ids, "warned", "Cold caches")
    with patch("runs.search.finding.counting._SAMPLE", 0):
        shown = page(client.get("/search", {"q": "gemm h100"})).select_one(".answer")
    assert "At least 1 of Acme's leading runs is marked “warning”." in shown.text
    tags = [each.text for each in shown.select(".makers .tag")]
    assert "disputed: 2 runs" in tags and "warning: at least 1 run" in tags


def test_the_best_share_of_a_sample_is_not_called_the_best(client):
    publish([make_case_entry(gemm(1024), 50_000, "Acme")])
    assert "and at best" in answer(client, "gemm h100")["summary"]
    with patch("runs.search.finding.case_search.MOST_COUNTED", 1):
        assert "at best" not in answer(client, "gemm h100")["summary"]


def test_leaders_of_a_sample_say_so(client, small_samples):
    assert "Only some of the shapes were counted" in answer(client, "gemm h100 zenith")["notes"][0]


@pytest.mark.parametrize("conditions", ["a100", "a100 bf16", "a100 fp8"])
def test_a_large_operation_s_group_without_a_case_is_found(client, conditions):
    slug = Run.objects.get(latency_ns=90_000).operation_id
    publish([make_case_entry(gemm(64), 77_000, "Acme", gpu="NVIDIA A100")])
    ComparisonGroup.objects.filter(runs__latency_ns=77_000).update(fastest_known=None)
    MeasuredShapes.objects.filter(selection__contains="a100").delete()
    OperationTerm.objects.filter(term__startswith="selection-gemm:nvidia-a100").delete()
    with patch.multiple("runs.search.finding.large_operations", _FEWEST_GROUPS=1, _LEAST_SHARE_OF_CASES=0.5):
        assert slug in large_operations()
        found = answer(client, f"operation:{slug} {conditions}")
    assert (found["best"]["primary"]["value"], found["isExact"]) == (77_000, "fp8" not in conditions)


@pytest.mark.parametrize("conditions", ["h100", "h100 zenith", "b200 acme", "h100 fp8"])
def test_a_large_operation_is_answered_through_its_cases_as_a_small_one_is_by_its_groups(client, conditions):
    slug = Run.objects.get(latency_ns=90_000).operation_id
    by_groups = answer(client, f"operation:{slug} {conditions}")
    with patch("runs.search.finding.large_operations._FEWEST_GROUPS", 1):
        assert slug in large_operations()
        by_cases = answer(client, f"operation:{slug} {conditions}")
    for name in ("kind", "isExact", "lacks", "leaders"):
        assert by_cases[name] == by_groups[name]


def test_a_model_leads_to_its_plan_and_a_step_to_its_kernel(client):
    plan = answer(client, "llama 3.1 8b h100 batch 128 tp 1")["model"]
    steps = {step["name"]: step for step in plan["steps"]}
    assert (steps["Output projection"]["match"], steps["Attention"]["match"]) == ("exact", "nearest")
    assert "Llama 3.1 8B" in words(client.get(plan["url"]))
    assert answer(client, "llama 3.1 8b attention")["best"]["primary"]["value"] == 400_000
    assert answer(client, "llama 3.1 8b moe")["lacks"] == ["Llama 3.1 8B has no step called “moe”."]


def test_a_client_that_reads_only_the_released_fields_is_not_misled(client):
    def released(query):
        return conforming(client.get("/api/v1/search", {"q": query}), "/search")

    without_a_shape = released("gemm h100")
    assert "Acme leads 2 of 3" in without_a_shape["interpretation"]
    assert "only one example" in without_a_shape["interpretation"]
    assert without_a_shape["groups"]["exact"][0]["implementation"]["name"] == "Acme"
    lacking = released("flex attention")
    assert (lacking["mode"], lacking["operation"], lacking["groups"]["exact"]) == ("none", None, [])
    assert "matches “flex”" in lacking["interpretation"]
    model = released("llama 3.1 8b")
    assert model["mode"] == "browse" and "/models/llama-3.1-8b?" in model["interpretation"]


def test_a_dispute_is_said_wherever_the_run_leads(client):
    append_event(Run, [answer(client, "gemm h100 64x4096x4096")["best"]["runId"]], "disputed", "A wrong clock")
    assert "Disputed: A wrong clock" in answer(client, "gemm h100 64x4096x4096")["summary"]
    assert {"code": "disputed", "label": "disputed", "runs": 1} in answer(client, "gemm h100")["leaders"][0]["notices"]
    assert "1 of Acme's leading runs is marked “disputed”" in answer(client, "gemm h100")["summary"]
    assert "disputed: 1 run" in words(client.get("/search", {"q": "gemm h100"}))


def test_the_start_of_an_id_names_a_run_only_if_it_is_the_only_one(client):
    run = Run.objects.first()
    assert "10 runs have an id that begins so" in words(client.get("/search", {"q": f"run {str(run.id)[:13]}…"}))
    for text in (run.short_id, str(run.id)[:23]):
        assert client.get("/search", {"q": text}).url == run.get_absolute_url()
