"""Checks and times PyTorch kernels, alone or for a KernelIndex site."""

__version__ = "0.2.0"
