"""What the fork server of `forking.py` loads. None of it may read the settings, which differ from site to site."""

import gc
import os
from importlib import import_module

MODULES = [
    "celery.apps.beat",
    "celery.apps.worker",
    "celery.bin.celery",
    "celery.concurrency.prefork",
    "celery.worker.consumer",
    "cryptography.hazmat.primitives.asymmetric.ed25519",
    "django.contrib.admin",
    "django.contrib.staticfiles.management.commands.collectstatic",
    "django.core.management.commands.migrate",
    "django.db.backends.sqlite3.base",
    "django.test",
    "environ",
    "jinja2",
    "kombu.transport.redis",
    "psycopg",
    "rapidfuzz",
    "requests",
    "runs.citing.tables",
    "runs.manifests.entry",
    "runs.search.reading.query",
    "sources.registry",
    "tqdm",
]

# Without it, reading a setting is an error.
os.environ.pop("DJANGO_SETTINGS_MODULE", None)
gc.disable()
for name in MODULES:
    import_module(name)
# Or the collector in each fork would touch, and so copy, every page.
gc.freeze()
gc.enable()
