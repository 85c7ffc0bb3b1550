"""Recognises the same effect in other words."""

import hashlib
import json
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
    counted = sorted({fold(target) for target in targets}) if computed or not essence else []
    return hashlib.sha256(json.dumps([action, essence, counted]).encode()).hexdigest()


def fold(text: str) -> str:
    """Without letter case, spacing, invisible characters, or the several ways to encode one letter."""
    if text.isascii():
        return "".join(text.lower().split())
    invisible = {ord(char): None for char in set(text) if unicodedata.category(char) == "Cf"}
    folded = unicodedata.normalize("NFKC", text.translate(invisible)).casefold()
    return "".join(unicodedata.normalize("NFKC", folded).split())


def _members(value: Mapping[str, Any], wording: Wording, path: tuple[str, ...]) -> list[tuple[str, str]]:
    return sorted(
        [
            (at[-1], _essence(item, wording, at))
            for key, item in value.items()
            if (at := (*path, fold(key))) not in wording
        ]
    )


def _essence(value: Any, wording: Wording, path: tuple[str, ...]) -> str:
    """Text in which each piece gives its length, so that two different values never read the same."""
    if isinstance(value, str):
        text = fold(value)
        return f"{len(text)}:{text}"
    if isinstance(value, dict):
        return "{" + ",".join(f"{len(key)}:{key}={item}" for key, item in _members(value, wording, path)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_essence(item, wording, path) for item in value) + "]"
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)
