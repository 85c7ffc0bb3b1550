"""Restore a backup. What was there is set aside, never destroyed, and no approval from before can be claimed."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from approvals.services.recovery import void_open_approvals
from audit import guards as trail_guards
from audit import vault
from audit.actors import Actor
from audit.models import Event
from audit.restore import Gap, record_restore
from fourfold.backups import tables
from fourfold.backups.manifest import AUDIT_KEYS, CHECKPOINT, SECRET_KEY, Manifest, not_a_backup
from fourfold.base import storage
from fourfold.base.errors import Refusal
from fourfold.base.files import write_once
from policies import guards as version_guards


@dataclass(frozen=True, slots=True)
class Restored:
    manifest: Manifest
    voided: int
    gap: Gap
    set_aside: list[str]  # Where to find what was replaced.


def restore(path: Path, actor: Actor, *, replace: bool) -> Restored:
    try:
        archive = ZipFile(path)
    except BadZipFile:
        raise not_a_backup(path) from None
    with archive:
        manifest = Manifest.read(archive)
        storage.refuse_newer(MigrationLoader(None), manifest.migrations, "this backup")
        with _alone():
            if not replace and _holds_data():
                raise Refusal("not_empty", "This database is in use. With --replace, it is set aside for the backup.")
            # Until the approvals are void, nothing else may start here.
            write_once(settings.DATA_DIR / storage.RESTORING, b"")
            aside = _Aside()
            aside.database()
            _load(archive, manifest)
            _restore_keys(archive, manifest, aside)
            storage.migrate()
            voided = void_open_approvals(actor)
            gap = record_restore(actor, {"backup_taken_at": manifest.taken_at, "voided": voided})
            (settings.DATA_DIR / storage.RESTORING).unlink()
    return Restored(manifest, voided, gap, aside.places)


@contextmanager
def _alone() -> Iterator[None]:
    running = Refusal("running", "Fourfold is running. Stop it, on every host, before a restore.")
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (settings.DATA_DIR / storage.IN_USE).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise running from None
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(
                    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
                    " AND application_name = 'fourfold' AND pid <> pg_backend_pid()"
                )
                if cursor.fetchone():
                    raise running
        yield


def _holds_data() -> bool:
    try:
        return storage.exists() and Event.objects.exists()
    except DatabaseError:
        return True  # Damaged, but somebody's.


class _Aside:
    def __init__(self) -> None:
        self.name = f"{storage.REPLACED}{timezone.now():%Y%m%d_%H%M%S_%f}"
        self.places: list[str] = []

    def files(self, pattern: str) -> None:
        folder = settings.DATA_DIR / self.name
        for path in list(settings.DATA_DIR.glob(pattern)):
            if not folder.exists():
                folder.mkdir(mode=0o700)
                self.places.append(str(folder))
            path.rename(folder / path.name)

    def database(self) -> None:
        if file := storage.sqlite_file():
            connection.close()
            self.files(f"{file.name}*")
            storage.create()
        elif storage.exists():
            ours = connection.introspection.django_table_names(only_existing=True)
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"CREATE SCHEMA {self.name}")
                for table in [*ours, "django_migrations"]:
                    cursor.execute(f"ALTER TABLE {connection.ops.quote_name(table)} SET SCHEMA {self.name}")
            connection.close()  # Its prepared statements name the tables that have just moved.
            self.places.append(f"the PostgreSQL schema {self.name}")


def _load(archive: ZipFile, manifest: Manifest) -> None:
    """Into the tables of the version that took the backup."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    applied = {key for key in manifest.migrations if key in graph.nodes}
    in_order = dict.fromkeys(key for leaf in graph.leaf_nodes() for key in graph.forwards_plan(leaf))
    executor.migrate(sorted(applied), [(graph.nodes[key], False) for key in in_order if key in applied])
    models = tables.models_at(executor.loader, applied)
    with transaction.atomic(), connection.cursor() as cursor:
        trail_guards.remove(connection)
        version_guards.remove(connection)
        for table, columns in manifest.columns.items():
            with archive.open(f"tables/{table}.jsonl") as lines:
                tables.load(models[table], columns, lines)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
        trail_guards.install(connection)
        version_guards.install(connection)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, models))}")


def _restore_keys(archive: ZipFile, manifest: Manifest, aside: _Aside) -> None:
    """This trail's own keys and checkpoint stay: they may be newer than the backup, and they show what was lost."""
    if manifest.audit_key and (settings.DATA_DIR / AUDIT_KEYS).exists():
        try:
            if manifest.audit_key not in map(str, vault.keyring().public_keys):
                aside.files("audit")
        except Refusal:
            aside.files(AUDIT_KEYS)
    saved = {name: f"files/{name}" for name in (SECRET_KEY, AUDIT_KEYS, CHECKPOINT)}
    for name, member in saved.items():
        if member in archive.namelist():
            content, path = archive.read(member), settings.DATA_DIR / name
            if name == SECRET_KEY and path.exists() and path.read_bytes() != content:
                aside.files(name)
            write_once(path, content)
