"""The lines of a report, independent of where they are displayed."""

from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from typing import NamedTuple


class Severity(StrEnum):
    """The style of a line. The values are the CSS classes of the HTML report."""

    SUCCESS = auto()
    FAILURE = auto()
    WARNING = auto()
    HEADING = auto()
    DETAIL = auto()


_STATUS_SEVERITIES = {
    **dict.fromkeys(("holds", "proved", "not_refuted", "matches", "needed"), Severity.SUCCESS),
    **dict.fromkeys(("refuted", "fails", "differs", "rejected"), Severity.FAILURE),
}


class Line(NamedTuple):
    text: str
    #: In levels of two spaces.
    indent: int = 0
    severity: Severity | None = None


def get_severity(status: str) -> Severity:
    return _STATUS_SEVERITIES.get(status, Severity.WARNING)


def make_section(heading: str, lines: Iterable[Line]) -> list[Line]:
    """Return `lines` under a heading, or nothing if there are none."""
    body = list(lines)
    return [Line(""), Line(heading, severity=Severity.HEADING), *body] if body else []


def escape_control_characters(text: str) -> str:
    """Escape the characters through which an input file could send commands to a terminal."""
    return "".join(
        c if c.isprintable() or c == "\n" else " " if c.isspace() else ascii(c)[1:-1] for c in text
    )


def render_lines(lines: Iterable[Line]) -> Iterator[str]:
    """Yield each line as indented plain text."""
    return ("  " * line.indent + escape_control_characters(line.text.replace("\n", " ")) for line in lines)
