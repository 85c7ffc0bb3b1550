"""Whether a state is one record or many, and the fields in a record."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, Final


class _Missing(Enum):
    MISSING = "missing"


MISSING: Final = _Missing.MISSING


def records(state: Any, targets: Sequence[str]) -> list[tuple[str, Any]]:
    """Each record with its label.

    A list of objects is many records, and so is an object of objects whose keys are exactly the targets. Anything else
    is one. Nothing says that a list is in the order of the targets, so its records are labelled by `id` or by place.
    """
    if isinstance(state, list) and state and all(isinstance(item, dict) for item in state):
        ids = [str(item["id"]) for item in state if isinstance(item.get("id"), str | int)]
        # An id may be sensitive, so it is a label only where a target already shows it.
        shown = {target.rpartition("/")[2]: target for target in targets}
        labels = [shown[record_id] for record_id in ids if record_id in shown]
        if len(set(labels)) != len(state):
            labels = [f"#{place}" for place in range(1, len(state) + 1)]
        return list(zip(labels, state, strict=True))
    is_keyed = isinstance(state, dict) and state and state.keys() == set(targets)
    if is_keyed and all(isinstance(item, dict) for item in state.values()):
        return [(target, state[target]) for target in dict.fromkeys(targets)]
    return [(targets[0] if len(targets) == 1 else "", state)]


def lookup(record: Any, path: Sequence[str]) -> Any:
    for step in path:
        if not isinstance(record, dict) or step not in record:
            return MISSING
        record = record[step]
    return record
