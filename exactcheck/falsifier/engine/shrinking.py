"""Reduce a counterexample in the order of `space.ShrinkKey`.

`SearchState` accepts a candidate only if it is a confirmed counterexample with a smaller key. So a pass may
propose anything, and the passes terminate because the order is well founded.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import lcm

from flint import fmpq

from exactcheck.errors import EvaluationError
from exactcheck.falsifier.engine import ranges
from exactcheck.falsifier.engine.generation import Removal, SizeBounds
from exactcheck.falsifier.engine.local_search import LocalSearch
from exactcheck.falsifier.engine.mutations import sample_mutation
from exactcheck.falsifier.engine.portfolio import run_portfolio
from exactcheck.falsifier.engine.ranges import list_simple_rationals, measure_complexity, to_nearby_rational
from exactcheck.falsifier.engine.repair import repair_trial
from exactcheck.falsifier.engine.sampling import SamplingProfile
from exactcheck.falsifier.engine.slots import Edit, SlotKind, ValueSlot
from exactcheck.falsifier.engine.smt import SmtQuery
from exactcheck.falsifier.engine.space import Candidate, iterate_parts
from exactcheck.falsifier.engine.state import Condition, SearchState
from exactcheck.numbers import Number, Real

_RESTART_TRIES, _WALK_TRIES, _MAX_RESTARTS = 400, 150, 3
_SIMPLEST_COUNT, _MAX_REMOVALS = 6, 6
_INTEGER_LIMITS, _MAX_INTEGERS, _SMT_STEPS = (1, 2, 5), 24, 60_000
_DENOMINATORS = (1, 2, 3, 4, 6, 10, 20, 100, 1000, 100_000)


class Shrinker:
    def __init__(self, state: SearchState, start: Candidate) -> None:
        self.state, self._start = state, start
        state.is_shrinking = True
        state.evaluate_candidate(start)
        self._has_irrationals = any(isinstance(x, Real) for x in iterate_parts(start.values.values()))

    @property
    def best(self) -> Candidate:
        return self.state.best or self._start

    def run_all_passes(self) -> None:
        self.run_greedy_passes(is_initial=True)
        while self._restart_search(reduces_size=True):
            pass
        for _ in range(_MAX_RESTARTS):
            reals = (x.value for x in self._list_slots() if x.is_continuous)
            if any(measure_complexity(x) >= measure_complexity(3) for x in reals):
                self._restart_search(reduces_size=False)
        self._solve_for_integers()
        self.run_greedy_passes()
        while self._walk_plateau():
            self.run_greedy_passes()

    def run_greedy_passes(self, is_initial: bool = False) -> None:
        """Run to a fixed point. The initial run leaves three quarters of the budget to the later passes."""
        state, previous, max_cost = self.state, None, self.state.max_cost
        state.max_cost = state.cost + (max_cost - state.cost) / 4 if is_initial else max_cost
        while self.best is not previous and not state.is_finished:
            previous = self.best
            state.profile, state.allows_irrationals = SamplingProfile(), self._has_irrationals
            while self._remove_entry():
                pass
            self._simplify_groups()
            self._round_distributions()
            self._simplify_scalars()
        state.max_cost = max_cost

    def _list_slots(self, names: Iterable[str] | None = None) -> list[ValueSlot]:
        return self.state.list_slots(self.best, names)

    def _get_length(self, slot: ValueSlot) -> int:
        """Return the size that an edit of `slot` can reduce, or 0."""
        if slot.kind is SlotKind.SIZE:
            return int(slot.value)
        return self.state.space.editor.count_entries(slot.value) if slot.is_resizable else 0

    def _try_edits(self, edits: Sequence[Edit], removal: Removal | None = None, local_moves: int = 0) -> bool:
        """Apply and repair `edits`, then search locally. Return whether `best` improved."""
        state, previous = self.state, self.best
        with suppress(EvaluationError):
            candidate = state.apply_edits(previous, edits, removal)
            if state.compute_shrink_key(candidate) < state.compute_shrink_key(previous):
                trial = repair_trial(state.evaluate_candidate(candidate), [slot.path for slot, _ in edits], 1)
                if trial and local_moves and not trial.is_counterexample:
                    LocalSearch(trial).run_moves(local_moves)
        return self.best is not previous

    def _try_alternatives(self, alternatives: Iterable[Sequence[Edit]]) -> bool:
        return any(self._try_edits(edits) for edits in alternatives if not self.state.is_finished)

    def _solve_for_integers(self) -> None:
        """Coupled numbers cannot be rounded one at a time, so z3 chooses small integers for all of them."""
        state = self.state
        for limit in _INTEGER_LIMITS:
            slots = [x for x in self._list_slots() if x.is_plain_real and x.range.contains(1)]
            is_simple = all(measure_complexity(x.value) <= measure_complexity(2 * limit + 2) for x in slots)
            if state.is_finished or is_simple or not 2 < len(slots) <= _MAX_INTEGERS:
                return
            with suppress(EvaluationError):
                state.target = next(i for i, claim in enumerate(state.claims) if self._is_violated(claim))
                solutions, steps = SmtQuery(state, self.best, slots, limit).find_solutions(_SMT_STEPS)
                state.cost += steps
                if any(map(self._try_edits, solutions)):
                    return

    def _is_violated(self, claim: Condition) -> bool:
        evaluation = self.state.start_evaluation(self.best.values)
        with suppress(EvaluationError):
            return not evaluation.decide(claim.source)
        return False

    def _list_removals(self) -> Iterator[tuple[Edit, int, int]]:
        """Yield each edit that reduces a size, with the removed index and the new size."""
        for slot in self._list_slots():
            length, is_size = self._get_length(slot), slot.kind is SlotKind.SIZE
            if is_size and length > 3:
                yield (slot, length // 2), length, length // 2
            for index in dict.fromkeys([*range(length)[::-1][:_MAX_REMOVALS], *[0] * bool(length)]):
                value = length - 1 if is_size else self.state.space.editor.remove_entry(slot.value, index)
                yield (slot, value), index, length - 1

    def _remove_entry(self) -> bool:
        removals = list(self._list_removals())
        return any(
            self._try_edits([edit], Removal(index, length if renumbers else None), local_moves)
            for local_moves, renumbers in ((0, True), (0, False), (6, True))
            for edit, index, length in removals
            if not self.state.is_finished
        )

    def _simplify_groups(self) -> None:
        """Change numbers that must move together: those of one variable, or all of them."""
        for names in (*([name] for name in self.state.space.free), self.state.space.free):
            for propose in (_propose_constants, _propose_scalings, _propose_shifts, _propose_equal_groups):
                if len(slots := [x for x in self._list_slots(names) if x.kind is SlotKind.NUMBER]) > 1:
                    self._try_alternatives(propose(slots))

    def _round_distributions(self) -> None:
        for slot in [x for x in self._list_slots() if x.kind is SlotKind.DISTRIBUTION]:
            weights = [to_nearby_rational(p) for p in slot.value]
            for denominator in _DENOMINATORS:
                if denominator >= lcm(*(int(p.q) for p in weights)) or self.state.is_finished:
                    break
                scaled = [p * denominator for p in weights]
                roundings = ([(x + fmpq(1, 2)).floor() for x in scaled], [x.ceil() for x in scaled])
                if any(self._try_edits([(slot, tuple(map(fmpq, row)))]) for row in roundings):
                    break

    def _simplify_scalars(self) -> None:
        for name in self.state.space.free:
            index = 0
            while not self.state.is_finished and index < len(slots := self._list_slots([name])):
                slot, index = slots[index], index + 1
                if slot.kind in (SlotKind.NUMBER, SlotKind.WEIGHT):
                    self._try_alternatives([(slot, x)] for x in _list_simpler_values(slot))
                elif slot.kind is SlotKind.CHOICE and slot.value != slot.options[0]:
                    self._try_edits([(slot, slot.options[0])])

    def _restart_search(self, reduces_size: bool) -> bool:
        """Search again and shrink the result: another counterexample may allow smaller sizes or numbers."""
        state, previous, minimum = self.state, self.best, self.state.goal.sizes.minimum
        maximum = max(map(self._get_length, self._list_slots()), default=0) - reduces_size
        if state.is_finished or (reduces_size and maximum < max(minimum, 1)):
            return False
        goal = replace(state.goal, sizes=SizeBounds(minimum, max(maximum, minimum, 1)))
        restart = SearchState(state.space, goal, state.rng, _RESTART_TRIES, state.watchdog, state.max_size)
        restart.max_cost = (state.max_cost - state.cost) / 4
        run_portfolio(restart, 0.1 if reduces_size or state.rng.random() < 0.5 else 0)
        if restart.best:
            restart.max_tries, restart.max_cost = state.max_tries, restart.cost + restart.max_cost
            Shrinker(restart, restart.best).run_greedy_passes()
            state.evaluate_candidate(restart.best)
        state.cost += restart.cost
        return self.best is not previous

    def _walk_plateau(self) -> bool:
        """Escape a local minimum by a random walk through counterexamples that are slightly larger."""
        state, previous, current = self.state, self.best, self.best
        state.profile = SamplingProfile(numbers=list_simple_rationals()[:_SIMPLEST_COUNT], denominator=2)
        last_try, best_key = state.statistics.tried + _WALK_TRIES, state.compute_shrink_key(previous)
        while state.statistics.tried < last_try and not state.is_finished and self.best is previous:
            mutation = sample_mutation(state, state.list_slots(current))
            trial = repair_trial(state.evaluate_edits(current, *mutation), (), 1)
            if trial and trial.is_counterexample:
                key = state.compute_shrink_key(trial.candidate)
                if key[:-1] <= best_key[:-1] and key.complexity <= best_key.complexity + 40:
                    current = trial.candidate
        return self.best is not previous


def _list_simpler_values(slot: ValueSlot) -> list[Number]:
    """List replacements for one number, simplest first."""
    x, bounds = to_nearby_rational(slot.value), slot.range
    options = [*list_simple_rationals()[:_SIMPLEST_COUNT], *map(fmpq, bounds.finite_bounds), -x, x]
    options += ranges.list_roundings(x)
    if bounds.is_integer:
        options += [x - (x - bounds.clamp(0)) / 2**k for k in range(min(x.height_bits(), 64) + 1)]
        options = [fmpq(y.floor()) for y in (*options, x - 1, x + 1, x - 2)]
    # A more complex weight may still simplify the other weights.
    limit = measure_complexity(slot.value) + 20 * (slot.kind is SlotKind.WEIGHT)
    simpler = {y for y in options if measure_complexity(y) < limit and (y == slot.value) is not True}
    return sorted(filter(bounds.contains, simpler), key=lambda y: (measure_complexity(y), y))


def _propose_constants(slots: Sequence[ValueSlot]) -> Iterator[list[Edit]]:
    for constant in list_simple_rationals()[:2]:
        yield [(slot, constant) for slot in slots]


def _propose_scalings(slots: Sequence[ValueSlot]) -> Iterator[list[Edit]]:
    slots = [slot for slot in slots if slot.is_continuous]
    values = [to_nearby_rational(slot.value) for slot in slots]
    if magnitudes := [abs(x) for x in values if x]:
        low, high, common = min(magnitudes), max(magnitudes), fmpq(lcm(*(int(x.q) for x in values)))
        for factor in dict.fromkeys((1 / low, 1 / high, common, fmpq(-1), fmpq(1, 2), fmpq(1, 10))):
            yield [(slot, slot.value * factor) for slot in slots]
        for denominator in _DENOMINATORS:
            for unit in dict.fromkeys((fmpq(1, denominator), high / denominator)):
                multiples = [(x / unit + fmpq(1, 2)).floor() for x in values]
                yield [(slot, k * unit) for slot, k in zip(slots, multiples, strict=True)]
                yield [(slot, fmpq(k)) for slot, k in zip(slots, multiples, strict=True)]


def _propose_shifts(slots: Sequence[ValueSlot]) -> Iterator[list[Edit]]:
    values = [to_nearby_rational(slot.value) for slot in slots]
    for origin in dict.fromkeys((min(values), max(values))):
        yield [(slot, slot.value - origin) for slot in slots]


def _propose_equal_groups(slots: Sequence[ValueSlot]) -> Iterator[list[Edit]]:
    """Simplify all numbers of one magnitude together."""
    groups: dict[fmpq, list[ValueSlot]] = {}
    for slot in slots:
        groups.setdefault(abs(to_nearby_rational(slot.value)), []).append(slot)
    for magnitude, group in groups.items():
        if magnitude and len(group) > 1:
            for x in _list_simpler_values(group[0]._replace(value=magnitude))[:8]:
                yield [(slot, -x if to_nearby_rational(slot.value) < 0 else x) for slot in group]
