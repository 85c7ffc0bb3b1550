"""Put an agent's tools behind Fourfold: propose, wait, claim, run once, and post the receipt."""

from fourfold_client._client import AsyncFourfold, Fourfold
from fourfold_client._context import context
from fourfold_client._errors import (
    AlreadyRan,
    Cancelled,
    ChangesRequested,
    Denied,
    Expired,
    Failed,
    FourfoldError,
    Invalidated,
    InvalidCall,
    NeedsAttention,
    Refused,
    Rejected,
    StillWaiting,
    Unavailable,
)
from fourfold_client._guard import Guard, Versioned
from fourfold_client._records import Action, Decision, Request

__all__ = [
    "Action",
    "AlreadyRan",
    "AsyncFourfold",
    "Cancelled",
    "ChangesRequested",
    "Decision",
    "Denied",
    "Expired",
    "Failed",
    "Fourfold",
    "FourfoldError",
    "Guard",
    "InvalidCall",
    "Invalidated",
    "NeedsAttention",
    "Refused",
    "Rejected",
    "Request",
    "StillWaiting",
    "Unavailable",
    "Versioned",
    "context",
]
