"""The report of an audit, as text and as JSON."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE
from exactcheck.falsifier.statements.audit import AuditResult
from exactcheck.falsifier.statements.constants import BoundKind
from exactcheck.language.trace import format_value
from exactcheck.language.verdicts import Verdict
from exactcheck.report import search as searches
from exactcheck.report.layout import Line, Severity, make_section
from exactcheck.report.search import serialize_verified_instance
from exactcheck.report.statements import format_titles, make_line
from exactcheck.verifier.verification import Verification, serialize_values

_BOUND_PHRASES = {
    BoundKind.UP_TO: "the largest value found to be too small",
    BoundKind.DOWN_TO: "the smallest value found to be too large",
    BoundKind.THROUGHOUT: "and on this instance at every other value tried",
    BoundKind.AT: "and the search decided no bound",
}


class LabelledInstance(NamedTuple):
    #: The suffix of its file name.
    label: str
    caption: str
    verification: Verification


def list_instances(audit: AuditResult) -> Iterator[LabelledInstance]:
    search = audit.search
    if search.counterexample:
        yield LabelledInstance("counterexample", "A counterexample.", search.counterexample)
    if audit.example and audit.example.verdict == Verdict.HOLDS:
        yield LabelledInstance("example", "An instance that meets all the hypotheses.", audit.example)
    if search.undefined:
        yield LabelledInstance("undefined", "An instance on which a claim has no value.", search.undefined)
    for name, result in audit.needed.items():
        if result:
            yield LabelledInstance(f"without_{name}", f"The hypothesis {name} is needed.", result)
    for name, tight in search.tightest.items():
        yield LabelledInstance(f"tightest_{name}", f"The tightest instance found for {name}.", tight)
    for name, bounds in audit.bounds.items():
        for kind, extreme in bounds.items():
            yield LabelledInstance(f"{name}_{kind}", _format_bound(name, kind, extreme) + ".", extreme)


def format_audit(audit: AuditResult) -> list[Line]:
    search = audit.search
    counterexample = search.counterexample
    return [
        searches.format_search_headline(search),
        *format_titles(search.case),
        *searches.format_statistics(search),
        *make_section("Counterexample", _format_refutation(counterexample, 1) if counterexample else ()),
        *make_section("The hypotheses can be met", _format_example(audit)),
        *make_section("Hypotheses", _format_hypotheses(audit)),
        *make_section("Tightest instances", searches.format_tightest(search)),
        *make_section("A claim is undefined", searches.format_undefined(search)),
        *make_section("Constants", _format_constants(audit)),
        *searches.format_notes(search),
    ]


def _format_refutation(result: Verification, indent: int) -> Iterator[Line]:
    yield from searches.format_instance(result, indent)
    for claim in searches.list_failed_claims(result):
        yield Line(f"{claim} fails: {searches.explain_claim(result, claim)}", indent, Severity.DETAIL)
    yield from (make_line(note, indent, Severity.DETAIL) for note in result.evaluator.junk_notes.values())


def _format_example(audit: AuditResult) -> Iterator[Line]:
    if audit.example and audit.example.verdict == Verdict.HOLDS:
        yield from searches.format_instance(audit.example, 1)
        if audit.is_example_trivial:
            text = "This instance has a size below 2, a zero variable, a junk value or a claim 0 <= 0."
            yield Line(text, 1, Severity.WARNING)


def _format_hypotheses(audit: AuditResult) -> Iterator[Line]:
    for name, result in audit.needed.items():
        if result:
            yield Line(f"{name}: needed", 1, Severity.SUCCESS)
            yield from _format_refutation(result, 2)
        else:
            statistics = audit.statistics[name]
            tried = searches.format_count(statistics.tried, "instance")
            claims = f"and {statistics.junk:,} a claim by a junk value" if statistics.junk else "but no claim"
            summary = f"{statistics.decided:,} of {tried} violated only this hypothesis, {claims}"
            if COUNTEREXAMPLE in statistics.instances:
                summary = "the search stopped at a counterexample that `verify` did not confirm"
            elif undecided_count := statistics.undecided + statistics.lost:
                summary += f"; {undecided_count:,} were undecided"
            yield Line(f"{name}: unknown; {summary}", 1, Severity.WARNING)


def _format_constants(audit: AuditResult) -> Iterator[Line]:
    for name, bounds in audit.bounds.items():
        if not bounds:
            yield Line(f"{name}: no value was refuted", 1)
        for kind, result in bounds.items():
            yield Line(_format_bound(name, kind, result), 1)
            yield from _format_refutation(result, 2)


def _format_bound(name: str, kind: BoundKind, result: Verification) -> str:
    return f"Refuted at {name} = {format_value(result.evaluator.variables[name])}, {_BOUND_PHRASES[kind]}"


def serialize_audit(audit: AuditResult) -> dict[str, Any]:
    return {
        **searches.serialize_search(audit.search),
        "hypotheses": {name: "needed" if result else "unknown" for name, result in audit.needed.items()},
        "without": {name: serialize_verified_instance(x) for name, x in audit.needed.items() if x},
        "example": serialize_verified_instance(audit.example),
        "example_is_trivial": audit.is_example_trivial,
        "bounds": {name: _serialize_bounds(name, bounds) for name, bounds in audit.bounds.items()},
    }


def _serialize_bounds(name: str, bounds: Mapping[BoundKind, Verification]) -> dict[BoundKind, Any]:
    values = {kind: serialize_values({"value": x.evaluator.variables[name]}) for kind, x in bounds.items()}
    return {kind: {**values[kind], "instance": serialize_verified_instance(x)} for kind, x in bounds.items()}
