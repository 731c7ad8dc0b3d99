"""Statements and cases, made in Python or read from files."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from exactcheck.api.conversion import to_exact_value
from exactcheck.api.user_functions import UserFunctions, extend_registry
from exactcheck.errors import InputError, prefix_errors
from exactcheck.formats.cases import Case, load_case, read_case
from exactcheck.interop.exporters import format_toml
from exactcheck.interop.numbering import Numbering
from exactcheck.interop.snapping import snap_distributions
from exactcheck.interop.values import is_number, to_exact_number
from exactcheck.numbers import format_exact
from exactcheck.report.layout import render_lines
from exactcheck.report.statements import format_statement

type Table = Mapping[str, Any]

#: Types, without spaces, whose values have an entry for each state of `model` or contain its action numbers.
_NUMBERED_TYPE = re.compile(
    r"(?P<kind>policy|action|(?:vector|distribution)\(len\(states)\((?P<model>\w+)(?:,(?P<state>\w+))?"
)


class Statement:
    """A statement, with the tables of a statement file as arguments. It is type-checked on construction.

    >>> mean = Statement(
    ...     given={"a": "real", "b": "real"},
    ...     assume={"positive": "a > 0 and b > 0"},
    ...     claim={"means": "sqrt(a * b) <= (a + b) / 2"},
    ... )
    >>> import exactcheck
    >>> exactcheck.verify(mean, {"a": 2, "b": 0.1}).verdict
    'holds'
    """

    def __init__(
        self,
        *,
        given: Table | None = None,
        assume: Table | None = None,
        claim: Table | None = None,
        let: Table | None = None,
        define: Table | None = None,
        constants: Table | None = None,
        semantics: str | None = None,
        extends: str | list[str] | None = None,
        without: Table | None = None,
        title: str | None = None,
        functions: UserFunctions = (),
    ) -> None:
        tables = {"given": given, "assume": assume, "claim": claim, "let": let, "define": define}
        tables |= {"constants": constants, "without": without}
        parts = {**tables, "semantics": semantics, "extends": extends, "title": title}
        table = {key: _format_numbers(part) for key, part in parts.items() if part is not None}
        self.functions = tuple(functions)
        registry = extend_registry(self.functions)
        #: The statement as a case without an instance.
        self.case = read_case({"statement": table}, title or "statement", Path(), registry)

    def to_toml(self) -> str:
        """Return the text of the equivalent statement file."""
        return format_toml({"statement": self.case.statement.source.to_table()})

    def __str__(self) -> str:
        return "\n".join(render_lines(format_statement(self.case.statement))).strip("\n")

    def __repr__(self) -> str:
        return f"<Statement with claims {list(self.case.statement.claims)}>"


def _format_numbers(part: Any) -> Any:
    if isinstance(part, Mapping):
        return {key: _format_numbers(entry) for key, entry in part.items()}
    return format_exact(to_exact_number(part)) if is_number(part) and not isinstance(part, bool) else part


#: A `Statement`, a catalogue id, the path of a file, or the tables of a file.
type Subject = Statement | str | PathLike[str] | Table


def build_case(
    subject: Subject,
    instance: Table | None = None,
    drop: str | Iterable[str] = (),
    functions: UserFunctions = (),
    values: Table | None = None,
) -> Case:
    """Load the case of `subject`. `instance` and `values` override its entries, and `drop` adds to them."""
    registry = extend_registry(functions)
    if isinstance(subject, Statement):
        if registry is not None:
            raise InputError("with a Statement, pass functions to Statement(..., functions=[...]) instead")
        case = subject.case
    elif isinstance(subject, Mapping):
        own_instance = _require_table(subject.get("instance"), "instance")
        instance = {**own_instance, **_require_table(instance, "instance")}
        tables = {**subject, "instance": {}, "values": _convert_table(subject.get("values"), "values")}
        case = read_case(tables, vocabulary=registry)
    elif isinstance(subject, str | PathLike):
        case = load_case(subject if isinstance(subject, str) else Path(subject), registry)
    else:
        raise InputError(f"expected a Statement, catalogue id, path or dict, got {type(subject).__name__}")
    return replace(
        case,
        instance={**case.instance, **_convert_instance(instance, case.statement.source.given)},
        pins={**case.pins, **_convert_table(values, "values")},
        drop=case.statement.validate_drop([*case.drop, *([drop] if isinstance(drop, str) else drop)]),
        directory=case.directory or Path(),
    )


def _require_table(table: object, location: str) -> Table:
    if table is not None and not isinstance(table, Mapping):
        raise InputError(f"{location} must be a dict from names to values, got {type(table).__name__}")
    return table or {}


def _convert_table(table: object, location: str) -> dict[str, Any]:
    """Convert Python values for the reader of case files. A string is kept, since it may be an expression."""
    return {
        name: fspath(x) if isinstance(x, str | PathLike) else to_exact_value(x, f"{location}.{name}")
        for name, x in _require_table(table, location).items()
    }


def _convert_instance(instance: object, declared_types: Mapping[str, str]) -> dict[str, Any]:
    """Also snap stochastic policies, and renumber the actions, policies and vectors of an imported model."""
    given = dict(_require_table(instance, "instance"))
    for name, value in given.items():
        if "stochastic_policy(" in declared_types.get(name, ""):
            given[name] = snap_distributions(value, f"instance.{name}")
    converted = _convert_table(given, "instance")
    for name, value in converted.items():
        declared_type = "".join(re.split(r"\bwhere\b", declared_types.get(name, ""))[0].split())
        for match in _NUMBERED_TYPE.finditer(declared_type):
            numbering = getattr(given.get(match["model"]), "numbering", None)
            if numbering and not isinstance(value, str):  # An expression uses the numbers of `M.expand()`.
                with prefix_errors(f"instance.{name}"):
                    converted[name] = _renumber_value(value, match, numbering, converted)
    return converted


def _renumber_value(value: Any, match: re.Match[str], numbering: Numbering, instance: Table) -> Any:
    """Translate `value` from the source's numbers. `match` is of `_NUMBERED_TYPE`, in its declared type."""
    kind, is_outermost = match["kind"], match.string[: match.start()] in ("", "stochastic_", "rational_")
    if is_outermost and kind != "action" and isinstance(value, tuple) and len(value) == len(numbering.states):
        return (
            numbering.to_model_policy(value) if kind == "policy" else numbering.to_model_vector(value, "it")
        )
    if kind not in ("policy", "action") or all(x[-1] == len(x) - 1 for x in numbering.actions):
        return value
    state = match["state"] or ""
    index = int(state) if state.isdecimal() else instance.get(state)
    if is_outermost and type(index) is int and match.string[match.end() :] == ")":
        return numbering.to_model_action(numbering.to_model_state(index), value)
    if is_outermost and kind == "policy" and isinstance(value, tuple):
        return value  # The reader reports its length.
    raise InputError(
        f"the source's action numbers cannot be translated for the type {match.string}; "
        f"pass {match['model']}.expand(), and number the feasible actions of each state from 0"
    )
