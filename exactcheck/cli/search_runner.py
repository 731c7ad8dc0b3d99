"""The options, inputs, time budget and reporting that `search` and `audit` share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from exactcheck import catalogue
from exactcheck.cli import parse_positive_integer
from exactcheck.cli.console import INTERRUPTED, ProgressDisplay, print_json, print_lines
from exactcheck.cli.execution import (
    check_output_path,
    combine_statuses,
    get_exit_status,
    load_input,
    process_inputs,
)
from exactcheck.errors import prefix_errors
from exactcheck.falsifier.scheduler import DEFAULT_SECONDS, Budget
from exactcheck.falsifier.statements.search import SearchConstraints, SearchResult
from exactcheck.formats.cases import Case, list_case_files
from exactcheck.lean.toolchain import list_lean_files
from exactcheck.report.layout import Line
from exactcheck.runtime.output import write_file
from exactcheck.runtime.processes import close_idle_processes
from exactcheck.runtime.progress import Progress
from exactcheck.runtime.workers import fork_idle_workers
from exactcheck.verifier.verification import Verification
lazy from exactcheck.report.html.page import build_article, render_page

_MIN_SECONDS = 0.01


class SearchReport(NamedTuple):
    """The report on one input."""

    search: SearchResult
    lines: list[Line]
    serialize: Callable[[], dict[str, object]]
    #: The captioned instances for the HTML page.
    instances: list[tuple[str, Verification]]


def add_search_arguments(parser: ArgumentParser) -> None:
    add, count = parser.add_argument, parse_positive_integer
    add("inputs", nargs="+", metavar="ID_OR_FILE", help="a catalogue id or system, a file, or a directory")
    add("--drop", action="append", default=[], metavar="H", help="omit this hypothesis; may be repeated")
    add("--no-junk", action="store_true", help="accept no counterexample that depends on a junk value")
    add("--no-degenerate", action="store_true", help="accept no size below 2, unless a type requires it")
    add("--largest", type=count, metavar="N", help="at most N states, actions, entries or steps")
    add("--tries", type=count, metavar="N", help=f"try N instances instead of for {DEFAULT_SECONDS:g} s")
    add("--seed", type=int, default=0, metavar="N", help="the same seed and tries give the same output")
    add("--workers", type=count, metavar="N", help="worker processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--html", metavar="FILE", help="also write the report as one self-contained page")


def expand_inputs(arguments: Namespace) -> list[str | Path]:
    """Replace each directory by its files, and each catalogue system by its statements."""
    inputs: list[str | Path] = []
    for name in arguments.inputs:
        if name in catalogue.list_systems() and not Path(name).is_file():
            inputs += catalogue.list_ids(name)
        elif Path(name).is_dir():
            inputs += list_lean_files(Path(name)) or list_case_files(Path(name))
        else:
            inputs.append(name)
    return inputs


def run_searches(
    arguments: Namespace,
    inputs: Sequence[str | Path],
    search: Callable[[Case, Budget, SearchConstraints, Progress], SearchReport],
) -> int:
    """Call `search` on each input, print its report, and return the exit status."""
    html_path = arguments.html and check_output_path(arguments.html, inputs)
    constraints = SearchConstraints(arguments.no_junk, arguments.no_degenerate, arguments.largest)
    remaining_count = len(inputs)
    reports: list[SearchReport] = []

    def process_input(name: str | Path) -> int:
        nonlocal remaining_count
        remaining_count -= 1
        case = load_input(arguments, name)
        with prefix_errors(case.name):
            drop = case.statement.validate_drop([*case.drop, *list_dropped(arguments)])
        budget, progress = _share_budget(arguments, remaining_count + 1), ProgressDisplay(f": {case.name}")
        reports.append(report := search(replace(case, drop=drop), budget, constraints, progress))
        if arguments.json:
            print_json(report.serialize())
        else:
            print_lines([*report.lines, *[Line("")] * bool(remaining_count)])
        if report.search.was_interrupted:
            raise KeyboardInterrupt
        return get_exit_status(report.search.verdict, case.expect)

    try:
        if arguments.notify and not arguments.scheduler:  # A supervised child has no threads yet.
            fork_idle_workers(arguments.workers)
        return combine_statuses(process_inputs(arguments, inputs, process_input))
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        close_idle_processes()
        if html_path and reports and not isinstance(sys.exception(), SystemExit):  # SIGTERM raises that.
            articles = [build_article(x.lines, x.search.case.statement, x.instances) for x in reports]
            write_file(html_path, render_page(" ".join(arguments.inputs), articles))


def list_dropped(arguments: Namespace) -> list[str]:
    return [name for option in arguments.drop for name in option.split(",")]


def create_budget(arguments: Namespace) -> Budget:
    return Budget(
        tries=arguments.tries,
        seed=arguments.seed,
        workers=arguments.workers,
        scheduler=arguments.scheduler,
        max_size=arguments.max_size,
        keep_workers_alive=True,
    )


def _share_budget(arguments: Namespace, input_count: int) -> Budget:
    """Return the budget of the first of `input_count` inputs, which share the rest of `--seconds` equally."""
    budget = create_budget(arguments)
    if arguments.seconds is None:
        return budget
    # The command is killed at its deadline, so reserve time to shrink, verify and report the last result.
    reserve = min(arguments.seconds / 3, 1 + arguments.seconds / 10, 4)
    seconds = max((arguments.deadline.seconds_left - reserve) / input_count, _MIN_SECONDS)
    return replace(budget, seconds=seconds, overtime=min(budget.overtime, reserve / 3))
