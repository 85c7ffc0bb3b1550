"""Columns for values that have to come back exactly as they went in."""

import json
from typing import Any

from django.db import models


class JSONText(models.Field):
    """JSON kept as text. PostgreSQL's own JSON type would reorder its keys and respell its numbers."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    def from_db_value(self, value: str | None, expression: object, connection: object) -> Any:
        return None if value is None else json.loads(value)
