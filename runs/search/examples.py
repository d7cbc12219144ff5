"""The searches that the home page and the search page suggest."""

# Each has an answer with rivals in the starter catalog.
EXAMPLES = [
    "rmsnorm h100 fp32 2048x4096",
    "gemm h100 bf16 4096x4096x4096",
    "fp8 gemm b200",
    "decode attention h100",
    "moe h100 bf16",
    "trimul mi300x",
    "level1/71",
]
