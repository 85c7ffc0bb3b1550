"""Who must approve and by when, from an action and the rules that matched."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from policies.engine.model import Action, OnTimeout, Quorum, Review, Rule, Timing
from policies.engine.tiers import Tier


def quorums(action: Action, tier: Tier, winners: Sequence[Rule], *, own: bool) -> tuple[Quorum, ...]:
    """`own` says that the action reaches this tier without any rule, so no rule can replace its approvers."""
    if tier not in (Tier.SINGLE_APPROVAL, Tier.INDEPENDENT_REVIEW):
        return ()
    reviews = [rule.review for rule in winners if rule.review.roles or rule.review.people]
    if own or not reviews:
        reviews.insert(0, action.review)
    usual = action.review.roles or (action.inventory.owner,)
    found = (Quorum(r.roles or usual, 1 if tier is Tier.SINGLE_APPROVAL else r.people or 2) for r in reviews)
    return tuple(dict.fromkeys(found))


def timing(own: Review, fallback_owner: str, matched: Sequence[Review] = ()) -> Timing:
    """A rule can only shorten the action's times. Of the `on_timeout` that are stated, the least patient wins."""
    reviews = (*matched, own)
    stated = {review.on_timeout for review in reviews}
    fallback = (fallback_owner,) if fallback_owner else ()
    return Timing(
        decide=_at_most(own.decide, 60, (review.decide for review in matched)),
        execute=_at_most(own.execute, 15, (review.execute for review in matched)),
        receipt=_at_most(own.receipt, 15, (review.receipt for review in matched)),
        on_timeout=next((choice for choice in OnTimeout if choice in stated), OnTimeout.DENY),
        max_wait=_at_most(own.max_wait, 7 * 24 * 60, (review.max_wait for review in matched)),
        escalate_to=next((review.escalate_to for review in reviews if review.escalate_to), fallback),
    )


def fresh_auth(reviews: Iterable[Review]) -> timedelta | None:
    return min((review.fresh_auth for review in reviews if review.fresh_auth is not None), default=None)


def _at_most(own: timedelta | None, default_minutes: int, others: Iterable[timedelta | None]) -> timedelta:
    longest = timedelta(minutes=default_minutes) if own is None else own
    return min([longest, *(other for other in others if other is not None)])
