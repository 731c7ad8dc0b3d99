"""The Lean types of a statement's values.

They differ from the language's types in two ways. Naturals are integers, so that subtraction never
truncates, and a number that may be infinite has a separate type.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

from exactcheck.errors import InputError
from exactcheck.language import types


class ExportError(InputError):
    """The case is valid, but has no theorem."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}; `--style data` exports the instance and its witnesses instead")
        self.reason = reason


class ScalarKind(IntEnum):
    """Each of the first five converts to the next."""

    NOTHING = 0
    INT = 1
    REAL = 2
    #: A real that comes from `sqrt`, `exp` or `log`. Only its evaluation differs: it keeps a closed form.
    SYMBOLIC = 3
    EXT = 4
    PROP = 5
    STRING = 6


@dataclass(frozen=True)
class ListKind:
    item: Kind


@dataclass(frozen=True)
class ProductKind:
    """A tuple, or with `names` a record or a model."""

    kinds: tuple[Kind, ...]
    names: tuple[str, ...] = ()
    model: str | None = None


Kind = ScalarKind | ListKind | ProductKind

NOTHING, INT, REAL, SYMBOLIC, EXT, PROP, STRING = ScalarKind
_MODEL_NAMES: dict[types.Type, str] = {types.MDP: "MDP", types.SSP: "SSP", types.AVERAGER: "Averager"}
_SCALARS = {types.NOTHING: NOTHING, types.REAL: REAL, types.BOOL: PROP, types.STR: STRING}


def flatten_array(value: types.Value) -> Iterator[types.Value]:
    if isinstance(value, tuple):
        for item in value:
            yield from flatten_array(item)
    else:
        yield value


def get_field_types(value_type: types.Type) -> Mapping[str, types.Type]:
    """Return the fields of a record or model type. Any other type has none."""
    if isinstance(value_type, types.RecordOf):
        return dict(value_type.fields)
    return types.MODEL_FIELDS.get(value_type, {})


def get_kind(value_type: types.Type) -> Kind:
    """Return the kind of the finite values of `value_type`."""
    if isinstance(value_type, types.ListOf):
        return ListKind(get_kind(value_type.item))
    if isinstance(value_type, types.TupleOf):
        return ProductKind(tuple(map(get_kind, value_type.items)))
    if fields := get_field_types(value_type):
        return ProductKind(tuple(map(get_kind, fields.values())), tuple(fields), _MODEL_NAMES.get(value_type))
    return _SCALARS.get(value_type, INT) if isinstance(value_type, types.BasicType) else INT


def join_kinds(*kinds: Kind) -> Kind:
    """Return the least kind to which all of `kinds` convert. The type checker guarantees one."""
    present = [kind for kind in kinds if kind is not NOTHING]
    if all(isinstance(kind, ScalarKind) for kind in present):
        return max((kind for kind in present if isinstance(kind, ScalarKind)), default=NOTHING)
    parts = [kind for kind in present if isinstance(kind, ProductKind)]
    if len(parts) == len(present) and len({len(kind.kinds) for kind in parts}) == 1:
        joined = tuple(join_kinds(*column) for column in zip(*(kind.kinds for kind in parts), strict=True))
        return ProductKind(joined, parts[0].names, parts[0].model)
    return ListKind(join_kinds(*map(get_item_kind, present)))


def get_item_kind(kind: Kind) -> Kind:
    """Return the kind of the items of a list, or of a tuple that is used as a list."""
    if isinstance(kind, ListKind):
        return kind.item
    return join_kinds(*kind.kinds) if isinstance(kind, ProductKind) else NOTHING
