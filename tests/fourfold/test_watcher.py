import asyncio
import gc
import uuid
from contextlib import ExitStack

import pytest
from django.db import OperationalError
from django.utils import timezone

from approvals.api.waiting import watcher as watcher_module
from approvals.api.waiting.route import PENDING, WaitingRoute
from approvals.api.waiting.tail import Tail
from approvals.api.waiting.watcher import Watcher
from audit.models import Event
from plumbing.http import Answer

REQUEST = uuid.uuid4()
STILL_PENDING = Answer(200, [(PENDING, b"3600")], b"waiting")


def commit_event(number):
    return Event.objects.create(id=number, at=timezone.now(), request_id=uuid.uuid4()).request_id


def test_an_event_that_commits_after_a_later_one_is_not_missed(db):
    commit_event(1)
    tail = Tail()
    third = commit_event(3)
    assert tail.read() == {third}
    second = commit_event(2)
    assert tail.read() == {second}
    assert tail.read() == set()


def test_an_event_that_was_in_flight_when_the_watcher_started_is_not_missed(db):
    commit_event(1)
    commit_event(3)
    tail = Tail()
    second = commit_event(2)
    assert tail.read() == {second}


@pytest.fixture
def trail(monkeypatch):
    """The requests that the watcher's next read will find changed."""
    changed = set()

    class Scripted:
        def read(self):
            return {changed.pop() for _ in range(len(changed))}

    monkeypatch.setattr(watcher_module, "Tail", Scripted)
    return changed


def test_a_change_during_a_look_leads_to_another_look(trail):
    answers = [STILL_PENDING, STILL_PENDING, Answer(200, [], b"approved")]

    async def ask():
        if len(answers) == 2:
            trail.add(REQUEST)
            while trail:
                await asyncio.sleep(0.01)
            await asyncio.sleep(0.1)
        return answers.pop(0)

    async def wait():
        return await asyncio.wait_for(
            WaitingRoute(Watcher(), 1).answer(REQUEST, b"timeout=60", ask, asyncio.Future), 30
        )

    assert asyncio.run(wait()).body == b"approved"


def test_when_the_client_leaves_the_wait_ends_and_the_watcher_rests(trail):
    async def ask():
        return STILL_PENDING

    async def wait():
        async with asyncio.timeout(30):
            await WaitingRoute(Watcher(), 1).answer(REQUEST, b"timeout=60", ask, lambda: asyncio.sleep(0.2))
            while len(asyncio.all_tasks()) > 1:
                await asyncio.sleep(0.01)
        return "at rest"

    assert asyncio.run(wait()) == "at rest"


@pytest.mark.parametrize(("trail_is_readable", "expected"), [(True, 0), (False, 1)])
def test_a_quiet_wait_ends_with_another_look_only_if_the_trail_could_not_be_read(
    monkeypatch, trail_is_readable, expected
):
    looks = []

    def read(self):
        if not trail_is_readable:
            raise OperationalError
        return set()

    async def ask():
        looks.append(None)
        return STILL_PENDING

    monkeypatch.setattr(Watcher, "_read", read)
    answer = asyncio.run(WaitingRoute(Watcher(), 1).answer(REQUEST, b"timeout=1", ask, asyncio.Future))
    assert (answer.body, len(looks) - 1) == (b"waiting", expected)


@pytest.mark.parametrize("between_two_waits", [False, True])
def test_an_agent_whose_request_changes_passes_those_that_queue_for_a_look(trail, between_two_waits):
    async def approved():
        return Answer(200, [], b"approved")

    async def wait():
        route = WaitingRoute(watcher := Watcher(), 1)
        ahead = asyncio.create_task(route.answer(uuid.uuid4(), b"", asyncio.Future, asyncio.Future))
        behind = route.answer(REQUEST, b"", approved, asyncio.Future)
        await asyncio.sleep(0)
        watcher.start()
        while not watcher.is_reading:
            await asyncio.sleep(0.01)
        if not between_two_waits:
            behind = asyncio.create_task(behind)
            await asyncio.sleep(0.1)
            assert not behind.done()
        trail.add(REQUEST)
        while trail:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.1)
        answer = await asyncio.wait_for(behind, 30)
        assert not ahead.done()
        return answer

    assert asyncio.run(wait()).body == b"approved"


def test_starting_the_watcher_lets_nobody_pass_the_queue(trail):
    looks = []

    def ask():
        looks.append(asyncio.Future())
        return looks[-1]

    async def wait():
        route = WaitingRoute(watcher := Watcher(), 1)
        agents = [asyncio.create_task(route.answer(uuid.uuid4(), b"", ask, asyncio.Future)) for _ in range(5)]
        await asyncio.sleep(0)
        watcher.start()
        while not watcher.is_reading:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.1)
        return len(agents), len(looks)

    assert asyncio.run(wait()) == (5, 1)


def test_agents_that_queue_behind_a_stalled_look_share_its_503_and_later_ones_look_again(trail):
    answers = [Answer(503, [], b"unavailable"), Answer(200, [], b"approved")]

    async def ask():
        await asyncio.sleep(0.05)
        return answers.pop(0)

    async def wait():
        route = WaitingRoute(Watcher(), 1)
        queued = await asyncio.gather(*(route.answer(uuid.uuid4(), b"", ask, asyncio.Future) for _ in range(5)))
        return [answer.status for answer in (*queued, await route.answer(REQUEST, b"", ask, asyncio.Future))]

    assert asyncio.run(wait()) == [503] * 5 + [200]


def test_full_collections_are_rare_only_while_many_agents_wait():
    watcher, usual = Watcher(), gc.get_threshold()
    with ExitStack() as waits:
        for _ in range(5000):
            waits.enter_context(watcher.watching(uuid.uuid4()))
        assert gc.get_threshold() == (*usual[:2], 500)
    assert gc.get_threshold() == usual
