"""The changes of an undo: each field that a request changed goes back to the value that it had."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from policies.engine.records import MISSING, lookup, records
from policies.engine.verdict import Change


class PerRecord(tuple[Any, ...]):
    """A change's value where it differs from record to record, in the order of the records."""

    __slots__ = ()


def new_value(change: Change, position: int) -> Any:
    """What a change puts into the record at this position, or MISSING if it knows of no such record."""
    if not isinstance(change.value, PerRecord):
        return change.value
    return change.value[position] if position < len(change.value) else MISSING


def reversal(changes: Sequence[Change], state: Any, targets: tuple[str, ...]) -> tuple[Change, ...]:
    """A field that some record did not have is left out, as there is no value to expect."""
    before = [record for _, record in records(state, targets)]
    old_values = ((change, [lookup(record, change.path) for record in before]) for change in changes)
    return tuple(
        replace(change, value=values[0] if len(values) == 1 else PerRecord(values))
        for change, values in old_values
        if values and all(value is not MISSING for value in values)
    )
