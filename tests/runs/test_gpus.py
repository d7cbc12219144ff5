import hashlib
import json
import re
import tomllib
from urllib.parse import urlsplit

import pytest
import yaml

from runs.display.gpu_figures import publisher_of
from runs.manifests.environment import Hardware
from runs.search.index.facets import hardware_terms
from runs.search.reading.query import parse
from runs.vocabulary.gpus import GPUS, MIB, Gpu, find_gpu, hardware_named
from tests.support import needs
from tests.support.needs import PROJECT

each_gpu = pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.hardware.name)


@pytest.mark.parametrize(
    ("printed", "name", "architecture"),
    [
        ("NVIDIA H100 80GB HBM3", "NVIDIA H100 80GB HBM3", "sm_90"),
        ("h100_sxm5", "NVIDIA H100 80GB HBM3", "sm_90"),
        ("  nvidia   H100-pcie ", "NVIDIA H100 PCIe", "sm_90"),
        ("NVIDIA B200", "NVIDIA B200", "sm_100"),
        ("NVIDIA A100-SXM4-40GB", "NVIDIA A100 SXM4 40GB", "sm_80"),
        ("NVIDIA A100 80GB PCIe", "NVIDIA A100 PCIe 80GB", "sm_80"),
        ("Tesla T4", "NVIDIA T4", "sm_75"),
        ("Quadro GV100", "NVIDIA Quadro GV100", "sm_70"),
        ("NVIDIA Quadro GV100", "NVIDIA Quadro GV100", "sm_70"),
        ("AMD Instinct MI250X/MI250", "AMD Instinct MI250X/MI250", "gfx90a"),
    ],
)
def test_spellings_resolve(printed: str, name: str, architecture: str) -> None:
    hardware = hardware_named(printed)
    assert (hardware.name, hardware.architecture) == (name, architecture)


@pytest.mark.parametrize(
    ("printed", "name", "typed"),
    [
        ("NVIDIA B300 SXM6 AC", "NVIDIA B300", "b300|B300 SXM|b300_sxm"),
        ("NVIDIA GB200", "NVIDIA GB200", "gb200"),
        ("NVIDIA GB300", "NVIDIA GB300", "gb300"),
        ("Intel(R) Arc(TM) Pro B60 Graphics", "Intel Arc Pro B60", "b60|intel arc pro b60"),
        ("Intel(R) Graphics [0xe211]", "Intel Arc Pro B60", "b60|Arc B60"),
        (
            "NVIDIA RTX PRO 6000 Blackwell Server Edition",
            "NVIDIA RTX PRO 6000 Server",
            "rtx pro 6000|rtxpro6000|pro6000|rtx_pro_6000_server|RTX PRO 6000 Blackwell Server Edition",
        ),
        ("AMD Instinct MI300X", "AMD Instinct MI300X", "mi300x|AMD Instinct MI300X"),
        ("AMD Instinct MI355X", "AMD Instinct MI355X", "mi355x"),
    ],
)
def test_a_newer_gpu_is_known_and_searched_for_but_keeps_its_printed_name_in_manifests(printed, name, typed):
    assert find_gpu(printed).hardware.name == name
    assert hardware_named(printed).name == printed
    for text in typed.split("|"):
        (only,) = parse(text).filters
        assert only.term in hardware_terms(hardware_named(printed)), text


@each_gpu
def test_no_spelling_is_claimed_by_two_rows(gpu: Gpu) -> None:
    # A shared spelling finds only one of its rows, so this fails for the other.
    for spelling in (*gpu.spellings, gpu.hardware.name):
        assert find_gpu(spelling) is gpu


@pytest.mark.parametrize(
    "names",
    [
        ("H100 PCIe", "H100 80GB HBM3", "H100 NVL"),
        ("A100-SXM4-40GB", "A100-SXM4-80GB", "A100-PCIE-40GB", "A100 80GB PCIe", "A800-SXM4-80GB"),
        ("A10", "A10G"),
        ("L4", "L40S"),
        ("Quadro GV100", "Quadro GP100"),
    ],
)
def test_look_alike_cards_stay_apart(names: tuple[str, ...]) -> None:
    assert all(find_gpu(name) for name in names)
    assert len({hardware_named(name).name for name in names}) == len(names)


@pytest.mark.parametrize("name", ["H100", "A100", "NVIDIA L40", "NVIDIA H200 NVL", "RTX 3090 Ti", ""])
def test_a_partial_or_longer_name_matches_nothing(name: str) -> None:
    assert find_gpu(name) is None


@pytest.mark.parametrize(
    ("name", "vendor"),
    [("NVIDIA Z900", "nvidia"), ("AMD Radeon Graphics", "amd"), ("Acme Accelerator", "unknown")],
)
def test_an_unknown_gpu_keeps_its_name(name: str, vendor: str) -> None:
    assert hardware_named(name) == Hardware(vendor=vendor, product=name, architecture="unknown")


@each_gpu
def test_each_figure_has_a_source(gpu: Gpu) -> None:
    for figure, source in ((gpu.peak_gigabytes_per_second, gpu.bandwidth_from), (gpu.l2_bytes, gpu.l2_from)):
        if figure is None:
            assert source is None
        else:
            assert isinstance(figure, int) and figure > 0
            assert source is not None
            assert urlsplit(source).scheme == "https" and urlsplit(source).hostname


def test_l2_sizes_are_in_bytes() -> None:
    gpu = find_gpu("B200")
    assert gpu is not None
    assert gpu.l2_bytes == 126 * MIB + MIB // 2


def test_the_table_that_feeds_digests_is_as_it_was_released() -> None:
    table = tomllib.loads((PROJECT / "runs/vocabulary/gpus_in_manifests.toml").read_text())
    digest = hashlib.sha256(json.dumps(table, sort_keys=True).encode()).hexdigest()
    assert digest == "bac8ac4b9b06a2e2753393451bfd560bdae6ae8e8647380e569150d13df48a90", "add to gpus.toml instead"


# Vendors, and the projects whose files describe devices. AWS publishes the data sheet of its A10G.
PUBLISHERS = """nvidia.com nvidia.cn amd.com awsstatic.com github.com/NVIDIA github.com/NVlabs github.com/ROCm
    github.com/ai-dynamo github.com/openxla""".split()  # noqa: SIM905


def test_figures_cite_vendors_or_device_descriptions_and_files_at_a_commit():
    cited = {each for gpu in GPUS for each in (gpu.bandwidth_from, gpu.l2_from, *(peak.source for peak in gpu.peaks))}
    cited -= {None}
    others = [address for address in cited if not publisher_of(address).endswith(tuple(PUBLISHERS))]
    assert others == [find_gpu("H200").l2_from], "only this printout shows the 60 MiB that an H200 reports"
    assert all(re.search("/blob/[0-9a-f]{40}/", address) for address in cited if "github.com" in address)


@each_gpu
def test_no_rate_is_one_with_sparsity(gpu):
    """Half the bits at most double a rate, so one that was copied with sparsity stands out from its neighbours."""
    rates = {peak.dtype: peak.teraflops for peak in gpu.peaks}
    assert len(rates) == len(gpu.peaks)
    assert set(rates) <= {"fp32", "tf32", "fp16", "bf16", "fp8", "fp4", "int8"}
    for narrow, wide in [("bf16", "tf32"), ("fp8", "fp16"), ("int8", "fp16")]:
        if narrow in rates and wide in rates:
            assert rates[narrow] <= 2.05 * rates[wide]


SYSTEMS = {
    "a100_sxm": "A100-SXM4-80GB", "b200_sxm": "B200", "b300_sxm": "B300", "b60": "Intel Arc Pro B60", "gb200": "GB200",
    "gb300": "GB300", "h100_sxm": "H100 SXM", "h200_sxm": "H200", "l40s": "L40S", "h100_pcie": "H100 PCIe", "l4": "L4",
    "a100_pcie": "A100 80GB PCIe", "rtx_pro_6000_server": "RTX PRO 6000 Server",
}  # fmt: skip


def test_the_figures_agree_with_aiconfigurators_but_for_two_that_it_has_otherwise():
    folder = needs.clone("AICONFIGURATOR_CHECKOUT") / "aic-core/src/aiconfigurator_core/systems"
    differing = set()
    for system, name in SYSTEMS.items():
        theirs, gpu = yaml.safe_load((folder / f"{system}.yaml").read_text())["gpu"], find_gpu(name)
        ours = {f"{peak.dtype.replace('bf16', 'bfloat16')}_tc_flops": peak.teraflops * 1e12 for peak in gpu.peaks}
        ours["mem_bw"] = gpu.peak_gigabytes_per_second * 1e9
        for key in ("mem_bw", "bfloat16_tc_flops", "fp8_tc_flops", "fp4_tc_flops", "int8_tc_flops"):
            if ours.get(key, 0) != pytest.approx(theirs.get(key, 0), rel=0.01):
                differing.add((system, key))
    # The Workstation Edition's bandwidth, and bf16's rate for a dtype that the card lacks.
    assert differing == {("rtx_pro_6000_server", "mem_bw"), ("b60", "fp8_tc_flops")}
