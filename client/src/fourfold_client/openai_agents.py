"""Fourfold for the OpenAI Agents SDK."""

import asyncio
import copy
import inspect
import json
from collections.abc import Iterable, Mapping
from typing import Any

from agents import FunctionTool, ModelBehaviorError, RunContextWrapper, RunState, Tool, UserError
from agents.function_schema import function_schema
from agents.tool import maybe_invoke_function_tool_failure_error_function, set_function_tool_failure_error_function
from agents.tool_context import ToolContext

from fourfold_client import _context
from fourfold_client._call import Call
from fourfold_client._client import Client
from fourfold_client._cycle import Cycle
from fourfold_client._decorator import flatten, unflatten
from fourfold_client._errors import FourfoldError, Unavailable
from fourfold_client._gateway import as_text, by_tool_name
from fourfold_client._guard import Guard
from fourfold_client._io import finish, settled
from fourfold_client._records import Request

__all__ = ["gateway_tools", "guard_tools", "wake"]


def guard_tools(
    fourfold: Client, tools: Iterable[FunctionTool], *, guards: Mapping[str, Guard] | None = None, pause: bool = False
) -> list[Tool]:
    """Copies of `tools` that run only under an approval. `guards` says more about some of them, by name.

    A call waits in place for its decision. With `pause`, the run returns with an interruption instead.
    """
    tools, guards = list(tools), guards or {}
    for tool in tools:
        if not isinstance(tool, FunctionTool):
            raise TypeError(f"Only a FunctionTool, such as @function_tool makes, can be guarded, and not {tool!r}.")
    if unknown := guards.keys() - {tool.name for tool in tools}:
        raise ValueError(f"guards= names {min(unknown)!r}, which is not one of the tools.")
    return [_Gate(fourfold, tool, guards.get(tool.name, Guard())).guarded(pause) for tool in tools]


def gateway_tools(fourfold: Client, *, pause: bool = False) -> list[Tool]:
    """A tool for each action that Fourfold itself runs for this agent."""

    async def unused(context: ToolContext[Any], text: str) -> Any:
        raise UserError("A gateway action runs on the server.")

    return [
        _Gate(
            fourfold,
            FunctionTool(name, action.description, action.arguments, unused, strict_json_schema=False),
            Guard(action=action.id),
            gateway=True,
        ).guarded(pause and action.tier != "observe")
        for name, action in by_tool_name(finish(fourfold._api(blocking=True).actions())).items()
    ]


async def wake(state: RunState[Any, Any]) -> list[Request]:
    """Let each paused call whose request has stopped waiting go on when `state` is run. Returns those still waiting.

    This approves nothing: a woken call still runs only if Fourfold grants its claim.
    """
    still_waiting = []
    for item in state.get_interruptions():
        invokers = (getattr(tool, "on_invoke_tool", None) for tool in item.agent.tools if tool.name == item.tool_name)
        gate = getattr(next(invokers, None), "__self__", None)
        text, call_id = item.arguments or "{}", item.call_id or ""
        if not isinstance(gate, _Gate):
            continue
        if request := await gate.waiting(text, call_id):
            still_waiting.append(request)
        elif not await gate.asks_for_itself(state._context, text, call_id):
            state.approve(item)
    return still_waiting


class _Gate:
    def __init__(self, fourfold: Client, tool: FunctionTool, guard: Guard, gateway: bool = False) -> None:
        self._fourfold, self._tool, self._guard, self._gateway = fourfold, tool, guard, gateway
        # By default the SDK turns a tool's exception into text, which here would look like a success.
        self._inner = set_function_tool_failure_error_function(copy.copy(tool), None)
        # Where there is a plain function, validate once ourselves: the reviewer then sees its defaults and coercions.
        self._function: Any = getattr(tool, "__wrapped__", None)
        self._schema = None
        if inspect.isfunction(self._function) or inspect.ismethod(self._function):
            self._schema = function_schema(self._function, strict_json_schema=False)

    def guarded(self, pause: bool) -> FunctionTool:
        tool = copy.copy(self._tool)
        tool.on_invoke_tool = self._invoke
        if pause:
            tool.needs_approval = self._needs_approval
        return tool

    async def _needs_approval(self, context: RunContextWrapper[Any], given: dict[str, Any], call_id: str) -> bool:
        """Only says whether to pause. The SDK can skip this, so the claim is made in `_invoke`."""
        text = json.dumps(given)
        try:
            return await self.asks_for_itself(context, text, call_id) or await self.waiting(text, call_id) is not None
        except Unavailable:
            return False

    async def asks_for_itself(self, context: Any, text: str, call_id: str) -> bool:
        """Whether the tool has its own `needs_approval`, which is the application's to answer."""
        own = self._tool.needs_approval
        answer = own(context, json.loads(text), call_id) if callable(own) else own
        return bool(await answer if inspect.isawaitable(answer) else answer)

    async def waiting(self, text: str, call_id: str) -> Request | None:
        if "run_id" not in _context.current.get():
            raise UserError("To pause and resume, work inside `with fourfold_client.context(run_id=...)`.")
        try:
            request = await self._cycle(text, call_id).propose(claim=False)
        except Unavailable:
            raise
        except Exception:
            # `_invoke` meets the same fault, and can tell the model.
            return None
        return request if request.status == "waiting_approval" else None

    async def _invoke(self, context: ToolContext[Any], text: str) -> Any:
        try:
            cycle = self._cycle(text, context.tool_call_id)
            result = await cycle.run(None if self._gateway else lambda values: self._run(context, values))
        except FourfoldError as refusal:
            return str(refusal)
        except Exception as error:
            told = await maybe_invoke_function_tool_failure_error_function(
                function_tool=self._tool, context=context, error=error
            )
            if told is None:
                raise
            return told
        return as_text(result) if self._gateway else result

    def _cycle(self, text: str, call_id: str) -> Cycle:
        try:
            given = json.loads(text or "{}")
            if not isinstance(given, dict):
                raise ValueError("the arguments must be an object")
            values = self._validate(given)
        except ValueError as error:
            raise ModelBehaviorError(f"Invalid JSON input for tool {self._tool.name}: {error}") from error
        # Models number their calls from one, so a call id means something only within a run.
        known = call_id if "run_id" in _context.current.get() else None
        return self._fourfold._cycle(Call.of(self._tool.name, values, self._guard, call_id=known, given=given), None)

    def _validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if self._schema is None:
            return given
        args, kwargs = self._schema.to_call_args(
            self._schema.params_pydantic_model.model_validate_json(json.dumps(given))
        )
        return flatten(self._signature().bind(*args, **kwargs))

    def _signature(self) -> inspect.Signature:
        """The function's parameters, without the context."""
        assert self._schema is not None
        return inspect.Signature(list(self._schema.signature.parameters.values())[self._schema.takes_context :])

    async def _run(self, context: ToolContext[Any], values: dict[str, Any]) -> Any:
        if self._schema is None:
            return await self._inner.on_invoke_tool(context, json.dumps(values))
        bound = unflatten(self._signature(), values)
        args = (context, *bound.args) if self._schema.takes_context else bound.args
        if inspect.iscoroutinefunction(self._function):
            return await self._function(*args, **bound.kwargs)
        return settled(await asyncio.to_thread(self._function, *args, **bound.kwargs))
