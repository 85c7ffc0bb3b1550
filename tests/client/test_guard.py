"""A guarded function, sync and async, against a real server."""

import asyncio
import functools
from types import SimpleNamespace

import pytest

import fourfold_client as client
from fourfold_client import AsyncFourfold, Fourfold, Versioned, context
from tests.support.server import eventually


@pytest.fixture(params=["sync", "async"])
def guard(request, fourfold):
    """Guards a plain function as itself, or as an `async def` that gets an event loop for each call."""

    def decorate(function, **options):
        if request.param == "sync":
            return fourfold.guard(**options)(function)

        @fourfold.guard(**options)
        @functools.wraps(function)
        async def guarded(*args, **kwargs):
            return function(*args, **kwargs)

        return lambda *args, **kwargs: asyncio.run(guarded(*args, **kwargs))

    return decorate


@pytest.fixture
def store():
    store = SimpleNamespace(state={"status": "pending"}, ran=[])

    def cancel_order(order_id, reason="mistake"):
        store.ran.append(order_id)
        store.state["status"] = "cancelled"
        return {"refund": "R1"}

    store.cancel, store.read = cancel_order, lambda order_id: store.state
    return store


def test_an_automatic_action_takes_two_calls(guard, wire, shop):
    assert guard(lambda text: text.upper(), action="note")("hi") == "HI"
    assert wire.routes() == ["requests", "receipt"]
    assert shop.status(wire.proposal()) == "executed"


def test_an_approved_call_runs_once_and_is_verified(guard, store, wire, shop, order, background):
    with context(run_id="run-1", workflow="support"), context(reason="Asked to."):
        result = background(guard(store.cancel, state=store.read), order)
    proposal = wire.proposal()
    assert store.ran == []
    shop.decide(proposal)
    assert (result(), store.ran) == ({"refund": "R1"}, [order])
    assert proposal.body["arguments"] == {"order_id": order, "reason": "mistake"}
    assert proposal.body.items() >= {"requester": "ana", "run_id": "run-1", "reason": "Asked to."}.items()
    assert wire.trips[-1].body["receipt"] == {"result": {"refund": "R1"}}
    assert shop.read(proposal)["verification"] == "verified"


@pytest.mark.parametrize(
    ("verdict", "error", "advice"),
    [("reject", client.Rejected, "Do not try it again"), ("request_changes", client.ChangesRequested, "Make them")],
)
def test_a_refusal_quotes_the_reviewer(guard, store, wire, shop, order, background, verdict, error, advice):
    result = background(guard(store.cancel, state=store.read), order)
    shop.decide(wire.proposal(), verdict, "It has shipped.")
    with pytest.raises(error, match=rf"cancel_order was not run.*It has shipped.*{advice}"):
        result()
    assert store.ran == []


@pytest.mark.parametrize(
    ("action", "error", "code"), [("hurry", client.Expired, "expired"), ("other", client.Denied, "default_deny")]
)
def test_silence_and_an_unnamed_action_never_run(guard, store, order, action, error, code):
    with pytest.raises(error) as refusal:
        guard(store.cancel, action=action)(order)
    assert (refusal.value.code, store.ran) == (code, [])


@pytest.mark.parametrize("changed", ["state", "version"])
def test_a_change_while_waiting_invalidates(guard, store, wire, shop, order, background, changed):
    store.version = 7
    result = background(guard(store.cancel, state=lambda: Versioned(store.state, store.version)), order)
    proposal = wire.proposal()
    setattr(store, changed, {"status": "shipped"} if changed == "state" else 8)
    shop.decide(proposal)
    with pytest.raises(client.Invalidated) as refusal:
        result()
    assert (refusal.value.code, store.ran) == ("state_changed", [])


def test_the_tool_receives_what_the_reviewer_saw(guard, wire, shop, order, background):
    lines = [{"order": order, "amount": 40}]
    meddling = guard(lambda lines: lines, action="pay", state=lambda lines: lines.clear())
    result = background(meddling, lines)
    proposal = wire.proposal()
    lines[0]["amount"] = 400
    shop.decide(proposal)
    assert result() == proposal.body["arguments"]["lines"] == [{"order": order, "amount": 40}]


@pytest.mark.parametrize(("no_effect", "status"), [((), "needs_attention"), (KeyError, "failed")])
def test_an_exception_is_unknown_unless_declared_harmless(guard, wire, shop, order, no_effect, status):
    with pytest.raises(KeyError):
        guard(lambda text: {}[text], action="note", no_effect=no_effect)(order)
    assert shop.status(wire.proposal()) == status


def test_a_result_that_is_not_the_approved_one_is_no_success(fourfold, store, wire, shop, order, background):
    result = background(fourfold.guard(action="cancel_order", state=store.read)(lambda order_id: "ok"), order)
    shop.decide(wire.proposal())
    with pytest.raises(client.NeedsAttention, match="do not report it as done") as error:
        result()
    assert error.value.result == "ok"


@pytest.mark.parametrize("action", ["Read", "export"])
def test_what_a_reviewed_read_returns_stays_out_of_the_receipt(fourfold, wire, shop, background, action):
    result = background(fourfold.guard(action=action)(lambda file_path: "hunter2"), ".env")
    shop.decide(wire.proposal())
    assert result() == "hunter2"
    assert set(wire.trips[-1].body["receipt"]) == {"result_sha256", "result_bytes"}
    assert "actions" not in wire.routes()


def test_the_requester_never_comes_from_an_argument(fourfold, wire):
    note = fourfold.guard(action="note")(lambda requester: None)
    with context(requester="nobody"), pytest.raises(client.Denied, match="unknown_requester"):
        note(requester="ana")


def test_a_call_that_stopped_waiting_is_picked_up_once(fourfold, store, wire, shop, order):
    pay = fourfold.guard(action="pay", wait=0)(store.cancel)
    for _ in range(2):
        with pytest.raises(client.StillWaiting) as waiting:
            pay(order)
    assert fourfold.wait(waiting.value.request.id, timeout=0.05).status == "waiting_approval"
    shop.decide(wire.proposal())
    pay(order)
    assert (len(wire.proposals()), store.ran) == (1, [order])
    with pytest.raises(client.StillWaiting) as again:
        pay(order)
    assert fourfold.cancel(again.value.request.id, "Not needed.").status == "cancelled"


def test_a_call_id_makes_a_write_happen_once_across_clients(wire, store, order):
    with context(run_id=order, call_id="step-1"):
        Fourfold().guard(action="note")(store.cancel)(order)
        with pytest.raises(client.AlreadyRan):
            Fourfold().guard(action="note")(store.cancel)(order)
    assert store.ran == [order]


def test_a_read_can_be_repeated_under_one_call_id(fourfold, order):
    answers = iter(range(3))
    read = fourfold.guard(action="get_order")(lambda: next(answers))
    with context(run_id=order, call_id="call_1"):
        assert [read(), read(), read()] == [0, 1, 2]


def test_a_busy_target_is_waited_for_and_then_found_changed(fourfold, store, wire, shop, order, background):
    def slowly(order_id, reason):
        eventually(lambda: any((trip.answer or {}).get("code") == "target_busy" for trip in wire.trips))
        return store.cancel(order_id)

    cancel = fourfold.guard(action="cancel_order", state=store.read)(slowly)
    first = background(cancel, order, "one")
    wire.proposal()
    second = background(cancel, order, "two")
    wire.proposal(1)
    shop.decide(wire.proposal(0))
    eventually(lambda: shop.status(wire.proposal(0)) == "executing")
    shop.decide(wire.proposal(1))
    first()
    with pytest.raises(client.Invalidated):
        second()
    assert store.ran == [order]


def test_a_cancelled_task_withdraws_its_request(fourfold, wire, shop, order):
    @fourfold.guard
    async def pay(order_id):
        raise AssertionError("It ran.")

    async def scenario():
        task = asyncio.create_task(pay(order))
        await asyncio.to_thread(wire.proposal)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(scenario())
    eventually(lambda: shop.status(wire.proposal()) == "cancelled")


def test_a_gateway_action_is_run_by_the_server(fourfold, wire, shop, background):
    customer = shop.customer()
    done = background(fourfold.call, "crm.set_status", {"id": customer, "status": "active"})
    shop.decide(wire.proposal())
    done()

    async def find():
        async with AsyncFourfold() as fourfold:
            return await fourfold.call("crm.find", {"id": customer}), await fourfold.actions()

    rows, actions = asyncio.run(find())
    assert rows == [{"id": customer, "status": "active"}]
    assert {action.id for action in actions if action.gateway} == {"crm.find", "crm.set_status"}


def test_calling_an_action_that_needs_a_tool_leaves_nothing_open(fourfold, wire, shop, order):
    with pytest.raises(client.InvalidCall, match="not a gateway action"):
        fourfold.call("pay", {"order_id": order})
    assert shop.status(wire.proposal()) == "cancelled"


def test_a_wrong_key_is_refused_at_once(wire, store, order):
    with pytest.raises(client.InvalidCall):
        Fourfold(key="wrong").guard(store.cancel)(order)
    assert (wire.routes(), store.ran) == (["requests"], [])
