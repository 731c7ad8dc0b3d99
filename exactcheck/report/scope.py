"""The scope of a verdict: which variables it quantifies over, and the value of every other one."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from exactcheck.language.statement import Statement
from exactcheck.report.layout import Line, make_section
from exactcheck.report.statements import collapse_whitespace, collect_caveats

_MAX_VALUE_LENGTH = 10_000


def serialize_scope(statement: Statement, instance: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `free` names and the `fixed` values. `instance` is JSON data, and may hold expressions."""
    known = {name: entry["default"] for name, entry in statement.source.constants.items()} | dict(instance)
    return {
        "free": [name for name in statement.variables if name not in known],
        "fixed": {name: known[name] for name in statement.variables if name in known},
    }


def format_scope(statement: Statement, instance: Mapping[str, Any]) -> list[Line]:
    scope, types = serialize_scope(statement, instance), statement.source.given
    free = (Line(f"{name}: {collapse_whitespace(types[name])}", 1) for name in scope["free"])
    return [*make_section("For all", free), *make_section("Fixed", format_assignments(scope["fixed"]))]


def format_assignments(values: Mapping[str, Any]) -> list[Line]:
    return [Line(f"{name} = {format_data(data)}", 1) for name, data in values.items()]


def format_data(data: Any) -> str:
    """Format JSON data exactly. Only a very long value is truncated, with a marker."""
    text = "".join(islice(chain.from_iterable(iter_fragments(data)), _MAX_VALUE_LENGTH + 1))
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:-1]}… (truncated; the JSON output has it all)"


def iter_fragments(data: Any) -> Iterator[str]:
    """Yield the text of nested lists and records lazily, because a model can be very large."""
    if not isinstance(data, Mapping | list | tuple):
        yield str(data)
        return
    is_record = isinstance(data, Mapping)
    yield "{" if is_record else "["
    for index, item in enumerate(data):
        yield (", " if index else "") + (f"{item}: " if is_record else "")
        yield from iter_fragments(data[item] if is_record else item)
    yield "}" if is_record else "]"


def collect_scope_notes(
    statement: Statement, instance: Mapping[str, Any], drop: tuple[str, ...]
) -> list[str]:
    """Return the notes that keep a proof from being read as more general than it is."""
    scope = serialize_scope(statement, instance)
    is_single_instance = scope["fixed"] and not scope["free"]
    notes = ["No variable is free, so this is one instance only."] if is_single_instance else []
    if drop:
        notes.append(f"Dropped hypotheses: {', '.join(drop)}.")
    constants = ", ".join(f"{name} = {format_data(scope['fixed'][name])}" for name in statement.constants)
    return [*notes, *map(collapse_whitespace, collect_caveats(statement, constants))]
