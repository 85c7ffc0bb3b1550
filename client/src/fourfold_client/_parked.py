"""Calls that stopped waiting and have no id of their own, kept so that repeating one finds its request again."""

import threading
from typing import Protocol

LIMIT = 10_000


class Parked(Protocol):
    def take(self, identity: str) -> str | None:
        """The idempotency key of a parked call, which only one caller gets."""

    def keep(self, identity: str, key: str) -> None: ...


class ParkedInMemory:
    def __init__(self) -> None:
        self._keys: dict[str, str] = {}
        self._lock = threading.Lock()

    def take(self, identity: str) -> str | None:
        with self._lock:
            return self._keys.pop(identity, None)

    def keep(self, identity: str, key: str) -> None:
        with self._lock:
            self._keys[identity] = key
            if len(self._keys) > LIMIT:
                del self._keys[next(iter(self._keys))]
