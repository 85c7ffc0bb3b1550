"""One HTTP call whose body has arrived. Each step of it that needs a thread gets a deadline of its own."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Self, TypeVar

from fourfold.serving import bridge, handlers, jobs
from fourfold.serving.pages import Page
from plumbing import call_deadline
from plumbing.call_deadline import CallDeadline
from plumbing.errors import Refusal
from plumbing.http import Answer

T = TypeVar("T")


class HttpCall:
    """Inside its `with` block, it notices when the caller closes the connection."""

    def __init__(self, scope: bridge.Scope, body: bytes, receive: bridge.Receive) -> None:
        self.scope, self._body, self._receive = bridge.for_wsgi(scope, body), body, receive
        self._deadline = CallDeadline(0)

    def __enter__(self) -> Self:
        self._left = asyncio.ensure_future(self._notice_departure())
        return self

    def __exit__(self, *_: object) -> None:
        self._left.cancel()
        del self._left  # It refers to this call, and after a long wait only a full garbage collection would free both.

    def departure(self) -> Awaitable[object]:
        return asyncio.shield(self._left)

    async def ask(self, more: dict[str, object] | None = None) -> Answer:
        """Call the view, with more in its environ."""
        return await self._answer(self.scope, self._body, more)

    async def get(self, path: str) -> Answer:
        """Read another path, as the same caller."""
        return await self._answer(bridge.as_get(self.scope, path), b"")

    async def send_page(self, send: bridge.Send) -> None:
        try:
            page = await self._run(self.scope, self._body, partial(Page, self.scope, self._body))
        except Refusal as refusal:
            await bridge.respond(send, bridge.unavailable_page(self.scope, refusal))
            return
        try:
            await page.send_headers(send)
            await page.send_part(send)
            while not page.is_complete:
                await self._run(self.scope, b"", page.read_part)
                await page.send_part(send)
        except Refusal:
            pass  # The server closes the connection, so the client sees that the download is not whole.
        finally:
            page.close()

    async def _answer(self, scope: bridge.Scope, body: bytes, more: dict[str, object] | None = None) -> Answer:
        view = partial(bridge.call, handlers.handler_for(scope["path"]), scope, body, more)
        try:
            return await self._run(scope, body, view)
        except Refusal as refusal:
            return bridge.problem(refusal)

    async def _run(self, scope: bridge.Scope, body: bytes, work: Callable[[], T]) -> T:
        def work_unless_useless() -> T:
            if jobs.is_useless_unanswered(scope):
                call_deadline.require_caller()
            return work()

        self._deadline = deadline = CallDeadline(jobs.seconds_for(scope["path"]))
        deadline.caller_left = self._left.done()
        return await jobs.pool_for(scope["path"]).run(jobs.job_for(scope, len(body)), deadline, work_unless_useless)

    async def _notice_departure(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._deadline.caller_left = True
