"""What the mappings share."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.dtypes import DTYPES


def slug_of(operation: OperationSpec) -> str:
    return operation.label(SLUG_LABEL) or operation.metadata.name


def settings_of(operation: OperationSpec) -> Mapping[str, Any]:
    """Some readers put a JSON object in place of a formula."""
    return settings_in(operation.spec.semantics.expression or "")


@lru_cache(256)
def settings_in(expression: str) -> Mapping[str, Any]:
    try:
        settings = json.loads(expression)
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def only_dtype(workload: WorkloadCase) -> str:
    """Empty if the workload has several, or one that we do not know."""
    names = {DTYPES.get(dtype, "") for dtype in workload.spec.dtypes}
    return names.pop() if len(names) == 1 else ""
