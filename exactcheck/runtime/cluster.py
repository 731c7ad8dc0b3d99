"""Run jobs on a Dask cluster.

Dask cannot interrupt a running task, and its tasks are threads. So each task only supervises a worker
process, which has the same timers as a local one and is killed when the task is cancelled.
"""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, cast, override

lazy import distributed

from exactcheck.errors import InputError
from exactcheck.runtime.deadline import Deadline
from exactcheck.runtime.processes import WorkerCrashError, borrow_process
from exactcheck.runtime.watchdog import Job
from exactcheck.runtime.workers import Worker

_CONNECTION_TIMEOUT = 5
_CLOSE_TIMEOUT = 0.5
_POLL_SECONDS = 0.2


class ClusterLostError(ConnectionError):
    """The connection to the Dask scheduler was lost."""


class _ClusterWorker(Worker):
    """Submits jobs through one client. The same object stands for every thread of the cluster."""

    def __init__(self, client: Any, executor: ThreadPoolExecutor, address: str) -> None:
        self._client, self._executor, self._address = client, executor, address
        #: Processes are not shared between sessions, whose input files may have changed.
        self._session = os.urandom(8)

    @override
    def submit[T](self, job: Job[T]) -> Future[T]:
        return self._executor.submit(self._run_job, job)

    def _run_job[T](self, job: Job[T]) -> T:
        try:
            task = self._client.submit(_run_task, job, job.deadline.seconds_left, self._session, pure=False)
            while self._client.status == "running":
                try:
                    return cast(T, task.result(_POLL_SECONDS if not task.done() else None))
                except TimeoutError:
                    continue
        except distributed.KilledWorker as error:
            raise WorkerCrashError(str(error)) from None
        except distributed.CancelledError, OSError:
            pass
        except Exception:
            if self._client.status == "running":
                raise
        raise ClusterLostError(f"lost the connection to the Dask scheduler at {self._address}")


def _run_task[T](job: Job[T], seconds: float, session: bytes) -> T:
    """Run on a Dask worker, whose clock is unrelated to that of `job.deadline`."""
    worker: Any = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def is_cancelled() -> bool:
        return task.state == "cancelled" or worker.status.name in ("closing", "closed")

    with borrow_process(session) as process:
        return process.call(replace(job, deadline=Deadline.after(seconds)).run, is_cancelled)


@contextmanager
def connect_workers(address: str, count: int | None) -> Iterator[list[Worker]]:
    """Yield `count` workers, by default one for each thread of the cluster. Exiting cancels their jobs."""
    try:
        client = cast(Any, distributed.Client)(address, timeout=_CONNECTION_TIMEOUT, set_as_default=False)
    except ImportError:
        raise InputError("--scheduler needs Dask; install it with `pip install 'exactcheck[dask]'`") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot connect to a Dask scheduler at {address}: {error}") from None
    # The client logs a traceback when it loses the scheduler, which `ClusterLostError` reports.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        if not (thread_count := sum(client.nthreads().values())):
            raise InputError(f"the Dask cluster at {address} has no workers; start some with `dask worker`")
        executor = ThreadPoolExecutor(count or thread_count)
        yield [_ClusterWorker(client, executor, address)] * (count or thread_count)
    finally:
        with suppress(TimeoutError):  # An unresponsive scheduler must not delay the results.
            client.close(timeout=_CLOSE_TIMEOUT)
