"""A stand-in for NVML holds the order and the arguments of our calls. It shows nothing about a real driver."""

import pytest

from kernelindex_runner.harness import nvml

UUID, HANDLE = "GPU-made-up", 0x7F12_3456_7890
NOT_SUPPORTED, NOT_FOUND, DRIVER_NOT_LOADED = 3, 6, 9


class Library:
    def __init__(self):
        self.calls, self.failures = [], {}

    def __getattr__(self, name):
        def call(*arguments):
            self.calls.append(name)
            return self.failures.get(name) or self.answer(name, *arguments) or 0

        return call

    def answer(self, name, *arguments):
        match name, arguments:
            case "nvmlInit_v2", ():
                pass
            case "nvmlSystemGetDriverVersion", (text, size):
                assert size == len(text)
                text.value = b"999.1"
            case "nvmlDeviceGetHandleByUUID", (uuid, handle):
                handle._obj.value = HANDLE
                return 0 if uuid == UUID.encode() else NOT_FOUND
            case "nvmlDeviceGetEnforcedPowerLimit", (handle, milliwatts) if handle.value == HANDLE:
                milliwatts._obj.value = 350_500
            case "nvmlDeviceGetClockInfo", (handle, 1, megahertz) if handle.value == HANDLE:
                megahertz._obj.value = 1755
            case _:
                pytest.fail(f"unexpected call: {name}{arguments}")
        return 0


@pytest.fixture
def library(monkeypatch):
    library = Library()
    monkeypatch.setattr(nvml.ctypes, "CDLL", {"libnvidia-ml.so.1": library}.__getitem__)
    nvml._library.cache_clear()
    yield library
    nvml._library.cache_clear()


def readings(uuid=UUID):
    return nvml.driver_version(), nvml.power_limit_watts(uuid), nvml.core_clock_mhz(uuid)


def test_it_starts_once_and_finds_the_gpu_by_uuid_before_each_reading(library):
    assert readings() == ("999.1", 350.5, 1755)
    assert library.calls == [
        "nvmlInit_v2",
        "nvmlSystemGetDriverVersion",
        "nvmlDeviceGetHandleByUUID",
        "nvmlDeviceGetEnforcedPowerLimit",
        "nvmlDeviceGetHandleByUUID",
        "nvmlDeviceGetClockInfo",
    ]


def test_nothing_more_is_called_if_it_does_not_start(library):
    library.failures["nvmlInit_v2"] = DRIVER_NOT_LOADED
    assert (readings(), library.calls) == ((None, None, None), ["nvmlInit_v2"])


def test_nothing_is_read_from_a_gpu_that_is_not_found(library):
    assert readings("GPU-another") == ("999.1", None, None)
    assert "nvmlDeviceGetClockInfo" not in library.calls


def test_a_reading_that_the_gpu_does_not_support_is_unknown_and_not_zero(library):
    library.failures["nvmlDeviceGetEnforcedPowerLimit"] = NOT_SUPPORTED
    assert readings() == ("999.1", None, 1755)


@pytest.mark.usefixtures("library")
def test_everything_is_unknown_without_the_library(monkeypatch):
    def absent(name):
        raise OSError(f"{name}: cannot open shared object file")

    monkeypatch.setattr(nvml.ctypes, "CDLL", absent)
    assert readings() == (None, None, None)
