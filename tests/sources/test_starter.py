import re

import pytest

from runs.catalog.verify import find_differences
from runs.models import Run, Source
from runs.pages.search import EXAMPLES
from runs.search.answers import search
from sources.imports.empty_catalog import STARTER, load_starter
from sources.imports.options import resolve_options
from sources.kit.reader import no_progress
from sources.upstream_names import source_of
from tests.support.needs import PROJECT, clone, shared
from tests.support.search_queries import expected_answers, wrong_answers
from tests.support.web import words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


def entries_of(reader, location, ref=None):
    return resolve_options(reader, str(location), ref).read(no_progress).results


def test_every_example_has_an_exact_answer_with_rivals():
    load_starter()
    in_the_readme = re.findall(r"^\| `(.+?)` \|", (PROJECT / "README.md").read_text(), re.MULTILINE)
    assert in_the_readme
    for text in [*EXAMPLES, *in_the_readme]:
        answer = search(text)
        assert answer.is_exact, text
        assert answer.hits[0].runs[0].group.ranked_count > 1, text
    assert len(expected_answers("starter")) > 40
    assert wrong_answers(expected_answers("starter")) == {}


def test_it_is_small_and_sound_and_credits_each_source(client):
    load_starter()
    assert sum(path.stat().st_size for path in STARTER.parent.rglob("*") if path.is_file()) < 1_000_000
    assert list(find_differences()) == []
    contested = set(Run.objects.filter(rank=2).values_list("source", flat=True))
    assert contested == {"kernelbench", "liger", "aiconfigurator", "gpumode-kernelbot"}
    home, notice = words(client.get("/")), STARTER.with_name("README.md").read_text()
    for source in Source.objects.all():
        assert source.credit in home
        assert source.url in notice
    assert "AI training" in home


@pytest.mark.parametrize(
    ("reader", "variable"),
    [
        ("kernelbench", "KERNELBENCH_CHECKOUT"),
        ("liger", "LIGER_CHECKOUT"),
        ("aiconfigurator", "AICONFIGURATOR_CHECKOUT"),
        ("kernelindex", "KERNELINDEX_CHECKOUT"),
    ],
)
def test_its_runs_are_those_of_a_full_import_word_for_word(reader, variable):
    def said(entry):
        manifests = (entry.run, entry.operation, entry.workload, entry.implementation, entry.protocol)
        return [each and each.to_json() for each in (*manifests, entry.environment, entry.project, entry.source)]

    checkout = clone(variable)
    ref = re.search(rf"import_source {reader} --ref (\w+)", (PROJECT / "scripts/make-starter").read_text())[1]
    sample = [entry for entry in entries_of("manifests", STARTER) if entry.source.slug == source_of(reader)]
    expected = {entry.run.digest: said(entry) for entry in sample}
    full = (result for result in entries_of(reader, checkout, ref) if hasattr(result, "run"))
    assert {entry.run.digest: said(entry) for entry in full if entry.run.digest in expected} == expected != {}


def test_its_aiconfigurator_runs_have_the_digests_that_the_reference_tables_give():
    sample = {entry.run.external_id: entry.run.digest for entry in entries_of("manifests", STARTER)}
    results = entries_of("aiconfigurator", shared("data/aiconfigurator"))
    runs = [result.run for result in results if hasattr(result, "run") and result.run.external_id in sample]
    assert len(runs) >= 15
    assert [run.digest for run in runs] == [sample[run.external_id] for run in runs]
