"""Answer the kernel's queries about parametric models, by policy iteration on symbolic numbers.

The iteration stops only when the optimality equations hold on the whole region. Each pivot or comparison of
actions whose sign is not evident raises `UnknownSignError`, and so becomes a lemma or a case split.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import reduce
from typing import Any, NamedTuple

from exactcheck.errors import UndecidedError
from exactcheck.kernel.bellman import Discounted, Reachability, TotalReward, TravelTime
from exactcheck.kernel.diameter import Diameter
from exactcheck.kernel.gain import GainEquations, OptimalGain
from exactcheck.kernel.occupancy import Occupancy
from exactcheck.kernel.query import Query
from exactcheck.language.context import Context
from exactcheck.language.vocabulary import chains
from exactcheck.language.vocabulary.backups import greedy_actions
from exactcheck.language.vocabulary.chains import SparseRow, subtract_from_identity
from exactcheck.language.vocabulary.linear_algebra import solve, transpose
from exactcheck.models import MDP
from exactcheck.numbers import INF, Number, maximum, minimum, sum_numbers
from exactcheck.verifier.proofs.models import build_skeleton, is_symbolic
from exactcheck.verifier.proofs.region import UnknownSignError

type Vector = tuple[Number, ...]
#: Maps a state and an action to numbers that are maximised in lexicographic order.
type Score = Callable[[int, int], Vector]


@dataclass(frozen=True)
class SymbolicSolution:
    """The attributes of the kernel's answers that the built-in functions read."""

    values: Vector
    #: For a gain: the bias of a gain-optimal policy.
    potential: Vector = ()
    query: Discounted | None = None

    def get_value(self, state: int) -> Number:
        return self.values[state]

    @property
    def policy(self) -> tuple[int, ...]:
        if self.query is None:
            raise UndecidedError("only a discounted optimal policy is available for a parametric model")
        return tuple(best[0] for best in greedy_actions(self.query.model, self.values, self.query.gamma))


class SymbolicDiameter(NamedTuple):
    value: Number


class ParametricContext(Context):
    """Delegates queries about fixed numbers to another context, which holds the witnesses."""

    def __init__(self, fixed: Context) -> None:
        super().__init__(fixed.oracle, fixed.max_size, notes=fixed.notes)
        self.fixed = fixed

    def answer_query(self, query: Query[Any]) -> Any:
        if not is_symbolic([getattr(query, field.name) for field in fields(query)]):  # type: ignore[arg-type]
            return self.fixed.answer_query(query)
        match query:
            case Discounted() | Reachability() | TotalReward() | TravelTime():
                return self._solve_bellman(query)
            case Diameter(model, returns):
                return SymbolicDiameter(self._compute_diameter(model, returns))
            case OptimalGain(model, maximise) | GainEquations(model, maximise):
                return _solve_gain(model, 1 if maximise else -1)
            case Occupancy(chain, gamma, start):
                matrix = subtract_from_identity([rows[0] for rows in chain.rows], range(chain.size), gamma)
                return solve(transpose(matrix), start)
        raise UndecidedError(f"{query.kind} is not available for parametric models")

    def _solve_bellman(self, query: Discounted | Reachability | TotalReward | TravelTime) -> SymbolicSolution:
        """Improve a proper policy on the states whose value the graph does not determine.

        Infinite values, zero probabilities and properness depend only on the graph, so the skeleton gives
        them. A strict improvement keeps a policy proper, since no cycle has positive gain, and the only
        solution of the Bellman equations that a proper policy attains is the optimal one.
        """
        model, maximise, targets, discount, reward, is_probability = query.equations
        known: dict[int, Number] = dict.fromkeys(targets, int(is_probability))
        start: Sequence[int] = [0] * model.size
        if not isinstance(query, Discounted):
            skeleton = self.fixed.answer_query(replace(query, model=build_skeleton(model)))
            extreme = 0 if is_probability else INF
            known |= {s: extreme for s, value in enumerate(skeleton.values) if value == extreme}
            start = skeleton.policy
        unknown = [s for s in range(model.size) if s not in known]
        boundary = [known.get(s, 0) for s in range(model.size)]
        values = list(boundary)

        def compute_backup(state: int, action: int, next_values: Sequence[Number]) -> Number:
            step_reward = model.rewards[state][action] if reward is None else reward
            return step_reward + discount * _compute_mean(model.rows[state][action], next_values)

        def evaluate_policy(policy: Mapping[int, int]) -> Score:
            constants = [compute_backup(s, policy[s], boundary) for s in unknown]
            matrix = subtract_from_identity({s: model.rows[s][policy[s]] for s in unknown}, unknown, discount)
            for state, value in zip(unknown, solve(matrix, constants), strict=True):
                values[state] = value
            return lambda s, a: (compute_backup(s, a, values) * (1 if maximise else -1),)

        _iterate_policy(model, {s: start[s] for s in unknown}, evaluate_policy)
        return SymbolicSolution(tuple(values), query=query if isinstance(query, Discounted) else None)

    def _compute_diameter(self, model: MDP, includes_returns: bool) -> Number:
        times: list[Number] = []
        for target in range(model.size):
            times += (column := self._solve_bellman(TravelTime(model, target)).values)
            if includes_returns:
                times.append(1 + reduce(minimum, (_compute_mean(row, column) for row in model.rows[target])))
        return reduce(maximum, _drop_dominated(times))


def _drop_dominated(numbers: Sequence[Number]) -> list[Number]:
    """Omit each number that is evidently at most another, so that it causes no case split."""

    def is_dominated(a: Number, b: Number) -> bool:
        with suppress(UnknownSignError):
            return bool(a <= b)
        return False

    kept: list[Number] = []
    for number in numbers:
        if not any(is_dominated(number, other) for other in kept):
            kept = [*(other for other in kept if not is_dominated(other, number)), number]
    return kept


def _solve_gain(model: MDP, direction: int) -> SymbolicSolution:
    """Run multichain policy iteration (Puterman 1994, 9.2) up to the conditions of `kernel.gain`."""
    states, solution = range(model.size), SymbolicSolution(())

    def evaluate_policy(policy: Mapping[int, int]) -> Score:
        nonlocal solution
        rows = [model.rows[s][policy[s]] for s in states]
        rewards = [model.rewards[s][policy[s]] for s in states]
        limit = [list(enumerate(row)) for row in chains.compute_cesaro_limit(rows)]
        gain = tuple(_compute_mean(row, rewards) for row in limit)
        # The bias is the potential that is 0 at the first state of each class, minus its long-run mean.
        rest = sorted({*states} - {component[0] for component in chains.find_recurrent_classes(rows)})
        solved = solve(subtract_from_identity(rows, rest), [rewards[s] - gain[s] for s in rest])
        potential = [solved[rest.index(s)] if s in rest else 0 for s in states]
        bias = tuple(potential[s] - _compute_mean(limit[s], potential) for s in states)
        solution = SymbolicSolution(gain, bias)
        return lambda s, a: (
            direction * _compute_mean(model.rows[s][a], gain),
            direction * (model.rewards[s][a] + _compute_mean(model.rows[s][a], bias)),
        )

    _iterate_policy(model, dict.fromkeys(states, 0), evaluate_policy)
    return solution


def _iterate_policy(model: MDP, policy: dict[int, int], evaluate: Callable[[dict[int, int]], Score]) -> None:
    """Switch one action at a time to a strictly better one. The last policy evaluated has none."""
    seen = set()
    while (key := tuple(policy.values())) not in seen:
        seen.add(key)
        score = evaluate(policy)
        choices = ((s, a) for s in policy for a in range(model.action_counts[s]) if a != policy[s])
        better = next(((s, a) for s, a in choices if _is_greater(score(s, a), score(s, policy[s]))), None)
        if better is None:
            return
        policy[better[0]] = better[1]
    raise UndecidedError(f"policy iteration returned to the actions {list(key)}, so this region is empty")


def _is_greater(first: Vector, second: Vector) -> bool:
    """Compare lexicographically. Unlike tuple comparison, this never tests the last entries for equality."""
    for a, b in zip(first[:-1], second[:-1], strict=True):
        if a != b:
            return bool(a > b)
    return bool(first[-1] > second[-1])


def _compute_mean(row: SparseRow, values: Sequence[Number]) -> Number:
    """An infinite value makes the mean infinite, since the probabilities in a model's row are positive."""
    return INF if any(values[t] is INF for t, _ in row) else sum_numbers(p * values[t] for t, p in row)
