"""Any sequence of steps, by anybody, at any time, keeps the promises. The model shares no code with the services."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from approvals import services
from approvals.domain.lifecycle import Status
from approvals.models import Request
from audit import selectors as trail
from audit.actors import FOURFOLD
from audit.models import Event
from fourfold.base.errors import Refusal
from policies import services as directory
from tests.support.world import ORDER, PEOPLE, POLICY

AUTOMATIC = {"look", "tag"}
REVIEWED = {"note", "refund", "pay"}
WHICH = st.sampled_from([-1, -1, -1, -2, 0])  # Mostly the latest, so that requests get far.
WHO = st.sampled_from(["lee", "fay", "bo", "ana", "olga"])


@dataclass
class Known:
    request: Request
    version: int
    approvers: set = field(default_factory=set)
    holder: str = ""
    succeeded: bool = False


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, world, clock, seen):
        super().__init__()
        self.world, self.clock, self.seen = world, clock, seen
        self.savepoint = transaction.savepoint()
        self.known, self.version = [], 1
        self.roles = {name: set(roles) for name, roles in PEOPLE.items()}

    def teardown(self):
        self.seen.update(Request.objects.values_list("status", flat=True))
        transaction.savepoint_rollback(self.savepoint)

    def pick(self, which):
        return self.known[which % len(self.known)]

    @initialize(action=st.sampled_from(["refund", "pay", "tag", "note"]))
    def begin(self, action):
        self.propose(action, "A", "ana")

    @rule(
        action=st.sampled_from([*sorted(AUTOMATIC | REVIEWED), "wipe", "unnamed"]),
        order=st.sampled_from("AB"),
        requester=WHO,
    )
    def propose(self, action, order, requester):
        request = self.world.propose(
            action, {"order": order, "amount": 40, "tag": "x"}, requester=requester, state=ORDER
        )
        self.known.append(Known(request, self.version))

    @rule(which=WHICH, names=st.lists(WHO, min_size=1, max_size=3))
    def approve(self, which, names):
        known = self.pick(which)
        for name in names:
            with suppress(Refusal):
                self.world.approve(known.request, name)
                assert timezone.now() < known.request.expires_at
                known.approvers.add(name)

    @rule(which=WHICH, name=WHO, how=st.sampled_from(["reject", "request_changes", "withdraw", "cancel"]))
    def object_to(self, which, name, how):
        known = self.pick(which)
        with suppress(Refusal):
            if how == "withdraw":
                services.withdraw(known.request, self.world.person(name))
                known.approvers.remove(name)
                return
            if how == "cancel":
                services.cancel(known.request, "", self.world.caller.as_actor)
            else:
                self.world.decide(known.request, name, how, "No.")
            known.version = 0  # It must never be claimed now.

    @rule(which=WHICH, attempt=st.sampled_from("xy"), changed=st.sampled_from([None] * 4 + ["arguments", "state"]))
    def claim(self, which, attempt, changed):
        known = self.pick(which)
        try:
            claimed = self.world.claim(known.request, attempt, **({changed: {"other": 1}} if changed else {}))
        except Refusal:
            return
        if known.holder:
            assert (known.holder, claimed.status) == (attempt, "executing"), "An approval is for one use."
            return
        assert changed is None, "An approval is for one payload and one state."
        assert known.version == self.version, "An approval is for one policy version."
        assert timezone.now() < claimed.execute_by
        assert self.is_properly_approved(known)
        known.holder = attempt

    def is_properly_approved(self, known):
        action, requester = known.request.action, known.request.requester_name
        if action == "note":
            return known.approvers == {requester}
        if requester in known.approvers:
            return False
        leads, finance = (
            {name for name in known.approvers if role in self.roles[name]} for role in ("lead", "finance")
        )
        if action == "pay":
            return any(one != other for one in leads for other in finance)
        return bool(leads) if action == "refund" else action in AUTOMATIC

    @rule(which=WHICH, outcome=st.sampled_from(["succeeded", "failed", "partial", "unknown"]), whole=st.booleans())
    def report(self, which, outcome, whole):
        known = self.pick(which)
        self.claim(which, "x", None)
        after = {"status": "refunded", "refunded": 40, "tag": "x"} if whole else {"status": "refunded"}
        was_executing = services.settle(self.world.fresh(known.request)).status == "executing"
        with suppress(Refusal):
            self.world.report(known.request, outcome, known.holder, state_after=after)
            known.succeeded |= was_executing and outcome == "succeeded" and (whole or not known.request.changes)

    @rule(which=WHICH, outcome=st.sampled_from(["succeeded", "succeeded", "unknown"]), whole=st.booleans())
    def carry_through(self, which, outcome, whole):
        """Single steps alone would seldom reach the end."""
        self.approve(which, ["ana", "lee", "fay"])
        self.report(which, outcome, whole)

    @rule(which=WHICH, status=st.sampled_from([Status.EXECUTED, Status.FAILED]), name=WHO)
    def resolve(self, which, status, name):
        known = self.pick(which)
        with suppress(Refusal):
            services.resolve(known.request, self.world.person(name), status, "Looked into it.")
            assert name == "olga"
            known.succeeded = status is Status.EXECUTED

    @rule(minutes=st.sampled_from([1, 16, 61]), sweep=st.booleans())
    def wait(self, minutes, sweep):
        self.clock(minutes=minutes)
        if sweep:
            services.settle_due()

    @rule(name=st.sampled_from(["policy", "lee", "fay", "bo"]))
    def administer(self, name):
        if name == "policy":
            self.version += 1
            self.world.load(POLICY.replace("version: 1", f"version: {self.version}"))
        else:
            self.roles[name] = set() if self.roles[name] else set(PEOPLE[name])
            directory.set_roles(self.world.person(name), self.roles[name], actor=FOURFOLD)

    @invariant()
    def statuses_are_true_and_each_has_its_event(self):
        statuses = dict(Request.objects.values_list("pk", "status"))
        told = defaultdict(list)
        for record in trail.read(Event.objects.exclude(request_id=None).order_by("pk")):
            told[record.request_id] += [record.content["status"]] if "status" in record.content else []
        for known in self.known:
            status, history = statuses[known.request.pk], told[known.request.pk]
            assert history[-1] == status, "No change happens without its event."
            assert history.count("executing") == bool(known.holder)
            assert (status == "executed") == known.succeeded, "Half a success is never a success."
            if known.request.action not in AUTOMATIC | REVIEWED:
                assert history == ["denied"], "What the policy does not name is denied."
            elif known.request.action in REVIEWED and status == "approved":
                assert known.approvers, "Silence never approves."


def test_every_sequence_of_steps_keeps_the_promises(world, clock):
    seen = Counter()
    options = settings(max_examples=40, stateful_step_count=20)
    run_state_machine_as_test(lambda: Lifecycle(world, clock, seen), settings=options)
    assert seen.keys() >= {"executed", "invalidated", "denied"}, "The steps must get far enough to test anything."
