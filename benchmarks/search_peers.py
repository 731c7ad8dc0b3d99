"""Plain z3 and plain Hypothesis, as baselines on the statements of the search benchmark.

Both are given the statement's types, and what they propose is judged by exactcheck's evaluator.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from random import Random
from typing import Any

import hypothesis
from flint import fmpq
from hypothesis import strategies as st

from exactcheck.errors import EvaluationError, InputError
from exactcheck.falsifier.engine.ranges import Range
from exactcheck.falsifier.engine.sampling import SamplingProfile
from exactcheck.falsifier.engine.slots import SlotKind
from exactcheck.falsifier.engine.smt import SmtQuery
from exactcheck.falsifier.engine.state import SearchState
from exactcheck.falsifier.engine.statistics import Goal
from exactcheck.falsifier.statements.frontend import convert_domain
from exactcheck.falsifier.statements.problem import StatementProblem
from exactcheck.falsifier.statements.unrolling import StatementEvaluation
from exactcheck.formats.cases import Case
from exactcheck.language.context import Context
from exactcheck.language.domains import (
    ChoiceDomain,
    Domain,
    ListDomain,
    ModelDomain,
    NumberDomain,
    RecordDomain,
)
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.membership import Bindings, compute_item_bindings, evaluate_size, require_variable
from exactcheck.models import MDP
from exactcheck.runtime.watchdog import Watchdog
from exactcheck.solvers import find_witness
from exactcheck.verifier.verdicts import judge_instance

MAX_SIZE = 20_000
LARGEST = 4
Draw = Callable[[st.SearchStrategy[Any]], Any]


def refute_with_z3(case: Case, seconds: float, seed: int) -> bool:
    """Every number is unknown to z3. It gets sizes from 1 to 4 in rotation, and random policies."""
    rng, watchdog = Random(seed), Watchdog(seconds)
    state = SearchState(
        StatementProblem(case, MAX_SIZE).get_space(), Goal(case.drop), rng, 10**9, watchdog, MAX_SIZE
    )
    state.allows_irrationals, space, iteration = True, state.space, 0
    while not state.is_finished:
        state.profile, state.target = (
            SamplingProfile(1 + iteration % LARGEST, 2, (fmpq(1),), 2),
            iteration % len(case.statement.claims),
        )
        iteration += 1
        with suppress(EvaluationError, RecursionError):
            start = space.generate_candidate(state.create_generator())
            slots = [
                slot
                for slot in state.list_slots(start, [name for name in space.free if name not in space.sizes])
                if slot.kind is SlotKind.DISTRIBUTION
                or (slot.kind is SlotKind.NUMBER and (slot.is_continuous or len(slot.path) == 1))
            ]
            # A statement without sizes is one query, which may take all the time.
            limit = watchdog.seconds_left / (
                LARGEST if space.sizes or space.front_end.has_linear_structures else 1
            )
            for edits in SmtQuery(state, start, slots).find_solutions(0, limit)[0]:
                state.evaluate_edits(start, edits)
    return state.best is not None


class _RefutedError(Exception):
    pass


class _DeadlineExceeded(BaseException):
    pass


def refute_with_hypothesis(case: Case, seconds: float, seed: int) -> bool:
    """Hypothesis's own integers and fractions, with `assume` for the hypotheses."""
    statement, deadline = case.statement, time.monotonic() + seconds

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=10**9,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.data())
    def holds(data: st.DataObject) -> None:
        if time.monotonic() > deadline:
            raise _DeadlineExceeded
        values: dict[str, Any] = {}
        evaluator = Evaluator(statement, values, Context(find_witness, MAX_SIZE))
        try:
            for name, variable in statement.variables.items():
                values[name] = _draw_value(data.draw, evaluator, variable.domain, {})
                require_variable(evaluator, name)
        except InputError, EvaluationError:
            hypothesis.reject()
        verdict = judge_instance(evaluator, case.drop).verdict
        hypothesis.assume(verdict != "vacuous")
        if verdict == "refuted":
            found.append(values)
            raise _RefutedError

    found: list[object] = []
    with suppress(_DeadlineExceeded, _RefutedError, hypothesis.errors.HypothesisException):
        holds()
    return bool(found)


def _draw_value(draw: Draw, evaluator: Evaluator, domain: Domain, bindings: Bindings) -> Any:
    match domain:
        case NumberDomain():
            return _draw_number(
                draw, convert_domain(domain).get_range(StatementEvaluation(evaluator), bindings)
            )
        case ChoiceDomain(options):
            return draw(st.sampled_from(options))
        case RecordDomain(fields):
            return {name: _draw_value(draw, evaluator, field, bindings) for name, field in fields.items()}
        case ListDomain():
            return _draw_list(draw, evaluator, domain, bindings)
        case ModelDomain("mdp", states, actions, like):
            sizes = st.integers(1, LARGEST)
            counts = evaluator.evaluate(like).action_counts if like else None
            size = (
                len(counts)
                if counts
                else evaluate_size(evaluator, states, bindings)
                if states
                else draw(sizes)
            )
            counts = counts or [
                evaluate_size(evaluator, actions, bindings) if actions else draw(sizes) for _ in range(size)
            ]
            rows = [[_draw_distribution(draw, size) for _ in range(count)] for count in counts]
            return MDP.from_rows(
                rows, [[_draw_number(draw, Range()) for _ in range(count)] for count in counts]
            )
    raise InputError(f"there is no plain strategy for {domain.text}")


def _draw_number(draw: Draw, bounds: Range) -> Any:
    if bounds.is_integer:
        return draw(st.integers(bounds.low, bounds.high))
    x = draw(st.fractions(*(None if end is None else Fraction(str(end)) for end in bounds[:2])))
    return fmpq(x.numerator, x.denominator)


def _draw_distribution(draw: Draw, length: int) -> tuple[fmpq, ...]:
    weights = draw(st.lists(st.integers(0, 10), min_size=length, max_size=length).filter(any))
    return tuple(fmpq(weight, sum(weights)) for weight in weights)


def _draw_list(draw: Draw, evaluator: Evaluator, domain: ListDomain, bindings: Bindings) -> Any:
    scopes = compute_item_bindings(evaluator, domain, bindings)
    if not domain.loop:
        length = (
            evaluate_size(evaluator, domain.length, bindings)
            if domain.length
            else draw(st.integers(0, LARGEST))
        )
        evaluator.context.check_size_limit(length * 100, "entries")
        scopes = [bindings] * length
    if domain.constraint == "distribution":
        return _draw_distribution(draw, len(scopes))
    items = tuple(_draw_value(draw, evaluator, domain.item, scope) for scope in scopes)
    if domain.constraint not in ("symmetric", "psd", "pd"):
        return items
    if domain.constraint != "symmetric":
        return evaluator.products.multiply(items, tuple(zip(*items, strict=True)), 2, 2)
    return tuple(tuple(items[min(i, j)][max(i, j)] for j in range(len(items))) for i in range(len(items)))
