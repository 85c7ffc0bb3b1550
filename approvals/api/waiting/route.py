"""Sleep between two calls of the ordinary view, which authenticates, validates and answers.

While a request is pending, the view adds the header `Fourfold-Pending`: the seconds until the clock changes it.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import parse_qs
from uuid import UUID

from approvals.api.waiting.watcher import Watcher
from fourfold.base.http import Answer

PATH = re.compile(r"/api/v1/requests/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/wait")
PENDING = b"fourfold-pending"
DEFAULT_SECONDS = 30
LONGEST_SECONDS = 60
SHORTEST_SLEEP_SECONDS = 0.05


def match(method: str, path: str) -> UUID | None:
    found = PATH.fullmatch(path) if method == "GET" else None
    return UUID(found[1]) if found else None


class WaitingRoute:
    def __init__(self, watcher: Watcher, turns: int) -> None:
        self._watcher = watcher
        # Thousands of agents may arrive or time out together. They queue here, not in the pool, where they would
        # stand before proposals and before an agent that has just been woken.
        self._turns = asyncio.Semaphore(turns)

    async def answer(
        self,
        request_id: UUID,
        query: bytes,
        ask: Callable[[], Awaitable[Answer]],
        departure: Callable[[], Awaitable[object]],
    ) -> Answer:
        """Call `ask` until the request is no longer pending, the timeout ends, the client leaves or we stop."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + _timeout(query)
        left = asyncio.ensure_future(departure())
        try:
            # Watched from before the first look, so that no change can fall between the two.
            with self._watcher.watching(request_id) as changed:
                left.add_done_callback(lambda _: changed.set())
                async with self._turns:
                    changed.clear()
                    answer, due_in = _split(await ask())
                while due_in is not None and clock() < deadline and not self._over(left):
                    self._watcher.start()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(max(min(deadline - clock(), due_in), SHORTEST_SLEEP_SECONDS)):
                            await changed.wait()
                    if self._over(left):
                        break
                    answer, due_in = _split(await self._ask_again(ask, changed))
                return answer
        finally:
            left.cancel()

    def _over(self, left: asyncio.Future[object]) -> bool:
        return left.done() or self._watcher.dismissed

    async def _ask_again(self, ask: Callable[[], Awaitable[Answer]], changed: asyncio.Event) -> Answer:
        if changed.is_set():
            changed.clear()
            return await ask()
        async with self._turns:
            return await ask()


def _timeout(query: bytes) -> float:
    try:
        return min(LONGEST_SECONDS, float(parse_qs(query.decode())["timeout"][-1]))
    except (KeyError, ValueError):
        return DEFAULT_SECONDS  # If it was there and wrong, the view refuses it.


def _split(answer: Answer) -> tuple[Answer, float | None]:
    due_in = next((float(value) for name, value in answer.headers if name == PENDING), None)
    return answer._replace(headers=[header for header in answer.headers if header[0] != PENDING]), due_in
