"""Who a call is for and which run it belongs to. Code sets this; the model never does."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any

from fourfold_client._values import encode

current: ContextVar[Mapping[str, Any]] = ContextVar("fourfold_context", default=MappingProxyType({}))


@contextmanager
def context(
    *,
    requester: str | None = None,
    run_id: str | None = None,
    call_id: str | None = None,
    workflow: str | None = None,
    reason: str | None = None,
    risk_level: str | None = None,
    evidence: Sequence[Mapping[str, str]] | None = None,
    provenance: Mapping[str, Any] | None = None,
) -> Iterator[None]:
    """Describe the guarded calls made inside the block. An inner block adds to an outer one.

    With a `call_id`, the same call in the same run is one request, in whichever process it is repeated.
    """
    given = {
        "requester": requester,
        "run_id": run_id,
        "call_id": call_id,
        "workflow": workflow,
        "reason": reason,
        "risk_level": risk_level,
        "evidence": evidence,
        "provenance": provenance,
    }
    facts = encode({name: value for name, value in given.items() if value is not None}, "context")
    token = current.set({**current.get(), **facts})
    try:
        yield
    finally:
        current.reset(token)
