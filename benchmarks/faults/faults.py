"""The faults. Each is done to a process that this run started."""

import random
import signal
from collections.abc import Callable
from functools import partial

from benchmarks.faults.services import PostgreSQL, Redis
from tests.support.server import Server, eventually


class Faults:
    def __init__(self, server: Server, database: PostgreSQL, broker: Redis, seed: int) -> None:
        self._server, self._dice = server, random.Random(seed)
        self._killed: set[int] = set()
        self._deck: list[str] = []
        self._kinds: dict[str, Callable[[], None]] = {
            "kill one web process": lambda: self._kill(self._dice.choice(["web-1", "web-2"])),
            "kill all web processes": partial(self._kill, "web"),
            "kill the workers": partial(self._kill, "worker"),
            "kill beat": partial(self._kill, "beat"),
            "restart Redis empty": partial(broker.restart, signal.SIGKILL),
            "restart PostgreSQL": partial(database.restart, signal.SIGINT),
            "restart PostgreSQL in immediate mode": partial(database.restart, signal.SIGQUIT),
        }

    def strike(self) -> str:
        """Deal from a shuffled deck, so that even a short run meets every kind."""
        self._deck = self._deck or self._dice.sample(list(self._kinds), len(self._kinds))
        self._kinds[kind := self._deck.pop()]()
        return kind

    def _kill(self, part: str) -> None:
        def replaced() -> set[int] | None:
            pids = {pid for name, pid in self._server.pids().items() if name.startswith(part)}
            return None if pids & self._killed else pids

        self._killed |= eventually(replaced, what=f"{part} to be replaced")
        self._server.kill(part)
