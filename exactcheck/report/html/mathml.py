"""Typeset an expression tree as MathML."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import assert_never
from xml.etree.ElementTree import Element

from exactcheck.language import tree, types
from exactcheck.language.tree import Loop, Node, Pattern
from exactcheck.numbers import INF
from exactcheck.report.html.elements import Content, make_element

_LOOSEST, _IMPLIES, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _POWER, _ATOM = range(10)
_CONNECTIVES = {"implies": ("⟹", _IMPLIES), "iff": ("⟺", _IMPLIES), "or": ("∨", _OR), "and": ("∧", _AND)}
_SYMBOLS = {
    "<=": "≤", ">=": "≥", "==": "=", "!=": "≠", "in": "∈", "not in": "∉",
    "-": "−", "*": "·", "@": "·", "%": "mod", "//": "div", "all": "∀", "any": "∃",
}  # fmt: skip
#: Browsers do not wrap formulas, so a longer conjunction or disjunction gets one line per operand.
_LINE_LENGTH = 70
_GREEK_ALIASES = {"eps": "epsilon", "lam": "lamda", "lambda": "lamda"}


def render_formula(node: Node, name: Content = None) -> Element:
    """Render `node`, or `name = node`."""
    left_side = [] if name is None else [name, _make_operator("=")]
    return make_element("math", left_side, _render_node(node), displaystyle="true")


def render_identifier(name: str) -> Element:
    """Render `gamma` as γ, and `D_ext` with a subscript."""
    base, _, subscript = name.strip("_").partition("_")
    if not subscript or len(_to_greek(base)) > 1:
        return make_element("mi", _to_greek(name.strip("_")) or name)
    return make_element("msub", make_element("mi", _to_greek(base)), make_element("mi", _to_greek(subscript)))


def render_application(name: str, arguments: Iterable[Element]) -> Element:
    return _make_row(make_element("mi", name), _add_brackets(_join_items(arguments), "()"))


def _to_greek(name: str) -> str:
    spelling = _GREEK_ALIASES.get(name.lower(), name)
    try:
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name[:1].isupper() else 'SMALL'} LETTER {spelling}")
    except KeyError:
        return name


def _make_row(*parts: Content) -> Element:
    return make_element("mrow", *parts)


def _make_operator(symbol: str) -> Element:
    return make_element("mo", _SYMBOLS.get(symbol, symbol))


def _make_keyword(text: str) -> Element:
    return make_element("mo", text, lspace="0.4em", rspace="0.4em")


def _make_cases(*rows: Sequence[Element]) -> tuple[Element, int]:
    return _make_row(make_element("mo", "{"), _make_table(rows)), _LOOSEST


def _make_table(rows: Iterable[Sequence[Element]]) -> Element:
    cells = ((make_element("mtd", cell) for cell in row) for row in rows)
    return make_element("mtable", (make_element("mtr", row) for row in cells))


def _add_brackets(content: Content, brackets: str) -> Element:
    return _make_row(make_element("mo", brackets[0]), content, make_element("mo", brackets[1]))


def _join_items(items: Iterable[Element], separator: str = ",") -> Element:
    return _make_row([part for item in items for part in (_make_operator(separator), item)][1:])


def _render_node(node: Node, min_precedence: int = _LOOSEST) -> Element:
    """Render `node`, in parentheses if its precedence is below `min_precedence`."""
    element, precedence = _render_with_precedence(node)
    return element if precedence >= min_precedence else _add_brackets(element, "()")


def _render_with_precedence(node: Node) -> tuple[Element, int]:
    match node:
        case tree.Literal(value):
            is_number = node.type in types.NUMBERS
            return make_element("mn" if is_number else "mtext", "∞" if value is INF else node.text), _ATOM
        case tree.Name(name):
            return render_identifier(name), _ATOM
        case tree.Negation(operand):
            return _make_row(_make_operator("-"), _render_node(operand, _PRODUCT)), _SUM
        case tree.Not(operand):
            return _make_row(_make_operator("¬"), _render_node(operand, _ATOM)), _NOT
        case tree.Power(base, exponent):
            return make_element("msup", _render_node(base, _ATOM), _render_node(exponent)), _POWER
        case tree.Arithmetic():
            return _render_arithmetic(node)
        case tree.Comparison(first, steps):
            relations = [_render_relation(step.operator, step.operand) for step in steps]
            return _make_row(_render_node(first, _SUM), relations), _COMPARISON
        case tree.Connective(operator, operands):
            symbol, level = _CONNECTIVES[operator]
            parts = [_render_node(operand, level + 1) for operand in operands]
            if len(node.text) <= _LINE_LENGTH:
                return _join_items(parts, symbol), level
            return _make_table((_make_operator(symbol if i else ""), x) for i, x in enumerate(parts)), level
        case tree.Quantifier(operator, body, loops):
            binder = (_make_operator(operator), _render_loops(loops), _make_keyword(":"))
            return _make_row(binder, _render_node(body)), _LOOSEST
        case tree.Conditional(condition, then, otherwise):
            first_case = (_render_node(then), _make_row(_make_keyword("if"), _render_node(condition)))
            return _make_cases(first_case, (_render_node(otherwise), _make_keyword("otherwise")))
        case tree.Existential(proved, refuted):
            first_case = (_make_keyword("proved by"), _render_node(proved))
            return _make_cases(first_case, (_make_keyword("refuted by"), _render_node(refuted)))
        case tree.Comprehension(body, loops):
            return _add_brackets([_render_node(body), _make_keyword(":"), _render_loops(loops)], "[]"), _ATOM
        case tree.BuiltinCall():
            return _render_call(node)
        case tree.UserCall(definition, arguments):
            return render_application(definition.name, map(_render_node, arguments)), _ATOM
        case tree.UnresolvedCall(name, arguments):
            return render_application(name, map(_render_node, arguments)), _ATOM
        case tree.Index(base, index):
            return _make_row(_render_node(base, _ATOM), _add_brackets(_render_node(index), "[]")), _ATOM
        case tree.Slice(base, start, stop, stride):
            limits = (start, stop, stride) if stride else (start, stop)
            ends = [_make_row(_render_node(x) if x else None) for x in limits]
            return _make_row(_render_node(base, _ATOM), _add_brackets(_join_items(ends, ":"), "[]")), _ATOM
        case tree.Field(base, name):
            suffix = make_element("mtext", "."), make_element("mi", name)
            return _make_row(_render_node(base, _ATOM), suffix), _ATOM
        case tree.SequenceLiteral(items, is_tuple):
            return _add_brackets(_join_items(map(_render_node, items)), "()" if is_tuple else "[]"), _ATOM
        case tree.Record(names, items):
            pairs = zip(names, items, strict=True)
            fields = (_make_row(render_identifier(k), _make_operator(":"), _render_node(x)) for k, x in pairs)
            return _add_brackets(_join_items(fields), "{}"), _ATOM
        case _:
            assert_never(node)


def _render_relation(operator: str, right: Node) -> tuple[Element, Element]:
    """Render an operator with its right operand. After ∈ a list takes braces, as `[a, b]` is an interval."""
    if operator in ("in", "not in") and isinstance(right, tree.SequenceLiteral):
        return _make_operator(operator), _add_brackets(_join_items(map(_render_node, right.items)), "{}")
    return _make_operator(operator), _render_node(right, _SUM)


def _render_arithmetic(node: tree.Arithmetic) -> tuple[Element, int]:
    level = _SUM if node.steps[0].operator in "+-" else _PRODUCT
    parts = [_render_node(node.first, _LOOSEST if node.steps[0].operator == "/" else level)]
    for operator, operand, _ in node.steps:
        if operator == "/":
            parts = [make_element("mfrac", _make_row(parts), _render_node(operand))]
        else:
            parts += [_make_operator(operator), _render_node(operand, level + 1)]
    return _make_row(parts), _POWER if node.steps[-1].operator == "/" else level


def _render_call(node: tree.BuiltinCall) -> tuple[Element, int]:
    function, arguments = node.function, node.arguments
    if function.brackets and len(arguments) == len(function.signature.parameters):
        operand, *subscript = map(_render_node, arguments)
        bracketed = _add_brackets(operand, function.brackets)
        return make_element("msub", bracketed, subscript) if subscript else bracketed, _ATOM
    match arguments:
        case [radicand] if function.symbol == "√":
            return make_element("msqrt", _render_node(radicand)), _ATOM
        case [tree.Comprehension(body, loops)] if function.symbol:
            symbol = make_element("mo", function.symbol, movablelimits="false")
            operator = make_element("munder", symbol, _render_loops(loops))
            # A following factor would read as part of the body, so this has the precedence of a sum.
            return _make_row(operator, _render_node(body, _PRODUCT)), _SUM
        case [tree.SequenceLiteral(items)] if function.signature.is_variadic:
            arguments = items
    return render_application(function.name, map(_render_node, arguments)), _ATOM


def _render_loops(loops: Sequence[Loop]) -> Element:
    parts = []
    for pattern, items, filters in loops:
        parts.append(_make_row(_render_pattern(pattern), _render_relation("in", items)))
        parts += [_render_node(condition, _OR) for condition in filters]
    return _join_items(parts)


def _render_pattern(pattern: Pattern) -> Element:
    if isinstance(pattern, str):
        return render_identifier(pattern)
    return _add_brackets(_join_items(map(_render_pattern, pattern)), "()")
