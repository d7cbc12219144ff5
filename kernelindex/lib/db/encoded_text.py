"""Columns that are text in Python and a shorter run of bytes in the database."""

from typing import TYPE_CHECKING, Any, ClassVar

from django.db import models

if TYPE_CHECKING:
    _TextField = models.TextField[Any, str]
else:
    _TextField = models.TextField


class EncodedTextField(_TextField):
    # Any other lookup raises FieldError. It would compare bytes with text, and quietly find nothing.
    allowed_lookups: ClassVar[frozenset[str]] = frozenset({"isnull"})

    @staticmethod
    def encode(text: str) -> bytes:
        raise NotImplementedError

    @staticmethod
    def decode(stored: bytes) -> str:
        raise NotImplementedError

    def db_type(self, connection: Any) -> str:
        return "bytea" if connection.vendor == "postgresql" else "BLOB"

    def get_lookup(self, lookup_name: str) -> Any:
        return super().get_lookup(lookup_name) if lookup_name in self.allowed_lookups else None

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> bytes | None:
        return None if value is None else self.encode(str(value))

    def from_db_value(self, value: bytes | str | None, expression: Any, connection: Any) -> str | None:
        # SQLite keeps whatever it is given, so a value that was edited by hand can be text.
        return self.decode(value) if isinstance(value, bytes) else value
