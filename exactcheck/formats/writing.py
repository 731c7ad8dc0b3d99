"""Write values as plain data for JSON and TOML, and cases as files."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from flint import fmpq

from exactcheck import numbers
from exactcheck.errors import EvaluationError, InputError, UndecidedError
from exactcheck.language.arithmetic import count_rational_bits
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.statement import Statement
from exactcheck.language.trace import format_value
from exactcheck.language.tree import BuiltinCall, UserCall
from exactcheck.language.types import Value
from exactcheck.language.verdicts import Verdict
from exactcheck.models import MDP, SSP, Averager
from exactcheck.numbers import UNKNOWN, Number, Real, as_rational, format_decimal, format_exact

#: A model with more states has its rows written sparsely.
_DENSE_STATES = 16
_DIGITS = 20
_LINE_LENGTH = 100
#: In characters, with each entry counted as at least `_ENTRY_LENGTH`.
_MAX_VALUE_LENGTH = 200_000_000
_ENTRY_LENGTH = 20


def get_model_fields(model: MDP | SSP | Averager, *, dense: bool = True) -> dict[str, Value]:
    """A model as a record. A sparse row is a dict."""
    if isinstance(model, Averager):
        return {"k": model.k, "b": model.b, "B": model.B}

    def get_row(s: int, a: int) -> Value:
        return model.get_dense_row(s, a) if dense else {str(t): p for t, p in model.rows[s][a]}

    table = tuple(tuple(get_row(s, a) for a in range(count)) for s, count in enumerate(model.action_counts))
    return {"P": table, "c": model.costs} if isinstance(model, SSP) else {"P": table, "r": model.rewards}


def serialize_instance(value: Value, *, dense: bool = False) -> Any:
    """A value, or a dict of variables, as instance data. Only rationals are certain to read back."""
    return _serialize(value, format_exact, dense)


def serialize_round_trip(
    statement: Statement, variables: Mapping[str, Value], instance: Mapping[str, Any]
) -> dict[str, Any]:
    """Instance data that `statement` reads back as `variables`, or `UndecidedError`.

    A value without a readable exact form keeps its expression: that in `instance`, or a constant's default.
    """

    def format_number(number: Number) -> str:
        text = format_exact(number)
        if isinstance(number, Real) and not _is_readable(text, statement):
            raise UndecidedError(f"{format_value(number)} has no exact form that this statement can read")
        return text

    data = {}
    for name, value in variables.items():
        try:
            data[name] = _serialize(value, format_number, False)
        except UndecidedError:
            if name in instance:
                data[name] = _serialize(instance[name], format_number, False)
            elif not statement.variables[name].default:
                raise
    return data


def _is_readable(text: str, statement: Statement) -> bool:
    """A formula may be too deep or outside the language, and the statement may redefine its `sqrt`."""
    registered = statement.declarations.vocabulary.overrides
    try:
        for node in statement.iterate_reachable([formula := statement.parse_expression(text)]):
            if isinstance(node, UserCall) or (isinstance(node, BuiltinCall) and node.function in registered):
                return False
        Evaluator(statement, {}, Context(lambda _: {})).evaluate(formula)
    except InputError, EvaluationError:
        return False
    return True


def serialize_result(value: Value) -> Any:
    """A value for JSON output: exact numbers are strings, and irrational ones {"lo", "hi"}."""
    return _serialize(value, _serialize_number, True)


def is_writable(value: Value) -> bool:
    """Whether the serialized `value` is within `_MAX_VALUE_LENGTH`. With shared entries it can be huge."""
    lengths: dict[int, int] = {}

    def estimate_length(part: Value) -> int:
        kind = type(part)
        if kind is int or kind is fmpq:
            return _ENTRY_LENGTH + count_rational_bits(part) // 3
        if kind is tuple or kind is dict:
            if id(part) not in lengths:
                entries = part.values() if kind is dict else part
                lengths[id(part)] = _ENTRY_LENGTH + sum(map(estimate_length, entries))
            return lengths[id(part)]
        return _ENTRY_LENGTH * (part.size * sum(part.action_counts) if isinstance(part, MDP | SSP) else 1)

    return estimate_length(value) <= _MAX_VALUE_LENGTH


def _serialize(value: Value, convert: Callable[[Number], Any], dense: bool) -> Any:
    if type(value) in (tuple, list):
        return [str(x) if type(x) is fmpq else _serialize(x, convert, dense) for x in value]
    if isinstance(value, Mapping):
        return {name: _serialize(part, convert, dense) for name, part in value.items()}
    if isinstance(value, MDP | SSP | Averager):
        return _serialize(get_model_fields(value, dense=dense or value.size <= _DENSE_STATES), convert, dense)
    if value is UNKNOWN:
        raise UndecidedError("a condition is not decided")
    return value if isinstance(value, bool | str) else convert(value)


def _serialize_number(number: Number) -> str | dict[str, str]:
    if (exact := as_rational(number) if isinstance(number, Real) else number) is not None:
        return format_exact(exact)
    low, high = numbers.compute_bounds(number, 4 * _DIGITS)
    # Rounding to the nearest decimal moves an end by less than this margin, so the ends stay outside.
    margin = max(abs(low), abs(high)) / 10 ** (_DIGITS - 1)
    return {"lo": format_decimal(low - margin, _DIGITS), "hi": format_decimal(high + margin, _DIGITS)}


def format_case(
    statement: Statement,
    variables: Mapping[str, Value],
    *,
    drop: Iterable[str] = (),
    expect: str = Verdict.HOLDS,
    pins: Mapping[str, Value] | None = None,
    comments: Iterable[str] = (),
    instance: Mapping[str, Any] = frozendict(),
) -> str:
    """A self-contained case file. `instance` is the raw instance from which the fixed variables were read."""
    head: dict[str, Any] = {"statement": statement.id} if statement.id else {}
    head |= {"drop": list(drop)} if drop else {}
    tables = {} if statement.id else {"statement": statement.source.to_table()}
    tables["instance"] = {
        name: data if "one_of" in statement.variables[name].domain.text else _unquote_integers(data)
        for name, data in serialize_round_trip(statement, variables, instance).items()
    }
    if pins:
        tables["values"] = serialize_result(pins)
    header = [_format_comment(line) for comment in comments for line in comment.splitlines()]
    return "\n".join([*header, *format_toml_lines({**head, "expect": expect, **tables})]) + "\n"


def _unquote_integers(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _unquote_integers(part) for key, part in data.items()}
    if isinstance(data, list):
        return list(map(_unquote_integers, data))
    return int(data) if isinstance(data, str) and re.fullmatch(r"-?[0-9]{1,15}", data) else data


def format_toml_lines(table: Mapping[str, Any], path: str = "") -> list[str]:
    """Keys first, then a section for each table. Long lists get a line for each item."""
    # A section would move behind the plain keys, and the order of hypotheses is part of their meaning.
    is_flat = path.startswith("values") or path in ("statement.assume", "statement.claim")
    sections = {key: data for key, data in table.items() if isinstance(data, dict) and not is_flat}
    lines = ["", f"[{path}]"] if path and (len(sections) < len(table) or not table) else []
    for key, data in table.items():
        if key not in sections:
            line = f"{_format_key(key)} = {_format_inline(data)}"
            if len(line) > _LINE_LENGTH and type(data) is list and data and isinstance(data[0], list | dict):
                line = "\n".join([f"{_format_key(key)} = [", *(f"  {_format_inline(x)}," for x in data), "]"])
            lines.append(line)
    for key, data in sections.items():
        lines += format_toml_lines(data, f"{path}.{_format_key(key)}" if path else _format_key(key))
    return lines


def _format_inline(data: Any) -> str:
    if isinstance(data, dict):
        return "{" + ", ".join(f"{_format_key(key)} = {_format_inline(x)}" for key, x in data.items()) + "}"
    if isinstance(data, list):
        return f"[{', '.join(map(_format_inline, data))}]"
    return json.dumps(data, ensure_ascii=False).replace("\x7f", "\\u007f")


def _format_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _format_inline(key)


def _format_comment(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in f"# {line}").rstrip()
