"""The header, namespace and line wrapping that both export styles share."""

import re
import textwrap
from collections.abc import Mapping
from pathlib import PurePath
from typing import NamedTuple

from exactcheck.formats.cases import Case
from exactcheck.lean.export.names import escape_comment, make_identifier
from exactcheck.verifier.verification import Verification

_WIDTH = 110


class LeanFile(NamedTuple):
    text: str
    #: The full names of its theorems. A file of data has none.
    theorems: tuple[str, ...] = ()
    #: The pins that its theorems do not state, each with the reason.
    omitted_pins: Mapping[str, str] = frozendict()


def describe_omitted_pin(name: str, reason: str) -> str:
    return f"The theorem omits the pin {name}: {reason}."


def get_namespace(case: Case) -> str:
    """Derive the namespace from the name of `case`, so that one project can hold several exports."""
    name = PurePath(case.name).name.removesuffix(".toml")
    return f"Exactcheck.Case_{make_identifier(name[:100])}"


def format_header(verification: Verification, *guide: str) -> str:
    """Format the opening comment: the statement, the verdict, its qualifications, and `guide`."""
    case, statement = verification.case, verification.case.statement
    metadata = statement.source.metadata
    lines = [
        case.title or metadata.get("title"),
        f"Exported by exactcheck from {PurePath(case.name).name}. Verdict: {verification.verdict}.",
        statement.id and f"Statement: {statement.id}.",
        "citation" in metadata and f"Source: {metadata['citation']}",
        case.drop and f"Dropped hypotheses: {', '.join(case.drop)}.",
        statement.constants
        and f"It applies only to the given values of the constants {', '.join(statement.constants)}.",
        "caveat" in metadata and f"Caveat: {metadata['caveat']}",
        *guide,
    ]
    paragraphs = [
        part for line in lines if isinstance(line, str) for part in _wrap_line(escape_comment(line), "")
    ]
    return "\n".join(["/-", *paragraphs, "-/"])


def wrap_declaration(declaration: str) -> str:
    """Wrap long lines at spaces, with an indentation that preserves Lean's parse."""
    lines = []
    for line in declaration.splitlines():
        is_comment = line.startswith("/-")
        head, sign, body = line.partition(" := ")
        indent = "" if is_comment else "  " + re.split(r"\S", line)[0]
        if len(line) > _WIDTH and line.startswith(("def ", "theorem ")) and sign:
            lines += _wrap_line(f"{head} :=", "    ")
            line, indent = f"  {body}", " " * (8 if body.startswith("by ") else 4)
        lines += _wrap_line(line, indent)
    return "\n".join(lines)


def _wrap_line(line: str, indent: str) -> list[str]:
    return textwrap.wrap(
        line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
