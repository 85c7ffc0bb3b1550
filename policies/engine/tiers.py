"""The seven tiers and the four levels of risk, each from weakest to strictest."""

from enum import StrEnum
from functools import cached_property  # noqa: TID251 (no Django here, and each value is made once)


class Tier(StrEnum):
    OBSERVE = "observe"
    DRAFT = "draft"
    BOUNDED_AUTONOMOUS = "bounded_autonomous"
    REQUESTER_CONFIRMATION = "requester_confirmation"
    SINGLE_APPROVAL = "single_approval"
    INDEPENDENT_REVIEW = "independent_review"
    DENY = "deny"

    @cached_property
    def rank(self) -> int:
        return list(Tier).index(self)

    @cached_property
    def is_automatic(self) -> bool:
        return self.rank <= Tier.BOUNDED_AUTONOMOUS.rank


class Risk(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"
