"""Questions about requests. Nothing here changes anything."""

from approvals.selectors.access import abilities, readable, reviewers
from approvals.selectors.queues import decidable, needing_attention
from approvals.selectors.reviews import Progress, has_lapsed_approval, progress

__all__ = [
    "Progress",
    "abilities",
    "decidable",
    "has_lapsed_approval",
    "needing_attention",
    "progress",
    "readable",
    "reviewers",
]
