"""Runs a Python program in a fork of a process that has the libraries loaded, which halves the cost of a command."""

import atexit
import multiprocessing
import os
import runpy
import subprocess
import sys
from contextlib import suppress

from tests.support.roomy_stack import with_roomy_stack

_FORK_SERVER = multiprocessing.get_context("forkserver")
_FORK_SERVER.set_forkserver_preload([__name__, "tests.support.preloaded"])


class Forked:
    """As much of `subprocess.Popen` as the tests use. `args` is `python SCRIPT ...` or `python -m MODULE ...`.

    The process leads a session of its own, and appends its output to the files `stdout` and `stderr`.
    """

    def __init__(self, args, *, env, cwd, stdout, stderr):
        self.args = args
        self._process = _FORK_SERVER.Process(target=_run, args=[args[1:], env, cwd, stdout, stderr])
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self._process.kill()


@with_roomy_stack
def _run(arguments, env, cwd, stdout, stderr):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, path in ((1, stdout), (2, stderr)):
        with path.open("a") as file:
            os.dup2(file.fileno(), number)
    # Buffered as in a new Python, even if the tests themselves run unbuffered.
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    try:
        if arguments[0] == "-m":
            sys.argv = arguments[1:]
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            sys.argv = arguments
            runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        # multiprocessing ends a process without them.
        atexit._run_exitfuncs()
