"""Run exactcheck, Storm and SoPlex, each in a fresh process, and measure them."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from flint import fmpq

from benchmarks import storm_worker

ROOT = Path(__file__).parent.parent
#: The timeout of a Storm method is this multiple of the best time so far, plus half a second.
TIMEOUT_FACTOR = 1.1


@dataclass(frozen=True)
class Measurement:
    value: str
    #: Seconds from the loaded model to the answer, and from the start of the process to its end.
    solve: float
    process: float
    megabytes: float
    method: str = ""


class ProcessFailedError(Exception):
    """A program ended without an answer."""


def _run_process(command: Sequence[object], timeout: float) -> tuple[str, float, float] | None:
    """Return the output, seconds and peak megabytes of `command`, or None after `timeout` seconds."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, cwd=ROOT) as process:
            timer = threading.Timer(timeout, process.kill)
            timer.start()
            try:
                _, status, usage = os.wait4(process.pid, 0)
            finally:
                timer.cancel()
        seconds = time.perf_counter() - start
        output.seek(0)
        text = output.read()
    if status and seconds >= timeout:
        return None
    if status:
        raise ProcessFailedError(text.strip()[-400:])
    return text, seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _measure_process(command: Sequence[object], timeout: float) -> Measurement | None:
    if (finished := _run_process(command, timeout)) is None:
        return None
    text, seconds, megabytes = finished
    answer = json.loads(next(line for line in text.splitlines() if line.startswith("{")))
    return Measurement(answer["value"], answer["seconds"]["solve"], seconds, megabytes)


def _select_fastest(runs: Sequence[Measurement]) -> Measurement | None:
    if len({run.value for run in runs}) > 1:
        raise ProcessFailedError(f"the runs disagree: {[(run.method, run.value[:40]) for run in runs]}")
    if not runs:
        return None
    return replace(min(runs, key=lambda run: run.solve), process=min(run.process for run in runs))


def measure_exactcheck(path: Path, query: str, timeout: float, repeats: int) -> Measurement | None:
    """Return the fastest of `repeats` runs of `exactcheck solve`. A run over five seconds is not repeated."""
    runs: list[Measurement] = []
    while len(runs) < repeats and not (runs and runs[0].process > 5):
        run = _measure_process([sys.executable, "-m", "exactcheck", "solve", path, query, "--json"], timeout)
        if run is None:
            break
        runs.append(run)
    return _select_fastest(runs)


def measure_storm(
    path: Path, queries: Sequence[str], timeout: float, repeats: int, methods: Sequence[str]
) -> Measurement | None:
    """Run each of `methods` once and the fastest `repeats` times in all, and return the fastest run."""
    runs: list[Measurement] = []
    failures = []

    def run_method(method: str) -> None:
        method_timeout = min([timeout, *(run.process * TIMEOUT_FACTOR + 0.5 for run in runs)])
        try:
            run = _measure_process(
                [sys.executable, storm_worker.__file__, path, method, *queries], method_timeout
            )
        except ProcessFailedError as error:
            failures.append(error)
            return
        if run is not None:
            runs.append(replace(run, method=method))

    for method in methods:
        run_method(method)
    if len(failures) == len(methods):
        raise failures[0]
    if (best := _select_fastest(runs)) is not None and best.process <= 5:
        for _ in range(repeats - 1):
            run_method(best.method)
    return _select_fastest(runs)


def measure_soplex(
    program: str, path: Path, rewards: Mapping[str, fmpq], timeout: float
) -> Measurement | None:
    """Solve an LP file in SoPlex's exact mode. It prints a rounded optimum, so recompute the exact one."""
    finished = _run_process([program, "--readmode=1", "--solvemode=2", "-f0", "-o0", "-X", path], timeout)
    if finished is None:
        return None
    text, seconds, megabytes = finished
    solving = re.search(r"Solving time \(sec\)\s*: (\S+)", text)
    if solving is None or "[optimal]" not in text:
        raise ProcessFailedError(text.strip()[-400:])
    solution = re.findall(r"^(x\d+_\d+)\s+(\S+)$", text, re.MULTILINE)
    value = sum((rewards[name] * fmpq(weight) for name, weight in solution), fmpq(0))
    return Measurement(str(value), float(solving[1]), seconds, megabytes, "SoPlex")
