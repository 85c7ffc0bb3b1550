"""The workload that the benchmarks share: a shop's policy, its sample people, and its proposals."""

from typing import Any

POLICY = """
policy: {id: shop, version: 1, owner: lead, default: deny}
actions:
  - {id: get_order, tier: observe}
  - id: refund_order
    description: Refund an order
    tier: single_approval
    approver_roles: [lead]
    effect: write
    reversible: false
    expires_in_minutes: 1440
    arguments:
      type: object
      required: [order_id, amount]
      properties: {order_id: {type: string}, amount: {type: number, minimum: 0}}
    target: '"order/" + args.order_id'
    changes: {status: '"refunded"', refunded: args.amount}
    rules:
      - {id: not-paid, when: state.status != "paid", tier: deny, reason: Only a paid order can be refunded.}
      - id: large
        when: args.amount > 2000
        tier: independent_review
        approver_roles: [lead, finance]
        reason: The refund is above 2,000.
"""
REQUESTER, REVIEWER = "sample-clerk", "sample-lead"


def refund(order: object, status: str = "paid") -> dict[str, Any]:
    """A proposal that waits for one approval."""
    return {
        "action": "refund_order",
        "requester": REQUESTER,
        "arguments": {"order_id": f"W{order}", "amount": 40.5},
        "state": {"status": status, "total": 120.5, "refunded": 0, "customer": f"C{order}"},
        "run_id": f"run-{order}",
        "idempotency_key": f"call-{order}",
    }


def refunded(proposal: dict[str, Any]) -> dict[str, Any]:
    return {**proposal["state"], "status": "refunded", "refunded": proposal["arguments"]["amount"]}


def later_steps(proposal: dict[str, Any], digest: str) -> dict[str, dict[str, Any]]:
    """The rest of a cycle: the body for each route, in order."""
    return {
        "decisions": {"verdict": "approve", "digest": digest},
        "claim": {"attempt": "once", "arguments": proposal["arguments"], "state": proposal["state"]},
        "receipt": {"attempt": "once", "outcome": "succeeded", "receipt": {"id": 1}, "state_after": refunded(proposal)},
    }


def set_up() -> str:
    """Load the policy, add the people and the agent, and return the agent's key. Needs Django."""
    from audit.actors import FOURFOLD
    from policies import services

    services.load_policy(POLICY, FOURFOLD)
    services.create_person(REQUESTER, actor=FOURFOLD)
    services.create_person(REVIEWER, actor=FOURFOLD, roles=["lead"], admin=True)
    return services.issue_key(services.create_agent("shop-agent", "shop", actor=FOURFOLD), actor=FOURFOLD)[1]
