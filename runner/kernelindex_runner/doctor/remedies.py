"""What to do about a trial that failed, by the words in its cause."""

import re
import sys

_PIP = f"{sys.executable} -m pip install"
# The first that matches is given.
REMEDIES = {
    r"ROCm": "Use a machine with an NVIDIA GPU, or --device cpu.",
    r"PyTorch cannot be imported|too old\. The runner": f"Install PyTorch 2.5 or newer: {_PIP} torch",
    r"built without CUDA": "Install a CUDA build of PyTorch, or use --device cpu.",
    r"driver on your system is too old|driver version is insufficient": (
        "Update the NVIDIA driver, or install a PyTorch built for the CUDA version that nvidia-smi shows."
    ),
    r"finds no GPU": (
        "Check that nvidia-smi lists a GPU for this user, that CUDA_VISIBLE_DEVICES names it, and that "
        "/dev/nvidia-uvm exists (nvidia-modprobe -u -c=0 makes it). A container needs --gpus."
    ),
    r"out of memory": "Stop whatever else uses the GPU: nvidia-smi lists it.",
    r"memory allowed|want of memory": "Free some host memory, or raise --memory-limit.",
    r"cannot be enforced": "Use a host whose /proc reports memory, such as a virtual machine.",
    r"TMPDIR|No space left": "Point TMPDIR at a folder with some gigabytes free.",
    r"No module named '(numpy|einops)": f"{_PIP} numpy einops",
    r"No module named 'setuptools": f"{_PIP} setuptools",
    r"No module named 'triton|working triton": "Install the version of Triton that this PyTorch requires.",
    r"Ninja is required": f"{_PIP} ninja",
    r"Python\.h": "Install Python's headers: apt-get install python3-dev",
    r"nvcc: (not found|No such)|CUDA_HOME environment|cuda_runtime\.h|-lcudart": (
        "Install the CUDA toolkit of PyTorch's CUDA version, and set CUDA_HOME to its folder, such as /usr/local/cuda."
    ),
    r"unsupported GNU version": "Set CC and CXX to a GCC that this CUDA toolkit supports.",
    r"Unsupported gpu architecture|Unknown CUDA arch": "Install a CUDA toolkit and a PyTorch that know this GPU.",
    r"libcuda\.so|-lcuda\b": "Run ldconfig, or add the folder of the driver's libcuda.so.1 to LD_LIBRARY_PATH.",
    r"C(\+\+)? compiler|(c\+\+|g\+\+|gcc): not found|'which', ": (
        "Install a compiler (apt-get install g++), and check CC and CXX if they are set."
    ),
}


def remedy_for(cause: str, otherwise: str) -> str:
    return next((remedy for pattern, remedy in REMEDIES.items() if re.search(pattern, cause)), otherwise)
