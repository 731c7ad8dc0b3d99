"""The report of `solve` on a model with free variables."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from exactcheck.prover.closed_forms import Formula, Piece
from exactcheck.prover.formatting import format_term_latex
from exactcheck.report.layout import Line, Severity
from exactcheck.report.scope import iter_fragments
from exactcheck.verifier.proofs.term_parser import parse_term

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "\n": " ", "\r": " "}
)


def format_closed_form(pieces: Sequence[Piece], *, latex: bool = False) -> Iterator[Line]:
    if not pieces:
        yield Line("no value of the free variables meets the hypotheses", severity=Severity.WARNING)
    format_value = format_latex if latex else lambda value: "".join(iter_fragments(value))
    for piece in pieces:
        for index, condition in enumerate(piece.conditions, 1):
            text = f"{'for' if index == 1 else 'or'} {condition}{':' * (index == len(piece.conditions))}"
            yield Line(text, severity=Severity.HEADING)
        indent = int(bool(piece.conditions))
        if piece.undefined:
            yield Line(f"undefined: {piece.undefined}", indent, Severity.WARNING)
        elif isinstance(piece.value, list) and piece.value:
            yield from (Line(f"{index}: {format_value(x)}", indent) for index, x in enumerate(piece.value))
        else:
            yield Line(format_value(piece.value), indent)


def serialize_closed_form(pieces: Sequence[Piece]) -> list[dict[str, Any]]:
    def serialize_value(piece: Piece) -> dict[str, Any]:
        if piece.undefined:
            return {"undefined": piece.undefined}
        return {"value": _map_entries(str, piece.value), "latex": serialize_latex(piece.value)}

    return [{"where": " or ".join(piece.conditions) or "True", **serialize_value(piece)} for piece in pieces]


def serialize_latex(value: Any) -> Any:
    return _map_entries(format_latex, value)


def _map_entries(function: Callable[[Any], str], value: Any) -> Any:
    if isinstance(value, list):
        return [_map_entries(function, part) for part in value]
    if isinstance(value, dict):
        return {name: _map_entries(function, part) for name, part in value.items()}
    return value if isinstance(value, bool) else function(value)


def format_latex(value: Any) -> str:
    """Format a piece's value for math mode. Strings and field names are escaped as text."""
    match value:
        case list():
            return f"[{', '.join(map(format_latex, value))}]"
        case dict():
            fields = ", ".join(f"{format_latex(name)}: {format_latex(x)}" for name, x in value.items())
            return rf"\{{{fields}\}}"
        case Formula(term=str(term)):
            return format_term_latex(parse_term(term))
        case Formula(text="inf" | "-inf"):
            return value.text.replace("inf", r"\infty")
    return rf"\text{{{str(value).translate(_LATEX_ESCAPES)}}}"
