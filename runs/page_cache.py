"""Pages for visitors who are not signed in, kept in each process.

A page is kept with a stamp that the database had before it was made, and is served only while the database still
has that stamp. Every write that a page could show changes the stamp as it commits, so nothing needs to be told.
Any earlier stamp is safe, so a page that is not here is made without asking for the current one.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connections, models
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from kernelindex.lib.db.triggers import install_on_postgresql, install_on_sqlite
from runs.catalog_facts import Stamp, current_stamp, reading_facts

View = Callable[..., HttpResponseBase]
_LARGEST_PAGE = 2**19
# Roughly what Python's objects for one entry take.
_BYTES_AROUND_A_PAGE = 1500
_BUMP = "INSERT INTO runs_activity VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET version = runs_activity.version + 1"
_POSTGRESQL_FUNCTION = f"""
    CREATE OR REPLACE FUNCTION note_activity() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {_BUMP}; RETURN NULL; END $$
"""


def cacheable(view: View) -> View:
    """For a view that shows only the catalog, and tables that are given to `watch`."""

    @wraps(view)
    def marked(*args: Any, **kwargs: Any) -> HttpResponseBase:
        return view(*args, **kwargs)

    marked.is_cacheable = True  # type: ignore[attr-defined]
    return marked


def watch(model: type[models.Model], using: str, columns: Sequence[str] = ()) -> None:
    """Make any change to this table, or to these columns of it, change the stamp. Call it after every migration."""
    connection, table = connections[using], model._meta.db_table
    if not {table, "runs_activity"} <= set(connection.introspection.table_names()):
        return
    update = f"UPDATE OF {', '.join(columns)}" if columns else "UPDATE"
    if connection.vendor == "postgresql":
        # Deferred, so that the stamp's row is the last that a transaction locks, and no two can deadlock on it.
        trigger = (
            f"CREATE CONSTRAINT TRIGGER {table}_noted AFTER INSERT OR {update} OR DELETE ON {table} "
            "DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_activity()"
        )
        install_on_postgresql(using, f"{table}_noted", table, _POSTGRESQL_FUNCTION, trigger)
    else:
        for action, event in (("insert", "INSERT"), ("update", update), ("delete", "DELETE")):
            install_on_sqlite(using, f"{table}_{action}_noted", f"AFTER {event} ON {table} BEGIN {_BUMP}; END")


class _Edition(NamedTuple):
    stamp: Stamp
    # A page gives its date of access, and says whether a run has gone stale.
    hour: float


class _Key(NamedTuple):
    host: str
    path: str
    query: str
    takes_gzip: bool


class _Page(NamedTuple):
    content: bytes
    headers: dict[str, str]


class PageCache:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self._lock = threading.Lock()
        self._edition: _Edition | None = None
        self._pages: OrderedDict[_Key, _Page] = OrderedDict()
        self._size = 0

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.method not in ("GET", "HEAD"):
            return self.get_response(request)
        if not _is_anonymous_read(request):
            with reading_facts():
                return self.get_response(request)
        key, edition, stamp = _key_of(request), self._edition, None
        if edition is None or key in self._pages:
            edition = _current_edition()
            if kept := self._find(edition, key):
                return HttpResponse(kept.content, headers=kept.headers)
            stamp = edition.stamp if edition else None
        with reading_facts(stamp):
            response = self.get_response(request)
        if edition and isinstance(response, HttpResponse) and _may_be_kept(request, response):
            self._keep(edition, key, _Page(response.content, dict(response.items())))
        return response

    def _find(self, current: _Edition | None, key: _Key) -> _Page | None:
        """The pages of any other edition are dropped."""
        with self._lock:
            if current != self._edition:
                self._edition, self._pages, self._size = current, OrderedDict(), 0
            if key in self._pages:
                self._pages.move_to_end(key)
            return self._pages.get(key)

    def _keep(self, edition: _Edition, key: _Key, page: _Page) -> None:
        with self._lock:
            if edition != self._edition:
                return
            if key not in self._pages:
                self._pages[key] = page
                self._size += _size_in_memory(key, page)
            while self._size > settings.PAGE_CACHE_BYTES:
                self._size -= _size_in_memory(*self._pages.popitem(last=False))


def _key_of(request: HttpRequest) -> _Key:
    meta = request.META
    takes_gzip = "gzip" in meta.get("HTTP_ACCEPT_ENCODING", "")
    return _Key(meta.get("HTTP_HOST", ""), request.path, meta.get("QUERY_STRING", ""), takes_gzip)


def _size_in_memory(key: _Key, page: _Page) -> int:
    texts = (key.host, key.path, key.query, *page.headers.values())
    return len(page.content) + sum(map(len, texts)) + _BYTES_AROUND_A_PAGE


def _is_anonymous_read(request: HttpRequest) -> bool:
    cookies = request.META.get("HTTP_COOKIE", "")
    return (
        request.method == "GET"
        and settings.PAGE_CACHE_BYTES > 0
        and settings.SESSION_COOKIE_NAME not in cookies
        and "messages" not in cookies
        and not request.path.startswith(settings.UNCACHED_PATHS)
    )


def _may_be_kept(request: HttpRequest, response: HttpResponse) -> bool:
    view = request.resolver_match and request.resolver_match.func
    is_for_anyone = getattr(view, "is_cacheable", False) and not response.cookies
    is_lasting = "no-store" not in response.get("Cache-Control", "")
    return is_for_anyone and is_lasting and response.status_code == 200 and len(response.content) <= _LARGEST_PAGE


def _current_edition() -> _Edition | None:
    try:
        return _Edition(current_stamp(), time.time() // 3600)
    except (DatabaseError, InterfaceError):
        return None
