"""A role's events. Those of its members are filed under each person, and name the role only in their content."""

import json

from django.db.models import QuerySet, Value
from django.db.models.functions import StrIndex

from audit.events import Kind
from audit.models import Event
from policies.models import Role

_OF_MEMBERS = (Kind.ROLE_GRANTED, Kind.ROLE_REVOKED, Kind.DELEGATION_CREATED, Kind.DELEGATION_REVOKED)


def events_of(role: Role) -> QuerySet[Event]:
    own = Event.objects.filter(subject=f"role:{role.pk}")
    # Anything earlier was about a deleted role of the same name.
    created = own.order_by("id").values_list("id", flat=True).first() or 0
    # Not `contains`, which ignores letter case on SQLite.
    position = StrIndex("content__text", Value(f'"role":{json.dumps(role.name, ensure_ascii=False)}'))
    of_members = Event.objects.alias(position=position).filter(kind__in=_OF_MEMBERS, id__gt=created, position__gt=0)
    # A union, since with OR the database would read every event.
    return Event.objects.filter(pk__in=own.values("pk").union(of_members.values("pk"))).order_by("-id")
