"""Wrap compiled formulas so that they report to the trace. Each wrapper returns the truth value unchanged.

`polarity` is the truth value with which a subformula supports the whole formula.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from exactcheck.errors import EvaluationError
from exactcheck.language.comparisons import ORDERS, Position, Predicate
from exactcheck.language.environment import Code, Environment, Frame, Site
from exactcheck.language.functions import takes_context
from exactcheck.language.trace import ComparisonRecord, estimate_gap, find_critical_entry
from exactcheck.language.tree import BuiltinCall
from exactcheck.language.types import Value
from exactcheck.numbers import UNKNOWN, Truth


def observe_compound(code: Code, polarity: bool) -> Code:
    """Discard the failures inside a subformula that succeeds, and the successes inside one that fails."""

    def observe(env: Environment, frame: Frame) -> Value:
        trace = env.trace
        failure_count, tightest = trace.failure_count, trace.tightest
        if (truth := code(env, frame)) is polarity:
            trace.failure_count = failure_count
            del trace.failures[failure_count:]
        else:
            trace.tightest = tightest
        return truth

    return observe


def observe_comparison(
    site: Site, text: str, symbol: str, test: Predicate, left_code: Code, right_code: Code, polarity: bool
) -> Code:
    def observe(env: Environment, frame: Frame) -> Truth:
        try:
            left, right = left_code(env, frame), right_code(env, frame)
            truth = test(left, right)
        except EvaluationError as error:
            raise site.attach_location(error, frame) from None
        position: Position = ()
        if type(left) is tuple or type(right) is tuple:
            position, left, right = find_critical_entry(symbol, left, right, truth)
        # Empty lists have no critical entry, and no order is recorded for them.
        operator = None if symbol in ORDERS and tuple in (type(left), type(right)) else symbol
        env.trace.record_test(
            truth is polarity,
            estimate_gap(left, right) if truth is polarity and operator in ORDERS else None,
            lambda: ComparisonRecord(text, truth, site.get_bindings(frame), operator, left, right, position),
        )
        return truth

    return observe


def observe_atom(site: Site, code: Code, polarity: bool, arguments: Sequence[Code] = ()) -> Code:
    """Record the result of `code`, unless it records tests of its own, as a named formula does once."""
    explain = site.node.function.explains if isinstance(site.node, BuiltinCall) else None

    def make_record(env: Environment, frame: Frame, truth: Truth) -> ComparisonRecord:
        reason = None
        if explain and truth is not UNKNOWN:
            with suppress(EvaluationError):
                reason = explain(*[env.context] * takes_context(explain), *(x(env, frame) for x in arguments))
        return ComparisonRecord(site.node.text, truth, site.get_bindings(frame), reason=reason)

    def observe(env: Environment, frame: Frame) -> Value:
        test_count = env.trace.test_count
        truth = code(env, frame)
        if env.trace.test_count == test_count:
            env.trace.record_test(truth is polarity, None, partial(make_record, env, frame, truth))
        return truth

    return observe
