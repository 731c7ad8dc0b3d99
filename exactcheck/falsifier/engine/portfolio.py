"""The search strategies, and the division of the budget among them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from exactcheck.errors import EvaluationError
from exactcheck.falsifier.engine.branch_distance import (
    measure_absolute,
    measure_relative,
    measure_without_ties,
)
from exactcheck.falsifier.engine.local_search import LocalSearch
from exactcheck.falsifier.engine.mutations import sample_mutation
from exactcheck.falsifier.engine.repair import repair_trial
from exactcheck.falsifier.engine.sampling import sample_profile
from exactcheck.falsifier.engine.slots import SlotKind
from exactcheck.falsifier.engine.smt import SmtQuery, choose_unknown_slots
from exactcheck.falsifier.engine.space import Candidate
from exactcheck.falsifier.engine.state import SearchState, Trial

_METRICS = (measure_absolute, measure_relative, measure_without_ties, measure_without_ties)
#: The exploration levels from which z3 and irrational numbers are used. Most statements are refuted earlier.
_SMT_LEVEL, _IRRATIONAL_LEVEL = 0.15, 0.4
#: In units of `SearchState.cost`: the start of a query, each of its lines, and each step of z3.
_QUERY_COST, _LINE_COST, _SMT_STEP_COST = 4_000, 25, 0.3
_SMT_STEP_LIMITS = (30_000, 30_000, 100_000, 300_000, 2_000_000)
_SMT_NEIGHBOURS, _TYPICAL_SIZE, _TIE_DISTANCE = 3, 2, 1e-4


def run_portfolio(state: SearchState, exploration_level: float) -> None:
    """Until `state` is finished, run the strategy that is furthest below its share of the cost.

    `exploration_level` goes from 0, for small values and short local searches, to 1.
    """
    shares: dict[Callable[[SearchState, float], object], float]
    shares = {sample_candidates: 2.5, _sample_and_repair: 1.5, _search_locally: 4}
    if exploration_level >= _SMT_LEVEL:
        shares[_sample_and_solve] = 5 if state.front_end.has_linear_structures else 2
    spent = dict.fromkeys(shares, 0.0)
    while not state.is_finished:
        state.metric = state.rng.choice(_METRICS)
        state.allows_irrationals = state.rng.random() < exploration_level - _IRRATIONAL_LEVEL
        state.target = state.rng.randrange(len(state.claims))
        strategy, initial_cost = min(spent, key=spent.__getitem__), state.cost
        with state.isolate_errors():
            strategy(state, exploration_level)
        spent[strategy] += (state.cost - initial_cost + 1) / shares[strategy]


def _choose_profile(state: SearchState, level: float) -> None:
    """Use rejection sampling, so that expensive sizes do not take most of the budget."""
    while True:
        state.profile = sample_profile(state.rng, level, state.front_end.literals)
        if state.rng.random() < _get_acceptance_rate(state):
            return


def _get_acceptance_rate(state: SearchState) -> float:
    """Return 1 if a try under the current profile costs at most 3 typical tries, and else less."""
    typical = state.cost_by_size.get(_TYPICAL_SIZE)
    return 1 if typical is None else min(1, 3 * typical / state.cost_by_size.get(state.profile.size, typical))


def sample_candidates(state: SearchState, level: float) -> None:
    for _ in range(4):
        _choose_profile(state, level)
        for _ in range(8):
            state.evaluate_sample()
            is_expensive = state.profile.size > _TYPICAL_SIZE + 1 and _get_acceptance_rate(state) < 1
            if state.is_finished or is_expensive:
                break


def _sample_and_repair(state: SearchState, level: float) -> Trial | None:
    """Repair a few random candidates, and return the one with the best score."""
    rng, trials = state.rng, []
    for _ in range(rng.choice((1, 2, 5))):
        _choose_profile(state, level)
        is_validity_rare = state.statistics.valid <= state.statistics.tried / 4
        uses_corpus = state.corpus and rng.random() < (0.6 if is_validity_rare else 0.15)
        if trial := repair_trial(_sample_corpus(state) if uses_corpus else state.evaluate_sample()):
            trials.append((trial, state.profile))
    if not trials:
        return None
    best, state.profile = min(trials, key=lambda pair: pair[0].score)
    return best


def _sample_corpus(state: SearchState) -> Trial | None:
    """Take the smaller of two valid candidates, and resample up to two of its variables."""
    rng = state.rng
    candidate = min(rng.choices(state.corpus, k=2), key=lambda x: state.compute_shrink_key(x)[:3])
    slots = state.list_slots(candidate)
    roots = {x.path: x for x in slots if len(x.path) == 1 and x.kind is not SlotKind.SIZE}
    chosen = rng.sample(list(roots.values()), min(len(roots), rng.choice((0, 1, 1, 2))))
    return state.evaluate_edits(candidate, [(slot, None) for slot in chosen])


def _search_locally(state: SearchState, level: float) -> None:
    if start := _sample_and_repair(state, level):
        max_stalled_moves = state.rng.choice((10, 20, 40, 20 + 150 * level)) * _get_acceptance_rate(state)
        end = LocalSearch(start).run_moves(int(max_stalled_moves))
        if end.is_valid and not end.is_counterexample:
            distance = end.measure_condition(state.claims[state.target], measure_without_ties).distance
            if _TIE_DISTANCE < distance < state.closest[0]:
                state.closest = distance, end.candidate
        if level >= _SMT_LEVEL and state.rng.random() < 0.5:
            _solve_neighbourhood(end, level)


def _sample_and_solve(state: SearchState, level: float) -> None:
    rng = state.rng
    _choose_profile(state, level / 2)
    if state.front_end.has_linear_structures and not state.profile.rotation and rng.random() < 0.7:
        # z3 chooses the plain numbers, so only a graph is sampled, and there are few small graphs.
        size, denominator = rng.choice((2, 2, 3)), rng.choice((1, 1, 2))
        state.profile = replace(state.profile, size=size, max_branches=2, denominator=denominator)
    if start := repair_trial(state.evaluate_sample(), max_retries=rng.choice((0, 0, 0, 1, 2))):
        _solve_neighbourhood(start, level)


def _solve_neighbourhood(start: Trial, level: float) -> None:
    """Query z3 at `start`. If `start` is valid, also query some neighbours, which probably are valid too."""
    state = start.state
    _solve_candidate(state, start.candidate, level)
    concrete_slots = [slot for slot in state.list_slots(start.candidate) if not slot.is_plain_real]
    for _ in range(_SMT_NEIGHBOURS if start.is_valid and state.front_end.has_linear_structures else 0):
        with suppress(EvaluationError):
            neighbour = state.apply_edits(start.candidate, *sample_mutation(state, concrete_slots))
            _solve_candidate(state, neighbour, level)


def _solve_candidate(state: SearchState, candidate: Candidate, level: float) -> None:
    slots = choose_unknown_slots(state, candidate, state.rng.choice((1, 1, 0.7, 0.4)))
    if not slots or state.is_finished:
        return
    state.cost += _QUERY_COST / 4
    try:
        query = SmtQuery(state, candidate, slots)
    except EvaluationError, RecursionError:
        return
    state.cost += _LINE_COST * len(query.script.lines)
    if query.script.is_false:
        return
    solutions, steps = query.find_solutions(state.rng.choice(_SMT_STEP_LIMITS[: 2 + int(3 * level)]))
    state.cost += _QUERY_COST + _SMT_STEP_COST * steps
    for edits in solutions:
        if trial := repair_trial(state.evaluate_edits(candidate, edits), max_retries=2):
            LocalSearch(trial).run_moves(5)
