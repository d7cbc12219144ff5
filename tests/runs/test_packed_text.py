import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import FieldError
from hypothesis import given
from hypothesis import strategies as st

from runs.models import Run
from runs.models.packed_text import DICTIONARY, pack, unpack

METADATA = '{"labels":{"axis_order":"m n k","swept_axis":"m"},"name":"gemm-m64-n12288-k2048","title":"GEMM"}'


def test_the_dictionary_never_changes_and_what_was_stored_with_it_still_opens():
    assert hashlib.sha256(DICTIONARY).hexdigest() == "c233bf4099e140efdb24cb7a621f801eb963456f9ab98d7aac218085d7c04c32"
    assert (
        unpack(bytes.fromhex("012060050100a836342d6e31323238382d6b3230343847454d4d227d02000c67a3fa2209ae01"))
        == METADATA
    )


def test_a_usual_value_takes_less_than_half_its_room():
    assert len(pack(METADATA)) < len(METADATA) / 2


@given(st.text())
def test_any_text_comes_back_exactly(text):
    assert unpack(pack(text)) == text


@given(st.binary(max_size=40), st.integers(0, 30))
def test_a_damaged_value_reads_as_other_text_and_never_raises(noise, kept):
    assert isinstance(unpack(pack(METADATA)[:kept] + noise), str)


@pytest.mark.parametrize("size", [2**50, 2**63, 2**64 - 3])
def test_a_value_that_claims_an_absurd_size_keeps_its_bytes(size):
    damaged = b"\x01\xe0" + size.to_bytes(8, "little") + b"\x01\x00\x00"
    assert unpack(damaged).encode("latin-1") == damaged


def test_threads_pack_at_the_same_time():
    texts = [METADATA.replace("64", str(number)) * 20 for number in range(400)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: unpack(pack(text)), texts)) == texts


@pytest.mark.parametrize("lookup", ["spec", "spec__contains"])
def test_a_query_that_looks_inside_is_refused(lookup):
    with pytest.raises(FieldError):
        Run.objects.filter(**{lookup: "{}"})
