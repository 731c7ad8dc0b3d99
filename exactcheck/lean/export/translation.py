"""Translate a lowered statement, node by node, into Lean definitions with their evaluators and proofs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import assert_never

from flint import fmpq, fmpz

from exactcheck.language import tree, types
from exactcheck.language.statement import Statement
from exactcheck.language.tree import Definition, Loop, Node, Pattern
from exactcheck.language.types import Value
from exactcheck.lean.export import terms
from exactcheck.lean.export.builder import FOLDS, TermBuilder, TermFunction
from exactcheck.lean.export.kinds import (
    EXT,
    INT,
    NOTHING,
    PROP,
    STRING,
    ExportError,
    Kind,
    ListKind,
    ProductKind,
    get_kind,
    join_kinds,
)
from exactcheck.lean.export.names import escape_comment, format_string_literal
from exactcheck.lean.export.primitives import CERTIFIED_NAMES, REQUIRE_FINITE, is_builtin
from exactcheck.lean.export.terms import LeanTerm, format_application, make_call
from exactcheck.numbers import Infinity

type Scope = Mapping[str, LeanTerm]
type Kinds = tuple[Kind, ...]

#: Placeholder for the binders of K. They include `[Analytic K]` only if the finished file needs it.
FIELD = "\0field"


@dataclass
class _Frame:
    """A function whose body is being translated."""

    definition: Definition
    parameter_kinds: Kinds
    result_kind: Kind
    self_name: str
    #: The join of `parameter_kinds` and the argument kinds of the recursive calls so far.
    argument_kinds: Kinds


class Translator:
    def __init__(self, statement: Statement, builder: TermBuilder) -> None:
        self.statement, self.builder = statement, builder
        #: The text of each term is the name of its binder. Its evaluator gives the value in the instance.
        self.variables: dict[str, LeanTerm] = {}
        self._values: dict[str, str] = {}
        #: The name of the witness table of each certified primitive that is used.
        self.witness_tables: dict[str, str] = {}
        self._lets: dict[str, LeanTerm] = {}
        self._functions: dict[tuple[Definition, Kinds], tuple[LeanTerm, Kinds]] = {}
        self._stack: list[_Frame] = []

    def add_variables(self, values: Mapping[str, Node]) -> None:
        binders = [self.builder.names.allocate_global(name) for name in values]
        for binder, (name, value) in zip(binders, values.items(), strict=True):
            body = self.translate_node(value, {})
            kind = join_kinds(get_kind(self.statement.declarations.variables[name]), body.kind)
            declared = self._declare_term(f"{name}_value", value, self.builder.convert(body, kind))
            self.variables[name] = replace(declared, text=binder, precedence=terms.ATOM)
            self._values[binder] = declared.argument

    def substitute_instance(self, term: LeanTerm, variables: Iterable[str]) -> LeanTerm:
        """Replace `variables` by their values in a variable, or in a result of `define_expression`."""
        values = {self.variables[name].text: self._values[self.variables[name].text] for name in variables}
        return replace(term, text=" ".join(values.get(word, word) for word in term.text.split()))

    def define_expression(self, name: str, description: str, node: Node) -> LeanTerm:
        """Declare a closed expression as a function of the variables that it uses."""
        with self.builder.enter_top_level():
            return self._declare_term(name, node, self.translate_node(node, {}), description=description)

    def format_binders(self, variables: Sequence[LeanTerm]) -> str:
        return "".join(f" ({term.text} : {self.builder.format_type(term.kind)})" for term in variables)

    def _declare_term(
        self, title: str, node: Node, body: LeanTerm, *parameters: LeanTerm, description: str = ""
    ) -> LeanTerm:
        """Declare `body`, the translation of `node`, with its evaluator and soundness lemma."""
        builder, name = self.builder, self.builder.names.allocate_global(title)
        used = self.statement.find_variables([node])
        variables = [term for variable, term in self.variables.items() if variable in used]
        # No name of the user contains `!`.
        objects, data = ([f"{letter}!{i}" for i in range(len(parameters))] for letter in "xa")
        binders = "".join(f" ({x.text} : {builder.format_evaluator_type(x.kind)})" for x in parameters)
        hypotheses = "".join(
            f" {{{x} : {builder.format_type(parameter.kind)}}} {{{a}}} ({parameter.text} : Sound {x} {a})"
            for x, a, parameter in zip(objects, data, parameters, strict=True)
        )
        instance = format_application(name, "K", *(self._values[term.text] for term in variables), *objects)
        evaluation = format_application(f"{name}_eval", *data)
        docstring = f"/-- {escape_comment(description)} -/\n" if description else ""
        signature = f"{self.format_binders([*variables, *parameters])} : {builder.format_type(body.kind)}"
        builder.definitions.append(f"{docstring}def {name} {FIELD}{signature} := {body.text}")
        builder.proofs.append(
            f"def {name}_eval{binders} : {builder.format_evaluator_type(body.kind)} := {body.evaluator}\n"
            f"theorem {name}_sound {FIELD}{hypotheses} : Sound {instance} {evaluation} := "
            f"by delta {name} {name}_eval; exact {body.proof}"
        )
        head = " ".join((name, "K", *(variable.text for variable in variables)))
        return LeanTerm(body.kind, head, f"{name}_eval", f"({name}_sound K)", terms.CALL)

    def translate_node(self, node: Node, scope: Scope) -> LeanTerm:
        builder = self.builder
        translate = partial(self.translate_node, scope=scope)
        translate_formula = partial(self._translate_formula, scope=scope)
        match node:
            case tree.Literal(value):
                return self._translate_literal(value)
            case tree.Name(name, "local"):
                return scope[name]
            case tree.Name(name, "variable"):
                return self.variables[name]
            case tree.Name(name):
                if name not in self._lets:
                    source, body = self.statement.source.let[name], self.statement.lets[name]
                    self._lets[name] = self.define_expression(name, source, body)
                return self._lets[name]
            case tree.Negation(operand):
                return builder.negate_number(translate(operand))
            case tree.Arithmetic(first, steps):
                result = translate(first)
                for step in steps:
                    result = builder.apply_arithmetic(result, step.operator, translate(step.operand))
                return result
            case tree.Power(base, exponent):
                return builder.apply_power(translate(base), translate(exponent), exponent.type is types.NAT)
            case tree.Comparison(first, steps):
                (step,) = steps  # Lowering splits chains.
                return builder.compare_terms(translate(first), step.operator, translate(step.operand))
            case tree.Not(operand):
                return terms.negate_formula(translate_formula(operand))
            case tree.Connective(operator, operands):
                return terms.connect_formulas(operator, list(map(translate_formula, operands)))
            case tree.Conditional(test, then, otherwise):
                return builder.make_conditional(
                    translate_formula(test), translate(then), translate(otherwise)
                )
            case tree.Comprehension(body, loops):
                return self._translate_comprehension(body, loops, scope)
            case tree.Quantifier(operator, body, loops):
                return self._translate_quantifier(operator, body, loops, scope)
            case tree.Index(base, index):
                container = translate(base)
                if (
                    isinstance(container.kind, ProductKind)
                    and isinstance(index, tree.Literal)
                    and index.type is types.NAT
                ):
                    return builder.list_components(container)[index.value]
                return builder.index_list(container, translate(index))
            case tree.Field(base, name):
                record = translate(base)
                if not isinstance(record.kind, ProductKind):
                    return record  # It has no value.
                return builder.list_components(record)[record.kind.names.index(name)]
            case tree.SequenceLiteral(items, is_tuple):
                parts = list(map(translate, items))
                kind = ProductKind(tuple(part.kind for part in parts))
                return builder.make_product(kind, parts) if is_tuple else builder.make_list(parts)
            case tree.Record(names, items):
                fields = dict(zip(names, map(translate, items), strict=True))
                if node.type in types.MODEL_FIELDS:
                    return self._make_model(node.type, list(fields.values()))
                parts = [fields[name] for name in sorted(fields)]
                kind = ProductKind(tuple(part.kind for part in parts), tuple(sorted(fields)))
                return builder.make_product(kind, parts)
            case tree.BuiltinCall(_, arguments):
                return self._translate_primitive(node, list(map(translate, arguments)))
            case tree.UserCall(definition, arguments):
                return self._translate_user_call(definition, list(map(translate, arguments)))
            case tree.Existential():
                raise ExportError(f"{tree.quote_node(node)} says that something exists in an infinite set")
            case tree.Slice() | tree.UnresolvedCall():
                raise TypeError(f"{tree.quote_node(node)} is not lowered")
            case _:
                assert_never(node)

    def _translate_formula(self, node: Node, scope: Scope) -> LeanTerm:
        return self.builder.convert_typed(self.translate_node(node, scope), PROP)

    def _translate_literal(self, value: Value) -> LeanTerm:
        if isinstance(value, bool):
            return terms.make_boolean(value)
        if isinstance(value, str):
            literal = format_string_literal(value)
            return LeanTerm(STRING, literal, f"(some {literal})", "string_sound")
        if value < 0:
            return self.builder.negate_number(self._translate_literal(-value))
        if isinstance(value, Infinity):
            return LeanTerm(EXT, "Ext.inf", "inf_eval", "inf_sound", is_untyped=True)
        if isinstance(value, fmpq) and value.q != 1:
            numerator, denominator = map(self._translate_literal, (value.p, value.q))
            return self.builder.apply_arithmetic(numerator, "/", denominator)
        return terms.make_numeral(str(value if isinstance(value, fmpq) else fmpz(value)))

    def _make_model(self, model_type: types.Type, fields: Sequence[LeanTerm]) -> LeanTerm:
        kind = get_kind(model_type)
        return self.builder.make_product(kind, fields) if isinstance(kind, ProductKind) else fields[0]

    def _bind_pattern(self, pattern: Pattern, item: LeanTerm) -> dict[str, LeanTerm]:
        if isinstance(pattern, str):
            return {pattern: item}
        parts = self.builder.list_components(item) or [
            self.builder.index_list(item, terms.make_numeral(str(i))) for i in range(len(pattern))
        ]
        return {**self._bind_pattern(inner, part) for inner, part in zip(pattern, parts, strict=True)}

    def _bind_loop(
        self, loop: Loop, scope: Scope, body: Callable[[Scope], LeanTerm]
    ) -> tuple[str, TermFunction]:
        """Return a name for the loop variable, and `body` as a function of that variable."""
        name = loop.pattern.strip() if isinstance(loop.pattern, str) else "p"
        return name, lambda item: body({**scope, **self._bind_pattern(loop.pattern, item)})

    def _translate_comprehension(self, body: Node, loops: Sequence[Loop], scope: Scope) -> LeanTerm:
        if not loops:
            return self.translate_node(body, scope)
        loop, *inner_loops = loops

        def translate_filter(inner: Scope) -> LeanTerm:
            return terms.connect_formulas("and", [self._translate_formula(x, inner) for x in loop.filters])

        items = self.translate_node(loop.items, scope)
        if loop.filters:
            items = self.builder.filter_list(items, *self._bind_loop(loop, scope, translate_filter))
        function = self._bind_loop(loop, scope, partial(self._translate_comprehension, body, inner_loops))
        return self.builder.map_list(items, *function, "flatMap" if inner_loops else "map")

    def _translate_quantifier(
        self, operator: str, body: Node, loops: Sequence[Loop], scope: Scope
    ) -> LeanTerm:
        if not loops:
            return self._translate_formula(body, scope)
        loop, *inner_loops = loops

        def translate_body(inner: Scope) -> LeanTerm:
            filters = [self._translate_formula(test, inner) for test in loop.filters]
            conclusion = self._translate_quantifier(operator, body, inner_loops, inner)
            return terms.connect_formulas("implies" if operator == "all" else "and", [*filters, conclusion])

        items = self.translate_node(loop.items, scope)
        return self.builder.quantify_list(operator, items, *self._bind_loop(loop, scope, translate_body))

    def _translate_primitive(self, node: tree.BuiltinCall, arguments: Sequence[LeanTerm]) -> LeanTerm:
        builder, function = self.builder, node.function
        match name := function.name if is_builtin(function) else "":
            case REQUIRE_FINITE.name:
                return arguments[0]
            case _ if name in FOLDS:
                return builder.fold_list(name, arguments[0])
            case "len":
                return make_call("len", INT, builder.convert_to_list(arguments[0]))
            case "provided":
                return make_call(name, arguments[1].kind, *map(builder.ascribe_type, arguments))
            case "floor":
                return builder.apply_floor(arguments[0])
            case "sqrt" | "exp" | "log":
                return builder.apply_analytic(name, arguments[0], is_partial=function.junk is not None)
            case "mdp" | "ssp" | "averager":
                return self._make_model(node.type, arguments)
        if name not in (*CERTIFIED_NAMES, "range", "determinant", "greatestDivisor", "IsRational"):
            raise ExportError(f"`{function.name}` has no definition in Lean, in {tree.quote_node(node)}")
        kinds = [get_kind(pattern.instantiate({})) for pattern in function.signature.parameters.values()]
        converted = map(builder.convert, arguments, kinds, strict=True)
        operands = [term if term.kind is INT else builder.ascribe_type(term) for term in converted]
        options = [*builder.total] if name == "matrixInverse" else []
        if name in CERTIFIED_NAMES:
            if name not in self.witness_tables:
                self.witness_tables[name] = builder.names.allocate_global(f"{name}_witnesses")
            options.append(self.witness_tables[name])
        kind = ListKind(EXT) if name == "hittingTime" else get_kind(node.type)
        return make_call(name, kind, *operands, options=options)

    def _translate_user_call(self, definition: Definition, arguments: Sequence[LeanTerm]) -> LeanTerm:
        kinds = tuple(argument.kind for argument in arguments)
        if any(frame.definition is definition for frame in self._stack):
            if (frame := self._stack[-1]).definition is not definition:
                raise ExportError(f"`{definition.name}` and `{frame.definition.name}` call each other")
            frame.argument_kinds = tuple(map(join_kinds, frame.argument_kinds, kinds, strict=True))
            function = replace(terms.make_variable(frame.self_name, frame.result_kind), precedence=terms.CALL)
            return self._apply_function(function, frame.parameter_kinds, arguments, "_ _ ")
        if (definition, kinds) not in self._functions:
            with self.builder.enter_top_level():
                self._functions[definition, kinds] = self._declare_function(definition, kinds)
        return self._apply_function(*self._functions[definition, kinds], arguments, "")

    def _apply_function(
        self, function: LeanTerm, kinds: Kinds, arguments: Sequence[LeanTerm], proof_prefix: str
    ) -> LeanTerm:
        arguments = list(map(self.builder.convert, arguments, kinds, strict=True))
        return replace(
            function,
            text=" ".join((function.text, *(term.argument for term in arguments))),
            evaluator=format_application(function.evaluator, *(term.evaluator for term in arguments)),
            proof=format_application(function.proof, *(proof_prefix + term.proof for term in arguments)),
        )

    def _declare_function(self, definition: Definition, kinds: Kinds) -> tuple[LeanTerm, Kinds]:
        """Return the function and its parameter kinds, which recursive calls widen to a fixed point."""
        builder = self.builder
        result_kind = get_kind(definition.body.type) if definition.recursive else NOTHING
        with ExitStack() as stack:
            self_name = stack.enter_context(builder.bind_local("self")) if definition.recursive else ""
            names = [stack.enter_context(builder.bind_local(name)) for name in definition.parameters]
            while True:
                parameters = list(map(terms.make_variable, names, kinds, strict=True))
                scope = dict(zip(definition.parameters, parameters, strict=True))
                self._stack.append(_Frame(definition, kinds, result_kind, self_name, kinds))
                body = self.translate_node(definition.body, scope)
                widened = (self._stack.pop().argument_kinds, join_kinds(result_kind, body.kind))
                if not definition.recursive or widened == (kinds, result_kind):
                    break
                kinds, result_kind = widened
            body = builder.convert(body, widened[1])
        if definition.recursive:
            body = builder.make_recursion(self_name, parameters, body)
        return self._declare_term(definition.name, definition.body, body, *parameters), kinds
