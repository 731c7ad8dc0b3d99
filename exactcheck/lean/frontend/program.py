"""Compile the exporter's JSON terms to closures.

A term is a list whose first item is its kind:

    variable ID | literal DIGITS | erased | unsupported NAME | definition NAME | unfolded NAME TERM
    lambda, pi, forall or implies: ID NAME TYPE BODY | apply TERM [TERM] | primitive NAME [TYPE] [TERM]
    type NAME [TERM] | inductive NAME [TERM] | constructor TYPE_NAME INDEX [TERM]
    projection TYPE_NAME INDEX TERM | cases TYPE_NAME TERM [[[ID], TERM]]
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, NoReturn

from exactcheck.errors import UnsupportedError
from exactcheck.lean.frontend.propositions import Quantified, imply
from exactcheck.lean.frontend.rules import RULES
from exactcheck.lean.frontend.values import (
    NATIVE_TYPES,
    Constructor,
    Field,
    Frame,
    FunctionType,
    InductiveType,
    OpaqueType,
    Value,
    construct_value,
    destruct_value,
)
from exactcheck.numbers import parse_number

type Term = list[Any]
#: Takes the `Evaluator` and the frame.
type Code = Callable[[Any, Frame], Value]


class Definition(NamedTuple):
    #: The name in source text, which differs from the key of a private definition.
    name: str
    body: Term
    is_user_defined: bool
    is_predicate: bool


def iterate_subterms(term: Any) -> Iterator[Term]:
    stack = [term]
    while stack:
        node = stack.pop()
        if node and isinstance(node[0], str):
            yield node
        stack.extend(child for child in reversed(node) if isinstance(child, list))


def find_variables(term: Term) -> set[int]:
    return {node[1] for node in iterate_subterms(term) if node[0] == "variable"}


def find_size_variables(term: Term) -> set[int]:
    """Return the variables that are arguments of a type in `term`, and so probably its size."""
    types = (node for node in iterate_subterms(term) if node[0] in ("type", "inductive"))
    return {
        variable
        for node in types
        for argument in node[2]
        if argument[0] != "lambda"
        for variable in find_variables(argument)
    }


class Program:
    """The definitions and inductive types of one Lean environment, compiled on first use."""

    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.inductives: dict[str, Any] = {}
        self._code: dict[str, Code] = {}
        self._constructors: dict[str, tuple[Constructor, ...]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_code": {}, "_constructors": {}}

    def add_declarations(self, response: Mapping[str, Any]) -> None:
        self.definitions |= {key: Definition(*fields) for key, fields in response["definitions"].items()}
        self.inductives |= response["inductives"]

    def iterate_reachable(self, term: Term) -> Iterator[Term]:
        """Yield the subterms of `term` and of the declarations that it refers to."""
        pending, seen = [term], set[str]()
        while pending:
            for node in iterate_subterms(pending.pop()):
                yield node
                if node[0] in ("definition", "inductive") and node[1] not in seen:
                    seen.add(node[1])
                    if node[0] == "definition":
                        pending.append(self.definitions[node[1]].body)
                    else:
                        pending += [
                            field[2] for *_, fields in self.inductives[node[1]][1] for field in fields
                        ]

    def get_definition_code(self, key: str) -> Code:
        if key not in self._code:
            self._code[key] = self.compile_term(self.definitions[key].body)
        return self._code[key]

    def compile_term(self, term: Term) -> Code:
        match term:
            case ["variable", variable]:
                return lambda _, frame: frame[variable]
            case ["literal", digits] | [
                "primitive",
                "OfNat.ofNat",
                [["type", "Nat" | "Int" | "Rat" | "Real", []]],
                [["literal", digits]],
            ]:
                number = int(parse_number(digits))  # type: ignore[arg-type]
                return lambda _, __: number
            case ["erased"]:
                return lambda _, __: None
            case ["unsupported", name]:
                return lambda _, __: _raise_unsupported(name)
            case ["unfolded", _, body]:
                return self.compile_term(body)
            case ["definition", key]:
                return lambda evaluator, _: evaluator.evaluate_definition(key)
            case ["lambda", variable, _, _, body]:
                return _compile_lambda(variable, self.compile_term(body))
            case ["pi", variable, _, domain, body]:
                first, second = self.compile_type(domain), _compile_lambda(variable, self.compile_type(body))
                make = partial(FunctionType, is_dependent=variable in find_variables(body))
                return lambda evaluator, frame: make(first(evaluator, frame), second(evaluator, frame))
            case ["forall", variable, name, domain, body] | [
                "primitive",
                "Exists",
                [["pi", _, _, domain, _]],
                [["lambda", variable, name, _, body]],
            ]:
                is_universal = term[0] == "forall"
                first, second = self.compile_type(domain), _compile_lambda(variable, self.compile_term(body))
                return lambda evaluator, frame: Quantified(
                    is_universal, first(evaluator, frame), second(evaluator, frame), name
                )
            case ["implies", variable, _, premise, body]:
                first, second = self.compile_term(premise), _compile_lambda(variable, self.compile_term(body))
                return lambda evaluator, frame: imply(
                    partial(first, evaluator, frame), partial(second(evaluator, frame), None)
                )
            case ["apply", function, arguments]:
                return _compile_application(self.compile_term(function), self._compile_terms(arguments))
            case ["primitive", name, types, arguments]:
                return _compile_primitive(
                    name, list(map(self.compile_type, types)), self._compile_terms(arguments)
                )
            case ["type", name, []]:
                type_ = NATIVE_TYPES[name]()
                return lambda _, __: type_
            case ["type", name, arguments]:
                make_type, codes = NATIVE_TYPES[name], list(map(self.compile_type, arguments))
                return lambda evaluator, frame: make_type(*[code(evaluator, frame) for code in codes])
            case ["inductive", name, parameters]:
                return partial(self._make_inductive_type, name, list(map(self.compile_type, parameters)))
            case ["constructor", type_name, index, fields]:
                codes = self._compile_terms(fields)
                return lambda evaluator, frame: construct_value(
                    type_name, index, tuple([code(evaluator, frame) for code in codes])
                )
            case ["projection", type_name, index, structure]:
                code = self.compile_term(structure)
                return lambda evaluator, frame: destruct_value(type_name, code(evaluator, frame)).fields[
                    index
                ]
            case ["cases", type_name, major, branches]:
                cases = [(variables, self.compile_term(body)) for variables, body in branches]
                return _compile_cases(type_name, self.compile_term(major), cases)
        raise ValueError(f"unknown term kind {term[0]!r}")

    def compile_type(self, term: Term) -> Code:
        """As `compile_term`, but an unsupported type is an error only where its values are needed."""
        if term[0] == "unsupported":
            return lambda _, __: OpaqueType(term[1])
        return self.compile_term(term)

    def _compile_terms(self, terms: list[Term]) -> list[Code]:
        return [self.compile_term(term) for term in terms]

    def _make_inductive_type(self, name: str, parameters: list[Code], evaluator: Any, frame: Frame) -> Value:
        is_recursive, constructors = self.inductives[name]
        if name not in self._constructors:
            self._constructors[name] = tuple(self._compile_constructor(*x) for x in constructors)
        values = tuple([code(evaluator, frame) for code in parameters])
        return InductiveType(name, self._constructors[name], is_recursive, values, evaluator)

    def _compile_constructor(self, name: str, parameter_ids: list[int], fields: list[Any]) -> Constructor:
        compiled = (
            Field(variable, label, self.compile_type(type_), is_proof)
            for variable, label, type_, is_proof in fields
        )
        sizes = frozenset().union(*(find_size_variables(field[2]) for field in fields if not field[3]))
        return Constructor(name, tuple(parameter_ids), tuple(compiled), sizes)


def _raise_unsupported(name: str) -> NoReturn:
    raise UnsupportedError(name)


def _compile_lambda(variable: int, body: Code) -> Code:
    def bind(evaluator: Any, frame: Frame) -> Callable[[Value], Value]:
        def evaluate_body(argument: Value) -> Value:
            evaluator.consume_steps(8)
            return body(evaluator, {**frame, variable: argument})

        return evaluate_body

    return bind


def _compile_application(function: Code, arguments: list[Code]) -> Code:
    def apply_function(evaluator: Any, frame: Frame) -> Value:
        value = function(evaluator, frame)
        for argument in arguments:
            value = value(argument(evaluator, frame))
        return value

    return apply_function


def _compile_primitive(name: str, types: list[Code], arguments: list[Code]) -> Code:
    rule, codes = RULES[name], types + arguments
    evaluate = rule.evaluate
    if rule.is_lazy:
        return lambda evaluator, frame: evaluate(
            evaluator, *[partial(code, evaluator, frame) for code in codes]
        )

    def apply_rule(evaluator: Any, frame: Frame) -> Value:
        evaluator.step_count += 4
        return evaluate(evaluator, *[code(evaluator, frame) for code in codes])

    return apply_rule


def _compile_cases(type_name: str, major: Code, branches: list[tuple[list[int], Code]]) -> Code:
    def select_branch(evaluator: Any, frame: Frame) -> Value:
        if len(branches) == 1 and not branches[0][0]:
            return branches[0][1](evaluator, frame)
        index, fields = destruct_value(type_name, major(evaluator, frame))
        variables, body = branches[index]
        return body(evaluator, {**frame, **dict(zip(variables, fields, strict=True))})

    return select_branch
