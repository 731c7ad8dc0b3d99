"""Run a function in a forked child, so that its crash or timeout can be reported.

No signal handler runs during a call into FLINT or Storm, and both abort on some errors. The child leads its
own session, so that every process it starts can be killed with it.
"""

import fcntl
import json
import os
import select
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple, NoReturn

from exactcheck.runtime.deadline import Deadline

_HANDLED_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)
#: Time for the child to report a partial result after the first SIGINT.
_INTERRUPT_SECONDS = 5.0
#: Time for the child to remove its temporary files after SIGTERM.
_CLEANUP_SECONDS = 0.2
_POLL_SECONDS = 0.05

#: Set by a supervised child while killing it would lose only the computation in progress.
IS_EXPENDABLE = ContextVar("IS_EXPENDABLE", default=False)

#: Sends a JSON value from the child to the supervisor.
type Notify = Callable[[Any], object]


class ChildResult(NamedTuple):
    #: As `subprocess` defines it, or None if the child was stopped before it finished.
    exit_code: int | None
    #: The last signal that asked the supervisor to stop.
    signal_number: int | None
    messages: list[Any]


def run_supervised(function: Callable[[Notify], int], deadline: Deadline) -> ChildResult:
    """Call `function`, which returns an exit status and flushes its own output. No descendant survives."""
    (message_reader, message_writer), (liveness_reader, liveness_writer) = os.pipe(), os.pipe()
    signal_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED_SIGNALS)
    if not (pid := os.fork()):
        os.close(liveness_writer)
        _run_child(function, message_writer, liveness_reader, signal_mask)
    os.close(message_writer)
    os.close(liveness_reader)
    supervisor = _Supervisor(pid, message_reader, deadline)
    previous_handlers = {
        number: signal.signal(number, supervisor.handle_signal)
        for number in _HANDLED_SIGNALS
        if signal.getsignal(number) != signal.SIG_IGN  # As under nohup.
    }
    signal.pthread_sigmask(signal.SIG_SETMASK, signal_mask)
    try:
        if not (is_finished := supervisor.wait_for_exit()):
            supervisor.signal_group(signal.SIGTERM)
            supervisor.deadline = Deadline.after(_CLEANUP_SECONDS)
            supervisor.wait_for_exit()
    finally:
        supervisor.signal_group(signal.SIGKILL)
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
        exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        os.close(message_reader)
        os.close(liveness_writer)
    messages = list(map(json.loads, supervisor.received.split(b"\n")[:-1]))
    return ChildResult(exit_code if is_finished else None, supervisor.signal_number, messages)


class _Supervisor:
    def __init__(self, pid: int, message_reader: int, deadline: Deadline) -> None:
        self._pid, self._message_reader, self.deadline = pid, message_reader, deadline
        self.signal_number: int | None = None
        self.received = b""

    def wait_for_exit(self) -> bool:
        """Collect messages until the child exits. Return False if the deadline expires first."""
        while not self.deadline.is_expired:
            timeout = min(self.deadline.seconds_left, _POLL_SECONDS)
            if select.select([self._message_reader], [], [], timeout)[0]:
                if not (data := os.read(self._message_reader, 1 << 16)):
                    return True
                self.received += data
        return False

    def handle_signal(self, number: int, _: object) -> None:
        if number == signal.SIGTSTP:
            self.signal_group(signal.SIGSTOP)
            signal.raise_signal(signal.SIGSTOP)
            self.signal_group(signal.SIGCONT)
            return
        if number == signal.SIGINT and self.signal_number is None:
            self.signal_group(signal.SIGINT)
            self.deadline = self.deadline.limit_to(_INTERRUPT_SECONDS)
        else:
            self.deadline = self.deadline.limit_to(0)
        self.signal_number = number

    def signal_group(self, number: int) -> None:
        try:
            os.killpg(self._pid, number)
        except ProcessLookupError, PermissionError:  # The child has not created its group yet, or has exited.
            os.kill(self._pid, number)


def _run_child(
    function: Callable[[Notify], int], message_writer: int, liveness_reader: int, signal_mask: set[int]
) -> NoReturn:
    status = 1
    try:
        # Unlike a background process group, a new session may still read from the terminal.
        os.setsid()
        # If the supervisor is killed, its end of this pipe closes, and SIGIO terminates the group (on Linux).
        fcntl.fcntl(liveness_reader, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(liveness_reader, fcntl.F_SETFL, os.O_ASYNC)
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        signal.pthread_sigmask(signal.SIG_SETMASK, signal_mask)
        status = function(lambda message: os.write(message_writer, f"{json.dumps(message)}\n".encode()))
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else 1
    except BaseException:
        with suppress(OSError):
            sys.excepthook(*sys.exc_info())
    finally:
        os._exit(status)
