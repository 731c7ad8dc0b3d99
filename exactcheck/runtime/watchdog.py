"""Time limits for a job that consists of many short evaluations."""

import signal
import threading
from collections.abc import Callable, MutableSequence
from dataclasses import dataclass
from math import inf
from types import FrameType

from exactcheck.errors import UndecidedError
from exactcheck.runtime.deadline import Deadline, DeadlineExceededError
from exactcheck.runtime.interrupts import is_importing

DEFAULT_OVERTIME_SECONDS = 1.0
#: Indices into the memory that a worker process shares with its parent.
EVALUATION_INDEX, STOP_FLAG = range(2)
#: CPU seconds between two checks of the running evaluation.
_TICK_SECONDS = 0.05
#: No signal handler runs during a FLINT call. A worker process that misses its ticks for this many CPU
#: seconds is killed by a second timer.
_KILL_TIMEOUT = 3.0


class Watchdog:
    """Enforce the deadline of a job. Call `check_timeout` before each evaluation."""

    def __init__(self, seconds: float = inf, overtime: float = DEFAULT_OVERTIME_SECONDS) -> None:
        self.deadline = Deadline.after(seconds)
        self._overtime = overtime
        #: True while an asynchronous `UndecidedError` would discard only the current evaluation.
        self.is_guarded = False

    @property
    def seconds_left(self) -> float:
        return self.deadline.seconds_left

    def check_timeout(self) -> None:
        """Mark the start of an evaluation. Raises `UndecidedError` if it must be skipped."""

    def allow_overtime(self) -> None:
        """Extend the deadline, if necessary, so that the job has its overtime to finish a result."""
        self.deadline = self.deadline.extend_by(max(self._overtime - self.deadline.seconds_left, 0))


@dataclass(frozen=True)
class Job[T]:
    """A picklable function of a `Watchdog`, with its time limits."""

    function: Callable[[Watchdog], T]
    deadline: Deadline
    overtime: float = DEFAULT_OVERTIME_SECONDS
    #: CPU seconds for one evaluation.
    evaluation_timeout: float = inf
    #: The indices, from 1, of evaluations that crashed an earlier attempt.
    skipped: frozenset[int] = frozenset()

    def run(self, shared: MutableSequence[int] | None = None) -> T:
        """Run in this thread. Only a worker process passes `shared`, and only it may be killed."""
        if threading.current_thread() is not threading.main_thread():  # Signal handlers need the main thread.
            return self.function(Watchdog(self.deadline.seconds_left, self.overtime))
        return _TimerWatchdog(self, shared).run_job()


class _TimerWatchdog[T](Watchdog):
    """Publishes the index of the running evaluation, and interrupts one that exceeds its timeout."""

    def __init__(self, job: Job[T], shared: MutableSequence[int] | None) -> None:
        super().__init__(job.deadline.seconds_left, job.overtime)
        self._job, self._shared, self._is_killable = job, shared or [0, 0], shared is not None
        self._index = self._index_at_last_tick = self._tick_count = 0

    @property
    def seconds_left(self) -> float:
        return 0 if self._shared[STOP_FLAG] else self.deadline.seconds_left

    def check_timeout(self) -> None:
        self._shared[EVALUATION_INDEX] = self._index = self._index + 1
        if self._index in self._job.skipped:
            raise UndecidedError(f"evaluation {self._index} crashed a worker")

    def run_job(self) -> T:
        previous_handler = signal.signal(signal.SIGVTALRM, self._handle_tick)
        self._reset_kill_timer(_KILL_TIMEOUT)
        signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
        try:
            return self._job.function(self)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            self._reset_kill_timer(0)
            signal.signal(signal.SIGVTALRM, previous_handler)

    def _reset_kill_timer(self, seconds: float) -> None:
        if self._is_killable:
            signal.setitimer(signal.ITIMER_PROF, seconds)

    def _handle_tick(self, _: int, frame: FrameType | None) -> None:
        self._reset_kill_timer(_KILL_TIMEOUT)
        is_running = self._index == self._index_at_last_tick and self.is_guarded and not is_importing(frame)
        self._tick_count = self._tick_count + 1 if is_running else 0
        self._index_at_last_tick = self._index
        elapsed = self._tick_count * _TICK_SECONDS
        if elapsed >= self._job.evaluation_timeout or (self._tick_count > 1 and self.seconds_left <= 0):
            self._tick_count = 0
            raise DeadlineExceededError("an evaluation exceeded its time limit")
