"""Interrupt Python code at a deadline that it does not check itself."""

import signal
import threading
from collections.abc import Callable
from types import FrameType

from exactcheck.runtime.deadline import Deadline, DeadlineExceededError

_TICK_SECONDS = 0.05


class _Interrupt(BaseException):
    """Not an `Exception`, so that the interrupted code cannot handle it as one failed operation."""


def call_until[T](deadline: Deadline, function: Callable[[], T], activity: str) -> T:
    """Return `function()`, or raise `DeadlineExceededError` shortly after `deadline`.

    A native call is not interrupted, and nothing is outside the main thread: `call_in_worker` covers both.
    A nested call replaces the outer deadline while it runs.
    """
    if threading.current_thread() is not threading.main_thread():
        return function()
    is_running = False

    def handle_tick(_: int, frame: FrameType | None) -> None:
        if is_running and deadline.is_expired and not is_importing(frame):
            raise _Interrupt

    previous_handler = signal.signal(signal.SIGALRM, handle_tick)
    previous_timer = signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
    try:
        try:
            is_running = True
            return function()
        finally:
            is_running = False
    except _Interrupt:
        raise DeadlineExceededError(f"the time limit expired during {activity}") from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, *previous_timer)
        signal.signal(signal.SIGALRM, previous_handler)


def is_importing(frame: FrameType | None) -> bool:
    """Return whether an exception in `frame` would leave a module partly initialised."""
    while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
        frame = frame.f_back
    return frame is not None
