"""Format a statement for comparison with its published source."""

from collections.abc import Iterator, Mapping
from typing import Any

from exactcheck.formats.cases import Case
from exactcheck.language.source import Formula
from exactcheck.language.statement import Statement
from exactcheck.report.layout import Line, Severity, make_section

CONSTANTS_CAVEAT = "The result speaks of these constants only, not of whether suitable ones exist."
_LABELS = {"citation": "Source", "differs": "Differs from print", "caveat": "Caveat", "note": "Note"}


def collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def format_heading(statement: Statement) -> str | None:
    parts = [part for part in (statement.id, statement.source.metadata.get("title")) if part]
    return ": ".join(parts) or None


def make_line(text: str, indent: int = 1, severity: Severity | None = None) -> Line:
    return Line(collapse_whitespace(text), indent, severity)


def format_titles(case: Case) -> list[Line]:
    return [make_line(text) for text in (case.title, format_heading(case.statement)) if text]


def format_metadata(statement: Statement) -> list[Line]:
    metadata = statement.source.metadata
    texts = ["; ".join(f"{key}: {metadata[key]}" for key in ("role", "status") if key in metadata)]
    texts += [f"{label}: {metadata[key]}" for key, label in _LABELS.items() if key in metadata]
    if statement.lean_semantics:
        texts.append("Partial operations take Mathlib's junk values.")
    return [make_line(text) for text in texts if text]


def collect_caveats(statement: Statement, constants: str) -> list[str]:
    """Return the notes that apply to every verdict on `statement`. `constants` lists their values."""
    caveat = statement.source.metadata.get("caveat")
    notes = [caveat] if caveat else []
    if statement.constants:
        notes = [f"Constants: {constants}. {caveat or CONSTANTS_CAVEAT}"]
    if statement.user_functions:
        notes.append(f"The verdict trusts the user's functions {', '.join(statement.user_functions)}.")
    return notes


def format_statement(statement: Statement) -> list[Line]:
    source = statement.source
    constants = [Line(f"{name}: {x['type']} = {x['default']}", 1) for name, x in source.constants.items()]
    definitions = {**source.define, **source.let}
    return [
        Line(format_heading(statement) or "Statement", severity=Severity.HEADING),
        *format_metadata(statement),
        *make_section("Constants", constants and [*constants, Line(CONSTANTS_CAVEAT, 1, Severity.DETAIL)]),
        *make_section("For all", (make_line(f"{name}: {text}") for name, text in source.given.items())),
        *make_section("With", (make_line(f"{name} = {text}") for name, text in definitions.items())),
        *make_section("If", _format_formulas(source.assume)),
        *make_section("Then", _format_formulas(source.claim)),
    ]


def _format_formulas(formulas: Mapping[str, Formula]) -> Iterator[Line]:
    for name, formula in formulas.items():
        yield make_line(f"{name}: {formula if isinstance(formula, str) else formula.get('text', '')}")
        if not isinstance(formula, str):
            yield make_line(f"proved by: {formula['proved_by']}", 2)
            yield make_line(f"refuted by: {formula.get('refuted_by', 'nothing')}", 2)


def serialize_statement(statement: Statement) -> dict[str, Any]:
    return {"id": statement.id, **statement.source.to_table()}
