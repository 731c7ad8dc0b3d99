"""Format an expression graph in the statement language."""

from enum import IntEnum
from typing import Final, NamedTuple

from flint import fmpq, fmpz

from exactcheck.numbers import graph
from exactcheck.numbers.graph import Node, Power, Radical, walk_postorder

#: Shared operands are written out each time, so a formula can be exponentially longer than its graph.
MAX_FORMULA_LENGTH: Final = 1_000_000


class _Precedence(IntEnum):
    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


class _Formula(NamedTuple):
    text: str
    precedence: _Precedence

    def as_operand(self, precedence: _Precedence) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


def format_graph(root: Node, limit: int = MAX_FORMULA_LENGTH) -> str | None:
    """Return an expression with the value of `root`, or None if it has more than `limit` characters."""
    formulas: dict[Node, _Formula] = {}
    # Every subformula stays in memory until the end, so their total length is bounded too.
    remaining_length = 50 * limit
    for node in walk_postorder(root):
        operands = [formulas[operand] for operand in node.operands]
        if sum(len(operand.text) for operand in operands) > limit:
            return None
        if type(node) is Power and type(radical := node.operands[0]) is Radical and radical.data > 2:
            formulas[node] = _format_power(formulas[radical.operands[0]], fmpq(node.data, radical.data))
        else:
            formulas[node] = _format_node(node, operands)
        remaining_length -= len(formulas[node].text)
        if remaining_length < 0:
            return None
    return formulas[root].text if len(formulas[root].text) <= limit else None


def _format_node(node: Node, operands: list[_Formula]) -> _Formula:
    match node:
        case graph.Constant():
            return _format_rational(node.data)
        case graph.Sum():
            return _format_sum(node.data[0], list(zip(node.data[1:], operands, strict=True)))
        case graph.Product():
            left, right = (operand.as_operand(_Precedence.PRODUCT) for operand in operands)
            text = left + right[1:] if right.startswith("1/") else f"{left}*{right}"
            return _Formula(text, _Precedence.PRODUCT)
        case graph.Power():
            if node.data == -1:
                return _Formula(f"1/{operands[0].as_operand(_Precedence.POWER)}", _Precedence.PRODUCT)
            return _format_power(operands[0], fmpq(node.data))
        case graph.Radical() if node.data > 2:
            return _format_power(operands[0], fmpq(1, node.data))
        case graph.SpectralRoot():
            return _format_call("root", f"[{', '.join(x.text for x in operands)}, 1]", str(node.data))
        case graph.Enclosed():
            return _Formula(f"<{node.data[1]}>", _Precedence.ATOM)
        case graph.Root():
            coefficients, index = node.data
            return _format_call("root", f"[{', '.join(str(fmpz(c)) for c in coefficients)}]", str(index))
    name = {Radical: "sqrt", graph.Exp: "exp", graph.Log: "log", graph.Maximum: "max"}[type(node)]
    return _format_call(name, *(operand.text for operand in operands))


def _format_call(name: str, *arguments: str) -> _Formula:
    return _Formula(f"{name}({', '.join(arguments)})", _Precedence.ATOM)


def _format_rational(x: fmpq) -> _Formula:
    return _Formula(str(x), _Precedence.ATOM if x.q == 1 and x >= 0 else _Precedence.SUM)


def _format_power(base: _Formula, exponent: fmpq) -> _Formula:
    parts = (base.as_operand(_Precedence.ATOM), _format_rational(exponent).as_operand(_Precedence.ATOM))
    return _Formula("**".join(parts), _Precedence.POWER)


def _format_sum(constant: fmpq, terms: list[tuple[fmpq, _Formula]]) -> _Formula:
    parts = [(constant < 0, str(abs(constant)))] if constant else []
    for coefficient, operand in terms:
        text = operand.as_operand(_Precedence.PRODUCT)
        if abs(coefficient.p) != 1:
            text = f"{abs(coefficient.p)}{text[1:] if text.startswith('1/') else '*' + text}"
        parts.append((coefficient < 0, text if coefficient.q == 1 else f"{text}/{coefficient.q}"))
    if parts[0][0]:
        parts.sort(key=lambda part: part[0])
    negative, first = parts[0]
    rest = "".join(f" {'-' if minus else '+'} {text}" for minus, text in parts[1:])
    precedence = _Precedence.SUM if rest or negative else _Precedence.PRODUCT
    return _Formula("-" * negative + first + rest, precedence)
