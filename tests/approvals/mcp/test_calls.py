"""Hosts call a real Fourfold at /mcp, which calls a real MCP server."""

import asyncio
import json
import socket
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.approvals.mcp.conftest import Desk, Host
from tests.client_js.npm import PACKAGE, npm
from tests.gateway.mcp_servers import TOKEN, everything_server
from tests.support import needs
from tests.support.server import Server, eventually

pytestmark = [pytest.mark.slow, pytest.mark.each_database]

ECHO = """
policy: {id: shop, version: 1, owner: supervisor, default: deny}
actions:
  - id: echo
    tier: single_approval
    operation: {kind: mcp, connection: shop, params: {all: args}, run: {tool: echo, arguments: "{all}"}}
"""


@asynccontextmanager
async def official(desk, wait, on_answer=()):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    headers = {"Authorization": f"Bearer {desk.key}", "Fourfold-Requester": "ana"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=90, event_hooks={"response": on_answer}) as http,
        Client(streamable_http_client(f"{desk.server.url}/mcp?wait={wait}", http_client=http)) as client,
    ):
        yield client


def test_the_official_python_client_outlasts_a_long_review_and_gets_the_tools_own_result(desk, shop, order):
    async def run():
        async with official(desk, wait=1) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["shop_refund", "small_refund"]
            first, second = [await client.call_tool("shop_refund", {"order": order}) for _ in range(2)]
        assert (first.is_error, first.content, shop.runs.count(order)) == (True, second.content, 0)
        desk.approve(desk.linked(first.content[0].text))
        async with official(desk, wait=60) as client:
            return await client.call_tool("shop_refund", {"order": order})

    result, said = asyncio.run(run()), f"Refunded 10 on {order}."
    assert (result.is_error, result.content[0].text, result.structured_content) == (False, said, {"result": said})
    assert (desk.statuses(order), shop.runs.count(order)) == (["executed"], 1)


def test_the_official_python_client_cancels(desk, shop, order):
    answered = asyncio.Event()

    async def notice(answer):
        if b"tools/call" in answer.request.content:
            await answer.aread()
            answered.set()

    async def run():
        async with official(desk, wait=60, on_answer=[notice]) as client:
            call = asyncio.create_task(client.call_tool("shop_refund", {"order": order}))
            await asyncio.to_thread(desk.in_flight, order)
            call.cancel()
            await asyncio.to_thread(eventually, lambda: desk.statuses(order) == ["cancelled"])
            # The SDK fails if it is closed while the answer to the cancelled call is on its way.
            await asyncio.wait_for(answered.wait(), 90)
            assert (await client.list_tools()).tools

    asyncio.run(run())
    assert order not in shop.runs


def typescript(desk, name, **arguments):
    node = needs.program("node")
    if not (PACKAGE / "node_modules").exists():
        npm(PACKAGE, "ci", "--ignore-scripts")
    headers = {"Authorization": f"Bearer {desk.key}", "Fourfold-Requester": "ana"}
    call = {"name": name, "arguments": arguments}
    given = json.dumps({"address": f"{desk.server.url}/mcp", "headers": headers, "call": call})
    program = Path(__file__).with_name("official_client.mjs").read_text()
    command = [node, "--input-type=module", "--eval", program, given]
    return subprocess.Popen(command, cwd=PACKAGE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)


def test_the_official_typescript_client_lists_cancels_and_calls(desk, shop, order):
    with typescript(desk, "shop_refund", order=order) as client:
        assert json.loads(client.stdout.readline()) == ["shop_refund", "small_refund"]
        client.stdin.write(b"call\n")
        desk.in_flight(order)
        client.stdin.write(b"cancel\n")
        assert json.loads(client.stdout.readline()) == "cancelled"
        eventually(lambda: desk.statuses(order) == ["cancelled"])
        client.stdin.write(b"call\n")
        eventually(lambda: len(desk.requests(order)) == 2)
        desk.approve(desk.requests(order)[1])
        assert json.loads(client.stdout.readline())["content"] == [{"type": "text", "text": f"Refunded 10 on {order}."}]
    assert (desk.statuses(order), shop.runs.count(order)) == (["cancelled", "executed"], 1)


def test_both_official_clients_reach_a_third_partys_server(tmp_path):
    async def python():
        async with official(desk, wait=0) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["echo"]
            waiting = await client.call_tool("echo", {"message": "from-python"})
        desk.approve(desk.linked(waiting.content[0].text))
        async with official(desk, wait=60) as client:
            return await client.call_tool("echo", {"message": "from-python"})

    with (
        everything_server(tmp_path) as url,
        Server(env={"FOURFOLD_CONNECTION_SHOP": url, "FOURFOLD_CONNECTION_SHOP_TOKEN": TOKEN}) as server,
    ):
        desk = Desk(server, ECHO)
        assert asyncio.run(python()).content[0].text == "Echo: from-python"
        with typescript(desk, "echo", message="from-node") as client:
            assert json.loads(client.stdout.readline()) == ["echo"]
            client.stdin.write(b"call\n")
            desk.approve(desk.in_flight("from-node"))
            assert json.loads(client.stdout.readline())["content"] == [{"type": "text", "text": "Echo: from-node"}]
        assert desk.statuses("from-") == ["executed"] * 2


def test_another_process_picks_up_a_result_once_and_hears_a_cancellation(desk, host, shop, order, background):
    desk.approve(desk.linked(host.call({"order": order, "amount": 3}, wait=0)))
    eventually(lambda: desk.statuses(order) == ["executed"])
    with desk.server.beside("--only", "web") as other:
        assert Host(other.url, desk.key).call({"amount": 3, "order": order}) == f"Refunded 3 on {order}."
        # The first session was told to call again, so it gets the same result.
        assert host.call({"order": order, "amount": 3}) == f"Refunded 3 on {order}."
        again = background(host.call, {"order": order, "amount": 3}, id=7)
        desk.in_flight(order)
        host.cancel(7, url=other.url)
    assert "was cancelled" in again.result()
    assert (desk.statuses(order), shop.runs.count(order)) == (["executed", "cancelled"], 1)


def test_after_a_delivered_result_an_identical_call_runs_again(host, shop, order):
    assert [host.call({"order": order}, "small_refund") for _ in range(3)] == [f"Refunded 10 on {order}."] * 3
    assert shop.runs.count(order) == 3


def test_identical_calls_that_arrive_together_make_one_request(desk, host, order, background):
    calls = [background(host.call, {"order": order}, wait=0) for _ in range(6)]
    assert len({call.result() for call in calls}) == 1
    assert desk.statuses(order) == ["waiting_approval"]


def test_a_dropped_connection_neither_withdraws_the_request_nor_loses_the_result(desk, host, shop, order):
    params = {"name": "shop_refund", "arguments": {"order": order}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = host.headers | {"Host": "localhost", "Content-Type": "application/json", "Content-Length": len(body)}
    lines = ["POST /mcp HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", body]
    with socket.create_connection(("127.0.0.1", desk.server.port)) as connection:
        connection.sendall("\r\n".join(lines).encode())
        request = desk.in_flight(order)
    desk.approve(request)
    eventually(lambda: desk.statuses(order) == ["executed"])
    assert (host.call({"order": order}), shop.runs.count(order)) == (f"Refunded 10 on {order}.", 1)


def test_only_the_cancellation_of_a_call_in_flight_withdraws(desk, host, order, background):
    host.call({"order": order}, id=1, wait=0)
    host.cancel(1)
    call = background(host.call, {"order": order}, id=2)
    request = desk.in_flight(order)
    Host(host.url, desk.key).cancel(2)
    desk.approve(request)
    assert call.result().startswith("Refunded")


def test_a_cancellation_that_overtakes_its_call_stops_it(desk, host, order):
    host.cancel(1)
    assert "was cancelled" in host.call({"order": order}, "small_refund", id=1)
    assert desk.statuses(order) == []


def test_a_cancellation_during_the_run_keeps_the_result_for_a_retry(host, shop, order, background):
    shop.held.add(order)
    call = background(host.call, {"order": order}, "small_refund", id=1)
    eventually(lambda: order in shop.runs)
    host.cancel(1)
    shop.held.remove(order)
    call.result()
    assert (host.call({"order": order}, "small_refund"), shop.runs.count(order)) == (f"Refunded 10 on {order}.", 1)


def test_a_rejection_quotes_the_reviewer_and_a_repeat_is_denied(desk, host, shop, order):
    desk.decide(desk.linked(host.call({"order": order}, wait=0)), "reject", comment="It has shipped.")
    assert host.call({"order": order}).endswith("Do not try it again in any form. It has shipped.")
    assert "(rejected_before)" in host.call({"order": order})
    assert order not in shop.runs


def test_a_correction_says_what_to_call_with_and_that_call_needs_no_second_review(desk, host, order):
    request = desk.linked(host.call({"order": order, "amount": 40}, wait=0))
    desk.decide(request, "request_changes", arguments={"amount": 25})
    assert host.call({"order": order, "amount": 40}).endswith('{"amount": 25}')
    assert host.call({"order": order, "amount": 25}) == f"Refunded 25 on {order}."


def test_a_denial_names_its_rule(host, order):
    assert "the policy denies" in host.call({"order": order}, "forbidden")
    assert "(invalid_arguments)" in (said := host.call({"order": 7}))
    assert "order" in said
    assert "(unknown_requester)" in host.call({"order": order}, headers={"Fourfold-Requester": "nobody"})


def test_one_requester_does_not_pick_up_anothers_request(desk, host, order):
    for name in ("ana", "ANA", "sam"):
        host.call({"order": order}, wait=0, headers={"Fourfold-Requester": name})
    assert len(desk.requests(order)) == 2


def test_the_tools_own_error_reaches_the_host(host, order):
    first, *own = host.call({"order": order, "amount": -1}, "small_refund").splitlines()
    assert first.startswith("The call failed.")
    assert "The amount is negative." in own[-1]


def test_the_remote_credential_is_in_no_answer_log_or_record(desk, host, order):
    said = host.call({"order": order}, "small_refund") + host.send("tools/list", id=1).text
    stored = str([desk.server.sql(f"SELECT * FROM {table}") for table in ("approvals_request", "audit_event")])
    assert order in stored
    assert TOKEN not in said + stored + desk.server.log
