"""`exactcheck search` on Lean files."""

import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from exactcheck.cli.console import INTERRUPTED, ProgressDisplay, print_error, print_json, print_lines
from exactcheck.cli.execution import (
    BAD_INPUT,
    UNDECIDED,
    check_output_path,
    combine_statuses,
    get_exit_status,
    process_inputs,
    report_output_errors,
)
from exactcheck.cli.search_runner import create_budget, list_dropped
from exactcheck.errors import InputError
from exactcheck.language.verdicts import Verdict
from exactcheck.lean.frontend.search import TheoremOptions, TheoremResult, search_theorems
from exactcheck.lean.frontend.source import LeanFile
from exactcheck.report.layout import Line
from exactcheck.report.lean_search import format_theorem_result, serialize_theorem_result
from exactcheck.runtime.output import create_output_directory, write_file
from exactcheck.runtime.processes import close_idle_processes
from exactcheck.runtime.workers import fork_idle_workers

_TOML_OPTIONS = ("no_junk", "no_degenerate", "html")


def _parse_fixed_values(options: Sequence[str]) -> dict[str, str]:
    fixed = {}
    for option in options:
        name, _, term = (part.strip() for part in option.partition("="))
        if not (name and term):
            raise InputError(f"--fix needs NAME=TERM, as in --fix 'x=1/2', got {option!r}")
        fixed[name.removesuffix(":").strip()] = term
    return fixed


def run_lean_searches(arguments: Namespace, inputs: Sequence[str | Path]) -> int:
    if unsupported := [f"--{name.replace('_', '-')}" for name in _TOML_OPTIONS if vars(arguments)[name]]:
        raise InputError(f"{unsupported[0]} does not apply to a Lean file")
    options = TheoremOptions(
        _parse_fixed_values(arguments.fix), tuple(list_dropped(arguments)), arguments.largest
    )
    remaining_count = len(inputs)
    written: set[Path] = set()

    def search_file(name: str | Path) -> int:
        nonlocal remaining_count
        remaining_count -= 1
        with LeanFile(Path(name)) as file:
            for error in file.errors:
                print_error(error)
                if arguments.json:
                    print_json({"file": str(name), "error": error})
            statuses = [BAD_INPUT] * bool(file.errors)
            declarations = file.select_declarations(arguments.theorem)
            if not (declarations or arguments.json):
                print_lines([Line(f"{name}: no theorem depends on sorry; name one with --theorem")])
            is_directory = arguments.out and (
                len(inputs) > 1 or len(declarations) > 1 or Path(arguments.out).is_dir()
            )
            if is_directory:
                create_output_directory(Path(arguments.out))
            elif arguments.out:
                check_output_path(arguments.out, inputs)
            deadline = arguments.deadline.limit_to(arguments.deadline.seconds_left / (remaining_count + 1))
            budget = create_budget(arguments)
            for result in search_theorems(
                file, declarations, budget, options, deadline, ProgressDisplay(f": {name}")
            ):
                lines = format_theorem_result(result)
                if arguments.out and result.output_text:
                    with report_output_errors(arguments):
                        path = (
                            _choose_output_path(Path(arguments.out), result, written)
                            if is_directory
                            else Path(arguments.out)
                        )
                        write_file(check_output_path(str(path), inputs), result.output_text)
                        lines.append(Line(f"Wrote {path}"))
                print_json(serialize_theorem_result(result)) if arguments.json else print_lines(lines)
                if result.was_interrupted:
                    raise KeyboardInterrupt
                statuses.append(
                    UNDECIDED
                    if result.verdict is Verdict.CANDIDATE
                    else get_exit_status(result.verdict, Verdict.HOLDS)
                )
        return combine_statuses(statuses)

    try:
        if arguments.notify and not arguments.scheduler:  # A supervised child has no threads yet.
            fork_idle_workers(arguments.workers)
        return combine_statuses(process_inputs(arguments, inputs, search_file))
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        close_idle_processes()


def _choose_output_path(directory: Path, result: TheoremResult, written: set[Path]) -> Path:
    """Name the file after the disproof, with a number if an earlier result of this run has that name."""
    stem = re.sub(r"\W+", "_", result.disproof.name if result.disproof else result.theorem).strip("_")[:200]
    paths = (
        directory / f"{stem}{f'_{number}' if number > 1 else ''}.lean"
        for number in range(1, len(written) + 2)
    )
    written.add(path := next(path for path in paths if path not in written))
    return path
