"""Another MCP server behind the gate. Every message but `tools/call` passes both ways as it is."""

import argparse
import asyncio
import json
import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fourfold_client._client import AsyncFourfold
from fourfold_client._cycle import ToolError
from fourfold_client._gateway import as_text
from fourfold_client._guard import Guard
from fourfold_client._mcp import wire
from fourfold_client._mcp.gate import Gate
from fourfold_client._records import Json
from fourfold_client._values import fingerprint

EXIT_SECONDS = 5
INPUT_SECONDS = 900


@dataclass
class Exchange:
    """An approved call. If the server asks the user for input, the client goes on with it in a further message."""

    message: Json
    started: bool = False
    answer: bytes | Json | None = None


class Relay(Gate):
    def __init__(self, fourfold: AsyncFourfold, client: wire.Writer, wait: float, options: argparse.Namespace) -> None:
        super().__init__(fourfold, client, wait)
        self._options = options
        # With our key, the server could propose, claim and report in this agent's name.
        environment = {name: value for name, value in os.environ.items() if name != "FOURFOLD_KEY"}
        self._child = subprocess.Popen(options.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        assert self._child.stdin is not None
        self._server = wire.Writer(self._child.stdin)
        self._answers: dict[str | int, asyncio.Future[tuple[Json, bytes]]] = {}
        self._asking: list[tuple[str, asyncio.Future[Json]]] = []
        self._at_gate: set[asyncio.Task[Any] | None] = set()
        self.ended = asyncio.create_task(self._listen())

    def hand_on(self, message: Json, line: bytes) -> None:
        self._server.send(line)

    async def _listen(self) -> int:
        assert self._child.stdout is not None
        async for line in wire.lines(self._child.stdout):
            awaited = None
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                message = json.loads(line)
                awaited = None if "method" in message else self._answers.pop(message["id"])
            if awaited is None:
                self.client.send(line)
            elif not awaited.done():
                awaited.set_result((message, line))
        for awaited in self._answers.values():
            if not awaited.done():
                awaited.set_exception(ConnectionError("the MCP server ended during the call, whose outcome is unknown"))
        return await asyncio.to_thread(self._reap)

    async def call_tool(self, message: Json) -> None:
        if self._continues(message):
            return
        name, exchange = message["params"]["name"], Exchange(message)
        harmless = ToolError if name in self._options.no_effect else ()
        cycle = self.cycle(message, Guard(action=self._options.prefix + name, no_effect=harmless))
        progress, task = self.spawn(self.show_progress(message, cycle)), asyncio.current_task()

        async def run(arguments: Json) -> Any:
            progress.cancel()
            self._at_gate.discard(task)
            exchange.started = True
            return await self._exchange(exchange, {"name": name, "arguments": arguments})

        self._at_gate.add(task)
        try:
            result = await cycle.run(run)
            if not exchange.started:
                exchange.answer = wire.text_result(message, as_text(result), is_error=False)
        except ToolError:
            pass
        finally:
            progress.cancel()
            self._at_gate.discard(task)
        if exchange.answer is not None:
            self.client.send(exchange.answer)

    async def _exchange(self, exchange: Exchange, approved: Json) -> Any:
        # Only what the reviewer saw goes to the server, so the first message cannot bring answers of its own.
        passed: tuple[str, ...] = ("_meta",)
        while True:
            message = exchange.message
            params = {**{name: message["params"][name] for name in passed if name in message["params"]}, **approved}
            self._answers[message["id"]] = awaited = asyncio.get_running_loop().create_future()
            self._server.send({"jsonrpc": "2.0", "id": message["id"], "method": "tools/call", "params": params})
            answer, line = await awaited
            result = answer.get("result")
            if not isinstance(result, dict) or result.get("resultType") != "input_required":
                break
            self.client.send(line)
            exchange.message = await self._next_message(_turn(approved, result))
            passed = ("_meta", "inputResponses", "requestState")
        exchange.answer = line
        if not isinstance(result, dict) or result.get("isError"):
            raise ToolError(json.dumps(answer.get("error") or result))
        return result.get("structuredContent") or result.get("content")

    async def _next_message(self, turn: str) -> Json:
        asking: tuple[str, asyncio.Future[Json]] = (turn, asyncio.get_running_loop().create_future())
        self._asking.append(asking)
        try:
            message = await asyncio.wait_for(asking[1], INPUT_SECONDS)
        except TimeoutError:
            raise ToolError("The server asked for input, and the client never answered.") from None
        finally:
            self._asking.remove(asking)
        # Cancelling the further message must end this call.
        if task := asyncio.current_task():
            self.calls[message["id"]] = task
        return message

    def _continues(self, message: Json) -> bool:
        params = message["params"]
        if self._asking and ("inputResponses" in params or "requestState" in params):
            for turn, awaited in self._asking:
                if turn == _turn(params, params) and not awaited.done():
                    awaited.set_result(message)
                    return True
        return False

    async def close(self) -> None:
        for task in filter(None, self._at_gate):
            task.cancel()
        await self._server.close()
        await asyncio.to_thread(self._reap)
        await asyncio.wait([self.ended], timeout=EXIT_SECONDS)
        # Calls that reached the server are posting their receipts.
        if self.calls:
            await asyncio.wait(self.calls.values(), timeout=EXIT_SECONDS)
        await self.stop()

    def _reap(self) -> int:
        for urge in (self._child.terminate, self._child.kill):
            with suppress(subprocess.TimeoutExpired):
                return self._child.wait(EXIT_SECONDS)
            urge()
        return self._child.wait()


def _turn(call: Json, carrier: Json) -> str:
    return fingerprint(call["name"], call.get("arguments") or {}, carrier.get("requestState"))
