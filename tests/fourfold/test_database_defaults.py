"""Fourfold keeps its promises whatever defaults its PostgreSQL database has been given."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.support import needs
from tests.support.server import Server

pytestmark = pytest.mark.slow

DEFAULTS = {
    "default_transaction_isolation": "repeatable read",
    "synchronous_commit": "off",
    "lock_timeout": "0",
    "jit": "on",
    "DateStyle": "SQL, DMY",
    "IntervalStyle": "sql_standard",
    "extra_float_digits": "-10",
    "standard_conforming_strings": "off",
    "array_nulls": "off",
    "TimeZone": "America/Sao_Paulo",
}
LIMITED = """
policy: {id: shop, version: 2, owner: supervisor, fallback_owner: supervisor, default: deny}
actions:
  - {id: refund, tier: single_approval, approver_roles: [supervisor]}
  - {id: rare, tier: bounded_autonomous, limits: {per_hour: 1}}
"""
SHOW = """
import json
from django.db import connection
print(json.dumps(dict(connection.cursor().execute("SELECT name, setting FROM pg_settings").fetchall())))
"""


@pytest.fixture(scope="module")
def server():
    server = Server("--only", "web", env={"DATABASE_URL": needs.postgresql(), "REDIS_URL": ""})
    for name, value in DEFAULTS.items():
        server.sql(f"ALTER DATABASE {server.name} SET {name} = '{value}'")
    with server:
        yield server


def in_force(server, options=""):
    url = server.env["DATABASE_URL"] + (f"?options={quote(options)}" if options else "")
    return json.loads(server.run("shell", "--no-imports", "--command", SHOW, env={"DATABASE_URL": url}).stdout)


def test_of_twelve_simultaneous_proposals_one_passes_a_limit_of_one(server, cast):
    (server.folder / "limited.yaml").write_text(LIMITED)
    server.run("policy", "load", "limited.yaml")
    with ThreadPoolExecutor(12) as pool:
        requests = list(pool.map(lambda number: cast.propose("rare", order=number), range(12)))
    assert [request["status"] for request in requests].count("approved") == 1


def test_a_reviewed_request_is_read_back_as_it_was_written_and_claimed(server, cast):
    request = cast.propose(path="C:\\new", share=0.1)
    assert cast.read(request) == request
    cast.approve(request)
    assert cast.claim(request, path="C:\\new", share=0.1).json()["status"] == "executing"


def test_none_of_those_defaults_is_in_force(server):
    settings = in_force(server)
    assert [name for name, value in DEFAULTS.items() if settings[name] == value] == []


def test_the_address_can_choose_a_time_limit_but_no_isolation_level(server):
    settings = in_force(server, "-c lock_timeout=3s -c default_transaction_isolation=serializable")
    assert (settings["lock_timeout"], settings["default_transaction_isolation"]) == ("3000", "read committed")
