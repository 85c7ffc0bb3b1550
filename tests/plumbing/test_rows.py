"""`plumbing.rows` must read and write just what the ORM does. Run with and without DATABASE_URL."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from uuid import UUID

import pytest
from django.db import IntegrityError, connection, transaction

from audit.models import Event
from plumbing import rows
from policies.models import Agent, AgentKey, Policy

pytestmark = pytest.mark.django_db
postgresql_only = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no row or advisory locks")

NOON = datetime(2026, 3, 1, 12, 0, 0, 123456, tzinfo=timezone(timedelta(hours=-3)))
REQUEST_ID = UUID("0190a0b1-0000-7000-8000-00000000abcd")
AWKWARD_TEXT = 'it\'s 100% "ação" %s; --'


@pytest.fixture
def agent():
    return Agent.objects.create(name="first", policy=Policy.objects.create(id="shop"), created_at=NOON)


def new_key(agent, number):
    return AgentKey(agent=agent, prefix=f"p{number}", hash=f"h{number}", pinned_to=[number, "é"], created_at=NOON)


def typed_values(instance):
    """With their types, since 1 == True."""
    return {name: (type(value), value) for name, value in vars(instance).items() if name != "_state"}


def test_select_gives_the_values_and_types_that_the_orm_gives(agent):
    key = new_key(agent, 1)
    key.save()
    event = Event.objects.create(at=NOON, request_id=REQUEST_ID, subject=AWKWARD_TEXT)
    for stored in (agent, key, event):
        [found] = rows.select(type(stored), "id = %s", [stored.pk])
        assert typed_values(found) == typed_values(type(stored).objects.get(pk=stored.pk))


def test_a_selected_instance_follows_relations_and_saves_as_an_update(agent):
    [found] = rows.select(Agent, "id = %s", [agent.pk])
    assert found.policy == agent.policy
    found.description = "changed"
    found.full_clean()  # An instance that counted as new would clash with its own row.
    found.save()
    assert Agent.objects.get().description == "changed"


def test_select_keeps_the_order_and_may_find_nothing(agent):
    AgentKey.objects.bulk_create(new_key(agent, number) for number in (2, 4, 1, 3))
    wanted = ["p1", "p2", "p3"]
    found = rows.select(AgentKey, f"prefix IN ({rows.marks(wanted)}) ORDER BY prefix DESC", wanted)
    assert [key.prefix for key in found] == ["p3", "p2", "p1"]
    assert rows.select(AgentKey, "prefix = %s", ["' OR ''='"]) == []


def test_times_and_uuids_as_parameters_match_what_the_orm_stored():
    Event.objects.create(at=NOON, request_id=REQUEST_ID, subject="found")
    sql = "SELECT subject FROM audit_event WHERE at = %s AND request_id = %s"
    assert rows.fetch(sql, [NOON, REQUEST_ID]) == rows.fetch(sql, [NOON.astimezone(UTC), REQUEST_ID]) == [("found",)]
    assert rows.fetch(sql, [NOON + timedelta(microseconds=1), REQUEST_ID]) == []


def test_a_time_is_read_in_utc_whatever_the_installations_time_zone(agent, settings):
    settings.TIME_ZONE = "America/Sao_Paulo"
    [found] = rows.select(Agent, "id = %s", [agent.pk])
    assert (found.created_at, found.created_at.tzinfo) == (NOON, UTC)


def test_a_doubled_percent_sign_is_one_sign():
    assert rows.fetch("SELECT '100%%' || %s", ["%s $1"]) == [("100%%s $1",)]


def test_the_orm_finds_what_was_inserted(agent):
    event = {"at": NOON, "request_id": REQUEST_ID, "subject": AWKWARD_TEXT}
    rows.write([*rows.inserts([Event(**event)]), *rows.inserts([new_key(agent, 1)])])
    assert Event.objects.filter(**event).count() == 1
    key = AgentKey.objects.get(agent=agent, created_at=NOON, expires_at=None)
    assert key.pinned_to == [1, "é"]


@pytest.mark.parametrize(("count", "statements"), [(0, 0), (rows.BATCH, 1), (rows.BATCH + 1, 2)])
def test_inserts_are_batched_and_lose_no_row(agent, count, statements):
    batches = rows.inserts([new_key(agent, number) for number in range(count)])
    assert len(batches) == statements
    rows.write(batches)
    assert set(AgentKey.objects.values_list("prefix", flat=True)) == {f"p{number}" for number in range(count)}


def test_a_duplicate_is_reported_and_leaves_the_first_row_and_the_transaction_intact(agent):
    first, second = new_key(agent, 1), new_key(agent, 1)
    second.hash = "another"
    assert rows.insert_unless_duplicate(first) is True
    assert not first._state.adding
    assert rows.insert_unless_duplicate(second) is False
    assert AgentKey.objects.get().hash == "h1"


def test_update_writes_only_the_named_fields_of_one_row(agent):
    Agent.objects.create(name="second", policy=agent.policy)
    agent.name, agent.description, agent.is_active = "not saved", AWKWARD_TEXT, False
    rows.write([rows.update(agent, ("description", "is_active"))])
    stored = Agent.objects.values_list("name", "description", "is_active")
    assert list(stored) == [("first", AWKWARD_TEXT, False), ("second", "", True)]


@pytest.mark.parametrize(("count", "on_postgresql"), [(1, 1), (2, 1), (4, 1), (5, 5)])
def test_up_to_four_writes_are_one_query_on_postgresql(agent, django_assert_num_queries, count, on_postgresql):
    statements = [rows.inserts([new_key(agent, number)])[0] for number in range(count)]
    with django_assert_num_queries(on_postgresql if connection.vendor == "postgresql" else count):
        rows.write(statements)
    assert dict(AgentKey.objects.values_list("prefix", "hash")) == {f"p{n}": f"h{n}" for n in range(count)}


def test_the_last_write_may_begin_with_its_own_with_clause(agent):
    sql = "WITH given AS (SELECT %s AS words) UPDATE policies_agent SET description = (SELECT words FROM given)"
    rows.write([*rows.inserts([new_key(agent, 1)]), rows.Statement(sql, ["changed"])])
    assert (AgentKey.objects.get().prefix, Agent.objects.get().description) == ("p1", "changed")


def test_a_failed_write_raises_djangos_error_and_can_be_repeated_after_the_rollback(agent):
    first, second = (rows.inserts([new_key(agent, number)]) for number in (1, 2))
    with pytest.raises(IntegrityError), transaction.atomic():
        rows.write(first + first)
    assert not AgentKey.objects.exists()
    rows.write(first + second)
    assert AgentKey.objects.count() == 2


def test_lock_and_refresh_reads_only_the_named_fields_again(agent):
    Agent.objects.update(name="renamed", is_active=False)
    rows.lock_and_refresh(agent, ("is_active",), after=None)
    assert agent.is_active is False
    assert agent.name == "first"


@postgresql_only
@pytest.mark.django_db(transaction=True)
def test_the_row_and_the_other_lock_are_held_until_the_transaction_ends(agent):
    def free_locks():
        try:
            with transaction.atomic():
                [(other,)] = rows.fetch("SELECT pg_try_advisory_xact_lock(7)")
                return Agent.objects.select_for_update(skip_locked=True).first() is not None, other
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as another_connection:
        with transaction.atomic():
            rows.lock_and_refresh(agent, ("name",), after=rows.Statement("SELECT pg_advisory_xact_lock(%s)", [7]))
            assert another_connection.submit(free_locks).result() == (False, False)
        assert another_connection.submit(free_locks).result() == (True, True)


def test_repeated_queries_get_their_own_answers_and_few_cursors_are_kept():
    for number in range(rows.KEPT_CURSORS + 2):
        sql = f"SELECT {number} + %s"
        assert [rows.fetch(sql, [1]), rows.fetch(sql, [2])] == [[(number + 1,)], [(number + 2,)]]
    if connection.vendor == "postgresql":
        assert 0 < len(connection.kept_cursors[1]) <= rows.KEPT_CURSORS


@pytest.mark.django_db(transaction=True)
def test_a_query_works_again_on_a_new_connection():
    assert rows.fetch("SELECT 1") == [(1,)]
    connection.close()
    assert rows.fetch("SELECT 1") == [(1,)]


@postgresql_only
def test_only_these_statements_are_prepared_so_the_orm_finds_a_rare_value_by_its_index():
    for _ in range(10):
        Event.objects.filter(kind="rare").exists()
        rows.fetch("SELECT 1 FROM audit_event WHERE id = %s", [1])
    prepared = [text for (text,) in rows.fetch("SELECT statement FROM pg_prepared_statements")]
    assert "SELECT 1 FROM audit_event WHERE id = $1" in prepared
    assert not [text for text in prepared if '"audit_event"."kind"' in text]
