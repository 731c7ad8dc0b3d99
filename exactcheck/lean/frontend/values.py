"""Run-time values and types of Lean terms.

| Lean | Python |
|---|---|
| ℕ, ℤ, `Fin n`; ℚ, ℝ, `NNReal` | `int`; any finite `Number` |
| `Bool`; `Prop` | `bool`; `Proposition` |
| `List`, `Finset` | `tuple`, for a `Finset` without duplicates |
| function, `Set`, `Matrix` | a callable of one argument |
| subtype | the value itself |
| `WithTop`, `WithBot`, any other inductive type | `Constructed` |
| proof, library instance | `None` |
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Any, NamedTuple

from exactcheck.errors import UnsupportedError

type Value = Any
#: The values of the bound variables, by the exporter's variable id.
type Frame = Mapping[int, Value]


class Constructed(NamedTuple):
    constructor_index: int
    fields: tuple[Value, ...] = ()


class Scalar(Enum):
    NAT = "ℕ"
    INT = "ℤ"
    RAT = "ℚ"
    REAL = "ℝ"
    NNREAL = "NNReal"

    @property
    def is_integer(self) -> bool:
        return self in (Scalar.NAT, Scalar.INT)

    @property
    def is_nonnegative(self) -> bool:
        return self in (Scalar.NAT, Scalar.NNREAL)


class Simple(Enum):
    BOOL = "Bool"
    PROP = "Prop"
    #: A class with at most one instance, such as `Fintype α`.
    INSTANCE = "instance"


@dataclass(frozen=True)
class FinType:
    size: int


@dataclass(frozen=True)
class ExtendedType:
    """`WithTop base` or `WithBot base`. Constructor 0 is the added element, as in `Option`."""

    base: Type
    is_top: bool


class FunctionKind(StrEnum):
    PLAIN = "pi"
    SET = "Set"
    MATRIX = "Matrix"


@dataclass(frozen=True, eq=False)
class FunctionType:
    domain: Type
    get_codomain: Callable[[Value], Type]
    #: Sets and matrices are functions with other arithmetic instances.
    kind: FunctionKind = FunctionKind.PLAIN
    is_dependent: bool = False


@dataclass(frozen=True)
class ListType:
    item: Type
    is_finset: bool = False


class Field(NamedTuple):
    variable_id: int
    name: str
    #: Takes the evaluator, and a frame with the parameters and the earlier fields.
    evaluate_type: Callable[[Any, Frame], Type]
    is_proof: bool


class Constructor(NamedTuple):
    name: str
    parameter_ids: tuple[int, ...]
    fields: tuple[Field, ...]
    #: The fields that determine the size of a later field's type.
    size_ids: frozenset[int]


@dataclass(frozen=True, eq=False)
class InductiveType:
    name: str
    constructors: tuple[Constructor, ...]
    is_recursive: bool
    parameters: tuple[Value, ...]
    evaluator: Any = field(repr=False)

    def get_field_type(self, constructor_index: int, earlier: tuple[Value, ...]) -> Type:
        """Return the type of the field that follows the fields `earlier`."""
        constructor = self.constructors[constructor_index]
        frame = dict(zip(constructor.parameter_ids, self.parameters, strict=True))
        frame.update(zip((x.variable_id for x in constructor.fields), earlier, strict=False))
        return constructor.fields[len(earlier)].evaluate_type(self.evaluator, frame)


@dataclass(frozen=True)
class OpaqueType:
    """A type that the evaluator does not model. It can be passed around, but has no known values."""

    name: str


#: An instance of one of the type classes above, or a proposition, which has one value if it is true.
#: A type is a run-time value like any other: which class a rule receives follows from Lean's type check.
type Type = Value

ENNREAL = ExtendedType(Scalar.NNREAL, is_top=True)
EREAL = ExtendedType(ExtendedType(Scalar.REAL, is_top=True), is_top=False)


def make_function_type(domain: Type, codomain: Type, kind: FunctionKind = FunctionKind.PLAIN) -> FunctionType:
    return FunctionType(domain, lambda _: codomain, kind)


def _make_fin_type(size: Value) -> Type:
    return FinType(size) if isinstance(size, int) else OpaqueType("Fin n for every n")


#: By Lean name, a function from the arguments of a type constructor to the type.
NATIVE_TYPES: Mapping[str, Callable[..., Type]] = {
    "Nat": lambda: Scalar.NAT,
    "Int": lambda: Scalar.INT,
    "Rat": lambda: Scalar.RAT,
    "Real": lambda: Scalar.REAL,
    "NNReal": lambda: Scalar.NNREAL,
    "ENat": lambda: ExtendedType(Scalar.NAT, is_top=True),
    "ENNReal": lambda: ENNREAL,
    "EReal": lambda: EREAL,
    "Bool": lambda: Simple.BOOL,
    "Prop": lambda: Simple.PROP,
    "Instance": lambda: Simple.INSTANCE,
    "Sort": lambda: OpaqueType("Type"),
    "Multiset": lambda _: OpaqueType("Multiset"),
    "Fin": _make_fin_type,
    "WithTop": lambda base: ExtendedType(base, is_top=True),
    "WithBot": lambda base: ExtendedType(base, is_top=False),
    "List": ListType,
    "Finset": lambda item: ListType(item, is_finset=True),
    "Set": lambda item: make_function_type(item, Simple.PROP, FunctionKind.SET),
    "Matrix": lambda rows, columns, entry: make_function_type(
        rows, make_function_type(columns, entry), FunctionKind.MATRIX
    ),
}


def construct_value(type_name: str, constructor_index: int, fields: tuple[Value, ...]) -> Value:
    match type_name:
        case "Nat":
            return fields[0] + 1 if constructor_index else 0
        case "Int":
            return -fields[0] - 1 if constructor_index else fields[0]
        case "Bool":
            return bool(constructor_index)
        case "List":
            return (fields[0], *fields[1]) if constructor_index else ()
        case "Fin" | "Subtype":
            return fields[0]
    return Constructed(constructor_index, fields)


def destruct_value(type_name: str, value: Value) -> Constructed:
    """The inverse of `construct_value`."""
    match type_name:
        case "Nat":
            return Constructed(0) if value == 0 else Constructed(1, (value - 1,))
        case "Int":
            return Constructed(0, (value,)) if value >= 0 else Constructed(1, (-value - 1,))
        case "Bool":
            return Constructed(int(bool(value)))
        case "Decidable":
            return Constructed(int(bool(value)), (None,))
        case "List":
            return Constructed(1, (value[0], value[1:])) if value else Constructed(0)
        case "Fin" | "Subtype":
            return Constructed(0, (value, None))
    if not isinstance(value, Constructed):
        raise UnsupportedError(type_name)
    return value


def get_type_name(type_: Type) -> str:
    """Return a short name of `type_` for a message."""
    match type_:
        case Scalar() | Simple():
            return str(type_.value)
        case InductiveType(name) | OpaqueType(name):
            return name
        case ExtendedType(base, is_top):
            return f"{'WithTop' if is_top else 'WithBot'} {get_type_name(base)}"
        case FinType(size):
            return f"Fin {size}"
        case ListType(_, is_finset):
            return "Finset" if is_finset else "List"
        case FunctionType(kind=kind):
            return "functions" if kind is FunctionKind.PLAIN else str(kind)
    return "proofs"
