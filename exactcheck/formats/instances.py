"""Read the `[instance]` of a case: each value by its declared type, and omitted sizes from the data."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any, assert_never

from flint import fmpq

from exactcheck.errors import InputError, UndefinedError, format_suggestion, prefix_errors
from exactcheck.formats.cases import Case
from exactcheck.formats.model_tables import MODEL_BUILDERS, ModelBuilder, read_model, read_sparse_entries
from exactcheck.language import domains, membership, tree, types
from exactcheck.language.context import STEPS_PER_ENTRY, Context
from exactcheck.language.domains import Domain, ListDomain, NumberDomain, RecordDomain, get_static_type
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.membership import Bindings, reject_undefined_type
from exactcheck.language.signatures import to_integer
from exactcheck.language.source import describe_raw, expect_table
from exactcheck.language.trace import format_value
from exactcheck.language.tree import Node, quote_node
from exactcheck.language.types import Type, Value
from exactcheck.numbers import Infinity, Number, Real, as_rational, parse_number

#: Only a sparse row needs the bound variables of its type, so they are computed on demand.
type _LazyBindings = Callable[[], Bindings]

#: An omitted size such as the n of `vector(n + 1)` is searched up to this far above the length.
_SIZE_SEARCH_MARGIN = 64


class MissingVariableError(InputError):
    """The instance does not give a variable, and its data does not determine it."""


class InstanceReader:
    """Reads each variable when it is first needed. An entry may be an expression in other variables.

    `known` supplies variables that the case leaves free.
    """

    def __init__(
        self,
        case: Case,
        context: Context,
        known: Mapping[str, Value] | None = None,
        builders: Mapping[str, ModelBuilder] = MODEL_BUILDERS,
    ) -> None:
        self.case, self.statement, self.builders = case, case.statement, builders
        self.values: dict[str, Value] = dict(known or {})
        self._evaluator = Evaluator(self.statement, self.values, context)
        self._numbers: dict[str, Number] = {}
        self._stack: list[str] = []
        for name in case.instance:
            if name not in self.statement.variables:
                hint = format_suggestion(name, self.statement.variables)
                if name in ("expect", "drop", "statement"):
                    hint = "; it belongs at the top of the file, above the first [table]"
                elif name in self.statement.lets:
                    hint = "; it is computed, so it can only be pinned, under [values]"
                raise InputError(f"instance: the statement has no variable {name!r}{hint}")

    def read_complete_instance(self) -> Evaluator:
        """An evaluator on the whole instance, whose values are checked against their declared types."""
        values: dict[str, Value] = {}
        evaluator = Evaluator(self.statement, values, self._evaluator.context)
        for name in self.statement.variables:
            values[name] = self.read_variable(name)
            with prefix_errors("instance"):
                membership.require_variable(evaluator, name)
        return evaluator

    def read_fixed_variables(self) -> dict[str, Value]:
        """The variables that a partial instance determines. Their ranges are not checked."""
        for name in self.statement.variables:
            with suppress(MissingVariableError):
                self.read_variable(name)
        return {name: self.values[name] for name in self.statement.variables if name in self.values}

    def read_variable(self, name: str) -> Value:
        if name not in self.values:
            if name in self._stack:
                error_class = InputError if name in self.case.instance else MissingVariableError
                raise error_class(f"instance: the value of {name} depends on itself; give it as a number")
            self._stack.append(name)
            try:
                self.values[name] = self._resolve_variable(name)
            finally:
                self._stack.pop()
        return self.values[name]

    def _resolve_variable(self, name: str) -> Value:
        domain, default = self.statement.variables[name].domain, self.statement.variables[name].default
        if name in self.case.instance:
            return self._read_value(domain, self.case.instance[name], f"instance.{name}", dict)
        if default:
            return self._evaluate(default, f"constants.{name}")
        if get_static_type(domain) in types.INTEGERS and (size := self._infer_size(name)) is not None:
            return size
        raise MissingVariableError(f"instance: {name} is missing; give it a value of type {domain.text}")

    def read_expression(self, text: str, expected: Type, location: str) -> Value:
        with prefix_errors(location):
            node = self.statement.parse_expression(text)
            if types.join_types(node.type, expected) != expected:
                raise InputError(f"{quote_node(node)} has type {node.type}, but {expected} is needed")
        return self._evaluate(node, location)

    def _evaluate(self, node: Node, location: str) -> Value:
        self._read_dependencies(node)
        try:
            value = self._evaluator.evaluate(node)
        except UndefinedError as error:
            raise InputError(f"{location}: {error.format_with_subterm()}") from None
        for subterm in self._evaluator.junk_notes:
            raise InputError(f"{location}: {quote_node(subterm)} is undefined")
        return value

    def _read_dependencies(self, node: Node, excluded: str | None = None) -> None:
        for name in sorted(self.statement.find_variables([node]) - {excluded}):
            self.read_variable(name)

    def read_number(self, raw: object, location: str) -> Number:
        if type(raw) is int or isinstance(raw, fmpq | Real | Infinity):
            return raw
        if not isinstance(raw, str):
            raise InputError(f"{location} must be a number, not {describe_raw(raw)}")
        if raw not in self._numbers:
            try:
                self._numbers[raw] = parse_number(raw)
            except InputError as error:
                if not _looks_like_expression(raw):
                    raise InputError(f"{location}: {error}") from None
                self._numbers[raw] = self.read_expression(raw, types.REAL, location)
        return self._numbers[raw]

    def read_rational(self, raw: object, location: str) -> Value:
        """As `read_number`, but a `Real` whose value is rational becomes an `fmpq`."""
        number = self.read_number(raw, location)
        rational = as_rational(number) if isinstance(number, Real) else None
        return number if rational is None else rational

    def _read_value(self, domain: Domain, raw: Any, location: str, bindings: _LazyBindings) -> Value:
        match domain:
            case NumberDomain("real"):
                return self.read_number(raw, location)
            case NumberDomain("rational"):
                return self.read_rational(raw, location)
            case NumberDomain():
                return _require_integer(domain, self.read_number(raw, location), location)
            case domains.ChoiceDomain(options):
                if type(raw) is type(options[0]) and raw in options:
                    return raw
                expected = format_value(options)
                raise InputError(f"{location} must be one of {expected}, not {describe_raw(raw)}")
            case ListDomain():
                items = self._read_list(domain, raw, location, bindings)
                return tuple(sorted(items) if domain.constraint == "subset" else items)
            case RecordDomain():
                return self._read_record(domain, raw, location, bindings)
            case domains.ModelDomain(kind):
                if isinstance(raw, str) and raw.endswith(")"):
                    return self.read_expression(raw, get_static_type(domain), location)
                build, directory = self.builders[kind], self.case.directory
                return read_model(kind, raw, location, self.read_rational, build, directory)
        assert_never(domain)

    def _read_list(self, domain: ListDomain, raw: Any, location: str, bindings: _LazyBindings) -> list[Value]:
        if isinstance(raw, str):
            depth, entry_type = types.get_array_shape(get_static_type(domain))
            entry_type = types.REAL if entry_type in types.NUMBERS else entry_type
            raw = self.read_expression(raw, types.make_array_type(depth, entry_type), location)
        elif isinstance(raw, Mapping) and domain.length and isinstance(domain.item, NumberDomain):
            self._read_dependencies(domain.length)
            with reject_undefined_type(location):
                length = membership.evaluate_size(self._evaluator, domain.length, bindings())
            self._evaluator.context.check_size_limit(length, f"entries in {location}")
            self._evaluator.context.consume_steps(length * STEPS_PER_ENTRY)
            entries = [0] * length
            for index, entry in read_sparse_entries(raw, length, location).items():
                entries[index] = self._read_value(domain.item, entry, f"{location}[{index}]", bindings)
            return entries
        if not isinstance(raw, list | tuple):
            raise InputError(f"{location} must be a list, of type {domain.text}, not {describe_raw(raw)}")
        if (loop := domain.loop) is None:
            return [self._read_value(domain.item, x, f"{location}[{i}]", bindings) for i, x in enumerate(raw)]
        if domain.text.startswith("stochastic_policy"):
            raw = [{choice: 1} if type(choice) is int else choice for choice in raw]

        @cache
        def list_scopes() -> list[Bindings]:
            self._read_dependencies(loop.items)
            with reject_undefined_type(location):
                return membership.compute_item_bindings(self._evaluator, domain, bindings())

        def get_scope(index: int) -> Bindings:
            if index >= len(scopes := list_scopes()):
                raise InputError(f"{location} has {len(raw)} entries, but its type asks for {len(scopes)}")
            return scopes[index]

        read_item = partial(self._read_value, domain.item)
        return [read_item(x, f"{location}[{i}]", partial(get_scope, i)) for i, x in enumerate(raw)]

    def _read_record(self, domain: RecordDomain, raw: Any, location: str, bindings: _LazyBindings) -> Value:
        with prefix_errors(location):
            expect_table(raw, domain.fields)
        record: dict[str, Value] = {}
        for name, field in domain.fields.items():
            if name not in raw:
                raise InputError(f"{location}.{name} is missing; give it a value of type {field.text}")
            record[name] = self._read_value(
                field, raw[name], f"{location}.{name}", lambda: {**bindings(), **record}
            )
        return record

    def _infer_size(self, name: str) -> int | None:
        """The value of an omitted size, from the first count in the data that determines it."""
        for other, variable in self.statement.variables.items():
            for size, count in self._iterate_counts(variable.domain, self.case.instance.get(other), other):
                if isinstance(size, tree.Name) and size.kind == "variable" and size.name == name:
                    return count
                if len(solutions := self._solve_for_size(name, size, count)) == 1:
                    return solutions[0]
        return None

    def _solve_for_size(self, name: str, size: Node, count: int) -> list[int]:
        """The values of the variable `name` at which `size` equals `count`."""
        nodes = self.statement.iterate_reachable([size])
        names = {(node.kind, node.name) for node in nodes if isinstance(node, tree.Name)}
        if ("variable", name) not in names or any(kind == "local" for kind, _ in names):
            return []
        solutions, context = [], self._evaluator.context
        with suppress(MissingVariableError):
            self._read_dependencies(size, excluded=name)
            for candidate in range(count + _SIZE_SEARCH_MARGIN):
                evaluator = Evaluator(self.statement, {**self.values, name: candidate}, context)
                with suppress(UndefinedError):
                    solutions += [candidate] if evaluator.evaluate(size) == count else []
        return solutions

    def _iterate_counts(self, domain: Domain, raw: Any, location: str) -> Iterator[tuple[Node, int]]:
        """Yield each size expression of `domain`, with the corresponding count in `raw`."""
        if isinstance(domain, ListDomain) and isinstance(raw, list | tuple):
            if domain.length:
                yield domain.length, len(raw)
            match domain.loop and domain.loop.items:
                case tree.BuiltinCall(function, (stop,)) if function.name == "range":
                    yield stop, len(raw)
            for index, item in enumerate(() if isinstance(domain.item, NumberDomain) else raw):
                yield from self._iterate_counts(domain.item, item, f"{location}[{index}]")
        elif isinstance(domain, RecordDomain) and isinstance(raw, Mapping):
            for name, field in domain.fields.items():
                yield from self._iterate_counts(field, raw.get(name), f"{location}.{name}")
        elif isinstance(domain, domains.ModelDomain) and domain.states and raw is not None:
            with suppress(MissingVariableError):
                model = self._read_value(domain, raw, f"instance.{location}", dict)
                yield domain.states, model.size
                if domain.actions:
                    yield domain.actions, model.action_counts[0]


def _looks_like_expression(text: str) -> bool:
    """If not, the error of `parse_number` is the more helpful one."""
    return any(c.isalpha() or c in "*×·^(²³√" for c in text) or any(c in "+-−" for c in text.strip()[1:])


def _require_integer(domain: NumberDomain, number: Number, location: str) -> Number:
    """Other entries may compute with this one before ranges are checked, and rely on its static type."""
    with suppress(UndefinedError):
        number = to_integer(number)
    if problem := membership.describe_kind_mismatch(domain, number):
        raise InputError(f"{location} is {format_value(number)}, {problem}")
    return number
