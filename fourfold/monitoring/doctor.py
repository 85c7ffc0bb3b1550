"""Checks of an installation. Each says what it found and, if that is wrong, what to do. None changes anything."""

import difflib
import os
import shlex
import shutil
import smtplib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks, mail
from django.core.exceptions import ImproperlyConfigured
from django.db import Error, OperationalError, connection, transaction
from kombu.exceptions import OperationalError as BrokerError

from accounts.services.people import administrators_who_sign_in
from audit import key_files, sealing, stamping
from audit.findings import BrokenTrail
from fourfold import secret_key
from fourfold.celery import app
from fourfold.monitoring import heartbeats
from fourfold.settings import environment
from governance import rule
from notifications import destinations
from notifications.failures import failing_routes, failures_url
from plumbing import storage
from plumbing.commands import first_line
from plumbing.errors import Refusal
from plumbing.postgresql import blockers
from policies import reports, resources
from policies.models import Token

LOW_SPACE_BYTES = 500 * 2**20
LATE_SEALING_SECONDS = 300


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"


@dataclass(frozen=True, slots=True)
class Result:
    level: Level
    found: str
    fix: str = ""


def examine() -> Iterator[tuple[str, Result]]:
    yield from _run("settings", _settings)
    yield from _run("data folder", _data_folder)
    database = list(_run("database", _database))
    yield from database
    yield from _run("broker", _broker)
    yield from _run("mail", _mail)
    if any(result.level == Level.FAILED for _, result in database):
        yield (
            "the rest",
            Result(Level.WARNING, "Beat, the workers and the keys cannot be checked without the database."),
        )
        return
    for part, age in heartbeats.ages().items():
        yield part, _heartbeat(part, age)
    yield from _run("keys", _keys)
    if settings.TIMESTAMP_URL:
        yield from _run("timestamps", _timestamps)
    if rule.is_on():
        yield "two people", _second_person()
    if settings.SLACK_ENABLED:
        from fourfold.monitoring import slack  # It imports Slack's SDK.

        yield from _run("slack", slack.examine)
    for agent in reports.agents_in_shadow():
        fix = f"To enforce its policy now, run: fourfold agent shadow {shlex.quote(agent.name)} --off"
        yield "agents", Result(Level.WARNING, reports.in_shadow(agent), fix)
    yield from _run("tokens", _tokens)
    for policy_id, used in resources.cut_off().items():
        yield "teams", Result(Level.WARNING, resources.refusal_text(policy_id, used), "See: fourfold team list")
    for one in failing_routes():
        found = f"{one.name}: {one.problem} Deliveries that failed: {one.deliveries}."
        yield "notifications", Result(Level.WARNING, found, f"See {settings.BASE_URL}{failures_url(one.route)}")


def _run(topic: str, check: Callable[[], Iterator[Result]]) -> Iterator[tuple[str, Result]]:
    try:
        for result in check():
            yield topic, result
    except (Refusal, ImproperlyConfigured, OSError, Error) as error:
        yield topic, Result(Level.FAILED, first_line(error))


def _tokens() -> Iterator[Result]:
    for token in Token.objects.filter(revoked_at=None).select_related("made_by"):
        if token.maker_has_left:
            fix = f"Create another if it is needed, and then run: fourfold token revoke {token.prefix}"
            yield Result(Level.WARNING, f"The token “{token}”: {token.status}.", fix)


def _settings() -> Iterator[Result]:
    yield Result(Level.OK, f"The public address is {settings.BASE_URL}.")
    for name in sorted(set(os.environ) - environment.names_read):
        known = [each.removeprefix("FOURFOLD_") for each in environment.names_read]
        close = difflib.get_close_matches(name.removeprefix("FOURFOLD_"), known, 1, 0.8)
        if name.startswith("FOURFOLD_") and close:
            meant = close[0] if close[0] in environment.names_read else f"FOURFOLD_{close[0]}"
            yield Result(Level.WARNING, f"{name} is not a setting.", f"Did you mean {meant}?")
    if settings.DEBUG:
        yield Result(Level.FAILED, "Error pages show code and data to everybody.", "Unset FOURFOLD_DEBUG.")
    if not settings.HTTPS and urlsplit(settings.BASE_URL).hostname not in ("localhost", "127.0.0.1", "::1"):
        fix = "Put a TLS proxy in front, and give FOURFOLD_BASE_URL its https address."
        yield Result(Level.WARNING, "Keys and passwords cross the network unencrypted.", fix)
    # Django's checks read the secret key, and reading it creates one if there is none.
    if secret_key.exists():
        str(settings.SECRET_KEY)  # Those checks would report a damaged key as a short one.
        for message in checks.run_checks(include_deployment_checks=settings.HTTPS):
            if not message.is_silenced():
                yield Result(Level.FAILED if message.is_serious() else Level.WARNING, message.msg, message.hint or "")
    destinations.check_environment()


def _data_folder() -> Iterator[Result]:
    folder = settings.DATA_DIR
    if not folder.is_dir():
        yield Result(Level.FAILED, f"{folder} does not exist.", "Check FOURFOLD_DATA_DIR, or run: fourfold serve")
        return
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        yield Result(Level.FAILED, f"This user cannot write to {folder}.", "Run Fourfold as the folder's owner.")
        return
    free = shutil.disk_usage(folder).free
    if free < LOW_SPACE_BYTES:
        yield Result(Level.WARNING, f"{folder} has only {free // 2**20} MiB free.", "Make room on its disk.")
    else:
        yield Result(Level.OK, f"{folder} has {free / 2**30:.1f} GiB free.")
    if folder.stat().st_mode & 0o077:
        yield Result(Level.WARNING, "Other users can enter it.", f"Run: chmod 700 {folder}")
    owner = folder.stat().st_uid
    for path in sorted([*folder.glob("*"), *folder.glob("audit/*")]):
        with suppress(FileNotFoundError):  # A temporary file, or SQLite's log, may have been removed meanwhile.
            if owner and path.name != "lost+found" and path.stat().st_uid != owner:
                found = f"{path} belongs to another user, as after a command that was run with sudo."
                yield Result(Level.WARNING, found, f"Run: chown -R --reference={folder} {folder}")
                break


def _database() -> Iterator[Result]:
    name = f"{connection.display_name} database {connection.settings_dict['NAME']}"
    try:
        if not storage.exists():
            yield Result(Level.FAILED, f"There is nothing in the {name}.", "Run: fourfold serve")
            return
        storage.refuse_if_half_restored()
        if connection.vendor == "postgresql":
            yield from _blockers()  # First, since the other checks may have to wait for them.
        if pending := storage.pending_migrations():
            yield Result(Level.FAILED, f"The {name} lacks {pending} migrations.", "Start fourfold serve to apply them.")
            return
        yield Result(Level.OK, f"The {name} answers and is up to date.")
        for copy in storage.old_copies():
            found = f"{copy} is an old copy, which erasure and retention do not reach."
            yield Result(Level.WARNING, found, "Remove that file or schema when you no longer need it.")
        if connection.vendor == "postgresql":
            yield from _postgresql()
    except Error as error:
        yield Result(Level.FAILED, first_line(error), "Check DATABASE_URL and the database, or restore a backup.")


def _blockers() -> Iterator[Result]:
    for blocker in blockers.find():
        found = f"A transaction is holding up others: process {blocker.pid} ({blocker.description}) keeps its locks."
        fix = f"Unless it is a job that you are running, end it in psql: SELECT pg_terminate_backend({blocker.pid})"
        yield Result(Level.FAILED, found, fix)


def _postgresql() -> Iterator[Result]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT name FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off'")
        for (setting,) in cursor.fetchall():
            yield Result(Level.WARNING, "A crash can lose decisions and claims.", f"Turn {setting} on.")
        try:
            # A full database still answers reads, and SQL cannot ask for free space. So write some data, and undo that.
            with transaction.atomic():
                cursor.execute("CREATE TABLE fourfold_doctor AS SELECT generate_series(1, 30000)")
                transaction.set_rollback(True)
        except OperationalError as error:
            fix = "Make room on its disk, and check that DATABASE_URL names the primary."
            yield Result(Level.FAILED, f"It takes no writes: {first_line(error)}", fix)


def _broker() -> Iterator[Result]:
    if not settings.REDIS_URL:
        yield Result(Level.OK, "Messages are files in the data folder.")
        return
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except BrokerError as error:
        yield Result(Level.FAILED, first_line(error), "Check REDIS_URL, and that Redis is running.")
    else:
        yield Result(Level.OK, "Redis answers.")


def _mail() -> Iterator[Result]:
    if not settings.MAIL_ENABLED:
        yield Result(Level.WARNING, "No mail is sent.", "Set FOURFOLD_EMAIL_URL, so that reviewers hear of requests.")
        return
    server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
    try:
        with mail.get_connection():
            pass
    except (OSError, smtplib.SMTPException) as error:
        yield Result(Level.FAILED, f"{server}: {first_line(error)}", "Check FOURFOLD_EMAIL_URL.")
    else:
        yield Result(Level.OK, f"{server} accepts our connection.")


def _heartbeat(part: str, age: float) -> Result:
    if age <= heartbeats.SILENT_SECONDS:
        return Result(Level.OK, f"Heard from {age:.0f} s ago.")
    found = "Never heard from." if age == float("inf") else f"Silent for {age:.0f} s."
    if part == "beat":
        return Result(Level.FAILED, found, "Run: fourfold serve (or, alone: fourfold serve --only beat)")
    return Result(Level.FAILED, found, "It needs beat, the same broker and time, and: fourfold serve --only worker")


def _second_person() -> Result:
    if (count := administrators_who_sign_in().count()) >= 2:
        return Result(Level.OK, f"A change of authority waits for a second person. {count} administrators can sign in.")
    found = "There is no second person to approve a change of authority: fewer than two administrators can sign in."
    return Result(Level.WARNING, found, "Run: fourfold user create NAME --admin --password-stdin")


def _keys() -> Iterator[Result]:
    secret_key.refuse_if_lost()
    if not sealing.latest():
        yield Result(Level.OK, "Nothing is sealed yet. The audit key is made on first use.")
    else:
        keys = key_files.keyring()
        try:
            with sealing.sole_sealer():
                _, tree = sealing.signed_tree(keys)
                sealing.check_outside(keys, tree)
        except BrokenTrail as broken:
            yield Result(Level.FAILED, first_line(broken), "Run: fourfold audit check")
            return
        yield Result(Level.OK, f"The audit key signed the latest checkpoint, of {tree.size} events.")
    if (lag := sealing.lag()).seconds > LATE_SEALING_SECONDS:
        found = f"{lag.events} events are not sealed, the oldest for {lag.seconds:.0f} s."
        yield Result(Level.FAILED, found, "See that beat and worker-clock run, and read that worker's log.")


def _timestamps() -> Iterator[Result]:
    from audit import time_authority  # Only now are its libraries imported.

    time_authority.certificates()
    last, lag = stamping.latest(), stamping.lag_seconds()
    is_behind = lag > 2 * settings.TIMESTAMP_SECONDS + heartbeats.SILENT_SECONDS
    if is_behind:
        found = f"Timestamps are behind: a checkpoint has waited for {lag:.0f} s."
        yield Result(
            Level.WARNING, found, "Run: fourfold audit stamp. If that works, see that beat and the workers run."
        )
    else:
        yield Result(Level.OK, stamping.describe(last))
    if is_behind or last is None:  # Not always, since an authority may charge for each query.
        try:
            time_authority.ask(b"fourfold doctor")
        except Refusal as refusal:
            yield Result(Level.WARNING, refusal.detail, "Check FOURFOLD_TIMESTAMP_URL and its certificate.")
