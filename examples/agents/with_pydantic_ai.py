"""A Pydantic AI agent that pauses for approval, and resumes in another process.

python with_pydantic_ai.py MODEL CONVERSATION "Cancel order 17"
python with_pydantic_ai.py MODEL CONVERSATION
"""

import asyncio
import sys
from pathlib import Path

import shop
from pydantic import TypeAdapter
from pydantic_ai import Agent, DeferredToolRequests, ModelMessage
from pydantic_ai.models import Model

from fourfold_client import Fourfold, Guard, context
from fourfold_client.pydantic_ai import FourfoldCapability

Paused = TypeAdapter(tuple[list[ModelMessage], DeferredToolRequests])


async def talk(model: Model | str, conversation: str, text: str | None = None) -> str:
    gate = FourfoldCapability(Fourfold(), guards={"cancel_order": Guard(state=shop.get_order)}, pause=True)
    agent: Agent[None, str | DeferredToolRequests] = Agent(
        model, tools=[shop.get_order, shop.cancel_order], capabilities=[gate], output_type=[str, DeferredToolRequests]
    )
    saved = Path(f"{conversation}.json")
    with context(requester="ana"):
        if text:
            result = await agent.run(text, conversation_id=conversation)
        else:
            history, waiting = Paused.validate_json(saved.read_bytes())
            wake = waiting.build_results(approve_all=True)  # This only wakes the calls. Fourfold still decides.
            result = await agent.run(message_history=history, deferred_tool_results=wake)
    if isinstance(result.output, DeferredToolRequests):
        saved.write_bytes(Paused.dump_json((result.all_messages(), result.output)))
        return "Waiting for approval."
    return result.output


if __name__ == "__main__":
    print(asyncio.run(talk(*sys.argv[1:])))
