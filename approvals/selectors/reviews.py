"""How far the review of a request has come."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from approvals.domain import quorum
from approvals.domain.lifecycle import Choice
from approvals.models import Decision, Request
from approvals.selectors.access import is_reviewer, usable_grants
from policies.standing import Standing, standings


@dataclass(frozen=True, slots=True)
class Progress:
    roles: tuple[str, ...]
    people: int
    filled: int


def progress(request: Request, decisions: Iterable[Decision]) -> list[Progress]:
    """Each quorum, with the seats that the approvals filled when they were given."""
    approvals = [
        quorum.Approval(decision.person_id or -decision.pk, [tuple(grant) for grant in decision.grants])
        for decision in decisions
        if decision.verdict == Choice.APPROVE and not decision.withdrawn_at
    ]
    added = request.added_roles
    return [
        Progress(tuple(dict.fromkeys((*one.roles, *added))), one.people, quorum.filled(one, approvals, added))
        for one in request.terms.quorums
    ]


def as_it_stands(request: Request, decision: Decision, people: Mapping[int, Standing]) -> quorum.Approval | None:
    """An approval, in those of its roles that its giver still has. None if they have lost their standing."""
    standing = people.get(decision.person_id or 0)
    if standing is None or not is_reviewer(request, standing):
        return None
    given_as = {role for role, _ in decision.grants}
    grants = [grant for grant in usable_grants(request, standing) if grant.role in given_as]
    return quorum.Approval(standing.id, grants) if grants or not given_as else None


def has_lapsed_approval(request: Request, decisions: Iterable[Decision], now: datetime) -> bool:
    """Whether one of an approved request's approvers has lost their standing, which its claim would find."""
    given = [decision for decision in decisions if not decision.withdrawn_at]
    people = standings({decision.person_id or 0 for decision in given}, now) if given else {}
    return not all(as_it_stands(request, decision, people) for decision in given)


def is_approved(request: Request, approvals: Iterable[quorum.Approval | None]) -> bool:
    return quorum.is_met(request.terms.quorums, [one for one in approvals if one], request.added_roles)
