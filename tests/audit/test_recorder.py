from datetime import UTC, datetime
from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.transaction import TransactionManagementError

from audit import selectors
from audit.events import Kind
from audit.models import Content, Event, Unsealed
from audit.recorder import Entry, record, record_all
from audit.sealing import seal
from tests.audit.trail import ANA, write

pytestmark = pytest.mark.django_db


def test_a_chain_reads_back_in_order_in_one_query(django_assert_num_queries):
    request_id, at = uuid4(), datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    content = {"amount": Decimal("1.10"), "at": at, "id": request_id, "big": 2**53 + 1, "text": "é\0'%s\"\\"}
    record(Kind.REQUEST_PROPOSED, ANA, request_id=request_id, content=content, sensitive={"token": "s3cret"}, at=at)
    seal()
    write(request_id=request_id, kind=Kind.REQUEST_DENIED)
    write(request_id=uuid4())
    with django_assert_num_queries(1):
        proposed, denied = selectors.chain(request_id)
    assert (proposed.at, proposed.label, proposed.actor, proposed.position) == (at, "Proposed", ANA, 0)
    assert proposed.content == {
        "amount": "1.10",
        "at": "2026-01-02T03:04:05.000000Z",
        "id": str(request_id),
        "big": "9007199254740993",
        "text": "é\0'%s\"\\",
    }
    assert (denied.kind, denied.sealed) == (Kind.REQUEST_DENIED, False)


def test_a_batch_takes_one_statement_on_postgresql_and_two_on_sqlite(django_assert_num_queries):
    with django_assert_num_queries(1 if connection.vendor == "postgresql" else 2):
        record_all([Entry(Kind.ROLE_CREATED, ANA)] * 4)
    assert Event.objects.values("content_hash").distinct().count() == Unsealed.objects.count() == 4


def test_a_long_batch_keeps_each_content_with_its_event():
    record_all([Entry(Kind.ROLE_CREATED, ANA, subject=f"role:{n}", content={"n": n}) for n in range(1001)])
    expected = [(f"role:{n}", n) for n in range(1001)]
    assert [(r.subject, r.content["n"]) for r in selectors.records()] == expected
    assert [(r.subject, r.content["n"]) for r in selectors.records(newest_first=True)] == expected[::-1]


def test_records_are_found_by_kind_subject_and_period():
    days = [datetime(2026, 1, day, tzinfo=UTC) for day in (1, 2, 3)]
    ids = [write(at=day, subject="role:1")[0] for day in days]
    write(at=days[1], subject="role:2")
    write(at=days[1], subject="role:1", kind=Kind.ROLE_REMOVED)
    found = selectors.records(kinds=[Kind.ROLE_CHANGED], subject="role:1", since=days[1], until=days[2])
    assert [r.id for r in found] == [ids[1]]


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="not a kind of event"):
        record("request.aproved", ANA)


def test_every_kind_has_a_label_of_its_own():
    assert len({str(kind.label) for kind in Kind}) == len(Kind)
    assert not [kind for kind in Kind if "." in str(kind.label) or "_" in str(kind.label)]


@pytest.mark.django_db(transaction=True)
def test_an_event_outside_a_transaction_is_refused():
    with pytest.raises(TransactionManagementError):
        record(Kind.ROLE_CREATED, ANA)
    assert not Event.objects.exists()


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE audit_event SET kind = 'x'",
        "DELETE FROM audit_event",
        "UPDATE audit_content SET text = 'x'",
        "UPDATE audit_leaf SET event_id = 0",
        "DELETE FROM audit_leaf",
        "UPDATE audit_checkpoint SET size = 0",
        "DELETE FROM audit_checkpoint",
        {"postgresql": "TRUNCATE audit_event", "sqlite": "REPLACE INTO audit_event SELECT * FROM audit_event"},
    ],
    ids=str,
)
def test_the_database_refuses_to_change_the_trail(sql):
    write()
    seal()
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(sql if isinstance(sql, str) else sql[connection.vendor])
    assert Event.objects.count() == Content.objects.count() == 1
