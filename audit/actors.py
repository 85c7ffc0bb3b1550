"""Who caused an event, as they were at that moment."""

from dataclasses import dataclass
from enum import StrEnum


class ActorKind(StrEnum):
    PERSON = "person"
    AGENT = "agent"
    OPERATOR = "operator"  # Someone at the server's command line.
    SYSTEM = "system"  # The policy, the clock or a worker.


@dataclass(frozen=True, slots=True)
class Actor:
    """`kind` and `id` go into the event. The rest is content, and can be erased."""

    kind: ActorKind
    id: str
    name: str
    roles: tuple[str, ...] = ()
    department: str = ""


POLICY = Actor(ActorKind.SYSTEM, "policy", "policy")
CLOCK = Actor(ActorKind.SYSTEM, "clock", "clock")
GATEWAY = Actor(ActorKind.SYSTEM, "gateway", "gateway")
FOURFOLD = Actor(ActorKind.SYSTEM, "fourfold", "fourfold")
