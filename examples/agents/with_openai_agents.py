"""An OpenAI Agents SDK agent that pauses for approval, and resumes in another process.

python with_openai_agents.py MODEL CONVERSATION "Cancel order 17"
python with_openai_agents.py MODEL CONVERSATION
"""

import asyncio
import sys
from pathlib import Path

import shop
from agents import Agent, Model, Runner, RunState, function_tool

from fourfold_client import Fourfold, Guard, context
from fourfold_client.openai_agents import guard_tools, wake


async def talk(model: Model | str, conversation: str, text: str | None = None) -> str:
    tools = guard_tools(
        Fourfold(),
        [function_tool(shop.get_order), function_tool(shop.cancel_order)],
        guards={"cancel_order": Guard(state=shop.get_order)},
        pause=True,
    )
    agent = Agent(name="Support", model=model, tools=tools)
    saved = Path(f"{conversation}.json")
    with context(requester="ana", run_id=conversation):
        if text:
            result = await Runner.run(agent, text)
        else:
            state = await RunState.from_string(agent, saved.read_text())
            await wake(state)
            result = await Runner.run(agent, state)
    if result.interruptions:
        saved.write_text(result.to_state().to_string())
        return "Waiting for approval."
    return str(result.final_output)


if __name__ == "__main__":
    print(asyncio.run(talk(*sys.argv[1:])))
