"""How many SQL statements each step takes, not counting the beginning and end of its transaction."""

from typing import Any

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks import shop

_TRANSACTION = ("BEGIN", "COMMIT", "SAVEPOINT", "RELEASE")


def count(key: str, reviewer: Client) -> dict[str, int]:
    agent, counts = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {key}"}), {}

    def post(step: str, path: str, body: object) -> Any:
        with CaptureQueriesContext(connection) as queries:
            answer = (reviewer if step == "decisions" else agent).post(f"/api/v1/{path}", body, "application/json")
        assert answer.status_code < 300, answer.content
        counts[step] = sum(not query["sql"].startswith(_TRANSACTION) for query in queries)
        return answer.json()

    for order in ("to-fill-the-caches", "counted"):
        request = post("proposal", "requests", proposal := shop.refund(order))
        for step, body in shop.later_steps(proposal, request["digest"]).items():
            post(step, f"requests/{request['id']}/{step}", body)
    post("read with claim", "requests", {"action": "get_order", "requester": shop.REQUESTER, "claim": "once"})
    return counts
