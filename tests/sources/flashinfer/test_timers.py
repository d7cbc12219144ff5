import pytest

from runs.models import Run
from tests.support.commands import imported
from tests.support.hub import trace, write_dataset
from tests.support.own_files import read
from tests.support.web import page

ARC = "Intel(R) Arc(TM) A380 Graphics"


@pytest.fixture(params=["flashinfer", "traces"])
def entries_with(request, folder):
    def entries_with(*libraries, hardware=ARC, **evaluation):
        traces = [trace(environment={"hardware": hardware, "libs": libs}, **evaluation) for libs in libraries]
        return read(request.param, write_dataset(folder, traces))[0]

    return entries_with


@pytest.mark.parametrize(
    ("hardware", "libs", "timer", "said"),
    [
        (ARC, {"torch": "2.9.0+xpu", "timing": "event"}, "event", "names its timer as “event”"),
        ("NVIDIA B200", {"cuda": "12.8", "Timing_Method": "wall clock"}, "wall_clock", "“wall clock”"),
        (ARC, {"torch": "2.9.0+xpu"}, "unknown", "does not name its timer"),
        ("AMD Radeon Graphics", {"hip": "7.1", "timer": " "}, "unknown", "does not name its timer"),
    ],
)
def test_the_protocol_says_what_the_trace_says_and_assumes_no_cupti(entries_with, hardware, libs, timer, said):
    [entry] = entries_with(libs, hardware=hardware)
    assert entry.protocol.spec.measurement.timer == timer
    assert said in entry.protocol.spec.comparability.notes
    assert "cupti" not in entry.protocol.identity.lower()


def test_a_timer_beside_the_figure_counts_too(entries_with):
    for timer in ("host", {"method": "host", "trials": 5}):
        [entry] = entries_with({}, hardware="NVIDIA B200", performance={"latency_ms": 0.5, "timer": timer})
        assert entry.protocol.spec.measurement.timer == "host"


def test_two_timers_neither_rank_together_nor_supersede_each_other(entries_with):
    one, other = entries_with({"timing": "event"}, {"timing": "host"})
    assert one.comparison_key != other.comparison_key
    assert one.run.external_id != other.run.external_id


def test_a_port_of_sol_execbench_keeps_its_median_and_names_its_own_timer(folder):
    ported = trace(environment={"hardware": ARC, "libs": {"timing": "event"}}, correctness={"has_nan": False})
    [entry], _ = read("traces", write_dataset(folder, [ported]))
    assert (entry.statistic, entry.protocol.spec.measurement.timer) == ("median", "event")
    assert "CUPTI" not in entry.protocol.identity


@pytest.mark.any_database
def test_only_an_nvidia_gpu_is_said_to_be_timed_by_cupti(db, client, folder):
    traces = [trace(environment={"hardware": name, "libs": {}}) for name in (ARC, "AMD Instinct MI300X", "NVIDIA B200")]
    imported("flashinfer", write_dataset(folder, traces))
    said = {
        run.environment.spec.hardware.vendor: [
            "cupti" in page(client.get(run.get_absolute_url())).find("h2", string="Protocol").parent.text.lower(),
            "cupti" in str(client.get(f"/api/v1/runs/{run.id}").json()["protocol"]),
        ]
        for run in Run.objects.all()
    }
    assert said == {"unknown": [False, False], "amd": [False, False], "nvidia": [True, True]}
