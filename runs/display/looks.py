"""The colour and mark of each maker, the same in every chart."""

from collections.abc import Iterable
from itertools import count
from zlib import crc32

from kernelindex.lib.web.charts import TONES, Look

# One colour each, in the order of the tones. A name may say more, as in "vLLM 0.12".
_OWN_COLOURS = (
    "vllm", "sglang", "tensorrt-llm", "liger", "pytorch", "torch.compile", "flashinfer", "hugging face",
)  # fmt: skip


def looks_of(names: Iterable[str]) -> dict[str, Look]:
    """For the series of one chart. A name gives up its usual colour only to another of the chart that has it too."""
    usual = {name: Look(_usual_number(name)) for name in names}
    in_order = sorted(usual, key=lambda name: (usual[name], name))
    looks: dict[str, Look] = {}
    for name in in_order:
        if all(look.tone != usual[name].tone for look in looks.values()):
            looks[name] = usual[name]
    for name in in_order:
        if name not in looks:
            looks[name] = _first_free(usual[name].number, list(looks.values()))
    return looks


def _usual_number(name: str) -> int:
    for number, maker in enumerate(_OWN_COLOURS):
        if name.lower().startswith(maker):
            return number
    return TONES + crc32(name.encode()) % TONES


def _first_free(number: int, taken: list[Look]) -> Look:
    tones = {look.tone for look in taken}
    candidates = map(Look, count(number))
    if len(tones) < TONES:
        return next(look for look in candidates if look.tone not in tones)
    return next(look for look in candidates if look not in taken)
