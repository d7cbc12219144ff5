import os
import signal
from typing import Any, NoReturn

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import connections

from kernelindex.ops.serving.address import Address, BadAddress, free_address
from kernelindex.ops.serving.supervisor import Plan, become_supervisor
from runs.catalog.upgrade import upgrade_database
from sources.imports.empty_catalog import fill_empty_catalog

# Compressing these would take seconds. Nothing uses the REST framework's browsable pages or translations.
_UNUSED_ASSETS = ["rest_framework", "i18n"]
# Without DEBUG, the admin links to the minified forms of these.
_ASSETS_FOR_DEBUGGING = ["jquery.js", "select2.css", "select2.full.js", "xregexp.js"]


class Command(BaseCommand):
    help = "Sets up the database, fills an empty catalog and serves the site until stopped."
    # The other checks would load every view into this process, which only prepares.
    requires_system_checks = ["models"]

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--bind",
            default="127.0.0.1:8000",
            metavar="HOST:PORT",
            help="the address to listen on; port 0 takes any free port (default: %(default)s)",
        )
        parser.add_argument(
            "--workers",
            type=int,
            default=min(os.cpu_count() or 1, 4),
            metavar="N",
            help="how many processes answer requests (default: %(default)s)",
        )
        parser.add_argument(
            "--offline", action="store_true", help="contact no upstream; an empty catalog gets the starter"
        )

    def handle(self, *args: Any, bind: str, workers: int, offline: bool, **options: Any) -> None:
        if workers < 1:
            raise CommandError(f"--workers should be 1 or more, not {workers}")
        address, offline = _free_address(bind), offline or settings.OFFLINE
        # A shell starts its background jobs with SIGINT ignored, and `kill -INT` should still stop the site.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        first_imports = self._prepare(offline)
        # Asked again, because an upgrade can take long enough for another program to take the port.
        _serve(_free_address(str(address)), workers, offline, first_imports)

    def _prepare(self, offline: bool) -> list[int]:
        upgrade_database()
        unused = _UNUSED_ASSETS if settings.DEBUG else _UNUSED_ASSETS + _ASSETS_FOR_DEBUGGING
        call_command("collectstatic", interactive=False, verbosity=0, ignore_patterns=unused)
        first_imports = fill_empty_catalog(offline=offline, say=self._say)
        connections.close_all()
        return first_imports

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()


def _free_address(bind: str) -> Address:
    try:
        return free_address(bind)
    except BadAddress as error:
        raise CommandError(error) from None


def _serve(address: Address, workers: int, offline: bool, first_imports: list[int]) -> NoReturn:
    public_url = settings.SITE_URL if os.environ.get("KERNELINDEX_SITE_URL") else None
    site_url = public_url or address.url
    published = f" for {site_url}" if site_url != address.url else ""
    greeting = f"Serving KernelIndex at {address.url}{published} (Ctrl-C stops it)"
    if address.is_every_interface and not public_url:
        greeting = (
            "Listening on every interface, but other machines are refused until you set "
            f"KERNELINDEX_SITE_URL to the address that they use.\n{greeting}"
        )
    environment = {"KERNELINDEX_SITE_URL": site_url, "KERNELINDEX_OFFLINE": str(offline)}
    become_supervisor(Plan(address, workers, first_imports, greeting), environment)
