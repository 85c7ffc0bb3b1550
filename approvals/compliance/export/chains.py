"""The sealed events of the requests that a filter matches."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from approvals.compliance.filters import Filters
from audit import tree
from audit.events import Kind
from audit.models import Event, Leaf
from audit.proof.leaves import Header

_IDS = 5000
_REQUESTS = 60  # About a page of events.


class Step(NamedTuple):
    """One event. `actor` and `data` are empty if its content is erased, or is not what was sealed."""

    position: int
    header: Header
    actor: dict[str, Any]
    data: dict[str, Any]


def count_requests(filters: Filters) -> int:
    return filters.requests().count() if filters.to_json() else _proposals().count()


def chains(filters: Filters, size: int, include_sensitive: bool) -> Iterator[list[Step]]:
    """Each request's events, as far as the checkpoint of this size has them."""
    for ids in _request_ids(filters):
        for start in range(0, len(ids), _REQUESTS):
            found: dict[str | None, list[Step]] = {str(pk): [] for pk in ids[start : start + _REQUESTS]}
            events = Event.objects.filter(request_id__in=ids[start : start + _REQUESTS])
            for step in steps(events, size, include_sensitive):
                found[step.header.request_id].append(step)
            yield from (sorted(chain, key=lambda step: step.header.id) for chain in found.values() if chain)


def steps(events: QuerySet[Event], size: int, include_sensitive: bool = False) -> Iterator[Step]:
    """Those of `events` that the checkpoint of this size covers."""
    for ids in tree.pages(events.order_by().values_list("pk", flat=True)):
        positions = Leaf.objects.filter(event_id__in=ids).values_list("event_id", "position")
        headers, parts = tree.headers(ids), tree.parts(ids)
        for event_id, position in positions:
            if position >= size:
                continue
            header, actor, data = headers[event_id], {}, {}
            content, sensitive = parts.get(event_id, (None, None))
            if content and content.matches(header.content_hash):
                said = json.loads(content.text)
                actor, data = said["actor"], said["data"]
                if include_sensitive and sensitive and sensitive.matches(header.sensitive_hash):
                    data |= json.loads(sensitive.text)
            yield Step(position, header, actor, data)


def _proposals() -> QuerySet[Event]:
    return Event.objects.filter(kind=Kind.REQUEST_PROPOSED, request_id__isnull=False)


def _request_ids(filters: Filters) -> Iterator[list[UUID]]:
    """With no filter the trail itself lists the requests, so a row gone from their own table hides nothing."""
    rows: QuerySet[Any, Any] = _proposals().values_list("pk", "request_id")
    if filters.to_json():
        rows = filters.requests().values_list("pk", "id")
    page = list(rows.order_by("pk")[:_IDS])
    while page:
        yield [request_id for _, request_id in page]
        page = list(rows.filter(pk__gt=page[-1][0]).order_by("pk")[:_IDS])
