"""Helpers for tests of processes. Worker processes import this module to run the injected faults."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from exactcheck.falsifier.engine.batches import run_batch

ROOT = Path(__file__).parents[2]
_TIMEOUT = 120


def start_command(*words, **options):
    """Start the `exactcheck` command as a separate process. It blocks on the input `slow.toml`."""
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **options.pop("env", {})}
    module = "tests.support.blocking_command" if "slow.toml" in words else "exactcheck"
    command = [sys.executable, "-m", module, *map(str, words)]
    return subprocess.Popen(command, env=environment, **defaults | options)


def finish_command(process):
    """Return the exit status, standard output and standard error of `process`."""
    with process:
        try:
            output, errors = process.communicate(timeout=_TIMEOUT)
        finally:
            process.kill()
    return process.returncode, output, errors


def wait_until(condition):
    """Return the first true value of `condition()`."""
    end = time.monotonic() + _TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < end, "the condition was not met in time"
        time.sleep(0.02)
    return result


def list_descendants(pid=None):
    return [child for child in psutil.Process(pid).children(recursive=True) if is_running(child)]


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def run_faulty_batch(fault, task, watchdog):
    """Run a batch, and call `fault(watchdog)` at the start of its fifth evaluation."""
    check_timeout, call_count = watchdog.check_timeout, 0

    def check_and_inject():
        nonlocal call_count
        call_count += 1
        check_timeout()
        if call_count == 5:
            fault(watchdog)

    watchdog.check_timeout = check_and_inject
    return run_batch(task, watchdog)


def kill_process(_):
    os.kill(os.getpid(), signal.SIGKILL)


def loop_forever(_):
    while True:
        pass


def block_in_native_code(watchdog):
    watchdog._reset_kill_timer(0.3)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGVTALRM])
    sum(range(10**12))


def record_pid_and_sleep(path, _):
    path.write_text(str(os.getpid()))
    time.sleep(10 * _TIMEOUT)
