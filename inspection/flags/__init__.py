"""Flags: facts about a payload that a careful reviewer would want pointed out. They never say that it is safe."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from inspection.flags import commands, contents, hidden, links, lookalikes, mail, past, paths, rows, statements
from inspection.flags.codes import SENTENCES, Code, Flag
from inspection.flags.material import Material
from inspection.shapes import recognise

__all__ = ["MAX_OF_A_KIND", "SENTENCES", "Code", "Flag", "find_flags", "in_order", "without_secrets"]

logger = logging.getLogger(__name__)

MAX_OF_A_KIND = 10

_FINDERS = (
    *(commands.commands, statements.statements, paths.paths, paths.deleted_files),
    *(rows.rows, past.against_the_past, links.package_sources),
    *(contents.in_any_text, contents.removed_checks, contents.settings, links.misleading_links),
    *(mail.recipients, mail.misleading_addresses, mail.file_names),
    *(lookalikes.other_alphabets, lookalikes.domain_twins, lookalikes.value_twins),
    *(hidden.hidden_characters, hidden.hidden_text, hidden.similar_keys),
)


def find_flags(arguments: Mapping[str, Any], state: Any, earlier: Sequence[Mapping[str, Any]] = ()) -> list[Flag]:
    """`earlier` are the arguments with which this agent has executed this action."""
    found: list[Flag] = []
    try:
        shapes = recognise(arguments, state)
        material, is_whole = Material(shapes, earlier), not shapes.is_cut
        for finder in _FINDERS:
            found += islice(finder(material), 500)
    except Exception as error:  # A payload that breaks a finder gets a flag, and is not refused or passed over.
        logger.error("A payload could not be examined (%s).", type(error).__name__)
        is_whole = False
    return in_order(found if is_whole else [*found, Flag(Code.NOT_EXAMINED, ("args",))])


def in_order(flags: Iterable[Flag]) -> list[Flag]:
    """What matters most first, with each quote once."""
    by_code: defaultdict[Code, list[Flag]] = defaultdict(list)
    for flag in flags:
        kept = by_code[flag.code]
        if len(kept) < MAX_OF_A_KIND and not any(_says_the_same(flag, other) for other in kept):
            kept.append(flag)
    return [flag for code in Code for flag in by_code[code]] if by_code else []


def without_secrets(flags: Sequence[Flag], harmless: Sequence[Flag]) -> list[Flag]:
    """`harmless` are the flags of the same payload with its sensitive values masked. Others lose their quote."""
    return in_order(flag if flag in harmless else Flag(flag.code, flag.place[:2], is_sensitive=True) for flag in flags)


def _says_the_same(one: Flag, other: Flag) -> bool:
    if not (one.quote and other.quote):
        return one == other
    return one.quote == other.quote or (
        one.place == other.place and (one.quote in other.quote or other.quote in one.quote)
    )
