"""The clock decides: whoever looks at a request first writes what is due, and beat looks at them all."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from approvals.domain.lifecycle import OPEN, UNCLAIMED, Status
from approvals.models import Request
from approvals.services.clock import apply_clock
from approvals.services.locking import locked
from approvals.services.unit import Unit
from policies.callers import Caller, caller_for
from policies.models import Agent

BATCH = 100


def settle(request: Request, caller: Caller | None = None) -> Request:
    """The request as it stands now. Give its agent's `caller`, if at hand, to save a query."""
    overdue = request.due_at is not None and request.due_at <= timezone.now()
    if not overdue and not _is_superseded(request, caller):
        return request
    with locked(request) as held:
        return held.request


def settle_due() -> int:
    """Settle every request that is due, and count them. Any number of sweeps may run at once."""
    settled = 0
    # In this order: a version that is no longer active when the second query runs will never be active again.
    in_use = set(Request.objects.filter(due_at__isnull=False).values_list("agent", "policy_version").distinct())
    active = dict(Agent.objects.values_list("pk", "policy__active"))
    for agent_id, version_id in in_use - active.items():
        settled += _sweep(Q(agent=agent_id, policy_version=version_id, due_at__isnull=False), active[agent_id])
    return settled + settle_overdue()


def settle_overdue() -> int:
    """Those past a deadline. With beat stopped, an escalation or an overdue receipt would be in nobody's queue."""
    now = timezone.now()
    overdue = Request.objects.filter(status__in=OPEN, due_at__lte=now)
    if not overdue.exists():
        return 0
    settled = _sweep(Q(due_at__lte=now))
    for pk in list(overdue.filter(status=Status.EXECUTING).values_list("pk", flat=True)):
        settle(Request.objects.get(pk=pk))
        settled += 1
    return settled


def _is_superseded(request: Request, caller: Caller | None) -> bool:
    if request.status not in UNCLAIMED:
        return False
    return (caller or caller_for(request.agent_id)).version_id != request.policy_version_id


def _sweep(which: Q, active_version_id: int | None = None) -> int:
    """Ending an unclaimed request touches no other, so row locks are enough, and many share one commit."""
    due = Request.objects.filter(which, status__in=UNCLAIMED).defer("payload_text", "state", "story", "findings")
    settled = 0
    while due.exists():
        with transaction.atomic():
            batch = list(due.select_for_update(skip_locked=True, no_key=True)[:BATCH])
            unit = Unit()
            for request in batch:
                apply_clock(unit, request, active_version_id)
            unit.flush()
        settled += len(batch)
        if len(batch) < BATCH:
            break
    return settled
