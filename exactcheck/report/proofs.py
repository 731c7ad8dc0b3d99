"""The report of `prove`."""

from typing import Any

from exactcheck.formats.writing import serialize_instance
from exactcheck.language.verdicts import Verdict
from exactcheck.prover.decision import Decision
from exactcheck.report import verification as report
from exactcheck.report.layout import Line, Severity, make_section
from exactcheck.report.scope import (
    collect_scope_notes,
    format_assignments,
    format_data,
    format_scope,
    serialize_scope,
)
from exactcheck.report.statements import format_titles, make_line


def format_decision(decision: Decision) -> list[Line]:
    case, verification, unresolved = decision.case, decision.verification, decision.unresolved
    statement, instance = case.statement, serialize_instance(case.instance)
    lines = [_format_verdict(decision)]
    if decision.counterexample and verification:
        scope = serialize_scope(statement, instance)
        lines += format_assignments({name: decision.counterexample.instance[name] for name in scope["free"]})
        lines += report.format_verification(verification)
        return lines + make_section("Fixed", format_assignments(scope["fixed"]))
    lines += format_titles(case) + format_scope(statement, instance)
    hypotheses = {name: formula for name, formula in statement.hypotheses.items() if name not in case.drop}
    for title, formulas in (("Hypotheses", hypotheses), ("Claims", statement.claims)):
        lines += make_section(title, (make_line(f"{name}: {x.text}") for name, x in formulas.items()))
    if unresolved:
        region = [Line(format_data(text), 1) for text in unresolved.conditions or ["the whole range"]]
        region.append(Line(unresolved.reason, 1, Severity.WARNING))
        lines += make_section("First unresolved region", region)
    lines += make_section(
        "Pins", [report.format_headline(verification)._replace(indent=1)] if verification else []
    )
    notes = [*decision.notes, *collect_scope_notes(statement, instance, case.drop)]
    return lines + make_section("Notes", (Line(note, 1, Severity.WARNING) for note in notes))


def _format_verdict(decision: Decision) -> Line:
    case, verdict = decision.case, decision.verdict
    text = f"{case.name}: {verdict}"
    if verdict.expectation == case.expect:
        return Line(text if verdict is Verdict.PROVED else f"{text}, as expected", severity=Severity.SUCCESS)
    if verdict is Verdict.UNDECIDED:
        return Line(text, severity=Severity.WARNING)
    return Line(f"{text}, but the case expects {case.expect}", severity=Severity.FAILURE)


def serialize_decision(decision: Decision) -> dict[str, Any]:
    case, verification, unresolved = decision.case, decision.verification, decision.unresolved
    statement, instance = case.statement, serialize_instance(case.instance)
    data: dict[str, Any] = {}
    if verification:
        data |= report.serialize_verification(verification)
        data["instance"] = serialize_instance(verification.evaluator.variables, dense=True)
    if not decision.counterexample:
        data["notes"] = [*decision.notes, *collect_scope_notes(statement, instance, case.drop)]
    if unresolved:
        data |= {"region": list(unresolved.conditions), "reason": unresolved.reason}
    return data | report.serialize_verdict(case, decision.verdict) | serialize_scope(statement, instance)
