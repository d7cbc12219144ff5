"""Items that another process makes arrive whole, or with an error."""

import os
import signal
from functools import partial

import pytest

from kernelindex.lib.second_process import in_second_process


def test_the_items_come_in_order():
    assert list(in_second_process(partial(range, 600))) == list(range(600))


def test_an_error_there_is_raised_here_with_its_cause():
    with pytest.raises(ChildProcessError, match="ValueError: invalid literal") as raised:
        list(in_second_process(partial(map, int, ["1", "two"])))
    assert "Traceback" in raised.value.__notes__[0]


def test_a_process_that_dies_does_not_pass_for_one_that_has_finished():
    process_ids = in_second_process(partial(iter, os.getpid, None))
    os.kill(next(process_ids), signal.SIGKILL)
    with pytest.raises(ChildProcessError, match="died"):
        list(process_ids)


def test_closing_ends_the_process():
    process_ids = in_second_process(partial(iter, os.getpid, None))
    process_id = next(process_ids)
    process_ids.close()
    with pytest.raises(ProcessLookupError):
        os.kill(process_id, 0)


def test_what_it_prints_is_not_taken_for_an_item():
    assert list(in_second_process(partial(map, print, ["noise"]))) == [None]
