"""Ask z3 for some numbers of a candidate, with its sizes and other values fixed.

With every number unknown, this decides the polynomial fragment at one size. With some variables fixed, a hard
problem often becomes linear.
"""

from collections.abc import Sequence

from flint import fmpq

from exactcheck.falsifier.engine import domains
from exactcheck.falsifier.engine.formulas import Evaluation
from exactcheck.falsifier.engine.ranges import NumberKind, find_simplest_near, to_nearby_rational
from exactcheck.falsifier.engine.slots import Edit, Path, SlotKind, Value, ValueSlot
from exactcheck.falsifier.engine.smt_terms import SmtScript, SmtTerm
from exactcheck.falsifier.engine.space import Candidate, iterate_parts
from exactcheck.falsifier.engine.state import SearchState
from exactcheck.numbers import Infinity, Number, Real, find_real_roots
from exactcheck.solvers.smt import SmtStatus, SmtStrategy, solve_smt

_MAX_UNKNOWNS, _DIGITS = 40, 12
#: In seconds. The usual limit is z3's step count, which is deterministic.
_TIMEOUT = 1.5


class SmtQuery:
    """Can other values of `slots` make `candidate` a counterexample? May raise an `EvaluationError`."""

    def __init__(
        self, state: SearchState, candidate: Candidate, slots: Sequence[ValueSlot], limit: int | None = None
    ) -> None:
        """With a `limit`, the numbers must be integers of at most that magnitude."""
        self.state, self.slots, self.limit = state, slots, limit
        script = self.script = SmtScript(state.front_end.has_junk_values and state.goal.allows_junk)
        self.unknowns = {slot.path: self._declare_slot(slot) for slot in slots}
        values = {name: self._insert_unknowns(value, (name,)) for name, value in candidate.values.items()}
        evaluation = state.front_end.prepare_symbolic(state.start_evaluation(values), script)
        for name in dict.fromkeys(slot.path[0] for slot in slots):
            self._assert_domain(evaluation, values, name)
        for _, source, polarity in (*state.conditions, state.claims[state.target]):
            truth = script.encode_formula(evaluation.unroll(source), polarity)
            script.add_assertion(truth if polarity else script.negate_truth(truth))
            if script.is_false:
                return

    def _assert_comparison(self, left: Number, symbol: str, right: Number | None) -> None:
        if right is not None:
            self.script.add_assertion(self.script.compare_numbers(left, symbol, right))

    def _declare_slot(self, slot: ValueSlot) -> Value:
        if slot.kind is SlotKind.DISTRIBUTION:
            weights = [self.script.declare_unknown(p) for p in slot.value]
            for weight in weights:
                self._assert_comparison(weight, ">=", 0)
            self._assert_comparison(sum(weights[1:], weights[0]), "==", 1)
            return tuple(weights)
        term = self.script.declare_unknown(slot.value, slot.range.is_integer or self.limit is not None)
        if self.limit is not None:
            self._assert_comparison(term.absolute(), "<=", self.limit)
        if len(slot.path) > 1 or not self.state.space.variables[slot.path[0]].parents:
            self._assert_comparison(term, ">" + "=" * slot.range.low_closed, slot.range.low)
            self._assert_comparison(term, "<" + "=" * slot.range.high_closed, slot.range.high)
        return term

    def _assert_domain(self, evaluation: Evaluation, values: dict[str, Value], name: str) -> None:
        """Assert what the ranges of single slots do not express."""
        variable, value = self.state.space.variables[name], values[name]
        domain = variable.domain
        if isinstance(domain, domains.NumberDomain) and domain.has_bounds:
            low, high = (domains.resolve_dependent(end, evaluation, {}) for end in (domain.low, domain.high))
            self._assert_comparison(value, ">" + "=" * domain.low_closed, low)
            self._assert_comparison(value, "<" + "=" * domain.high_closed, high)
            self._assert_comparison(value, ">=", 0 if domain.kind is NumberKind.NAT else None)
        elif isinstance(domain, domains.ListDomain) and domain.is_symmetric:
            values[name] = domains.mirror_upper_triangle(value)
        if variable.invariant is not None:
            self.script.add_assertion(self.script.encode_formula(evaluation.unroll(variable.invariant), True))

    def _insert_unknowns(self, value: Value, path: Path) -> Value:
        if path in self.unknowns:
            return self.unknowns[path]
        if not any(other[: len(path)] == path for other in self.unknowns):
            return value
        editor = self.state.space.editor
        if type(table := editor.to_table(value)) is tuple:
            table = tuple(self._insert_unknowns(part, (*path, index)) for index, part in enumerate(table))
        else:
            table = {key: self._insert_unknowns(part, (*path, key)) for key, part in table.items()}
        return editor.make_symbolic(value, table)

    def find_solutions(self, step_limit: int, timeout: float = _TIMEOUT) -> tuple[list[list[Edit]], int]:
        """Return z3's solution, preceded by its rounding if it is irrational, and the steps taken."""
        state, script = self.state, self.script
        uses_nlsat = not script.is_linear and not script.has_integers and state.rng.random() < 0.8
        result = solve_smt(
            "\n".join(script.lines),
            [x.name for x in iterate_parts(self.unknowns.values()) if isinstance(x, SmtTerm)],
            timeout=min(timeout, state.watchdog.seconds_left),
            strategy=SmtStrategy.NLSAT if uses_nlsat else SmtStrategy.CORE,
            step_limit=step_limit,
            digits=_DIGITS,
            session=state.smt_session,
        )
        if result.status is not SmtStatus.SAT:
            return [], result.step_count

        def read_value(unknown: Value, is_exact: bool) -> Value:
            if type(unknown) is tuple:
                return tuple(read_value(weight, False) for weight in unknown)
            if (polynomial := result.polynomials.get(unknown.name)) is None:
                return result.values[unknown.name]
            rounded = find_simplest_near(result.values[unknown.name], fmpq(1, 10**_DIGITS))
            roots = [root for root, _ in find_real_roots(polynomial)] if is_exact else [rounded]
            return min(roots, key=lambda root: abs(to_nearby_rational(root) - rounded))

        solutions = [[(x, read_value(self.unknowns[x.path], state.allows_irrationals)) for x in self.slots]]
        if any(isinstance(value, Real) for _, value in solutions[0]):
            solutions.insert(0, [(x, read_value(self.unknowns[x.path], False)) for x in self.slots])
        return solutions, result.step_count


def choose_unknown_slots(state: SearchState, candidate: Candidate, probability: float) -> list[ValueSlot]:
    """Choose each variable's numbers, and separately its distributions, with about this `probability`."""
    rng, space, chosen = state.rng, state.space, []
    for name in space.free:
        if name in space.sizes or not space.variables[name].supports_smt:
            continue
        slots = [x for x in state.list_slots(candidate, [name]) if not isinstance(x.value, Infinity)]
        numbers = [x for x in slots if x.kind is SlotKind.NUMBER]
        has_structure = any(x.kind is SlotKind.STRUCTURE for x in slots)
        if rng.random() < probability + has_structure / 2:
            # An integer whose upper bound depends on another variable is an index, and stays concrete.
            is_index = bool(space.variables[name].parents) and any(x.range.high is not None for x in numbers)
            chosen += [x for x in numbers if x.is_continuous or not is_index]
        if rng.random() < probability / (12 if has_structure else 1):
            chosen += [x for x in slots if x.kind is SlotKind.DISTRIBUTION]
    may_halve = not state.front_end.has_linear_structures
    if len(chosen) > _MAX_UNKNOWNS or (probability < 1 and rng.random() < 0.3 and may_halve):
        kept = rng.sample(range(len(chosen)), min(_MAX_UNKNOWNS, (len(chosen) + 1) // 2))
        chosen = [chosen[index] for index in sorted(kept)]
    return chosen
