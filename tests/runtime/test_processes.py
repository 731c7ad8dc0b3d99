import os
import signal
import subprocess
import sys

import pytest

from exactcheck.runtime.deadline import Deadline, DeadlineExceededError
from exactcheck.runtime.processes import WorkerCrashError, call_in_worker
from exactcheck.runtime.watchdog import Watchdog
from tests.support.processes import ROOT


def test_worker_process_is_reused_and_follows_the_working_directory(monkeypatch, tmp_path):
    pid = call_in_worker(os.getpid, cpu_seconds=60)
    assert call_in_worker(os.getpid, cpu_seconds=60) == pid != os.getpid()
    monkeypatch.chdir(tmp_path)
    assert call_in_worker(os.getcwd, cpu_seconds=60) == os.getcwd()


def test_exception_is_raised_in_the_caller():
    with pytest.raises(ValueError, match="invalid literal"):
        call_in_worker(int, "x", cpu_seconds=60)


def test_cpu_limit_interrupts_native_code():
    with pytest.raises(DeadlineExceededError, match=r"0\.1 s"):
        call_in_worker(sum, range(10**12), cpu_seconds=0.1)


def test_crash_is_reported_and_the_next_call_succeeds():
    with pytest.raises(WorkerCrashError, match="killed by signal 9"):
        call_in_worker(signal.raise_signal, signal.SIGKILL, cpu_seconds=60)
    assert call_in_worker(abs, -1, cpu_seconds=60) == 1


def test_deadline_follows_its_clock():
    now = 100
    deadline = Deadline.after(10, lambda: now)
    assert [x.seconds_left for x in (deadline.limit_to(3), deadline.limit_to(30), deadline.extend_by(5))] == [
        3,
        10,
        15,
    ]
    deadline.raise_if_expired("the test")
    now = 111
    assert (deadline.is_expired, deadline.seconds_left) == (True, 0)
    with pytest.raises(DeadlineExceededError, match="the test"):
        deadline.raise_if_expired("the test")


@pytest.mark.parametrize(("now", "expected_end"), [(0, 10), (9, 11), (10, 12), (15, 12)])
def test_overtime_is_bounded_by_the_deadline(now, expected_end):
    watchdog = Watchdog(overtime=2)
    watchdog.deadline = Deadline(10, lambda: now)
    watchdog.allow_overtime()
    assert watchdog.deadline.end == expected_end


def test_expendable_child_is_its_own_worker():
    code = """
import os
from exactcheck.runtime import deadline, processes, supervisor

def run_child(notify):
    supervisor.IS_EXPENDABLE.set(True)
    notify(processes.call_in_worker(os.getpid, cpu_seconds=60) == os.getpid())
    return processes.call_in_worker(sum, range(10**12), cpu_seconds=0.1)

result = supervisor.run_supervised(run_child, deadline.Deadline.after(60))
print(result.messages, processes.describe_exit(result.exit_code))
"""
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert output == "[True] exceeded its limit of CPU time\n"
