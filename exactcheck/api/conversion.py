"""Convert arguments and results, including models and records, between Python and the exact core."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import repeat
from typing import Any

from exactcheck import models
from exactcheck.api.models import MDP, SSP, Averager, Model
from exactcheck.errors import InputError
from exactcheck.interop.values import Values, is_list, list_entries, to_exact_number, to_python_number
from exactcheck.language.types import INTEGERS, REAL, ListOf, RecordOf, TupleOf, Type

_MODEL_CLASSES: Mapping[type, type[Model]] = {models.MDP: MDP, models.SSP: SSP, models.Averager: Averager}


def to_python_value(value: Any, value_type: Type | None = None) -> Any:
    """Convert a value of the core. An integer of type real becomes a `Fraction`, so that `/` stays exact."""
    if type(value) is tuple:
        if isinstance(value_type, TupleOf):
            return Values(map(to_python_value, value, value_type.items, strict=True))
        item_type = value_type.item if isinstance(value_type, ListOf) else None
        return Values(value if item_type in INTEGERS else map(to_python_value, value, repeat(item_type)))
    if type(value) is int and value_type is REAL:
        return Fraction(value)
    if type(value) is dict:
        fields = dict(value_type.fields) if isinstance(value_type, RecordOf) else {}
        return {name: to_python_value(part, fields.get(name)) for name, part in value.items()}
    if type(value) in _MODEL_CLASSES:
        return _MODEL_CLASSES[type(value)].wrap_exact(value)
    return to_python_number(value)


def to_exact_value(value: Any, location: str) -> Any:
    """Convert any argument to a value of the core. A string that parses as a number becomes that number."""
    if type(value) in (int, bool) or type(value) in _MODEL_CLASSES:
        return value
    if type(value) in (float, Fraction):
        return to_exact_number(value, location)
    if isinstance(value, Model):
        return value.exact
    if isinstance(value, Mapping):
        return {str(name): to_exact_value(part, f"{location}.{name}") for name, part in value.items()}
    if is_list(value):
        entries = list_entries(value, location)
        return tuple([to_exact_value(entry, f"{location}[{i}]") for i, entry in enumerate(entries)])
    if type(value).__name__ in ("bool", "BooleanTrue", "BooleanFalse"):
        return bool(value)
    try:
        return to_exact_number(value, location)
    except InputError:
        if isinstance(value, str):
            return value
        raise
