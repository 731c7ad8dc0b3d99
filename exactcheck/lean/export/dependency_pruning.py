"""Select the blocks of the prelude that one file depends on.

The prelude is Lean source in which blank lines separate blocks. A block is required if required code
mentions a name that it declares. An instance is in the block of its type.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

#: In dependency order.
_MODULES = "field integers numbers lists extended analysis symbolic tables matrices limits models convergence"
_DECLARATION = re.compile(r"^(?:def|theorem|abbrev|structure|inductive|class) (\w+)", re.MULTILINE)
_COMMENT_OR_STRING = re.compile(r'/-.*?-/|"[^"]*"', re.DOTALL)
#: Not after a dot, where it is a field or belongs to another namespace.
_IDENTIFIER = re.compile(r"(?<![\w.'])\w[\w'!]*")


@dataclass(frozen=True)
class Block:
    text: str
    declares: frozenset[str]
    mentions: frozenset[str]


def find_identifiers(code: str) -> frozenset[str]:
    return frozenset(_IDENTIFIER.findall(_COMMENT_OR_STRING.sub(" ", code)))


@cache
def load_blocks() -> tuple[Block, ...]:
    directory = files("exactcheck.lean.export").joinpath("prelude")
    sources = [(directory / f"{name}.lean").read_text(encoding="utf-8") for name in _MODULES.split()]
    texts = [text for source in sources for text in source.strip().split("\n\n")]
    return tuple(Block(text, frozenset(_DECLARATION.findall(text)), find_identifiers(text)) for text in texts)


def list_declared_names() -> set[str]:
    return {name for block in load_blocks() for name in block.declares}


def select_blocks(names: Iterable[str]) -> list[Block]:
    """Return the blocks that `names` depend on, transitively, in the prelude's order."""
    required, selected = set(names), []
    for block in reversed(load_blocks()):
        if not required.isdisjoint(block.declares):
            selected.append(block)
            required |= block.mentions
    return selected[::-1]
