"""A policy, parsed and compiled. Every default is filled in."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Any

from policies.engine.tiers import Tier


class OnTimeout(StrEnum):
    DENY = "deny"
    ESCALATE = "escalate"
    WAIT = "wait"


@dataclass(frozen=True, slots=True)
class Quorum:
    """`people` different people who hold any of `roles`, covering as many different roles as that number allows."""

    roles: tuple[str, ...]
    people: int


@dataclass(frozen=True, slots=True)
class Timing:
    decide: timedelta
    execute: timedelta
    receipt: timedelta
    on_timeout: OnTimeout
    max_wait: timedelta
    escalate_to: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Inventory:
    """What the reviewer is told about an action."""

    description: str
    effect: str
    external_effect: str
    downstream: tuple[str, ...]
    data_class: str
    reversible: bool | None
    rollback: str
    credential: str
    owner: str
    fallback_owner: str


@dataclass(frozen=True, slots=True)
class Action:
    id: str
    tier: Tier
    inventory: Inventory
    arguments: Mapping[str, Any] | None  # The JSON Schema, as written.
    bind_to: tuple[str, ...]
    sensitive: tuple[str, ...]
    evidence: frozenset[str]
    retry_block: timedelta
    operation: Any
    needs_usage: bool  # Some limit counts earlier requests.
    needs_history: bool  # Some expression reads `history`.

    @property
    def is_write(self) -> bool:
        return self.tier.rank > Tier.DRAFT.rank


@dataclass(frozen=True, slots=True)
class Policy:
    id: str
    version: int
    owner: str
    fallback_owner: str
    read_only: bool
    actions: Mapping[str, Action]
    roles: frozenset[str]  # Every role that it names.
    evidence_record: tuple[str, ...]
    retention_days: int | None
    document: str  # Canonical JSON of the file's content.
    hash: str  # SHA-256 of `document`, in hex.
