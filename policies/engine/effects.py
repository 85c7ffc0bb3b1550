"""Recognises the same effect in other words."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

DEFAULT_WORDING = ("subject", "body", "text", "title", "message", "comment", "note", "reason", "description", "summary")

Wording = frozenset[tuple[str, ...]]


def wording_paths(names: Iterable[str]) -> Wording:
    return frozenset(tuple(fold(name).split(".")) for name in names)


def effect_key(action: str, args: Mapping[str, Any], wording: Wording, targets: Iterable[str], computed: bool) -> str:
    """A target that the agent chose counts only when nothing else is left: else renaming it would lift a block."""
    essence = _members(args, wording, ())
    counted = sorted(set(map(fold, targets))) if computed or not essence else []
    text = f"{len(action)}:{action}{{{essence}}}" + "".join([f"{len(target)}:{target}" for target in counted])
    return hashlib.sha256(text.encode()).hexdigest()


def fold(text: str) -> str:
    """Without letter case, spacing, invisible characters, or the several ways to encode one letter."""
    if text.isascii():
        return "".join(text.lower().split())
    invisible = {ord(char): None for char in set(text) if unicodedata.category(char) == "Cf"}
    folded = unicodedata.normalize("NFKC", text.translate(invisible)).casefold()
    return "".join(unicodedata.normalize("NFKC", folded).split())


def _members(value: Mapping[str, Any], wording: Wording, path: tuple[str, ...]) -> str:
    members = []
    for key, item in value.items():
        name = fold(key)
        if (at := (*path, name)) not in wording:
            members.append(f"{len(name)}:{name}={_essence(item, wording, at)}")
    return ",".join(sorted(members))


def _essence(value: Any, wording: Wording, path: tuple[str, ...]) -> str:
    """Text in which each piece gives its length, so that two different values never read the same."""
    if isinstance(value, str):
        text = fold(value)
        return f"{len(text)}:{text}"
    if isinstance(value, dict):
        return "{" + _members(value, wording, path) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_essence(item, wording, path) for item in value) + "]"
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)
