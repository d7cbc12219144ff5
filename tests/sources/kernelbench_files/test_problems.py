"""A number alone names no problem: upstream has replaced some, and resized or edited the others."""

import subprocess

import pytest

from runs.models import Run
from sources.readers.kernelbench.own_files import problems
from tests.sources.kernelbench_files.files import correct, results_of, write_evaluation, write_timings
from tests.sources.kernelbench_files.test_publishing import publish_file
from tests.support.needs import clone
from tests.support.web import words

CONVOLUTION = "50_conv_standard_2D__square_input__square_kernel.py"
PRODUCT = "50_Product_reduction_over_a_dimension.py"


@pytest.fixture
def timed(tmp_path):
    return lambda *names, **answers: results_of("timing", write_timings(tmp_path, dict.fromkeys(names, 2.0)), **answers)


@pytest.fixture
def evaluated(tmp_path):
    return lambda number, **answers: results_of("eval", write_evaluation(tmp_path, {number: correct()}), **answers)


def are_apart(one, other):
    return one.comparison_key != other.comparison_key and one.run.external_id != other.run.external_id


@pytest.mark.any_database
def test_another_problem_under_a_number_neither_leads_nor_supersedes_todays(db, client, tmp_path):
    publish_file("timing", write_timings(tmp_path, {CONVOLUTION: 2.5}))
    publish_file("timing", write_timings(tmp_path, {"50_Row_products.py": 0.05}))
    product, convolution = Run.objects.listed().order_by("latency_ns")
    assert (product.rank, convolution.rank) == (1, 1)
    assert (product.operation.reference, convolution.operation.reference) == ("", "level1/50")
    assert product.operation.title.startswith("Row products")
    assert "another problem under this number" in words(client.get(product.get_absolute_url()))


@pytest.mark.parametrize(("one", "other"), [("33_BatchNorm.py", "33_Sort.py"), ("33_Сумма.py", "33_Сортировка.py")])
def test_other_names_are_apart_without_a_catalog(timed, one, other):
    assert are_apart(*timed(one), *timed(other))


@pytest.mark.parametrize("name", ["36_RMSNorm_.py", "36_RMSNorm.py", "036_rms-norm.py"])
def test_a_respelled_name_joins_its_problem(timed, evaluated, name):
    assert timed(name)[0].comparison_key == evaluated(36)[0].comparison_key


def test_a_typo_that_upstream_mended_is_a_respelling():
    assert not problems.is_another_problem(3, 35, "LTSM", None)


@pytest.mark.any_database
@pytest.mark.parametrize(("observed", "is_catalogs"), [("2026-02-01", True), ("2025-02-01", False)])
def test_the_catalogs_revision_is_taken_unless_the_date_rules_it_out(catalog, tmp_path, observed, is_catalogs):
    publish_file("timing", write_timings(tmp_path, {"19_relu.py": 3.0}), problems="catalog", observed=observed)
    run = Run.objects.get(source="kernelbench-timing")
    assert (run.operation.title, bool(run.group.workload.revision.reference_file_id)) == ("ReLU", is_catalogs)


@pytest.mark.parametrize(
    ("name", "earlier", "later", "is_one_revision"),
    [
        ("19_ReLU.py", "2025-02-01", "2026-02-01", False),
        ("19_ReLU.py", "2025-02-01", "", False),
        ("19_ReLU.py", "2024-12-01", "2025-07-01", True),
        ("19_ReLU.py", "2025-08-01", "", True),
        ("12_Matmul_with_diagonal_matrices_.py", "2025-12-01", "2026-02-01", False),
    ],
)
def test_runs_rank_together_unless_the_problem_changed_between_their_dates(
    timed, name, earlier, later, is_one_revision
):
    [one], [other] = timed(name, observed=earlier), timed(name, observed=later)
    assert (one.comparison_key == other.comparison_key) == is_one_revision
    assert (one.run.external_id == other.run.external_id) == is_one_revision


def test_level_4_was_not_resized(evaluated):
    assert evaluated(1, level="4", observed="2025-02-01")[0].comparison_key == evaluated(1, level="4")[0].comparison_key


def test_a_former_name_dates_its_whole_file_and_an_evaluation_of_that_version_joins_it(timed, evaluated):
    for number, old in zip((19, 50), timed("19_ReLU.py", PRODUCT), strict=True):
        assert are_apart(old, *evaluated(number))
        assert old.comparison_key == evaluated(number, problems="v0")[0].comparison_key
        assert old.comparison_key == evaluated(number, observed="2025-02-01")[0].comparison_key


def test_the_shipped_names_are_those_of_a_real_clone():
    def titles(commit):
        command = ["git", "-C", clone("KERNELBENCH_CHECKOUT"), "ls-tree", "-r", "--name-only", commit, "KernelBench"]
        paths = [path.split("/") for path in subprocess.check_output(command, text=True).splitlines()]
        found = [problems.problem_named(*path[1:]) for path in paths if path[1].startswith("level")]
        return {(problem.level, problem.number): problem.title for problem in found}

    assert titles("423217d") == problems._titles()
    former = {key: title for key, title in titles("88df56b^").items() if problems.is_another_problem(*key, title, None)}
    assert former == problems.FORMER_TITLES
