"""The family that a reader writes into an operation's spec.

FROZEN: a spec is part of a digest, so a new family or word here would change the digests of files that read today.
A test fails on any edit. What the site learns about families belongs outside specs, in what it derives from them.
"""

import re

from runs.manifests.identity import make_name

# Each table lists a pattern and its family. The first pattern that is found decides.
_TITLE_WORDS = (
    ("attention", "attention"),
    ("layernorm", "layernorm"),
    ("rmsnorm", "rmsnorm"),
    ("groupnorm", "groupnorm"),
    ("batchnorm", "batchnorm"),
    ("instancenorm", "instancenorm"),
    ("norm", "normalization"),
    ("matmul|matrix|gemm|linear|^b?mm$", "gemm"),
    ("conv", "conv"),
    ("softmax", "softmax"),
    ("pool", "pooling"),
    ("crossentropy", "cross-entropy"),
    ("^kl", "kl-divergence"),
    ("cosine", "cosine-similarity-loss"),
    ("loss|mse|hinge|huber|triplet|smoothl1", "loss"),
    ("cumsum|cumprod|scan|exclusive", "scan"),
    ("^(sum|mean|max|min|argmax|argmin|product|reduction|reduce)$", "reduction"),
    ("elu|sigmoid|tanh|swish|silu|softplus|softsign|mish|swiglu|geglu", "activation"),
)
_LIGER_KERNELS = (
    ("attention", "attention"),
    ("layer_?norm", "layernorm"),
    ("rms_?norm", "rmsnorm"),
    ("group_?norm", "groupnorm"),
    ("norm|^dyt$", "normalization"),
    ("softmax|sparsemax", "softmax"),
    ("cross_?entropy", "cross-entropy"),
    ("^kl", "kl-divergence"),
    ("cosine", "cosine-similarity-loss"),
    ("loss|jsd|tvd", "loss"),
    ("elu|glu", "activation"),
    ("rope", "rope"),
    ("moe", "moe"),
    ("embedding", "embedding"),
)


def family_of_title(title: str) -> str:
    """The first word that has a family decides: `Conv2d_ReLU` is a convolution."""
    for word in title.lower().replace("_", " ").split():
        if family := _find(_TITLE_WORDS, word):
            return family
    return "other"


def family_of_liger_kernel(name: str) -> str:
    return _find(_LIGER_KERNELS, name) or "other"


def family_of_op_type(op_type: str) -> str:
    """FlashInfer-Bench's `op_type`, in lower case with underscores."""
    # Paged attention reads only part of its cache, so the bandwidth bound on `attention` must not apply to it.
    if op_type in ("gqa_paged", "mla_paged", "dsa_paged"):
        return "paged-attention"
    if op_type in ("gqa_ragged", "mla_ragged"):
        return "attention"
    return make_name(op_type)


def _find(table: tuple[tuple[str, str], ...], text: str) -> str | None:
    return next((family for pattern, family in table if re.search(pattern, text)), None)
