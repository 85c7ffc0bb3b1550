"""Takes a shell command apart, for rules and for the review page. Whatever is in doubt is not plain."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_LENGTH = 20_000

_BASH = Language(tree_sitter_bash.language())
_CHAINS = {"program", "list", "pipeline"}
_OPERATORS = {"&&", "||", "|", "|&", ";", "&"}
_LITERALS = {"command", "command_name", "word", "number", "raw_string", "string", "string_content", "concatenation"}
# The grammar takes these for the names of programs, and the shell does not.
_RESERVED = {"time", "coproc", "then", "else", "elif", "fi", "do", "done", "esac", "in", "function", "select"}
# Text that the shell passes on as it stands: no glob, brace, variable or history, and a tilde only inside a word.
# An atomic group, because the `re` of Python 3.11.2, which Debian 12 has, misreads this group under `*+`.
_LITERAL_TEXT = re.compile(r"""(?>(?:[\w@%+=:,./^ -]|(?<=\w)~|'[^']*'|"[^"$`!]*")*)""")


@dataclass(frozen=True, slots=True)
class Part:
    """One command of a chain."""

    text: str
    executable: str  # Empty for a loop, a subshell and the like.
    arguments: tuple[str, ...]  # Without their quotes if the part is plain, else as written.
    operator: str  # What joins it to the next: &&, ||, |, |&, ;, & or a newline. Else empty.
    plain: bool  # Literal words only: nothing is redirected, substituted, expanded or assigned.


@dataclass(frozen=True, slots=True)
class Command:
    parts: tuple[Part, ...]  # Empty if it does not parse.
    understood: bool  # It parses, every part is plain, and it holds no backslash or control character.

    @property
    def plain(self) -> bool:
        """One program, with literal arguments, and nothing else."""
        return self.understood and len(self.parts) == 1 and not self.parts[0].operator


def split_command(text: str) -> Command:
    if len(text) > MAX_LENGTH:
        return Command((), understood=False)
    source = text.encode(errors="replace")
    root = Parser(_BASH).parse(source).root_node
    if root.has_error:
        return Command((), understood=False)
    parts: list[Part] = []
    end, skipped = 0, b""
    for node, stop in _links(root):
        gap, end = source[end : node.start_byte], stop
        skipped += gap
        if parts and node.type in _OPERATORS:
            parts[-1] = replace(parts[-1], operator=node.type)
            continue
        if parts and not parts[-1].operator and b"\n" in gap:
            parts[-1] = replace(parts[-1], operator="\n")
        parts.append(_part(node, source[node.start_byte : stop].decode(errors="replace"), whole=stop == node.end_byte))
    # The grammar reads a newline before a backslash as a space, so neither is ever trusted.
    is_clean = text.isprintable() and "\\" not in text and not (skipped + source[end:]).strip()
    is_complete = bool(parts) and parts[-1].operator in {"", ";", "&"} and all(part.operator for part in parts[:-1])
    return Command(tuple(parts), is_clean and is_complete and all(part.plain for part in parts))


def describe(command: Command) -> dict[str, Any]:
    """What `shell(text)` gives in CEL. Only a plain command has words, so a rule that forgets `plain` is still safe."""
    words = [command.parts[0].executable, *command.parts[0].arguments] if command.plain else []
    return {
        "plain": command.plain,
        "words": words,
        "executable": words[0] if words else "",
        "arguments": words[1:],
        "parts": [
            {"executable": p.executable, "arguments": list(p.arguments), "operator": p.operator, "plain": p.plain}
            for p in command.parts
        ],
    }


def _links(root: Node) -> Iterator[tuple[Node, int]]:
    """The commands and operators in order, each with its end. The grammar hangs a redirection on the whole chain."""
    stack = [(root, root.end_byte)]
    while stack:
        node, stop = stack.pop()
        if node.type in _CHAINS:
            children = node.children
            ends = [child.end_byte for child in children]
            if children and stop != node.end_byte:
                ends[-1] = stop
            stack.extend(reversed(list(zip(children, ends, strict=True))))
        elif node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            stack.append((body, stop))
        else:
            yield node, stop


def _part(node: Node, text: str, *, whole: bool) -> Part:
    name = node.child_by_field_name("name") if node.type == "command" else None
    if name is None:
        return Part(text, "", (), "", plain=False)
    written = [(word.text or b"").decode(errors="replace") for word in (name, *node.children_by_field_name("argument"))]
    if whole and "\\" not in text and _LITERAL_TEXT.fullmatch(text) and _is_literal(node):
        words = shlex.split(text)
        # Two readers must agree on where the words are.
        if len(words) == len(written) and words[0] and words[0] not in _RESERVED and "=" not in words[0]:
            return Part(text, words[0], tuple(words[1:]), "", plain=True)
    return Part(text, written[0], tuple(written[1:]), "", plain=False)


def _is_literal(node: Node) -> bool:
    return node.type in _LITERALS and all(_is_literal(child) for child in node.named_children)
