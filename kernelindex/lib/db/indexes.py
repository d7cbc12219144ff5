from typing import Any

from django.db import models


class EqualityIndex(models.Index):
    """For one column of long values that are only looked up whole, and never sorted or taken by range.

    PostgreSQL then keeps four bytes of each value's hash. SQLite has only one kind of index, and uses that.
    """

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **kwargs: Any) -> Any:
        is_postgresql = schema_editor.connection.vendor == "postgresql"
        return super().create_sql(model, schema_editor, using=" USING hash" if is_postgresql else using, **kwargs)
