"""Recognises arguments that spell a command, and takes it apart."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from policies.engine.shell import Part, split_command

MAX_PARTS = 200
MAX_WORDS = 1000

_DIRECTORIES = ("cwd", "directory", "workdir")


@dataclass(frozen=True, slots=True)
class Step:
    part: Part
    resolved: str  # The program's full path, if the tool's wrapper reported it.

    @property
    def has_more(self) -> bool:
        """Whether its text holds something besides its words, such as a redirection."""
        return self.part.text != " ".join((self.part.executable, *self.part.arguments))


@dataclass(frozen=True, slots=True)
class Invocation:
    text: str
    steps: tuple[Step, ...]  # Empty if it could not be taken apart.
    understood: bool  # The steps are exactly what a shell would run.
    directory: str
    shown: frozenset[str]  # The arguments that all this covers.


def as_command(arguments: Mapping[str, Any], state: Any) -> Invocation | None:
    name = "command" if "command" in arguments else "cmd"
    match arguments.get(name):
        case str(text) if text:
            command = split_command(text)
            parts, understood = (command.parts, command.understood) if len(command.parts) <= MAX_PARTS else ((), False)
        case list(words) if 0 < len(words) <= MAX_WORDS and all(isinstance(word, str) for word in words):
            text = shlex.join(words)
            parts, understood = (Part(text, words[0], tuple(words[1:]), "", plain=True),), True
        case _:
            return None
    # The model writes the arguments and the wrapper the state, so only the state can say where a program is.
    reported = state if isinstance(state, dict) else {}
    steps = tuple(Step(part, _resolved(part, reported, alone=len(parts) == 1)) for part in parts)
    given = [key for key in _DIRECTORIES if _is_text(arguments.get(key))][:1]
    directories = [*map(arguments.get, given), *map(reported.get, _DIRECTORIES)]
    directory = str(next(filter(_is_text, directories), ""))
    return Invocation(text, steps, understood, directory, frozenset({name, *given}))


def _resolved(part: Part, reported: Mapping[str, Any], *, alone: bool) -> str:
    paths = reported.get("executables")
    path = paths.get(part.executable) if isinstance(paths, dict) else reported.get("executable") if alone else None
    return path if isinstance(path, str) and len(path) <= 4096 else ""


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value)
