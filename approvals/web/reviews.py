"""One request, opened by one person."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.http import Http404, HttpRequest
from django.utils import timezone
from django.utils.functional import cached_property

from approvals import labels, selectors, services
from approvals.domain.access import Ability
from approvals.domain.lifecycle import Status
from approvals.models import Decision, Request
from approvals.web import visits
from approvals.web.content import Content
from audit.proof.canonical import sha256_hex
from policies.callers import compiled
from policies.engine.model import Action
from policies.models import Person
from policies.standing import Standing

BULKY = ("payload_text", "state", "story", "findings", "result")


class Opinion(NamedTuple):
    decision: Decision
    verdict: object  # In words.
    comment: str
    covered_for: list[str]


@dataclass(frozen=True)
class Review:
    request: Request
    standing: Standing
    decisions: list[Decision]
    abilities: frozenset[Ability]
    revealed: bool

    @cached_property
    def can(self) -> dict[str, bool]:
        return {ability.value: ability in self.abilities for ability in Ability}

    @cached_property
    def content(self) -> Content | None:
        return None if self.request.erased_at else Content(self.request, revealed=self.revealed)

    @cached_property
    def action(self) -> Action | None:
        """As the policy version that judged it has it. None if that version does not name it."""
        if self.request.erased_at:
            return None
        return compiled(self.request.payload.policy_hash).actions.get(self.request.action)

    @cached_property
    def progress(self) -> list[selectors.Progress]:
        return selectors.progress(self.request, self.decisions)

    @cached_property
    def has_lapsed(self) -> bool:
        approved = self.request.status == Status.APPROVED
        return approved and selectors.has_lapsed_approval(self.request, self.decisions, timezone.now())

    @property
    def tier(self) -> object:
        return labels.TIERS[self.request.tier]

    @property
    def is_blocking(self) -> bool:
        """Whether its rejection still blocks the same effect outside its own run."""
        return self.request.block_until is not None and timezone.now() < self.request.block_until

    @property
    def has_decided(self) -> bool:
        return any(one.person_id == self.standing.id and not one.withdrawn_at for one in self.decisions)

    @property
    def opinions(self) -> list[Opinion]:
        """Each decision that stands."""
        scrub = self.content.scrub if self.content else lambda _comment: ""
        return [
            Opinion(one, labels.VERDICTS[one.verdict], scrub(one.comment), _covered_for(one))
            for one in self.decisions
            if not one.withdrawn_at
        ]

    @property
    def version(self) -> str:
        """Changes whenever the decision panel would."""
        request, decided = self.request, [one.pk for one in self.decisions if not one.withdrawn_at]
        state = (request.status, request.due_at, request.audience, request.block_until, decided, sorted(self.abilities))
        return sha256_hex(repr((*state, self.has_lapsed)))[:16]


def open_review(http: HttpRequest, standing: Standing, request_id: UUID, *, light: bool = False) -> Review:
    """The request, settled. One that is not theirs to read is not found. `light` leaves its content unread."""
    unread = ("policy_version__document", "policy_version__source", *(BULKY if light else ()))
    request = Request.objects.select_related("policy_version").defer(*unread).filter(pk=request_id).first()
    if request is None:
        raise Http404
    request = services.settle(request)
    decisions = list(Decision.objects.filter(request_id=request_id).order_by("pk"))
    abilities = selectors.abilities(request, standing, decisions)
    if Ability.READ not in abilities:
        raise Http404
    revealed = Ability.REVEAL in abilities and visits.is_revealing(http, request_id)
    return Review(request, standing, decisions, abilities, revealed)


def _covered_for(decision: Decision) -> list[str]:
    """The colleagues whose roles a reviewer had borrowed."""
    lenders = {holder for _role, holder in decision.grants} - {decision.person_id}
    if not (lenders and decision.person_id):
        return []
    return sorted(Person.objects.filter(pk__in=lenders).values_list("username", flat=True))
