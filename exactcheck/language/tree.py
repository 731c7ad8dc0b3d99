"""The expression tree that every command reads.

The parser builds it without types. The type checker rebuilds it with a type on every node, each `Name`
resolved, and each `UnresolvedCall` replaced by a `BuiltinCall`, `UserCall`, `Connective` or `Quantifier`.
Nodes compare by identity, so they can key a cache.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from exactcheck.language.functions import Function
from exactcheck.language.types import INTEGERS, MDP, NOTHING, NUMBERS, SSP, Type, Value, get_array_shape

HALF_OPEN_BRACKETS = ("[)", "(]")
#: The target of a `for`: a name, or a tuple of patterns.
type Pattern = str | tuple[Pattern, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class _NodeBase:
    #: The source text.
    text: str
    type: Type = NOTHING


@dataclass(frozen=True, eq=False, repr=False)
class Literal(_NodeBase):
    #: A non-negative `int` or `fmpq`, `INF`, a bool or a string.
    value: Value


@dataclass(frozen=True, eq=False, repr=False)
class Name(_NodeBase):
    name: str
    #: "local" (bound by `for`, or a parameter), "variable" (given or constant) or "let".
    kind: str = "local"


@dataclass(frozen=True, eq=False, repr=False)
class Negation(_NodeBase):
    operand: Node


class Step(NamedTuple):
    operator: str
    operand: Node
    #: In an `Arithmetic`, the type of the result so far, this step included.
    type: Type = NOTHING


@dataclass(frozen=True, eq=False, repr=False)
class Arithmetic(_NodeBase):
    """A chain of `+ -`, or of `* / // % @`, left-associative. It is flat at any length."""

    first: Node
    steps: tuple[Step, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Power(_NodeBase):
    base: Node
    exponent: Node


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(_NodeBase):
    """A chain of `< <= > >= == !=`, `in` and `not in`."""

    first: Node
    steps: tuple[Step, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Not(_NodeBase):
    operand: Node


@dataclass(frozen=True, eq=False, repr=False)
class Connective(_NodeBase):
    #: "and" or "or", with any number of operands; "implies" or "iff", with two.
    operator: str
    operands: tuple[Node, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Conditional(_NodeBase):
    condition: Node
    then: Node
    otherwise: Node


class Loop(NamedTuple):
    """`for pattern in items if filter if ...`"""

    pattern: Pattern
    items: Node
    filters: tuple[Node, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Comprehension(_NodeBase):
    """A list, whether written in square brackets or as a generator."""

    body: Node
    loops: tuple[Loop, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Quantifier(_NodeBase):
    #: "all" or "any".
    operator: str
    body: Node
    loops: tuple[Loop, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Existential(_NodeBase):
    """A claim over an infinite set: true if `proved_by` is, false if `refuted_by` is, else unknown."""

    proved_by: Node
    refuted_by: Node


@dataclass(frozen=True, eq=False, repr=False)
class Index(_NodeBase):
    base: Node
    index: Node


@dataclass(frozen=True, eq=False, repr=False)
class Slice(_NodeBase):
    base: Node
    start: Node | None
    stop: Node | None
    stride: Node | None


@dataclass(frozen=True, eq=False, repr=False)
class Field(_NodeBase):
    base: Node
    name: str


@dataclass(frozen=True, eq=False, repr=False)
class SequenceLiteral(_NodeBase):
    """A list, a tuple, or the set after `in`."""

    items: tuple[Node, ...]
    is_tuple: bool = False
    #: Of exactly two items, which may denote an interval: "[]", "()" or one of `HALF_OPEN_BRACKETS`.
    brackets: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Record(_NodeBase):
    names: tuple[str, ...]
    items: tuple[Node, ...]


@dataclass(frozen=True, eq=False, repr=False)
class UnresolvedCall(_NodeBase):
    """A call before type checking."""

    name: str
    arguments: tuple[Node, ...]
    #: True in the expansion of a shorthand, where no function of the user may shadow `name`.
    is_builtin: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class BuiltinCall(_NodeBase):
    """A call of a built-in or registered function.

    `max(a, b)` arrives as `max([a, b])`, and a truth value in arithmetic as `indicator(truth)`.
    """

    function: Function
    arguments: tuple[Node, ...]


@dataclass(eq=False)
class Definition:
    """A `define`d function at one choice of argument types. Recursion makes these cyclic."""

    name: str
    parameters: tuple[str, ...]
    parameter_types: tuple[Type, ...]
    body: Node = field(init=False, repr=False)
    recursive: bool = False

    @cached_property
    def unhashed_indices(self) -> list[int]:
        """The parameters that need `make_memo_key`. Integer arrays and models are their own keys."""
        hashed = (*INTEGERS, MDP, SSP)
        return [i for i, kind in enumerate(self.parameter_types) if get_array_shape(kind)[1] not in hashed]


@dataclass(frozen=True, eq=False, repr=False)
class UserCall(_NodeBase):
    definition: Definition
    arguments: tuple[Node, ...]


#: A union, so that mypy checks each `match` that ends in `assert_never` for a missing class.
Node = (
    Literal | Name | Negation | Arithmetic | Power | Comparison | Not | Connective | Conditional
    | Comprehension | Quantifier | Existential | Index | Slice | Field | SequenceLiteral | Record
    | UnresolvedCall | BuiltinCall | UserCall
)  # fmt: skip


def iterate_children(node: Node) -> Iterator[Node]:
    """Yield the direct subexpressions of `node`."""
    pending = list(vars(node).values()) if not isinstance(node, Literal) else []
    for part in pending:
        if isinstance(part, _NodeBase):
            yield part  # type: ignore[misc]
        elif isinstance(part, tuple):
            pending.extend(part)


def get_literal_number(node: Node) -> Value:
    """The value of a number literal, negated or not; None for any other node."""
    if isinstance(node, Negation):
        value = get_literal_number(node.operand)
        return None if value is None else -value
    return node.value if isinstance(node, Literal) and node.type in NUMBERS else None


def list_pattern_names(pattern: Pattern) -> list[str]:
    return [pattern] if isinstance(pattern, str) else [*list_pattern_names(part) for part in pattern]


def quote_node(node: Node, width: int = 100) -> str:
    """The source of `node` on one line, for a message."""
    text = " ".join(node.text.split())
    return f"`{text if len(text) <= width else text[: width - 3] + '...'}`"
