"""The system's Chromium, driven by Playwright."""

import os
import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

from tests.support.needs import absent

# The headless shell is the same engine without the windows, and takes half the processor time.
_NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
_NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def launch_chromium():
    """Playwright keeps an event loop running in this block, and Django refuses ORM calls while one runs."""
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else _NAMES
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        absent("Chromium was not found. Install the chromium package, or set CHROMIUM to its path.")
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=path, args=_NO_BACKGROUND_TRAFFIC)) as browser,
    ):
        yield browser
