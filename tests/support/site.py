"""A site of a test's own, run through manage.py in real processes as an operator would run it."""

import fcntl
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from psycopg.conninfo import conninfo_to_dict

from tests.support.forking import Forked
from tests.support.needs import PROJECT, UPSTREAM_VARIABLES, program, uses_postgresql

# Only a hang takes this long, even on a busy machine.
PATIENCE_SECONDS = 180
_SQLITE_FILE = "kernelindex.sqlite3"
# Tells pytest's workers where the templates of this run are.
_TEMPLATES_VARIABLE = "TEST_TEMPLATES_DIR"


def wait_for(condition, what):
    """Polls until the condition gives something true, and returns that."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < PATIENCE_SECONDS, f"gave up waiting for {what}"
        # Ever less often, since a look can cost a request or a database connection.
        time.sleep(min(0.05 + waited / 20, 0.3))
    return result


def has_died(pid):
    """A process shows as a zombie while its other threads still hold its socket open."""
    state = subprocess.run(["ps", "-o", "stat=,nlwp=", "-p", str(pid)], capture_output=True, text=True).stdout.split()
    return not state or (state[0].startswith("Z") and state[1] == "1")


def only_message(result):
    """The one line that a failed command leaves."""
    assert result.returncode != 0
    assert not result.stdout
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


class Site:
    """A data directory and a database, and no upstream, for the length of a `with` block.

    Both are empty, unless `database` names a `Template` to copy. An empty site starts a new Python for each command.
    One with a template is not about starting, and has its commands `Forked`.
    In `env`, here and in the methods, None unsets a variable.
    """

    def __init__(self, env=None, *, database=None):
        self._extra_env, self._template = env or {}, database

    def __enter__(self):
        with ExitStack() as cleanup:
            # The commands' working directory, and a place for a test's own files.
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kernelindex-site-")))
            self.data_dir = self.folder / "data"
            inherited = {
                name: value for name, value in os.environ.items() if not name.startswith(("KERNELINDEX_", "DJANGO_"))
            }
            self.env = inherited | {
                "KERNELINDEX_DATA_DIR": self.data_dir,
                **dict.fromkeys(UPSTREAM_VARIABLES, self.folder / "no-upstream"),
                "REDIS_URL": None,
                "DATABASE_URL": self._own_database(cleanup),
                # Output must arrive because the command flushes it, and upstreams on loopback need no proxy.
                "PYTHONUNBUFFERED": None,
                "no_proxy": "*",
                "PYTHONPATH": f"{PROJECT}{os.pathsep}{PROJECT / 'runner'}",
                **self._extra_env,
            }
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception):
        self._cleanup.close()

    def run(self, *args, env=None):
        """Runs a command to its end. Gives the CompletedProcess, with stdout and stderr as text."""
        stdout, stderr = self._new_log(), self._new_log()
        process = self._launch(args, env, stdout, stderr)
        try:
            status = process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()
        return subprocess.CompletedProcess(args, status, stdout.read_text(), stderr.read_text())

    def spawn(self, *args, env=None):
        """Starts a command in the background. It is stopped with the site at the latest."""
        log = self._new_log()
        command = Running(self._launch(args, env, log, log), log)
        self._cleanup.callback(command.stop)
        return command

    def start(self, *args, env=None):
        """Starts `serve` on a free port, and returns once it answers."""
        command = self.spawn("serve", "--bind", "127.0.0.1:0", "--workers", "1", *args, env=env)
        url = command.wait_for_output(r"Serving KernelIndex at (\S+)")[1]
        return Server(command.process, command.log, url)

    @contextmanager
    def serving(self, *args, env=None):
        server = self.start(*args, env=env)
        try:
            yield server
        finally:
            server.stop()

    @contextmanager
    def database(self):
        """A connection of the test's own. On PostgreSQL, what it locks stays locked until the block ends."""
        url = self.env["DATABASE_URL"]
        connect = psycopg.connect(url) if url else sqlite3.connect(self.data_dir / _SQLITE_FILE, timeout=60)
        with closing(connect) as connection, connection:
            yield connection

    def rows(self, query):
        with self.database() as connection:
            return connection.execute(query).fetchall()

    def python(self, code):
        """Runs it in `manage.py shell`, where the models are imported, and gives what it printed."""
        result = self.run("shell", "--verbosity", "0", "--command", code)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def invocation(self, *args, env=None):
        """A command's `args`, `env` and `cwd`, as `subprocess` takes them."""
        variables = self.env | (env or {})
        assert all(map(variables.get, UPSTREAM_VARIABLES)), "without these, a test would contact a real upstream"
        launcher = ["-m"] if args[0] == "celery" else [PROJECT / "manage.py"]
        return {
            "args": [sys.executable, *map(str, [*launcher, *args])],
            "env": {name: str(value) for name, value in variables.items() if value is not None},
            "cwd": self.folder,
        }

    def _own_database(self, cleanup):
        """Its DATABASE_URL, which is None for SQLite."""
        if uses_postgresql() and "DATABASE_URL" not in self._extra_env:
            original = self._template.postgresql_name() if self._template else "template1"
            name = f"test_site_{uuid.uuid4().hex}"
            _on_postgresql(f"CREATE DATABASE {name} TEMPLATE {original}")
            cleanup.callback(_on_postgresql, f"DROP DATABASE {name} WITH (FORCE)")
            return _postgresql_url(name)
        if self._template:
            self.data_dir.mkdir(mode=0o700)
            shutil.copy(self._template.sqlite_file(), self.data_dir / _SQLITE_FILE)
        return None

    def _new_log(self):
        log = self.folder / f"{uuid.uuid4().hex}.log"
        log.touch()
        return log

    def _launch(self, args, env, stdout, stderr):
        invocation = self.invocation(*args, env=env)
        if self._template:
            return Forked(**invocation, stdout=stdout, stderr=stderr)
        with stdout.open("a") as out, stderr.open("a") as err:
            return subprocess.Popen(
                **invocation, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
            )


@dataclass
class Running:
    process: subprocess.Popen | Forked
    log: Path

    @property
    def output(self):
        """Standard output and error so far, together."""
        return self.log.read_text()

    def wait_for_output(self, pattern):
        def match():
            ended = self.process.poll() is not None
            found = re.search(pattern, self.output)
            assert found or not ended, f"it ended without printing {pattern!r}:\n{self.output}"
            return found

        return wait_for(match, repr(pattern))

    def descendants(self, named):
        """Those whose command line holds that text, each before its own."""
        command = [program("ps", package="procps"), "-A", "-ww", "-o", "pid=,ppid=,args="]
        rows = [line.split(maxsplit=2) for line in subprocess.check_output(command, errors="replace").splitlines()]
        found, parents = [], {str(self.process.pid)}
        while children := {pid: arguments for pid, parent, arguments in rows if parent in parents}:
            found += [int(pid) for pid, arguments in children.items() if named in arguments]
            parents = children
        return found

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)

    def stop(self, signal_number=signal.SIGTERM):
        """Gives the exit status."""
        self.process.send_signal(signal_number)
        try:
            return self.wait()
        finally:
            self.process.kill()


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self):
        return self.body.decode()


@dataclass
class Server(Running):
    url: str

    def get(self, path, headers=None):
        """The reply as it was sent: no redirect is followed and nothing is decompressed."""
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("GET", path, headers=headers or {})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())


@dataclass(frozen=True)
class Template:
    """A database that real commands make once in a run of the suite, and that sites then copy."""

    name: str
    # Takes a site with a copy of the base, or with nothing in it.
    fill: Callable[[Site], object]
    base: "Template | None" = None

    def sqlite_file(self):
        with _template_entry(f"{self.name}.sqlite3") as path:
            if not path.exists():
                with Site({"DATABASE_URL": None}, database=self.base) as site:
                    self.fill(site)
                    with site.database() as connection:
                        connection.execute("VACUUM INTO ?", [str(path)])
                with closing(sqlite3.connect(path)) as copy:
                    # As the site leaves it. Processes that start together cannot all switch a file to WAL.
                    copy.execute("PRAGMA journal_mode=WAL")
        return path

    def postgresql_name(self):
        with _template_entry(f"{self.name}.postgresql") as path:
            if not path.exists():
                with Site(database=self.base) as site:
                    self.fill(site)
                    filled = conninfo_to_dict(site.env["DATABASE_URL"])["dbname"]
                    name = f"test_template_{uuid.uuid4().hex}"
                    _on_postgresql(f"CREATE DATABASE {name} TEMPLATE {filled}")
                path.write_text(name)
        return path.read_text()


def _migrate(site):
    result = site.run("migrate", "--skip-checks")
    assert result.returncode == 0, result.stderr


def _load_starter(site):
    site.python("from sources.imports.empty_catalog import load_starter; load_starter()")


MIGRATED = Template("migrated", _migrate)
STARTER = Template("starter", _load_starter, base=MIGRATED)


@contextmanager
def keeping_templates():
    """For the length of a run, in the process that starts pytest's workers."""
    with tempfile.TemporaryDirectory(prefix="kernelindex-templates-") as folder:
        os.environ[_TEMPLATES_VARIABLE] = folder
        try:
            yield
        finally:
            for path in Path(folder).glob("*.postgresql"):
                _on_postgresql(f"DROP DATABASE {path.read_text()} WITH (FORCE)")


@contextmanager
def _template_entry(name):
    """Its path, for one worker at a time."""
    folder = Path(os.environ[_TEMPLATES_VARIABLE])
    with (folder / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder / name


def _on_postgresql(statement):
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server:
        server.execute(statement)


def _postgresql_url(name):
    return re.sub(r"(://[^/?]*)[^?]*", rf"\1/{name}", os.environ["DATABASE_URL"], count=1)


def succeeds(site, *arguments):
    result = site.run(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
