"""Benchmarks that are known to have given one kernel less work than its rivals. Each fault is read from their code."""

from functools import lru_cache

from packaging.version import InvalidVersion, Version

from runs.manifests.entry import Entry
from runs.policy.makers import maker_of
from runs.vocabulary.mappings.reading import slug_of

# Until its commit dec5f4c, aiconfigurator gave TensorRT-LLM a cache of keys alone, so decoding read half the bytes.
# That commit brought the tables of this version.
_FIRST_TENSORRT_LLM_WITH_VALUES = Version("1.3.0rc20")


def did_less_work(entry: Entry) -> bool:
    implementation = entry.implementation
    if entry.source.slug != "aiconfigurator" or slug_of(entry.operation) != "serving-attention-decode":
        return False
    return _is_before_the_fix(implementation.revision or "") and maker_of(implementation) == "TensorRT-LLM"


@lru_cache(64)
def _is_before_the_fix(version: str) -> bool:
    try:
        return Version(version) < _FIRST_TENSORRT_LLM_WITH_VALUES
    except InvalidVersion:
        return False
