"""The settings that Fourfold relies on. Each connection sets them, whatever the server, database or role would give.

They are set by a query, because a pooler refuses or drops the `options` start-up parameter.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import Error, connection

if TYPE_CHECKING:  # psycopg takes 6 MiB in each process, and an installation on SQLite has no use for it.
    import psycopg

REQUIRED = {
    # At a stricter level, a transaction that waited for a lock would not see what the lock's holder wrote.
    "default_transaction_isolation": "read committed",
    # How values are written as text and read back.
    "DateStyle": "ISO, MDY",
    "IntervalStyle": "postgres",
    "extra_float_digits": "1",
    "standard_conforming_strings": "on",
    "array_nulls": "on",
}
# The last one exists from PostgreSQL 17.
TIME_LIMITS = ["idle_in_transaction_session_timeout", "statement_timeout", "transaction_timeout"]

# A setting's source is `client` if it came from `options` in DATABASE_URL.
_CONFIGURE = """
SELECT set_config(name, value, false)
FROM unnest(%s::text[], %s::text[]) AS wanted (name, value) JOIN pg_settings USING (name)
WHERE source <> 'client' OR name = ANY(%s::text[])
"""
_READ = "SELECT name, setting FROM pg_settings WHERE name = ANY(%s::text[])"


def configure(session: "psycopg.Connection[Any]") -> None:
    wanted = {
        "lock_timeout": f"{settings.LOCK_TIMEOUT_SECONDS}s",
        # With these, PostgreSQL ends a connection whose other end has gone, which frees its locks.
        "idle_in_transaction_session_timeout": f"{settings.IDLE_TRANSACTION_SECONDS}s",
        "tcp_keepalives_idle": "15",
        "tcp_keepalives_interval": "5",
        "tcp_keepalives_count": "3",
        "tcp_user_timeout": "30s",
        "jit": "off",  # Compiling the metrics' query takes many times as long as running it.
    }
    # With `off`, a crash could forget a claim, and the approval could be used again. Every other value is safe.
    if _read(session, ["synchronous_commit"]) == {"synchronous_commit": "off"}:
        wanted["synchronous_commit"] = "on"
    _set(session, required=REQUIRED, unless_given=wanted)


@contextmanager
def without_time_limits() -> Iterator[None]:
    """For a job that may pause for long inside a transaction. It must take none of the locks that the gate needs."""
    if connection.vendor != "postgresql":
        yield
        return
    connection.ensure_connection()
    session = connection.connection
    with connection.wrap_database_errors:
        before = _read(session, TIME_LIMITS)
        _set(session, required=dict.fromkeys(before, "0"), unless_given={})
    try:
        yield
    finally:
        # If the connection is lost, the next one will have its limits.
        with suppress(Error), connection.wrap_database_errors:
            _set(session, required=before, unless_given={})


def _read(session: "psycopg.Connection[Any]", names: list[str]) -> dict[str, str]:
    return dict(session.execute(_READ, [names]).fetchall())


def _set(session: "psycopg.Connection[Any]", *, required: Mapping[str, str], unless_given: Mapping[str, str]) -> None:
    values = {**unless_given, **required}
    session.execute(_CONFIGURE, [list(values), list(values.values()), list(required)])
