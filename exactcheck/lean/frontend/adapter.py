"""Present an exported Lean statement to the search engine."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from enum import StrEnum, auto
from functools import partial
from typing import Any, assert_never

from exactcheck.errors import EvaluationError, UndecidedError
from exactcheck.falsifier.engine import formulas
from exactcheck.falsifier.engine.batches import Problem
from exactcheck.falsifier.engine.domains import ChoiceDomain, Domain, ListDomain
from exactcheck.falsifier.engine.frontend import Confirmation, FrontEnd, Variable
from exactcheck.lean.frontend.evaluator import Evaluator
from exactcheck.lean.frontend.functions import Recurrence
from exactcheck.lean.frontend.printing import ValuePrinter
from exactcheck.lean.frontend.program import Code, Program, Term, find_size_variables, find_variables
from exactcheck.lean.frontend.propositions import (
    Comparison,
    Equality,
    Equivalence,
    Junction,
    Negation,
    Proposition,
    Quantified,
    Thunk,
)
from exactcheck.lean.frontend.values import Frame, Scalar, Type, Value
from exactcheck.lean.frontend.witnesses import DomainBuilder, decode_value, iterate_proof_fields, make_probe
from exactcheck.numbers import Number

CONCLUSION = "⊢"


class Role(StrEnum):
    VARIABLE = auto()
    HYPOTHESIS = auto()
    TYPE = auto()
    INSTANCE = auto()
    FIXED = auto()


@dataclass(frozen=True)
class Binder:
    role: Role
    #: Unique within the statement.
    name: str
    is_accessible: bool
    #: For a type binder, the chosen type.
    type: Term
    variable_id: int | None
    #: The source text of a fixed value, or of a chosen type as a function of `size_ids`.
    text: str
    size_ids: tuple[int, ...]


def read_binders(items: Iterable[Mapping[str, Any]]) -> tuple[Binder, ...]:
    binders: dict[str, Binder] = {}
    for item in items:
        name = item["name"] if item["is_accessible"] else f"{item['name']}✝"
        while name in binders:
            name += "✝"
        binders[name] = Binder(
            Role(item["role"]),
            name,
            item["is_accessible"],
            item.get("type", ["erased"]),
            item.get("id"),
            item.get("text", ""),
            tuple(item.get("sizes", ())),
        )
    return tuple(binders.values())


@dataclass(frozen=True)
class Equation:
    """A hypothesis that defines a function variable, explicitly or as a recurrence of `order` terms."""

    variable_id: int
    hypothesis_id: int
    order: int
    #: The function, or the step of the recurrence.
    term: Term
    #: The source text of `term`, as a function of the variables `parameter_ids`.
    text: str
    parameter_ids: list[int]


def select_equations(items: Iterable[Mapping[str, Any]]) -> dict[int, Equation]:
    """Return at most one equation for each variable, such that no definition depends on itself."""
    equations: dict[int, Equation] = {}
    for equation in (Equation(**item) for item in items):
        if equation.variable_id not in equations.keys() | expand_dependencies(
            equation.parameter_ids, equations
        ):
            equations[equation.variable_id] = equation
    return equations


def expand_dependencies(variable_ids: Iterable[int], equations: Mapping[int, Equation]) -> set[int]:
    """Return `variable_ids` and the variables from which they are computed."""
    direct = set(variable_ids)
    return direct.union(
        *(expand_dependencies(equations[x].parameter_ids, equations) for x in direct & equations.keys())
    )


@dataclass(eq=False)
class LeanProblem(Problem):
    """A statement with its type binders instantiated. It is pickled for the workers."""

    program: Program
    binders: tuple[Binder, ...]
    conclusion: Term
    equations: Mapping[int, Equation]
    max_size: int
    #: See `Evaluator`.
    is_heuristic: bool = False
    # One evaluation may need several SMT queries.
    initial_evaluation_timeout = 1.5

    def __post_init__(self) -> None:
        super().__init__(self.max_size)

    def __reduce__(self) -> tuple[Any, ...]:
        return LeanProblem, tuple(getattr(self, field.name) for field in fields(self))

    def create_front_end(self, constant: str | None = None) -> LeanFrontEnd:
        return LeanFrontEnd(self)


@dataclass(frozen=True, eq=False)
class Source:
    """A hypothesis or the conclusion."""

    evaluate: Callable[[LeanEvaluation], Proposition]
    variables: tuple[str, ...]


class LeanFrontEnd(FrontEnd):
    has_junk_values = True

    def __init__(self, problem: LeanProblem) -> None:
        self.problem, self.program = problem, problem.program
        #: By variable id, the variable's name and the code of its type.
        self.slots: dict[int, tuple[str, Code]] = {}
        self.variables: dict[str, Variable] = {}
        self.hypotheses: dict[str, Source] = {}
        terms = [*(binder.type for binder in problem.binders), problem.conclusion]
        self._size_ids = set[int]().union(*map(find_size_variables, terms))
        self._probe: dict[int, Value] = {}
        for binder in problem.binders:
            for size_id in binder.size_ids:
                self._add_variable(binder.name, size_id, ["type", "Nat", []])
            if binder.variable_id is not None and binder.role is Role.VARIABLE:
                self._add_variable(binder.name, binder.variable_id, binder.type)
            elif binder.variable_id is not None:
                self._probe[binder.variable_id] = None
        satisfied = {equation.hypothesis_id for equation in problem.equations.values()}
        for binder in problem.binders:
            if binder.role is Role.HYPOTHESIS and binder.variable_id not in satisfied:
                self.hypotheses[binder.name] = self._make_source(binder.type)
        self.equation_codes = {
            x: self.program.compile_term(equation.term) for x, equation in problem.equations.items()
        }
        self.claims = {CONCLUSION: self._make_source(problem.conclusion)}

    def _list_names(self, term: Term) -> tuple[str, ...]:
        variable_ids = expand_dependencies(find_variables(term), self.problem.equations)
        return tuple(self.slots[x][0] for x in sorted(variable_ids) if x in self.slots)

    def _make_source(self, term: Term) -> Source:
        code, free = self.program.compile_term(term), find_variables(term) & self._probe.keys()
        return Source(
            lambda evaluation: code(evaluation.evaluator, evaluation.get_frame(free)), self._list_names(term)
        )

    def _add_variable(self, name: str, variable_id: int, type_term: Term) -> None:
        evaluator = Evaluator(self.program)
        code, free = self.program.compile_type(type_term), find_variables(type_term) & self._probe.keys()
        probe_type = code(evaluator, self._probe)
        builder = DomainBuilder(evaluator)
        domain: Domain
        if (equation := self.problem.equations.get(variable_id)) is None:
            domain = builder.build_domain(probe_type, lambda evaluation, _: evaluation.get_type(variable_id))
        elif equation.order:
            term_type = probe_type.get_codomain(None)
            item = builder.build_domain(
                term_type, lambda evaluation, _: evaluation.get_type(variable_id).get_codomain(None)
            )
            domain = ListDomain(item, equation.order)
        else:
            domain = ChoiceDomain((0,))
        parents = self._list_names(type_term)
        self._probe[variable_id] = make_probe(probe_type)
        self.slots[variable_id] = (
            name,
            lambda evaluation, _: code(evaluation.evaluator, evaluation.get_frame(free)),
        )
        is_natural = probe_type is Scalar.NAT
        self.variables[name] = Variable(
            domain,
            parents={*parents}.union(*(self.variables[parent].parents for parent in parents)),
            is_shape=is_natural and variable_id in self._size_ids,
            is_count=is_natural,
            type_key=repr(type_term),
        )
        if builder.has_proof_fields:
            self.hypotheses[f"the proof fields of {name}"] = Source(
                partial(_conjoin_proof_fields, variable_id), (*parents, name)
            )

    def evaluate_candidate(
        self, values: Mapping[str, Value], max_size: int, cache: dict[Any, Any]
    ) -> LeanEvaluation:
        return LeanEvaluation(self, values, max_size, cache)

    def confirm_candidate(
        self, values: Mapping[str, Value], drop: tuple[str, ...], max_size: int
    ) -> Confirmation:
        evaluation = LeanEvaluation(self, values, max_size)
        try:
            if not all(map(evaluation.decide, self.hypotheses.values())) or evaluation.decide(
                self.claims[CONCLUSION]
            ):
                return Confirmation.NOT_REFUTED
            for variable_id in self.slots:
                evaluation.format_variable(variable_id, has_vector_notation=True)
        except EvaluationError:
            return Confirmation.UNDECIDED
        return Confirmation.REFUTED


def _conjoin_proof_fields(variable_id: int, evaluation: LeanEvaluation) -> Proposition:
    return Junction(
        True, list(iterate_proof_fields(evaluation.get_type(variable_id), evaluation.get_value(variable_id)))
    )


class LeanEvaluation(formulas.Evaluation):
    def __init__(
        self,
        front_end: LeanFrontEnd,
        values: Mapping[str, Value],
        max_size: int,
        cache: dict[Any, Any] | None = None,
    ) -> None:
        super().__init__(values, max_size)
        self._cache = {} if cache is None else cache
        self.front_end, self.evaluator = (
            front_end,
            Evaluator(front_end.program, front_end.problem.is_heuristic),
        )
        self._types: dict[int, Type] = {}
        self._decoded: dict[int, Value] = {}

    def get_type(self, variable_id: int) -> Type:
        if variable_id not in self._types:
            self._types[variable_id] = self.front_end.slots[variable_id][1](self, {})
        return self._types[variable_id]

    def get_value(self, variable_id: int) -> Value:
        """Return the value of a variable, or None for a hypothesis."""
        if variable_id not in self._decoded and (slot := self.front_end.slots.get(variable_id)):
            self._decoded[variable_id] = self._decode_variable(variable_id, self.values[slot[0]])
        return self._decoded.get(variable_id)

    def _decode_variable(self, variable_id: int, point: Any) -> Value:
        type_ = self.get_type(variable_id)
        if (equation := self.front_end.problem.equations.get(variable_id)) is None:
            return decode_value(self.evaluator, type_, point)
        function = self.front_end.equation_codes[variable_id](
            self.evaluator, self.get_frame(equation.parameter_ids)
        )
        if not equation.order:
            return function
        initial = [decode_value(self.evaluator, type_.get_codomain(None), x) for x in point]
        return Recurrence(self.evaluator, function, equation.order, initial)

    def format_variable(self, variable_id: int, has_vector_notation: bool) -> list[str]:
        """Return the Lean term of a variable or, if an equation defines it, those of its initial terms."""
        printer, type_ = ValuePrinter(self.evaluator, has_vector_notation), self.get_type(variable_id)
        value = self.get_value(variable_id)
        if (equation := self.front_end.problem.equations.get(variable_id)) is None:
            return [printer.format_value(type_, value)]
        return [
            printer.format_value(type_.get_codomain(None), value(index)) for index in range(equation.order)
        ]

    def get_frame(self, variable_ids: Iterable[int]) -> Frame:
        return {variable_id: self.get_value(variable_id) for variable_id in variable_ids}

    def count_steps(self) -> int:
        return self.evaluator.step_count

    def decide(self, source: Source) -> bool:
        return self.evaluator.find_part([partial(source.evaluate, self)], True) is not None

    def unroll(self, source: Source) -> formulas.Formula:
        return self._defer(source, (), partial(source.evaluate, self))

    def list_parts(self, proposition: Proposition) -> list[Thunk] | None:
        """Return the direct subformulas, or None for an atom or a quantifier with infinitely many cases."""
        match proposition:
            case Equality(expand=expand):
                return [expand]
            case Negation(part):
                return [lambda: part]
            case Junction(_, parts):
                return list(parts)
            case Equivalence(left, right):
                return [left, right]
            case Quantified() if junction := self.evaluator.expand_quantifier(proposition):
                return list(junction.parts)
        return None

    def _defer(self, source: Source, path: tuple[int, ...], thunk: Thunk) -> formulas.Formula:
        def expand(_: bool) -> formulas.Formula:
            try:
                return self._convert(source, path, thunk())
            except RecursionError:
                raise UndecidedError("a recursive definition is nested too deeply") from None

        return formulas.Lazy(expand, (SideOperand(source, None, 0),))

    def _decide_cached(self, source: Source, path: tuple[int, ...], proposition: Proposition) -> bool:
        """Decide a quantifier once for all candidates that print alike in the variables of `source`."""
        slots = self.front_end.slots.items()
        terms = (self.format_variable(x, True) for x, (name, _) in slots if name in source.variables)
        key = (source, path, *map(tuple, terms))
        if key not in self._cache:
            self._cache[key] = self.evaluator.decide(proposition)
        return bool(self._cache[key])

    def _convert(self, source: Source, path: tuple[int, ...], proposition: Proposition) -> formulas.Formula:
        thunks = self.list_parts(proposition)
        parts = [self._defer(source, (*path, index), thunk) for index, thunk in enumerate(thunks or ())]
        match proposition:
            case Comparison(symbol, left, right):
                operands = (SideOperand(source, path, 0), SideOperand(source, path, 1))
                return formulas.Comparison(symbol, (left, right), operands)
            case Junction(is_conjunction) | Quantified(is_conjunction) if thunks is not None:
                return formulas.And(parts) if is_conjunction else formulas.Or(parts)
            case bool():
                return formulas.Predicate(proposition, (SideOperand(source, None, 0),))
            case Junction() | Quantified():
                truth = self._decide_cached(source, path, proposition)
                return formulas.Predicate(truth, (SideOperand(source, None, 0),))
            case Equality():
                return parts[0]
            case Negation():
                return formulas.Not(parts[0])
            case Equivalence():
                return formulas.Iff(*parts)
        assert_never(proposition)


@dataclass(frozen=True)
class SideOperand(formulas.Operand):
    """One side of the comparison at the subformula indices `path`. With no path, the whole source."""

    source: Source
    path: tuple[int, ...] | None
    side: int

    def evaluate(self, evaluation: LeanEvaluation) -> Number:
        proposition = self.source.evaluate(evaluation)
        for index in self.path or ():
            parts = evaluation.list_parts(proposition) or []
            proposition = parts[index]() if index < len(parts) else False
        if not isinstance(proposition, Comparison):
            raise UndecidedError("the comparison does not exist on this candidate")
        return proposition.right if self.side else proposition.left

    def list_reads(self, evaluation: LeanEvaluation) -> list[tuple[str]]:
        return [(name,) for name in self.source.variables]
