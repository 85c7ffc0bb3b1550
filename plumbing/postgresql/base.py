import select
from types import SimpleNamespace, TracebackType
from typing import Any, Self

import psycopg
from django.db import NotSupportedError, OperationalError
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper
from django.db.utils import DatabaseErrorWrapper
from django.utils.functional import cached_property
from psycopg.errors import IdleInTransactionSessionTimeout, ReadOnlySqlTransaction

from plumbing.postgresql import blockers, pooling, session
from plumbing.postgresql.silence import WatchedConnection

# Django's own is written in Python. This one gives the same, because Django sets each session's time zone to UTC.
_TIME_LOADER: Any = psycopg.adapters.get_loader(psycopg.adapters.types["timestamptz"].oid, psycopg.pq.Format.TEXT)


class _Errors(DatabaseErrorWrapper):
    """Two more errors are outages, not bugs: a transaction that was ended for being idle, and a read-only database.

    A database turns read-only after a failover, or at some hosts when it is full.
    """

    wrapper: "DatabaseWrapper"

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(error, ReadOnlySqlTransaction):
            self.wrapper.read_only_session = self.wrapper.connection
        if isinstance(error, ReadOnlySqlTransaction | IdleInTransactionSessionTimeout):
            raise OperationalError(*error.args) from error
        super().__exit__(kind, error, traceback)


class _UnpreparedCursor(psycopg.Cursor[Any]):
    """For the ORM, whose queries are then planned for their own values. Only `plumbing.rows` prepares statements.

    A prepared one soon gets one plan for all values, and that plan may read a whole table to look for a rare value.
    """

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        return super().execute(query, params, **options | {"prepare": False})


class DatabaseWrapper(base.DatabaseWrapper):
    # Django connects with `Database.connect`, and has no setting for the class of the connection.
    Database: Any = SimpleNamespace(**vars(psycopg) | {"connect": WatchedConnection.open})
    read_only_session: object = None  # It would stay read-only after the cause had gone, so it is replaced.

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return _Errors(self)

    def get_connection_params(self) -> dict[str, Any]:
        return super().get_connection_params() | {"cursor_factory": _UnpreparedCursor}

    def numbered_cursor(self) -> CursorWrapper:
        """For `plumbing.rows`. It takes $1 and $2 for %s, so psycopg need not search each statement for those."""
        self.ensure_connection()
        with self.wrap_database_errors:
            cursor: Any = psycopg.RawCursor(self.connection)
        cursor.adapters.register_loader("timestamptz", _TIME_LOADER)
        return self.make_cursor(cursor)

    def init_connection_state(self) -> None:
        try:
            super().init_connection_state()
            session.configure(self.connection)
            blockers.end_stalled(self.connection)  # Beat does this too, but `pause` must work without beat.
        except BaseException:
            self.close()  # Django would keep the connection, and use it without its settings.
            raise

    def check_database_version_supported(self) -> None:
        """Django calls this once in each process. Unchecked, the two faults below would show only later."""
        super().check_database_version_supported()
        encoding = self.connection.info.parameter_status("server_encoding")
        if encoding != "UTF8":
            raise NotSupportedError(f"Its encoding is {encoding}. Make one with: createdb -E UTF8 -T template0 NAME")
        if pooling.shares_sessions(self.connection, self.get_connection_params()):
            raise NotSupportedError("Its pooler shares sessions. In PgBouncer, set pool_mode = session.")

    def is_usable(self) -> bool:
        """Django calls this before each request. A server that closes a connection sends data, so no data means open.

        If the server disappears without closing it, TCP keepalives end the connection.
        """
        if self.connection is None or self.connection.closed or self.connection is self.read_only_session:
            return False
        if self.errors_occurred:
            return super().is_usable()
        poll = select.poll()
        poll.register(self.connection.fileno(), select.POLLIN)
        return not poll.poll(0) or super().is_usable()
