"""Distribute the batches of one or more goals over workers, and merge their results.

The results of a goal's batches are merged in index order, up to the first with a counterexample. The outcome
therefore depends neither on the number of workers nor on their relative speed.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from math import inf
from typing import NamedTuple

from exactcheck.falsifier.engine import enumeration
from exactcheck.falsifier.engine.batches import Problem, Task, run_batch
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, Goal, SearchStatistics
from exactcheck.language.context import DEFAULT_MAX_SIZE
from exactcheck.runtime.cluster import ClusterLostError, connect_workers
from exactcheck.runtime.deadline import Deadline
from exactcheck.runtime.processes import WorkerCrashError
from exactcheck.runtime.progress import Progress
from exactcheck.runtime.watchdog import DEFAULT_OVERTIME_SECONDS, Job
from exactcheck.runtime.workers import Worker, start_workers

DEFAULT_SECONDS = 10.0
#: A batch is awaited for this multiple of `Budget.overtime` after the deadline.
_OVERTIME_WAIT_FACTOR = 1.5
_INITIAL_BATCH_TRIES, _BATCH_GROWTH, _MAX_BATCH_TRIES = 80, 1.25, 3_000
#: A finite space with at most this many codes is enumerated before any other strategy runs.
_MAX_EAGER_CODES = 1 << 15
#: Enumeration is cheap, and often the only way to find an integer, so its batches are larger by this factor.
_ENUMERATION_FACTOR = 10
_MAX_EVALUATION_TIMEOUT = 3.0
_MAX_WORKER_CRASHES = 8
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Budget:
    """The limits of a search, and where it runs."""

    #: None is `DEFAULT_SECONDS`, or no limit if `tries` is given.
    seconds: float | None = None
    #: For each goal.
    tries: int | None = None
    seed: int = 0
    #: None is one for each core, and 0 is the calling process.
    workers: int | None = None
    #: The address of a Dask scheduler.
    scheduler: str | None = None
    #: The largest enumeration in one evaluation.
    max_size: int = DEFAULT_MAX_SIZE
    #: Seconds beyond `seconds` for shrinking a counterexample that is found just before the deadline.
    overtime: float = DEFAULT_OVERTIME_SECONDS
    #: Whether to leave the worker processes running for the next search.
    keep_workers_alive: bool = False
    #: Ends the search early when it returns true for the statistics of the goals.
    stop_when: Callable[[Sequence[SearchStatistics]], bool] = lambda _: False


class GoalState:
    """Issues the batches of one goal, and merges their results."""

    def __init__(self, problem: Problem, goal: Goal, budget: Budget) -> None:
        axes = enumeration.list_axes(problem.get_space(goal.constant), goal, problem.max_size)
        self.tasks = self._generate_tasks(problem, goal, budget, axes)
        self.statistics = SearchStatistics()
        self.issued_count, self.is_exhausted = 0, False
        self.first_refuting_batch: float = inf
        #: By index, the results that wait for an earlier batch.
        self._pending: dict[int, SearchStatistics] = {}
        #: The corpus of each merged batch.
        self._corpora: list[tuple[bytes, ...]] = []
        #: The number of batches that enumerate the whole space, once it is known, and those that completed.
        self._exhaustive_count: int | None = None
        self._completed_count = 0

    def _generate_tasks(
        self, problem: Problem, goal: Goal, budget: Budget, axes: list[enumeration.Axis] | None
    ) -> Iterator[Task]:
        code_count = None if axes is None else enumeration.count_codes(axes)
        is_finite = axes is not None and all(axis.is_complete for axis in axes)
        is_discrete = axes is not None and all(axis.is_complete or axis.length is None for axis in axes)
        is_eager = is_finite and (code_count or 0) <= _MAX_EAGER_CODES
        remaining_tries, next_code, enumeration_count = budget.tries or inf, 0, 0
        for index in count():
            tries = min(int(_INITIAL_BATCH_TRIES * _BATCH_GROWTH ** min(index, 40)), _MAX_BATCH_TRIES)
            is_due = is_eager or index % (2 if is_discrete else 6) == 0
            enumerates = axes is not None and is_due and next_code != code_count
            tries *= _ENUMERATION_FACTOR if enumerates and is_discrete else 1
            tries = int(min(tries, remaining_tries))
            remaining_tries, codes = remaining_tries - tries, None
            if enumerates:
                codes = range(next_code, min(next_code + tries, code_count or next_code + tries))
                next_code, enumeration_count = codes.stop, enumeration_count + 1
                self._exhaustive_count = enumeration_count if is_finite and next_code == code_count else None
            is_untimed = budget.tries or (enumerates and is_finite)
            timeout = inf if is_untimed else problem.initial_evaluation_timeout * (1 + index / 2)
            yield Task(problem, goal, budget.seed, index, tries, codes, min(timeout, _MAX_EVALUATION_TIMEOUT))
            if remaining_tries <= 0 or self._exhaustive_count:
                return

    def get_corpus(self, index: int) -> tuple[bytes, ...] | None:
        """Return the corpus of batch `index`, or the last if there will be none; None while pending."""
        merged_count = len(self._corpora)
        is_all_merged = self.is_exhausted and merged_count == self.issued_count
        is_final = is_all_merged or merged_count > self.first_refuting_batch
        if index < 0 or (is_final and not merged_count):
            return ()
        return self._corpora[min(index, merged_count - 1)] if index < merged_count or is_final else None

    def add_result(self, index: int, statistics: SearchStatistics) -> None:
        self._pending[index] = statistics
        if COUNTEREXAMPLE in statistics.instances:
            self.first_refuting_batch = min(self.first_refuting_batch, index)
        while (index := len(self._corpora)) in self._pending and index <= self.first_refuting_batch:
            self._merge_result(index)

    def merge_pending_results(self) -> None:
        """Merge the results that wait for a batch that never returned."""
        for index in sorted(self._pending):
            if index <= self.first_refuting_batch:
                self._merge_result(index)

    def _merge_result(self, index: int) -> None:
        total, batch = self.statistics, self._pending.pop(index)
        self._corpora.append(batch.corpus)
        self._completed_count += batch.is_exhaustive
        total.merge(batch)
        is_complete = self._completed_count == self._exhaustive_count
        total.is_exhaustive = is_complete and not (total.undecided or total.lost)


@dataclass(frozen=True)
class ScheduleResult:
    #: For each goal.
    statistics: list[SearchStatistics]
    seconds: float
    was_interrupted: bool


def run_goals(
    problem: Problem, goals: Sequence[Goal], budget: Budget, progress: Progress | None = None
) -> ScheduleResult:
    """Run the batches of `goals` round-robin. On `KeyboardInterrupt`, return the results so far."""
    start_time = time.monotonic()
    deadline = Deadline.after(budget.seconds or (inf if budget.tries else DEFAULT_SECONDS))
    states = [GoalState(problem, goal, budget) for goal in goals]
    statistics = [state.statistics for state in states]
    was_interrupted = False
    if budget.scheduler and not problem.is_local:
        pool = connect_workers(budget.scheduler, budget.workers)
    else:
        pool = start_workers(0 if problem.is_local else budget.workers, budget.keep_workers_alive)
    with pool as workers:
        scheduler = _Scheduler(states, workers, deadline, budget.overtime)
        try:
            while scheduler.advance() and not budget.stop_when(statistics):
                if progress:
                    tried, valid = sum(x.tried for x in statistics), sum(x.valid for x in statistics)
                    refuted = sum(COUNTEREXAMPLE in x.instances for x in statistics)
                    description = f"tried, {valid:,} met the hypotheses, {refuted} refuted"
                    progress(description, tried, budget.tries and budget.tries * len(goals))
        except KeyboardInterrupt:
            was_interrupted = True
            scheduler.stop_batches()
    for state in states:
        state.merge_pending_results()
    return ScheduleResult(statistics, time.monotonic() - start_time, was_interrupted)


class _RunningBatch(NamedTuple):
    worker: Worker
    state: GoalState
    task: Task
    #: The evaluations that crashed earlier attempts at this batch.
    skipped: frozenset[int] = frozenset()


class _Scheduler:
    def __init__(
        self, states: list[GoalState], workers: list[Worker], deadline: Deadline, overtime: float
    ) -> None:
        self._main_state, self._deadline, self._overtime = states[0], deadline, overtime
        self._idle_workers = workers[::-1]
        #: The goals that may have more batches, in round-robin order.
        self._queue = list(states)
        self._running: dict[Future[SearchStatistics], _RunningBatch] = {}

    def advance(self) -> bool:
        """Start batches on idle workers and wait briefly for results. Return False at the end."""
        while self._idle_workers and not self._deadline.is_expired and self._start_next_batch():
            pass
        is_needed = any(x.task.index < x.state.first_refuting_batch for x in self._running.values())
        return bool(is_needed or (self._queue and self._running)) and self._collect_results()

    def stop_batches(self) -> None:
        """Ask the running batches to return early, and collect their partial results."""
        self._deadline = self._deadline.limit_to(0)
        for batch in self._running.values():
            batch.worker.stop()
        while self._running and self._collect_results():
            pass

    def _start_next_batch(self) -> bool:
        """Serve the first goal in the queue that awaits no result. Return False if there is none."""
        for state in self._queue:
            # A batch starts from the corpus of one that is a third further back, so many can run at once.
            source_index = 2 * state.issued_count // 3 - 1
            own, shared = state.get_corpus(source_index), self._main_state.get_corpus(source_index)
            if state.first_refuting_batch < inf or (own is not None and shared is not None):
                self._queue.remove(state)
                if state.first_refuting_batch == inf and (task := next(state.tasks, None)):
                    state.issued_count += 1
                    self._queue.append(state)
                    corpus = tuple(dict.fromkeys([*(shared or ()), *(own or ())]))
                    self._submit(_RunningBatch(self._idle_workers.pop(), state, replace(task, corpus=corpus)))
                else:
                    state.is_exhausted = True
                return True
        return False

    def _submit(self, batch: _RunningBatch) -> None:
        function, timeout = partial(run_batch, batch.task), batch.task.evaluation_timeout
        job = Job(function, self._deadline, self._overtime, timeout, batch.skipped)
        self._running[batch.worker.submit(job)] = batch

    def _collect_results(self) -> bool:
        """Wait briefly for running batches. Return False once their overtime has expired."""
        final_deadline = self._deadline.extend_by(_OVERTIME_WAIT_FACTOR * self._overtime)
        timeout = min(final_deadline.seconds_left, _POLL_SECONDS)
        for future in wait(self._running, timeout, FIRST_COMPLETED).done:
            batch = self._running.pop(future)
            try:
                statistics = future.result()
            except WorkerCrashError as crash:
                can_retry = len(batch.skipped) < _MAX_WORKER_CRASHES and not self._deadline.is_expired
                if crash.evaluation_index and can_retry:
                    self._submit(batch._replace(skipped=batch.skipped | {crash.evaluation_index}))
                    continue
                statistics = SearchStatistics(lost=1)
            except ClusterLostError as error:
                self._deadline = self._deadline.limit_to(0)
                statistics = SearchStatistics(lost=1, error=str(error))
            statistics.lost += len(batch.skipped)
            self._idle_workers.append(batch.worker)
            batch.state.add_result(batch.task.index, statistics)
        for batch in self._running.values():
            if batch.task.index > batch.state.first_refuting_batch:
                batch.worker.stop()
        return not final_deadline.is_expired
