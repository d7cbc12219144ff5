"""The dtypes that we know: how people spell them, and how large they are."""

# A dtype that is given with a file goes into its runs' digests under the name on the left.
_OTHER_SPELLINGS = {
    "fp32": "float32 f32 float single",
    "fp16": "float16 f16 half",
    "bf16": "bfloat16 bfloat",
    "fp64": "float64 f64 double",
    "fp8": "float8 f8 fp8_e4m3 fp8_e5m2 e4m3 e5m2 float8_e4m3fn float8_e5m2 fp8_e4m3fnuz e4m3fnuz",
    "nvfp4": "",
    "mxfp4": "",
    "int4": "i4",
    "int8": "i8",
    "int32": "i32",
    "int64": "i64",
}
# From each spelling to the dtype's name.
DTYPES = {spelling: name for name, others in _OTHER_SPELLINGS.items() for spelling in (name, *others.split())}

BYTES_PER_ELEMENT = {
    **dict.fromkeys(["bool", "int8", "uint8", "fp8_e4m3", "fp8_e4m3fnuz", "fp8_e5m2"], 1),
    **dict.fromkeys(["fp16", "bf16", "int16"], 2),
    **dict.fromkeys(["fp32", "int32"], 4),
    **dict.fromkeys(["fp64", "int64"], 8),
}


def dtype_named(text: str) -> str | None:
    """As people type it, such as `BF16` or `torch.bfloat16`."""
    return DTYPES.get(text.lower().removeprefix("torch."))
