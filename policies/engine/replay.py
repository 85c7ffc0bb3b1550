"""Sends proposals through a policy in time order, keeping the counts that the database keeps for live ones."""

from collections import OrderedDict, defaultdict, deque
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum, auto

from policies.engine.facts import Facts, History, Past, Usage
from policies.engine.intents import prepare
from policies.engine.judgement import judge
from policies.engine.model import Policy
from policies.engine.tiers import Tier
from policies.engine.verdict import Intent, Verdict

REMEMBERED = 100_000  # Targets of runs, and targets touched. Past this, the longest unused are forgotten.

_MINUTE, _HOUR, _DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
_NOTHING = Decimal(0)


class Fate(Enum):
    """What people made of a request. It counts only where the replayed policy also asks people."""

    UNDECIDED = auto()
    EXECUTED = auto()
    REJECTED = auto()
    DROPPED = auto()  # It ended in some other way that had no effect.


class _Window:
    """A rolling count and sum."""

    def __init__(self, length: timedelta) -> None:
        self.length = length
        self.entries: deque[tuple[datetime, int, Decimal]] = deque()
        self.count, self.amount = 0, _NOTHING

    def add(self, now: datetime, amount: Decimal = _NOTHING) -> None:
        self.at(now)
        self.count, self.amount = self.count + 1, self.amount + amount
        _, count, earlier = self.entries.pop() if self.entries and self.entries[-1][0] == now else (now, 0, _NOTHING)
        self.entries.append((now, count + 1, earlier + amount if amount else earlier))

    def at(self, now: datetime) -> "_Window":
        while self.entries and self.entries[0][0] <= now - self.length:
            _, count, amount = self.entries.popleft()
            self.count, self.amount = self.count - count, self.amount - amount
        return self


class _Ledger:
    """One agent's use of one action."""

    def __init__(self) -> None:
        self.reserved_hour, self.reserved_day = _Window(_HOUR), _Window(_DAY)
        self.proposed = (_Window(_MINUTE), _Window(_HOUR), _Window(_DAY))
        self.denied, self.rejected = _Window(_HOUR), _Window(_DAY)
        self.executed = False


class Replay:
    """Memory is bounded by a day's proposals and by REMEMBERED, and is spent only on what the policy asks about."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._now = datetime.min.replace(tzinfo=UTC)
        self._ledgers: defaultdict[tuple[str, str], _Ledger] = defaultdict(_Ledger)
        self._runs: OrderedDict[int, tuple[set[str], int]] = OrderedDict()
        self._run_targets = 0
        self._touched: OrderedDict[int, None] = OrderedDict()
        rules = (rule for action in policy.actions.values() for rule in action.rules)
        self._asks_for_touched = any(rule.when.touches([("history", "target_before")]) for rule in rules)

    def propose(self, facts: Facts, fate: Fate = Fate.UNDECIDED, *, target_rejected: bool = False) -> Verdict:
        """What is approved at once is taken to have been executed."""
        return self.propose_prepared(facts, prepare(self.policy, facts), fate, target_rejected)

    def propose_prepared(self, facts: Facts, intent: Intent | Verdict, fate: Fate, target_rejected: bool) -> Verdict:
        self._now = max(self._now, facts.now)  # A log can be a little out of order.
        if isinstance(intent, Verdict):
            self._count(facts, intent, fate)
            return intent
        verdict = judge(intent, Past(self._usage(intent), self._history(intent), target_rejected))
        fate = Fate.EXECUTED if verdict.tier.is_automatic else Fate.DROPPED if verdict.tier is Tier.DENY else fate
        self._count(facts, verdict, fate)
        if fate in (Fate.UNDECIDED, Fate.EXECUTED) and intent.action.needs_usage:
            self._reserve(intent)
        if fate is Fate.EXECUTED and self._asks_for_touched:
            self._touch(intent)
        return verdict

    def _usage(self, intent: Intent) -> Usage:
        if not intent.action.needs_usage:
            return Usage()
        ledger = self._ledgers[intent.facts.agent, intent.action.id]
        hour, day = ledger.reserved_hour.at(self._now), ledger.reserved_day.at(self._now)
        targets, untargeted = self._runs.get(_run_key(intent), (set(), 0))
        # The limit only counts, so the run's other targets can go in as a number, and need no copying.
        again = frozenset(target for target in intent.targets if target in targets)
        return Usage(hour.count, day.count, day.amount, again, untargeted + len(targets) - len(again))

    def _history(self, intent: Intent) -> History:
        if not intent.action.needs_history:
            return History()
        agent = intent.facts.agent
        ledger = self._ledgers[agent, intent.action.id]
        minute, hour, day, denied, rejected = (
            window.at(self._now).count for window in (*ledger.proposed, ledger.denied, ledger.rejected)
        )
        touched = bool(intent.targets) and all(hash((agent, target)) in self._touched for target in intent.targets)
        return History(minute, hour, day, denied, rejected, ledger.executed, touched)

    def _count(self, facts: Facts, verdict: Verdict, fate: Fate) -> None:
        action = self.policy.actions.get(facts.action)
        if action is None or not action.needs_history:
            return
        ledger = self._ledgers[facts.agent, action.id]
        for window in ledger.proposed:
            window.add(self._now)
        if verdict.tier is Tier.DENY:
            ledger.denied.add(self._now)
        elif fate is Fate.REJECTED:
            ledger.rejected.add(self._now)
        elif fate is Fate.EXECUTED:
            ledger.executed = True

    def _reserve(self, intent: Intent) -> None:
        ledger = self._ledgers[intent.facts.agent, intent.action.id]
        ledger.reserved_hour.add(self._now)
        ledger.reserved_day.add(self._now, intent.amount or _NOTHING)
        if intent.action.limits.records_per_run is None:
            return
        targets, untargeted = self._runs.pop(_run_key(intent), (set(), 0))
        self._run_targets -= len(targets)
        targets.update(intent.targets)
        self._run_targets += len(targets)
        self._runs[_run_key(intent)] = (targets, untargeted + (not intent.targets))
        while len(self._runs) > 1 and len(self._runs) + self._run_targets > REMEMBERED:
            self._run_targets -= len(self._runs.popitem(last=False)[1][0])

    def _touch(self, intent: Intent) -> None:
        for target in intent.targets:
            key = hash((intent.facts.agent, target))
            self._touched[key] = None
            self._touched.move_to_end(key)
        while len(self._touched) > REMEMBERED:
            self._touched.popitem(last=False)


def _run_key(intent: Intent) -> int:
    return hash((intent.facts.agent, intent.action.id, intent.facts.run_id))
