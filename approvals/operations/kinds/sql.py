"""SQL with bound parameters. All the statements of a job are one transaction."""

import json
import time
from collections import Counter
from decimal import Decimal
from typing import Any

import rfc8785
import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from approvals.domain.inputs import Outcome
from approvals.operations.kinds.base import STATE_MOVED, Driver, Job, Values
from approvals.operations.kinds.columns import refuse_bytes_as_text
from approvals.operations.kinds.databases import code_of, explain, transaction
from approvals.operations.outcomes import BadValue, Effect, Reading, Trouble
from approvals.operations.values import plain, same
from fourfold.base.messages import Message, gettext_noop
from policies.engine.operations.model import Statement
from policies.engine.operations.schema import MAX_ROWS

_CONFLICTS = {"40001", "40P01"}  # Another transaction got there first, and ours was rolled back.
_TRIES = 3


class Sql(Driver):
    @staticmethod
    def show(step: Statement, values: Values) -> str:
        _bind(step, values)
        return step.text

    def ping(self) -> None:
        try:
            with transaction(self.connection, self.operation.timeout, read_only=True) as database:
                catalogue = "sqlite_master" if database.dialect.name == "sqlite" else "pg_class"
                database.exec_driver_sql(f"SELECT 1 FROM {catalogue} LIMIT 1")
        except DBAPIError as error:
            raise explain(error, self.operation.timeout) from None

    def read_for_review(self, values: Values) -> Reading:
        return self.read(values, try_lock=True)

    def read(self, values: Values, *, try_lock: bool = False) -> Reading:
        try:
            with transaction(self.connection, self.operation.timeout, read_only=True) as database:
                if try_lock and self._locks(database):
                    _execute(database, self._read, values, "EXPLAIN SELECT * FROM ({}) AS state FOR UPDATE")
                return self._reading(database, values, lock=False)
        except DBAPIError as error:
            raise explain(error, self.operation.timeout) from None

    def perform(self, job: Job) -> Effect:
        deadline = time.monotonic() + self.operation.timeout
        for _ in range(_TRIES):
            try:
                with transaction(self.connection, self.operation.timeout, read_only=self.read_only) as database:
                    effect = self._attempt(database, job)
                    if effect.outcome is not Outcome.SUCCEEDED or self.read_only:
                        return effect
                    if time.monotonic() > deadline:
                        raise Trouble(gettext_noop("The statements took too long, and were rolled back."))
                    return _commit(database, effect)
            except DBAPIError as error:
                if code_of(error) not in _CONFLICTS:
                    raise explain(error, self.operation.timeout) from None
        return STATE_MOVED

    @property
    def _read(self) -> Statement:
        assert isinstance(self.operation.read, Statement)
        return self.operation.read

    def _locks(self, database: sa.Connection) -> bool:
        # SQLite has no row locks: a writing transaction holds the whole file from its start.
        return self.operation.guard and not self.read_only and database.dialect.name == "postgresql"

    def _reading(self, database: sa.Connection, values: Values, *, lock: bool) -> Reading:
        wrapper = f"SELECT * FROM ({{}}) AS state LIMIT {MAX_ROWS + 1}{' FOR UPDATE' if lock else ''}"
        typed = _rows(_execute(database, self._read, values, wrapper))
        if len(typed) > MAX_ROWS:
            raise Trouble(gettext_noop("The read found more than %(limit)s rows."), limit=MAX_ROWS)
        # A database may give rows in any order, and that must not look like a change of state.
        rows = plain(typed)
        order = sorted(range(len(rows)), key=lambda n: (_rank(rows[n].get(self.operation.key)), rfc8785.dumps(rows[n])))
        if not rows:
            return Reading({})
        state = [rows[n] for n in order] if self.operation.many or len(rows) > 1 else rows[0]
        return Reading(state, typed=[typed[n] for n in order])

    def _attempt(self, database: sa.Connection, job: Job) -> Effect:
        if self.operation.read and not self.read_only:
            current = self._reading(database, job.read_values, lock=self._locks(database))
            if not same(current.state, job.seen.state):
                return STATE_MOVED
        touched: Counter[Statement] = Counter()
        output: list[Any] = []
        for step, values in job.steps:
            if step.is_query:
                output = self._query(database, step, values)
            else:
                result = _execute(database, step, values)
                output += _rows(result) if result.returns_rows else []
                touched[step] += _changed(database, result)
        return _judge(list(touched.values()), job.rows, plain(output))

    def _query(self, database: sa.Connection, step: Statement, values: Values) -> list[Any]:
        if not self.read_only:  # It may call a function that writes, which a LIMIT would cut short.
            return _rows(_execute(database, step, values))
        limit = self.operation.returns.rows if self.operation.returns else 1
        return _rows(_execute(database, step, values, f"SELECT * FROM ({{}}) AS found LIMIT {limit}"))


def _judge(touched: list[int], allowed: int, output: list[Any]) -> Effect:
    if not touched:
        return Effect(Outcome.SUCCEEDED, None, {"rows_found": len(output)}, output)
    receipt = {"rows_reviewed": allowed, "rows_touched": touched}
    if max(touched) > allowed:
        problem = gettext_noop("The write was rolled back. Rows touched: %(touched)s. Rows reviewed: %(allowed)s.")
        return Effect(Outcome.NOT_EXECUTED, Message(problem, {"touched": max(touched), "allowed": allowed}), receipt)
    if not all(touched):
        problem = gettext_noop("A statement touched no row, so the write was rolled back.")
        return Effect(Outcome.NOT_EXECUTED, Message(problem), receipt)
    return Effect(Outcome.SUCCEEDED, None, receipt, output or None)


def _commit(database: sa.Connection, effect: Effect) -> Effect:
    try:
        database.commit()
    except DBAPIError as error:
        if code_of(error) and not error.connection_invalidated:
            raise  # The database itself said no, as to a deferred constraint.
        problem = gettext_noop("The connection was lost during the commit.")
        return Effect(Outcome.UNKNOWN, Message(problem), effect.receipt, effect.output)
    return effect


def _execute(database: sa.Connection, step: Statement, values: Values, wrapper: str = "{}") -> sa.CursorResult[Any]:
    lists: list[sa.BindParameter[Any]] = [
        sa.bindparam(name, expanding=True, type_=sa.types.NullType()) for name in step.lists
    ]
    if database.dialect.name == "sqlite":
        refuse_bytes_as_text(step, values)
    bound = _bind(step, values, exact=database.dialect.name == "postgresql")
    return database.execute(sa.text(wrapper.format(step.text)).bindparams(*lists), bound)


def _bind(step: Statement, values: Values, *, exact: bool = False) -> dict[str, Any]:
    bound = {}
    for name in step.names:
        value = values[name]
        if name not in step.lists:
            bound[name] = _scalar(value, exact)
        elif isinstance(value, list) and 0 < len(value) <= MAX_ROWS:
            bound[name] = [_scalar(item, exact) for item in value]
        else:
            raise BadValue(gettext_noop("%(name)s must be a list of 1 to %(limit)s values."), name=name, limit=MAX_ROWS)
    return bound


def _scalar(value: Any, exact: bool) -> Any:
    if exact and isinstance(value, float):  # Or `balance - :amount` would be worked out in floating point.
        return Decimal(repr(value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _rows(result: sa.CursorResult[Any]) -> list[Any]:
    columns = list(result.keys())
    if len(set(columns)) < len(columns):
        raise Trouble(gettext_noop("Two columns have the same name. Give one another name with AS."))
    rows = [dict(zip(columns, row, strict=True)) for row in result.fetchmany(MAX_ROWS + 1)]
    for _ in result:  # SQLite does a statement's work as its rows are fetched.
        pass
    return rows


def _changed(database: sa.Connection, result: sa.CursorResult[Any]) -> int:
    if database.dialect.name == "sqlite":  # Its driver does not count a statement that starts with WITH.
        return int(database.exec_driver_sql("SELECT changes()").scalar_one())
    return result.rowcount


def _rank(key: Any) -> tuple[float, str]:
    return (key, "") if isinstance(key, int | float) else (float("inf"), str(key))


DRIVER = Sql
