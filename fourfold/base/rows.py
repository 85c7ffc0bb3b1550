"""Reads and writes of model instances for the few paths that every tool call takes.

There, building a query with the ORM costs several times more than running it. These functions build each statement
once, and leave the conversion of values to the model's own fields. Everywhere else, use the ORM.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

M = TypeVar("M", bound=models.Model)

BATCH = 1000


def marks(values: Sequence[object]) -> str:
    """The placeholders for `IN (…)`."""
    return ", ".join(["%s"] * len(values))


def fetch(sql: str, params: Sequence[object] = ()) -> list[tuple[Any, ...]]:
    """Run a query that is valid on both databases."""
    db = connections[DEFAULT_DB_ALIAS]
    with db.cursor() as cursor:
        cursor.execute(sql, [_adapt(value, db) for value in params])
        return cursor.fetchall()


def select(model: type[M], where: str, params: Sequence[object], *, lock: bool = False) -> list[M]:
    """The instances that match `where`, which may end in an ORDER BY. With `lock`, their rows are locked."""
    db = connections[DEFAULT_DB_ALIAS]
    sql, names, converters = _reading(model)
    suffix = " FOR NO KEY UPDATE" if lock and db.features.has_select_for_no_key_update else ""
    found = []
    for row in fetch(f"{sql} WHERE {where}{suffix}", params):
        values = list(row)
        for position, column, convert in converters:
            values[position] = convert(values[position], column, db)
        found.append(model.from_db(DEFAULT_DB_ALIAS, names, values))
    return found


def insert(instances: Sequence[models.Model], *, unless_duplicate: bool = False) -> int:
    """Insert instances of one model, and count the new rows. Automatic ids are not read back."""
    db = connections[DEFAULT_DB_ALIAS]
    inserted = 0
    for start in range(0, len(instances), BATCH):
        batch = instances[start : start + BATCH]
        sql, row, fields = _inserting(type(batch[0]))
        suffix = " ON CONFLICT DO NOTHING" if unless_duplicate else ""
        values = list(chain.from_iterable(_values(instance, fields, db) for instance in batch))
        with db.cursor() as cursor:
            cursor.execute(f"{sql} {', '.join([row] * len(batch))}{suffix}", values)
            inserted += cursor.rowcount
    for instance in instances:
        instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return inserted


def update(instance: models.Model, names: tuple[str, ...]) -> None:
    db = connections[DEFAULT_DB_ALIAS]
    sql, fields = _updating(type(instance), names)
    with db.cursor() as cursor:
        cursor.execute(sql, _values(instance, fields, db))


def _values(instance: models.Model, fields: Sequence[Any], db: Any) -> list[object]:
    return [field.get_db_prep_save(getattr(instance, field.attname), db) for field in fields]


def _adapt(value: object, db: Any) -> object:
    field = _ADAPTERS.get(type(value).__name__)
    return field.get_db_prep_value(value, db) if field else value


_ADAPTERS: dict[str, Any] = {"datetime": models.DateTimeField(), "UUID": models.UUIDField()}


def _columns(fields: Sequence[Any], template: str = '"{}"') -> str:
    return ", ".join(template.format(field.column) for field in fields)


@cache
def _reading(model: Any) -> tuple[str, list[str], list[tuple[int, Any, Callable[..., Any]]]]:
    db = connections[DEFAULT_DB_ALIAS]
    fields = model._meta.concrete_fields
    converters = [
        (position, column, convert)
        for position, column in enumerate(field.get_col(model._meta.db_table) for field in fields)
        for convert in db.ops.get_db_converters(column) + column.get_db_converters(db)
    ]
    return f"SELECT {_columns(fields)} FROM {model._meta.db_table}", [field.attname for field in fields], converters


@cache
def _inserting(model: Any) -> tuple[str, str, list[Any]]:
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    return f"INSERT INTO {model._meta.db_table} ({_columns(fields)}) VALUES", f"({marks(fields)})", fields


@cache
def _updating(model: Any, names: tuple[str, ...]) -> tuple[str, list[Any]]:
    fields, key = [model._meta.get_field(name) for name in names], model._meta.pk
    assignments = _columns(fields, '"{}" = %s')
    return f'UPDATE {model._meta.db_table} SET {assignments} WHERE "{key.column}" = %s', [*fields, key]
