import json

import pytest

from tests.support.entries import documents_of, make_entry
from tests.support.own_files import read
from tests.support.reruns import make_result

IN_UTC = "2026-03-05T08:38:15.000Z"


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-05T08:38:15+00:00",
        "2026-03-05T10:38:15.000+02:00",
        "2026-03-04T23:08:15-0930",
        "2026-03-05 09:38:15.000400+01",
        "2026-03-05t08:38:15z",
    ],
)
def test_a_manifests_instant_with_an_offset_is_the_same_run_as_in_utc(tmp_path, written):
    entry = make_entry(observed=IN_UTC)
    (path := tmp_path / "manifests.json").write_text(json.dumps(documents_of(entry)).replace(IN_UTC, written))
    [found], _ = read("manifests", path)
    assert (found.run.spec.observed_at, found.run.digest, found.run.id) == (IN_UTC, entry.run.digest, entry.run.id)


def test_an_instant_in_utc_keeps_its_spelling_and_so_its_digest():
    assert make_entry(observed="2026-03-05T08:38Z").run.spec.observed_at == "2026-03-05T08:38Z"


def test_a_runners_result_may_have_an_offset_too(tmp_path):
    (path := tmp_path / "result.json").write_text(
        json.dumps(make_result() | {"measuredAt": "2026-03-05T03:38:15-05:00"})
    )
    [found], _ = read("runner-result", path)
    assert found.run.spec.observed_at == IN_UTC
