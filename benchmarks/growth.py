"""Does Fourfold slow down as requests pile up? And how soon are many that fall due together settled?

Each size gets a database of its own, with its events. The sizes take turns, so that a noisy machine treats them alike.
"""

import argparse
import json
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta

from tests.support.server import FOURFOLD, Installation

WAITING = 1000
DUE = 100
_TIMES = ("created_at", "expires_at", "due_at")


def serve(stored: int, together: int) -> None:
    """Runs in each installation, and times the step that each line of standard input names."""
    from django.db.models import F
    from django.test import Client

    from approvals import services
    from approvals.models import Request
    from benchmarks import seeding, shop
    from policies.models import Person

    agent = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {shop.set_up()}"})
    seeding.seed(WAITING, stored - WAITING, events=True)
    (reviewer := Client(SERVER_NAME="localhost")).force_login(Person.objects.get(username=shop.REVIEWER))

    def timed(call: Callable[[], object], expected: object) -> float:
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        assert getattr(result, "status_code", result) == expected, result
        return seconds

    def propose() -> float:
        body = shop.refund(secrets.token_hex(6))
        return timed(lambda: agent.post("/api/v1/requests", body, "application/json"), 201)

    def sweep(due: int) -> float:
        newest = Request.objects.filter(status="waiting_approval").order_by("-due_at").values_list("pk")[:due]
        day = timedelta(days=1)
        Request.objects.filter(pk__in=newest).update(**{name: F(name) - day for name in _TIMES})
        return timed(services.settle_due, due)

    def page(path: str) -> Callable[[], float]:
        return lambda: statistics.median(timed(lambda: reviewer.get(path), 200) for _ in range(5))

    def sweep_together() -> float:
        seeding.seed(together, 0)
        return sweep(together)

    steps: dict[str, Callable[[], float]] = {
        "proposal": lambda: statistics.median(propose() for _ in range(DUE)),
        f"sweep of {DUE}": lambda: sweep(DUE),
        "queue": page("/"),
        "admin: first page": page("/admin/"),
        "admin: requests": page("/admin/approvals/request/"),
        "admin: events": page("/admin/audit/event/"),
    }
    print(json.dumps(list(steps)), flush=True)
    for line in sys.stdin:
        print(steps.get(line.strip(), sweep_together)(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stored", type=int, nargs=2, default=[100_000, 1_000_000])
    parser.add_argument("--together", type=int, default=10_000, help="how many fall due at once")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    if min(options.stored) < WAITING:
        parser.error(f"Each size of --stored must be at least {WAITING}, the number of waiting requests.")

    with ExitStack() as stack:
        sizes = [_start(stack, stored, options.together) for stored in options.stored]
        steps = [json.loads(_answer(size)) for size in sizes][0]  # noqa: RUF015 (each must have answered)
        rounds = [[[_time(size, step) for size in sizes] for step in steps] for _ in range(options.rounds)]
        for position, step in enumerate(steps):
            small, large = (statistics.median(one[position][size] for one in rounds) for size in (0, 1))
            print(f"{step}: {small * 1000:.1f} ms, then {large * 1000:.1f} ms ({large / small - 1:+.0%})")
        print(f"{options.together} due together: {_time(sizes[1], 'together'):.1f} s")


def _start(stack: ExitStack, stored: int, together: int) -> "subprocess.Popen[str]":
    place = stack.enter_context(Installation(env={"FOURFOLD_MAX_OPEN_PER_AGENT": "100000"}))
    code = f"from benchmarks.growth import serve; serve({stored}, {together})"
    command = [*FOURFOLD, "shell", "--no-imports", "--verbosity", "0", "--command", code]
    pipe = subprocess.PIPE
    return stack.enter_context(subprocess.Popen(command, env=place.env, stdin=pipe, stdout=pipe, text=True))


def _time(size: "subprocess.Popen[str]", step: str) -> float:
    print(step, file=size.stdin, flush=True)
    return float(_answer(size))


def _answer(size: "subprocess.Popen[str]") -> str:
    assert size.stdout
    return str(size.stdout.readline())


if __name__ == "__main__":
    main()
