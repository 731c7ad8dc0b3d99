"""Resolve every name and type every node, so that no error in a statement depends on an instance.

A `define`d function is checked once for each tuple of argument types. The result type of a recursive one
starts at `NOTHING` and is widened pass by pass. The first pass that widens nothing is consistent with its
assumptions, and its tree is the result.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import assert_never

from exactcheck.errors import InputError, format_suggestion
from exactcheck.language import tree, type_rules, types
from exactcheck.language.functions import FunctionRegistry
from exactcheck.language.intervals import PairFlowAnalysis, is_indirect_membership, lower_interval_test
from exactcheck.language.source import Dialect
from exactcheck.language.tokens import is_name
from exactcheck.language.tree import Definition, Loop, Node, Pattern, Step, quote_node
from exactcheck.language.type_rules import TypeCheckError, infer_arithmetic_type, raise_type_error
from exactcheck.language.types import BOOL, NOTHING, REAL, ListOf, RecordOf, TupleOf, Type

type Scope = Mapping[str, Type]
#: A defined function, and its argument types.
type _Instantiation = tuple[str, tuple[Type, ...]]

LOGICAL_FORMS = ("all", "any", "implies", "iff")
_MAX_PASSES = 24
_MAX_INSTANTIATIONS = 32
_MAX_TYPE_DEPTH = 64
_MAX_TYPE_PARTS = 20_000
_MAX_DIVISOR_NODES = 10_000
#: Resolves the calls that we generate, which no function of the user may capture.
_BUILTINS = FunctionRegistry()


@dataclass(frozen=True)
class Declarations:
    """What the expressions of a statement may refer to, before type checking."""

    vocabulary: FunctionRegistry
    variables: Mapping[str, Type]
    lets: Mapping[str, Node]
    #: The parameters and body of each function.
    defines: Mapping[str, tuple[tuple[str, ...], Node]]
    dialect: Dialect = field(default_factory=Dialect)


def check_types[Result](declarations: Declarations, run_pass: Callable[[TypeChecker], Result]) -> Result:
    """Repeat `run_pass` until the result types of recursive functions reach a fixed point."""
    assumed_types: dict[_Instantiation, Type] = {}
    may_defer = True
    try:
        for _ in range(_MAX_PASSES):
            result = run_pass(checker := TypeChecker(declarations, assumed_types, may_defer))
            if not (checker.has_widened or checker.has_deferred):
                checker.reject_indirect_intervals()
                return result
            may_defer &= checker.has_widened
    except TypeCheckError as error:
        raise InputError(f"{error.location}: {error}" if error.location else str(error)) from None
    except RecursionError:
        raise InputError("the definitions nest too deeply; put each `let` after those it uses") from None
    raise InputError(f"a recursive function has no result type after {_MAX_PASSES} passes; return one shape")


@dataclass
class TypeChecker:
    declarations: Declarations
    _assumed_types: dict[_Instantiation, Type]
    #: Whether an operation on a list of unknown entry type may wait for a later pass.
    _may_defer: bool
    has_widened: bool = False
    has_deferred: bool = False
    _awaits_recursion: bool = False
    _has_indirect_membership: bool = False
    #: The location of each whole expression that has been checked.
    _locations: dict[Node, str] = field(default_factory=dict)
    _lets: dict[str, Node] = field(default_factory=dict)
    _definitions: dict[_Instantiation, Definition] = field(default_factory=dict)
    #: The functions and lets that are being checked, outermost first.
    _stack: list[Definition | str] = field(default_factory=list)

    def check_entry(self, location: str, node: Node, scope: Scope, expected: Type | None = None) -> Node:
        """Check one whole expression of a statement."""
        try:
            node = self.check_node(node, scope) if expected is None else self._check_as(expected, node, scope)
        except TypeCheckError as error:
            error.location = error.location or location
            raise
        self._locations[node] = location
        return node

    def reject_indirect_intervals(self) -> None:
        if self._has_indirect_membership:
            analysis = PairFlowAnalysis(self._lets, self.declarations.dialect)
            analysis.check_entries(self._locations, self._definitions.values())

    def check_let(self, name: str) -> Node:
        if name in self._stack:
            raise TypeCheckError(f"{name!r} depends on itself; use `define` for recursion")
        if name not in self._lets:
            self._stack.append(name)
            self._lets[name] = self.check_entry(f"let.{name}", self.declarations.lets[name], {})
            self._stack.pop()
        return self._lets[name]

    def check_unused_defines(self) -> None:
        """Find the unknown names in functions that nothing calls."""
        for name, (parameters, _) in self.declarations.defines.items():
            if all(used != name for used, _ in self._definitions):
                self._instantiate(name, (NOTHING,) * len(parameters))

    def check_node(self, node: Node, scope: Scope) -> Node:
        text = node.text
        match node:
            case tree.Literal():
                return node
            case tree.Name():
                return _check_type_size(self._resolve_name(node, scope))
            case tree.UnresolvedCall():
                return self._check_call(node, scope)
            case tree.Arithmetic():
                return self._check_arithmetic(node, scope)
            case tree.Comparison():
                return self._check_comparison(node, scope)
            case tree.Negation(operand):
                operand = _coerce_bool(self.check_node(operand, scope))
                kind = infer_arithmetic_type(node, "*", types.INT, operand.type)
                return _find_valueless(operand) or replace(node, operand=operand, type=kind)
            case tree.Power(base, exponent):
                base, exponent = [_coerce_bool(self.check_node(x, scope)) for x in (base, exponent)]
                kind = infer_arithmetic_type(node, "**", base.type, exponent.type)
                return _find_valueless(base, exponent) or tree.Power(base, exponent, text=text, type=kind)
            case tree.Not(operand):
                return replace(node, operand=self._check_as(BOOL, operand, scope), type=BOOL)
            case tree.Connective(_, operands):
                operands = tuple([self._check_as(BOOL, x, scope) for x in operands])
                return replace(node, operands=operands, type=BOOL)
            case tree.Existential(proved_by, refuted_by):
                sides = [self._check_as(BOOL, x, scope) for x in (proved_by, refuted_by)]
                return tree.Existential(*sides, text=node.text, type=BOOL)
            case tree.Conditional(condition, then, otherwise):
                condition = self._check_as(BOOL, condition, scope)
                then, otherwise = branches = self._check_each((then, otherwise), scope)
                kind = _require_common_type(node, branches, "the two branches")
                return tree.Conditional(condition, then, otherwise, text=node.text, type=kind)
            case tree.Comprehension(body, loops):
                loops, scope = self.check_loops(loops, scope)
                body = self.check_node(body, scope)
                return replace(node, body=body, loops=loops, type=ListOf(body.type))
            case tree.Index(base, index):
                return _type_index(node, self.check_node(base, scope), self._check_as(REAL, index, scope))
            case tree.Slice(base, start, stop, stride):
                base = self.check_node(base, scope)
                start, stop, stride = [x and self._check_as(REAL, x, scope) for x in (start, stop, stride)]
                kind = ListOf(_require_item_type(base))
                return _find_valueless(base) or tree.Slice(base, start, stop, stride, text=text, type=kind)
            case tree.Field(base):
                return _type_field(node, self.check_node(base, scope))
            case tree.SequenceLiteral(items):
                return _type_sequence(replace(node, items=self._check_each(items, scope)))
            case tree.Record(names, items):
                items = self._check_each(items, scope)
                fields = {name: item.type for name, item in zip(names, items, strict=True)}
                return replace(node, items=items, type=types.make_record_type(fields))
            case tree.Quantifier() | tree.BuiltinCall() | tree.UserCall():
                return node  # Only the type checker builds these.
            case _:
                assert_never(node)

    def _check_as(self, expected: Type, node: Node, scope: Scope) -> Node:
        return _require_type(self.check_node(node, scope), expected)

    def _check_each(self, nodes: Sequence[Node], scope: Scope) -> tuple[Node, ...]:
        return tuple([self.check_node(node, scope) for node in nodes])

    def _resolve_name(self, node: tree.Name, scope: Scope) -> Node:
        name, declared = node.name, self.declarations
        if name in scope:
            return replace(node, type=scope[name])
        if name in declared.variables:
            return replace(node, kind="variable", type=declared.variables[name])
        if name in declared.lets:
            return replace(node, kind="let", type=self.check_let(name).type)
        hint = format_suggestion(name, [*filter(is_name, scope), *declared.variables, *declared.lets])
        if name in declared.defines or declared.vocabulary.get_overloads(name):
            hint = f"; it is a function, so write {name}(...)"
        elif name == "e":
            hint = "; write exp(1) for Euler's number"
        raise TypeCheckError(f"unknown name {name!r}{hint}")

    def check_loops(self, loops: Sequence[Loop], scope: Scope) -> tuple[tuple[Loop, ...], Scope]:
        checked = []
        for pattern, items, filters in loops:
            items = self.check_node(items, scope)
            scope = {**scope, **_type_pattern(pattern, _require_item_type(items), items)}
            checked.append(Loop(pattern, items, tuple([self._check_as(BOOL, x, scope) for x in filters])))
        return tuple(checked), scope

    def _check_arithmetic(self, node: tree.Arithmetic, scope: Scope) -> Node:
        parts = (node.first, *(step.operand for step in node.steps))
        first, *operands = map(_coerce_bool, self._check_each(parts, scope))
        if placeholder := self._find_placeholder(first, *operands):
            return placeholder
        kind, steps = first.type, []
        for (operator, *_), operand in zip(node.steps, operands, strict=True):
            if operator == "·":
                operator = "@" if types.get_item_type(kind) and types.get_item_type(operand.type) else "*"
            step = Step(operator, operand, kind := infer_arithmetic_type(node, operator, kind, operand.type))
            steps += self._lower_division(node, step) if operator in ("//", "%") else [step]
        return replace(node, first=first, steps=tuple(steps), type=kind)

    def _lower_division(self, node: Node, step: Step) -> list[Step]:
        """Lean's division is Euclidean: `a % b` is `a % abs(b)`, and `a // b` is `a // abs(b) * sign(b)`."""
        dialect, (operator, divisor, kind) = self.declarations.dialect, step
        if not dialect.is_lean or divisor.type is types.NAT or isinstance(divisor, tree.Literal):
            return [step]
        if dialect.keeps_format_1_meaning(
            f"in {quote_node(node)}, `//` rounds down and `%` has the sign of the divisor; "
            "for a negative divisor that is not Lean's result"
        ):
            return [step]
        # The divisor appears twice, so nested quotients double in size at each level.
        nodes: list[Node] = [divisor]
        for parent in nodes:
            nodes += tree.iterate_children(parent)
            if len(nodes) > _MAX_DIVISOR_NODES:
                raise_type_error(node, f"a divisor has over {_MAX_DIVISOR_NODES:,} nodes; name it with `let`")
        magnitude, sign = [_resolve_overload(x, (divisor,), f"{x}({divisor.text})") for x in ("abs", "sign")]
        return [Step(operator, magnitude, kind), *[Step("*", sign, kind)] * (operator == "//")]

    def _check_comparison(self, node: tree.Comparison, scope: Scope) -> Node:
        operands, dialect = [self.check_node(node.first, scope)], self.declarations.dialect
        for operator, operand, _ in node.steps:
            is_membership = operator in ("in", "not in")
            if is_membership and isinstance(operand, tree.SequenceLiteral) and operand.brackets:
                pair = replace(operand, items=self._check_each(operand.items, scope))
                if lowered := lower_interval_test(node, operands[-1], operator, pair, dialect):
                    return lowered
                operands.append(_type_sequence(pair))
            else:
                operands.append(self.check_node(operand, scope))
                self._has_indirect_membership |= is_indirect_membership(operands[-2], operator, operands[-1])
        if any(operand.type in types.NUMBERS[1:] for operand in operands):
            operands = list(map(_coerce_bool, operands))
        steps = []
        for (operator, *_), left, right in zip(node.steps, operands, operands[1:], strict=False):
            is_valid = type_rules.are_comparable(operator, left.type, right.type)
            if not is_valid and not _find_valueless(left, right):
                raise_type_error(node, f"cannot compare {left.type} with {right.type} by `{operator}`")
            steps.append(Step(operator, right))
        return replace(node, first=operands[0], steps=tuple(steps), type=BOOL)

    def _find_placeholder(self, *operands: Node) -> Node | None:
        """An operand that has no value, or whose entry type waits for that of a recursive call."""
        for operand in operands if self._may_defer and self._awaits_recursion else ():
            if operand.type is not NOTHING and types.get_array_shape(operand.type)[1] is NOTHING:
                self.has_deferred = True
                return replace(operand, type=NOTHING)
        return _find_valueless(*operands)

    def _check_call(self, node: tree.UnresolvedCall, scope: Scope) -> Node:
        name, declared = node.name, self.declarations
        registry = _BUILTINS if node.is_builtin else declared.vocabulary
        if not (name in declared.defines or name in LOGICAL_FORMS or registry.get_overloads(name)):
            hint = format_suggestion(name, [*declared.defines, *LOGICAL_FORMS, *registry.list_names()])
            if name in scope or name in declared.variables or name in declared.lets:
                hint = f"; it is a value, so write {name}[...] for an entry or {name} * (...) for a product"
            raise TypeCheckError(f"unknown function {name!r}{hint}")
        arguments = self._check_each(node.arguments, scope)
        if name in LOGICAL_FORMS:
            return _type_logical_form(node, arguments)
        if name not in declared.defines:
            placeholder = self._find_placeholder(*arguments)
            return placeholder or _resolve_overload(name, arguments, node.text, registry)
        if len(arguments) != len(parameters := declared.defines[name][0]):
            raise_type_error(
                node, f"{name}({', '.join(parameters)}) is called with {len(arguments)} arguments"
            )
        if valueless := _find_valueless(*arguments):
            return valueless
        definition, kind = self._instantiate(name, tuple(argument.type for argument in arguments))
        return tree.UserCall(definition, arguments, text=node.text, type=kind)

    def _instantiate(self, name: str, kinds: tuple[Type, ...]) -> tuple[Definition, Type]:
        """The function `name` at these argument types, and its result type."""
        key, assumed = (name, kinds), self._assumed_types
        if definition := self._definitions.get(key):
            if definition not in self._stack:
                return definition, definition.body.type
            for member in self._stack[self._stack.index(definition) :]:
                if isinstance(member, str):
                    raise TypeCheckError(f"{member!r} depends on itself, through {name}")
                member.recursive = True
            self._awaits_recursion |= assumed.setdefault(key, NOTHING) is NOTHING
            return definition, assumed[key]
        if sum(used == name for used, _ in self._definitions) >= _MAX_INSTANTIATIONS:
            raise TypeCheckError(f"{name} is called with more than {_MAX_INSTANTIATIONS} argument types")
        parameters, body = self.declarations.defines[name]
        definition = self._definitions[key] = Definition(name, parameters, kinds)
        self._stack.append(definition)
        definition.body = self.check_entry(f"define.{name}", body, dict(zip(parameters, kinds, strict=True)))
        self._stack.pop()
        if key in assumed:
            if (widened := types.join_types(assumed[key], definition.body.type)) is None:
                raise_type_error(body, f"{name} returns both {assumed[key]} and {definition.body.type}")
            self.has_widened |= widened != assumed[key]
            assumed[key] = widened
        return definition, definition.body.type


def _resolve_overload(
    name: str, arguments: tuple[Node, ...], text: str, registry: FunctionRegistry = _BUILTINS
) -> Node:
    overloads, written = registry.get_overloads(name), arguments
    if len(arguments) > 1 and overloads[0].signature.is_variadic:
        items = _mark_explicit_truncation(arguments) if name == "max" else arguments
        arguments = (_type_sequence(tree.SequenceLiteral(items, text=text)),)
    for function in overloads:
        if kind := function.infer_result_type([argument.type for argument in arguments]):
            return tree.BuiltinCall(function, arguments, text=text, type=kind)
    actual, call = ", ".join(str(x.type) for x in written), quote_node(tree.Name(name, text=text))
    expected = " or ".join(function.declaration for function in overloads)
    raise TypeCheckError(f"{name} does not take ({actual}), in {call}; it is {expected}")


def _coerce_bool(node: Node) -> Node:
    """In arithmetic, a truth value counts as 0 or 1."""
    return _resolve_overload("indicator", (node,), node.text) if node.type is BOOL else node


def _check_type_size(name: Node) -> Node:
    """Only through names can a type outgrow its text: `b = (a, a)`, `c = (b, b)` and so on."""
    level, part_count = [name.type], 0
    for _ in range(_MAX_TYPE_DEPTH):
        if not (level := [*types.get_component_types(kind) for kind in level]):
            return name
        if (part_count := part_count + len(level)) > _MAX_TYPE_PARTS:
            break
    limits = f"a value may be nested {_MAX_TYPE_DEPTH} deep, with {_MAX_TYPE_PARTS:,} parts in its type"
    raise TypeCheckError(f"the type of {quote_node(name)} is too large; {limits}")


def _find_valueless(*operands: Node) -> Node | None:
    """An operand whose evaluation never returns, and which can therefore replace the whole operation."""
    return next((operand for operand in operands if operand.type is NOTHING), None)


def _require_type(node: Node, expected: Type) -> Node:
    if types.join_types(node.type, expected) != expected:
        name = "a condition" if expected is BOOL else "a number" if expected is REAL else expected
        hint = "; wrap it in all(...) or any(...)" if (expected, node.type) == (BOOL, ListOf(BOOL)) else ""
        raise TypeCheckError(f"{name} is needed, but {quote_node(node)} has type {node.type}{hint}")
    return node


def _require_common_type(node: Node, parts: Sequence[Node], description: str) -> Type:
    if (kind := types.join_types(*(part.type for part in parts))) is None:
        kinds = " and ".join(dict.fromkeys(str(part.type) for part in parts))
        raise_type_error(node, f"{description} must be of one type, not {kinds}")
    return kind


def _require_item_type(node: Node) -> Type:
    return types.get_item_type(node.type) or raise_type_error(node, f"a list is needed, not {node.type}")


def _mark_explicit_truncation(arguments: tuple[Node, ...]) -> tuple[Node, ...]:
    """`max(a - b, 0)` truncates as Lean's ℕ does, so its subtraction needs no note."""
    if not any(isinstance(x, tree.Literal) and x.type is types.NAT for x in arguments):
        return arguments
    return tuple(
        replace(x, steps=(*x.steps[:-1], x.steps[-1]._replace(type=types.INT)))
        if isinstance(x, tree.Arithmetic) and x.type is types.DIFFERENCE
        else x
        for x in arguments
    )


def _type_sequence(node: tree.SequenceLiteral) -> Node:
    if node.brackets in tree.HALF_OPEN_BRACKETS:
        raise_type_error(node, "the brackets do not match; an interval may only follow `x in`")
    if node.is_tuple:
        return replace(node, type=TupleOf(tuple(item.type for item in node.items)))
    return replace(node, type=ListOf(_require_common_type(node, node.items, "the entries of a list")))


def _type_pattern(pattern: Pattern, kind: Type, items: Node) -> dict[str, Type]:
    if isinstance(pattern, str):
        return {pattern: kind}
    item = types.get_item_type(kind)
    kinds = kind.items if isinstance(kind, TupleOf) else (item,) * len(pattern) if item else ()
    if len(kinds) != len(pattern):
        raise_type_error(items, f"an entry of type {kind} cannot be split into {len(pattern)} names")
    return {**_type_pattern(part, x, items) for part, x in zip(pattern, kinds, strict=True)}


def _type_index(node: tree.Index, base: Node, index: Node) -> Node:
    if isinstance(base.type, TupleOf) and isinstance(index, tree.Literal) and index.type is types.NAT:
        if index.value >= len(base.type.items):
            raise_type_error(node, f"the tuple has only {len(base.type.items)} entries")
        kind = base.type.items[index.value]
    else:
        kind = _require_item_type(base)
    return _find_valueless(base, index) or replace(node, base=base, index=index, type=kind)


def _type_field(node: tree.Field, base: Node) -> Node:
    if (kind := base.type) is NOTHING:
        return base
    fields = dict(kind.fields) if isinstance(kind, RecordOf) else types.MODEL_FIELDS.get(kind, {})
    if (name := node.name) not in fields:
        hint = "; write transpose(A)" if name == "T" and not fields else format_suggestion(name, fields)
        raise_type_error(node, f"{kind} has no field {name!r}{hint}")
    return replace(node, base=base, type=fields[name])


def _type_logical_form(node: tree.UnresolvedCall, arguments: tuple[Node, ...]) -> Node:
    name, text = node.name, node.text
    if name in ("implies", "iff"):
        if len(arguments) != 2:
            raise_type_error(node, f"{name} takes 2 conditions, got {len(arguments)}")
        return tree.Connective(name, tuple(_require_type(x, BOOL) for x in arguments), text=text, type=BOOL)
    if len(arguments) != 1 or arguments[0].type is BOOL:
        hint = "a comparison of lists covers every entry by itself"
        raise_type_error(node, f"write {name}(condition for x in xs); {hint}")
    if isinstance(items := arguments[0], tree.Comprehension):
        return tree.Quantifier(name, _require_type(items.body, BOOL), items.loops, text=text, type=BOOL)
    _require_type(items, ListOf(BOOL))
    if isinstance(items, tree.SequenceLiteral) and items.items:
        return tree.Connective("and" if name == "all" else "or", items.items, text=text, type=BOOL)
    entry = tree.Name("_entry", text=f"an entry of {items.text}", type=BOOL)
    return tree.Quantifier(name, entry, (Loop("_entry", items),), text=text, type=BOOL)
