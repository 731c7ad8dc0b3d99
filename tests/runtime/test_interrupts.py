"""`call_until` interrupts Python code, and restores the signal state."""

import signal
from contextlib import suppress

import pytest

from exactcheck.runtime.deadline import Deadline, DeadlineExceededError
from exactcheck.runtime.interrupts import call_until


def loop_ignoring_errors():
    while True:
        with suppress(Exception):
            sum(range(1000))


def test_loop_that_catches_every_exception_is_interrupted():
    handler = signal.getsignal(signal.SIGALRM)
    with pytest.raises(DeadlineExceededError, match="during the loop"):
        call_until(Deadline.after(0.01), loop_ignoring_errors, "the loop")
    assert signal.getsignal(signal.SIGALRM) == handler
    assert signal.getitimer(signal.ITIMER_REAL)[1] == 0


def test_outer_deadline_applies_after_a_nested_call():
    def run_nested():
        with suppress(DeadlineExceededError):
            call_until(Deadline.after(0), loop_ignoring_errors, "the inner loop")
        assert call_until(Deadline(), lambda: 7, "a quick call") == 7
        loop_ignoring_errors()

    with pytest.raises(DeadlineExceededError, match="during the outer loop"):
        call_until(Deadline.after(0.1), run_nested, "the outer loop")
