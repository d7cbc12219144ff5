"""The command line: Django's commands, with every failure reduced to one message and an exit status.

Django is imported inside the functions, so that a Ctrl-C while it loads is as quiet as any other.
"""

import gc
import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from kernelindex.lib.garbage import collect_rarely

_OVERVIEW = """\
usage: {program} COMMAND [OPTIONS]

KernelIndex: an index of GPU kernel benchmark results. Start with `{program} serve`.

  serve               Set up the database, fill an empty catalog and serve the site
  import_source       Import results from an upstream or a file
  import_tensors      Store the recorded inputs that reruns of solutions need
  score_kernelbench   Score KernelBench evaluations side by side, without publishing them
  export_catalog      Write the catalog as manifests, one per line, or as a Parquet table
  make_snapshot       Publish a permanent, citable copy of the catalog
  recompute_ranks     Rebuild every rank and record from the runs
  verify_catalog      List what differs between stored and recomputed digests and ranks
  backup              Write the whole database to one file
  restore             Fill a new database from a backup, or from a SQLite site
  createsuperuser     Make an administrator
  make_moderator      Let a user handle reports in the admin
  send_report_digest  Mail the moderators the reports that are new
  mail_followers      Send followers their daily mail now

`{program} COMMAND --help` describes one command; `{program} help` lists them all, Django's too.
"""


def main() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    collect_rarely()
    try:
        _run(sys.argv)
        # Flushed here, a closed pipe or a full disk is reported like any other failure.
        sys.stdout.flush()
    except KeyboardInterrupt as interrupt:
        _fail("Interrupted.", 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT))
    except BrokenPipeError:
        _fail("Error: the output was closed before everything was written.", 128 + signal.SIGPIPE)
    except Exception as error:
        if "--traceback" in sys.argv:
            raise
        _fail(f"Error: {' '.join(_cause_of(error).split())}", 1)
    finally:
        # Python would take all that is loaded apart as it exits, which is a quarter of a short command's time.
        gc.freeze()


def _run(arguments: list[str]) -> None:
    if arguments[1:] in ([], ["-h"], ["--help"]):
        program = Path(arguments[0]).name
        print(_OVERVIEW.format(program=f"python {program}" if program.endswith(".py") else program), end="")
        return
    if not find_spec("django"):
        _fail("Error: Django is not installed. Run scripts/start once, then use .venv/bin/python.", 1)

    from django.conf import settings
    from django.core.management import execute_from_command_line

    # Not a default: the variable may be left over from another Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "kernelindex.settings"
    # Django would hold back a bad setting's error and report something else first.
    _ = settings.INSTALLED_APPS
    execute_from_command_line(arguments)


def _interrupt(number: int, frame: object) -> NoReturn:
    """Unwinds as Ctrl-C does, so that transactions roll back and child processes are stopped."""
    raise KeyboardInterrupt(number)


def _cause_of(error: Exception) -> str:
    from django.core.exceptions import ImproperlyConfigured
    from django.db import Error as DatabaseFailure

    if isinstance(error, ImproperlyConfigured):
        return str(error)
    if isinstance(error, DatabaseFailure):
        return f"cannot use {_database_in_words()}: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {error} (add --traceback to see where)"


def _database_in_words() -> str:
    from django.db import connection

    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"the SQLite database {name}"
    return f"the PostgreSQL database {name!r} that DATABASE_URL names"


def _fail(message: str, status: int) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    print(message, file=sys.stderr)
    sys.exit(status)
