"""Complete a partial instance: each variable that it leaves free becomes symbolic, on a region."""

from collections.abc import Sequence
from typing import assert_never

from exactcheck.errors import InputError, UndecidedError, prefix_errors
from exactcheck.formats.cases import Case
from exactcheck.formats.instances import InstanceReader
from exactcheck.formats.model_tables import MODEL_BUILDERS, ModelBuilder
from exactcheck.language import domains
from exactcheck.language.context import Context
from exactcheck.language.domains import Domain, ListDomain, NumberDomain
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.membership import Bindings, compute_item_bindings, evaluate_size, require_variable
from exactcheck.language.tree import Node
from exactcheck.language.types import Value
from exactcheck.language.vocabulary.linear_algebra import is_pd, is_psd
from exactcheck.numbers import INF, NEG_INF, Infinity, Number, ceil, floor, sum_numbers
from exactcheck.verifier.proofs.models import build_mdp, is_symbolic
from exactcheck.verifier.proofs.region import Region
from exactcheck.verifier.proofs.symbolic import Symbolic
from exactcheck.verifier.proofs.terms import Generator

#: The suffix of a variable that selects one of finitely many values.
SELECTOR_SUFFIX = ".choice"
MAX_CHOICES = 1_000
MAX_FREE_NUMBERS = 60


class OutOfDomainError(Exception):
    """The region lies outside the type of a free variable, so the statement makes no claim there."""


class NotFreeError(InputError):
    """A variable ranges over more than a proof can cover, and must be fixed."""


class SymbolicReader(InstanceReader):
    """Maps some point to every value of a free variable's type. Other points raise `OutOfDomainError`.

    A real is a variable of the same name. One of finitely many values is selected by the range into which a
    further variable falls, so that the proof's case splits cover these choices too.
    """

    def __init__(self, case: Case, context: Context, region: Region) -> None:
        builders = {kind: _make_fixed_builder(kind) for kind in MODEL_BUILDERS} | {"mdp": build_mdp}
        super().__init__(case, context, builders=builders)
        self.region = region
        self.free: dict[str, Value] = {}
        self._free_number_count = 0

    def complete_instance(self) -> Evaluator:
        """Check only the given values. A free one covers its type, and for `rational` all the reals."""
        values = {name: self.read_variable(name) for name in self.statement.variables}
        evaluator = Evaluator(self.statement, values, self._evaluator.context)
        with prefix_errors("instance"):
            for name in values:
                if name not in self.free:
                    require_variable(evaluator, name)
        return evaluator

    def _resolve_variable(self, name: str) -> Value:
        declared = self.statement.variables[name]
        # No size is inferred from the data, since another value of it may fit too.
        if name in self.case.instance or declared.default:
            return super()._resolve_variable(name)
        self.values[name] = self.free[name] = value = self._make_free_value(declared.domain, name, {})
        _require_in_domain(not declared.condition or self._evaluate_node(declared.condition, {}))
        return value

    def _evaluate_node(self, node: Node, bindings: Bindings) -> Value:
        self._read_dependencies(node)
        return self._evaluator.evaluate(node, bindings)

    def _evaluate_size(self, node: Node, bindings: Bindings) -> int:
        self._read_dependencies(node)
        size = evaluate_size(self._evaluator, node, bindings)
        self._evaluator.context.check_size_limit(size, "free entries")
        return size

    def _make_free_value(self, domain: Domain, location: str, bindings: Bindings) -> Value:
        match domain:
            case NumberDomain():
                return self._make_number(domain, location, bindings)
            case domains.ChoiceDomain(options):
                return self._select_option(options, location)
            case ListDomain():
                return self._make_list(domain, location, bindings)
            case domains.RecordDomain(fields):
                record: dict[str, Value] = {}
                for name, field in fields.items():
                    record[name] = self._make_free_value(field, f"{location}.{name}", {**bindings, **record})
                return record
            case domains.ModelDomain(kind, states, actions, like):
                if kind == "mdp" and like:
                    return self._make_mdp(self._evaluate_node(like, bindings).action_counts, location)
                if kind == "mdp" and states and actions:
                    action_count = self._evaluate_size(actions, bindings)
                    return self._make_mdp([action_count] * self._evaluate_size(states, bindings), location)
                raise _make_not_free_error(location, domain, "it is not an mdp of a given size")
            case _:
                assert_never(domain)

    def _make_real(self, location: str) -> Symbolic:
        self._free_number_count += 1
        if self._free_number_count > MAX_FREE_NUMBERS:
            raise NotFreeError(f"more than {MAX_FREE_NUMBERS} numbers are free; fix some in [instance]")
        return Symbolic(Generator(location).term, self.region)

    def _select_option(self, options: Sequence[Value], location: str) -> Value:
        _require_in_domain(len(options) > 0)
        return options[self._make_real(location + SELECTOR_SUFFIX).clamp_floor(0, len(options) - 1)]

    def _make_number(self, domain: NumberDomain, location: str, bindings: Bindings) -> Number:
        interval = domain.interval
        low: Number = NEG_INF
        high: Number = INF
        if interval:
            low, high = (self._evaluate_node(end, bindings) for end in (interval.low, interval.high))
        number: Number
        if domain.kind in ("nat", "int"):
            first = 0 if domain.kind == "nat" and low is NEG_INF else low
            is_finite = not isinstance(first, Infinity) and not isinstance(high, Infinity)
            if not is_finite or ceil(high) - floor(first) > MAX_CHOICES:
                raise _make_not_free_error(location, domain, f"it has more than {MAX_CHOICES:,} values")
            number = self._select_option(range(floor(first), ceil(high) + 1), location)
            _require_in_domain(domain.kind == "int" or number >= 0)
        else:
            number = self._make_real(location)
            ends = ((low, interval.low_closed), (high, interval.high_closed)) if interval else ()
            if infinities := [end for end, is_closed in ends if is_closed and isinstance(end, Infinity)]:
                number = self._select_option([number, *infinities], location)
        if interval:
            _require_in_domain(number >= low if interval.low_closed else number > low)
            _require_in_domain(number <= high if interval.high_closed else number < high)
        return number

    def _make_list(self, domain: ListDomain, location: str, bindings: Bindings) -> tuple[Value, ...]:
        constraint, item = domain.constraint, domain.item
        if constraint == "subset" and isinstance(item, NumberDomain) and item.interval:
            candidates = range(self._evaluate_size(item.interval.high, bindings))
            return tuple(k for k in candidates if self._select_option((False, True), f"{location}[{k}]"))
        if domain.loop:
            self._read_dependencies(domain.loop.items)
            scopes = compute_item_bindings(self._evaluator, domain, bindings)
        elif domain.length:
            scopes = [bindings] * self._evaluate_size(domain.length, bindings)
        else:
            raise _make_not_free_error(location, domain, "its length is not given")
        if constraint == "distribution" and isinstance(item, NumberDomain) and not item.interval:
            return self._make_distribution(len(scopes), location)
        indices = range(len(scopes))
        items = tuple(self._make_free_value(item, f"{location}[{i}]", scopes[i]) for i in indices)
        if constraint in ("symmetric", "psd", "pd"):
            items = tuple(tuple(items[min(i, j)][max(i, j)] for j in indices) for i in indices)
            _require_in_domain(constraint == "symmetric" or (is_psd if constraint == "psd" else is_pd)(items))
        elif constraint == "distribution":
            _require_in_domain(all(p >= 0 for p in items) and sum_numbers(items) == 1)
        elif constraint == "same_shape":
            _require_in_domain(len({model.action_counts for model in items}) == 1)
        return items

    def _make_distribution(self, size: int, location: str) -> tuple[Value, ...]:
        _require_in_domain(size > 0)
        first = [self._make_real(f"{location}[{i}]") for i in range(size - 1)]
        entries = (*first, 1 - sum_numbers(first))
        _require_in_domain(all(p >= 0 for p in entries) and all(p <= 1 for p in first))
        return entries

    def _make_mdp(self, action_counts: Sequence[int], location: str) -> Value:
        _require_in_domain(min(action_counts, default=0) > 0)
        suffixes = [[f"[{s}][{a}]" for a in range(count)] for s, count in enumerate(action_counts)]
        rows = [[self._make_distribution(len(suffixes), f"{location}.P{x}") for x in row] for row in suffixes]
        return build_mdp(rows, [[self._make_real(f"{location}.r{x}") for x in row] for row in suffixes])


def list_free_variables(case: Case) -> list[str]:
    return [name for name in case.statement.source.given if name not in case.instance]


def _require_in_domain(condition: object) -> None:
    if not condition:
        raise OutOfDomainError


def _make_not_free_error(location: str, domain: Domain, reason: str) -> NotFreeError:
    subject = f"{location}, of type {domain.text},"
    return NotFreeError(f"{subject} cannot be left free, as {reason}; give it in [instance]")


def _make_fixed_builder(kind: str) -> ModelBuilder:
    def build_model(*parts: Value) -> Value:
        if is_symbolic(parts):
            raise UndecidedError(f"the entries of an {kind} cannot depend on free variables")
        return MODEL_BUILDERS[kind](*parts)

    return build_model
