"""What `celery -A kernelindex worker` and `beat` load."""

import os
import sys

import django
from django.conf import settings
from django.db import connections

os.environ["DJANGO_SETTINGS_MODULE"] = "kernelindex.settings"
if not settings.REDIS_URL:
    sys.exit("Error: Celery needs REDIS_URL. Without it, `serve` runs the same tasks and schedules by itself.")
django.setup()

from background.broker import app  # noqa: E402
from runs.management.base import apply_pending_migrations  # noqa: E402

apply_pending_migrations()
connections.close_all()

__all__ = ["app"]
