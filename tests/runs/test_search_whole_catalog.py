"""Every search of search_queries.txt, over what a new site imports. This takes a few minutes."""

import pytest

from sources.imports.importing import import_source
from tests.support.needs import clone, shared
from tests.support.search_queries import expected_answers, wrong_answers

CLONES = {
    "kernelbench": "KERNELBENCH_CHECKOUT",
    "liger": "LIGER_CHECKOUT",
    "kernelindex": "KERNELINDEX_CHECKOUT",
    "aiconfigurator": "AICONFIGURATOR_CHECKOUT",
}


@pytest.mark.django_db
def test_every_search_gets_the_expected_answer():
    locations = {source: clone(variable) for source, variable in CLONES.items()}
    for source, location in (locations | {"flashinfer": shared("data/flashinfer")}).items():
        import_source(source, str(location))
    assert len(expected_answers()) >= 100
    assert wrong_answers(expected_answers()) == {}
