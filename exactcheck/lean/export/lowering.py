"""Lower a statement to scalar arithmetic, comprehensions and the primitives of the prelude.

A built-in is replaced by its `definition`, or else by its entry in `library.toml`, which also defines the
operators on lists. The result is still a statement, and evaluating it records the witnesses.
"""

import tomllib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from exactcheck.language import tree, types
from exactcheck.language.definitions import unfold_call
from exactcheck.language.functions import Function, FunctionRegistry
from exactcheck.language.parser import parse_expression
from exactcheck.language.signatures import parse_signature
from exactcheck.language.statement import Statement
from exactcheck.language.tree import Definition, Node, Step
from exactcheck.language.typecheck import Declarations, check_types
from exactcheck.language.types import Type
from exactcheck.lean.export.kinds import get_field_types
from exactcheck.lean.export.primitives import REQUIRE_FINITE, is_builtin

_ENTRYWISE_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "divide"}
_COMPARISON_OPERATORS = {"<": "below", "<=": "at_most", ">": "above", ">=": "at_least", "==": "equal"}


class LibraryEntry(NamedTuple):
    name: str
    #: Each is a name, a typed name such as `pi: policy`, or a literal that the argument must equal.
    parameters: tuple[str, ...]
    body: str

    def bind_arguments(self, arguments: Sequence[Node]) -> dict[str, Node] | None:
        """Return the argument of each named parameter, or None if `arguments` do not match."""
        pairs = list(zip(self.parameters, arguments, strict=False))
        if len(arguments) != len(self.parameters) or not all(_matches_parameter(*pair) for pair in pairs):
            return None
        return {text.partition(":")[0]: argument for text, argument in pairs if not _is_literal(text)}


def _is_literal(parameter: str) -> bool:
    return parameter == "inf" or not parameter[0].isalpha()


def _matches_parameter(parameter: str, argument: Node) -> bool:
    if _is_literal(parameter):
        literal: Any = parse_expression(parameter)
        expected = (literal.type, literal.value)
        return isinstance(argument, tree.Literal) and (argument.type, argument.value) == expected
    name, _, pattern = parameter.partition(":")
    return parse_signature(f"f({name}: {pattern or 'T'}) -> T").parameters[name].match_type(argument.type, {})


@cache
def load_library() -> dict[str, list[LibraryEntry]]:
    text = files("exactcheck.lean.export").joinpath("library.toml").read_text(encoding="utf-8")
    return {
        title: [
            LibraryEntry(head.partition("(")[0], tuple(head[:-1].partition("(")[2].split(", ")), body)
            for head, body in table.items()
        ]
        for title, table in tomllib.loads(text).items()
    }


def _map_children(node: Node, transform: Callable[[Node], Node]) -> Node:
    def map_value(value: Any) -> Any:
        if isinstance(value, Step | tree.Loop):
            return type(value)(*map(map_value, value))
        if isinstance(value, tuple):
            return tuple(map(map_value, value))
        return transform(value) if isinstance(value, Node) else value

    return replace(node, **{field.name: map_value(getattr(node, field.name)) for field in fields(node)})


class Lowering:
    def __init__(self, primitives: Iterable[Function]) -> None:
        helpers = {name: (names, parse_expression(body)) for name, names, body in load_library()["helpers"]}
        self._declarations = Declarations(FunctionRegistry(overrides=tuple(primitives)), {}, {}, helpers)
        self._definitions: dict[object, Definition] = {}
        self._in_library = False

    def lower_statement(self, statement: Statement) -> Statement:
        tables: dict[str, Any] = {
            table: {name: self.lower_node(node) for name, node in getattr(statement, table).items()}
            for table in ("lets", "hypotheses", "claims")
        }
        return replace(statement, **tables)

    def lower_template(self, text: str, /, **nodes: Node) -> Node:
        """Lower `text` and substitute the lowered `nodes` for its free names, which it must not also bind."""

        def substitute_names(node: Node) -> Node:
            if isinstance(node, tree.Name):
                return nodes.get(node.name, node)
            return _map_children(node, substitute_names)

        return substitute_names(self._lower_text(text, {name: node.type for name, node in nodes.items()}))

    def _lower_text(self, text: str, scope: Mapping[str, Type]) -> Node:
        parsed = parse_expression(text)
        typed = check_types(self._declarations, lambda checker: checker.check_node(parsed, scope))
        was_in_library, self._in_library = self._in_library, True
        lowered = self.lower_node(typed)
        self._in_library = was_in_library
        return lowered

    def lower_node(self, node: Node) -> Node:
        """Lower the children of `node`, then `node` itself unless the translation handles it directly."""
        node = _map_children(node, self.lower_node)
        match node:
            case tree.UserCall(definition):
                return replace(node, definition=self._lower_definition(definition, self._in_library))
            case tree.BuiltinCall(function) if unfolded := unfold_call(node):
                return replace(unfolded, definition=self._lower_definition(unfolded.definition, function))
            case tree.BuiltinCall(function, arguments) if is_builtin(function):
                if function.name in ("sqrt", "exp", "log"):
                    return replace(node, arguments=tuple(map(_guard_finite, arguments)))
                return self._call_library("vocabulary", function.name, arguments, node) or node
            case tree.Arithmetic(first, steps):
                for step in steps:
                    first = self._lower_arithmetic(first, step, node.text)
                return first
            case tree.Comparison(first, steps):
                lefts = (first, *(step.operand for step in steps))
                links = tuple(self._lower_comparison(*pair, node) for pair in zip(lefts, steps, strict=False))
                return (
                    tree.Connective("and", links, text=node.text, type=node.type) if links[1:] else links[0]
                )
            case tree.Negation(operand) if operand.type not in types.NUMBERS:
                return self._call_operator("negate", (operand,), node)
            case tree.Power(base, exponent) if exponent.type not in types.INTEGERS:
                return self._call_operator("real_power", (base, exponent), node)
            case tree.Power(base):
                return replace(node, base=_guard_finite(base))
            case tree.Slice(base, start, stop, stride):
                name = "slice" + "_from" * bool(start) + "_to" * bool(stop) + "_by" * bool(stride)
                return self._call_operator(name, (base, *filter(None, (start, stop, stride))), node)
        return node

    def _lower_definition(self, definition: Definition, origin: Hashable) -> Definition:
        """`origin` separates a user's functions, the library's helpers and built-ins of the same name."""
        key = (origin, definition.name, definition.parameter_types)
        if key not in self._definitions:
            lowered = self._definitions[key] = Definition(
                definition.name, definition.parameters, definition.parameter_types, definition.recursive
            )
            lowered.body = self.lower_node(definition.body)
        return self._definitions[key]

    def _call_library(self, table: str, name: str, arguments: Sequence[Node], node: Node) -> Node | None:
        for entry in load_library()[table]:
            if entry.name == name and (bound := entry.bind_arguments(arguments)) is not None:
                scope = {parameter: argument.type for parameter, argument in bound.items()}
                if (key := (entry, *scope.values())) not in self._definitions:
                    definition = Definition(name, tuple(scope), tuple(scope.values()))
                    definition.body = self._lower_text(entry.body, scope)
                    self._definitions[key] = definition
                return tree.UserCall(
                    self._definitions[key], (*bound.values(),), text=node.text, type=node.type
                )
        return None

    def _call_operator(self, name: str, operands: Sequence[Node], original: Node) -> Node:
        lowered = self._call_library("operators", name, operands, original)
        if lowered is None:
            raise TypeError(f"the library has no {name} for {[str(operand.type) for operand in operands]}")
        return lowered

    def _lower_arithmetic(self, left: Node, step: Step, text: str) -> Node:
        node = tree.Arithmetic(left, (step,), text=text, type=step.type)
        if step.operator == "@":
            name = "dot" if step.type in types.NUMBERS else "matmul"
            return self._call_operator(name, (left, step.operand), node)
        if step.type not in types.NUMBERS:
            return self._call_operator(_ENTRYWISE_OPERATORS[step.operator], (left, step.operand), node)
        if isinstance(left, tree.Arithmetic):  # Keep chains flat, so that a long sum adds no recursion depth.
            return replace(node, first=left.first, steps=(*left.steps, step))
        return node

    def _lower_comparison(self, left: Node, step: Step, original: Node) -> Node:
        operator, right = step.operator, step.operand
        node = tree.Comparison(left, (step,), text=original.text, type=types.BOOL)
        scalars = (*types.NUMBERS, types.BOOL, types.STR)
        if operator == "in":
            return self._call_operator("member", (left, right), node)
        if operator != "not in" and left.type in scalars and right.type in scalars:
            return node
        if operator in ("!=", "not in"):
            positive = self._lower_comparison(left, Step("==" if operator == "!=" else "in", right), original)
            return tree.Not(positive, text=original.text, type=types.BOOL)
        if operator == "==" and (accessors := _list_accessors(types.join_types(left.type, right.type))):
            return self.lower_template(" and ".join(f"x{a} == y{a}" for a in accessors), x=left, y=right)
        return self._call_operator(_COMPARISON_OPERATORS[operator], (left, right), node)


def _guard_finite(operand: Node) -> Node:
    return tree.BuiltinCall(REQUIRE_FINITE, (operand,), text=operand.text, type=operand.type)


def _list_accessors(value_type: Type | None) -> list[str]:
    """List the suffixes that select the components of a tuple, a record or a model."""
    if isinstance(value_type, types.TupleOf):
        return [f"[{index}]" for index in range(len(value_type.items))]
    return [f".{name}" for name in get_field_types(value_type or types.NOTHING)]
