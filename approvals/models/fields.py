"""Columns for values that have to come back exactly as they went in."""

import json
from typing import Any

from django.db import models

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class JSONText(models.Field):
    """JSON kept as text. PostgreSQL's own JSON type would reorder its keys and respell its numbers."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else _encode(value)

    def from_db_value(self, value: str | None, expression: object, connection: object) -> Any:
        return None if value is None else json.loads(value)


class RecordText(JSONText):
    """A dataclass with `to_json` and `from_json`, kept as JSON text."""

    def __init__(self, record: Any, *, null: bool = False) -> None:
        self.record = record
        super().__init__(**{"null": True} if null else {"default": record})

    def clone(self) -> Any:
        """Migrations and backups use the clone. They see plain JSON, since the dataclass may change after them."""
        return JSONText(null=True) if self.null else JSONText(default=dict)

    def get_prep_value(self, value: Any) -> str | None:
        return super().get_prep_value(value and value.to_json())

    def from_db_value(self, value: str | None, expression: object, connection: object) -> Any:
        return None if value is None else self.record.from_json(json.loads(value))
