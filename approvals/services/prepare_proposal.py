"""The part of judging a proposal that needs no lock: who asks, what state the target is in, and what it would do."""

from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext_noop

from approvals import interfaces
from approvals.domain.binding import whole_floats
from approvals.domain.effect import Effect, call_key
from approvals.domain.file_state import ExpectedFile
from approvals.domain.inputs import Proposal
from approvals.domain.undo import reversal
from approvals.models import Request
from approvals.services import rate_limits
from approvals.services.flag_proposal import Flagging
from audit.proof.canonical import sha256_hex, written
from plumbing.errors import Refusal
from plumbing.messages import Message
from policies import engine, resources
from policies.callers import Caller
from policies.engine.facts import Facts, Requester
from policies.engine.model import Action
from policies.engine.shadow import with_unnamed
from policies.engine.verdict import Intent, Verdict
from policies.standing import Standing, find_requester

_UNKNOWN_REQUESTER = Message(gettext_noop("The requester is not an active person or service account."))
_NOT_PINNED = Message(gettext_noop("This key may not act for that requester."))
_PAUSED = Message(gettext_noop("This is paused. Do not try again until it is resumed."))
_CUT_OFF = Message(gettext_noop("The policy may no longer use this action's connection or function."))
_STATE_GIVEN = Message(gettext_noop("Fourfold reads this action's state itself. Leave out state and state_version."))


@dataclass(frozen=True)
class Draft:
    """A proposal on its way to becoming a request."""

    caller: Caller
    proposal: Proposal
    requester: Standing | None
    action: Action | None
    facts: Facts
    state_version: str | None
    outcome: Intent | Verdict  # A verdict at this stage is a denial.
    undoes: Request | None = None

    def do_slow_work(self) -> None:
        """Call it before the transaction. A large payload takes a second, and on SQLite every writer would wait."""
        _cached = self.arguments, self.state, self.floats, self.effect
        intent = self.outcome
        if isinstance(intent, Intent) and (intent.action.needs_flags or not intent.action.tier.is_automatic):
            self.flagging.examine(self.sensitive)

    @cached_property
    def arguments(self) -> Any:
        return written(self.proposal.arguments)

    @cached_property
    def state(self) -> Any:
        return written(self.facts.state)

    @cached_property
    def floats(self) -> list[int]:
        return whole_floats(self.proposal.arguments)

    @cached_property
    def effect(self) -> Effect:
        intent = self.outcome
        if not isinstance(intent, Intent):
            return Effect(self.proposal.action, "", "", self.proposal.targets)
        call = intent.effect_key if self.undoes else call_key(intent.facts)
        return Effect(self.proposal.action, intent.effect_key, call, intent.targets)

    @property
    def sensitive(self) -> tuple[str, ...]:
        """If it was denied before the rules were read, any of them might have held."""
        if isinstance(self.outcome, Intent):
            return self.outcome.sensitive
        return self.action.possibly_sensitive if self.action else ()

    @property
    def expected_file(self) -> ExpectedFile | None:
        """None if the policy itself says what changes."""
        intent = self.outcome
        if not isinstance(intent, Intent) or intent.changes or intent.action.operation or not intent.action.is_write:
            return None
        return ExpectedFile.of(self.facts.args, self.facts.state, self.state_version)

    @cached_property
    def flagging(self) -> Flagging:
        is_lasting = self.action is not None and self.action.is_lasting
        return Flagging(self.caller.agent_id, self.facts, self.effect.call_key if is_lasting else "")


def requester_of(caller: Caller, proposal: Proposal) -> Standing | None:
    if proposal.requester is not None:
        return find_requester(proposal.requester)
    return find_requester(caller.pinned_to[0]) if len(caller.pinned_to) == 1 else None


def prepare(caller: Caller, proposal: Proposal, undoes: Request | None = None) -> Draft:
    """Call this outside any transaction: for a gateway action it reads from the other system."""
    now = timezone.now()
    policy = with_unnamed(caller.policy) if caller.is_in_shadow(now) else caller.policy
    requester, action = requester_of(caller, proposal), policy.find(proposal.action)
    facts = Facts(
        action=proposal.action,
        args=proposal.arguments,
        requester=requester.as_requester if requester else Requester(proposal.requester or ""),
        agent=caller.name,
        now=now,
        state=proposal.state,
        targets=proposal.targets,
        workflow=proposal.workflow,
        run_id=proposal.run_id,
        provenance=proposal.provenance,
        risk_level=proposal.risk_level,
        has_evidence=bool(proposal.evidence),
        secret=settings.SECRET_KEY.encode(),
    )
    version = proposal.state_version
    denial = _denial_before_judging(caller, proposal, requester)
    if denial is None and action and action.operation:
        denial = _screen_for_gateway(caller, action, facts, version)
        if denial is None:
            with transaction.atomic():  # Check the agent's limits first, so that a refusal queries nothing.
                rate_limits.admit(caller.agent_id, facts.now, will_wait=not action.tier.is_automatic)
            try:
                gateway = interfaces.gateway
                reading = gateway.read_for_undo(action, undoes) if undoes else gateway.read_state(action, facts)
            except Refusal as refusal:
                if refusal.status == HTTPStatus.SERVICE_UNAVAILABLE:
                    raise
                denial = engine.deny(refusal.code, Message(refusal.detail))
            else:
                # The targets are the rows that were read, whichever target the agent named.
                facts, version = replace(facts, state=reading.state, targets=reading.targets), reading.version or None
    outcome = denial or (_prepare_undo(caller, facts, undoes) if undoes else engine.prepare(policy, facts))
    return Draft(caller, proposal, requester, action, facts, version, outcome, undoes)


def _denial_before_judging(caller: Caller, proposal: Proposal, requester: Standing | None) -> Verdict | None:
    if not caller.may_act_for(requester.id if requester else None):
        return engine.deny("unknown_requester", _NOT_PINNED)
    if requester is None:
        return engine.deny("unknown_requester", _UNKNOWN_REQUESTER)
    return engine.deny("paused", _PAUSED) if caller.is_paused(proposal.action) else None


def _screen_for_gateway(caller: Caller, action: Action, facts: Facts, state_version: str | None) -> Verdict | None:
    if facts.state is not None or state_version is not None:
        return engine.deny("invalid_arguments", _STATE_GIVEN)
    if resources.not_allowed([action], caller.policy.id):
        return engine.deny("not_allowed", _CUT_OFF)
    return engine.screen(caller.policy, facts)


def _prepare_undo(caller: Caller, facts: Facts, original: Request) -> Intent | Verdict:
    """An undo gets the review that the original called for, so the rules see what they saw then."""
    intent = engine.prepare(caller.policy, replace(original.facts, now=facts.now))
    if isinstance(intent, Verdict):
        return intent
    changes = reversal(original.changes, original.state, original.targets)
    return replace(intent, changes=changes, effect_key=sha256_hex(f"undo {original.id}"))
