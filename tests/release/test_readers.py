"""Every file reads as it did in each release. `readings.py` says how to find what lies behind a changed hash."""

import pytest

from tests.release import readings
from tests.release.misread import MISREAD, MISREAD_INPUTS, READ_MORE_FULLY, READ_MORE_FULLY_INPUTS
from tests.release.pinned import RELEASES
from tests.support.needs import clone, shared

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def changed_samples(released, found, may_differ):
    def compared(summaries, name):
        summary = summaries.get(name)
        if name not in may_differ or not isinstance(summary, dict):
            return summary
        return {part: value for part, value in summary.items() if part not in may_differ[name]}

    return {name for name in released if compared(found, name) != compared(released, name)}


def test_the_invented_inputs_read_as_released_on_known_and_unknown_gpus(release, tmp_path):
    found = readings.of_inputs(release.unpack_inputs(tmp_path), tmp_path)
    released = release.json("readings.json")["inputs"]
    assert found.keys() == released.keys()
    changed = changed_samples(released, found, READ_MORE_FULLY_INPUTS.get(release.name, {}))
    assert changed == MISREAD_INPUTS.get(release.name, set())


@pytest.mark.parametrize("reader", sorted({reader for reader, _, _ in readings.SHARED_SAMPLES}))
def test_the_shared_samples_read_as_released_unless_they_were_misread(release, reader):
    released = release.json("readings.json")["shared"].get(reader, {})
    found = readings.of_shared_samples(reader, shared("data"))
    changed = changed_samples(released, found, READ_MORE_FULLY.get(release.name, {}))
    assert changed == set(MISREAD.get(release.name, {}).get(reader, {}))


@pytest.mark.parametrize("reader", readings.CLONES)
def test_a_real_clone_reads_as_released(release, reader):
    variable, commit = readings.CLONES[reader]
    found = readings.summary(reader, clone(variable), {}, ref=commit)
    assert found == release.json("readings.json")["clones"][reader]
