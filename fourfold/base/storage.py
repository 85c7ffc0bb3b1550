"""Make the data folder and the database ready for this version."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from fourfold.base.errors import Refusal

MIGRATION_LOCK = 0x466F7572  # Below the keys of fourfold.base.locks.


def prepare() -> None:
    """Create what is missing and apply migrations. Processes that start together take turns."""
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _turn():
        if pending_migrations():
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    known = {*loader.disk_migrations, *(key for squashed in loader.replacements.values() for key in squashed.replaces)}
    for app, name in loader.applied_migrations:
        if app in loader.migrated_apps and (app, name) not in known:
            raise Refusal("newer_database", f"A newer Fourfold has changed this database ({app}.{name}). Upgrade.")
    return len(executor.migration_plan(loader.graph.leaf_nodes()))


@contextmanager
def _turn() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            # Polled, since another host's migration may take longer than the lock timeout.
            while not cursor.execute("SELECT pg_try_advisory_lock(%s)", [MIGRATION_LOCK]).fetchone()[0]:
                time.sleep(0.1)
        try:
            yield
        finally:
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
    else:
        with (settings.DATA_DIR / "prepare.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # SQLite would let everybody read a new file, and the folder may be one that they can enter.
            database = Path(connection.settings_dict["NAME"])
            if not database.exists():
                database.touch(mode=0o600)
            yield
