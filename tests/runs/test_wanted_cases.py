"""/wanted: where the most is left to gain, and what nobody has measured."""

import pytest

from runs.catalog_facts import reading_facts
from runs.models import Device
from runs.publish import publish
from runs.queries.wanted_cases import measured_only_elsewhere, most_left_to_gain, unmeasured_needs
from runs.vocabulary.primitives import PRIMITIVES, PrimitiveCase
from tests.support.floors import norm
from tests.support.primitive_pages import loss
from tests.support.primitives import H100_SLUG, gemm, make_case_entry, publish_case
from tests.support.shared_catalog import shared_catalog
from tests.support.web import page

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("wanted cases")]
A100, A100_SLUG = "NVIDIA A100-SXM4-80GB", "nvidia-a100-sxm4-80gb"
ROWS = {"tokens": 8192, "hidden": 4096}
EXPERTS = {"tokens": 4096, "hidden": 4096, "intermediate": 4096, "experts": 8, "top_k": 2, "tp": 1, "ep": 8}
SLOW = 10_000_000


@pytest.fixture(scope="module", autouse=True)
def catalog(django_db_setup, django_db_blocker):
    entries = [
        make_case_entry(gemm(m=4096), 1_000_000, "Far"),
        make_case_entry(gemm(m=4096), 900_000, "Far on another GPU", gpu="NVIDIA B200"),
        make_case_entry(gemm(m=8192), 1_500_000, "A near copy"),
        make_case_entry(gemm(m=4096, dtype="fp8"), 100_000, "Close"),
        make_case_entry(norm(65536), SLOW, "Farthest"),
        make_case_entry(norm(65536), 600_000, "Close on another GPU", gpu=A100),
        make_case_entry(gemm(m=512, dtype="fp16"), SLOW, "As short as a launch"),
        make_case_entry(PrimitiveCase("softmax", ROWS, "bf16", "backward"), SLOW, "Waits for autograd"),
        make_case_entry(PrimitiveCase("softmax", ROWS | {"tokens": 4096}, "bf16"), SLOW, "Cached", gpu="NVIDIA L40S"),
        make_case_entry(PrimitiveCase("moe", EXPERTS, "bf16", variant="power-law-1.01"), SLOW, "Skewed"),
        make_case_entry(loss("forward"), SLOW, "Has its gradients too", gpu=A100),
    ]
    with shared_catalog(django_db_blocker, lambda: publish(entries)):
        yield


def device(slug):
    return Device.objects.get(slug=slug)


def test_most_left_to_gain_has_only_large_cases_far_from_a_sound_floor_and_no_near_copies():
    assert [row.maker for row in most_left_to_gain(None)] == ["Farthest", "Far on another GPU"]
    assert [row.maker for row in most_left_to_gain(device(H100_SLUG))] == ["Farthest", "Far"]
    assert most_left_to_gain(device(A100_SLUG)) == []


def test_a_gpu_is_asked_for_what_most_others_have_in_dtypes_that_it_can_run():
    found = measured_only_elsewhere(device(A100_SLUG))
    assert (found[0].case, found[0].gpu_count) == (gemm(m=4096), 2)
    assert sorted((each.case.primitive, each.case.dtype) for each in found[1:]) == [
        ("gemm", "fp16"),
        ("moe", "bf16"),
        ("softmax", "bf16"),
    ]


def test_what_a_model_needs_is_wanted_until_it_is_measured_on_that_gpu():
    def wanted_on_the_a100():
        return [need.case for need in unmeasured_needs(device(A100_SLUG))]

    first, *others = wanted_on_the_a100()
    assert "fp8" not in {case.dtype for case in (first, *others)}
    publish_case(first, SLOW)
    assert first in wanted_on_the_a100()
    assert first not in [need.case for need in unmeasured_needs(None)]
    publish_case(first, SLOW, gpu=A100)
    assert first not in wanted_on_the_a100()


@pytest.mark.any_database
def test_the_page_leads_from_each_case_to_its_kernel_its_primitive_and_its_models(client):
    shown = page(client.get("/wanted", {"gpu": H100_SLUG}))
    row = shown.select_one("[aria-labelledby=gain] tbody tr")
    assert " ".join(row.text.split()).endswith("Farthest, 10.0 ms no rival measured 320.5 µs 3.2%")
    assert [link["href"].split("/")[1] for link in row.select("a")] == ["primitives", "runs"]
    model = shown.select_one("[aria-labelledby=unmeasured] td a")["href"]
    assert model.startswith("/models/")
    assert model.endswith(f"?gpu={H100_SLUG}")


@pytest.mark.any_database
def test_the_lists_of_cases_take_a_few_queries_and_one_for_each_primitive(django_assert_max_num_queries):
    h100 = device(H100_SLUG)
    with reading_facts(), django_assert_max_num_queries(4 + len(PRIMITIVES)):
        assert [row.best.title and row.device.name for row in most_left_to_gain(h100)]
        assert unmeasured_needs(h100)
        assert measured_only_elsewhere(h100)
