"""For a constant that a theorem leaves unspecified, find the most extreme value at which it is refuted."""

from contextlib import suppress
from enum import auto

from flint import fmpq

from exactcheck.errors import EvaluationError, UndecidedError, UndefinedError
from exactcheck.falsifier.engine.frontend import Confirmation
from exactcheck.falsifier.engine.local_search import LocalSearch
from exactcheck.falsifier.engine.portfolio import run_portfolio
from exactcheck.falsifier.engine.ranges import EmptyDomainError, find_simplest, to_float, to_nearby_rational
from exactcheck.falsifier.engine.repair import repair_trial
from exactcheck.falsifier.engine.space import Candidate
from exactcheck.falsifier.engine.state import Condition, SearchState
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE
from exactcheck.language.statement import Statement
from exactcheck.language.verdicts import PlainStrEnum
from exactcheck.numbers import format_exact
from exactcheck.numbers.rationals import ONE

_MAX_EXPANSIONS, _BISECTIONS, _MAX_STALLED_MOVES = 12, 10, 40


class BoundKind(PlainStrEnum):
    """What is known of a refuting instance at other values of the constant."""

    #: It stops refuting at a larger value, or at a smaller one.
    UP_TO = auto()
    DOWN_TO = auto()
    #: It refutes at every value that was tried.
    THROUGHOUT = auto()
    #: A timeout or an undecided value came first.
    AT = auto()


def bound_constant(state: SearchState, statement: Statement, name: str, exploration_level: float) -> None:
    """Find a counterexample, move the constant as far as that instance refutes, and search beyond."""
    conditions = state.conditions
    while not state.is_finished:
        run_portfolio(state, exploration_level)
        while state.best is not None:
            boundary, state.best = _record_bounds(state, state.best, name), None
            del state.statistics.instances[COUNTEREXAMPLE]
            if boundary is None:
                return
            direction, extreme = boundary
            value = to_nearby_rational(extreme.values[name])
            target = find_simplest(value + direction * abs(value) / 32, value + direction * abs(value) / 4)
            symbol = ">" if direction > 0 else "<"
            formula = statement.parse_expression(f"{name} {symbol} {format_exact(target)}")
            state.conditions = [Condition(name, formula), *conditions]
            with suppress(EvaluationError):
                if start := repair_trial(state.evaluate_candidate(extreme)):
                    LocalSearch(start).run_moves(_MAX_STALLED_MOVES)


def _record_bounds(state: SearchState, start: Candidate, name: str) -> tuple[int, Candidate] | None:
    """Keep the extreme values for `start`. Return a direction in which it stops refuting, and where."""
    boundary, fallback = None, BoundKind.THROUGHOUT
    for direction, kind in ((-1, BoundKind.DOWN_TO), (1, BoundKind.UP_TO)):
        try:
            extreme = _find_extreme(state, start, name, direction)
        except UndecidedError:
            extreme, fallback = None, BoundKind.AT
        if extreme:
            state.keep_candidate(("bound", kind), extreme, -direction * to_float(extreme.values[name]))
            boundary = direction, extreme
    if boundary is None:
        state.keep_candidate(("bound", fallback), start)
    return boundary


def _find_extreme(state: SearchState, start: Candidate, name: str, direction: int) -> Candidate | None:
    """Move the constant in `direction` while `start` refutes. Return None if every value tried refutes.

    Raises `UndecidedError` if a timeout or an undecided value comes before any value that does not refute.
    """
    slot = state.list_slots(start, [name])[0]

    def refute_at(value: fmpq) -> Candidate | None:
        if state.watchdog.seconds_left <= 0:
            raise UndecidedError(f"the deadline passed before {name} = {value} was tried")
        try:
            candidate = state.apply_edits(start, [(slot, value)])
        except EmptyDomainError, UndefinedError:
            return None
        if (confirmation := state.confirm_candidate(candidate)) is Confirmation.UNDECIDED:
            raise UndecidedError(f"the instance is undecided at {name} = {value}")
        return candidate if confirmation is Confirmation.REFUTED else None

    inside = to_nearby_rational(slot.value)
    extreme, step = start, find_simplest(abs(inside) / 2, abs(inside)) or ONE
    for _ in range(_MAX_EXPANSIONS):
        outside = slot.range.limit_step(inside, inside + direction * step)
        if (candidate := refute_at(outside)) is None:
            break
        extreme, inside, step = candidate, outside, step * 8
    else:
        return None
    with suppress(UndecidedError):
        for _ in range(_BISECTIONS):
            middle = find_simplest((2 * inside + outside) / 3, (inside + 2 * outside) / 3)
            if candidate := refute_at(middle):
                extreme, inside = candidate, middle
            else:
                outside = middle
    return extreme
