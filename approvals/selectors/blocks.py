"""Earlier requests that stand in the way of a new one, or of a claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from approvals.domain.lifecycle import Choice
from approvals.models import Request
from audit.proof.canonical import sha256_hex
from fourfold.base import rows
from policies.engine.effects import fold

_IN_FORCE = "r.block_until IS NOT NULL AND (r.block_until > %s OR (r.run_id <> '' AND r.run_id = %s))"
# An overdue receipt counts before anybody has written that it is overdue.
_SAME_EFFECT = f"""
    SELECT CASE WHEN r.status = 'rejected' THEN 'rejected' ELSE 'unresolved' END, r.id FROM approvals_request r
    WHERE r.effect_key = %s AND r.status IN ('rejected', 'needs_attention', 'executing')
    AND (r.status = 'needs_attention' OR (r.is_write AND r.due_at <= %s) OR ({_IN_FORCE}))"""
# Scalar subqueries, here and below, and not joins: PostgreSQL keeps the plan that it made while the tables were small,
# and for a join that plan reads every request.
_SAME_TARGET = f"""
    SELECT 'rejected_target', t.request_id FROM approvals_requesttarget t
    WHERE (SELECT r.action = %s AND {_IN_FORCE} FROM approvals_request r WHERE r.id = t.request_id)
    AND t.rejected_key IS NOT NULL AND t.rejected_key IN """
_BOUND_TO_TARGET = """
    SELECT DISTINCT t.request_id FROM approvals_requesttarget t WHERE t.request_id <> %s AND t.open_until > %s
    AND (SELECT r.is_bound AND r.status IN ('waiting_approval', 'approved') FROM approvals_request r
        WHERE r.id = t.request_id)
    AND t.target IN """


@dataclass(frozen=True, slots=True)
class Blocks:
    rejected: UUID | None = None  # The same effect.
    unresolved: UUID | None = None  # The same effect, with an outcome that nobody knows.
    rejected_target: UUID | None = None  # The same action on one of these targets.


def target_key(target: str) -> str:
    """Like an effect, a rejected target is known in any letter case and spacing."""
    return sha256_hex(fold(target))


def blocks_on(action: str, effect_key: str, targets: Sequence[str], run_id: str, now: datetime) -> Blocks:
    sql, params = _SAME_EFFECT, [effect_key, now, now, run_id]
    if targets:
        sql += f" UNION ALL {_SAME_TARGET}({rows.marks(targets)})"
        params += [action, now, run_id, *map(target_key, targets)]
    return Blocks(**{kind: UUID(str(request_id)) for kind, request_id in rows.fetch(sql, params)})


def rejection_comment(request_id: UUID) -> str:
    """It is quoted in other requests, so it may not carry this one's sensitive values there."""
    request = Request.objects.get(pk=request_id)
    comment = "".join(one.comment for one in request.live_decisions if one.verdict == Choice.REJECT)
    return str(request.redactor.anything(comment)) if request.terms.sensitive and not request.erased_at else comment


def unclaimed_neighbours(request: Request, now: datetime) -> list[UUID]:
    """The other requests that are bound to the state of one of its targets, and could still be claimed."""
    if not (targets := request.targets):
        return []
    found = rows.fetch(f"{_BOUND_TO_TARGET}({rows.marks(targets)})", [request.id, now, *targets])
    return [UUID(str(request_id)) for (request_id,) in found]


def writes_executing_on(targets: Sequence[str]) -> list[Request]:
    if not targets:
        return []
    where = f"""status = 'executing' AND is_write AND EXISTS (SELECT 1 FROM approvals_requesttarget t
        WHERE t.request_id = approvals_request.id AND t.target IN ({rows.marks(targets)}))"""
    return rows.select(Request, where, targets)
