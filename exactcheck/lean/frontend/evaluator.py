"""Decide propositions in three-valued logic, with `UndecidedError` as the third value."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, assert_never

from exactcheck.errors import EvaluationError, UndecidedError, UnsupportedError
from exactcheck.falsifier.engine.formulas import RELATIONS
from exactcheck.lean.frontend.bounds import Placeholder, list_candidates
from exactcheck.lean.frontend.enumeration import find_values, list_samples
from exactcheck.lean.frontend.program import Program, Term
from exactcheck.lean.frontend.propositions import (
    Comparison,
    Equality,
    Equivalence,
    Junction,
    Negation,
    Proposition,
    Quantified,
    Thunk,
    conjoin,
    join_over,
    suppress_undecided,
)
from exactcheck.lean.frontend.rules.order import compare_values
from exactcheck.lean.frontend.symbolic import Translator, decode_model
from exactcheck.lean.frontend.values import Frame, Type, Value
from exactcheck.runtime.deadline import DeadlineExceededError
from exactcheck.solvers.smt import SmtSession, SmtStatus, SmtStrategy, solve_smt

_MAX_STEPS = 2_000_000
_SMT_TIMEOUT = 1.0
#: The cost of an SMT query in evaluation steps, so that `_MAX_STEPS` also bounds their number.
_SMT_STEPS = 10_000
#: The steps for trying samples before an SMT query, and after one that failed.
_SAMPLING_STEPS, _NESTED_SAMPLING_STEPS = 3_000, 100_000
_SMT_SESSION = SmtSession()


class Evaluator:
    """Evaluates terms of one `Program`. Create one for each instance, since it memoizes definitions."""

    def __init__(self, program: Program, is_heuristic: bool = False) -> None:
        """If `is_heuristic`, a quantifier that z3 cannot decide is taken to have the value that it has on the
        samples. Such results may only guide a proof that Lean checks."""
        self.program, self.is_heuristic = program, is_heuristic
        self.max_steps, self.step_count = _MAX_STEPS, 0
        self._witnesses: dict[Quantified, tuple[Value] | UndecidedError | None] = {}
        #: Descriptions of the junk values taken outside the search for a quantifier's witness.
        self.junk_values: dict[str, None] = {}
        self._definitions: dict[str, Value] = {}
        self._translator: Translator | None = None
        self._search_depth = 0
        self._uses_smt = True

    def evaluate(self, term: Term, frame: Frame) -> Value:
        return self.program.compile_term(term)(self, frame)

    def consume_steps(self, count: int) -> None:
        self.step_count += count
        if self.step_count > self.max_steps:
            raise UndecidedError(f"the evaluation exceeds {self.max_steps:,} steps")

    def record_junk(self, describe: Callable[[], str]) -> None:
        if not self._search_depth:
            with suppress(EvaluationError):
                self.junk_values[describe()] = None

    def require_concrete(self, operation: str) -> None:
        if self._translator is not None:
            raise UnsupportedError(f"{operation} inside a quantifier")

    def evaluate_definition(self, key: str) -> Value:
        if key in self._definitions:
            return self._definitions[key]
        value = self.memoize(self.program.get_definition_code(key)(self, {}))
        if self._translator is None:
            self._definitions[key] = value
        return value

    def memoize(self, value: Value) -> Value:
        """If `value` is a function, cache its results on equal integers and on identical arguments."""
        if not callable(value) or isinstance(value, Placeholder):
            return value
        results: dict[Any, tuple[Value, Value]] = {}

        def get_result(argument: Value) -> Value:
            key = argument if isinstance(argument, int) else (id(argument),)
            if key in results:
                return results[key][1]
            result = value(argument)
            # A symbolic result is valid only on its path. Junk values are recorded on first evaluation.
            if self._translator is None:
                result = self.memoize(result)
                results[key] = (argument, result)
            return result

        return get_result

    def compare(self, type_: Type, symbol: str, left: Value, right: Value) -> Proposition:
        return compare_values(self, type_, symbol, left, right)

    def remove_duplicates(self, type_: Type, values: Iterable[Value]) -> tuple[Value, ...]:
        distinct: list[Value] = []
        for value in values:
            self.consume_steps(len(distinct))
            if not any(self.decide(self.compare(type_, "==", value, other)) for other in distinct):
                distinct.append(value)
        return tuple(distinct)

    def decide(self, proposition: Proposition) -> bool:
        match proposition:
            case bool():
                return proposition
            case Comparison(symbol, left, right):
                return bool(RELATIONS[symbol](left, right))
            case Equality(expand=expand):
                return self.decide(expand())
            case Negation(part):
                return not self.decide(part)
            case Junction(is_conjunction, parts):
                return (self.find_part(parts, not is_conjunction) is None) is is_conjunction
            case Equivalence(left_thunk, right_thunk):
                return self.decide(left_thunk()) is self.decide(right_thunk())
            case Quantified(is_universal):
                if self._translator is None:
                    return (self.find_witness(proposition) is None) is is_universal
                if (junction := self.expand_quantifier(proposition)) is not None:
                    return self.decide(junction)
                return self._translator.decide_quantified(proposition)
        assert_never(proposition)

    def find_part(self, parts: Iterable[Thunk], truth: bool) -> int | None:
        """Return the index of the first part with this truth value. If none has it, all must be decided."""
        first_error = None
        for index, part in enumerate(parts):
            try:
                if self.decide(part()) is truth:
                    return index
            except UndecidedError as error:
                if self.step_count > self.max_steps or isinstance(error, DeadlineExceededError):
                    raise
                first_error = first_error or error
            except RecursionError:
                first_error = first_error or UndecidedError("a recursive definition is nested too deeply")
        if first_error:
            raise first_error
        return None

    def list_candidates(
        self, type_: Type, predicate: Callable[[Value], Proposition]
    ) -> Sequence[Value] | None:
        """Return finitely many values of `type_` outside which `predicate` is false, or None."""
        if (values := find_values(self, type_)) is not None:
            return values
        with self._searching():
            return list_candidates(self, type_, predicate)

    def list_relevant_values(self, quantified: Quantified) -> Sequence[Value] | None:
        """Return finitely many values that include every witness of `∃` or counterexample of `∀`, or None."""
        body = quantified.body
        return self.list_candidates(
            quantified.type, (lambda x: Negation(body(x))) if quantified.is_universal else body
        )

    def expand_quantifier(self, quantified: Quantified) -> Junction | None:
        values = self.list_relevant_values(quantified)
        return None if values is None else join_over(quantified.is_universal, values, quantified.body)

    def find_witness(self, quantified: Quantified) -> tuple[Value] | None:
        """Return a witness of `∃` or a counterexample of `∀` in a 1-tuple, or None if there is none."""
        if quantified not in self._witnesses:
            try:
                self._witnesses[quantified] = self._search_witness(quantified)
            except UndecidedError as error:
                # Inside another search the limits are lower, so the failure is not final.
                if self._search_depth:
                    raise
                self._witnesses[quantified] = error
        if isinstance(outcome := self._witnesses[quantified], UndecidedError):
            raise outcome
        return outcome

    def _search_witness(self, quantified: Quantified) -> tuple[Value] | None:
        if (values := self.list_relevant_values(quantified)) is not None:
            return self._find_among(quantified, values)
        with self._searching():
            samples = list_samples(self, quantified.type)
            with (
                self._limit_steps(_SAMPLING_STEPS),
                self._searching(uses_smt=False),
                suppress_undecided(),
            ):
                if witness := self._find_among(quantified, samples):
                    return witness
            if not self._uses_smt:
                raise UndecidedError(f"no sample settles the quantifier over {quantified.name}")
            try:
                return self._solve_quantifier(quantified)
            except DeadlineExceededError:
                raise
            except UndecidedError:
                with self._limit_steps(_NESTED_SAMPLING_STEPS), suppress_undecided():
                    witness = self._find_among(quantified, samples)
                    if witness or (self.is_heuristic and samples):
                        return witness
                raise

    def _find_among(self, quantified: Quantified, values: Sequence[Value]) -> tuple[Value] | None:
        index = self.find_part((partial(quantified.body, x) for x in values), not quantified.is_universal)
        return None if index is None else (values[index],)

    @contextmanager
    def _searching(self, uses_smt: bool = True) -> Iterator[None]:
        self._search_depth += 1
        used_smt, self._uses_smt = self._uses_smt, self._uses_smt and uses_smt
        try:
            yield
        finally:
            self._search_depth -= 1
            self._uses_smt = used_smt

    @contextmanager
    def _limit_steps(self, count: int) -> Iterator[None]:
        outer_limit, self.max_steps = self.max_steps, min(self.max_steps, self.step_count + count)
        try:
            yield
        finally:
            self.max_steps = outer_limit

    def _solve_quantifier(self, quantified: Quantified) -> tuple[Value] | None:
        translator = self._translator = Translator(self)
        try:
            sorts, text = translator.translate_search(quantified, is_upper=True)
        finally:
            self._translator = None
        if text == "false":
            return None
        if text != "true" or translator.is_exact:
            self.consume_steps(_SMT_STEPS)
            script = (
                "".join(f"(declare-const {name} {sort})" for name, sort in sorts.items()) + f"(assert {text})"
            )
            result = solve_smt(
                script, sorts, strategy=SmtStrategy.DEFAULT, timeout=_SMT_TIMEOUT, session=_SMT_SESSION
            )
            if result.status is SmtStatus.UNSAT:
                return None
            if result.status is SmtStatus.SAT:
                value, guards = decode_model(self, quantified.type, result.values)
                if self.decide(conjoin(*guards)) and (witness := self._find_among(quantified, [value])):
                    return witness
        raise translator.first_error or UndecidedError(f"the quantifier over {quantified.name} is undecided")
