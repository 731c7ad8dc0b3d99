"""Run a command: exit statuses, output checks, and the reporting of errors, timeouts and crashes."""

import re
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import combinations
from pathlib import Path

from exactcheck.cli.console import (
    ProgressDisplay,
    StdoutError,
    print_error,
    print_json,
    print_lines,
    run_reporting_aborts,
    show_status,
)
from exactcheck.errors import EvaluationError, InputError, UndefinedError
from exactcheck.language.verdicts import Agreement, Verdict
from exactcheck.report.layout import Line, Severity
from exactcheck.runtime.memory import guard_memory
from exactcheck.runtime.output import OutputError, check_writable, is_same_file, is_stream
from exactcheck.runtime.supervisor import IS_EXPENDABLE, Notify, run_supervised
lazy from exactcheck.formats.cases import Case, load_case
lazy from exactcheck.language.context import Context
lazy from exactcheck.runtime.processes import describe_exit
lazy from exactcheck.solvers import find_witness

EXPECTED, UNEXPECTED, BAD_INPUT, UNDECIDED = range(4)
STATUS_OF_AGREEMENT = {Agreement.YES: EXPECTED, Agreement.NO: UNEXPECTED, Agreement.UNDECIDED: UNDECIDED}
#: A command exits with the last of these statuses that any of its inputs has.
_STATUS_ORDER = (EXPECTED, UNDECIDED, UNEXPECTED, BAD_INPUT)
#: These files name no others, and may be large.
_LEAF_SUFFIXES = (".lean", ".drn", ".gz", ".prism", ".pm", ".nm", ".jani")
_OUTPUT_OPTIONS = ("out", "certificate", "html")
#: The text that follows each quotation mark, so that an unbalanced one hides no string.
_QUOTED_TEXT = r"""(?=(?<=")([^"\n]+)|(?<=')([^'\n]+))"""


def get_exit_status(verdict: str, expected: str) -> int:
    if Verdict(verdict).expectation == expected:
        return EXPECTED
    return UNDECIDED if verdict == Verdict.UNDECIDED else UNEXPECTED


def combine_statuses(statuses: Iterable[int]) -> int:
    return max(statuses, key=_STATUS_ORDER.index, default=EXPECTED)


def create_context(arguments: Namespace) -> Context:
    return Context(find_witness, arguments.max_size, ProgressDisplay())


def list_input_files(inputs: Iterable[str | Path]) -> Iterator[Path]:
    """Yield each of `inputs` that is a file, and every file that it extends or names."""
    for path in filter(Path.is_file, map(Path, inputs)):  # A pipe can be read only once.
        yield path
        if path.suffix.lower() not in _LEAF_SUFFIXES:
            try:
                yield from load_case(path).input_files
            except InputError, EvaluationError:  # It is reported when the input is processed.
                yield from _find_quoted_files(path)


def _find_quoted_files(root: Path) -> list[Path]:
    """Return the files that any string in `root` names, transitively. `root` need not be valid TOML."""
    files = [root]
    for path in files:
        if path.suffix.lower() not in _LEAF_SUFFIXES:
            with suppress(OSError):
                names = map("".join, re.findall(_QUOTED_TEXT, path.read_text("utf-8", "replace")))
                named = {(path.parent / name).resolve() for name in names if (path.parent / name).is_file()}
                files += named.difference(files)
    return files


def check_output_path(name: str, inputs: Iterable[str | Path]) -> Path:
    """Return the path of an output file. Refuse, before any work, one that is an input or is not writable."""
    path = Path(name)
    if name.endswith("/"):  # `Path` drops the slash.
        raise OutputError(f"cannot write {name}: it names a directory; name a file")
    _reject_input_as_output(name, list_input_files(inputs))
    check_writable(path)
    return path


def load_input(arguments: Namespace, name: str | Path) -> Case:
    """Load a case, and protect the files that it reads. For a pipe, `check_output_path` cannot list them."""
    case = load_case(name)
    for output in _get_outputs(arguments).values():
        _reject_input_as_output(output, case.input_files)
    return case


def _reject_input_as_output(name: str, input_files: Iterable[Path]) -> None:
    if Path(name).is_file() and any(is_same_file(Path(name), file) for file in input_files):
        raise OutputError(f"{name} is an input of this command; write to another file")


def _get_outputs(arguments: Namespace) -> dict[str, str]:
    return {option: name for option in _OUTPUT_OPTIONS if (name := vars(arguments).get(option)) is not None}


def _check_output_names(arguments: Namespace) -> None:
    outputs = _get_outputs(arguments)
    for option, name in outputs.items():
        if not name:
            raise OutputError(f"--{option} is empty; name a file, or omit the option")
    for (first_option, first), (second_option, second) in combinations(outputs.items(), 2):
        if is_same_file(Path(first), Path(second)) and not is_stream(Path(first)):
            raise OutputError(f"--{first_option} and --{second_option} both name {first}; use two files")


@contextmanager
def report_output_errors(arguments: Namespace) -> Iterator[None]:
    """Report a failed write and continue, so that the result is still printed. The exit status will be 2."""
    try:
        yield
    except OutputError as error:
        print_error(str(error))
        arguments.has_output_error = True


def process_inputs[T](arguments: Namespace, inputs: Sequence[T], process: Callable[[T], int]) -> list[int]:
    """Return the exit status of `process` for each input. An error in one does not affect the others."""
    notify = arguments.notify or (lambda _: None)
    notify(list(map(str, inputs)))
    statuses = []
    for count, item in enumerate(inputs, 1):
        IS_EXPENDABLE.set(arguments.notify is not None and count == len(inputs))
        statuses.append(_run_reporting_errors(arguments, str(item), partial(process, item)))
        notify(statuses[-1])
    return statuses


def _run_reporting_errors(arguments: Namespace, name: str | None, function: Callable[[], int]) -> int:
    try:
        with guard_memory():
            return function()
    except InputError as error:
        print_error(str(error))
        if arguments.json:
            print_json({"file": name, "error": str(error)})
        return BAD_INPUT
    except EvaluationError as error:
        verdict = Verdict.UNDEFINED if isinstance(error, UndefinedError) else Verdict.UNDECIDED
        return _report_no_result(arguments, name, error.format_with_subterm(), verdict)
    except MemoryError:
        return _report_no_result(arguments, name, "there is not enough memory")
    except StdoutError:
        raise
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        return _report_no_result(arguments, name, f"internal error, {error!r}; `python -X dev` shows where")


def _report_no_result(
    arguments: Namespace, name: str | None, reason: str, verdict: Verdict = Verdict.UNDECIDED
) -> int:
    if arguments.json:
        print_json({"file": name, "verdict": verdict, "reason": reason})
    else:
        print_lines([Line(f"{name + ': ' if name else ''}{verdict}: {reason}", severity=Severity.WARNING)])
    return get_exit_status(verdict, Verdict.HOLDS)


def execute_command(arguments: Namespace, notify: Notify | None = None) -> int:
    """Run the command in this process. `notify` tells a supervisor the inputs, then each status."""
    arguments.notify, arguments.has_output_error = notify, False

    def run_command() -> int:
        _check_output_names(arguments)
        status: int = arguments.run(arguments)
        return BAD_INPUT if arguments.has_output_error else status

    return run_reporting_aborts(partial(_run_reporting_errors, arguments, None, run_command))


def execute_supervised(arguments: Namespace) -> int:
    """Run the command in a child process. If that crashes or times out, report the unfinished inputs."""
    exit_code, signal_number, messages = run_supervised(
        partial(execute_command, arguments), arguments.deadline
    )
    if exit_code is not None and exit_code >= 0:
        return exit_code
    show_status("")
    if signal_number == signal.SIGINT:
        raise KeyboardInterrupt
    if signal_number:
        return 128 + signal_number
    names, *statuses = messages or [[]]
    for index, name in enumerate(names[len(statuses) :] or [None]):
        if exit_code is None:
            reason = f"the limit of {arguments.seconds:g} s has passed"
        else:
            reason = f"the process {describe_exit(exit_code)}{', at an earlier input' if index else ''}"
        statuses.append(_report_no_result(arguments, name, reason))
    return combine_statuses(statuses)
