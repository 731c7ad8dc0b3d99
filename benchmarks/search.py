"""Measure `search` and `audit`, and print Markdown tables.

    python -m benchmarks.search refute [--seconds 10] [--only REGEX] [--no-peers]
    python -m benchmarks.search printed [--seconds 60]
    python -m benchmarks.search true [--seconds 10]
    python -m benchmarks.search needed [--seconds 10]
    python -m benchmarks.search throughput

The exit status is 1 if a statement that is marked true is refuted.
"""

import argparse
import csv
import multiprocessing
import re
import sys
import time
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median

from exactcheck import catalogue
from exactcheck.falsifier.engine import portfolio
from exactcheck.falsifier.engine.state import SearchState
from exactcheck.falsifier.engine.statistics import COUNTEREXAMPLE, Goal, SearchStatistics
from exactcheck.falsifier.scheduler import Budget
from exactcheck.falsifier.statements.audit import AuditResult, audit_case
from exactcheck.falsifier.statements.problem import StatementProblem
from exactcheck.falsifier.statements.search import search_case
from exactcheck.formats.cases import Case, list_case_files, load_case, read_case
from exactcheck.runtime.watchdog import Watchdog

DIRECTORY = Path(__file__).parent
CONJECTURES = DIRECTORY.parent / "cases" / "conjectures"
#: True, so that the search never ends early. Travel times are at least 1 between distinct states.
DIAMETER = {"statement": {"given": {"M": "mdp(3, 2)"}, "claim": {"long": "diameter(M) >= 1"}}}


def load_own_cases() -> list[Case]:
    tables = tomllib.loads((DIRECTORY / "search_statements.toml").read_text(encoding="utf-8"))
    return [read_case({"statement": table, "expect": "refuted"}, name) for name, table in tables.items()]


def load_needed_hypotheses() -> dict[str, list[str]]:
    lines = (DIRECTORY / "search_needed.tsv").read_text(encoding="utf-8").splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    return {row["statement"]: row["hypotheses"].split(",") for row in rows}


def _make_budget(options: argparse.Namespace, default_seconds: float) -> Budget:
    return Budget(options.seconds or default_seconds, seed=options.seed, workers=options.workers)


def _print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _print_header(*titles: str) -> None:
    _print_row(*titles)
    _print_row(*["---"] * len(titles))


def _time_search(case: Case, budget: Budget) -> float | None:
    """Wall-clock time, with shrinking and the final verification."""
    start = time.perf_counter()
    return time.perf_counter() - start if search_case(case, budget).counterexample else None


def _time_peer(peer: Callable[[Case, float, int], bool], case: Case, budget: Budget) -> float | None:
    """Run the peer in a child process, since it may overrun its timeout."""
    seconds, start = budget.seconds or 0, time.perf_counter()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(not peer(case, seconds, budget.seed))
    )
    child.start()
    child.join(seconds)
    child.kill()
    child.join()
    return time.perf_counter() - start if child.exitcode == 0 else None


def measure_refute(options: argparse.Namespace) -> bool:
    budget, is_sound = _make_budget(options, 10), True
    tools: dict[str, Callable[[Case], float | None]] = {"search": lambda case: _time_search(case, budget)}
    if not options.no_peers:
        from benchmarks.search_peers import refute_with_hypothesis, refute_with_z3

        tools["z3"] = lambda case: _time_peer(refute_with_z3, case, budget)
        tools["Hypothesis"] = lambda case: _time_peer(refute_with_hypothesis, case, budget)
    for title, cases in (
        ("cases/conjectures", map(load_case, list_case_files(CONJECTURES))),
        ("Our own", load_own_cases()),
    ):
        _print_header(title, *tools)
        table = []
        for case in (case for case in cases if re.search(options.only, case.name)):
            if case.expect == "refuted":
                table.append([tool(case) for tool in tools.values()])
                _print_row(Path(case.name).stem, *("no" if x is None else f"{x:.2f} s" for x in table[-1]))
            else:
                verdict = search_case(case, budget).verdict
                is_sound &= verdict != "refuted"
                _print_row(f"{Path(case.name).stem} (true)", verdict, *[""] * (len(tools) - 1))
        columns = [[x for x in column if x is not None] for column in zip(*table, strict=True)]
        _print_row(f"**Refuted, of {len(table)}**", *map(len, columns))
        _print_row("**Median time of those**", *(f"{median(x):.2f} s" if x else "" for x in columns))
        print()
    return is_sound


def _load_by_status(options: argparse.Namespace, *statuses: str) -> Iterator[Case]:
    for id in catalogue.list_ids():
        if catalogue.load_source(id).metadata.get("status") in statuses and re.search(options.only, id):
            yield load_case(id)


def measure_printed(options: argparse.Namespace) -> bool:
    _print_header("Statement", "Refuted in")
    times = []
    for case in _load_by_status(options, "false"):
        times.append(_time_search(case, _make_budget(options, 60)))
        _print_row(case.name, "no" if times[-1] is None else f"{times[-1]:.2f} s")
    print(f"\nRefuted {len(times) - times.count(None)} of {len(times)}.")
    return True


def measure_true(options: argparse.Namespace) -> bool:
    _print_header("Statement", "Verdict", "Tried", "Met the hypotheses", "Lost")
    verdicts = []
    for case in _load_by_status(options, "true"):
        search = search_case(case, _make_budget(options, 10))
        verdicts.append(search.verdict)
        _print_row(
            case.name,
            search.verdict,
            search.statistics.tried,
            search.statistics.valid,
            search.statistics.lost,
        )
    print(f"\n{verdicts.count('not_refuted')} of {len(verdicts)} have valid instances and no counterexample.")
    return "refuted" not in verdicts


def audit_until_shown(case: Case, budget: Budget, names: list[str]) -> AuditResult:
    """Run an audit that ends once it has shown the hypotheses `names` to be needed."""

    def is_shown(statistics: Sequence[SearchStatistics]) -> bool:
        without = dict(zip(case.statement.hypotheses, statistics[1:], strict=False))
        return all(COUNTEREXAMPLE in without[name].instances for name in names)

    return audit_case(case, replace(budget, stop_when=is_shown))


def measure_needed(options: argparse.Namespace) -> bool:
    _print_header("Statement", "Shown", "Missed", "Shown, though not listed")
    shown = listed = 0
    is_sound = True
    for id, names in load_needed_hypotheses().items():
        if re.search(options.only, id):
            audit = audit_until_shown(load_case(id), _make_budget(options, 10), names)
            found = [name for name, instance in audit.needed.items() if instance]
            missed = [name for name in names if name not in found]
            shown, listed = shown + len(names) - len(missed), listed + len(names)
            is_sound &= audit.verdict != "refuted" or catalogue.load_source(id).metadata["status"] != "true"
            extra = [name for name in found if name not in names]
            _print_row(id, len(names) - len(missed), ", ".join(missed), ", ".join(extra))
    print(f"\nShown {shown} of {listed}.")
    return is_sound


def measure_throughput(options: argparse.Namespace) -> bool:
    """Each try draws an MDP with three states and two actions, and evaluates a claim on its diameter."""
    case, seconds = read_case(DIAMETER), options.seconds or 3
    _print_header("Strategy", "Tries for each second of one core")
    state = SearchState(
        StatementProblem(case, 10**6).get_space(),
        Goal(),
        Random(options.seed),
        10**9,
        Watchdog(seconds),
        10**6,
    )
    start = time.process_time()
    while not state.is_finished:
        portfolio.sample_candidates(state, 1)
    _print_row("sampling", f"{state.statistics.tried / (time.process_time() - start):,.0f}")
    start = time.process_time()
    search = search_case(case, Budget(seconds, seed=options.seed, workers=0))
    _print_row("the whole search", f"{search.statistics.tried / (time.process_time() - start):,.0f}")
    return state.best is None and search.verdict == "not_refuted"


def main(arguments: list[str] | None = None) -> int:
    measures = {
        function.__name__.removeprefix("measure_"): function
        for function in (measure_refute, measure_printed, measure_true, measure_needed, measure_throughput)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--seconds", type=float, help="for each statement")
    parser.add_argument("--only", default="", metavar="REGEX", help="the statements to run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, help="by default one for each core; a peer always has one")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args(arguments)
    return 0 if measures[options.measure](options) else 1


if __name__ == "__main__":
    sys.exit(main())
