"""Build the reachable part of a `Program` as an MDP.

States are numbered in breadth-first order of discovery, as Storm numbers them.
"""

from array import array
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, compress, count, pairwise

import numpy as np
from flint import fmpq

from exactcheck.errors import InputError, UndecidedError
from exactcheck.formats.prism.choices import Choice, ChoiceFinder, RowTable
from exactcheck.formats.prism.program import Program, RewardStructure
from exactcheck.formats.prism.terms import StateCache, Term, Variable, make_literal
from exactcheck.models import MDP
from exactcheck.models.arrays import gather_segments, to_offsets, to_segment_ids

#: A model with an unbounded variable may be infinite.
MAX_STATES = 20_000_000


def find_initial_states(program: Program) -> list[int]:
    """Enumerate one variable at a time, and test each conjunct as soon as its variables have values."""
    pending = [conjunct for term in program.initial_conditions for conjunct in term.list_conjuncts()]
    fixed = dict(filter(None, (conjunct.match_equality() for conjunct in pending)))
    states = [0]
    for variable in program.variables:
        if variable.initial is not None:
            variable.initial.evaluate_constant()
            codes = [variable.encode_term(variable.initial, 0)]
        elif variable in fixed:
            codes = [variable.encode_value(fixed[variable])] if fixed[variable] in variable.domain else []
        else:
            codes = _encode_domain(variable, MAX_STATES // max(len(states), 1), program.path)
        ready = [term for term in pending if not term.mask >> variable.mask.bit_length()]
        pending = [term for term in pending if term not in ready]
        candidates = (state | code for state in states for code in codes)
        states = [state for state in candidates if all(_may_hold(term, state) for term in ready)]
    states = [state for state in states if all(term.evaluate(state) for term in program.initial_conditions)]
    if not states:
        raise InputError(f"{program.path}: no state satisfies the initial condition")
    return states


def _encode_domain(variable: Variable, limit: int, path: str) -> list[int]:
    values = variable.domain.list_values()
    if values is None or values[limit:]:
        problem = f"there are over {MAX_STATES:,} candidate initial states"
        raise InputError(f"{path}: {problem}; give {variable.name} an initial value")
    return [variable.encode_value(value) for value in values]


def _may_hold(conjunct: Term, state: int) -> bool:
    try:
        return bool(conjunct.evaluate(state))
    except InputError, UndecidedError:
        return True


def _memoize_predicate(term: Term) -> Callable[[int], bool]:
    """A single operation, such as `x = N`, is as cheap as a cache hit."""
    is_cheap = len(term.operands) <= 2 and not any(operand.operands for operand in term.operands)
    return term.evaluate if is_cheap else StateCache(term.mask, term.evaluate).get_value


class StateSpace:
    """The states that are reachable from `initial_states` without leaving a state where `stop` holds."""

    def __init__(self, finder: ChoiceFinder, initial_states: Sequence[int], stop: Term | None) -> None:
        self.finder = finder
        self.states = list(initial_states)
        #: The choices of each state, before those of a DTMC are merged.
        self.choice_lists: list[Sequence[Choice]] = []
        self.stopped = (Choice(None, (), finder.table, 0),)
        self.transitions = self._build_transitions(*self._explore_states(stop or make_literal(False)))

    def _explore_states(self, stop: Term) -> tuple[array[int], array[int]]:
        """Return the row of each choice, and the successors of all choices."""
        states, choice_lists, find_choices = self.states, self.choice_lists, self.finder.find_choices
        indices = {state: index for index, state in enumerate(states)}
        is_stopped = _memoize_predicate(stop)
        rows, successors = array("q"), array("q")
        for state in states:
            choices = self.stopped if is_stopped(state) else find_choices(state)
            choice_lists.append(choices)
            for choice in choices:
                deltas, row = choice[state & choice.mask]
                rows.append(row)
                for delta in deltas:
                    successor = state + delta
                    index = indices.get(successor)
                    if index is None:
                        index = indices[successor] = len(states)
                        states.append(successor)
                    successors.append(index)
            if len(states) > MAX_STATES:
                raise InputError(f"{self.finder.program.path}: the model has over {MAX_STATES:,} states")
        return rows, successors

    def _build_transitions(self, rows: array[int], successors: array[int]) -> MDP:
        table = self.finder.table
        entries, first_entry = gather_segments(to_offsets(list(map(len, table.rows))), np.asarray(rows))
        probability_ids = np.fromiter(chain.from_iterable(table.rows), np.int64)[entries]
        counts = np.fromiter(map(len, self.choice_lists), np.int64)
        first_choice, probabilities = to_offsets(counts), table.values
        if self.finder.program.is_dtmc and counts.max() > 1:
            # A DTMC takes each of the enabled choices with equal probability.
            first_entry, first_choice, size = (
                first_entry[first_choice],
                np.arange(len(counts) + 1),
                len(probabilities),
            )
            keys = counts[to_segment_ids(first_entry)] * size + probability_ids
            pairs, probability_ids = np.unique(keys, return_inverse=True)
            probabilities = [probabilities[pair % size] / (pair // size) for pair in pairs.tolist()]
        reward_ids = np.zeros(first_choice[-1], dtype=np.int64)
        return MDP.from_arrays(
            first_choice, first_entry, successors, probability_ids, probabilities, reward_ids, [0]
        )

    def find_states(self, predicate: Term) -> tuple[int, ...]:
        return tuple(compress(count(), map(_memoize_predicate(predicate), self.states)))

    def list_deadlocks(self) -> tuple[int, ...]:
        return tuple([index for index, x in enumerate(self.choice_lists) if x is self.finder.self_loop])

    def attach_rewards(self, structure: RewardStructure) -> MDP:
        """A deadlock state keeps its state reward. A stopped state earns nothing."""
        table = RowTable()
        state_reward, action_rewards, variable = structure
        state_values = StateCache(state_reward.mask, state_reward.evaluate_rational)

        def cache_rewards(choice: Choice) -> StateCache[int]:
            term = zero if choice.action is None else action_rewards.get(choice.action, zero)

            def compute_reward(state: int) -> int:
                if choice is self.stopped[0]:
                    return table.intern_value(fmpq(0))
                step = choice.compute_expectation(variable, state) if variable else 0
                return table.intern_value(
                    state_values.get_value(state) + term.evaluate_rational(state) + step
                )

            return StateCache(
                state_values.mask | term.mask | (choice.mask if variable else 0), compute_reward
            )

        zero, ids = make_literal(0), []
        caches: dict[int, StateCache[int]] = {}
        for state, choices in zip(self.states, self.choice_lists, strict=True):
            for choice in choices:
                if (rewards := caches.get(id(choice))) is None:
                    rewards = caches[id(choice)] = cache_rewards(choice)
                ids.append(rewards[state & rewards.mask])
        if self.finder.program.is_dtmc and len(ids) > len(self.states):
            average: Callable[..., int] = cache(
                lambda *row: table.intern_value(sum((table.values[i] for i in row), fmpq(0)) / len(row))
            )
            offsets = to_offsets(list(map(len, self.choice_lists))).tolist()
            ids = [average(*ids[start:end]) for start, end in pairwise(offsets)]
        return self.transitions.with_rewards(ids, table.values)
