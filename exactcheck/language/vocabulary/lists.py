"""Lists, and the finite families that statements quantify over."""

import itertools
from collections import Counter
from collections.abc import Iterable

from flint import fmpq

from exactcheck.errors import UndefinedError
from exactcheck.language.comparisons import is_member
from exactcheck.language.context import ENTRIES_PER_STEP, Context
from exactcheck.language.functions import function
from exactcheck.language.limits import check_storage_limit
from exactcheck.language.types import Value
from exactcheck.language.vocabulary.arithmetic import binomial, factorial, prod
from exactcheck.models.rows import abbreviate_value
from exactcheck.numbers import power

type Items = tuple[Value, ...]


def collect_items(
    context: Context, members: Iterable[Value], count: int, width: int, description: str
) -> Items:
    """Collect `count` members of about `width` entries each, within the size and step limits."""
    context.check_size_limit(count, description)
    context.consume_steps(count * (width + 1) // 2)
    return tuple(members)


@function("len(xs: list[T]) -> nat", shape_only=True)
def length(items: Items) -> int:
    """The number of entries."""
    return len(items)


@function("range(stop: int) -> list[nat]", index_range=True)
def range_to(context: Context, stop: int) -> Items:
    """0, 1, ..., stop - 1."""
    return range_between(context, 0, stop)


@function("range(start: int, stop: int, step: int) -> list[int]", index_range=True)
def range_between(context: Context, start: int, stop: int, step: int = 1) -> Items:
    """start, start + step, ..., up to but excluding stop. The step is 1 unless given."""
    if step == 0:
        raise UndefinedError("the step of a range is 0")
    count = -((start - stop) // step)
    if count > 0:
        context.check_size_limit(count, "numbers in the range")
        context.consume_steps(count // ENTRIES_PER_STEP)
        check_storage_limit(count * max(start.bit_length(), stop.bit_length()), "the range")
    return tuple(range(start, stop, step))


@function("zip(xs: list[T], ys: list[U]) -> list[(T, U)]")
@function("zip(xs: list[T], ys: list[U], zs: list[V]) -> list[(T, U, V)]")
def zip_lists(*lists: Items) -> Items:
    """The corresponding entries of equally long lists."""
    if len(set(map(len, lists))) > 1:
        raise UndefinedError(f"the lists have {' and '.join(str(len(items)) for items in lists)} entries")
    return tuple(zip(*lists, strict=True))


@function("enumerate(xs: list[T]) -> list[(nat, T)]", definition="[(i, xs[i]) for i in range(len(xs))]")
def enumerate_items(items: Items) -> Items:
    """Each index with its entry."""
    return tuple(enumerate(items))


@function("concat(*lists: list[list[T]]) -> list[T]", definition="[x for xs in lists for x in xs]")
def concat(context: Context, lists: tuple[Items, ...]) -> Items:
    """Several lists, or a list of lists, joined end to end."""
    size = sum(map(len, lists))
    return collect_items(context, itertools.chain.from_iterable(lists), size, 0, "entries in the joined list")


@function(
    "replace(xs: list[T], index: nat, x: T) -> list[T]",
    definition="[x if i == index else xs[i] for i in range(len(xs))]",
)
def replace_item(items: Items, index: int, item: Value) -> Items:
    """The list with one entry changed."""
    if index >= len(items):
        raise UndefinedError(f"index {abbreviate_value(index)} is outside a list of length {len(items)}")
    return (*items[:index], item, *items[index + 1 :])


@function("reversed(xs: list[T]) -> list[T]", definition="[xs[len(xs) - 1 - i] for i in range(len(xs))]")
def reverse_items(items: Items) -> Items:
    """The entries from last to first."""
    return items[::-1]


@function("sorted(xs: list[N]) -> list[N]")
def sort_items(items: Items) -> Items:
    """The numbers in ascending order."""
    return tuple(sorted(items))


@function(
    "distinct(xs: list[T]) -> list[T]",
    definition="[xs[i] for i in range(len(xs)) if all(xs[j] != xs[i] for j in range(i))]",
)
def distinct(context: Context, items: Items) -> Items:
    """The first occurrence of each entry."""
    if all(type(item) is int for item in items):
        return tuple(dict.fromkeys(items))
    if all(type(item) in (int, fmpq) for item in items):
        return tuple({(int(item.numerator), int(item.denominator)): item for item in items}.values())
    unique: Items = ()
    for item in items:
        context.consume_steps(len(unique))
        if not is_member(item, unique):
            unique = (*unique, item)
    return unique


@function("subsets(xs: list[T], size: nat) -> list[list[T]]")
def subsets(context: Context, items: Items, size: int | None = None) -> Items:
    """Every sublist, shortest first; or those of the given size."""
    count = 2 ** len(items) if size is None else binomial(len(items), size)
    sizes = range(len(items) + 1) if size is None else [size] * bool(count)
    members = itertools.chain.from_iterable(itertools.combinations(items, k) for k in sizes)
    return collect_items(context, members, count, size or len(items) // 2, "subsets")


@function("permutations(xs: list[T]) -> list[list[T]]")
def permutations(context: Context, items: Items) -> Items:
    """Every ordering of the entries."""
    count = factorial(len(items))
    return collect_items(context, itertools.permutations(items), count, len(items), "permutations")


@function("product(*choices: list[list[T]]) -> list[list[T]]")
def product(context: Context, choices: tuple[Items, ...], description: str = "combinations") -> Items:
    """Every way to pick one entry from each of several lists, or from each list of a list."""
    count = count_combinations(map(len, choices))
    return collect_items(context, itertools.product(*choices), count, len(choices), description)


def count_combinations(counts: Iterable[int]) -> int:
    """Multiply `counts` within the digit limit. Repeated counts become one power."""
    multiplicities = Counter(counts)
    powers = (power(count, k) for count, k in multiplicities.items())
    return 0 if multiplicities[0] else int(prod(tuple(powers)))  # type: ignore[arg-type]


@function("sequences(xs: list[T], length: nat) -> list[list[T]]")
def sequences(context: Context, items: Items, length: int) -> Items:
    """Every list of the given length whose entries come from xs."""
    context.check_size_limit(length, "entries in each sequence")
    context.check_size_limit(int(power(len(items), length)), "sequences")  # type: ignore[arg-type]
    return product(context, (items,) * length, "sequences")
