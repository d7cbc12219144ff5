"""The real settings, pointed at a scratch folder so that no test touches a developer's own catalog."""

import atexit
import gc
import os
import shutil
import tempfile

from jinja2 import StrictUndefined

from tests.support import github
from tests.support.needs import UPSTREAM_VARIABLES

# As in the commands. By default, collecting garbage takes a tenth of the tests' time.
gc.set_threshold(100_000)

_scratch = tempfile.mkdtemp(prefix="kernelindex-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
os.environ["KERNELINDEX_DATA_DIR"] = _scratch
os.environ["KERNELINDEX_SITE_URL"] = "http://testserver"
os.environ.pop("REDIS_URL", None)
os.environ |= dict.fromkeys(UPSTREAM_VARIABLES, f"{_scratch}/no-upstream")

from kernelindex.settings import *  # noqa: E402, F403
from kernelindex.settings import INSTALLED_APPS, STATIC_ROOT, STORAGES, TEMPLATES  # noqa: E402

INSTALLED_APPS.append("allauth.socialaccount.providers.github")
SOCIALACCOUNT_PROVIDERS = {"github": {"APP": github.APP}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
TEMPLATES[0]["OPTIONS"]["undefined"] = StrictUndefined
STATIC_ROOT.mkdir()
STORAGES["staticfiles"] = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
# A rolled-back test takes the stamp back with it. Tests of real processes have the cache.
PAGE_CACHE_BYTES = 0
# Tests that share a client would use up each other's minute.
COSTLY_SECONDS_PER_MINUTE = 0
