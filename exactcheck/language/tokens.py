"""Split an expression into tokens, in Python's or in mathematical notation."""

import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from exactcheck.errors import InputError

KEYWORDS = frozenset({"and", "or", "not", "if", "else", "for", "in", "inf", "True", "False"})

_SPELLINGS = {
    "^": "**", "=": "==", "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "−": "-", "–": "-",
    "×": "*", "∗": "*", "⋅": "·", "÷": "/", "∞": "inf", "∧": "and", "∨": "or", "¬": "not", "∈": "in",
    "true": "True", "false": "False",
}  # fmt: skip
_HINTS = {
    "&": "write `and`",
    "|": "write `or`, or abs(x) for an absolute value",
    "!": "write `not`, or factorial(n)",
    "√": "write sqrt(x)",
    "∀": "write all(... for x in xs)",
    "∃": "write any(... for x in xs)",
    "∑": "write sum(... for x in xs)",
    **dict.fromkeys("→⇒⟹", "write implies(a, b)"),
    **dict.fromkeys("↔⇔", "write iff(a, b)"),
    **dict.fromkeys("\"'", "close the quotation; a name cannot contain a prime"),
    **dict.fromkeys("“”‘’", "use straight quotes"),
}
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FROM_SUPERSCRIPT = str.maketrans(_SUPERSCRIPTS + "⁻", "0123456789-")
_FRACTIONS = "¼-¾⅐-⅞"
_NAME = rf"[^\W\d{_SUPERSCRIPTS}{_FRACTIONS}][^\W{_SUPERSCRIPTS}{_FRACTIONS}]*"
_DIGITS = "[0-9]+(?:_[0-9]+)*"
_TOKEN = re.compile(
    rf"""(?P<space>\s+|\#[^\n]*)
    |(?P<number>(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+−]?[0-9]+)?|[{_FRACTIONS}])
    |(?P<name>{_NAME})
    |(?P<string>"[^"\n]*"|'[^'\n]*')
    |(?P<superscript>⁻?[{_SUPERSCRIPTS}]+)
    |(?P<symbol>\*\*|//|[<>=!]=|->|[-+*/%@<>()\[\]{{}},:.·^=≤⩽≥⩾≠−–×∗⋅÷∞∧∨¬∈∉])""",
    re.VERBOSE,
)
_EXCERPT_LENGTH = 40


class Token(NamedTuple):
    #: "number", "name", "string", "superscript", "end", or the symbol or keyword itself.
    kind: str
    text: str
    start: int
    end: int


def is_name(text: str) -> bool:
    return re.fullmatch(_NAME, text) is not None and _SPELLINGS.get(text, text) not in KEYWORDS


def tokenize(source: str) -> list[Token]:
    tokens, position = [], 0
    while position < len(source):
        match = _TOKEN.match(source, position)
        if match is None:
            hint = _HINTS.get(source[position], "remove it")
            raise_syntax_error(source, position, f"unexpected character {source[position]!r}; {hint}")
        kind, text = str(match.lastgroup), _SPELLINGS.get(match[0], match[0])
        if kind == "symbol" or text in KEYWORDS:
            kind = text
        elif kind == "superscript":
            text = text.translate(_FROM_SUPERSCRIPT)
        if text == "∉":
            tokens += [Token(word, word, position, match.end()) for word in ("not", "in")]
        elif kind != "space":
            tokens.append(Token(kind, text, position, match.end()))
        position = match.end()
    return [*tokens, Token("end", "", position, position)]


def raise_syntax_error(source: str, position: int, problem: str) -> NoReturn:
    """Raise an error that points at `position`."""
    start = max(0, position - _EXCERPT_LENGTH)
    excerpt = re.sub(r"\s", " ", source[start : position + _EXCERPT_LENGTH])
    raise InputError(f"{problem}\n    {excerpt}\n    {' ' * (position - start)}^")


class TokenStream:
    """The cursor that the parsers of expressions, types and signatures share."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = tokenize(source)
        self.position = 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, kind: str) -> bool:
        is_match = self.peek().kind == kind
        self.position += is_match
        return is_match

    def expect(self, kind: str) -> Token:
        if self.peek().kind != kind:
            self.fail_expecting({"name": "a name", "end": "the end"}.get(kind, f"`{kind}`"))
        return self.advance()

    def parse_separated[Item](self, parse_item: Callable[[], Item], closing: str) -> tuple[Item, ...]:
        """Parse comma-separated items, up to and including `closing`."""
        parts = []
        while not self.accept(closing):
            parts.append(parse_item())
            if not self.accept(",") and self.peek().kind != closing:
                self.fail_expecting(f"`,` or `{closing}`")
        return tuple(parts)

    def parse_fields[Item](self, parse_item: Callable[[], Item], closing: str) -> dict[str, Item]:
        """Parse comma-separated `name: item` pairs, up to and including `closing`."""
        parts: dict[str, Item] = {}

        def parse_field() -> None:
            if self.peek().kind != "name" or self.peek(1).kind != ":":
                self.fail("expected a field, as in `name: ...`; a list goes in square brackets")
            name = self.advance()
            if name.text in parts:
                self.fail(f"{name.text!r} is given twice", name)
            self.advance()
            parts[name.text] = parse_item()

        self.parse_separated(parse_field, closing)
        return parts

    def get_text_from(self, start: Token) -> str:
        return self.source[start.start : self.peek(-1).end]

    def fail_expecting(self, expected: str) -> NoReturn:
        token = self.peek()
        actual = "the end" if token.kind == "end" else f"`{token.text[:_EXCERPT_LENGTH]}`"
        hint = ""
        if token.kind in ("name", "number", "(") and self.position and self.peek(-1).kind in ("number", ")"):
            hint = "; a product needs `*`"
        elif token.kind == "->":
            hint = "; write implies(a, b)"
        self.fail(f"expected {expected} but found {actual}{hint}")

    def fail(self, problem: str, token: Token | None = None) -> NoReturn:
        raise_syntax_error(self.source, (token or self.peek()).start, problem)
