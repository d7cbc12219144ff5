"""The searches that the home page and the search page suggest."""

# Each has an answer with rivals in the starter catalog.
EXAMPLES = [
    "llama 3.1 8b decode attention h100",
    "fp8 gemm b200",
    "rmsnorm a100",
    "gemm h100 bf16 4096x4096x4096",
    "moe h100 bf16",
    "trimul mi300x",
    "level1/71",
]
