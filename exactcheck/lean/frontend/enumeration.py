"""List the values of a finite type, and a few small values of any type."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, islice, product
from math import prod
from typing import Any

from flint import fmpq

from exactcheck.errors import UndecidedError
from exactcheck.lean.frontend.functions import Piecewise, Table
from exactcheck.lean.frontend.propositions import is_proposition, suppress_undecided
from exactcheck.lean.frontend.values import (
    Constructed,
    ExtendedType,
    FinType,
    FunctionType,
    InductiveType,
    ListType,
    Scalar,
    Simple,
    Type,
    Value,
    construct_value,
)

MAX_ENUMERATION_SIZE = 5_000
_SAMPLE_COUNT = 24
_SAMPLES_PER_FIELD = 6
_SAMPLE_NUMBERS = (0, 1, -1, 2, fmpq(1, 2), -2, 3, fmpq(-1, 2), 10, -10)
_MAX_SAMPLE_DEPTH = 4


class InfiniteTypeError(UndecidedError):
    """A type is not known to have at most `MAX_ENUMERATION_SIZE` values."""


def list_values(evaluator: Any, type_: Type) -> Sequence[Value]:
    """Return all values of `type_`, in increasing order for `Fin`. Raises `InfiniteTypeError`."""
    match type_:
        case FinType(size):
            _check_size(size)
            return range(size)
        case Simple.BOOL | Simple.PROP:
            return (False, True)
        case Simple.INSTANCE:
            return (None,)
        case ExtendedType(base):
            return [Constructed(0), *(Constructed(1, (x,)) for x in list_values(evaluator, base))]
        case ListType(item, is_finset):
            items = list_values(evaluator, item)
            if is_finset or not items:
                _check_size(2 ** min(len(items), 64))
                return [subset for size in range(len(items) + 1) for subset in combinations(items, size)]
        case FunctionType(domain, get_codomain):
            keys = list_values(evaluator, domain)
            columns = [list_values(evaluator, get_codomain(key)) for key in keys]
            _check_size(prod(map(len, columns)))
            return [Table(evaluator, type_, keys, values) for values in product(*columns)]
        case InductiveType(name="Subtype", parameters=(base, predicate)):
            if (candidates := evaluator.list_candidates(base, predicate)) is not None:
                members = (x for x in candidates if evaluator.decide(predicate(x)))
                return tuple(evaluator.remove_duplicates(base, members))
        case InductiveType(is_recursive=False):
            values = _iterate_constructed(type_, lambda field_type: list_values(evaluator, field_type))
            listed = list(islice(values, MAX_ENUMERATION_SIZE + 1))
            _check_size(len(listed))
            return listed
        case _ if is_proposition(type_):
            return (None,) if evaluator.decide(type_) else ()
    raise InfiniteTypeError(
        "a sum, a cardinality or a matrix index ranges over an infinite or unsupported type"
    )


def find_values(evaluator: Any, type_: Type) -> Sequence[Value] | None:
    """As `list_values`, but return None for a type that is infinite or too large."""
    try:
        return None if isinstance(type_, Scalar) else list_values(evaluator, type_)
    except InfiniteTypeError:
        return None


def _check_size(size: int) -> None:
    if size > MAX_ENUMERATION_SIZE:
        raise InfiniteTypeError(f"a type has more than {MAX_ENUMERATION_SIZE:,} values")


def _iterate_constructed(
    type_: InductiveType, list_field: Callable[[Type], Iterable[Value]]
) -> Iterator[Value]:
    def extend(index: int, fields: tuple[Value, ...]) -> Iterator[Value]:
        if len(fields) == len(type_.constructors[index].fields):
            yield construct_value(type_.name, index, fields)
            return
        for value in list_field(type_.get_field_type(index, fields)):
            yield from extend(index, (*fields, value))

    for index in range(len(type_.constructors)):
        yield from extend(index, ())


def list_samples(evaluator: Any, type_: Type, depth: int = 0) -> Sequence[Value]:
    """Return a few printable values of `type_`, simplest first."""
    if depth > _MAX_SAMPLE_DEPTH:
        return ()
    with suppress_undecided():
        return list(islice(_iterate_samples(evaluator, type_, depth + 1), _SAMPLE_COUNT))
    return ()


def _iterate_samples(evaluator: Any, type_: Type, depth: int) -> Iterator[Value]:
    def sample(part: Type) -> Sequence[Value]:
        return list_samples(evaluator, part, depth)

    match type_:
        case Scalar(is_integer=is_integer, is_nonnegative=is_nonnegative):
            numbers = (x for x in _SAMPLE_NUMBERS if isinstance(x, int) or not is_integer)
            yield from (x for x in numbers if x >= 0 or not is_nonnegative)
        case ExtendedType(base):
            finite = [Constructed(1, (x,)) for x in sample(base)]
            yield from (*finite[:1], Constructed(0), *finite[1:])
        case ListType(item, is_finset):
            items = sample(item)[:3]
            for size in range(4):
                yield from combinations(items, size) if is_finset else product(items, repeat=size)
        case FunctionType(domain, get_codomain):
            if (keys := find_values(evaluator, domain)) is not None:
                columns = [sample(get_codomain(key)) for key in keys]
                for indices in _iterate_indices([len(column) for column in columns]):
                    yield Table(evaluator, type_, keys, [x[i] for x, i in zip(columns, indices, strict=True)])
            elif points := sample(domain):
                values = sample(get_codomain(points[0]))
                yield from (Piecewise(evaluator, type_, (), value) for value in values)
                for point, (default, value) in product(points[:3], combinations(values[:3], 2)):
                    yield Piecewise(evaluator, type_, (("==", point, value),), default)
        case InductiveType(constructors=constructors):
            for index, constructor in enumerate(constructors):
                sizes = [1 if field.is_proof else _SAMPLES_PER_FIELD for field in constructor.fields]
                for indices in islice(_iterate_indices(sizes), 4 * _SAMPLE_COUNT):
                    fields: tuple[Value, ...] = ()
                    for position in indices:
                        options = sample(type_.get_field_type(index, fields))
                        if position >= len(options):
                            break
                        fields += (options[position],)
                    else:
                        yield construct_value(type_.name, index, fields)
        case _:
            yield from list_values(evaluator, type_)


def _iterate_indices(sizes: list[int]) -> Iterator[tuple[int, ...]]:
    """Yield the tuples of indices below `sizes`, by increasing sum."""

    def split(total: int, position: int) -> Iterator[tuple[int, ...]]:
        if position == len(sizes):
            if total == 0:
                yield ()
            return
        for first in range(min(total + 1, sizes[position])):
            yield from ((first, *rest) for rest in split(total - first, position + 1))

    for total in range(sum(sizes) - len(sizes) + 1):
        yield from split(total, 0)
