"""Proposals and whole cycles a second, and the statements of each step.

A cycle is a proposal, a decision by a signed-in person, a claim and a verified receipt, with beat and sealing running.
With --peer, Primary Path takes turns with Fourfold on the same PostgreSQL, and the ratios are what count.
"""

import argparse
import json
import secrets
import statistics
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks import peer, shop
from benchmarks.load import Connection, bearer, rate
from tests.support.server import Server, eventually

_SET_UP = """
import json
from django.test import Client
from benchmarks import shop, statements
from policies.models import Person

key = shop.set_up()
(reviewer := Client(SERVER_NAME="localhost")).force_login(Person.objects.get(username=shop.REVIEWER))
print(json.dumps([key, reviewer.cookies["sessionid"].value, statements.count(key, reviewer)]))
"""


class Fourfold:
    name = "Fourfold"

    def __init__(self, server: Server, more: list[Server]) -> None:
        key, session, self.statements = json.loads(server.python(_SET_UP))
        self._server = server
        self.ports = [each.port for each in (server, *more)]
        self._agent, token = bearer(key), "t" * 32
        self._reviewer = f"Cookie: sessionid={session}; csrftoken={token}\r\nX-CSRFToken: {token}\r\n"

    async def propose(self, connection: Connection) -> tuple[dict[str, Any], dict[str, Any]]:
        proposal = shop.refund(secrets.token_hex(6))
        request = await connection.call("POST", "/api/v1/requests", self._agent, proposal)
        assert request["status"] == "waiting_approval"
        return proposal, request

    async def cycle(self, connection: Connection) -> None:
        proposal, request = await self.propose(connection)
        for step, body in shop.later_steps(proposal, request["digest"]).items():
            headers = self._reviewer if step == "decisions" else self._agent
            answer = await connection.call("POST", f"/api/v1/requests/{request['id']}/{step}", headers, body)
        assert answer["verification"] == "verified"

    def finish_sealing(self) -> None:
        eventually(lambda: not self._server.sql("SELECT 1 FROM audit_unsealed LIMIT 1"), what="sealing")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a virtual environment with primarypath-server==1.0.3")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    if options.peer and (theirs := peer.python_build(options.peer)) != sys.version:
        parser.error(f"Builds of Python differ in speed. The peer's is {theirs}. Make its environment with this one.")

    no_limits = {"FOURFOLD_RATE_PER_MINUTE": "0", "FOURFOLD_MAX_OPEN_PER_AGENT": "0"}
    with ExitStack() as stack:
        server = stack.enter_context(Server("--workers", 1, env=no_limits))
        if server.env.get("DATABASE_URL") and server.sql("SHOW fsync") != [("on",)]:
            parser.error("This PostgreSQL has fsync off, so its figures would say nothing of production.")
        more = [stack.enter_context(server.beside("--only", "web", "--workers", 1)) for _ in range(options.workers - 1)]
        ours = Fourfold(server, more)
        print("Statements:", ", ".join(f"{step} {count}" for step, count in ours.statements.items()))
        systems: list[Any] = [ours]
        if options.peer:
            systems.append(stack.enter_context(peer.running(options.peer, options.workers)))
        for step in ("propose", "cycle"):
            _compare(systems, step, options)


def _compare(systems: list[Any], step: str, options: argparse.Namespace) -> None:
    rates: list[list[float]] = [[] for _ in systems]
    for _ in range(options.rounds + 1):
        for system, measured in zip(systems, rates, strict=True):
            measured.append(rate(system.ports, getattr(system, step), options.clients, options.seconds))
            systems[0].finish_sealing()  # So that none of it falls into the peer's turn.
    for system, measured in zip(systems, rates, strict=True):
        del measured[0]  # The round that warmed it up.
        print(f"{step}: {system.name} {_spread(measured, 0)} a second")
    if len(systems) == 2:
        print(f"{step}: ratio {_spread([ours / theirs for ours, theirs in zip(*rates, strict=True)], 2)}")


def _spread(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


if __name__ == "__main__":
    main()
