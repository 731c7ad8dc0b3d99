"""Static types, and the values that they describe.

A value of an integer type is a Python `int`, of type real any `Number`, of type bool a `Truth`.
Lists and tuples are Python tuples, and records are dicts. No value is ever mutated.
"""

from dataclasses import dataclass
from enum import Enum
from typing import Any

Value = Any


class BasicType(Enum):
    #: Has no value: an entry of `[]`, or a recursive call whose type is not known yet.
    NOTHING = "nothing"
    NAT = "nat"
    #: An integer made from naturals by subtraction, which Lean would keep in ℕ and truncate.
    DIFFERENCE = "nat difference"
    INT = "int"
    REAL = "real"
    BOOL = "bool"
    STR = "str"
    MDP = "mdp"
    SSP = "ssp"
    AVERAGER = "averager"

    def __str__(self) -> str:
        return "int" if self is BasicType.DIFFERENCE else self.value


@dataclass(frozen=True)
class ListOf:
    item: Type

    def __str__(self) -> str:
        return f"list[{self.item}]"


@dataclass(frozen=True)
class TupleOf:
    items: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.items))})"


@dataclass(frozen=True)
class RecordOf:
    #: Sorted by name.
    fields: tuple[tuple[str, Type], ...]

    def __str__(self) -> str:
        return "{" + ", ".join(f"{name}: {kind}" for name, kind in self.fields) + "}"


Type = BasicType | ListOf | TupleOf | RecordOf

NOTHING, NAT, DIFFERENCE, INT, REAL, BOOL, STR, MDP, SSP, AVERAGER = list(BasicType)
VECTOR = ListOf(REAL)
MATRIX = ListOf(VECTOR)

#: Each is contained in the next.
NUMBERS = (NOTHING, NAT, DIFFERENCE, INT, REAL)
INTEGERS = NUMBERS[:-1]

MODEL_FIELDS: dict[Type, dict[str, Type]] = {
    MDP: {"P": ListOf(MATRIX), "r": MATRIX},
    SSP: {"P": ListOf(MATRIX), "c": MATRIX},
    AVERAGER: {"k": VECTOR, "b": VECTOR, "B": MATRIX},
}


def make_record_type(fields: dict[str, Type]) -> RecordOf:
    return RecordOf(tuple(sorted(fields.items())))


def join_types(*kinds: Type) -> Type | None:
    """The least type that contains all of `kinds`, if there is one."""
    result: Type | None = NOTHING
    for kind in kinds:
        result = result and _join_pair(result, kind)
    return result


def _join_pair(first: Type, second: Type) -> Type | None:
    if first == second or second is NOTHING:
        return first
    if first is NOTHING:
        return second
    if first in NUMBERS and second in NUMBERS:
        return max(first, second, key=NUMBERS.index)
    if isinstance(first, RecordOf) and isinstance(second, RecordOf):
        parts, names = _join_components(first, second), list(dict(first.fields))
        is_joinable = parts is not None and names == list(dict(second.fields))
        return RecordOf(tuple(zip(names, parts or (), strict=True))) if is_joinable else None
    if isinstance(first, TupleOf) and isinstance(second, TupleOf) and len(first.items) == len(second.items):
        return None if (parts := _join_components(first, second)) is None else TupleOf(parts)
    left, right = get_item_type(first), get_item_type(second)
    item = None if left is None or right is None else _join_pair(left, right)
    return None if item is None else ListOf(item)


def _join_components(first: Type, second: Type) -> tuple[Type, ...] | None:
    lefts, rights = get_component_types(first), get_component_types(second)
    parts = tuple(filter(None, map(_join_pair, lefts, rights, strict=False)))
    return parts if len(parts) == len(lefts) else None


def get_item_type(kind: Type) -> Type | None:
    """The type of the entries of a list, or of a tuple whose entries have a common type."""
    if isinstance(kind, ListOf):
        return kind.item
    if isinstance(kind, TupleOf):
        return join_types(*kind.items)
    return NOTHING if kind is NOTHING else None


def get_component_types(kind: Type) -> tuple[Type, ...]:
    """The direct components of `kind`."""
    if isinstance(kind, RecordOf):
        return tuple(part for _, part in kind.fields)
    return (kind.item,) if isinstance(kind, ListOf) else kind.items if isinstance(kind, TupleOf) else ()


def get_array_shape(kind: Type) -> tuple[int, Type]:
    """The nesting depth of `kind`, and the type of its innermost entries."""
    depth = 0
    while kind is not NOTHING and (item := get_item_type(kind)) is not None:
        depth, kind = depth + 1, item
    return depth, kind


def make_array_type(depth: int, entry: Type) -> Type:
    for _ in range(depth):
        entry = ListOf(entry)
    return entry
