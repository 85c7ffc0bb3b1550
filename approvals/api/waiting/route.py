"""Sleep between calls of the ordinary view, which authenticates, validates and answers.

While a request is pending, the view adds the header `Fourfold-Pending`: the seconds until its next deadline.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import parse_qs
from uuid import UUID

from approvals.api.waiting.watcher import Watch, Watcher
from plumbing.http import Answer

PATH = re.compile(r"/api/v1/requests/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/wait")
PENDING = b"fourfold-pending"
DEFAULT_SECONDS = 30
LONGEST_SECONDS = 60
SHORTEST_SLEEP_SECONDS = 0.05
NOBODY_LISTENS = Answer(408, [], b"")


def match(method: str, path: str) -> UUID | None:
    found = PATH.fullmatch(path) if method == "GET" else None
    return UUID(found[1]) if found else None


class WaitingRoute:
    def __init__(self, watcher: Watcher, turns: int) -> None:
        self._watcher = watcher
        # Thousands of agents may arrive or fall due together. They queue here, because in the thread pool they would
        # delay proposals, and agents whose request has just been decided.
        self._turns = asyncio.Semaphore(turns)
        self._last_unavailable: Answer | None = None

    async def answer(
        self,
        request_id: UUID,
        query: bytes,
        ask: Callable[[], Awaitable[Answer]],
        departure: Callable[[], Awaitable[object]],
    ) -> Answer:
        """Call `ask` until the request is no longer pending, the timeout ends, the client leaves or we stop."""
        return (await self._wait(request_id, _timeout(query), ask, departure))[0]

    async def sleep(
        self,
        request_id: UUID,
        seconds: float,
        ask: Callable[[], Awaitable[Answer]],
        departure: Callable[[], Awaitable[object]],
    ) -> None:
        """The same for any time, as a series of waits: the watcher relies on a fresh look after each."""
        clock = asyncio.get_running_loop().time
        deadline, goes_on = clock() + seconds, True
        while goes_on and clock() < deadline:
            _, goes_on = await self._wait(request_id, min(LONGEST_SECONDS, deadline - clock()), ask, departure)

    async def _wait(
        self,
        request_id: UUID,
        seconds: float,
        ask: Callable[[], Awaitable[Answer]],
        departure: Callable[[], Awaitable[object]],
    ) -> tuple[Answer, bool]:
        """The last answer, and whether only the timeout ended the wait."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        left = asyncio.ensure_future(departure())
        try:
            # Start watching before the first call, so that a change between the two is not missed.
            with self._watcher.watching(request_id) as watch:
                left.add_done_callback(lambda _: watch.wake(urgent=True))
                answer, due_in = _split(await self._look(ask, watch, left))
                while due_in is not None and clock() < deadline and not self._over(left):
                    self._watcher.start()
                    due_at = clock() + max(due_in, SHORTEST_SLEEP_SECONDS)
                    with suppress(TimeoutError):
                        async with asyncio.timeout_at(min(deadline, due_at)):
                            await watch.woken.wait()
                    # Every change has its event, so after a quiet wait the last answer still holds.
                    was_quiet = deadline < due_at and not watch.woken.is_set() and self._watcher.is_reading
                    if was_quiet or self._over(left):
                        break
                    answer, due_in = _split(await self._look(ask, watch, left))
                return answer, due_in is not None and not self._over(left)
        finally:
            left.cancel()

    def _over(self, left: asyncio.Future[object]) -> bool:
        return left.done() or self._watcher.dismissed

    async def _look(self, ask: Callable[[], Awaitable[Answer]], watch: Watch, left: asyncio.Future[object]) -> Answer:
        """Call the view when its turn in the queue comes, or at once if the request changes."""
        turn, news = asyncio.create_task(self._turns.acquire()), asyncio.create_task(watch.urgent.wait())
        earlier = self._last_unavailable
        try:
            await asyncio.wait((turn, news), timeout=LONGEST_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            watch.clear()
            if left.done():
                return NOBODY_LISTENS
            # With the database stalled, each turn lasts until its deadline. So those in the queue share its 503.
            if self._last_unavailable and self._last_unavailable is not earlier and not news.done():
                return self._last_unavailable
            answer = await ask()
            if answer.status == HTTPStatus.SERVICE_UNAVAILABLE:
                self._last_unavailable = answer
            return answer
        finally:
            news.cancel()
            if not turn.cancel():
                self._turns.release()


def _timeout(query: bytes) -> float:
    try:
        return min(LONGEST_SECONDS, float(parse_qs(query.decode())["timeout"][-1]))
    except (KeyError, ValueError):
        return DEFAULT_SECONDS  # If it was there and wrong, the view refuses it.


def _split(answer: Answer) -> tuple[Answer, float | None]:
    due_in = next((float(value) for name, value in answer.headers if name == PENDING), None)
    return answer._replace(headers=[header for header in answer.headers if header[0] != PENDING]), due_in
