"""The report of `check` on an accepted certificate."""

from typing import Any

from exactcheck.formats.writing import serialize_instance
from exactcheck.report.layout import Line, Severity, make_section
from exactcheck.report.scope import collect_scope_notes, format_assignments, format_scope, serialize_scope
from exactcheck.report.statements import format_heading, format_statement, serialize_statement
from exactcheck.report.verification import format_verification, serialize_verification
from exactcheck.verifier.replay import ReplayResult


def format_replay(replay: ReplayResult) -> list[Line]:
    """Return the lines below the headline."""
    statement, instance = replay.case.statement, _get_instance(replay)
    lines = [Line(note, 1, Severity.WARNING) for note in replay.migration_notes]
    if replay.verification:
        lines += format_verification(replay.verification)
        lines += make_section("Instance", format_assignments(serialize_scope(statement, instance)["fixed"]))
    else:
        lines += [Line(format_heading(statement) or "", 1)] if statement.id else []
        lines += format_scope(statement, instance)
        notes = collect_scope_notes(statement, instance, replay.case.drop)
        lines += make_section("Notes", (Line(note, 1, Severity.WARNING) for note in notes))
    if statement.id is None:  # Only its text identifies the statement.
        text = [line._replace(indent=line.indent + 1) for line in format_statement(statement) if line.text]
        lines += make_section("The statement, which is not from the catalogue", text)
    return lines


def serialize_replay(replay: ReplayResult) -> dict[str, Any]:
    statement, instance, drop = replay.case.statement, _get_instance(replay), replay.case.drop
    if replay.verification:
        data = serialize_verification(replay.verification)
    else:
        notes = collect_scope_notes(statement, instance, drop)
        data = {"statement": statement.id, "verdict": replay.verdict, "drop": list(drop), "notes": notes}
    if statement.id is None:
        data["source"] = serialize_statement(statement)
    if replay.migration_notes:
        data["migration_notes"] = list(replay.migration_notes)
    return data | serialize_scope(statement, instance)


def _get_instance(replay: ReplayResult) -> dict[str, Any]:
    """Return the certificate's instance. Unless it is a proof's, add the sizes that its data determines."""
    case, variables = replay.case, replay.verification.evaluator.variables if replay.verification else {}
    sizes = {name: variables[name] for name in variables.keys() - {*case.instance, *case.statement.constants}}
    return {**case.instance, **serialize_instance(sizes)}
