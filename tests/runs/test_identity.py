import hashlib
import json
from datetime import UTC, datetime

import pytest
import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from kernelindex.lib import large_set
from runs.manifests.base import Metadata
from runs.manifests.fields import to_nanoseconds
from runs.manifests.identity import canonical_json, digest_of_json, make_name, make_slug, run_id
from runs.manifests.intake import parse_json
from runs.manifests.parse import KINDS, ManifestError, parse_manifest
from runs.manifests.run import SourceNative
from tests.support.entries import documents_of, make_entry
from tests.support.needs import shared

digests = st.binary(max_size=8).map(lambda seed: "sha256:" + hashlib.sha256(seed).hexdigest())
instants = st.datetimes(datetime(1970, 1, 1, tzinfo=UTC).replace(tzinfo=None), timezones=st.just(UTC))


any_text = st.text(st.characters(), max_size=6) | st.text(st.characters(max_codepoint=0x80), max_size=6)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.floats(1e-5, 1e3) | any_text


@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(any_text, inner), max_leaves=4))
@example([1e-4, 0.5, 2**52 - 0.5, 2**53 - 1, "".join(map(chr, range(0x80))), "µs", {"b": True, "B": None}])
@example({"\U00010000": 1, "\uffff": 2})
@example([sign * digits * 10.0**power for sign in (1, -1) for digits in (1, 1.25) for power in range(-9, 24)])
@example({1: 2})
@example({"\ud800": ()})
@example(9.9e-5)
@example(1.0)
@example(-0.0)
@example(2**53)
@example("\ud800")
def test_canonical_json_agrees_with_another_implementation_of_rfc_8785(value):
    try:
        expected = rfc8785.dumps(value).decode()
    except ValueError:
        with pytest.raises(ValueError):
            canonical_json(value)
    else:
        assert canonical_json(value) == expected


def shuffled(value, random):
    if isinstance(value, dict):
        return {key: shuffled(value[key], random) for key in random.sample(sorted(value), len(value))}
    return [shuffled(item, random) for item in value] if isinstance(value, list) else value


def schemas():
    found = (json.loads(path.read_text()) for path in shared("data/kernelindex-v1alpha1/schemas").iterdir())
    return {schema["title"]: schema for schema in found}


def field_paths(schema, definitions, path=""):
    """Every field that a JSON Schema allows, and whether it is required."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rsplit("/", 1)[1]]
    inner = [*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")]
    for child in [*inner, *schema.get("patternProperties", {}).values()]:
        if isinstance(child, dict):
            yield from field_paths(child, definitions, path)
    for name, child in schema.get("properties", {}).items():
        yield f"{path}.{name}", not path or name in schema.get("required", ())
        yield from field_paths(child, definitions, f"{path}.{name}")


@pytest.mark.parametrize("kind", KINDS)
def test_our_models_have_the_fields_of_the_published_schemas(kind):
    ours = KINDS[kind].model_json_schema()
    assert set(field_paths(ours, ours["$defs"])) == set(field_paths(schemas()[kind], {}))


def test_what_we_write_validates_against_the_published_schemas():
    for document in documents_of(make_entry(samples=b"1", timing={"confidence95": [1, 2_000_000]})):
        assert list(Draft202012Validator(schemas()[document["kind"]]).iter_errors(document)) == []


@given(st.randoms(), st.text("abc ", max_size=9))
def test_a_digest_ignores_key_order_and_metadata(random, title):
    run = make_entry().run
    document = shuffled(run.to_json(), random) | {"metadata": {"name": "other", "title": title}}
    assert parse_manifest(document).digest == run.digest


@given(st.integers(1, 10**12), st.integers(1, 10**12))
def test_a_digest_follows_the_figure_and_a_comparison_key_does_not(one, other):
    first, second = make_entry(one), make_entry(other, "Kernel")
    assert (first.run.digest == second.run.digest) == (one == other)
    assert first.comparison_key == second.comparison_key


@pytest.mark.parametrize("change", [{"size": 65}, {"gpu": "T4"}, {"harness": "Other"}, {"operation": "Halving"}])
def test_any_other_workload_machine_or_protocol_is_another_group(change):
    assert make_entry(**change).comparison_key != make_entry().comparison_key


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_keeps_its_digest_through_its_stored_text(number):
    assert digest_of_json(parse_json(canonical_json([number]))) == digest_of_json([number])


@given(instants, instants, digests, digests)
def test_ids_are_version_7_and_sort_by_observation(one, other, digest, other_digest):
    first, second = run_id(one, digest), run_id(other, other_digest)
    assert first.version == 7
    if (other - one).total_seconds() >= 0.001:
        assert first < second


def test_a_copy_does_not_inherit_a_cached_digest():
    run = make_entry().run
    before = run.digest
    assert run.model_copy(update={"spec": make_entry(5).run.spec}).digest != before


def test_a_changed_copy_forgets_the_text_of_its_original():
    about = Metadata(name="one")
    assert (about.text, about.model_copy(update={"name": "two"}).text) == ('{"name":"one"}', '{"name":"two"}')


def test_the_undated_digest_leaves_out_the_date_and_no_text_that_looks_like_it():
    run = make_entry().run
    lookalike = f'"spec":{{"observedAt":"{run.spec.observed_at}"}}'
    spec = run.spec.model_copy(update={"source_native": SourceNative(source="some", benchmark=lookalike)})
    assert run.model_copy(update={"spec": spec}).undated_digest == digest_of_json(spec.to_json() | {"observedAt": None})


@given(st.text(), digests)
def test_any_text_gives_a_valid_name_and_slug(text, digest):
    assert len(Metadata(name=make_name(text)).name) <= 100
    assert len(make_slug(text, digest)) <= 100


def test_a_duration_with_a_unit_has_the_digest_of_its_nanoseconds():
    run = make_entry(1_600_000).run
    document = run.to_json()
    document["spec"]["timing"]["latencyNs"]["mean"] = "1.6 ms"
    assert parse_manifest(document).digest == run.digest
    assert to_nanoseconds(0.0000285, "ms") == 29


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("status", "fine", "spec.status"),
        ("observedAt", "2026-02-30T00:00:00Z", "spec.observedAt"),
        ("observedAt", "2026-02-03T00:00:00", "instant with its zone"),
        ("observedAt", "1970-01-01T00:30:00+01:00", "before 1970"),
        ("observedAt", "9999-12-31T23:30:00-01:00", "after 9999"),
        ("rank", 1, "spec.rank: Extra inputs"),
        ("observed_at", "2026-02-03T00:00:00Z", "spec.observed_at: Extra inputs"),
        ("timing", {"primaryStatistic": "mean", "latencyNs": {"mean": True}}, "latencyNs.mean"),
        ("timing", {"primaryStatistic": "mean", "latencyNs": {"mean": 5, "minimum": 6}}, "below the minimum"),
    ],
)
def test_an_invalid_manifest_is_refused_with_field_and_cause(field, value, cause):
    document = make_entry().run.to_json()
    document["spec"][field] = value
    with pytest.raises(ManifestError, match=cause):
        parse_manifest(document)


def test_canonical_json_spells_numbers_and_orders_keys_as_rfc_8785_does():
    value = {"\uffff": [-0.0, 100.0, 1e-5, 1e21, 2.0**53, "\x7f\x1f"], "\U0001f600": 1}
    assert canonical_json(value) == '{"\U0001f600":1,"\uffff":[0,100,0.00001,1e+21,9007199254740992,"\x7f\\u001f"]}'


def test_a_large_set_holds_the_same_on_disk(monkeypatch):
    monkeypatch.setattr(large_set, "_IN_MEMORY", 3)
    items = large_set.LargeSet()
    for letters in ("abcd", "bcde", "af"):
        items.update(letters)
    assert ("a" in items, "f" in items, "z" in items, len(items), sorted(items)) == (
        True,
        True,
        False,
        6,
        list("abcdef"),
    )
