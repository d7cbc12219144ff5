"""FlashInfer-Bench's and SOL-ExecBench's kind of code. The site's tests measure these on a CPU."""

from runner_support import about_values, verdict
from solution_support import SEVERAL_FILES, TRITON, measure_solution, setup


def test_a_solution_of_several_files_is_passed_its_output_and_a_recorded_input(cuda):
    result = measure_solution(SEVERAL_FILES, device=cuda)
    assert verdict(result) == ("passed",)
    assert result["setup"] == setup()


def test_a_triton_solution_is_timed_beside_its_reference(cuda):
    result = measure_solution(TRITON, device=cuda, time_reference=True)
    assert verdict(result) == ("passed",)
    assert (len(result["samplesNs"]), len(result["referenceSamplesNs"]), "interpreted" in result) == (8, 8, False)


@about_values
def test_a_solution_that_is_right_only_by_its_own_benchmarks_rule_is_not_called_wrong(device):
    nearly = "def gather(table, indices, scale):\n    out = table[indices] * scale\n    out[0, 0] += 9\n    return out"
    result = measure_solution(nearly, device=device)
    assert verdict(result) == ("incomplete_evidence", "output_values")
    assert "looser tolerance" in result["cause"]


def test_a_solution_that_ignores_the_recorded_input_is_wrong(cuda):
    result = measure_solution("def gather(table, indices, scale):\n    return table[:4] * scale", device=cuda)
    assert verdict(result) == ("incorrect_numerical", "output_values")
