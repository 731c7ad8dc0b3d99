"""Decide whether `x in [a, b]` tests an interval or a list, and lower an interval to `a <= x <= b`.

Mathematics and Python read this text differently. Where either reading is plausible it is an error, whose
message gives an unambiguous spelling of each.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntFlag
from typing import NoReturn

from exactcheck.language import tree, types
from exactcheck.language.source import Dialect
from exactcheck.language.tree import HALF_OPEN_BRACKETS, Node, Step, get_literal_number, quote_node
from exactcheck.language.type_rules import TypeCheckError, are_comparable, raise_type_error
from exactcheck.numbers import Infinity


def lower_interval_test(
    test: tree.Comparison, element: Node, operator: str, pair: tree.SequenceLiteral, dialect: Dialect
) -> Node | None:
    """The comparisons for which `element in pair` stands, or None if it tests membership of a list.

    `test` is the comparison as parsed. `element` and the items of `pair` are type-checked.
    """
    low, high = pair.items
    depth, entry_type = types.get_array_shape(element.type)
    if pair.brackets not in HALF_OPEN_BRACKETS:
        is_numeric = all(types.get_array_shape(x.type)[1] in types.NUMBERS for x in (element, low, high))
        if dialect.is_format_1 or not is_numeric or types.TupleOf in (type(low.type), type(high.type)):
            return None
        ends = [x for x in map(get_literal_number, pair.items) if x is not None]
        if element.type is types.NOTHING:
            pass  # It has no value, as in a function that nothing calls.
        elif low.type not in types.NUMBERS or high.type not in types.NUMBERS:
            _reject_ambiguity(test, element, operator, pair, "its ends are lists")
        elif entry_type in types.INTEGERS and not any(isinstance(end, Infinity) for end in ends):
            _reject_ambiguity(test, element, operator, pair, f"{quote_node(element)} has type {element.type}")
        elif len(ends) == 2 and ends[0] > ends[1]:
            _reject_ambiguity(test, element, operator, pair, "the interval is empty")
    if len(test.steps) > 1:
        raise_type_error(test, f"the interval {pair.text} cannot be chained; join the tests with `and`")
    if operator == "not in" and depth:
        raise_type_error(
            test, "`not in` is ambiguous for a list; write all(...) or any(...) over its entries"
        )
    steps = tuple(map(Step, _get_orders(pair), (element, high), strict=True))
    for left, (order, right, _) in zip((low, element), steps, strict=True):
        if not are_comparable(order, left.type, right.type):
            raise_type_error(test, f"cannot compare {left.type} with {right.type} by `{order}`")
    if operator == "in":
        return tree.Comparison(low, steps, text=test.text, type=types.BOOL)
    inside = tree.Comparison(low, steps, text=_format_inequalities(element, pair), type=types.BOOL)
    return tree.Not(inside, text=test.text, type=types.BOOL)


class _Taint(IntFlag):
    NONE = 0
    #: The value may be a bracket pair, or be computed from one entry by entry.
    PAIR = 1
    #: A part of the value, at any depth, may be.
    NESTED_PAIR = 2


@dataclass
class PairFlowAnalysis:
    """Refuse `x in xs` for a real `x` if a bracket pair can flow into `xs`, as it may denote an interval.

    The analysis is context-insensitive: a parameter is tainted if the argument of any call is.
    """

    lets: Mapping[str, Node]
    dialect: Dialect
    #: Of whole expressions, and of parameters by the body of their function. Taints only grow.
    _taints: dict[Node | tuple[Node, str], _Taint] = field(default_factory=dict)

    def check_entries(self, locations: Mapping[Node, str], definitions: Iterable[tree.Definition]) -> None:
        """`locations` holds every type-checked expression, including the bodies of lets and functions."""
        parameters = {definition.body: definition.parameters for definition in definitions}
        previous_taints = None
        while previous_taints != self._taints:
            previous_taints = dict(self._taints)
            for root, location in locations.items():
                scope = {name: self._get_taint((root, name)) for name in parameters.get(root, ())}
                try:
                    self._taints[root] = self._visit_node(root, scope)
                except TypeCheckError as error:
                    error.location = location
                    raise

    def _get_taint(self, key: Node | tuple[Node, str]) -> _Taint:
        return self._taints.get(key, _Taint.NONE)

    def _visit_node(self, node: Node, scope: Mapping[str, _Taint]) -> _Taint:
        taint = self._propagate_taint(node, scope)
        return taint if types.get_component_types(node.type) else _Taint.NONE

    def _propagate_taint(self, node: Node, scope: Mapping[str, _Taint]) -> _Taint:
        match node:
            case tree.Name(name, kind):
                return self._get_taint(self.lets[name]) if kind == "let" else scope.get(name, _Taint.NONE)
            case tree.UserCall(definition, arguments):
                for name, argument in zip(definition.parameters, arguments, strict=True):
                    key = (definition.body, name)
                    self._taints[key] = self._visit_node(argument, scope) | self._get_taint(key)
                return self._get_taint(definition.body)
            case tree.Comparison(first, steps):
                self._visit_node(first, scope)
                for element, (operator, right, _) in zip(
                    (first, *(x.operand for x in steps)), steps, strict=False
                ):
                    is_pair = _Taint.PAIR in self._visit_node(right, scope)
                    if is_pair and is_indirect_membership(element, operator, right):
                        _reject_indirect_interval(element, operator, right, self.dialect)
                return _Taint.NONE
            case tree.Comprehension(body=body, loops=loops) | tree.Quantifier(body=body, loops=loops):
                for pattern, items, filters in loops:
                    item_taint = _unwrap_taint(self._visit_node(items, scope))
                    scope = {**scope, **dict.fromkeys(tree.list_pattern_names(pattern), item_taint)}
                    for condition in filters:
                        self._visit_node(condition, scope)
                return _Taint.NESTED_PAIR if self._visit_node(body, scope) else _Taint.NONE
        taint = _Taint.NONE
        for child in tree.iterate_children(node):
            taint |= self._visit_node(child, scope)
        match node:
            case tree.SequenceLiteral() | tree.Record() if taint:
                return _Taint.NESTED_PAIR
            case tree.SequenceLiteral() if node.brackets and types.get_item_type(node.type) in types.NUMBERS:
                return _Taint.PAIR
            case tree.Index() | tree.Field():
                return _unwrap_taint(taint)
            case tree.Arithmetic(_, steps) if any(step.operator == "@" for step in steps):
                return _Taint.NONE
            case tree.BuiltinCall(function) if function.name not in ("sorted", "reversed", "abs"):
                return taint & _Taint.NESTED_PAIR
        return taint


def _unwrap_taint(taint: _Taint) -> _Taint:
    """The taint of a part of a value that has `taint`."""
    return _Taint.PAIR | _Taint.NESTED_PAIR if _Taint.NESTED_PAIR in taint else _Taint.NONE


def is_indirect_membership(element: Node, operator: str, collection: Node) -> bool:
    """Whether a real `element` is looked up in a list that is not written in place."""
    is_lookup = operator in ("in", "not in") and element.type is types.REAL
    return is_lookup and not isinstance(collection, tree.SequenceLiteral)


def _reject_indirect_interval(element: Node, operator: str, collection: Node, dialect: Dialect) -> None:
    x, xs, negation = _format_operand(element), collection.text, "not " * (operator != "in")
    xs = xs if isinstance(collection, tree.Name | tree.UserCall | tree.Index | tree.Field) else f"({xs})"
    if dialect.keeps_format_1_meaning(f"`{x} {operator} {xs}` tests the entries of a list, not an interval"):
        return
    name = "entry"
    while name in x:
        name += "_"
    raise TypeCheckError(
        f"{quote_node(collection)} can be a list of two values, which is not an interval; write "
        f"`{negation}{xs}[0] <= {x} <= {xs}[1]` for the interval, "
        f"or `{negation}any({x} == {name} for {name} in {xs})` for the two values"
    )


def _reject_ambiguity(
    test: Node, element: Node, operator: str, pair: tree.SequenceLiteral, reason: str
) -> NoReturn:
    inequalities = "not " * (operator != "in") + _format_inequalities(element, pair)
    as_set = f"{_format_operand(element)} {operator} {{{', '.join(x.text for x in pair.items)}}}"
    raise TypeCheckError(
        f"{quote_node(test)} is ambiguous, because {reason}; "
        f"write `{inequalities}` for the interval, or `{as_set}` for the two values"
    )


def _get_orders(pair: tree.SequenceLiteral) -> list[str]:
    return ["<=" if bracket in "[]" else "<" for bracket in pair.brackets]


def _format_inequalities(element: Node, pair: tree.SequenceLiteral) -> str:
    (low, high), (lower, upper) = map(_format_operand, pair.items), _get_orders(pair)
    return f"{low} {lower} {_format_operand(element)} {upper} {high}"


def _format_operand(node: Node) -> str:
    return f"({node.text})" if isinstance(node, tree.Conditional) else node.text
