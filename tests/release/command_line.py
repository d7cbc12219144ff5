"""The commands with their flags, and what each environment variable does to the settings."""

import io
import os
import re
import runpy
from contextlib import redirect_stdout, suppress
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

from django.core.management import BaseCommand, get_commands, load_command_class
from kernelindex_runner.cli import main as runner_main

from sources.registry import READERS

# The docs tell operators to run these of Django's commands too.
_DJANGO_COMMANDS = ("check", "createsuperuser")

# A value for each variable that is not its default. The settings are only loaded: nothing connects anywhere.
VARIABLES = {
    "DATABASE_URL": "postgres://someone:test-password@database.invalid:5433/catalog",
    "REDIS_URL": "redis://redis.invalid:6379/3",
    "KERNELINDEX_API_READS_PER_MINUTE": "77",
    "KERNELINDEX_DATA_DIR": "{folder}/another",
    "KERNELINDEX_DEBUG": "true",
    "KERNELINDEX_EMAIL_FROM": "sender@example.org",
    "KERNELINDEX_EMAIL_URL": "smtp+tls://someone:test-password@mail.invalid:587",
    "KERNELINDEX_FLASHINFER_URL": "https://mirror.invalid/flashinfer",
    "KERNELINDEX_GITHUB_CLIENT_ID": "test-client",
    "KERNELINDEX_GITHUB_SECRET": "another-test-secret",
    "KERNELINDEX_KERNELBENCH_URL": "https://mirror.invalid/kernelbench",
    "KERNELINDEX_LIGER_URL": "https://mirror.invalid/liger",
    "KERNELINDEX_LOG_REQUESTS": "true",
    "KERNELINDEX_OFFLINE": "true",
    "KERNELINDEX_PAGE_CACHE_MB": "77",
    "KERNELINDEX_PROXY_COUNT": "7",
    "KERNELINDEX_RERUNS_PER_DAY": "77",
    "KERNELINDEX_RERUN_BAND_PERCENT": "77",
    "KERNELINDEX_RERUN_DRIFT_PERCENT": "77",
    "KERNELINDEX_RERUN_LEASE_SECONDS": "77",
    "KERNELINDEX_RERUN_TIME_LIMIT_SECONDS": "77",
    "KERNELINDEX_SECRET_KEY": "another-test-key",
    "KERNELINDEX_SITE_URL": "https://kernels.example.org",
    "KERNELINDEX_TICK_SECONDS": "77",
}
_BASE_ENVIRONMENT = {
    "KERNELINDEX_DATA_DIR": "{folder}/data",
    "KERNELINDEX_SECRET_KEY": "test-key",
    "KERNELINDEX_GITHUB_CLIENT_ID": "first-test-client",
    "KERNELINDEX_GITHUB_SECRET": "test-secret",
}


def commands():
    """By command: its flags, and the sources and `--set` keys of `import_source`."""
    found, common = {}, _arguments_in(BaseCommand().create_parser("kernelindex", "any").format_usage())
    for name, app in sorted(get_commands().items()):
        if name in _DJANGO_COMMANDS or not app.startswith(("django", "allauth", "rest_framework", "drf_")):
            parser = load_command_class(app, name).create_parser("kernelindex", name)
            found[f"kernelindex {name}"] = [it for it in _arguments_in(parser.format_usage()) if it not in common]
    for name, reader in READERS.items():
        found[f"kernelindex import_source {name}"] = sorted(f"--set {key}" for key in reader.settings)
    overview = _runner_help()
    found["kernelindex-runner"] = _arguments_in(overview)
    for name in re.findall(r"^    (\w[\w-]*)", overview, re.MULTILINE):
        found[f"kernelindex-runner {name}"] = _arguments_in(_runner_help(name))
    return found


def _runner_help(*command):
    with redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
        runner_main([*command, "--help"])
    return output.getvalue()


def _arguments_in(help_text):
    """Each flag of the usage line, and each choice that it offers, as in "--device cpu"."""
    usage, arguments = help_text.partition("\n\n")[0], set()
    for flag, choices in re.findall(r"(?<![\w-])(--?[a-z][\w-]*)(?:\s+\{(.*?)\})?", usage):
        arguments.add(flag)
        if choices:
            arguments.update(f"{flag} {choice}" for choice in choices.split(","))
    return sorted(arguments)


def effect_of(variable, value, folder):
    """The values that leave the settings and those that enter. The settings' own names are free to change."""
    before, after = _settings({}, folder), _settings({variable: value}, folder)
    return {
        "value": value,
        "replaces": sorted({text for _, text in before - after}),
        "gives": sorted({text for _, text in after - before}),
    }


def _settings(variables, folder):
    environment = {name: value.format(folder=folder) for name, value in (_BASE_ENVIRONMENT | variables).items()}
    with mock.patch.dict(os.environ, environment, clear=True):
        settings = runpy.run_path(find_spec("kernelindex.settings").origin)
    public = {name: value for name, value in settings.items() if name.isupper() and not name.startswith("_")}
    return {(place, text.replace(str(folder), "{folder}")) for place, text in _leaves(public, ())}


def _leaves(value, place):
    if isinstance(value, dict):
        for key, item in value.items():
            # A backend is named by a module's path, which may move.
            if not str(key).endswith("BACKEND"):
                yield from _leaves(item, (*place, key))
    elif isinstance(value, list | tuple | set):
        for item in value:
            yield from _leaves(item, place)
    elif isinstance(value, str | int | float | Path | timedelta):
        yield place, str(value)
