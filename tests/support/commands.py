import io
import json
from unittest.mock import patch

from django.core.management import call_command


def run_command(*arguments):
    output = io.StringIO()
    # The test's database is up to date, and finding that out takes longer than most commands.
    with patch("runs.management.base.upgrade_database"):
        call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


def imported(source, location, *arguments):
    return json.loads(run_command("import_source", source, "--from", location, "--json", *arguments))


def counts(report):
    return report["published"], report["unchanged"], report["superseded"], len(report["skipped"])
