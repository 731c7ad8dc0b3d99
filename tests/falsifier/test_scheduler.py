"""Searches on worker processes and on a local Dask cluster."""

import os
import subprocess
import sys
from functools import partial

import psutil
import pytest

from exactcheck.errors import InputError
from exactcheck.falsifier import scheduler
from exactcheck.falsifier.scheduler import Budget
from exactcheck.falsifier.statements.search import search_case
from exactcheck.formats.cases import read_case
from exactcheck.report.search import format_search, serialize_search
from tests.support import processes
from tests.support.processes import ROOT, is_running, list_descendants, wait_until


def make_case(given, claim, *hypotheses):
    assume = {f"h{index}": text for index, text in enumerate(hypotheses)}
    return read_case({"statement": {"given": given, "assume": assume, "claim": {"claim": claim}}})


TRUE_CASE = make_case({"x": "vector"}, "x @ x >= 0", "sum(x) > 0")
FALSE_CASE = make_case(dict.fromkeys("ab", "real in (0, inf)"), "a^2 * b <= 0.14", "a + b == 1", "b > 1/3")


def run_search(case, **budget):
    return serialize_search(search_case(case, Budget(**{"tries": 400, "seed": 7, **budget})))


def inject_fault(monkeypatch, fault):
    monkeypatch.setattr(scheduler, "run_batch", partial(processes.run_faulty_batch, fault))


@pytest.fixture
def cluster(monkeypatch):
    distributed = pytest.importorskip("distributed")
    # Closing a cluster waits this long for a scheduler that a test has already closed.
    monkeypatch.setitem(sys.modules["dask"].config.get("distributed.comm.timeouts"), "connect", "2s")
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(processes=False, protocol="tcp://", **options) as local_cluster:
        yield local_cluster


def test_output_is_independent_of_the_worker_count():
    earlier_children = set(list_descendants())
    expected = run_search(TRUE_CASE, workers=0)
    assert run_search(TRUE_CASE, workers=3) == expected != run_search(TRUE_CASE, workers=0, seed=8)
    assert run_search(FALSE_CASE, workers=0, tries=9000) == run_search(FALSE_CASE, workers=2, tries=9000)
    assert set(list_descendants()) <= earlier_children


@pytest.mark.parametrize("fault", [processes.kill_process, processes.block_in_native_code])
def test_crashed_or_blocked_worker_loses_one_candidate(monkeypatch, fault):
    inject_fault(monkeypatch, fault)
    result = run_search(TRUE_CASE, workers=1, tries=50)
    assert (result["verdict"], result["tried"], result["lost"]) == ("not_refuted", 50, 1)


@pytest.mark.parametrize("worker_count", [0, 1])
def test_slow_evaluation_times_out(monkeypatch, worker_count):
    monkeypatch.setattr(scheduler, "_MAX_EVALUATION_TIMEOUT", 0.15)
    inject_fault(monkeypatch, processes.loop_forever)
    result = run_search(TRUE_CASE, workers=worker_count, tries=50)
    assert (result["tried"], result["undecided"], result["lost"]) == (50, 1, 0)


def test_interrupt_keeps_partial_results():
    def interrupt(_description, tried, _total):
        if tried:
            raise KeyboardInterrupt

    earlier_children = set(list_descendants())
    search = search_case(TRUE_CASE, Budget(seconds=600, workers=2), progress=interrupt)
    assert search.was_interrupted
    assert search.verdict == "not_refuted"
    assert search.tightest
    assert set(list_descendants()) <= earlier_children


@pytest.mark.parametrize("worker_count", [1, 2])
def test_script_needs_no_main_guard(tmp_path, worker_count):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import exactcheck as ec\n"
        "print('started')\n"
        "statement = ec.Statement(given={'n': 'nat'}, claim={'grows': '2^n >= n^2'})\n"
        f"print(ec.search(statement, workers={worker_count}, tries=100).instance)\n"
    )
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, env=environment)
    assert (result.stdout, result.stderr) == ("started\n{'n': 3}\n", "")


def test_dask_cluster_gives_the_local_result(cluster):
    address = cluster.scheduler_address
    assert run_search(FALSE_CASE, scheduler=address, tries=9000) == run_search(
        FALSE_CASE, workers=0, tries=9000
    )
    cluster.scale(0)
    cluster.sync(cluster._correct_state)
    with pytest.raises(InputError, match="no workers"):
        run_search(TRUE_CASE, scheduler=address)


def test_crash_on_a_dask_cluster_loses_one_candidate(cluster, monkeypatch):
    inject_fault(monkeypatch, processes.kill_process)
    result = run_search(TRUE_CASE, scheduler=cluster.scheduler_address, tries=50)
    assert (result["tried"], result["lost"]) == (50, 1)


def test_dask_task_ends_with_its_search(cluster, monkeypatch, tmp_path):
    pid_file, busy_processes = tmp_path / "pid", []
    inject_fault(monkeypatch, partial(processes.record_pid_and_sleep, pid_file))

    def is_task_busy(_statistics):
        if pid_file.exists() and (pid := pid_file.read_text()):
            busy_processes.append(psutil.Process(int(pid)))
        return bool(busy_processes)

    search_case(TRUE_CASE, Budget(seconds=600, scheduler=cluster.scheduler_address, stop_when=is_task_busy))
    (worker,) = cluster.workers.values()
    wait_until(lambda: not is_running(busy_processes[0]) and not worker.active_threads)


def test_lost_dask_scheduler_keeps_partial_results(cluster):
    def close_scheduler(_description, tried, _total):
        if tried and cluster.scheduler.status.name == "running":
            cluster.sync(cluster.scheduler.close)

    budget = Budget(seconds=600, scheduler=cluster.scheduler_address)
    search = search_case(TRUE_CASE, budget, progress=close_scheduler)
    assert search.verdict == "not_refuted"
    assert search.tightest
    assert any("lost the connection to the Dask scheduler" in line.text for line in format_search(search))
