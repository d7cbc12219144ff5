"""Turns environment variables into settings, and says which one is wrong."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

# Several processes can share a SQLite file only with WAL, immediate transactions and a timeout together.
_SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 60,
    # Without recursive triggers, INSERT OR REPLACE would delete a row past the guard against it.
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA recursive_triggers=ON",
}
# Only the cursors of lib.db.prepared can prepare; Django's own fill in their parameters themselves.
_POSTGRESQL_OPTIONS = {"connect_timeout": 10, "prepare_threshold": 1}


def database_from(url: str, data_dir: Path) -> dict[str, Any]:
    database: dict[str, Any]
    if not url:
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": data_dir / "kernelindex.sqlite3"}
    elif url.startswith(("postgres://", "postgresql://", "sqlite://")):
        try:
            database = environ.Env.db_url_config(url)
        except ValueError as error:
            raise ImproperlyConfigured(f"DATABASE_URL: {error}") from None
    else:
        raise ImproperlyConfigured("DATABASE_URL should look like postgres://user:password@host:5432/name")
    defaults = _SQLITE_OPTIONS if database["ENGINE"].endswith("sqlite3") else _POSTGRESQL_OPTIONS
    options = defaults | database.get("OPTIONS", {})
    return database | {"OPTIONS": options, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def site_address_from(url: str) -> SplitResult:
    try:
        address = urlsplit(url.rstrip("/"))
        if address.scheme in ("http", "https") and address.hostname and address.port != 0 and not address.path:
            return address
    except ValueError:
        pass
    raise ImproperlyConfigured(f"KERNELINDEX_SITE_URL should look like https://kernels.example.org, not {url!r}")


def count_from(env: environ.Env, variable: str, default: int) -> int:
    text = env.str(variable, "") or str(default)
    if not text.isdecimal():
        raise ImproperlyConfigured(f"{variable} should be a whole number, not {text!r}")
    return int(text)


def mail_from(url: str) -> dict[str, Any]:
    if not url:
        return {"EMAIL_BACKEND": "django.core.mail.backends.console.EmailBackend"}
    if not url.startswith(("smtp://", "smtp+tls://", "smtp+ssl://")):
        raise ImproperlyConfigured("KERNELINDEX_EMAIL_URL should look like smtp+tls://user:password@host:587")
    server = {name: value for name, value in environ.Env.email_url_config(url).items() if value}
    return {"EMAIL_PORT": 25, "EMAIL_TIMEOUT": 20} | server | {"EMAIL_BACKEND": "background.mail.QueuedBackend"}


def seconds_from(env: environ.Env, variable: str, default: int) -> timedelta:
    text = env.str(variable, "") or str(default)
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]+)?", text) or float(text) < 0.1:
        raise ImproperlyConfigured(f"{variable} should be a number of seconds, 0.1 or more, not {text!r}")
    return timedelta(seconds=float(text))


def redis_from(url: str) -> str:
    if url and not url.startswith(("redis://", "rediss://")):
        raise ImproperlyConfigured("REDIS_URL should look like redis://host:6379/0")
    return url


def upstream_urls_from(env: environ.Env) -> dict[str, str]:
    """KERNELINDEX_LIGER_URL and the like, by the name of the source."""
    named = (re.fullmatch(r"KERNELINDEX_(?!SITE_|EMAIL_)(\w+)_URL", variable) for variable in env.ENVIRON)
    return {match[1].lower(): env.str(match[0]) for match in named if match}
