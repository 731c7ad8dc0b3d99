"""Statements: typed variables, named hypotheses and named claims."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from exactcheck.errors import InputError, format_suggestion, prefix_errors
from exactcheck.language import domains, tree, types
from exactcheck.language.domains import Domain, DomainParser
from exactcheck.language.functions import FunctionRegistry
from exactcheck.language.parser import parse_expression
from exactcheck.language.source import Dialect, Formula, Source
from exactcheck.language.tokens import TokenStream
from exactcheck.language.tree import Node
from exactcheck.language.typecheck import LOGICAL_FORMS, Declarations, TypeChecker, check_types

_SIDES = ("proved_by", "refuted_by")


@dataclass(frozen=True)
class Variable:
    domain: Domain
    #: The formula after `where`. It is part of the type: a value that fails it is bad input.
    condition: Node | None = None
    #: The value of a constant that the instance does not set. None for a given variable.
    default: Node | None = None

    def list_expressions(self) -> list[Node]:
        """The expressions of the type and the default, without the condition."""
        return [*domains.iterate_expressions(self.domain), *filter(None, [self.default])]

    def format_location(self, name: str) -> str:
        return f"{'constants' if self.default else 'given'}.{name}"


@dataclass(frozen=True, eq=False)
class Statement:
    """A type-checked statement. Every table is in the order of the source."""

    source: Source
    #: The constants, then the given variables.
    variables: Mapping[str, Variable]
    lets: Mapping[str, Node]
    hypotheses: Mapping[str, Node]
    claims: Mapping[str, Node]
    declarations: Declarations
    #: The catalogue's id, if the statement is exactly that entry.
    id: str | None = None
    #: Private to `cache_per_statement`.
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def lean_semantics(self) -> bool:
        return self.source.semantics == "lean"

    @property
    def constants(self) -> list[str]:
        return [name for name, variable in self.variables.items() if variable.default]

    @property
    def user_functions(self) -> list[str]:
        """The functions that the user registered and the statement calls. Its verdicts trust them."""
        if not (registered := self.declarations.vocabulary.overrides):
            return []
        roots = [*self.lets.values(), *self.hypotheses.values(), *self.claims.values()]
        for variable in self.variables.values():
            roots += filter(None, [*variable.list_expressions(), variable.condition])
        calls = [node for node in self.iterate_reachable(roots) if isinstance(node, tree.BuiltinCall)]
        return sorted({call.function.name for call in calls if call.function in registered})

    def parse_expression(self, text: str, scope: Mapping[str, types.Type] | None = None) -> Node:
        """Parse and type-check `text` in the scope of the statement."""
        node = parse_expression(text)
        return check_types(self.declarations, lambda checker: checker.check_entry("", node, scope or {}))

    def iterate_reachable(self, roots: Iterable[Node]) -> Iterator[Node]:
        """Yield once each node that evaluating `roots` may visit, through lets and definitions."""
        pending, seen = list(roots), set()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                yield node
                pending.extend(tree.iterate_children(node))
                if isinstance(node, tree.UserCall):
                    pending.append(node.definition.body)
                elif isinstance(node, tree.Name) and node.kind == "let":
                    pending.append(self.lets[node.name])

    def find_variables(self, roots: Iterable[Node]) -> set[str]:
        nodes = self.iterate_reachable(roots)
        return {node.name for node in nodes if isinstance(node, tree.Name) and node.kind == "variable"}

    def validate_drop(self, drop: Iterable[str]) -> tuple[str, ...]:
        """The hypotheses to drop, in the statement's order."""
        for name in (names := list(drop)):
            if name not in self.hypotheses:
                hint = format_suggestion(name, self.hypotheses)
                raise InputError(f"there is no hypothesis {name!r} to drop{hint}")
        return tuple(name for name in self.hypotheses if name in names)


def cache_per_statement[*Arguments, Result](
    compute: Callable[[Statement, *Arguments], Result],
) -> Callable[[Statement, *Arguments], Result]:
    """Memoize `compute` on its hashable arguments, in a cache that is freed with the statement."""

    @wraps(compute)
    def get_cached(statement: Statement, /, *arguments: *Arguments) -> Result:
        try:
            result: Result = statement._cache[compute, arguments]
        except KeyError:
            result = statement._cache[compute, arguments] = compute(statement, *arguments)
        return result

    return get_cached


def build_statement(source: Source, vocabulary: FunctionRegistry, id: str | None = None) -> Statement:
    """Parse and type-check `source`. An `InputError` begins with the entry at fault, such as `let.V`."""
    dialect = Dialect(source.semantics == "lean", source.is_format_1)
    variables = _parse_variables(source, dialect)
    variable_types = {name: domains.get_static_type(variable.domain) for name, variable in variables.items()}
    lets = _parse_formulas("let", source.let)
    declarations = Declarations(vocabulary, variable_types, lets, _parse_defines(source.define), dialect)
    for name in lets.keys() & variables.keys():
        raise InputError(f"let.{name}: {name!r} is already a variable; rename one of them")
    hypotheses, claims = _parse_formulas("assume", source.assume), _parse_formulas("claim", source.claim)

    def check_statement(checker: TypeChecker) -> Statement:
        def check_formulas(table: str, formulas: Mapping[str, Node]) -> dict[str, Node]:
            return {x: checker.check_entry(f"{table}.{x}", formulas[x], {}, types.BOOL) for x in formulas}

        checked_variables = {name: _check_variable(checker, name, x) for name, x in variables.items()}
        checked_lets = {name: checker.check_let(name) for name in lets}
        formulas = check_formulas("assume", hypotheses), check_formulas("claim", claims)
        checker.check_unused_defines()
        return Statement(source, checked_variables, checked_lets, *formulas, declarations, id)

    statement = check_types(declarations, check_statement)
    _require_declaration_order(statement)
    return statement


def _parse_variables(source: Source, dialect: Dialect) -> dict[str, Variable]:
    variables = {}
    for name, constant in source.constants.items():
        with prefix_errors(f"constants.{name}"):
            declaration = DomainParser(constant["type"], dialect).parse_declaration()
            variables[name] = Variable(*declaration, parse_expression(constant["default"]))
    for name, text in source.given.items():
        with prefix_errors(f"given.{name}"):
            if name in variables:
                raise InputError(f"{name!r} is already a constant; remove one of them")
            variables[name] = Variable(*DomainParser(text, dialect).parse_declaration())
    return variables


def _check_variable(checker: TypeChecker, name: str, variable: Variable) -> Variable:
    location, kind = variable.format_location(name), domains.get_static_type(variable.domain)
    default = variable.default and checker.check_entry(location, variable.default, {}, kind)
    condition = variable.condition and checker.check_entry(location, variable.condition, {}, types.BOOL)
    return Variable(domains.check_domain(checker, location, variable.domain, {}), condition, default)


def _parse_defines(texts: Mapping[str, str]) -> dict[str, tuple[tuple[str, ...], Node]]:
    defines = {}
    for head, body in texts.items():
        with prefix_errors(f'define."{head}"'):
            name, parameters = _parse_head(TokenStream(head))
            if name in defines or name in (*LOGICAL_FORMS, "states", "actions", "len"):
                raise InputError(f"{name!r} is defined already; choose another name")
            defines[name] = (parameters, parse_expression(body))
    return defines


def _parse_head(tokens: TokenStream) -> tuple[str, tuple[str, ...]]:
    name = tokens.expect("name").text
    if not tokens.accept("("):
        tokens.fail(f'a function needs its parameters, as in "{name}(k)"; a plain value goes under `let`')
    parameters = tokens.parse_separated(lambda: tokens.expect("name").text, ")")
    tokens.expect("end")
    if len(set(parameters)) < len(parameters):
        raise InputError(f"the parameter {max(parameters, key=parameters.count)!r} appears twice")
    return name, parameters


def _parse_formulas(table: str, formulas: Mapping[str, Formula]) -> dict[str, Node]:
    def parse_entry(location: str, formula: Formula, name: str) -> Node:
        if isinstance(formula, str):
            with prefix_errors(location):
                return parse_expression(formula)
        sides = [parse_entry(f"{location}.{key}", formula.get(key, "False"), key) for key in _SIDES]
        return tree.Existential(*sides, text=formula.get("text", name))

    return {name: parse_entry(f"{table}.{name}", formula, name) for name, formula in formulas.items()}


def _require_declaration_order(statement: Statement) -> None:
    earlier: set[str] = set()
    for name, variable in statement.variables.items():
        used = statement.find_variables(variable.list_expressions())
        used |= statement.find_variables(filter(None, [variable.condition])) - {name}
        if later := sorted(used - earlier):
            location = variable.format_location(name)
            raise InputError(f"{location}: it refers to {later[0]!r}, which must be declared before it")
        earlier.add(name)
