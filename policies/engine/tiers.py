"""The seven tiers and the four levels of risk, each from weakest to strictest."""

from enum import StrEnum


class Tier(StrEnum):
    OBSERVE = "observe"
    DRAFT = "draft"
    BOUNDED_AUTONOMOUS = "bounded_autonomous"
    REQUESTER_CONFIRMATION = "requester_confirmation"
    SINGLE_APPROVAL = "single_approval"
    INDEPENDENT_REVIEW = "independent_review"
    DENY = "deny"

    @property
    def rank(self) -> int:
        return _TIER_RANKS[self]

    @property
    def is_automatic(self) -> bool:
        return self.rank <= Tier.BOUNDED_AUTONOMOUS.rank


class Risk(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


_TIER_RANKS = {tier: rank for rank, tier in enumerate(Tier)}
