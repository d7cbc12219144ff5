"""How SOL-ExecBench makes a workload's inputs. A spec has no place for that, so it is kept in the workload's labels."""

import re
from dataclasses import dataclass
from typing import Self

from runs.manifests.workload import WorkloadCase
from sources.readers.flashinfer.documents import DefinedArgument, Definition
from sources.readers.flashinfer.names import distinct_tokens

_INPUT_MAKER, _DISTRIBUTION, _SPELLING = "input_maker", "values_of_", "spelling_of_"
_LONGEST_NAME = 150
# SOL-ExecBench draws a "random" input by what its name suggests. The first pattern that fits the whole name applies.
_BY_NAME = {
    "ones": r"(.*norm\d*)_weight",
    "zeros": r"(.*norm\d*)_bias",
    "binary_mask": r"(x|text|aspect_ratio|drop|attention)_mask",
    "cosine": r"cos|cos_cached|rope_cos",
    "sine": r"sin|sin_cached|rope_sin",
    "positive": r"(.*_)?((r?std|var)\d*|variance)|variance\d+",
    "decay": r"A",
    "log_decay": r"A_log",
    "cumulative_decay": r"A_cumsum",
    "decay_gate": r"g",
    "probabilities": r"(attn|attention|routing)_weights",
}
_WEIGHT_MATRIX = re.compile(r"(weight|.*_(weights?|projs?|weight_matrix))\d*")
_SAYS_BINARY = re.compile(r"binary|\{0, 1\}|0 or 1|1\.0 for valid|0\.0 for masked")


@dataclass(frozen=True)
class InputLabels:
    # The function in the reference that makes the inputs of type `custom`.
    input_maker: str | None
    # These two are by token.
    distributions: dict[str, str]
    spellings: dict[str, str]

    @classmethod
    def of(cls, workload: WorkloadCase) -> Self:
        labels = workload.metadata.labels or {}

        def under(prefix: str) -> dict[str, str]:
            return {key.removeprefix(prefix): value for key, value in labels.items() if key.startswith(prefix)}

        return cls(labels.get(_INPUT_MAKER), under(_DISTRIBUTION), under(_SPELLING))

    def spelling_of(self, token: str) -> str:
        return self.spellings.get(token, token)


def with_input_labels(workload: WorkloadCase, definition: Definition) -> WorkloadCase:
    labels = dict(workload.metadata.labels or {})
    for name, token in distinct_tokens(definition.inputs).items():
        if token in workload.spec.tensors and len(token) <= _LONGEST_NAME:
            labels[_DISTRIBUTION + token] = _distribution(
                name, definition.inputs[name], workload.spec.tensors[token].shape
            )
    if definition.custom_inputs_entrypoint:
        labels[_INPUT_MAKER] = definition.custom_inputs_entrypoint
        axes = distinct_tokens(definition.axes).items()
        labels |= {_SPELLING + token: name for name, token in axes if name != token and len(token) <= _LONGEST_NAME}
    return workload.model_copy(update={"metadata": workload.metadata.model_copy(update={"labels": labels})})


def _distribution(name: str, argument: DefinedArgument, shape: list[int]) -> str:
    said, is_matrix = argument.description.lower(), len(shape) > 1
    is_causal = name in ("attention_mask", "causal_mask") or ("attention mask" in said and "causal" in said)
    if is_causal and is_matrix and shape[-1] == shape[-2]:
        return "causal_mask"
    if name.endswith("_mask") and _SAYS_BINARY.search(said):
        return "binary_mask"
    if by_name := next((kind for kind, pattern in _BY_NAME.items() if re.fullmatch(pattern, name)), None):
        return by_name
    if "softmax" in said and "output" in said:
        return "probabilities"
    return "weights" if is_matrix and _WEIGHT_MATRIX.fullmatch(name) else "normal"
