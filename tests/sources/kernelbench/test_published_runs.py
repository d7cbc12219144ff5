"""All that the reference data can confirm without a clone."""

import json

import pytest

from runs.manifests.operation import SLUG_LABEL
from sources.readers.kernelbench.entries import operation_of, workload_of
from sources.readers.kernelbench.timings import entry_text, parse_timings, problem_named, timing_file_at
from sources.readers.kernelbench.upstream import is_published
from tests.sources.kernelbench.checks import schema_errors
from tests.support.kernelbench import expected_problems, expected_runs, published_entries, published_problem
from tests.support.needs import shared


def test_the_974_known_digests_and_comparison_keys_are_reproduced():
    found = {entry.run.external_id: (entry.run.digest, entry.comparison_key) for entry in published_entries()}
    known = {
        external_id: (run["run_digest"], run["comparison_key"])
        for external_id, run in expected_runs().items()
        if run["run_digest"]
    }
    assert len(known) == 974
    assert found == known


def test_every_problem_has_its_published_title_family_and_digests():
    for place, expected in expected_problems().items():
        assert problem_named(*place).title == expected["title"]
        if published := expected["published"]:
            timed = published_problem(expected)
            assert timed.problem.family == published["family"], place
            assert operation_of(timed).digest == published["operation_digest"], place
            assert workload_of(timed).digest == published["workload_digest"], place


def test_250_problems_have_250_slugs():
    slugs = {problem_named(*place).slug for place in expected_problems()}
    assert len(slugs) == 250
    assert all(len(slug) <= 100 and not slug.endswith("-") for slug in slugs)


def test_an_operation_is_labelled_with_its_level_number_and_slug():
    entry = next(entry for entry in published_entries() if "level1/71_" in entry.run.external_id)
    assert entry.operation.metadata.labels == {
        "level": "1",
        "problem": "71",
        SLUG_LABEL: "kernelbench-l1-71-conv-transposed-2d-asymmetric-input-square-kernel",
    }


@pytest.mark.parametrize("page", ["lambda-l2-38", "lambda-l2-69", "modal-l1-60", "modal-l1-71", "modal-l2-19"])
def test_manifests_are_those_of_the_reference_pages_with_names_and_titles(page):
    text = shared(f"run-pages/{page}.txt").read_text()
    shown, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
    external_id = shown["run"]["spec"]["sourceNative"]["externalId"]
    entry = next(entry for entry in published_entries() if entry.run.external_id == external_id)
    assert {part: getattr(entry, part).to_json() for part in shown} == shown


def test_manifests_conform_to_the_json_schemas():
    assert schema_errors(published_entries()[::7]) == []


def test_all_1000_reference_entries_are_known_to_be_in_the_published_commit():
    known = []
    for path in shared("data/kernelbench/timing").glob("*/*.json"):
        file = timing_file_at(f"results/timing/{path.parent.name}/{path.name}")
        entries = parse_timings(path.read_bytes(), path.name)
        known += [is_published(file.external_id(at), entry_text(entry)) for at, entry in entries.items()]
    assert known == [True] * 1000
