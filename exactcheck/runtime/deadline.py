"""A point in time after which work must stop."""

import time
from collections.abc import Callable
from math import inf
from typing import NamedTuple, Self

from exactcheck.errors import UndecidedError


class DeadlineExceededError(UndecidedError):
    """A computation was stopped at its time limit."""


class Deadline(NamedTuple):
    """A reading of `clock`. `Deadline()` never expires.

    >>> Deadline().limit_to(0).is_expired, Deadline.after(60).is_expired
    (True, False)
    """

    end: float = inf
    #: `time.monotonic` for wall time, or `time.thread_time` for CPU time, which machine load does not affect.
    clock: Callable[[], float] = time.monotonic

    @classmethod
    def after(cls, seconds: float, clock: Callable[[], float] = time.monotonic) -> Self:
        return cls(clock() + seconds, clock)

    @property
    def seconds_left(self) -> float:
        return max(self.end - self.clock(), 0)

    @property
    def is_expired(self) -> bool:
        return self.clock() >= self.end

    def limit_to(self, seconds: float) -> Self:
        """Return the earlier of this deadline and `seconds` from now."""
        return self._replace(end=min(self.end, self.clock() + seconds))

    def extend_by(self, seconds: float) -> Self:
        return self._replace(end=self.end + seconds)

    def raise_if_expired(self, activity: str) -> None:
        if self.is_expired:
            raise DeadlineExceededError(f"the time limit expired during {activity}")
