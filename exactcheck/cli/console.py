"""Print reports, errors and progress. Only a terminal loads rich, and no text is read as markup."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
lazy import json
lazy from typing import Any, TextIO

lazy from rich.console import Console
lazy from rich.text import Text

lazy from exactcheck.report.layout import Line, Severity, escape_control_characters, render_lines
lazy from exactcheck.runtime.deadline import Deadline

INTERRUPTED, _BROKEN_PIPE, _WRITE_FAILED = 130, 141, 2
_PROGRESS_DELAY_SECONDS = 0.5
_PROGRESS_INTERVAL_SECONDS = 0.2
_MIN_TEXT_WIDTH = 10
_ERASE_LINE = "\r\x1b[K"


class StdoutError(Exception):
    """Standard output cannot be written. Its cause is the `OSError`."""


def run_reporting_aborts(function: Callable[[], int]) -> int:
    """Call `function`, and convert Ctrl-C or a failure of standard output into an exit status."""
    try:
        return function()
    except KeyboardInterrupt:
        print_error("interrupted")
        return INTERRUPTED
    except StdoutError as error:
        if isinstance(error.__cause__, BrokenPipeError):
            return _BROKEN_PIPE
        print_error(str(error))
        return _WRITE_FAILED


def print_text(text: str) -> None:
    """Write `text` to standard output unchanged, and flush it."""
    _clear_status()
    try:
        _write(sys.stdout, text)
    except OSError as error:
        raise StdoutError(f"cannot write to standard output: {error.strerror}") from error


def print_lines(lines: Iterable[Line]) -> None:
    """Wrap and colour `lines` on a terminal. A pipe gets plain text."""
    is_terminal = _is_terminal(sys.stdout)
    print_text(_render_for_terminal(lines) if is_terminal else "\n".join(render_lines(lines)) + "\n")


def print_json(data: Mapping[str, Any]) -> None:
    print_text(json.dumps(data) + "\n")


def print_error(message: str) -> None:
    _clear_status()
    with suppress(OSError):
        _write(sys.stderr, f"exactcheck: {escape_control_characters(message)}\n")


def show_status(text: str) -> None:
    """Show `text` on a terminal until the next output replaces it."""
    _clear_status()
    if text and _is_terminal(sys.stderr):
        console, line = _create_console(sys.stderr), Text(escape_control_characters(text.replace("\n", " ")))
        line.truncate(console.width - 1, overflow="ellipsis")
        console.print(line, end="")


class ProgressDisplay:
    """A `Progress` callback that updates the status line, after an initial delay."""

    def __init__(self, suffix: str = "") -> None:
        self._suffix, self._next_update = suffix, Deadline.after(_PROGRESS_DELAY_SECONDS)

    def __call__(self, description: str, completed: int, total: int | None) -> None:
        if self._next_update.is_expired:
            self._next_update = Deadline.after(_PROGRESS_INTERVAL_SECONDS)
            show_status(f"{completed:,}{f' of {total:,}' if total else ''} {description}{self._suffix}")


def _clear_status() -> None:
    """Erase the status line, which a child process may have written."""
    if _is_terminal(sys.stderr):
        _write(sys.stderr, _ERASE_LINE)


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        # Discard the buffered text, or the flush at exit would fail again and change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _create_console(stream: TextIO) -> Console:
    # Under NO_COLOR rich would still emit bold and dim text.
    return Console(file=stream, color_system=None if os.environ.get("NO_COLOR") else "standard")


def _render_for_terminal(lines: Iterable[Line]) -> str:
    styles = {
        Severity.SUCCESS: "green",
        Severity.FAILURE: "red",
        Severity.WARNING: "yellow",
        Severity.HEADING: "bold",
        Severity.DETAIL: "dim",
        None: "",
    }
    console = _create_console(sys.stdout)
    with console.capture() as capture:
        for line in lines:
            text = Text(next(render_lines([line])), styles[line.severity])
            # Continuation rows have a hanging indent.
            margin = "  " * (line.indent + 2)
            width = max(console.width - len(margin), _MIN_TEXT_WIDTH)
            for index, row in enumerate(
                text.wrap(console, width) if text.cell_len > console.width else [text]
            ):
                row.rstrip()
                console.print(Text(margin if index else "") + row, soft_wrap=True)
    return capture.get()
