"""What "How to get it" says for each source. The figures here are invented."""

import shlex
from dataclasses import replace

import pytest

from runs.catalog.lifecycle import append_event
from runs.display.getting_code import leaderboards, liger, serving
from runs.manifests.entry import Entry
from runs.models import Implementation, Run
from runs.publish import publish
from sources.imports.importing import import_source
from sources.kit.reader import ReadRequest
from sources.registry import READERS
from tests.support.cast import signed_in
from tests.support.entries import documents_of, make_entry, manifest, publish_run, stored
from tests.support.hub import Hub, solution, trace, write_dataset
from tests.support.kernelbench import published_entries
from tests.support.liger import row, write_table
from tests.support.needs import shared
from tests.support.submissions import published
from tests.support.web import page

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]
LIGER = "https://github.com/linkedin/Liger-Kernel"


def section_of(client, address):
    return (
        page(client.get(address))
        .find("h2", string=lambda text: text and "How to get it" in text)
        .find_parent("section")
    )


def directions(client, run):
    """From the API, having checked that the run's page and the implementation's say the same."""
    found = client.get(f"/api/v1/runs/{run.id}").json()["howToGetIt"]
    assert client.get(f"/api/v1/implementations/{run.implementation.slug}").json()["howToGetIt"] == found
    for address in (run.get_absolute_url(), run.implementation.get_absolute_url()):
        section = section_of(client, address)
        lines = [found["install"] and found["install"]["command"], found["importLine"]]
        assert [each.text for each in section.select("pre")] == [line for line in lines if line]
        assert [link["href"] for link in section.select("li a")] == [link["url"] for link in found["links"]]
        assert all(text in section.text for text in [*found["notes"], found["whyNoSourceText"] or ""])
    assert found["sourceDigest"] or found["whyNoSourceText"]
    return found


def command(found):
    return found["install"] and found["install"]["command"]


def from_liger(client, tmp_path, kernel, provider, version):
    import_source(
        "liger", str(write_table(tmp_path / "t.csv", [row(provider, kernel_name=kernel, liger_version=version)]))
    )
    return directions(client, Run.objects.get())


def described_as(name, spec, **metadata):
    """An entry whose implementation has this name, and these parts in its spec."""
    entry = make_entry(artifacts=())
    spec = {key: value for key, value in entry.implementation.spec.to_json().items() if key != "source"} | spec
    implementation = manifest("ImplementationRevision", name, spec, **metadata)
    run = manifest("BenchmarkRun", name, entry.run.spec.to_json() | {"implementationDigest": implementation.digest})
    return replace(entry, implementation=implementation, run=run)


def shown_for(client, entry):
    publish([entry])
    return directions(client, stored(entry))


def served(project, label, version):
    repository = {"vLLM": "vllm-project/vllm", "TensorRT-LLM": "NVIDIA/TensorRT-LLM"}[project]
    spec = {
        "projectRevision": {"repository": f"https://github.com/{repository}", "version": version},
        "callable": {"language": "python", "symbol": label},
    }
    return described_as(f"{project} gemm {label}", spec)


def test_ligers_kernel_is_given_at_its_version_where_that_release_has_the_code(client, tmp_path):
    found = from_liger(client, tmp_path, "jsd", "liger", "0.8.0")
    assert command(found) == "pip install liger-kernel==0.8.0"
    assert found["importLine"] == "from liger_kernel.transformers.jsd import LigerJSD"
    assert found["links"][0]["url"] == f"{LIGER}/blob/v0.8.0/src/liger_kernel/ops/jsd.py"
    assert (found["usable"], found["notes"]) == (True, [])


def test_a_version_that_lacks_the_kernel_is_not_the_one_to_install(client, tmp_path):
    found = from_liger(client, tmp_path, "sparsemax", "liger", "0.5.8")
    assert command(found) == "pip install liger-kernel==0.5.10"
    assert "says version 0.5.8, but that release does not have this kernel" in found["notes"][0]


def test_code_that_no_release_has_is_installed_from_its_commit(client, tmp_path):
    _, _, requirement = shlex.split(command(from_liger(client, tmp_path, "layer_norm", "liger", "0.6.0")))
    assert requirement.startswith(f"liger-kernel @ git+{LIGER}@6a2c491")


def test_a_commit_that_pip_cannot_build_is_only_linked_and_search_gives_the_same_lines(client, tmp_path):
    found = from_liger(client, tmp_path, "rms_norm", "liger", "0.2.1")
    assert command(found) == "pip install liger-kernel==0.2.1" and "pip cannot build" in found["notes"][0]
    assert [link["label"] for link in found["links"][:2]] == ["ops/rms_norm.py at b5672a1", "ops/rms_norm.py at v0.2.1"]
    answer = page(client.get("/search?q=rmsnorm")).select_one(".answer")
    assert [each.text for each in answer.select("pre")] == [command(found), found["importLine"]]
    assert answer.find("a", href=found["links"][0]["url"])
    assert client.get("/api/v1/search?q=rmsnorm").json()["bestDeployable"]["install"] == found["install"]


def test_another_backend_gets_its_own_file_extra_and_variable(client, tmp_path):
    found = from_liger(client, tmp_path, "jsd", "liger_cutile", "0.8.0")
    assert "liger-kernel[cutile]" in shlex.split(command(found))[2]
    assert found["links"][0]["url"].endswith("/ops/cutile/ops/jsd.py")
    assert "Set LIGER_KERNEL_IMPL=cutile before Python starts." in found["notes"]
    assert found["importLine"].endswith("import LigerJSD  # LIGER_KERNEL_IMPL=cutile")


@pytest.mark.parametrize(
    ("kernel", "provider", "package", "import_line"),
    [
        ("swiglu", "huggingface", "transformers", "from transformers.models.llama.modeling_llama import LlamaMLP"),
        ("layer_norm", "huggingface", "torch", "from torch.nn import LayerNorm"),
        ("rms_norm", "huggingface", "torch", None),
        (
            "megatron_swiglu",
            "megatron",
            "megatron-core",
            "from megatron.core.fusions.fused_bias_swiglu import bias_swiglu_impl",
        ),
    ],
)
def test_a_rival_is_named_by_what_the_script_ran_whatever_the_table_calls_it(
    client, tmp_path, kernel, provider, package, import_line
):
    found = from_liger(client, tmp_path, kernel, provider, "0.8.0")
    assert (command(found), found["importLine"]) == (f"pip install {package}", import_line)
    assert found["links"][0]["url"].endswith(f"/benchmark_{kernel}.py")
    assert "does not say which version" in found["notes"][0]


@pytest.mark.parametrize(("version", "installed"), [("9.0", "pip install liger-kernel==9.0"), ("9;reboot", None)])
def test_a_version_that_was_never_located_says_so(client, tmp_path, version, installed):
    found = from_liger(client, tmp_path, "softmax", "liger", version)
    assert (command(found), found["importLine"].split()[-1]) == (installed, "LigerSoftmax")
    assert f"has not located the kernel in version {version}" in found["notes"][0]


def test_pytorch_is_still_installed_for_an_unknown_kernel(client, tmp_path):
    assert command(from_liger(client, tmp_path, "made_up_norm", "torch_compile", "0.8.0")) == "pip install torch"


def test_a_column_that_someone_called_liger_is_not_taken_for_upstreams(client):
    found = shown_for(client, described_as("Liger jsd torch", {"callable": {"language": "unknown", "symbol": "torch"}}))
    assert (found["links"], found["whyNoSourceText"]) == ([], "Its figures came without its code.")


def test_an_unknown_kernel_is_not_guessed_at(client, tmp_path):
    found = from_liger(client, tmp_path, "made_up_norm", "<b>rival</b>", "0.8.0")
    assert (found["usable"], found["install"], found["importLine"]) == (False, None, None)
    assert "“<b>rival</b>”" in found["notes"][0]


@pytest.mark.parametrize(
    ("project", "version", "installed", "ref"),
    [
        ("vLLM", "0.24.0", "pip install vllm==0.24.0", "v0.24.0"),
        ("vLLM", "0.20.1.dev3+g20dc1caee.d20260430", None, "20dc1caee"),
        ("TensorRT-LLM", "1.0.0", "pip install tensorrt-llm==1.0.0", "v1.0.0"),
        (
            "TensorRT-LLM",
            "1.3.0rc20",
            "git clone --branch v1.3.0rc20 https://github.com/NVIDIA/TensorRT-LLM",
            "v1.3.0rc20",
        ),
    ],
)
def test_a_serving_framework_is_given_at_its_release_or_commit(client, project, version, installed, ref):
    found = shown_for(client, served(project, "fa3", version))
    assert (found["usable"], command(found), found["importLine"]) == (True, installed, None)
    assert found["links"][0]["url"].endswith(f"/tree/{ref}")
    assert "“fa3”" in found["notes"][0]


def test_a_version_that_is_no_release_enters_no_command_or_link(client):
    found = shown_for(client, served("vLLM", "torch_flow", "1.0/../../x $(reboot)"))
    assert (found["usable"], found["install"], len(found["links"])) == (False, None, 1)
    assert "did not record which" in found["notes"][0]


def test_an_entry_to_gpu_mode_names_its_row_in_the_dataset_and_why_its_text_is_not_here(client):
    source = {"source": {"contentDigest": "sha256:" + "a" * 64}}
    found = shown_for(client, described_as("kernelbot-submission-555004", source))
    assert found["links"][0]["url"] == "https://huggingface.co/datasets/GPUMODE/kernelbot-data"
    assert "“submission_id” is 555004" in found["notes"][0]
    assert found["usable"] and "which exports no code" in found["whyNoSourceText"]


def test_a_kernelbench_module_is_linked_at_its_commit(client):
    found = shown_for(client, next(iter(published_entries())))
    assert found["usable"] and command(found) == "pip install torch"
    assert found["links"][0]["url"].startswith("https://github.com/ScalingIntelligence/KernelBench/blob/")
    assert "class Model" in found["notes"][0]


def test_a_flashinfer_solution_is_reached_from_the_hub_through_search(client, tmp_path, settings):
    settings.DATA_DIR = tmp_path
    files = [
        {"path": "main.py", "content": "def run(A, B):\n    return '<b>'\n"},
        {"path": "k.cu", "content": "int k;"},
    ]
    traces = [trace("slow", 0.02), trace("fast", 0.01), trace("lost", 0.03)]
    solutions = [solution("slow", "baseline"), solution("fast", "somebody", sources=files)]
    with Hub(write_dataset(tmp_path / "dataset", traces, solutions=solutions)) as hub:
        import_source("flashinfer", hub.url)

    answer = page(client.get("/search", {"q": "gemm b200"})).select_one(".answer")
    text = client.get(answer.find("a", string="The text that was timed")["href"]).content.decode()
    assert text == "==> k.cu <==\nint k;\n==> main.py <==\n" + files[0]["content"]
    address = answer.find("a", string="How to get it")["href"]
    assert page(client.get(address)).select_one("pre.listing").text.strip() == text.strip()
    fast = directions(client, Run.objects.get(implementation__title="fast"))
    assert fast["usable"] and fast["notes"][0] == "Call run in main.py." and "several files" in fast["notes"][1]
    lost = directions(client, Run.objects.get(implementation__title="lost"))
    assert (lost["usable"], lost["whyNoSourceText"]) == (False, "Its figures came without its code.")


def test_withheld_text_is_not_offered(client):
    run = publish_run()
    append_event(Run, [run.id], "withheld", "A complaint")
    found = directions(client, run)
    assert (found["usable"], found["sourceDigest"]) == (False, None)
    assert found["whyNoSourceText"] == "A moderator has withheld it."


def test_only_web_addresses_become_links(client):
    spec = {"projectRevision": {"repository": "javascript:alert(1)"}}
    refs = [{"url": "data:text/html,x"}, {"url": 'https://example.org/"><b>'}]
    found = shown_for(client, described_as("Kernel", spec, sourceRefs=refs))
    assert [link["url"] for link in found["links"]] == [refs[1]["url"]]


def test_a_submitter_gets_no_upstreams_directions_by_its_name_and_their_links_stay_on_their_page(client):
    spec = {"projectRevision": {"repository": "https://example.org/mine"}}
    published(signed_in(), documents_of(described_as("kernelbot-submission-1", spec)))
    run, implementation = Run.objects.get(), Implementation.objects.get()
    assert client.get(f"/api/v1/runs/{run.id}").json()["howToGetIt"]["links"] == []
    links = section_of(client, implementation.get_absolute_url()).select("li a")
    assert [link["href"] for link in links] == ["https://example.org/mine"]


@pytest.mark.parametrize(
    ("reader", "sample", "settings", "upstream"),
    [
        ("liger", "liger/all_benchmark_data.csv", {}, liger),
        ("aiconfigurator", "aiconfigurator", {"system": "h100_sxm"}, serving),
        ("kernelindex", "kernelindex-export/catalog-slice.jsonl.zst", {}, leaderboards),
    ],
)
def test_each_implementation_of_a_real_sample_is_located(tmp_path, reader, sample, settings, upstream):
    request = ReadRequest(location=str(shared(f"data/{sample}")), settings=settings, cache_dir=tmp_path)
    entries = (each for each in READERS[reader].read(request).results if isinstance(each, Entry))
    implementations = {entry.implementation.digest: entry.implementation for entry in entries}.values()
    assert len(implementations) > 10
    assert all(upstream.locate(each).is_usable for each in implementations)
