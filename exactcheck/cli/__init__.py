"""The `exactcheck` command. Each subcommand is a module here, imported only when it is used.

A module defines `add_arguments(parser)`, `run(arguments)` and `EXAMPLE`. `arguments.deadline` is the
`Deadline` of `--seconds`, at which the command is killed.
"""

import argparse
import gc
import io
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from math import inf
lazy from importlib.metadata import version

from exactcheck.cli.console import print_text, run_reporting_aborts
lazy from exactcheck.cli.execution import execute_command, execute_supervised
lazy from exactcheck.language.context import DEFAULT_MAX_SIZE
lazy from exactcheck.runtime.deadline import Deadline

#: The module and the summary of each command.
COMMANDS = {
    "verify": ("verify", "evaluate cases: does the statement hold on this instance?"),
    "check": ("check", "replay a certificate, with no solver"),
    "solve": ("solve", "compute one quantity of a model, exactly"),
    "search": ("search", "look for a small counterexample"),
    "audit": ("audit", "can the hypotheses be met, which are needed, and how tight is the claim?"),
    "prove": ("prove", "decide a statement for all values of its free real variables"),
    "lean": ("lean", "export a case as a Lean 4 theorem"),
    "list": ("listing", "list the catalogue"),
    "show": ("show", "print a statement"),
    "case": ("case", "print one of the cases that come with exactcheck, or list them"),
}
_EXIT_STATUSES = "exit status: 0 as expected; 1 not as expected, or rejected; 2 bad input; 3 undecided"
#: The packages whose imports `solve` defers. scipy reads every attribute of numpy, which loads the last four.
#: The filter also applies to explicit `lazy` imports, so it must accept this package.
_LAZY_IMPORTERS = ("exactcheck", "scipy", "numpy.f2py", "numpy.testing", "numpy.polynomial", "numpy.ma")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `argv`, also configure the process for it."""
    # Our matrices are small, and on a busy machine threads make their factorisation several times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # The descriptor is closed.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    return run_reporting_aborts(
        lambda: _parse_and_execute(sys.argv[1:] if argv is None else argv, argv is None)
    )


def _parse_and_execute(words: Sequence[str], owns_process: bool) -> int:
    start_time = time.monotonic()
    if owns_process:
        # Commands create few cycles, and frequent collection costs a tenth of the time.
        gc.set_threshold(50_000)
    arguments = build_parser(words[0] if words else None).parse_args(words)
    arguments.deadline = Deadline(start_time + (arguments.seconds or inf))
    if owns_process and arguments.command == "solve":
        # This takes two thirds off the time to import scipy.
        sys.set_lazy_imports_filter(lambda importer, *_: str(importer).startswith(_LAZY_IMPORTERS))
        sys.set_lazy_imports("all")
    if not (owns_process or arguments.seconds):
        return execute_command(arguments)
    if owns_process:
        gc.freeze()  # Otherwise a collection in the forked child would copy every page.
    return execute_supervised(arguments)


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """Add the arguments of the `chosen` command only, so that the other modules are not imported."""
    parser = _Parser(
        prog="exactcheck",
        description="Check statements on finite instances with no floating-point error.",
        epilog=f"example:\n  exactcheck verify cases/gordon_fig4.toml\n\n{_EXIT_STATUSES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, formatter_class=parser.formatter_class
        )
        if name == chosen:
            module = import_module(f"{__name__}.{module_name}")
            module.add_arguments(command)
            _add_shared_arguments(command)
            example = module.EXAMPLE.strip().replace("\n", "\n  ")
            command.epilog = f"example:\n  {example}\n\n{_EXIT_STATUSES}"
            command.set_defaults(run=module.run)
    return parser


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object for each input")
    parser.add_argument("--seconds", type=_parse_seconds, metavar="S", help="a hard limit on the time taken")
    parser.add_argument(
        "--max-size",
        type=parse_positive_integer,
        default=DEFAULT_MAX_SIZE,
        metavar="N",
        help=f"the largest enumeration to attempt (default {DEFAULT_MAX_SIZE:,})",
    )


def _parse_seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds between 0 and a million")


def parse_positive_integer(text: str) -> int:
    digits = text.replace("_", "").replace(",", "")
    if not (digits.isascii() and digits.isdigit() and len(digits) < 19 and int(digits) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer of up to 18 digits")
    return int(digits)


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: object = None) -> None:
        print_text(self.format_help())  # argparse would ignore a failed write.


class _VersionAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print_text(f"exactcheck {version('exactcheck')}\n")
        parser.exit()
