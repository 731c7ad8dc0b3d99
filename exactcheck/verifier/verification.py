"""Verify a case: compute its verdict, check its pins, and build its certificate."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from exactcheck.errors import EvaluationError, UndecidedError, prefix_errors
from exactcheck.formats.cases import Case
from exactcheck.formats.certificates import Certificate, make_certificate
from exactcheck.formats.instances import InstanceReader
from exactcheck.formats.writing import is_writable, serialize_result, serialize_round_trip
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.types import Value
from exactcheck.language.verdicts import Agreement, PinStatus, Verdict
from exactcheck.verifier.pins import PinOutcome, check_pin, read_pins
from exactcheck.verifier.verdicts import Judgement, Outcome, evaluate_formula, judge_instance

#: The size limit for what is only displayed: dropped hypotheses, and quantities that nothing needed.
_OPTIONAL_SIZE = 20_000


@dataclass(frozen=True)
class Verification:
    case: Case
    evaluator: Evaluator
    judgement: Judgement
    pins: Mapping[str, PinOutcome]
    #: The outcome of each dropped hypothesis on this instance.
    dropped: Mapping[str, Outcome] = field(default_factory=dict)
    #: The pinned and public quantities that have a value.
    values: Mapping[str, Value] = field(default_factory=dict)
    #: The errors of the others.
    value_errors: Mapping[str, EvaluationError] = field(default_factory=dict)
    #: Notes on the evaluation that led to the verdict: tie-breaks, junk values, truncations.
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def agreement(self) -> Agreement:
        statuses = {pin.status for pin in self.pins.values()}
        if PinStatus.DIFFERS in statuses or self.verdict not in (self.case.expect, Verdict.UNDECIDED):
            return Agreement.NO
        is_decided = PinStatus.UNDECIDED not in statuses and self.verdict == self.case.expect
        return Agreement.YES if is_decided else Agreement.UNDECIDED


def compute_verdict(case: Case, context: Context, *, traced: bool = False) -> Verification:
    """The verdict and the pins, without the values for a report.

    Raises `UndecidedError` only if it is undecided whether the instance lies in its types.
    """
    reader = InstanceReader(case, context)
    evaluator, pins = reader.read_complete_instance(), read_pins(reader)
    judgement = judge_instance(evaluator, case.drop, traced=traced)
    outcomes = {name: check_pin(evaluator, name, pin) for name, pin in pins.items()}
    notes = (*context.notes, *evaluator.junk_notes.values(), *evaluator.rounding_notes.values())
    return Verification(case, evaluator, judgement, outcomes, notes=notes)


def verify_case(case: Case, context: Context) -> Verification:
    """As `compute_verdict`, with traces, the dropped hypotheses and every public let that is cheap."""
    with prefix_errors(case.name):
        result = compute_verdict(case, context, traced=True)
    evaluator, statement = result.evaluator, case.statement
    # The lets of a file without claims are its purpose, so they get the whole budget.
    size = min(context.max_size, _OPTIONAL_SIZE) if statement.claims else context.max_size
    with context.limit_size(size):
        dropped = {x: evaluate_formula(evaluator, statement.hypotheses[x], traced=True) for x in case.drop}
    values, errors = {}, {}
    with context.limit_size(size):
        for name in statement.lets:
            if name in case.pins or not name.startswith("_"):
                try:
                    values[name] = evaluator.evaluate_let(name)
                except EvaluationError as error:
                    errors[name] = error
    return replace(result, dropped=dropped, values=values, value_errors=errors)


def serialize_values(values: Mapping[str, Value]) -> dict[str, Any]:
    """The values that can be serialized, as plain data."""
    data = {}
    for name, value in values.items():
        if is_writable(value):
            with suppress(UndecidedError):
                data[name] = serialize_result(value)
    return data


def build_certificate(verification: Verification) -> Certificate:
    """A certificate with exactly the witnesses that a replay needs, which one replay here collects."""
    case, original = verification.case, verification.evaluator.context
    context = Context(lambda x: original.witnesses.get(x) or original.oracle(x), original.max_size)
    instance = serialize_round_trip(case.statement, verification.evaluator.variables, case.instance)
    values = serialize_values(verification.values)
    written = Case(case.statement, instance, case.drop, verification.verdict, values, name=case.name)
    replayed = compute_verdict(written, context)
    if verification.verdict not in (replayed.verdict, Verdict.UNDECIDED):
        raise UndecidedError(f"no certificate is written, as its replay would give {replayed.verdict}")
    values = {name: data for name, data in values.items() if replayed.pins[name].status is PinStatus.MATCHES}
    return make_certificate(case, instance, replayed.verdict, values, context.witnesses)
