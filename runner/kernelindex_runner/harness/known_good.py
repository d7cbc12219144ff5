"""Jobs that are known to be right, so that a failure of one is the machine's. Each adds two vectors."""

from kernelindex_runner.harness.request import Request, SourceFile
from kernelindex_runner.wire import Json

_PROBLEM = """
import torch

class Model(torch.nn.Module):
    def forward(self, a, b):
        return a + b

def get_inputs():
    return [torch.randn(256), torch.randn(256)]

def get_init_inputs():
    return []
"""
_TRITON = """
import torch
import triton
import triton.language as tl

@triton.jit
def add(a, b, out, SIZE: tl.constexpr):
    at = tl.arange(0, SIZE)
    tl.store(out + at, tl.load(a + at) + tl.load(b + at))

class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        out = torch.empty_like(a)
        add[(1,)](a, b, out, SIZE=256)
        return out
"""
# Called through ctypes, since a binding would need PyTorch's headers.
_INLINE = """
import ctypes, inspect, tempfile
import torch
from torch.utils.cpp_extension import load_inline

CPP = '''
#include <Python.h>
extern "C" int add_cpu(const float* a, const float* b, float* out) {
    for (int at = 0; at < 256; at++) out[at] = a[at] + b[at];
    return 0;
}
'''
CUDA = '''
#include <cuda_runtime.h>
__global__ void add(const float* a, const float* b, float* out) { out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }
extern "C" int add_cuda(const float* a, const float* b, float* out) {
    add<<<1, 256>>>(a, b, out);
    return cudaGetLastError();
}
'''
folder, options = tempfile.mkdtemp(), {}
if not WITH_HEADERS and "no_implicit_headers" in inspect.signature(load_inline).parameters:
    options["no_implicit_headers"] = True
load_inline("known_good", CPP, CUDA if WITH_CUDA else None, build_directory=folder, is_python_module=False, **options)
library = ctypes.CDLL(f"{folder}/known_good.so")

class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        out = torch.empty_like(a)
        add = library.add_cuda if a.is_cuda else library.add_cpu
        if error := add(*(ctypes.c_void_p(each.data_ptr()) for each in (a, b, out))):
            raise RuntimeError(f"The kernel did not launch: CUDA error {error}.")
        return out
"""

PROBLEM = SourceFile("known_good.py", _PROBLEM)
TRITON = SourceFile("known_good_triton.py", _TRITON)


def inline(*, with_cuda: bool, with_headers: bool) -> SourceFile:
    """PyTorch's headers make the build take a minute and not seconds."""
    return SourceFile("known_good_inline.py", f"WITH_CUDA, WITH_HEADERS = {with_cuda}, {with_headers}{_INLINE}")


def job(device: str, allow_unsandboxed: bool, memory_limit_bytes: int | None = None) -> Request:
    """The eager one. The others differ from it in their candidate or their compile mode."""
    return Request(
        PROBLEM,
        device,
        warmups=1,
        samples=3,
        time_limit_seconds=600,
        calibrate=False,
        memory_limit_bytes=memory_limit_bytes,
        allow_unsandboxed=allow_unsandboxed,
    )


def has_worked(result: Json) -> bool:
    # Not by the status: a busy machine may leave the samples in doubt, which says nothing about what it can run.
    return any(check["name"] == "output_values" and check["outcome"] == "passed" for check in result["checks"])
