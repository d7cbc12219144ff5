import pytest

from runs.policy.bandwidth import is_faster_than_possible
from runs.vocabulary.gpus import MIB, hardware_named
from tests.support.entries import publish_run
from tests.support.web import page

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


def facts_of(client, run):
    shown = page(client.get(f"/gpus/{run.device_id}"))
    return {" ".join(row.dt.text.split()): row.dd for row in shown.select("dl > div")}


def words(element):
    return " ".join(element.text.split())


def test_a_gpus_page_gives_each_figure_with_its_source_and_its_other_names(client):
    run = publish_run(gpu="MI300X")
    other = publish_run(gpu="AMD Instinct MI300X")
    publish_run(gpu="AMD Instinct MI355X")
    facts = facts_of(client, run)
    assert {name: words(facts[name]) for name in ("peak bandwidth", "L2 cache", "L3 cache", "bf16", "int8")} == {
        "peak bandwidth": "5,300 GB/s · github.com/ROCm",
        "L2 cache": "32 MiB · github.com/ROCm",
        "L3 cache": "256 MiB · github.com/ROCm",
        "bf16": "1,307.4 TFLOP/s · github.com/ROCm",
        "int8": "2,614.9 TOP/s · github.com/ROCm",
    }
    assert facts["bf16"].a["href"].endswith("/mi300.md")
    assert [link["href"] for link in facts["also listed as"].select("a")] == [f"/gpus/{other.device_id}"]


def test_a_name_that_fits_several_cards_gets_no_figures(client):
    run = publish_run(gpu="NVIDIA A100")
    publish_run(gpu="NVIDIA H100")
    facts = facts_of(client, run)
    assert {name: words(value) for name, value in facts.items()} == dict.fromkeys(
        ["architecture", "peak bandwidth", "L2 cache"], "unknown"
    )
    assert [row["specification"] for row in client.get("/api/v1/hardware").json()["hardware"]] == [None, None]


def test_the_api_gives_the_figures_with_their_sources(client):
    publish_run(gpu="NVIDIA H100 80GB HBM3")
    (row,) = client.get("/api/v1/hardware").json()["hardware"]
    figures = row["specification"]
    assert (figures["peakGigabytesPerSecond"], figures["l2Bytes"], figures["l3Bytes"]) == (3350, 50 * MIB, None)
    rates = {peak["dtype"]: peak["teraflops"] for peak in figures["densePeaks"]}
    assert rates == {"fp32": 67, "tf32": 494.5, "fp16": 989.5, "bf16": 989.5, "fp8": 1979, "int8": 1979}
    assert figures["cacheSource"].startswith("https://docs.nvidia.com/")


@pytest.mark.parametrize(("mebibytes", "is_held"), [(200, False), (2048, True)])
def test_inputs_that_fit_amds_third_cache_may_beat_its_bandwidth(mebibytes, is_held):
    assert is_faster_than_possible(20_000, mebibytes * MIB, hardware_named("MI300X")) is is_held


@pytest.mark.parametrize(("latency_ns", "is_held"), [(335_000, False), (240_000, True)])
def test_the_part_of_large_inputs_that_stays_in_the_cache_need_not_cross_the_bus(latency_ns, is_held):
    """TensorRT-LLM reads a weight of this size at 100.4% of this card's bandwidth."""
    hardware = hardware_named("NVIDIA RTX PRO 6000 Blackwell Server Edition")
    assert is_faster_than_possible(latency_ns, 513 * MIB, hardware) is is_held


def test_a_gpus_most_measured_operations_come_first(client):
    run = publish_run(operation="Addition")
    publish_run(operation="Zeroing", name="One"), publish_run(operation="Zeroing", name="Another")
    rows = client.get(f"/gpus/{run.device_id}?format=json").json()
    assert [row["operation"] for row in rows] == ["Zeroing", "Addition"]
