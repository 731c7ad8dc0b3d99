"""Run jobs in the calling thread or in worker processes."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from typing import override

from exactcheck.runtime.processes import WorkerProcess, borrow_process
from exactcheck.runtime.watchdog import STOP_FLAG, Job


class Worker:
    """Runs one job at a time. This base class runs it in the calling thread."""

    def submit[T](self, job: Job[T]) -> Future[T]:
        """Start `job`. If it kills its process, the future raises `WorkerCrashError`."""
        future: Future[T] = Future()
        future.set_result(job.run())
        return future

    def stop(self) -> None:
        """Ask the current job to return early with a partial result."""


class ProcessWorker(Worker):
    """Owns one process, so that a crash is traced to its evaluation and affects no other job."""

    def __init__(self, process: WorkerProcess, keep_alive: bool) -> None:
        self._process, self._keep_alive = process, keep_alive
        self._executor = ThreadPoolExecutor(1)
        self._is_busy = self._is_closed = False

    @override
    def submit[T](self, job: Job[T]) -> Future[T]:
        self._is_busy = True
        return self._executor.submit(self._run_job, job)

    def _run_job[T](self, job: Job[T]) -> T:
        try:
            return self._process.call(job.run, lambda: self._is_closed)
        finally:
            self._is_busy = False

    @override
    def stop(self) -> None:
        self._process.shared[STOP_FLAG] = 1

    def close(self) -> None:
        self._is_closed = True
        if self._is_busy:
            self._process.kill()
        self._executor.shutdown()
        if not self._keep_alive:
            self._process.close()


@contextmanager
def start_workers(count: int | None, keep_alive: bool = False) -> Iterator[list[Worker]]:
    """Yield `count` process workers, by default one for each core. With 0, jobs run in the calling thread.

    With `keep_alive`, the next call reuses the processes, including whatever they have cached.
    """
    if count == 0:
        yield [Worker()]
        return
    with _borrow_processes(count) as processes, ExitStack() as stack:
        yield [stack.enter_context(closing(ProcessWorker(process, keep_alive))) for process in processes]


def fork_idle_workers(count: int | None) -> None:
    """Fork the processes of the next `start_workers`. No thread may have been started in this process."""
    with _borrow_processes(count) as processes:
        for process in processes:
            process.start(use_fork=True)


@contextmanager
def _borrow_processes(count: int | None) -> Iterator[list[WorkerProcess]]:
    count = count or os.process_cpu_count() or 1
    with ExitStack() as stack:
        yield [stack.enter_context(borrow_process(start_workers)) for _ in range(count)]
