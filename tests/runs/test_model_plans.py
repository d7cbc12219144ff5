"""Plans on pages and in the API, over a few invented runs."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.test import Client

from runs.catalog.lifecycle import append_event
from runs.models import Run
from runs.pages.model_address import as_parameters, sizes_from
from runs.queries.fastest_known import selections
from runs.queries.shown_leaders import PLACES, place_shown
from runs.vocabulary.models import MODELS
from runs.vocabulary.primitives import PrimitiveCase
from tests.support.model_configs import config, real_config
from tests.support.primitives import H100_SLUG, gemm, publish_case
from tests.support.shared_catalog import shared_catalog
from tests.support.web import page, words

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("model plans")]
LLAMA = "/models/llama-3.1-8b"
HEADS = {"heads": 32, "kv_heads": 8, "head_dim": 128, "window": 0}
ATTENTION = PrimitiveCase("attention-decode", {"batch": 64, "context": 4096, **HEADS}, "bf16")


@pytest.fixture(scope="module", autouse=True)
def catalog(django_db_setup, django_db_blocker):
    def fill():
        publish_case(ATTENTION, 400_000, "Quick")
        publish_case(ATTENTION, 500_000, "Slow")
        publish_case(ATTENTION, 300_000, "Elsewhere", gpu="NVIDIA B200")
        append_event(Run, [publish_case(gemm(), 20_000, "Lonely").id], "disputed", "An invented doubt.")
        publish_case(gemm(k=16384), 80_000, "Near")

    with shared_catalog(django_db_blocker, fill):
        yield


def run_of(name):
    return Run.objects.get(implementation__title=name)


def post(client, status=200, **body):
    reply = client.post("/api/v1/models/plan", body, "application/json")
    assert reply.status_code == status, reply.content
    return reply.json()


def text_of(element):
    return " ".join(element.text.split())


def test_a_models_page_leads_with_its_attention_and_totals_only_exact_steps(client, django_assert_num_queries):
    with django_assert_num_queries(10):
        shown = page(client.get(LLAMA))
    attention, total = shown.select(".headline > div")
    assert text_of(attention).startswith("Fastest known decode attention 400.0 µs a layer Quick")
    assert "1.25× as fast as Slow · 80% of the floor" in text_of(attention)
    assert attention.find("a", string="Quick")["href"] == run_of("Quick").get_absolute_url()
    # 32 layers of 400 µs and 20 µs.
    assert "13.4 ms for 2 of 9 steps They cover 71% of" in text_of(total)
    assert "no serving benchmark" in text_of(total)

    rows = {row.b.text: row for row in shown.select(".steps tbody tr")}
    assert "exact Lonely disputed" in text_of(rows["Output projection"])
    assert "no rival measured" in text_of(rows["Output projection"])
    assert "nearest k = 16384, not 14336 Near" in text_of(rows["Down"])
    assert "nearest" in text_of(rows["Head"])
    assert "missing" in text_of(rows["Norms"])
    for name in ("Attention", "Down", "Norms"):
        assert client.get(rows[name].a["href"]).status_code == 200
    assert [text_of(gap) for gap in shown.select(".gaps dt")[:2]] == ["Gate and up", "Down"]


def test_the_bar_draws_only_exact_steps_as_measured(client):
    parts = {text_of(part): part.svg["class"][1] for part in page(client.get(LLAMA)).select(".parts li")}
    assert [text for text, kind in parts.items() if kind == "measured"] == [
        "1 Attention 12.8 ms, measured",
        "5 Output projection 640.0 µs, measured",
    ]
    # Seven eighths of the nearest case's weights, 32 times.
    assert parts["3 Down about 2.24 ms, estimated"] == "estimated"
    # The head's nearest case is far smaller than it.
    assert [kind for text, kind in parts.items() if "Head floor of" in text] == ["missing"]


def test_the_address_chooses_the_gpu_and_the_setting(client):
    assert "300.0 µs a layer Elsewhere" in words(client.get(LLAMA, {"gpu": "b200"}))
    shown = words(client.get(LLAMA, {"phase": "prefill", "batch": 2, "length": 512, "tp": 2, "weights": ""}))
    assert "Prefill of 2 sequences of 512 tokens, on each of 2 × NVIDIA H100" in shown
    assert "there is no total" in shown
    assert "Left out: communication between GPUs; sampling" in shown
    longer = text_of(page(client.get(LLAMA, {"length": 5000})).select_one(".headline"))
    assert "The nearest differs: context = 4096, not 5000. Its fastest is: Quick" in longer
    assert "Fastest known" not in longer
    assert "unlikely to fit" in words(client.get(LLAMA, {"gpu": "l4", "tp": 1}))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("tp=3", "tp: 3 does not divide the model's 32 attention heads"),
        ("batch=0", "batch: Ensure this value is greater than or equal to 1"),
        ("length=1e9", "length: A valid integer is required"),
        ("phase=dream", 'phase: "dream" is not a valid choice'),
        ("gpu=<b>", "gpu: This site knows no GPU called “<b>”"),
    ],
)
def test_a_bad_choice_is_refused_beside_the_form(client, query, cause):
    reply = client.get(f"{LLAMA}?{query}")
    assert cause in words(reply, 400)
    assert page(reply, 400).select(".plan-form")


def test_other_names_lead_to_a_models_page(client):
    assert client.get("/models/Llama-3.3-70B?tp=8&other=1").url == "/models/llama-3.1-70b?tp=8"
    assert client.get("/models", {"model": "deepseek r1", "gpu": "b200"}).url == "/models/deepseek-r1?gpu=b200"
    assert client.get("/models/resnet50").status_code == 404


@pytest.mark.any_database
def test_the_list_links_every_model(client):
    links = {link["href"] for link in page(client.get("/models")).select(".models a")}
    assert links == {f"/models/{slug}" for slug in MODELS}
    assert len(links) >= 20
    assert {model.kind for model in MODELS.values()} == {"dense", "moe", "mla"}


def test_a_pasted_config_gets_an_address_that_anyone_can_open_and_change(django_assert_num_queries):
    with django_assert_num_queries(0):
        reply = Client(enforce_csrf_checks=True).post(
            "/models/pasted", {"config": json.dumps(real_config("meta-llama/Meta-Llama-3.1-8B"))}
        )
    assert reply.status_code == 303
    shown = page(Client().get(reply.url))
    assert "400.0 µs a layer Quick" in text_of(shown)
    fields = {field["name"]: field["value"] for field in shown.select(".plan-form input")}
    assert dict(parse_qsl(urlsplit(reply.url).query)).items() <= fields.items()
    assert "Elsewhere" in words(Client().get("/models/pasted", fields | {"gpu": "b200"}))


@pytest.mark.any_database
def test_every_models_sizes_survive_an_address(rf):
    for model in MODELS.values():
        assert sizes_from(rf.get("/", dict(as_parameters(model.sizes))).GET) == model.sizes


@pytest.mark.any_database
def test_a_refused_config_stays_in_the_form(client):
    text = json.dumps(config(model_type="</textarea>mamba"))
    shown = page(client.post("/models/pasted", {"config": text}), 400)
    assert 'model_type is "</textarea>mamba"' in shown.select_one("[role=alert]").text
    assert shown.textarea.text.strip() == text
    assert "hidden is missing or 0" in words(client.get("/models/pasted?architecture=llama&layers=2"), 400)


def test_the_api_gives_each_steps_match(client, django_assert_num_queries):
    with django_assert_num_queries(10):
        plan = post(
            client, model="meta-llama/Meta-Llama-3.1-8B", gpu="H100", phase="decode", batch=64, length=4096, tp=1
        )
    steps = {step["name"]: step for step in plan["steps"]}
    attention, down, norms = steps["Attention"], steps["Down"], steps["Norms"]
    assert (attention["primitive"], attention["axes"], attention["count"]) == ("attention-decode", ATTENTION.axes, 32)
    assert (attention["match"], attention["best"]) == ("exact", str(run_of("Quick").id))
    assert (attention["measured"]["runnerUp"]["maker"], attention["measured"]["lead"]) == ("Slow", 1.25)
    assert (down["match"], down["best"], down["differences"]) == (
        "nearest",
        str(run_of("Near").id),
        ["k = 16384, not 14336"],
    )
    assert (norms["match"], norms["best"]) == ("none", None)
    assert "disputed" in [notice["code"] for notice in steps["Output projection"]["measured"]["fastest"]["notices"]]
    assert plan["total"]["measuredNs"] == 32 * 420_000
    assert plan["total"]["coverage"] == pytest.approx(0.71, abs=0.01)
    assert plan["gpu"]["slug"] == H100_SLUG

    file = real_config("meta-llama/Meta-Llama-3.1-8B")
    assert post(client, config=file)["steps"] == post(client, config=json.dumps(file))["steps"] == plan["steps"]


def test_the_api_splits_a_model_only_when_asked_and_says_what_would_fit(client):
    plan = post(client, model="llama-3.1-70b", gpu=None)
    assert (plan["tp"], plan["steps"][0]["axes"]["n"], plan["steps"][0]["variant"]) == (1, 10240, None)
    assert (plan["memory"]["fits"], plan["memory"]["suggestedTp"]) == (False, 4)
    assert "With tp 1, this is unlikely to fit in the GPU's memory. Try tp 4." in plan["notes"]
    assert post(client, model="llama-3.1-8b", phase="training")["memory"]["fits"] is None
    assert post(client, model="deepseek-v3", ep=8)["tp"] == 8
    assert "on each of 4 × NVIDIA H100" in words(client.get("/models/llama-3.1-70b"))


def test_the_api_lists_unknown_layers_and_gives_no_coverage_without_a_floor(client):
    plan = post(client, config=real_config("Qwen/Qwen3.5-27B"), weights="nvfp4")
    assert plan["unplanned"][0] == {"name": "linear attention (Gated DeltaNet)", "layers": 48}
    assert (plan["total"]["floorNs"], plan["total"]["coverage"]) == (None, None)


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({}, "body: Give either model or config."),
        ({"model": "phi-4", "config": config()}, "body: Give either model or config."),
        ({"model": "phi-4", "batch_size": 1}, "batch_size: Is not one of gpu, phase, batch"),
        ({"model": "mixtral"}, "model: “mixtral” could be mixtral-8x7b, mixtral-8x22b."),
        ({"model": "resnet50"}, "model: This site lists no model called “resnet50”."),
        ({"model": "llama 3 8b", "tp": 5}, "tp: 5 does not divide"),
        ({"model": "phi-4", "batch": 65_537}, "batch: Ensure this value is less than or equal to 65536."),
        ({"config": config(model_type="nemotron_h", limit=float("inf"))}, 'config: model_type is "nemotron_h"'),
    ],
)
def test_the_api_names_what_it_cannot_plan(client, body, detail):
    assert post(client, 400, **body)["detail"].startswith(detail)


@pytest.mark.any_database
def test_any_site_may_ask_for_a_plan_within_the_rate_limit(client, settings):
    settings.API_READS_PER_MINUTE = 1
    asking = {
        "content_type": "application/json",
        "headers": {"Origin": "https://a.example"},
        "REMOTE_ADDR": "192.0.2.14",
    }
    replies = [client.post("/api/v1/models/plan", {"model": "phi-4"}, **asking) for _ in range(3)]
    assert replies[0].headers["Access-Control-Allow-Origin"] == "*"
    assert 429 in [reply.status_code for reply in replies]


def test_the_rerun_schedule_knows_the_exact_matches_of_model_pages():
    places = dict(
        Run.objects.annotate(place=place_shown(Run.objects.all())).values_list("implementation__title", "place")
    )
    on_model_pages = next(place for place in PLACES if "listed model" in place.reason)
    assert {run.implementation.title for run in Run.objects.filter(on_model_pages.runs(selections()))} == {
        "Quick",
        "Lonely",
    }
    assert places["Lonely"] is not None
