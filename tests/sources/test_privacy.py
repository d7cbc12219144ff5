import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources.kit.privacy import MAX_LOG_CHARACTERS, names_a_home, scrub, without_homes


@pytest.mark.parametrize(
    ("log", "published"),
    [
        ('File "/home/kim/x.py", line 3', 'File "~/x.py", line 3'),
        ("-I/mnt/nfs/home/kim/include /root/.cache/a.cu", "-I~/include ~/.cache/a.cu"),
        (r"C:\Users\Kim Lee\a.cu(3): error", r"~\a.cu(3): error"),
        ("/Users/kim/a and /tmp/build_kim/b", "~/a and /tmp/build_<user>/b"),
        ("/data1/kim/env /tmp/torchinductor_lee/c.py", "/data1/<user>/env /tmp/torchinductor_<user>/c.py"),
        ("kim@gpu-07:~$ run\ngpu-07 is busy", "<user>@<host>:~$ run\n<host> is busy"),
        ("node3:41:41 [0] NCCL INFO using 10.1.2.3", "<host>:41:41 [0] NCCL INFO using <host>"),
        ("hostname: dgx2, via a.b.internal", "hostname: <host>, via <host>"),
        ("\x1b[31merror\x1b[0m\r\n", "error\n"),
    ],
)
def test_accounts_and_machines_are_taken_out(log, published):
    assert scrub(log) == published


@pytest.mark.parametrize(
    "log",
    [
        "@triton.jit\nC = A@B.T\nacc = a@b",
        "kernel.cu:12:5: error: expected ';'",
        "/usr/local/cuda-12.8/bin/nvcc cudnn==10.3.0.1",
        "node = graph.next()\nhost = x.cpu()",
    ],
)
def test_code_and_compiler_output_are_kept(log):
    assert scrub(log) == log


@given(name=st.from_regex(r"zq[a-z0-9_]{1,12}", fullmatch=True), before=st.text(max_size=9), after=st.text(max_size=9))
def test_no_home_directory_survives(name, before, after):
    assert name not in scrub(f"{before} /home/{name}/{after}")


@pytest.mark.parametrize("filler", ["a", "a.", "/a", "a@", "a-"])
def test_a_huge_log_keeps_both_ends_and_takes_little_time(filler):
    started = time.process_time()
    published = scrub("first\n" + (filler * 20_000 + "\n") * 20 + "last")

    assert published.startswith("first\n") and published.endswith("\nlast")
    assert len(published) < MAX_LOG_CHARACTERS + 100
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("text", "published"),
    [
        ("-I/home/alice/include # alice@gpu7.lan", "-I~/include # alice@gpu7.lan"),
        (r"C:\Users\Al Ice\k.cu /root/k.cu", r"~\k.cu ~/k.cu"),
        ("https://github.com/users/alice a/root", "https://github.com/users/alice a/root"),
    ],
)
def test_source_text_loses_only_its_home_directories(text, published):
    assert (without_homes(text), names_a_home(text)) == (published, text != published)


@pytest.mark.parametrize("filler", ["/a", "c:\\", "\\", "/" + "a" * 60])
def test_looking_for_homes_takes_linear_time(filler):
    assert not names_a_home("users " + filler * (100_000 // len(filler)))
