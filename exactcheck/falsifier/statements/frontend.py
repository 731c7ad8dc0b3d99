"""A case as a front end of the engine: its fixed variables, with any values of the others' declared types."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, assert_never

from flint import fmpq

from exactcheck.errors import EvaluationError, InputError, prefix_errors
from exactcheck.falsifier.engine import domains as engine
from exactcheck.falsifier.engine.frontend import Confirmation, FrontEnd, Variable
from exactcheck.falsifier.engine.ranges import EmptyDomainError, NumberKind
from exactcheck.falsifier.engine.slots import Value
from exactcheck.falsifier.engine.smt_terms import SmtScript
from exactcheck.falsifier.statements.dependencies import TOP_SCOPE, NodeOperand
from exactcheck.falsifier.statements.memoization import CachingContext, memoize_statement
from exactcheck.falsifier.statements.models import ModelDomain, ModelEditor
from exactcheck.falsifier.statements.translation import SymbolicEvaluation
from exactcheck.falsifier.statements.unrolling import StatementEvaluation
from exactcheck.formats.cases import Case
from exactcheck.formats.instances import InstanceReader, MissingVariableError
from exactcheck.formats.writing import serialize_round_trip
from exactcheck.language import domains, membership, tree, types
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.tree import Node
from exactcheck.language.verdicts import Verdict
from exactcheck.solvers import find_witness
from exactcheck.verifier.verification import compute_verdict
lazy from exactcheck.language.vocabulary import linear_algebra


class StatementFrontEnd(FrontEnd):
    """Raises `InputError` if the case's instance is unreadable, or outside its types whatever the rest is."""

    editor = ModelEditor()

    def __init__(self, case: Case, context: Context, free_constant: str | None = None) -> None:
        #: Only for screening. Verdicts are about `case.statement`.
        statement = self.statement = memoize_statement(case.statement)
        self.case, self.claims, self.has_junk_values = case, statement.claims, statement.lean_semantics
        conditions = {f"the type of {name}": x.condition for name, x in statement.variables.items()}
        self.hypotheses = {name: x for name, x in {**conditions, **statement.hypotheses}.items() if x}
        with prefix_errors(case.name):
            fixed = self.fixed_values = InstanceReader(case, context).read_fixed_variables()
        default = fixed.pop(free_constant or "", None)
        derived = [name for name in case.instance if name not in fixed and name != free_constant]
        self.derived_values = {name: partial(self._derive_value, name) for name in derived}
        formulas = [*statement.hypotheses.values(), *statement.claims.values()]
        self._nodes = nodes = list(statement.iterate_reachable(formulas))
        numbers = {x.value for x in nodes if isinstance(x, tree.Literal) and type(x.value) in (int, fmpq)}
        self.literals = sorted({fmpq(x) for x in numbers if x not in (0, 1)})
        operands = (x for node in nodes for x in _list_singular_operands(node))
        self.singular_operands = [NodeOperand(x, TOP_SCOPE) for x in operands if self._is_closed(x)]
        self.variables = dict(self._describe_variables({free_constant: default}))
        free = (x.domain for name, x in statement.variables.items() if name not in (*fixed, *derived))
        item_types = {types.get_array_shape(domains.get_static_type(domain))[1] for domain in free}
        self.has_linear_structures = not item_types.isdisjoint((types.MDP, types.SSP))
        evaluator = Evaluator(statement, fixed, context)
        for name in fixed:
            condition = filter(None, [statement.variables[name].condition])
            if self.variables[name].parents | statement.find_variables(condition) <= fixed.keys():
                with prefix_errors(f"{case.name}: instance"):
                    membership.require_variable(evaluator, name)

    def _describe_variables(self, defaults: Mapping[str | None, Value]) -> Iterator[tuple[str, Variable]]:
        statement, find_variables = self.statement, self.statement.find_variables
        shapes = find_variables(x for v in statement.variables.values() for x in _list_lengths(v.domain))
        calls = (x for x in self._nodes if isinstance(x, tree.BuiltinCall))
        counts = find_variables(x.arguments[-1] for x in calls if x.function.name == "range")
        hypotheses, iterate_nodes = statement.hypotheses.values(), statement.iterate_reachable
        summed = find_variables(x for x in hypotheses if any(map(_is_unit_sum, iterate_nodes([x]))))
        for name, declared in statement.variables.items():
            static_type, default = domains.get_static_type(declared.domain), defaults.get(name)
            parents = find_variables(domains.iterate_expressions(declared.domain))
            variable = Variable(
                convert_domain(declared.domain),
                parents,
                shape_parents=parents - self._find_entry_parents(declared.domain),
                is_shape=static_type in types.INTEGERS and name in shapes,
                is_count=static_type in types.INTEGERS and name in counts,
                type_key=static_type,
                prefers_distribution=name in summed,
                typical_value=default if isinstance(default, int | fmpq) else None,
                supports_smt=static_type != types.AVERAGER,
                invariant=self._build_invariant(name, declared.domain),
            )
            yield name, variable

    def _find_entry_parents(self, domain: domains.Domain) -> set[str]:
        """Return the parents whose entries may affect `domain`. For `policy(M)` only the shape of M does."""
        return self.statement.find_variables(
            node
            for node in self.statement.iterate_reachable(domains.iterate_expressions(domain))
            if not (isinstance(node, tree.Name | tree.Literal) or node.type is types.MDP)
            and not (isinstance(node, tree.BuiltinCall) and node.function.shape_only)
        )

    def _is_closed(self, node: Node) -> bool:
        """Return whether `node` is a number that depends on variables, and on no bound variable."""
        parts = [node]
        for part in parts:
            parts += tree.iterate_children(part)
        is_bound = any(isinstance(x, tree.Name) and x.kind == "local" for x in parts)
        return node.type in types.NUMBERS and not is_bound and bool(self.statement.find_variables([node]))

    def _build_invariant(self, name: str, domain: domains.Domain) -> Node | None:
        if not isinstance(domain, domains.ListDomain) or domain.constraint not in ("symmetric", "psd", "pd"):
            return None
        # Parsing `is_psd(name)` could resolve to a function that the statement defines.
        predicate = self.statement.declarations.vocabulary.get_overloads(f"is_{domain.constraint}")[0]
        argument = tree.Name(name, "variable", text=name, type=domains.get_static_type(domain))
        return tree.BuiltinCall(predicate, (argument,), text=f"{predicate.name}({name})", type=types.BOOL)

    def _derive_value(self, name: str, evaluation: Any) -> Value:
        reader = InstanceReader(self.case, evaluation.evaluator.context, evaluation.values)
        try:
            return reader.read_variable(name)
        except MissingVariableError:
            raise InputError(
                f"{self.case.name}: instance.{name} is needed for a type before the variables that it "
                "refers to have values; declare those first"
            ) from None
        except InputError as error:
            raise EmptyDomainError(str(error)) from None

    def check_value(self, evaluation: StatementEvaluation, name: str) -> None:
        domain = self.statement.variables[name].domain
        try:
            membership.require_member(evaluation.evaluator, domain, evaluation.values[name], name)
        except InputError as error:
            raise EmptyDomainError(str(error)) from None

    def evaluate_candidate(
        self, values: Mapping[str, Value], max_size: int, cache: dict[Any, Any]
    ) -> StatementEvaluation:
        evaluator = Evaluator(self.statement, values, CachingContext(max_size, cache))
        return StatementEvaluation(evaluator, len(self._nodes))

    def prepare_symbolic(self, evaluation: StatementEvaluation, script: SmtScript) -> SymbolicEvaluation:
        return SymbolicEvaluation(evaluation.evaluator, script)

    def confirm_candidate(
        self, values: Mapping[str, Value], drop: tuple[str, ...], max_size: int
    ) -> Confirmation:
        """Serialize the instance, read it back, and judge it as `verify` does."""
        try:
            case = build_instance_case(self.case, values, drop)
            result = compute_verdict(case, Context(find_witness, max_size))
        except InputError:
            return Confirmation.NOT_REFUTED
        except EvaluationError:
            return Confirmation.UNDECIDED
        if result.verdict == Verdict.REFUTED:
            return Confirmation.REFUTED_BY_JUNK if result.evaluator.junk_notes else Confirmation.REFUTED
        return Confirmation.UNDECIDED if result.verdict == Verdict.UNDECIDED else Confirmation.NOT_REFUTED


def build_instance_case(case: Case, values: Mapping[str, Value], drop: tuple[str, ...]) -> Case:
    """Serialize `values`. A fixed or derived value without an exact form keeps its expression in `case`."""
    ordered = {name: values[name] for name in case.statement.variables}
    instance = serialize_round_trip(case.statement, ordered, case.instance)
    return Case(case.statement, instance, drop, name=case.name, directory=case.directory)


def convert_domain(domain: domains.Domain) -> engine.Domain:
    match domain:
        case domains.NumberDomain(kind, interval):
            if interval is None:
                return engine.NumberDomain(NumberKind(kind))
            low, high = _convert_bound(interval.low), _convert_bound(interval.high)
            return engine.NumberDomain(
                NumberKind(kind), low, high, low_closed=interval.low_closed, high_closed=interval.high_closed
            )
        case domains.ChoiceDomain(options):
            return engine.ChoiceDomain(options)
        case domains.ListDomain(item, length, loop, constraint):
            return engine.ListDomain(
                convert_domain(item),
                (lambda x, outer: membership.evaluate_size(x.evaluator, length, outer)) if length else None,
                (lambda x, outer: membership.compute_item_bindings(x.evaluator, domain, outer))
                if loop
                else None,
                engine.ListConstraint(constraint) if constraint else None,
                getattr(linear_algebra, f"is_{constraint}") if constraint in ("psd", "pd") else None,
            )
        case domains.RecordDomain(fields):
            return engine.RecordDomain({name: convert_domain(field) for name, field in fields.items()})
        case domains.ModelDomain():
            return ModelDomain(domain)
    assert_never(domain)


def _convert_bound(node: Node) -> Value:
    if (value := tree.get_literal_number(node)) is not None:
        return value
    return lambda evaluation, bindings: evaluation.evaluate_node(node, bindings)


def _list_lengths(domain: domains.Domain) -> Iterator[Node]:
    match domain:
        case domains.ListDomain(item, length, loop):
            yield from filter(None, (length, loop and loop.items))
            yield from _list_lengths(item)
        case domains.RecordDomain(fields):
            for field in fields.values():
                yield from _list_lengths(field)
        case domains.ModelDomain():
            yield from domains.iterate_expressions(domain)


def _list_singular_operands(node: Node) -> list[Node]:
    if isinstance(node, tree.Arithmetic):
        return [step.operand for step in node.steps if step.operator in ("/", "//", "%")]
    return list(node.arguments) if isinstance(node, tree.BuiltinCall) and node.function.junk else []


def _is_unit_sum(node: Node) -> bool:
    match node:
        case tree.Comparison(tree.BuiltinCall(function), (tree.Step("==", tree.Literal(value)),)):
            return function.name == "sum" and value == 1
    return False
