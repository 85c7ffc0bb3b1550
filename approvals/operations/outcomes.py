"""What passes between the gateway and the four kinds of operation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from approvals.domain.inputs import Outcome
from fourfold.base.messages import Message


@dataclass(frozen=True, slots=True)
class Reading:
    """The target, as its own system reports it. `state` is None if there is no `read`, and {} if it found nothing."""

    state: Any = None
    version: str = ""
    targets: tuple[str, ...] = ()
    typed: Sequence[Mapping[str, Any]] = ()  # A database's rows in the same order, before they became JSON.


@dataclass(frozen=True, slots=True)
class Effect:
    """How a run or a compensation went."""

    outcome: Outcome
    problem: Message | None = None
    receipt: Mapping[str, Any] = field(default_factory=dict)  # Kept in the trail.
    output: Any = None  # What the system gave back. Only `returns` and `compensate` see it.


class Trouble(Exception):
    """A step could not be done. The message is ours, and never holds a secret or the other system's own text."""

    code = "evaluation_error"

    def __init__(self, template: str, /, **values: str | int) -> None:
        self.message = Message(template, values)
        super().__init__(str(self.message))


class BadValue(Trouble):
    """A value could not arrive as it is, so nothing is sent."""

    code = "invalid_arguments"


class Unreachable(Trouble):
    """The system gave no usable answer. Trying later may work."""

    code = "connection_failed"


class Unclear(Unreachable):
    """The step began, and nobody knows how far it got."""
