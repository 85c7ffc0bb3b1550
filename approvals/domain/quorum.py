"""Whether approvals are enough. It is a matching of people to roles, so their order never matters."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from policies.engine.model import Quorum


class Approval(NamedTuple):
    person: int
    grants: Collection[tuple[str, int]]  # Each role in which it can count, with the id of that role's holder.


def is_met(quorums: Sequence[Quorum], approvals: Sequence[Approval], added_roles: Collection[str] = ()) -> bool:
    """Whether every quorum is met. One approval may count for several. With no quorum, one approval is enough."""
    return bool(approvals) and all(filled(quorum, approvals, added_roles) == quorum.people for quorum in quorums)


def filled(quorum: Quorum, approvals: Sequence[Approval], added_roles: Collection[str] = ()) -> int:
    """How many of a quorum's seats these approvals fill. Escalation adds roles, and never asks for more of them."""
    roles = {*quorum.roles, *added_roles}
    # An approval under cover uses up the colleague who is away too, so that neither of the two counts twice.
    options = [
        usable
        for person, grants in approvals
        if (usable := [(role, frozenset({person, holder})) for role, holder in grants if role in roles])
    ]
    repeats = quorum.people - min(quorum.people, len(set(quorum.roles)))
    held = {role for usable in options for role, _ in usable}
    most = min(quorum.people, len(held) + repeats)
    return _best(options, frozenset(), frozenset(), repeats, most)


def _best(
    options: Sequence[Sequence[tuple[str, frozenset[int]]]],
    people: frozenset[int],
    roles: frozenset[str],
    repeats: int,
    most: int,
) -> int:
    """The most seats that `options` can still fill, up to `most`, repeating a role no more than `repeats` times."""
    best = 0
    for position, usable in enumerate(options):
        for role, uses in usable:
            if best >= min(most, len(options) - position):
                return best
            left = repeats - (role in roles)
            if left >= 0 and people.isdisjoint(uses):
                best = max(best, 1 + _best(options[position + 1 :], people | uses, roles | {role}, left, most - 1))
    return best
