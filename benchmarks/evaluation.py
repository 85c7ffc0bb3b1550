"""How long does the engine take to judge one proposal, and does the size of the policy matter?

The sizes take turns, and the clock is the thread's CPU time, so a busy machine slows them alike.
"""

import argparse
import json
import statistics
import time
from datetime import UTC, datetime

from policies.engine import Facts, Policy, Requester, Tier, evaluate, parse

RULES = [
    ("args.amount > 1000", "independent_review"),
    ("args.amount > 100", "single_approval"),
    ('state.status != "paid"', "deny"),
    ('!("support" in requester.roles)', "deny"),
    ('args.order.startsWith("VIP")', "single_approval"),
]
MORE: dict[str, object] = {
    "arguments": {"required": ["order"], "properties": {"order": {"type": "string"}, "amount": {"type": "number"}}},
    "target": '"order/" + args.order',
    "changes": {"refunded": "args.amount"},
    "limits": {"records": 1, "reversible": True},
}


def build(size: int, more: dict[str, object]) -> Policy:
    rules = [{"id": f"rule{n}", "when": when, "tier": tier} for n, (when, tier) in enumerate(RULES)]
    actions = [{"id": f"action{n}", "tier": "bounded_autonomous", "rules": rules, **more} for n in range(size)]
    return parse(json.dumps({"policy": {"id": "bench", "version": 1, "owner": "ops"}, "actions": actions}))


def medians(policies: list[Policy], rounds: int) -> list[float]:
    """In microseconds. The proposals go through every action, and a third of them match a rule."""
    times: list[list[int]] = [[] for _ in policies]
    who, now = Requester("ana", ("support",)), datetime.now(UTC)
    for n in range(rounds):
        for policy, taken in zip(policies, times, strict=True):
            args, state = {"order": f"A{n}", "amount": n % 3 * 60}, {"status": "paid", "refunded": 0}
            facts = Facts(f"action{n % len(policy.actions)}", args, who, "bot", now, state)
            start = time.thread_time_ns()
            verdict = evaluate(policy, facts)
            taken.append(time.thread_time_ns() - start)
            assert verdict.tier is (Tier.SINGLE_APPROVAL if n % 3 == 2 else Tier.BOUNDED_AUTONOMOUS), verdict
    return [statistics.median(taken) / 1000 for taken in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, nargs="+", default=[10, 1000])
    parser.add_argument("--rounds", type=int, default=20_000)
    options = parser.parse_args()
    for title, more in (("5 rules", {}), ("5 rules, a schema, a target, a change and 2 limits", MORE)):
        found = medians([build(size, more) for size in options.actions], options.rounds)
        print(title)
        for size, median in zip(options.actions, found, strict=True):
            print(f"  {size:>5} actions: median {median:.1f} µs ({median / found[0] - 1:+.0%})")


if __name__ == "__main__":
    main()
