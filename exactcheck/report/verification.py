"""Format the verification of one case as text and as JSON."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from exactcheck.errors import EvaluationError, UndefinedError
from exactcheck.formats.cases import Case
from exactcheck.formats.writing import get_model_fields
from exactcheck.language.trace import ComparisonRecord, format_bindings, format_value
from exactcheck.language.tree import Existential, Node
from exactcheck.language.types import Value
from exactcheck.language.verdicts import Agreement, PinStatus, Status, Verdict
from exactcheck.models import MDP, SSP, Averager
from exactcheck.numbers import Infinity, Number
from exactcheck.report.layout import Line, Severity, get_severity, make_section
from exactcheck.report.statements import collapse_whitespace, collect_caveats, format_titles, make_line
from exactcheck.verifier.verdicts import Outcome
from exactcheck.verifier.verification import Verification, serialize_values

_MAX_SHOWN_STATES = 6
_MAX_VALUE_LENGTH = 300
_MAX_FORMULA_LENGTH = 400
_NOT_COMPUTED = "was not computed: it is costly or undecided; pin it to force its evaluation"
_SEVERITIES = {Agreement.YES: Severity.SUCCESS, Agreement.NO: Severity.FAILURE}


class FormulaResult(NamedTuple):
    name: str
    formula: Node
    #: None if the evaluation did not reach the formula.
    outcome: Outcome | None
    is_dropped: bool = False


def list_hypotheses(verification: Verification) -> list[FormulaResult]:
    case, outcomes = verification.case, {**verification.judgement.hypotheses, **verification.dropped}
    formulas = case.statement.hypotheses.items()
    return [FormulaResult(name, node, outcomes.get(name), name in case.drop) for name, node in formulas]


def list_claims(verification: Verification) -> list[FormulaResult]:
    formulas, outcomes = verification.case.statement.claims, verification.judgement.claims
    return [FormulaResult(name, node, outcomes.get(name)) for name, node in formulas.items()]


def format_headline(verification: Verification) -> Line:
    case, verdict = verification.case, verification.verdict
    text = f"{case.name}: {verdict}"
    if verdict != case.expect:
        text += f", but the case expects {case.expect}"
    elif verdict != Verdict.HOLDS:
        text += ", as expected"
    for status, label in ((PinStatus.DIFFERS, "pins that differ"), (PinStatus.UNDECIDED, "undecided pins")):
        if names := [name for name, pin in verification.pins.items() if pin.status == status]:
            text += f"; {label}: {', '.join(names)}"
    return Line(text, severity=_SEVERITIES.get(verification.agreement, Severity.WARNING))


def format_verification(verification: Verification) -> list[Line]:
    """Format everything below the headline."""
    return [
        *format_titles(verification.case),
        *make_section("Hypotheses", _format_formulas(list_hypotheses(verification))),
        *make_section("Claims", _format_formulas(list_claims(verification))),
        *make_section("Values", format_values(verification)),
        *make_section("Notes", map(make_line, collect_notes(verification))),
    ]


def collect_notes(verification: Verification) -> list[str]:
    """Return the notes that limit the scope of the verdict."""
    statement, variables = verification.case.statement, verification.evaluator.variables
    constants = format_bindings({name: variables[name] for name in statement.constants})
    return [*verification.notes, *collect_caveats(statement, constants)]


def _format_formulas(results: Iterable[FormulaResult]) -> Iterator[Line]:
    for name, formula, outcome, is_dropped in results:
        if is_dropped:
            status = f"; here it {_format_predicate(outcome.status)}" if outcome else ""
            yield Line(f"{name}: dropped{status}", 1, Severity.WARNING)
        elif outcome:
            yield Line(f"{name}: {outcome.status}", 1, get_severity(outcome.status))
        else:
            yield Line(f"{name}: not reached", 1, Severity.DETAIL)
        if outcome:
            text = truncate_text(collapse_whitespace(formula.text), _MAX_FORMULA_LENGTH)
            yield Line(text, 2, Severity.DETAIL)
            yield from (Line(sentence, 2) for sentence in explain_outcome(formula, outcome))


def _format_predicate(status: Status | PinStatus) -> str:
    return f"is {status}" if status in (Status.UNDEFINED, Status.UNDECIDED) else status


def select_comparisons(outcome: Outcome) -> list[ComparisonRecord]:
    """Return the tightest comparison of a formula that holds, or else the failing comparisons."""
    trace = outcome.trace
    if trace is None:
        return []
    if outcome.status == Status.HOLDS:
        return [trace.tightest[1]] if trace.tightest else []
    return trace.failures


def explain_outcome(formula: Node, outcome: Outcome) -> list[str]:
    """Return sentences that explain the status of a hypothesis or claim."""
    if outcome.reason:
        return [outcome.reason]
    if (trace := outcome.trace) is None:
        return []
    if trace.test_count == 0:
        return ["there was nothing to test: no premise was met, or the range was empty"]
    sentences = [text for x in select_comparisons(outcome) if (text := _describe_comparison(x, formula))]
    if outcome.status == Status.HOLDS and trace.test_count > 1 and sentences:
        selection = "tightest" if trace.tightest and trace.tightest[0] is not None else "first"
        return [f"{selection} of {trace.test_count:,} tests: {sentences[0]}"]
    if outcome.status != Status.HOLDS and (omitted := trace.failure_count - len(trace.failures)):
        sentences.append(f"… and {omitted:,} more failing tests")
    if outcome.status == Status.UNDECIDED and isinstance(formula, Existential):
        return ["it is neither proved nor refuted", *sentences]
    return sentences


def _describe_comparison(record: ComparisonRecord, formula: Node) -> str:
    indices = "".join(f"[{index}]" for index in record.position)
    location = ", ".join(filter(None, (format_bindings(record.bindings), indices and f"entry {indices}")))
    subject = "" if record.text == formula.text else collapse_whitespace(record.text)
    verb = "is true" if record.truth is True else "is false" if record.truth is False else "is undecided"
    detail = record.reason or ""
    if record.operator:
        detail = f"{_format_operand(record.left)} {record.operator} {_format_operand(record.right)}"
        detail += ("" if subject or record.truth is True else f" {verb}") + _format_margin(record)
    text = ": ".join(filter(None, (subject and f"{subject} {verb}", detail)))
    return f"at {location}: {text}" if location and text else text


def _format_operand(value: Value) -> str:
    """Put a number's decimal in parentheses, so that it is not read as part of the comparison."""
    text = format_value(value)
    return re.sub(r" (?:= |(≈) )(\S+)$", r" (\1\2)", text) if isinstance(value, Number) else text


def _format_margin(record: ComparisonRecord) -> str:
    slack = compute_slack(record)
    if slack is not None and isinstance(record.truth, bool):
        return f"; slack {_format_operand(slack)}"
    operands = (record.left, record.right)
    is_finite = all(isinstance(x, Number) and not isinstance(x, bool | Infinity) for x in operands)
    if record.operator == "==" and record.truth is False and is_finite:
        return f"; difference {_format_operand(record.left - record.right)}"
    return ""


def compute_slack(record: ComparisonRecord) -> Number | None:
    with suppress(EvaluationError):
        slack: Number | None = record.slack
        return slack
    return None


def format_values(verification: Verification) -> Iterator[Line]:
    pins = verification.pins
    values = {**verification.evaluator.lets, **verification.evaluator.variables, **verification.values}
    for name in dict.fromkeys([*verification.values, *pins]):
        pin, value = pins.get(name), values.get(name)
        if value is not None:
            mark = " (as pinned)" if pin and pin.status == PinStatus.MATCHES else ""
            yield Line(f"{name} = {truncate_text(format_value(value), _MAX_VALUE_LENGTH)}{mark}", 1)
        if pin and pin.detail:
            text = f"pin {name} {_format_predicate(pin.status)}: {pin.detail}"
            yield Line(text, 1, get_severity(pin.status))
    for name, error in verification.value_errors.items():
        if name not in pins:
            reason = f"is undefined: {error}" if isinstance(error, UndefinedError) else _NOT_COMPUTED
            yield Line(f"{name} {reason}", 1, Severity.DETAIL)


def format_instance(verification: Verification) -> dict[str, str]:
    """Abbreviate each variable; a small model is shown with its tables."""
    texts = {}
    for name, value in verification.evaluator.variables.items():
        is_small_model = isinstance(value, MDP | SSP | Averager) and value.size <= _MAX_SHOWN_STATES
        texts[name] = format_value(get_model_fields(value) if is_small_model else value)
    return texts


def truncate_text(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def serialize_verdict(case: Case, verdict: Verdict) -> dict[str, Any]:
    """Return the fields with which the JSON report of each command starts."""
    subject = {"file": case.name, "statement": case.statement.id}
    return subject | {"verdict": verdict, "expect": case.expect, "drop": list(case.drop)}


def serialize_verification(verification: Verification) -> dict[str, Any]:
    case, judgement = verification.case, verification.judgement
    statement, variables = case.statement, verification.evaluator.variables
    unreached = {name: "dropped" if name in case.drop else "not_reached" for name in statement.hypotheses}
    pinned = {name: variables.get(name, verification.evaluator.lets.get(name)) for name in case.pins}
    values = {**verification.values, **{name: x for name, x in pinned.items() if x is not None}}
    serialized, notes = serialize_values(values), collect_notes(verification)
    hypotheses, claims = list_hypotheses(verification), list_claims(verification)
    if omitted := [name for name in values if name not in serialized]:
        notes.append(f"Omitted from the values, as too large or undecided: {', '.join(omitted)}.")
    return {
        **serialize_verdict(case, verification.verdict),
        "hypotheses": unreached | {name: outcome.status for name, outcome in judgement.hypotheses.items()},
        "claims": {x.name: x.outcome.status if x.outcome else "not_reached" for x in claims},
        "values": serialized,
        "pins": {name: pin.status for name, pin in verification.pins.items()},
        "constants": serialize_values({name: variables[name] for name in statement.constants}),
        "details": {"hypotheses": _serialize_outcomes(hypotheses), "claims": _serialize_outcomes(claims)},
        "notes": notes,
    }


def _serialize_outcomes(results: Iterable[FormulaResult]) -> dict[str, Any]:
    return {
        name: {
            "status": outcome.status,
            "reasons": explain_outcome(formula, outcome),
            "tests": list(map(_serialize_comparison, select_comparisons(outcome))),
        }
        for name, formula, outcome, _ in results
        if outcome
    }


def _serialize_comparison(record: ComparisonRecord) -> dict[str, Any]:
    parts = {"left": record.left, "right": record.right, "slack": compute_slack(record)}
    return {
        "text": collapse_whitespace(record.text),
        "at": serialize_values({name: x for name, x in record.bindings.items() if not name.startswith("_")}),
        "entry": list(record.position),
        **serialize_values({name: part for name, part in parts.items() if part is not None}),
    }
