"""Compare named quantities with the values that a case or a certificate states for them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactcheck.errors import InputError, UndecidedError, UndefinedError, format_suggestion, prefix_errors
from exactcheck.formats.instances import InstanceReader
from exactcheck.formats.writing import get_model_fields
from exactcheck.language import types
from exactcheck.language.comparisons import are_equal, short_circuit
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.source import describe_raw, expect_table
from exactcheck.language.trace import format_value
from exactcheck.language.types import Type, Value
from exactcheck.language.verdicts import PinStatus, Status
from exactcheck.numbers import Number, Truth


@dataclass(frozen=True)
class PinInterval:
    low: Number
    high: Number

    def contains(self, value: Number) -> Truth:
        return short_circuit(False, ((self.low, value), (value, self.high)), lambda pair: pair[0] <= pair[1])

    def __repr__(self) -> str:
        return f"between {format_value(self.low)} and {format_value(self.high)}"


class PinOutcome(NamedTuple):
    status: PinStatus
    detail: str | None = None


def read_pins(reader: InstanceReader) -> dict[str, Value]:
    """The pins of the reader's case. None stands for "undefined"."""
    statement = reader.statement
    kinds = {**statement.declarations.variables, **{name: node.type for name, node in statement.lets.items()}}
    pins = {}
    for name, raw in reader.case.pins.items():
        if name not in kinds:
            hint = format_suggestion(name, kinds)
            raise InputError(f"values: the statement has no quantity {name!r}{hint}")
        is_undefined = raw == Status.UNDEFINED and kinds[name] is not types.STR
        pins[name] = None if is_undefined else _read_pin(reader, raw, kinds[name], f"values.{name}")
    return pins


def _read_pin(reader: InstanceReader, raw: Any, kind: Type, location: str) -> Value:
    if kind is types.NOTHING:
        return repr(raw)  # The type has no value, so this matches nothing.
    if kind in types.NUMBERS:
        if not isinstance(raw, Mapping):
            return reader.read_number(raw, location)
        if raw.keys() != {"lo", "hi"}:
            raise InputError(f"{location}: an interval has the two keys lo and hi, not {list(raw)}")
        return PinInterval(*(reader.read_number(raw[key], f"{location}.{key}") for key in ("lo", "hi")))
    if kind in (types.BOOL, types.STR):
        if not isinstance(raw, bool if kind is types.BOOL else str):
            expected = "true or false" if kind is types.BOOL else "a string"
            raise InputError(f"{location} must be {expected}, not {describe_raw(raw)}")
        return raw
    if isinstance(kind, types.ListOf | types.TupleOf):
        if not isinstance(raw, list | tuple):
            raise InputError(f"{location} must be a list of type {kind}, not {describe_raw(raw)}")
        kinds = [kind.item] * len(raw) if isinstance(kind, types.ListOf) else kind.items
        if len(kinds) != len(raw):
            raise InputError(f"{location} must have {len(kinds)} entries, not {len(raw)}")
        return tuple(_read_pin(reader, x, kinds[i], f"{location}[{i}]") for i, x in enumerate(raw))
    fields = dict(kind.fields) if isinstance(kind, types.RecordOf) else types.MODEL_FIELDS[kind]
    with prefix_errors(location):
        expect_table(raw, fields)
    return {name: _read_pin(reader, part, fields[name], f"{location}.{name}") for name, part in raw.items()}


def check_pin(evaluator: Evaluator, name: str, pin: Value) -> PinOutcome:
    try:
        value = evaluator.variables[name] if name in evaluator.variables else evaluator.evaluate_let(name)
    except UndefinedError as error:
        status = PinStatus.MATCHES if pin is None else PinStatus.DIFFERS
        return PinOutcome(status, f"{name} is undefined: {error.format_with_subterm()}")
    except UndecidedError as error:
        return PinOutcome(PinStatus.UNDECIDED, error.format_with_subterm())
    if pin is None:
        return PinOutcome(PinStatus.DIFFERS, f"{name} is {format_value(value)}, not undefined")
    outcome = PinOutcome(PinStatus.MATCHES)
    for truth, detail in _find_mismatches(value, pin, name):
        if truth is False:
            return PinOutcome(PinStatus.DIFFERS, detail)
        outcome = PinOutcome(PinStatus.UNDECIDED, f"it is not decided whether {detail}")
    return outcome


def _find_mismatches(value: Value, pin: Value, location: str) -> Iterator[tuple[Truth, str]]:
    if type(pin) is tuple and len(value) != len(pin):
        yield False, f"{location} has {len(value)} entries, not {len(pin)}"
    elif type(pin) is tuple:
        for index, expected in enumerate(pin):
            yield from _find_mismatches(value[index], expected, f"{location}[{index}]")
    elif type(pin) is dict:
        record = value if type(value) is dict else get_model_fields(value)
        for name, expected in pin.items():
            yield from _find_mismatches(record[name], expected, f"{location}.{name}")
    else:
        truth = pin.contains(value) if isinstance(pin, PinInterval) else are_equal(value, pin)
        if truth is not True:
            yield truth, f"{location} is {format_value(value)}, not {format_value(pin)}"
