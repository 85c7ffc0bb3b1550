"""The Merkle tree as the database holds it, and the events at its leaves, byte for byte."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from audit.models import Content, Event, Leaf
from audit.proof.leaves import Header, Part, timestamp
from audit.proof.merkle import HASH_BYTES, Frontier, Subtree, consistency_proof, cover, is_consistent
from audit.proof.statements import Head

# Each table is read by its key, without joins, so that no query plan can come to scan the trail.
PAGE = 250


class Stored(NamedTuple):
    """A leaf, and whatever the database still has of its event."""

    position: int
    event_id: int
    hashes: bytes
    header: Header | None
    content: Part | None
    sensitive: Part | None

    @property
    def leaf_hash(self) -> bytes:
        return self.hashes[:HASH_BYTES]


class Nodes:
    """A `Lookup` over the stored tree. A missing node reads as no bytes, so no root or proof comes out right."""

    def __init__(self, wanted: Iterable[Subtree] = ()) -> None:
        """Read the `wanted` subtrees ahead, together. Any other takes a query of its own."""
        self._rows: dict[int, bytes] = {}
        for positions in pages({subtree.end - 1 for subtree in wanted}):
            self._read(positions)

    def __call__(self, subtree: Subtree) -> bytes:
        last = subtree.end - 1
        if last not in self._rows:
            self._read([last])
        return self._rows.get(last, b"")[subtree.level * HASH_BYTES : (subtree.level + 1) * HASH_BYTES]

    def _read(self, positions: list[int]) -> None:
        rows = Leaf.objects.filter(pk__in=positions).values_list("position", "hashes")
        self._rows.update((position, bytes(hashes)) for position, hashes in rows)


def size() -> int:
    last = Leaf.objects.order_by("-position").values_list("position", flat=True).first()
    return 0 if last is None else last + 1


def frontier(size: int) -> Frontier:
    edge = list(cover(0, size))
    return Frontier(size, list(map(Nodes(edge), edge)))


def extends(earlier: Head, edge: Frontier) -> bool:
    """Whether the tree with this edge was made from an earlier one by only adding to it."""
    if earlier.size == 0 or earlier.size > edge.size:
        return earlier.size == 0
    proof = consistency_proof(Nodes(), earlier.size, edge.size) if earlier.size < edge.size else []
    return is_consistent(earlier.size, earlier.root, edge.size, edge.root(), proof)


def positions(size: int) -> Iterator[int]:
    """The positions below `size` that have a leaf: all of them, unless the table was tampered with."""
    rows, start = Leaf.objects.filter(pk__lt=size).order_by("pk").values_list("pk", flat=True), 0
    while page := list(rows.filter(pk__gte=start)[: 20 * PAGE]):
        yield from page
        start = page[-1] + 1


def walk(positions: Iterable[int]) -> Iterator[Stored]:
    """The leaves at these ascending positions. One that is missing is left out."""
    for page in pages(positions):
        unbroken = page[-1] - page[0] < len(page)
        leaves = Leaf.objects.filter(pk__range=(page[0], page[-1])) if unbroken else Leaf.objects.filter(pk__in=page)
        rows = list(leaves.order_by("position").values_list("position", "event_id", "hashes"))
        ids = [event_id for _, event_id, _ in rows]
        found, said = headers(ids), parts(ids)
        for position, event_id, hashes in rows:
            yield Stored(position, event_id, bytes(hashes), found.get(event_id), *said.get(event_id, (None, None)))


def headers(event_ids: Collection[int]) -> dict[int, Header]:
    rows = Event.objects.filter(pk__in=event_ids).values_list(*Header._fields)
    return {
        pk: Header(pk, timestamp(at), kind, request and str(request), subject, by, by_id, digest, sensitive or None)
        for pk, at, kind, request, subject, by, by_id, digest, sensitive in rows
    }


def parts(event_ids: Collection[int]) -> dict[int, tuple[Part, Part | None]]:
    """The content and the sensitive part of each event that still has them."""
    rows = Content.objects.filter(pk__in=event_ids).values_list(
        "pk", "salt", "text", "sensitive_salt", "sensitive_text"
    )
    return {
        pk: (Part(salt, text), Part(sensitive_salt, sensitive_text) if sensitive_text else None)
        for pk, salt, text, sensitive_salt, sensitive_text in rows
    }


def pages(numbers: Iterable[int], length: int = PAGE) -> Iterator[list[int]]:
    remaining = iter(numbers)
    while page := list(islice(remaining, length)):
        yield page
