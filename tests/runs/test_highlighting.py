import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from runs.catalog.lifecycle import append_event
from runs.manifests.identity import digest_of_bytes
from runs.models import Artifact, Run
from runs.pages import highlighting
from runs.pages.highlighting import MAX_CHARACTERS, listing_of
from tests.support.entries import publish_run
from tests.support.web import page


def listing(text, language):
    return listing_of(Artifact(digest=digest_of_bytes(text.encode()), content=text.encode()), language)


def shown(text, language):
    return BeautifulSoup(f"<pre>{listing(text, language).html}</pre>", "html.parser").pre


def colours(text, language):
    return [(span["class"][0], span.text) for span in shown(text, language).select("span")]


def test_only_comments_keywords_strings_numbers_and_definitions_are_marked():
    assert colours("def f(x): return g(x, 'a', 2)  # why", "triton") == [
        ("k", "def"), ("nf", "f"), ("k", "return"), ("s", "'a'"), ("m", "2"), ("c", "# why"),
    ]  # fmt: skip
    assert colours("__global__ f() { g(1); } } /* why */", "cuda") == [
        ("k", "__global__"),
        ("m", "1"),
        ("c", "/* why */"),
    ]
    assert colours("def f(): return 2", "fortran") == []


@pytest.mark.parametrize("language", ["python", "cuda", "fortran"])
@given(st.lists(st.sampled_from([*"\"'#\\/*{}()<>&\n\t 1é", "def ", "<b>", "&lt;", '"""', "#if 0\n"])).map("".join))
def test_any_text_is_shown_as_it_was_written(language, text):
    assert shown(text, language).text.rstrip("\n") == text.rstrip("\n")


def test_a_long_file_is_cut_at_a_line():
    assert not listing("x" * MAX_CHARACTERS, "text").is_cut
    assert listing("123456\n" * MAX_CHARACTERS, "text").is_cut
    assert shown("123456\n" * MAX_CHARACTERS, "text").text == "123456\n" * (MAX_CHARACTERS // 7)


def test_what_is_left_when_time_runs_out_is_shown_without_colour(monkeypatch):
    clock = iter([0, 0, 0, 60])
    monkeypatch.setattr(highlighting.time, "thread_time", lambda: next(clock))
    text = "late = 1\n" * 100
    assert 0 < len(colours(text, "python")) < 10
    assert shown(text, "python").text == text


def test_a_file_with_a_very_long_line_has_no_colour():
    assert colours("match" + " " * 990 + "1", "python") == [("k", "match"), ("m", "1")]
    assert colours("match" + " " * 999 + "1", "python") == []


def test_a_text_that_is_hard_on_the_search_for_c_functions_is_shown():
    text = "a b" + "()\n" * 3000 + " \n" * 7000
    assert shown(text, "cpp").text == text


def test_a_file_is_highlighted_once(monkeypatch):
    first = listing("once = 1", "python")
    monkeypatch.delattr(highlighting, "_tokens")
    assert listing("once = 1", "python") == first


def test_source_that_is_withheld_after_it_was_shown_does_not_come_from_the_cache(db, client):
    run = publish_run(code=b"leaked = 1\n")
    pages = [run.get_absolute_url(), run.implementation.get_absolute_url()]
    assert all(page(client.get(path)).find(string=re.compile("leaked")) for path in pages)
    append_event(Run, [run.id], "withheld", "A secret")
    assert not any("leaked" in client.get(path).text for path in pages)
