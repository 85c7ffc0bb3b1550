"""Sealing, the check, export and verification: events a second, and peak memory.

Each step is the real command in a process of its own, start-up included, on a throwaway installation. With
DATABASE_URL set, that is a new database on that PostgreSQL server.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from tests.support.server import FOURFOLD, Installation

MEGABYTE = 10**6
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[100_000], help="one run for each size")
    sizes = parser.parse_args().events
    print(f"{'events':>10}  {'step':<7}{'seconds':>9}{'events/s':>10}{'peak MB':>9}")
    for events in sizes:
        with Installation(env={"REDIS_URL": ""}) as installation:
            installation.python(f"from benchmarks.evidence import fill; fill({events})")
            key = installation.run("audit", "key").stdout.strip()
            steps = {
                "seal": ("audit", "seal"),
                "check": ("audit", "check"),
                "export": ("export", "--out", "export.zip"),
                "verify": ("verify", "export.zip", "--key", key),
            }
            for name, arguments in steps.items():
                seconds, peak = measure(installation, arguments)
                print(f"{events:>10,}  {name:<7}{seconds:>9.1f}{events / seconds:>10,.0f}{peak:>9.0f}", flush=True)
            print(f"{'':>10}  export.zip: {(installation.folder / 'export.zip').stat().st_size / MEGABYTE:,.1f} MB")


def measure(installation: Installation, arguments: tuple[str, ...]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    began = time.perf_counter()
    command = [*FOURFOLD, *arguments]
    with subprocess.Popen(command, env=installation.env, cwd=installation.folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"fourfold {arguments[0]} failed.")
    return time.perf_counter() - began, usage.ru_maxrss * _MAXRSS_UNIT / MEGABYTE


def fill(events: int) -> None:
    """Run one reviewed refund through the services, then record copies of its chain under new request ids."""
    from django.db import transaction

    from audit.models import Event
    from audit.proof.canonical import sha256_hex
    from audit.recorder import Entry, record_all
    from audit.selectors import chain as chain_of
    from fourfold.base.ids import uuid7
    from tests.export.shop import Shop

    request = Shop().refund()
    template = [Entry(r.kind, r.actor, content=r.content) for r in chain_of(request.id)]

    def copies() -> Iterator[list[Entry]]:
        while True:
            request_id = uuid7()
            payload = request.payload_text.replace(str(request.id), str(request_id))
            own = {"payload": payload, "digest": sha256_hex(payload), "state": order()}
            yield [
                replace(
                    entry, request_id=request_id, content={k: own.get(k, v) for k, v in (entry.content or {}).items()}
                )
                for entry in template
            ]

    entries = islice(chain.from_iterable(copies()), max(0, events - Event.objects.count()))
    while batch := list(islice(entries, 5000)):
        with transaction.atomic():
            record_all(batch)


def order() -> dict[str, Any]:
    """A record of about a kilobyte, as the state of a real order is."""
    items = [
        {"item_id": os.urandom(5).hex(), "name": "Desk lamp", "price": 31.5 + n, "options": {"color": "black"}}
        for n in range(8)
    ]
    return {"refunded": 0, "status": "delivered", "address": "12 Sample Street, Sampletown", "items": items}


if __name__ == "__main__":
    main()
