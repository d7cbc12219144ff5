import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.catalog.derive.rebuild import recompute_ranks
from runs.catalog.lifecycle import append_event, restore, retract
from runs.catalog.verify import find_differences
from runs.models import OperationTerm, Run, Term
from runs.search.answers import search
from runs.search.reading.query import parse
from runs.search.words import words_of
from tests.support.entries import FULL_SOFTWARE, SAMPLES, publish_run
from tests.support.web import page, words

FRAGMENTS = ["rms norm", "H100", "pcie", "bf16", "2048x4096", "[8, 16]", "m=4", "gpu:", "shape:", "level1/7", "4096"]
FRAGMENTS += ["trust:verified", "family:gemm", "backward", "source:x", "x", "=", ":", "%", "9" * 30, "µ", "٣"]
FRAGMENTS += ["llama 3 8b", "qwen 0b", "vs", "vllm", "by:", 'by:"', "hopper", "memory", "attention", "batch 0", "tp=3"]
QUERIES = st.lists(
    st.sampled_from(FRAGMENTS) | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6)
).map(" ".join)


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "2048x4096",
            "2048 X 4096",
            "2048×4096",
            "[2048, 4096]",
            "(2048,4096)",
            "2048*4096",
            "shape:2048,4096",
            "2kx4k",
        ],
        ["rms_norm", "RMSNorm", "rms norm", "RMS-Normalization"],
        ["matmul", "GEMM", "matrix multiplication"],
        ["bf16", "bfloat16", "torch.bfloat16", "dtype:BF16"],
        ["h100 pcie", "NVIDIA H100 PCIe", "gpu:h100-pcie", 'gpu:"H100 PCIe"'],
        ["level1/71", "L1/71", "level 1 problem 71", "level1/71_conv_transposed.py"],
        ["hidden_size=4096", "h = 4096", "hidden=4k", "hidden size 4096", "Hidden dim: 4k"],
        ["batch_size=16", "batch 16", "batch size of 16", "bs 16"],
        ["LayerNorm", "torch.nn.LayerNorm", "F.layer_norm", "torch.nn.functional.layer_norm"],
        ["gpu:mi300x", "AMD MI300X"],
        ["gpu:gb200", "GB200"],
        ["b60", "Intel(R) Arc(TM) Pro B60 Graphics", "Intel® Arc™ Pro B60"],
        ["gpu:h100", "8xh100", "H100 x 8", "h100s", "H-100"],
        ["2048", "2,048", "2k"],
        ["level1/71", "level 1, problem 71", "problem 71 of level 1", "L1-71", "KernelBench 1/71"],
        ["by:huggingface", "hugging face", "HF", "HuggingFace Transformers"],
        ["by:trtllm", "TensorRT-LLM", "trt-llm"],
        ["by:torchcompile", "torch.compile", "inductor"],
        ["generation:cdna3", "CDNA 3"],
        ["llama_3_8b", "Llama 3 8B", "llama3-8b", "meta-llama/Meta-Llama-3-8B-Instruct"],
        ["kv_heads=8", "8 kv heads", "KV heads: 8"],
        ["4096x4096x4096", "4096³", "4096 4096 4096", "4096 by 4096 by 4096"],
    ],
)
def test_the_usual_spellings_mean_the_same(spellings):
    (term,) = {tuple(each.term for each in parse(text).filters) for text in spellings}
    assert len(term) == 1


@given(QUERIES)
def test_a_filter_typed_as_it_is_shown_means_itself(text):
    for each in parse(text).filters:
        if each.kind != "word":
            assert [again.term for again in parse(each.text).filters] == [each.term]


@given(st.text())
def test_words_are_plain(text):
    assert all(word.isalnum() and word.isascii() and word == word.lower() for word in words_of(text))


@pytest.mark.django_db
@given(QUERIES)
def test_any_query_gets_an_answer_whose_exact_hits_come_first(text):
    publish_run(operation="RMSNorm")
    exactness = [not hit.mismatches for hit in search(text[:500]).hits]
    assert len(set(exactness)) <= 1


@pytest.mark.django_db
def test_an_exact_case_is_found_among_many_plainer_names(client):
    for number in range(15):
        publish_run(operation=f"Softmax {number}", size=64)
    publish_run(operation="Softmax with a long name", size=4096)
    assert search("softmax n=4096").hits[0].summary.title == "Softmax with a long name"


@pytest.mark.django_db
def test_trust_is_off_until_asked_for_and_then_names_the_fastest_that_has_it(client):
    publish_run(100_000, "Fast", software=FULL_SOFTWARE)
    publish_run(200_000, "Checked", software=FULL_SOFTWARE, samples=SAMPLES)
    assert [search(text).hits[0].runs[0].latency_ns for text in ("doubling", "doubling trust:reproducible")] == [
        100_000,
        200_000,
    ]
    assert "Fastest with that evidence" in words(client.get("/search?q=doubling+reproducible"))


@pytest.mark.django_db
def test_the_index_follows_retractions_and_can_be_checked_and_rebuilt():
    run = publish_run()
    retract(run, "Wrong")
    assert (search("doubling").hits, Term.objects.count(), list(find_differences())) == ([], 0, [])
    restore(run, "Right")
    OperationTerm.objects.filter(term="word:doubling").delete()
    Term.objects.filter(text="all:").update(runs=7)
    assert {"word:doubling: is missing", "all:: runs is 7, should be 1"} <= {
        line.split(" ", 1)[1].rpartition(f"{run.operation_id} ")[2] for line in find_differences()
    }
    recompute_ranks()
    assert (len(search("doubling").hits), list(find_differences())) == (1, [])


@pytest.mark.django_db
def test_an_unknown_name_gets_no_unrelated_answer(client):
    publish_run()
    assert "Nothing here is called “frobnicate”" in words(client.get("/search?q=frobnicate+h100"))


@pytest.mark.django_db
def test_a_lead_over_the_next_says_when_it_skips_less_trusted_runs(client):
    for latency, samples in ((1000, SAMPLES), (1100, None), (4000, SAMPLES)):
        publish_run(latency, f"Kernel {latency}", software=FULL_SOFTWARE, samples=samples)
    assert "as fast as the next with that evidence, Kernel 4000" in words(client.get("/search?q=doubling+reproducible"))
    assert "as fast as the next, Kernel 1100" in words(client.get("/search?q=doubling"))


@pytest.mark.django_db
def test_a_digest_or_slug_finds_what_it_names_or_nothing(client):
    run = publish_run(operation="Matmul with diagonal C")
    assert search("sha256:" + "c1" * 32).hits == search("0c0c0c0c-1111-7111-8111-111111111111").hits == []
    found = page(client.get("/search", {"q": run.group.workload_id}, follow=True))
    assert found.find(class_="colophon").find("a", string="JSON")["href"].endswith(f"?cohort={run.group_id}")
    decision = client.get("/api/v1/search", {"q": run.operation_id}).json()
    assert [each["term"] for each in decision["filters"]] == [f"ref:{run.operation_id}"]
    assert decision["cohort"]["comparisonKey"] == run.group_id


def resolve(client, **wanted):
    return client.post("/api/v1/resolve/kernel", wanted, "application/json")


@pytest.mark.django_db
def test_a_policy_is_met_from_another_matching_group(client):
    withheld = publish_run(size=64, code=b"secret")
    append_event(Run, [withheld.id], "withheld", "Licence")
    held = publish_run(name="Open", size=128)
    for policy, run in (({}, withheld), ({"sourceRequired": True}, held)):
        decision = resolve(client, query="doubling", policy=policy).json()
        assert (decision["cohort"]["comparisonKey"], decision["groups"]["exact"][0]["runId"]) == (
            run.group_id,
            str(run.id),
        )


@pytest.mark.django_db
def test_the_neighbours_of_a_size_are_found_however_far_and_no_axis_is_dropped(client):
    for size in (*range(90, 99), 9000):
        publish_run(size=size)
    nearest = resolve(client, operation={"name": "doubling", "axes": {"n": 100}}).json()["nearest"]
    assert (nearest["below"]["value"], nearest["above"]["value"]) == (98, 9000)
    refused = resolve(client, operation={"axes": {f"a{number}": 1 for number in range(17)}})
    assert (refused.status_code, refused.json()["detail"].partition(":")[0]) == (400, "operation.axes")
