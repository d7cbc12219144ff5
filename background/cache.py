"""A cache in Redis that falls back on the database, so that limits hold and pages serve while Redis is down."""

from typing import Any

from django.core.cache.backends.base import BaseCache
from django.core.cache.backends.db import DatabaseCache
from django.core.cache.backends.redis import RedisCache
from redis import ConnectionError as RedisConnectionError
from redis import RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from background.redis_outage import OUTAGE, TIMEOUTS

# A connection that Redis has closed is made again. A timeout is not tried twice.
_FAIL_FAST = TIMEOUTS | {"retry": Retry(NoBackoff(), 1, supported_errors=(RedisConnectionError,))}


def _with_fallback(method: str) -> Any:
    def call(cache: "RedisOrDatabaseCache", *args: Any, **kwargs: Any) -> Any:
        if not OUTAGE.is_on():
            try:
                return getattr(cache.redis, method)(*args, **kwargs)
            except RedisError as error:
                OUTAGE.begin(error)
        return getattr(cache.database, method)(*args, **kwargs)

    return call


class RedisOrDatabaseCache(BaseCache):
    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)
        self.redis = RedisCache(location, {"OPTIONS": _FAIL_FAST})
        self.database = DatabaseCache(params["TABLE"], params)

    add, get, set, touch, delete, clear = map(_with_fallback, ("add", "get", "set", "touch", "delete", "clear"))
