import asyncio
from dataclasses import replace

import pytest
from agents import FunctionTool, RunContextWrapper, Runner, UserError, function_tool

from fourfold_client import Guard
from fourfold_client.openai_agents import guard_tools
from tests.client.frameworks import PAUSED, OpenAIAgents


def pay(context: RunContextWrapper, amount: int) -> str:
    return f"Paid {amount!r} for {context.tool_call_id}."


def test_the_sdk_s_own_approval_is_no_authority(fourfold, wire, shop, order):
    agent = OpenAIAgents(fourfold, [pay], [("pay", {"amount": int(order[:8], 16)})], pause=True)
    agent.start()
    shop.decide(wire.proposal(), "reject", "Too much.")
    assert "Too much." in agent.resume(approve=True)


def test_waking_tells_what_still_waits_and_leaves_a_tool_s_own_approval_alone(offline, fake):
    agent = OpenAIAgents(offline, [], [("pay", {"amount": 4})])
    agent.agent = replace(
        agent.agent, tools=guard_tools(offline, [function_tool(pay, needs_approval=True)], pause=True)
    )
    fake.hold("pay")
    assert (agent.start(), agent.resume()) == (PAUSED, PAUSED)
    assert [request.id for request in agent.waiting] == [fake.requests[0].id]
    fake.approve("pay")
    assert (agent.resume(), agent.waiting) == (PAUSED, [])
    assert agent.resume(approve=True) == "Paid 4 for call_0."


def test_the_context_reaches_the_tool_but_not_the_reviewer(offline, fake):
    fake.approve("pay")
    assert OpenAIAgents(offline, [pay], [("pay", {"amount": "4"})]).start() == "Paid 4 for call_0."
    assert fake.requests[0].arguments == {"amount": 4}


def test_a_tool_with_no_python_function_gets_exactly_the_approved_json(offline, fake):
    async def echo(context, text):
        return text

    agent = OpenAIAgents(offline, [], [("pay", '{"amount": 400, "amount": 4}')])
    tools = guard_tools(offline, [FunctionTool("pay", "Pays.", {"type": "object"}, echo, strict_json_schema=False)])
    agent.agent = replace(agent.agent, tools=tools)
    fake.approve("pay")
    assert (agent.start(), fake.requests[0].arguments) == ('{"amount": 4}', {"amount": 4})


def test_invalid_arguments_go_back_to_the_model_unproposed(offline, fake):
    assert "error" in OpenAIAgents(offline, [pay], [("pay", {"amount": "lots"})], pause=True).start()
    assert fake.requests == []


def test_conversations_with_no_run_id_do_not_share_a_request(offline, fake):
    fake.approve("pay")
    for _ in range(2):
        asyncio.run(Runner.run(OpenAIAgents(offline, [pay], [("pay", {"amount": 4})]).agent, "Go."))
    assert [request.status for request in fake.requests] == ["executed", "executed"]


def test_pausing_needs_a_run_id(offline, fake):
    with pytest.raises(UserError, match="run_id"):
        asyncio.run(Runner.run(OpenAIAgents(offline, [pay], [("pay", {"amount": 4})], pause=True).agent, "Go."))


def test_a_misspelt_guard_or_a_bare_function_is_refused(offline):
    with pytest.raises(ValueError, match="'pya'"):
        guard_tools(offline, [function_tool(pay)], guards={"pya": Guard()})
    with pytest.raises(TypeError, match="function_tool"):
        guard_tools(offline, [pay])
