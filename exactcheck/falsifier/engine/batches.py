"""A batch of tries: the unit of work of a worker.

Unless it is cut short, its result depends only on its task, and not on the clock or the worker.
"""

import pickle
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from exactcheck.errors import EvaluationError
from exactcheck.falsifier.engine.enumeration import enumerate_candidates, list_axes
from exactcheck.falsifier.engine.frontend import FrontEnd
from exactcheck.falsifier.engine.portfolio import run_portfolio
from exactcheck.falsifier.engine.shrinking import Shrinker
from exactcheck.falsifier.engine.space import Candidate, SearchSpace
from exactcheck.falsifier.engine.state import SearchState
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, Goal, SearchStatistics
from exactcheck.runtime.watchdog import Watchdog

_SHRINKING_TRIES, _SHRINKING_COST = 6_000, 1.2e6
#: The exploration level reaches 1 at this batch.
_WARM_UP_BATCHES = 12
_CORPUS_SAMPLE_SIZE = 3


class Problem(ABC):
    """A picklable description of a front end, from which each worker builds its own."""

    #: Whether the front end works only in the process that created the problem.
    is_local = False
    #: CPU seconds for one evaluation in the first batch of a search with a deadline.
    initial_evaluation_timeout = 0.15

    def __init__(self, max_size: int) -> None:
        self.max_size = max_size
        self._spaces: dict[str | None, SearchSpace] = {}

    @abstractmethod
    def create_front_end(self, constant: str | None) -> FrontEnd:
        """`constant` is that of the goal: a fixed variable that is to be free."""

    def get_space(self, constant: str | None = None) -> SearchSpace:
        if constant not in self._spaces:
            self._spaces[constant] = SearchSpace(self.create_front_end(constant))
        return self._spaces[constant]

    def run_strategies(self, state: SearchState, exploration_level: float) -> None:
        run_portfolio(state, exploration_level)


@dataclass(frozen=True)
class Task:
    problem: Problem
    goal: Goal
    seed: int
    #: Among the batches of the goal.
    index: int
    tries: int
    #: If given, the batch only enumerates these codes.
    codes: range | None = None
    #: In CPU seconds.
    evaluation_timeout: float = 1.0
    #: From the `SearchStatistics.corpus` of earlier batches.
    corpus: tuple[bytes, ...] = ()


def run_batch(task: Task, watchdog: Watchdog) -> SearchStatistics:
    problem, goal, space = task.problem, task.goal, task.problem.get_space(task.goal.constant)
    rng = Random(f"{task.seed} {task.index} {goal.negated} {goal.constant}")
    state = SearchState(space, goal, rng, task.tries, watchdog, problem.max_size)
    for data in task.corpus:
        with suppress(EvaluationError):
            # The corpus is shared between goals, so it may lack this goal's free constant.
            values = problem.get_space().restore_values(pickle.loads(data), problem.max_size)
            state.corpus.append(Candidate(values))
    with state.isolate_errors():
        if task.codes is not None and (axes := list_axes(space, goal, problem.max_size)) is not None:
            state.statistics.is_exhaustive = enumerate_candidates(state, axes, task.codes)
        else:
            problem.run_strategies(state, min(task.index / _WARM_UP_BATCHES, 1))
    corpus = [*rng.sample(state.corpus, min(len(state.corpus), _CORPUS_SAMPLE_SIZE)), state.closest[1]]
    state.statistics.corpus = tuple(pickle.dumps(space.select_free_values(x.values)) for x in corpus if x)
    if state.best and not goal.constant:
        watchdog.allow_overtime()
        shrinking = SearchState(space, goal, rng, _SHRINKING_TRIES, watchdog, problem.max_size)
        shrinking.max_cost = _SHRINKING_COST / (4 if goal.negated else 1)  # An audit has other goals waiting.
        if not task.codes and state.statistics.undecided:  # The counterexample may need the larger limit.
            shrinking.current_max_size = state.current_max_size
        with state.isolate_errors():
            Shrinker(shrinking, state.best).run_all_passes()
        if shrinking.best:
            state.statistics.keep_instance(COUNTEREXAMPLE, shrinking.statistics.instances[COUNTEREXAMPLE])
    return state.statistics
