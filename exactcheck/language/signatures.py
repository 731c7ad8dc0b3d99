"""Signatures of built-in functions: matching argument types, and converting argument values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import call

from flint import fmpq

from exactcheck.errors import UndefinedError, UnsupportedError, format_suggestion
from exactcheck.language import types
from exactcheck.language.arithmetic import count_rational_bits
from exactcheck.language.limits import MAX_STORAGE_BITS, check_storage_limit
from exactcheck.language.tokens import TokenStream
from exactcheck.language.types import BasicType, ListOf, RecordOf, TupleOf, Type, Value
from exactcheck.numbers import MAX_BITS, Number, Real, as_rational, floor, format_short

type Conversion = Callable[[Value], Value]

_ALIASES = {
    "vector": "list[real]",
    "rational_vector": "list[rational]",
    "matrix": "table[list[real]]",
    "rational_matrix": "table[list[rational]]",
    "policy": "list[nat]",
}
#: `N` stands for any type of number, the others for any type at all.
_TYPE_VARIABLES = ("N", "T", "U", "V")
_NUMBER_TYPES = {"nat": types.NAT, "int": types.INT, "rational": types.REAL, "real": types.REAL}
_OTHER_TYPES = {value_type.value: value_type for value_type in BasicType if value_type not in types.NUMBERS}


def to_integer(value: Number) -> int:
    if type(value) is int:
        return value
    if isinstance(value, fmpq | Real) and value == (integer := floor(value)):
        return integer
    raise UndefinedError(f"{format_short(value)} is not an integer")


def to_natural(value: Number) -> int:
    if (integer := to_integer(value)) < 0:
        raise UndefinedError(f"{format_short(integer)} is negative")
    return integer


def to_rational(value: Number) -> fmpq:
    if type(value) is fmpq:
        return value
    if (rational := as_rational(value)) is None:
        error_type = UnsupportedError if isinstance(value, Real) else UndefinedError
        raise error_type(f"only a rational number can be used here, not {format_short(value)}")
    return rational


@dataclass(frozen=True)
class TypePattern:
    """A type in a signature. A "table" is a list of equally long rows."""

    name: str
    parts: tuple[TypePattern, ...] = ()
    #: The names of a record's parts.
    fields: tuple[str, ...] = ()

    @property
    def depth(self) -> int:
        """The number of list levels that a function with this parameter may traverse."""
        return 1 + self.parts[0].depth if self.name in ("list", "table") else 0

    def match_type(self, value_type: Type, variables: dict[str, Type]) -> bool:
        """Return whether `value_type` matches, and widen the type variables in `variables` to include it."""
        if self.name in _TYPE_VARIABLES:
            joined = types.join_types(variables.get(self.name, types.NOTHING), value_type)
            variables[self.name] = joined or value_type
            return joined is not None and (self.name != "N" or joined in types.NUMBERS)
        if self.name in _NUMBER_TYPES:
            return value_type in types.NUMBERS
        if self.name in _OTHER_TYPES:
            return value_type in (_OTHER_TYPES[self.name], types.NOTHING)
        if (part_types := self._get_part_types(value_type)) is None:
            return False
        return all(part.match_type(x, variables) for part, x in zip(self.parts, part_types, strict=True))

    def _get_part_types(self, value_type: Type) -> Sequence[Type] | None:
        if self.name == "record" and isinstance(value_type, RecordOf):
            fields = dict(value_type.fields)
            return [fields[name] for name in self.fields] if fields.keys() >= set(self.fields) else None
        if self.name == "tuple" and isinstance(value_type, TupleOf):
            return value_type.items if len(value_type.items) == len(self.parts) else None
        if self.name == "record" and value_type is not types.NOTHING:
            return None
        item = types.get_item_type(value_type)
        return None if item is None else [item] * len(self.parts)

    def instantiate(self, variables: dict[str, Type]) -> Type:
        parts = [part.instantiate(variables) for part in self.parts]
        if self.name == "record":
            return types.make_record_type(dict(zip(self.fields, parts, strict=True)))
        if self.name == "tuple":
            return TupleOf(tuple(parts))
        if parts:
            return ListOf(parts[0])
        if self.name == "N" and variables.get("N", types.NOTHING) is types.NOTHING:
            return types.NAT  # An empty sum is still a number.
        return (_NUMBER_TYPES | _OTHER_TYPES | variables).get(self.name, types.NOTHING)

    def get_conversion(self, value_type: Type) -> Conversion | None:
        """Return the run-time check and conversion of a `value_type` argument, or None if none is needed."""
        convert, depth = self._make_conversion(value_type), self.depth
        leaf = reduce(lambda pattern, _: pattern.parts[0], range(depth), self)
        if convert and depth and leaf.name == "rational":
            return lambda array: convert(_require_copyable(array, depth))
        return convert

    def _make_conversion(self, value_type: Type) -> Conversion | None:
        if not self.parts:
            if self.name == "nat" and value_type is not types.NAT:
                return to_natural
            if self.name == "int" and value_type not in types.INTEGERS:
                return to_integer
            return to_rational if self.name == "rational" else None
        part_types = self._get_part_types(value_type) or ()
        conversions = [part._make_conversion(x) for part, x in zip(self.parts, part_types, strict=True)]
        first = conversions[0]
        if self.name == "list":
            return first and (lambda items: tuple(map(first, items)))
        if self.name == "table":
            if first is None:
                return require_rectangular
            return lambda rows: tuple(map(first, require_rectangular(rows)))
        if self.name == "tuple":
            steps = [convert or (lambda item: item) for convert in conversions]
            return lambda items: tuple(map(call, steps, require_length(items, len(steps)), strict=True))
        fields = [(name, convert) for name, convert in zip(self.fields, conversions, strict=True) if convert]
        return lambda record: record | {name: convert(record[name]) for name, convert in fields}


def require_length(items: tuple[Value, ...], count: int) -> tuple[Value, ...]:
    if len(items) != count:
        raise UndefinedError(f"expected {count} entries, got {len(items)}")
    return items


def _require_copyable(array: Value, depth: int) -> Value:
    """Entries may share one long number, which is copied for each when the array goes into FLINT."""
    entries = array
    for _ in range(depth - 1):
        entries = list(chain.from_iterable(entries))
    if len(entries) > MAX_STORAGE_BITS // MAX_BITS:
        check_storage_limit(sum(map(count_rational_bits, entries)), "the argument")
    return array


def require_rectangular(rows: tuple[tuple[Value, ...], ...]) -> tuple[tuple[Value, ...], ...]:
    if len(lengths := set(map(len, rows))) > 1:
        raise UndefinedError(f"the matrix rows differ in length, from {min(lengths)} to {max(lengths)}")
    return rows


@dataclass(frozen=True)
class Signature:
    parameters: dict[str, TypePattern]
    result: TypePattern
    #: Written `f(*xs: list[T])`: the entries of the one list may also be passed separately.
    is_variadic: bool


def parse_signature(text: str) -> Signature:
    tokens = TokenStream(text)
    tokens.expect("name")
    tokens.expect("(")
    is_variadic = tokens.accept("*")
    parameters = tokens.parse_fields(lambda: _parse_pattern(tokens), ")")
    tokens.expect("->")
    result = _parse_pattern(tokens)
    tokens.expect("end")
    return Signature(parameters, result, is_variadic)


def _parse_pattern(tokens: TokenStream) -> TypePattern:
    if tokens.accept("("):
        return TypePattern("tuple", tokens.parse_separated(lambda: _parse_pattern(tokens), ")"))
    if tokens.accept("{"):
        fields = tokens.parse_fields(lambda: _parse_pattern(tokens), "}")
        return TypePattern("record", tuple(fields.values()), tuple(fields))
    token = tokens.expect("name")
    if token.text in _ALIASES:
        return _parse_pattern(TokenStream(_ALIASES[token.text]))
    if token.text in ("list", "table"):
        tokens.expect("[")
        item = _parse_pattern(tokens)
        tokens.expect("]")
        return TypePattern(token.text, (item,))
    known = [*_NUMBER_TYPES, *_OTHER_TYPES, *_TYPE_VARIABLES]
    if token.text not in known:
        tokens.fail(f"unknown type {token.text!r}{format_suggestion(token.text, [*known, *_ALIASES])}", token)
    return TypePattern(token.text)
