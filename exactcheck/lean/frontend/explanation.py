"""Say why the conclusion is false on a counterexample."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, assert_never

from exactcheck.errors import EvaluationError
from exactcheck.lean.frontend.adapter import CONCLUSION, LeanEvaluation
from exactcheck.lean.frontend.printing import ValuePrinter
from exactcheck.lean.frontend.propositions import (
    Comparison,
    Equality,
    Equivalence,
    Junction,
    Negation,
    Proposition,
    Quantified,
)
from exactcheck.numbers import format_short

_MAX_REASON_COUNT = 6
_SYMBOLS = {"<": "<", "<=": "≤", "==": "="}


class Explanation(NamedTuple):
    #: The comparisons that make the conclusion false, each with the quantified variables that select it.
    reasons: list[str]
    junk_values: list[str]


def explain_counterexample(evaluation: LeanEvaluation, has_vector_notation: bool) -> Explanation:
    """`evaluation` must be new, because junk values are recorded when a term is first evaluated."""
    evaluator, front_end = evaluation.evaluator, evaluation.front_end
    printer = ValuePrinter(evaluator, has_vector_notation)

    def iterate_reasons(proposition: Proposition, truth: bool, bindings: tuple[str, ...]) -> Iterator[str]:
        suffix = f"is {str(truth).lower()}" + (f", at {', '.join(bindings)}" if bindings else "")
        match proposition:
            case bool():
                return
            case Comparison(symbol, left, right):
                yield f"{format_short(left)} {_SYMBOLS[symbol]} {format_short(right)} {suffix}"
            case Equality(expand=expand):
                yield from iterate_reasons(expand(), truth, bindings)
            case Negation(part):
                yield from iterate_reasons(part, not truth, bindings)
            case Junction(is_conjunction, parts):
                index = None if is_conjunction is truth else evaluator.find_part(parts, truth)
                for thunk in parts if index is None else [parts[index]]:
                    yield from iterate_reasons(thunk(), truth, bindings)
            case Equivalence(left_thunk, right_thunk):
                for side in (left_thunk(), right_thunk()):
                    yield from iterate_reasons(side, evaluator.decide(side), bindings)
            case Quantified(is_universal, type_, body, name):
                if is_universal is not truth and (witness := evaluator.find_witness(proposition)):
                    binding = f"{name} := {printer.format_value(type_, witness[0])}"
                    yield from iterate_reasons(body(witness[0]), truth, (*bindings, binding))
                else:
                    yield f"{'∀' if is_universal else '∃'} {name}, … {suffix}"
            case _:
                assert_never(proposition)

    reasons: list[str] = []
    with suppress(EvaluationError):
        reasons += iterate_reasons(front_end.claims[CONCLUSION].evaluate(evaluation), False, ())
        for hypothesis in front_end.hypotheses.values():
            evaluation.decide(hypothesis)
    # In a false implication the true premises come first, and the comparison that fails comes last.
    return Explanation(reasons[-_MAX_REASON_COUNT:], list(evaluator.junk_values))
