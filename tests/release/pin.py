"""Pins the code that is checked out. docs/maintainers/releases.md has the steps.

scripts/with-postgres .venv/bin/python -m tests.release.pin NAME [PART ...]
"""

import os
import sys

import django

from tests.support.needs import PROJECT

if __name__ == "__main__":
    sys.path.append(str(PROJECT / "runner"))
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    # The site is made on SQLite, so this process is set up for that. The server is for the dump.
    server = os.environ.pop("DATABASE_URL", "")
    django.setup()
    os.environ["DATABASE_URL"] = server

    from tests.release.pinning import pin

    pin(*sys.argv[1:])
