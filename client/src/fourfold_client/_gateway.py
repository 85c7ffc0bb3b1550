"""Gateway actions under names that every model provider accepts for a tool."""

import json
import re
from collections.abc import Iterable
from typing import Any

from fourfold_client._records import Action

ACTION = "fourfold_action"
"""Where a gateway tool's metadata holds its action's id."""


def by_tool_name(actions: Iterable[Action], prefix: str = "") -> dict[str, Action]:
    named: dict[str, Action] = {}
    for action in actions:
        if action.gateway and action.tier != "deny" and action.id.startswith(prefix):
            name = re.sub(r"[^A-Za-z0-9_-]", "_", action.id.removeprefix(prefix))[:64]
            if name in named:
                raise ValueError(f"The actions {named[name].id} and {action.id} would both be the tool {name}.")
            named[name] = action
    return named


def as_text(result: Any) -> str:
    """A gateway action's result, for a model."""
    return "Done." if result is None else json.dumps(result, ensure_ascii=False)
