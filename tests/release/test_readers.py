"""Every file reads as it did in each release. `readings.py` says how to find what lies behind a changed hash."""

import pytest

from tests.release import readings
from tests.release.additions import without_additions_since
from tests.release.misread import MISREAD, MISREAD_INPUTS
from tests.release.pinned import RELEASES
from tests.support.needs import clone, shared

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def test_the_invented_inputs_read_as_released_on_known_and_unknown_gpus(release, tmp_path):
    found = readings.of_inputs(release.unpack_inputs(tmp_path), tmp_path, without_additions_since(release))
    released = release.json("readings.json")["inputs"]
    assert found.keys() == released.keys()
    assert {name for name in released if found[name] != released[name]} == MISREAD_INPUTS.get(release.name, set())


@pytest.mark.parametrize("reader", sorted({reader for reader, _, _ in readings.SHARED_SAMPLES}))
def test_the_shared_samples_read_as_released_unless_they_were_misread(release, reader):
    released = release.json("readings.json")["shared"].get(reader, {})
    found = readings.of_shared_samples(reader, shared("data"), without_additions_since(release))
    changed = {sample for sample in released if found.get(sample) != released[sample]}
    assert changed == set(MISREAD.get(release.name, {}).get(reader, {}))


@pytest.mark.parametrize("reader", readings.CLONES)
def test_a_real_clone_reads_as_released(release, reader):
    variable, commit = readings.CLONES[reader]
    found = readings.summary(reader, clone(variable), {}, ref=commit)
    assert found == release.json("readings.json")["clones"][reader]
