"""A made-up catalog in which GPU, pass, size and implementation all vary."""

from itertools import product

from sources.imports.importing import import_source
from tests.support.liger import MAIN, row, write_table

GPUS = {"A100": "NVIDIA A100-SXM4-80GB", "B200": "NVIDIA B200"}


def import_passes(folder):
    """Two operations, forward and backward, on an A100 and a B200, at three sizes, by two implementations."""
    cases = product(
        ("rope", "rms_norm"),
        ("forward", "backward"),
        GPUS.values(),
        (1024, 2048, 4096),
        ("liger", "huggingface"),
    )
    rows = [
        row(provider, 0.05 + number / 64, size, kernel_name=kernel, kernel_operation_mode=mode, gpu_name=gpu)
        for number, (kernel, mode, gpu, size, provider) in enumerate(cases)
    ]
    import_source("liger", str(write_table(folder / MAIN, rows)))
