"""Evaluate Boolean formulas over the labels of an explicit model, such as `"done" & !("lost" | "late")`.

The grammar of PRISM covers these too, but loading it would double the time to solve a small model.
"""

import re
from collections.abc import Callable
from typing import NoReturn

from exactcheck.errors import InputError
from exactcheck.formats.labelled import LabelledModel
from exactcheck.models.rows import abbreviate_value

MAX_DEPTH = 100
_TOKEN = re.compile(r'"[^"]*"|<=>|=>|\w+|\S')
#: In order of increasing precedence. A set of states is a bit set, which is negative for a complement.
_CONNECTIVES: tuple[tuple[str, Callable[[int, int], int]], ...] = (
    ("=>", lambda a, b: ~a | b),
    ("<=>", lambda a, b: ~(a ^ b)),
    ("|", lambda a, b: a | b),
    ("&", lambda a, b: a & b),
)
_SYNTAX = "a state formula consists of labels in double quotes, true, false, !, &, |, => and <=>"


def find_satisfying_states(model: LabelledModel, formula: str) -> tuple[int, ...]:
    tokens = ["", *reversed(_TOKEN.findall(formula))]
    if len(tokens) == 2 and len(tokens[1]) > 1 and tokens[1][0] == '"':
        return model.get_states(tokens[1][1:-1])
    size = model.transitions.size

    def reject_token(token: str) -> NoReturn:
        name = repr(abbreviate_value(token)) if token else "end"
        raise InputError(f"unexpected {name} in {abbreviate_value(formula)}; {_SYNTAX}")

    def parse_chain(level: int, depth: int) -> int:
        if level == len(_CONNECTIVES):
            return parse_atom(depth)
        symbol, combine = _CONNECTIVES[level]
        value = parse_chain(level + 1, depth)
        while tokens[-1] == symbol:
            tokens.pop()
            # As in PRISM, => associates to the right.
            right = parse_chain(level, depth + 1) if symbol == "=>" else parse_chain(level + 1, depth)
            value = combine(value, right)
        return value

    def parse_atom(depth: int) -> int:
        if depth > MAX_DEPTH:
            raise InputError(f"the state formula is nested more than {MAX_DEPTH} deep")
        token = tokens.pop()
        if token == "!":
            return ~parse_atom(depth + 1)
        if token == "(":
            value = parse_chain(0, depth + 1)
            return value if (closing := tokens.pop()) == ")" else reject_token(closing)
        if token in ("true", "false"):
            return -(token == "true")
        if len(token) < 2 or token[0] != '"':
            reject_token(token)
        digits = bytearray(b"0" * size)
        for state in model.get_states(token[1:-1]):
            digits[state] = ord("1")
        return int(digits[::-1], 2)

    bits = parse_chain(0, 0) & ((1 << size) - 1)
    if tokens[-1]:
        reject_token(tokens[-1])
    return tuple([state for state, digit in enumerate(reversed(f"{bits:b}")) if digit == "1"])
