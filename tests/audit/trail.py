"""Writing to the trail, and tampering with it as the database's owner could."""

from django.db import connection, transaction

from audit import guards
from audit.actors import Actor, ActorKind
from audit.events import Kind
from audit.models import Event
from audit.recorder import Entry, record_all

ANA = Actor(ActorKind.PERSON, "7", "ana", ("finance",), "Support")


def write(count=1, kind=Kind.ROLE_CHANGED, **fields):
    """Record `count` events, and return their ids."""
    with transaction.atomic():
        record_all([Entry(kind, ANA, **{"content": {"note": f"note {n}"}, **fields}) for n in range(count)])
    return sorted(Event.objects.order_by("-id").values_list("id", flat=True)[:count])


def tamper(*statements):
    guards.remove(connection)
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
    guards.install(connection)


def cut_tail(size):
    """Leave the database as it was at the checkpoint of this size."""
    doomed = f"SELECT event_id FROM audit_leaf WHERE position >= {size}"
    tamper(
        f"DELETE FROM audit_content WHERE event_id IN ({doomed})",
        f"DELETE FROM audit_event WHERE id IN ({doomed})",
        f"DELETE FROM audit_leaf WHERE position >= {size}",
        f"DELETE FROM audit_checkpoint WHERE size > {size}",
    )
