"""Parse the text of a term.

Proofs have this small grammar of their own because their terms are formal: parsing one evaluates nothing.
"""

import re
from functools import lru_cache

from flint import fmpz

from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm, add_terms, make_atom, make_constant

_TOKEN = re.compile(r"[0-9]+|[^\W\d][\w.\[\]]*|\S")


@lru_cache(maxsize=4096)
def parse_term(text: str) -> SymbolicTerm:
    """Raises `ValueError` if `text` is not a term, and `ZeroDivisionError` if it divides by 0."""
    tokens = ["", *reversed(_TOKEN.findall(text))]
    term = _parse_sum(tokens)
    _expect_token(tokens, "")
    return term


def _expect_token(tokens: list[str], expected: str) -> None:
    if (token := tokens.pop()) != expected:
        raise ValueError(f"unexpected {token!r} in a term" if token else "a term ends too early")


def _parse_sum(tokens: list[str]) -> SymbolicTerm:
    parts = [] if tokens[-1] == "-" else [_parse_product(tokens)]
    while tokens[-1] in ("+", "-"):
        parts.append(_parse_product(tokens) if tokens.pop() == "+" else -_parse_product(tokens))
    return add_terms(parts)


def _parse_product(tokens: list[str]) -> SymbolicTerm:
    result = _parse_power(tokens)
    while tokens[-1] in ("*", "/"):
        result = result * _parse_power(tokens) if tokens.pop() == "*" else result / _parse_power(tokens)
    return result


def _parse_power(tokens: list[str]) -> SymbolicTerm:
    base = _parse_primary(tokens)
    if tokens[-1] != "^":
        return base
    tokens.pop()
    return base ** int(tokens.pop())


def _parse_primary(tokens: list[str]) -> SymbolicTerm:
    if tokens[-1] == "(":
        tokens.pop()
        inner = _parse_sum(tokens)
        _expect_token(tokens, ")")
        return inner
    token = tokens.pop()
    if token.isascii() and token.isdigit():
        return make_constant(int(fmpz(token)))
    if not token[:1].isidentifier():
        raise ValueError(f"unexpected {token!r} in a term" if token else "a term ends too early")
    if tokens[-1] != "(":
        return Generator(token).term
    argument = _parse_primary(tokens)
    if token == "sqrt" and argument.is_polynomial:
        return make_atom("sqrt", argument)
    if token in ("exp", "log"):
        return make_atom("exp" if token == "exp" else "log", argument)
    raise ValueError(f"{token}({argument}) is not exp, log or the square root of a polynomial")
