import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.manifests.identity import digest_of_json
from runs.manifests.intake import IntakeError, decode_text, parse_json

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1, "a": 2}', "'a' appears twice"),
        ('{"a": [NaN]}', "a.0: nan is not a finite"),
        ('{"a": 1e999}', "a: inf is not a finite"),
        ("9" * 5000, "not a finite"),
        ('{"a": "\\u0000"}', "U\\+0000"),
        ('{"\\ud800": 1}', "U\\+D800"),
        ("[" * 40 + "]" * 40, "nested"),
        ("[" * 100_000, "nested"),
        ('{\n"a": [1,', "line 2.*truncated"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_cannot_be_stored_or_hashed_is_refused(text, cause):
    with pytest.raises(IntakeError, match=cause):
        parse_json(text)


@given(values)
def test_whatever_passes_has_a_digest(value):
    with suppress(IntakeError):
        assert digest_of_json(parse_json(json.dumps(value))).startswith("sha256:")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    assert decode_text('{"unit": "µs"}'.encode(encoding)) == '{"unit": "µs"}'


def test_zeros_in_front_do_not_cost_the_rest_of_a_file():
    assert decode_text(b"\0\0\0\0\n{}") == "\0\0\0\0\n{}"
