from pathlib import Path

import pytest
from django.db import connection

from audit import selectors
from audit.checking import check
from audit.erasure import erase
from audit.events import Kind
from audit.models import Content
from audit.sealing import seal
from tests.audit.trail import ANA, write

pytestmark = pytest.mark.django_db


def erasures():
    return list(selectors.records(kinds=[Kind.AUDIT_ERASED]))


def test_erasure_removes_content_and_salts_and_names_what_it_erased():
    gone, kept = write(2, sensitive={"token": "s3cret"})
    assert erase([gone, gone, 10**9], ANA, "asked for") == 1
    assert erase([gone], ANA, "again") == 0
    seal()
    first, second, erasure = selectors.records()
    assert (first.content, first.actor.name, first.actor.id, second.erased) == (None, "", "7", False)
    assert (erasure.content, erasure.sealed) == ({"events": [gone], "reason": "asked for"}, True)
    assert set(Content.objects.values_list("pk", flat=True)) == {kept, erasure.id}
    assert check().findings == []


def test_an_erasure_event_can_itself_be_erased():
    ids = write(2)
    erase(ids, ANA, "first")
    first = erasures()[0].id
    erase([first], ANA, "second")
    assert [event.content for event in erasures()] == [None, {"events": [*ids, first], "reason": "second"}]
    assert check().findings == []


def test_a_large_erasure_is_named_in_several_events():
    ids = write(1000)
    assert erase(iter(ids), ANA, "retention") == 1000
    assert [event_id for event in erasures() for event_id in event.content["events"]] == ids


@pytest.mark.django_db(transaction=True)
def test_erased_text_is_not_left_in_the_sqlite_file():
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL frees the space when it vacuums.")
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA secure_delete = OFF")
        erase(write(content={"address": "12 Forgotten Lane " * 900}), ANA, "asked for")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"Forgotten Lane" not in Path(connection.settings_dict["NAME"]).read_bytes()
