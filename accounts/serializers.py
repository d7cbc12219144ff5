"""Bodies of API requests, read as strictly as the forms that do the same job."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from kernelindex.lib.text import looks_blank


class StrictSerializer(serializers.Serializer[None]):
    """Refuses a field that it does not know, where a misspelt one would be dropped unseen."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            known = ", ".join(name for name, field in self.fields.items() if not field.read_only)
            raise serializers.ValidationError({ascii(unknown[0])[1:-1][:60]: f"There is no such field. Use {known}."})
        return super().to_internal_value(data)


class TextField(serializers.CharField):
    """Text of invisible characters counts as blank."""

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation("" if isinstance(data, str) and looks_blank(data) else data)
