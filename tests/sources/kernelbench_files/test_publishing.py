import pytest

from reruns.kinds.plans import obstacle, plan_for
from runs.models import Operation, Run
from sources.imports.options import ImportOptions, resolve_options
from sources.imports.publishing import publish_reading
from sources.kit.reader import no_progress
from sources.models import Import
from tests.sources.kernelbench.checks import schema_errors
from tests.sources.kernelbench_files.files import ANSWERS, correct, failed, figures, write_evaluation, write_timings
from tests.support.commands import counts, imported
from tests.support.kernelbench import FakeTree
from tests.support.web import words

pytestmark = pytest.mark.usefixtures("catalog")
SOURCE = b"class ModelNew: pass\n"


def publish_file(kind, path, attachments=None, **settings):
    options = ImportOptions(f"kernelbench-{kind}", str(path), ANSWERS | settings, attachments=attachments or {})
    return publish_reading(options, options.read(no_progress)).outcome


def evaluated(problem):
    return Run.objects.listed().get(source="kernelbench-eval", operation__reference=f"level1/{problem}")


@pytest.mark.parametrize("problems", ["", "catalog"])
def test_an_evaluation_is_ranked_against_its_own_baseline_on_the_catalogs_page(client, tmp_path, problems):
    gpu = "NVIDIA H100 80GB HBM3"
    results = {22: correct(0.5, gpu=gpu), 19: correct(0.1, gpu=gpu, excessive_speedup=True), 26: failed(gpu=gpu)}
    timings = {"19_ReLU.py": figures(5.0, hardware=gpu), "22_Tanh.py": figures(2.0, hardware=gpu, num_trials=10)}
    publish_file("eval", write_evaluation(tmp_path, results), machine="Modal", problems=problems)
    publish_file("timing", write_timings(tmp_path, timings), machine="modal", problems=problems)
    run = evaluated(22)
    assert (run.speed_up, run.operation_id, run.operation.title) == (4, "kernelbench-l1-22-tanh", "Tanh")
    assert (evaluated(19).rank, evaluated(26).rank, evaluated(26).problem_changed) == (None, None, bool(problems))
    assert bool(run.group.workload.revision.reference_file_id) == bool(problems)
    assert not Run.objects.filter(source="kernelbench", group__runs__source__kind="file").exists()
    assert "does not say which revision" in words(client.get(run.get_absolute_url()))
    assert "Tanh" in words(client.get(f"/operations/{run.operation_id}"))


def test_another_machine_or_precision_is_another_group_and_supersedes_nothing(tmp_path):
    path = write_evaluation(tmp_path, {19: correct()})
    for settings in ({}, {"machine": "Other"}, {"dtype": "bf16"}, {"implementation": "Another model"}):
        publish_file("eval", path, **settings)
    runs = Run.objects.listed().filter(source="kernelbench-eval")
    assert (runs.count(), len({run.group_id for run in runs})) == (4, 3)


def test_a_problem_that_the_catalog_lacks_gets_a_page_of_its_own(tmp_path):
    publish_file("timing", write_timings(tmp_path, {"7_Matmul_with_small_K_dimension_.py": 3.0}), problems="catalog")
    publish_file("eval", write_evaluation(tmp_path, {7: correct()}))
    assert evaluated(7).speed_up == 3
    assert Operation.objects.get(slug="kernelbench-l1-problem-7").title == "KernelBench level 1, problem 7"


def test_a_timing_under_another_name_is_not_bound_to_the_catalogs_module(tmp_path):
    publish_file("timing", write_timings(tmp_path, {"19_Sigmoid.py": 3.0}), problems="catalog")
    run = Run.objects.get(source="kernelbench-timing")
    assert (run.operation.title.split()[0], run.group.workload.revision.reference_file_id) == ("Sigmoid", None)


def test_attached_kernels_can_be_rerun_unless_the_revision_is_in_doubt(tmp_path):
    path = write_evaluation(tmp_path, {19: correct(), 26: correct()})
    kernels = {f"level_1_problem_{number}_sample_0_kernel.py": SOURCE for number in (19, 26)}
    publish_file("eval", path, kernels, dtype="bf16")
    run = evaluated(19)
    assert (obstacle(run), plan_for(run).cast_to, plan_for(evaluated(26))) == ("", "bf16", None)
    assert bytes(run.implementation.source_file.content) == SOURCE
    assert not schema_errors([run.to_entry()])
    publish_file("eval", path, kernels, dtype="bf16", problems="unknown")
    assert plan_for(evaluated(19)) is None


def test_the_same_undated_file_is_published_once_and_a_new_figure_supersedes(tmp_path):
    answers = [f"--set={key}={value}" for key, value in ANSWERS.items()]
    for runtime, expected in ((1.0, (2, 0, 0, 0)), (1.0, (0, 2, 0, 0)), (0.9, (1, 1, 1, 0))):
        path = write_evaluation(tmp_path, {19: correct(runtime), 22: failed()})
        assert counts(imported("kernelbench-eval", path, *answers)) == expected


def test_the_kernelbench_source_takes_a_timing_file_of_ones_own(tmp_path):
    path = write_timings(tmp_path, {"19_ReLU.py": 2.0, "22_Tanh.py": None})
    assert counts(imported("kernelbench", path, "--set=machine=Desk", "--set=dtype=bf16")) == (1, 0, 0, 1)
    assert Import.objects.get().source == "kernelbench-timing"
    in_tree = str(FakeTree(tmp_path / "tree").problems({"level1/19_ReLU.py": 2.0}))
    assert resolve_options("kernelbench", in_tree).source == "kernelbench"
    assert resolve_options("kernelbench", in_tree, settings={"machine": "Desk"}).source == "kernelbench-timing"
