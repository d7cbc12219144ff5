"""The parts of `reproduce` that need neither a real site nor PyTorch."""

import hashlib

import pytest

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.reproduce.addresses import RunAddress, run_address
from kernelindex_runner.reproduce.answers import am_i_faster

ID = "019b7ca3-1c88-8abc-9def-0123456789ab"
DIGEST = "sha256:" + hashlib.sha256(b"text").hexdigest()
SITE = "https://kernels.example.org"


@pytest.mark.parametrize(
    ("pasted", "site", "reference"),
    [
        (f"{SITE}/runs/{ID}", SITE, ID),
        (f" <{SITE}/runs/{ID.upper()}/?utm=runs/1#note-4>.\n", SITE, ID),
        (f"{SITE}/runs/{DIGEST}", SITE, DIGEST),
        (f"{SITE}/runs/{DIGEST.replace(':', '%3A')}/manifest.json", SITE, DIGEST),
        (f"{SITE}/runs/0123456789ab…", SITE, "0123456789ab"),
        (f"{SITE}/api/v1/runs/{ID}/reproduction", SITE, ID),
        (f"{SITE}/team/runs/index/api/v1/runs/{ID}", f"{SITE}/team/runs/index", ID),
        (f"HTTPS://Kernels.Example.org:443//runs/{ID}", SITE, ID),
        (f"kernels.example.org/runs/{ID}", SITE, ID),
        (f"localhost:8000/runs/{ID}", "http://localhost:8000", ID),
        (f"http://[::1]:8000/runs/{ID}", "http://[::1]:8000", ID),
        (ID, "https://home.example.org", ID),
    ],
)
def test_any_address_of_a_run_names_it(pasted, site, reference):
    assert run_address(pasted, "https://home.example.org/api/v1/") == RunAddress(site, reference)


@pytest.mark.parametrize(
    ("pasted", "why"),
    [
        (ID, "names no site"),
        (f"{SITE}/operations/softmax", "not the address of a run"),
        (f"{SITE}/runs/0123456789a", "not the address of a run"),
        (f"file:///runs/{ID}", "no web address"),
        (f"/runs/{ID}", "no web address"),
        (f"{SITE}:port/runs/{ID}", "no web address"),
        (f"https://ada:secret@kernels.example.org/runs/{ID}", "holds a user name"),
    ],
)
def test_what_names_no_run_is_refused(pasted, why):
    with pytest.raises(RunnerError, match=why):
        run_address(pasted)


def result(samples, status="passed"):
    return {"status": status, "samplesNs": list(samples), "device": {"name": "a GPU"}}


@pytest.mark.parametrize(
    ("mine", "answer"),
    [
        (range(495, 505), "Yes: your kernel is 2.00× faster"),
        (range(1995, 2005), "No: your kernel is 2.00× slower"),
        ([985] * 10, "Too close to call"),
        ([600] * 6 + [1100] * 4, "Too close to call"),
        ([500] * 7, "Too few samples"),
        ([0] * 10, "Yes: your kernel is faster"),
    ],
)
def test_a_kernel_is_faster_only_beyond_the_noise(mine, answer):
    assert am_i_faster(result(range(995, 1005)), result(mine)).startswith(answer)


def test_the_answer_says_when_the_two_did_not_take_turns():
    theirs, mine = result([1000] * 10), result([500] * 10)
    assert "drift" in am_i_faster(theirs, mine)
    assert "drift" not in am_i_faster(theirs, mine | {"referenceInterleaved": True})


@pytest.mark.parametrize("status", ["incorrect_numerical", "suspected_reward_hack", "incomplete_evidence"])
def test_no_time_is_compared_unless_both_passed(status):
    good, bad = result([1000] * 10), result([123] * 10, status)
    for answer in (am_i_faster(good, bad), am_i_faster(bad, good)):
        assert answer.startswith("No answer") and not any(map(str.isdigit, answer))
