"""The transaction in which a stored request is changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple

from django.db import transaction

from approvals.domain.lifecycle import UNCLAIMED
from approvals.models import Request
from approvals.services.clock import apply_clock
from approvals.services.unit import CHANGING, Unit
from fourfold.base import locks, rows
from fourfold.base.errors import Refusal
from fourfold.base.locks import Lock, Scope
from policies.callers import Caller, caller_for
from policies.engine.tiers import Tier


class Locked(NamedTuple):
    unit: Unit
    request: Request
    caller: Caller | None  # The request's agent as it stands, for as long as the request is unclaimed.


def effect_locks(effect_key: str, targets: Sequence[str], *, shared: bool) -> list[Lock]:
    return [Lock(Scope.EFFECT, effect_key, shared), *(Lock(Scope.TARGET, target, shared) for target in targets)]


@contextmanager
def locked(request: Request) -> Iterator[Locked]:
    """Lock a request, read it again and settle it. A refusal is raised after the commit, so what is due is kept."""
    # Automatic reads change nothing that another request could depend on, so they need not queue up.
    shared = not request.is_write and Tier(request.tier).is_automatic
    refusal = None
    with transaction.atomic():
        wanted = [locks.RELY_ON_AUTHORITY, *effect_locks(request.effect_key, request.targets, shared=shared)]
        fresh = _lock_row(request, after=wanted)
        caller = caller_for(fresh.agent_id) if fresh.status in UNCLAIMED else None
        unit = Unit()
        apply_clock(unit, fresh, caller.version_id if caller else None)
        try:
            yield Locked(unit, fresh, caller)
        except Refusal as error:
            refusal = error
        unit.flush()
    if refusal:
        raise refusal


def _lock_row(request: Request, after: Sequence[Lock]) -> Request:
    """What was proposed is read once, as it may be large and only erasure changes it."""
    fresh = copy(request)
    vars(fresh).pop("live_decisions", None)
    rows.lock_and_refresh(fresh, (*CHANGING, "requester_id", "erased_at"), after=locks.taking(after))
    return fresh if fresh.erased_at == request.erased_at else Request.objects.get(pk=request.pk)
