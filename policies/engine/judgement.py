"""Gives an intent its tier: the strictest of the action's, the matching rules' and the limits'."""

from functools import lru_cache
from typing import NamedTuple

from fourfold.base.messages import Message, gettext_noop
from policies.engine import review
from policies.engine.expressions import HISTORY_FIELDS, ExpressionError, Scope
from policies.engine.facts import Facts, Past
from policies.engine.intents import NEVER_ALLOWED, UNEXPECTED, failed, prepare
from policies.engine.limits import check_limits
from policies.engine.model import Policy, Rule
from policies.engine.risk import assess
from policies.engine.tiers import Tier
from policies.engine.verdict import Check, Intent, Verdict

NO_PAST = Past()

_REASONS = {
    Tier.OBSERVE: Message(gettext_noop("The policy allows this read.")),
    Tier.DRAFT: Message(gettext_noop("The policy allows this draft.")),
    Tier.BOUNDED_AUTONOMOUS: Message(gettext_noop("The policy allows this, inside its limits.")),
    Tier.REQUESTER_CONFIRMATION: Message(gettext_noop("The policy asks the requester to confirm this.")),
    Tier.SINGLE_APPROVAL: Message(gettext_noop("The policy asks for one approval.")),
    Tier.INDEPENDENT_REVIEW: Message(gettext_noop("The policy asks for independent review.")),
    Tier.DENY: NEVER_ALLOWED,
}
_REJECTED = Message(gettext_noop("A reviewer lately rejected this action on this target, so a person must decide."))
_OPAQUE = Message(gettext_noop("The command is more than plain words, so a person must read it."))
_SERVICE = Message(gettext_noop("The requester must confirm this, and a service account cannot."))


class _Ground(NamedTuple):
    """One reason for a tier."""

    tier: Tier
    rule: str
    reason: Message


def evaluate(policy: Policy, facts: Facts, past: Past = NO_PAST) -> Verdict:
    intent = prepare(policy, facts)
    return intent if isinstance(intent, Verdict) else judge(intent, past)


def judge(intent: Intent, past: Past) -> Verdict:
    try:
        return _judge(intent, past)
    except ExpressionError as error:
        return failed(error)
    except Exception:  # Whatever went wrong, the answer is no.
        return UNEXPECTED


def _judge(intent: Intent, past: Past) -> Verdict:
    action = intent.action
    checks = [Check("arguments", True)] if action.validator else []
    if "source_record" in action.evidence:
        checks.append(Check("evidence.source_record", True))
    matched, saw_opaque_command = _match(intent, past, checks)

    own = [*_breaches(intent, past, checks), _Ground(action.tier, action.id, _REASONS[action.tier])]
    # These are floors like any other, so that a rule cannot take the place of one with something weaker.
    if past.target_rejected and all(ground.tier.is_automatic for ground in own):
        own.append(_Ground(Tier.SINGLE_APPROVAL, action.id, _REJECTED))
    if saw_opaque_command:
        reader = Tier.SINGLE_APPROVAL if intent.facts.requester.is_service else Tier.REQUESTER_CONFIRMATION
        own.append(_Ground(reader, action.id, _OPAQUE))
    by_rule = [_Ground(rule.tier, rule.id, _reason(rule)) for rule in matched]
    winner = max((*by_rule, *own), key=lambda ground: ground.tier.rank)  # The first of the strictest.
    if winner.tier is Tier.REQUESTER_CONFIRMATION and intent.facts.requester.is_service:
        winner = _Ground(Tier.DENY, winner.rule, _SERVICE)

    tier = winner.tier
    risk, risk_reasons = assess(intent, tier)
    if tier is Tier.DENY:
        return Verdict(tier, winner.rule, winner.reason, risk, risk_reasons, checks=tuple(checks))
    reviews = [rule.review for rule in matched]
    winners = [rule for rule in matched if rule.tier is tier]
    return Verdict(
        *winner,
        risk,
        risk_reasons,
        quorums=review.quorums(action, tier, winners, own=any(ground.tier is tier for ground in own)),
        timing=review.timing(action.review, action.inventory.fallback_owner, reviews) if reviews else action.timing,
        fresh_auth=None if tier.is_automatic else review.fresh_auth((action.review, *reviews)),
        checks=tuple(checks),
    )


def _match(intent: Intent, past: Past, checks: list[Check]) -> tuple[list[Rule], bool]:
    """The rules that match, and whether one of them was given a command that is not understood."""
    action, seen = intent.action, intent.variables
    if not action.rules:
        return [], False
    if action.needs_history:
        seen = {**seen, "history": {name: getattr(past.history, name) for name in HISTORY_FIELDS}}
    scope, matched = Scope(seen, action.rules_read), []
    together = action.conditions.each_holds(scope) if action.conditions else None
    for rule, holds in zip(action.rules, together or [r.when.holds(scope, r.id) for r in action.rules], strict=True):
        checks.append(_check("rule", rule.id, not holds))
        if holds:
            matched.append(rule)
    return matched, scope.saw_opaque_command


def _breaches(intent: Intent, past: Past, checks: list[Check]) -> list[_Ground]:
    grounds = []
    for name, breach, computed in check_limits(intent, past.usage):
        checks.append(_check("limit", name, breach is None))
        if breach:
            grounds.append(_Ground(intent.action.limits.over_limit if computed else Tier.DENY, f"limit.{name}", breach))
    return grounds


@lru_cache(maxsize=16_384)
def _check(kind: str, name: str, passed: bool) -> Check:
    return Check(f"{kind}.{name}", passed)


def _reason(rule: Rule) -> Message:
    if rule.reason:
        return Message(rule.reason)
    return Message(gettext_noop("The rule “%(rule)s” applies."), {"rule": rule.id})
