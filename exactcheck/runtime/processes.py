"""Call functions in a child interpreter that can be killed.

By default the child is a fresh interpreter. The start methods of `multiprocessing` do not suit a library:
`fork` is unsafe beside threads, and the others run the user's `__main__` module again.
"""

import atexit
import gc
import mmap
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, MutableSequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection, Pipe
from multiprocessing.context import ForkProcess
from tempfile import TemporaryFile
from typing import Any, cast
lazy import traceback

from exactcheck.errors import UndecidedError
from exactcheck.runtime.deadline import DeadlineExceededError
from exactcheck.runtime.memory import guard_memory
from exactcheck.runtime.supervisor import IS_EXPENDABLE
from exactcheck.runtime.watchdog import EVALUATION_INDEX

#: A worker process exits after this long without a request.
_IDLE_SECONDS = 5.0
_POLL_SECONDS = 0.1
_SHARED_BYTES = 16
#: Ctrl-C reaches the whole process group, but only the parent decides what to stop.
_BOOTSTRAP = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[4:]; "
    f"import {__name__} as module; module.serve_requests(*map(int, sys.argv[1:4]))"
)


class WorkerCrashError(UndecidedError):
    """A worker process died during a call."""

    #: The negated number of the signal that killed it, or its exit status.
    exit_code = 0
    #: The evaluation that it was running, counted from 1, or 0 if none.
    evaluation_index = 0


def describe_exit(exit_code: int) -> str:
    """Describe the death of a process, given its `subprocess` return code."""
    if exit_code >= 0:
        return f"exited with status {exit_code}"
    if exit_code == -signal.SIGVTALRM:
        return "exceeded its limit of CPU time"
    hint = "; it may have run out of memory" if -exit_code in (signal.SIGABRT, signal.SIGKILL) else ""
    return f"was killed by signal {-exit_code} ({signal.strsignal(-exit_code)}){hint}"


class _ForkedProcess(ForkProcess):
    """Adds the methods of `subprocess.Popen` that `WorkerProcess` uses."""

    def poll(self) -> int | None:
        return self.exitcode

    def wait(self) -> int:
        self.join()
        return cast(int, self.exitcode)


class WorkerProcess:
    """A child interpreter that runs one call at a time. It starts on demand, and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | _ForkedProcess | None = None
        self.shared: MutableSequence[int] = [0, 0]

    @property
    def is_alive(self) -> bool:
        return (process := self._process) is not None and process.poll() is None

    def call[T](
        self, function: Callable[[MutableSequence[int]], T], is_cancelled: Callable[[], bool] = lambda: False
    ) -> T:
        """Return `function(shared)` from the child, or raise its exception.

        The child is killed if `is_cancelled` returns true or the wait is interrupted.
        """
        request = pickle.dumps((os.getcwd(), pickle.dumps(function)))
        process = self._process if self._process and self.is_alive else self.start()
        self.shared[0] = self.shared[1] = 0
        try:
            self._connection.send_bytes(request)
            while not self._connection.poll(_POLL_SECONDS):
                if is_cancelled():
                    raise CancelledError
            response = self._connection.recv_bytes()
        except EOFError, ConnectionError:
            crash = WorkerCrashError(f"the worker process {describe_exit(process.wait())}")
            crash.exit_code, crash.evaluation_index = process.wait(), self.shared[EVALUATION_INDEX]
            self.close()
            if crash.exit_code == 0 and not crash.evaluation_index:  # The idle timeout preceded the request.
                return self.call(function, is_cancelled)
            raise crash from None
        except BaseException:
            self.close()
            raise
        result, error = pickle.loads(response)
        if error:
            raise error
        return cast(T, result)

    def kill(self) -> None:
        """Kill the child. Unlike `close`, this is safe while another thread is in `call`."""
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with self._connection, self._liveness_writer:
                process.kill()
                process.wait()

    def start(self, use_fork: bool = False) -> subprocess.Popen[bytes] | _ForkedProcess:
        """`use_fork` saves the imports, but requires that no thread, even a native one, has run."""
        self.close()
        self._connection, child_connection = Pipe()
        liveness_reader, self._liveness_writer = Pipe(duplex=False)
        with child_connection, liveness_reader, TemporaryFile() as file:
            file.truncate(_SHARED_BYTES)
            self.shared = _map_shared_memory(file.fileno())
            descriptors = child_connection.fileno(), liveness_reader.fileno(), file.fileno()
            if use_fork:
                self._process = _ForkedProcess(target=self._serve_after_fork, args=descriptors)
                self._process.start()
            else:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _BOOTSTRAP, *map(str, [*descriptors, *sys.path])],
                    pass_fds=descriptors,
                    env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                )
        return self._process

    def _serve_after_fork(self, *descriptors: int) -> None:
        self._liveness_writer.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        serve_requests(*descriptors)


def _map_shared_memory(descriptor: int) -> MutableSequence[int]:
    return cast(MutableSequence[int], memoryview(mmap.mmap(descriptor, _SHARED_BYTES)).cast("q"))


def serve_requests(connection_descriptor: int, liveness_descriptor: int, memory_descriptor: int) -> None:
    """Run the main loop of a worker process."""
    connection, shared = Connection(connection_descriptor), _map_shared_memory(memory_descriptor)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # FLINT prints to standard output before it aborts.
    gc.set_threshold(50_000)
    threading.Thread(target=_exit_with_parent, args=[liveness_descriptor], daemon=True).start()
    try:
        while connection.poll(_IDLE_SECONDS):
            directory, function = pickle.loads(connection.recv_bytes())
            try:
                os.chdir(directory)
                response = pickle.dumps((pickle.loads(function)(shared), None))
            except Exception as error:
                error.add_note(f"In the worker process:\n{traceback.format_exc()}")
                response = pickle.dumps((None, error))
            connection.send_bytes(response)
    except EOFError, ConnectionError:
        pass  # The parent has exited.
    os._exit(0)


def _exit_with_parent(liveness_descriptor: int) -> None:
    os.read(liveness_descriptor, 1)  # The parent never writes, so this returns when it exits.
    os._exit(1)


_idle_processes: dict[WorkerProcess, Hashable] = {}
_idle_lock = threading.Lock()


@contextmanager
def borrow_process(key: Hashable) -> Iterator[WorkerProcess]:
    """Yield an idle process that was last borrowed with `key`, to save its start-up, or else a new one."""
    with _idle_lock:
        for process in [x for x in _idle_processes if not x.is_alive]:
            del _idle_processes[process]
            process.close()
        process = next((x for x in _idle_processes if _idle_processes[x] == key), WorkerProcess())
        _idle_processes.pop(process, None)
    try:
        yield process
    finally:
        with _idle_lock:
            _idle_processes[process] = key


@atexit.register
def close_idle_processes() -> None:
    with _idle_lock:
        while _idle_processes:
            _idle_processes.popitem()[0].close()


os.register_at_fork(after_in_child=_idle_processes.clear)


def call_in_worker[T](function: Callable[..., T], *arguments: Any, cpu_seconds: float) -> T:
    """Return `function(*arguments)` from a worker process, with a time limit that holds inside native code.

    The function, its arguments and its result must be picklable, and not defined in `__main__`. A supervised
    child that is expendable makes the call itself, which saves starting an interpreter.

    Raises:
        DeadlineExceededError: the call used more than `cpu_seconds`.
        WorkerCrashError: the process died for another reason.
    """
    call = partial(_call_with_cpu_limit, partial(function, *arguments), cpu_seconds)
    if IS_EXPENDABLE.get():
        return call(None)
    with borrow_process(call_in_worker) as process:
        try:
            return process.call(call)
        except WorkerCrashError as error:
            if error.exit_code == -signal.SIGVTALRM:
                raise DeadlineExceededError(f"the limit of {cpu_seconds:g} s of CPU time expired") from None
            raise


def _call_with_cpu_limit[T](function: Callable[[], T], cpu_seconds: float, _: object) -> T:
    # The default action of SIGVTALRM is to terminate. A timer of 0 is disabled, and a huge one overflows.
    signal.setitimer(signal.ITIMER_VIRTUAL, min(max(cpu_seconds, 1e-3), 1e8))
    try:
        with guard_memory():
            return function()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
