"""Check that a value lies in its declared type."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple, assert_never

from exactcheck.errors import InputError, UndefinedError
from exactcheck.language import domains
from exactcheck.language.comparisons import are_equal
from exactcheck.language.domains import Domain, ListDomain, NumberDomain
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.signatures import require_length, to_natural, to_rational
from exactcheck.language.trace import format_value
from exactcheck.language.tree import Node, Pattern, quote_node
from exactcheck.language.types import Value
from exactcheck.models.rows import raise_sum_error
from exactcheck.numbers import Infinity, Real, sum_numbers
lazy from exactcheck.language.vocabulary.linear_algebra import is_pd, is_psd

type Bindings = Mapping[str, Value]


def require_member(
    evaluator: Evaluator, domain: Domain, value: Value, location: str, bindings: Bindings = frozendict()
) -> None:
    """Raise `InputError` unless `value`, which has the static type of `domain`, lies in it.

    Raises `UndecidedError` if a comparison with a bound is not decided.
    """
    with reject_undefined_type(location):
        _MembershipCheck(evaluator, bindings).require(domain, value, location)


@contextmanager
def reject_undefined_type(location: str, part: str = "type of") -> Iterator[None]:
    """An undefined size, bound or condition is bad input, and not the verdict `undefined`."""
    try:
        yield
    except UndefinedError as error:
        raise InputError(f"the {part} {location} is undefined here: {error.format_with_subterm()}") from None


def require_variable(evaluator: Evaluator, name: str) -> None:
    """As `require_member`, for a variable of the evaluator's instance, including its `where` condition."""
    variable = evaluator.statement.variables[name]
    require_member(evaluator, variable.domain, evaluator.variables[name], name)
    with reject_undefined_type(name, "condition on"):
        if variable.condition and not evaluator.evaluate(variable.condition):
            value = format_value(evaluator.variables[name])
            raise InputError(f"{name} must satisfy {quote_node(variable.condition)}, but it is {value}")


def evaluate_size(evaluator: Evaluator, node: Node, bindings: Bindings) -> int:
    """The value of a length, or of a number of states or actions."""
    return to_natural(evaluator.evaluate(node, bindings))


def compute_item_bindings(evaluator: Evaluator, domain: ListDomain, bindings: Bindings) -> list[Bindings]:
    """For a list whose type has a loop, the bindings that the type of each item may refer to."""
    if domain.loop is None:
        return []
    items = evaluator.evaluate(domain.loop.items, bindings)
    return [{**bindings, **dict(bind_pattern(domain.loop.pattern, item))} for item in items]


def bind_pattern(pattern: Pattern, value: Value) -> Iterator[tuple[str, Value]]:
    if isinstance(pattern, str):
        yield pattern, value
    else:
        for part, entry in zip(pattern, require_length(value, len(pattern)), strict=True):
            yield from bind_pattern(part, entry)


class _MembershipCheck(NamedTuple):
    evaluator: Evaluator
    bindings: Bindings

    def require(self, domain: Domain, value: Value, location: str) -> None:
        evaluator, bindings = self
        match domain:
            case NumberDomain():
                self._require_numbers(domain, (value,), location, is_list=False)
            case domains.ChoiceDomain(options):
                if value not in options:
                    raise InputError(f"{location} is {format_value(value)}, which is not {domain.text}")
            case ListDomain():
                self._require_list(domain, value, location)
            case domains.RecordDomain(fields):
                for name, field in fields.items():
                    _MembershipCheck(evaluator, bindings).require(field, value[name], f"{location}.{name}")
                    bindings = {**bindings, name: value[name]}
            case domains.ModelDomain(_, states, actions, like):
                self._require_count(states, value.size, location, "states")
                for count in set(value.action_counts) if actions else ():
                    state = value.action_counts.index(count)
                    self._require_count(actions, count, f"state {state} of {location}", "actions")
                if like and evaluator.evaluate(like, bindings).action_counts != value.action_counts:
                    raise InputError(f"{location} must have the same states and actions as `{like.text}`")
            case _:
                assert_never(domain)

    def _require_count(self, size: Node | None, count: int, location: str, unit: str) -> None:
        if size and (expected := evaluate_size(self.evaluator, size, self.bindings)) != count:
            # A per-state shorthand generates the size `len(actions(M, _s))`, which is not in the source.
            source = "" if size.text.isdigit() or size.text.endswith(", _s))") else f" ({quote_node(size)})"
            actual = f"{location} has {count} {unit}"
            raise InputError(f"{actual}, but its type asks for {format_value(expected)}{source}")

    def _require_list(self, domain: ListDomain, items: tuple[Value, ...], location: str) -> None:
        self._require_count(domain.length, len(items), location, "entries")
        if domain.loop:
            scopes = compute_item_bindings(self.evaluator, domain, self.bindings)
            if len(scopes) != len(items):
                iterable = quote_node(domain.loop.items)
                raise InputError(f"{location} has {len(items)} entries, but {iterable} has {len(scopes)}")
            for index, (item, scope) in enumerate(zip(items, scopes, strict=True)):
                _MembershipCheck(self.evaluator, scope).require(domain.item, item, f"{location}[{index}]")
        elif isinstance(domain.item, NumberDomain):
            self._require_numbers(domain.item, items, location, is_list=True)
        else:
            for index, item in enumerate(items):
                self.require(domain.item, item, f"{location}[{index}]")
        if domain.constraint and not _satisfies_constraint(domain.constraint, items, location):
            requirement = domains.CONSTRAINTS[domain.constraint]
            raise InputError(f"{location} {requirement}, but it is {format_value(items)}")

    def _require_numbers(self, domain: NumberDomain, numbers: Value, location: str, *, is_list: bool) -> None:
        if interval := domain.interval if numbers else None:
            low, high = [self.evaluator.evaluate(x, self.bindings) for x in (interval.low, interval.high)]
        for index, number in enumerate(numbers):
            if interval and not (
                (low <= number if interval.low_closed else low < number)
                and (number <= high if interval.high_closed else number < high)
            ):
                ends = f"{format_value(low)}, {format_value(high)}"
                problem = f"outside {interval.text[0]}{ends}{interval.text[-1]}"
                if domain.kind == "nat" and type(number) is int and number == high:
                    problem += "; indices start at 0"
            elif not (problem := describe_kind_mismatch(domain, number)):
                continue
            raise InputError(f"{location}{f'[{index}]' * is_list} is {format_value(number)}, {problem}")


def _satisfies_constraint(constraint: str, items: tuple[Value, ...], location: str) -> bool:
    match constraint:
        case "nonempty":
            return len(items) > 0
        case "distribution":
            if (mass := sum_numbers(items)) != 1:
                raise_sum_error(location, mass)  # type: ignore[arg-type]
            return all(p >= 0 for p in items)
        case "subset":
            return all(a < b for a, b in pairwise(items))
        case "same_shape":
            return len({model.action_counts for model in items}) == 1
        case "rectangular":
            return len(set(map(len, items))) <= 1
    if any(len(row) != len(items) for row in items) or not are_equal(items, tuple(zip(*items, strict=True))):
        return False
    return constraint == "symmetric" or bool(is_psd(items) if constraint == "psd" else is_pd(items))


def describe_kind_mismatch(domain: NumberDomain, number: Value) -> str:
    """Why `number` is not of the domain's kind, whatever its bounds are; "" if it is."""
    kind, interval = domain.kind, domain.interval
    if isinstance(number, Infinity):
        if not (interval and (kind == "real" or interval.includes_infinity)):
            return "but its type is finite; a range closed at inf, such as [0, inf], admits it"
    elif kind in ("nat", "int") and type(number) is not int:
        return "but it must be an integer"
    elif kind == "rational" and isinstance(number, Real):
        to_rational(number)
    return "but a nat cannot be negative" if kind == "nat" and number < 0 else ""
