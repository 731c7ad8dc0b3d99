"""Derive the verdict on one instance from its hypotheses and claims."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.trace import Trace
from exactcheck.language.tree import Node
from exactcheck.language.verdicts import Status, Verdict


class Outcome(NamedTuple):
    status: Status
    #: The error, with its subterm, that left the formula without a value.
    reason: str | None = None
    trace: Trace | None = None


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    #: Only those that were reached.
    hypotheses: dict[str, Outcome]
    claims: dict[str, Outcome]


def evaluate_formula(evaluator: Evaluator, formula: Node, *, traced: bool = False) -> Outcome:
    trace = Trace() if traced else None
    try:
        truth = evaluator.evaluate_with_trace(formula, trace) if trace else evaluator.evaluate(formula)
    except UndefinedError as error:
        return Outcome(Status.UNDEFINED, error.format_with_subterm())
    except UndecidedError as error:
        return Outcome(Status.UNDECIDED, error.format_with_subterm())
    status = Status.HOLDS if truth is True else Status.FAILS if truth is False else Status.UNDECIDED
    return Outcome(status, None, trace)


def judge_instance(evaluator: Evaluator, drop: Collection[str] = (), *, traced: bool = False) -> Judgement:
    """The verdict on the instance of `evaluator`, whose values must lie in their types."""
    statement, hypotheses = evaluator.statement, {}
    is_undecided = False
    for name, formula in statement.hypotheses.items():
        if name not in drop:
            hypotheses[name] = outcome = evaluate_formula(evaluator, formula, traced=traced)
            if outcome.status is Status.FAILS:
                return Judgement(Verdict.VACUOUS, hypotheses, {})
            if outcome.status is Status.UNDEFINED:
                return Judgement(Verdict.UNDECIDED if is_undecided else Verdict.UNDEFINED, hypotheses, {})
            is_undecided |= outcome.status is Status.UNDECIDED
    if is_undecided:
        return Judgement(Verdict.UNDECIDED, hypotheses, {})
    claims = {name: evaluate_formula(evaluator, x, traced=traced) for name, x in statement.claims.items()}
    statuses = {outcome.status for outcome in claims.values()}
    if Status.FAILS in statuses:
        return Judgement(Verdict.REFUTED, hypotheses, claims)
    status = next((x for x in (Status.UNDEFINED, Status.UNDECIDED) if x in statuses), Status.HOLDS)
    return Judgement(Verdict(status), hypotheses, claims)
