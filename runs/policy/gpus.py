"""Released names, kept where they were. They live in runs.vocabulary.gpus."""

from runs.vocabulary.gpus import GPUS, MIB, Gpu, cpu_named, find_gpu, hardware_named, model_key

__all__ = ["GPUS", "MIB", "Gpu", "cpu_named", "find_gpu", "hardware_named", "model_key"]
