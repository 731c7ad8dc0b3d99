"""Finite sets, big operators and lists."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import combinations, product
from typing import Any

from exactcheck.errors import UndecidedError, UnsupportedError
from exactcheck.lean.frontend.enumeration import MAX_ENUMERATION_SIZE, list_values
from exactcheck.lean.frontend.propositions import Proposition, join_over
from exactcheck.lean.frontend.rules.arithmetic import add_values, make_constant, require_integer, require_type
from exactcheck.lean.frontend.rules.matrices import multiply_alike
from exactcheck.lean.frontend.rules.order import compute_extremum, get_end, test_membership
from exactcheck.lean.frontend.rules.registry import RESULT, rule
from exactcheck.lean.frontend.values import Constructed, FinType, FunctionType, ListType, Scalar, Type, Value

type Items = tuple[Value, ...]
type Predicate = Callable[[Value], Proposition]

_FINSET = ("Finset",)


def _make_range(evaluator: Any, start: Value, stop: Value) -> Items:
    if (size := require_integer(stop) - require_integer(start)) > MAX_ENUMERATION_SIZE:
        raise UndecidedError(f"a range has {size:,} elements, more than {MAX_ENUMERATION_SIZE:,}")
    evaluator.consume_steps(max(size, 0))
    return tuple(range(start, stop))


rule("Finset.range", "List.range", "List.finRange", lemmas="Finset.sum_range_succ Finset.prod_range_succ")(
    lambda evaluator, size: _make_range(evaluator, 0, size)
)
rule("Finset.univ", types=(RESULT,))(lambda evaluator, type_: tuple(list_values(evaluator, type_.item)))
rule("Finset.card", "List.length")(lambda _, items: len(items))
rule("Fintype.card")(lambda evaluator, type_: len(list_values(evaluator, type_)))
rule("EmptyCollection.emptyCollection", types=(RESULT,), carriers=_FINSET)(
    lambda _, type_: _require_finset(type_, ())
)
rule("Singleton.singleton", types=(RESULT,), carriers=_FINSET)(
    lambda _, type_, x: _require_finset(type_, (x,))
)
rule("Finset.attach", "Multiset.ofList")(lambda _, items: items)
rule("Finset.mk")(lambda _, items, __: items)


def _require_finset(type_: Type, items: Items) -> Items:
    require_type(isinstance(type_, ListType) and type_.is_finset, "a set operation", type_)
    return items


def _make_interval(
    low_offset: int | None, high_offset: int | None, evaluator: Any, type_: ListType, *ends: Value
) -> Items:
    """The offsets turn the ends into the arguments of `range`. None is an end that the notation omits."""
    item = type_.item
    require_type(isinstance(item, FinType) or item in (Scalar.NAT, Scalar.INT), "a finite interval", item)
    start = 0 if low_offset is None else ends[0] + low_offset
    return _make_range(evaluator, start, item.size if high_offset is None else ends[-1] + high_offset)


for _name, _offsets in {
    "Icc": (0, 1),
    "Ico": (0, 0),
    "Ioc": (1, 1),
    "Ioo": (1, 0),
    "Iic": (None, 1),
    "Iio": (None, 0),
    "Ici": (0, None),
    "Ioi": (1, None),
}.items():
    rule(f"Finset.{_name}", types=(RESULT,))(partial(_make_interval, *_offsets))


@rule("Membership.mem", types=(0,), carriers=("Finset", "List"))
def test_item_membership(evaluator: Any, type_: Type, items: Items, value: Value) -> Proposition:
    require_type(isinstance(type_, ListType), "∈", type_)
    return test_membership(evaluator, type_.item, items, value)


rule("SetLike.coe", types=(0,), carriers=_FINSET)(
    lambda evaluator, type_, items, value: test_item_membership(evaluator, type_, items, value)
)


@rule("Finset.filter", lemmas="Finset.sum_filter Finset.prod_filter Finset.card_filter")
def filter_items(evaluator: Any, predicate: Predicate, items: Iterable[Value]) -> Items:
    return tuple([item for item in items if evaluator.decide(predicate(item))])


@rule("List.toFinset", types=(RESULT,))
def make_finset(evaluator: Any, type_: Type, items: Iterable[Value]) -> Items:
    _require_finset(type_, ())
    distinct: Items = evaluator.remove_duplicates(type_.item, items)
    return distinct


def _filter_by_membership(is_member: bool, evaluator: Any, type_: Type, items: Items, others: Items) -> Items:
    _require_finset(type_, ())
    return tuple(
        [x for x in items if evaluator.decide(test_membership(evaluator, type_.item, others, x)) is is_member]
    )


_finset_rule = partial(rule, types=(RESULT,), carriers=_FINSET)
_subtract_sets = _finset_rule("SDiff.sdiff")(partial(_filter_by_membership, False))
_finset_rule("Inter.inter")(partial(_filter_by_membership, True))
_finset_rule("Union.union")(
    lambda evaluator, type_, left, right: make_finset(evaluator, type_, (*left, *right))
)
_finset_rule("Insert.insert")(lambda evaluator, type_, x, items: make_finset(evaluator, type_, (x, *items)))
_finset_rule("Finset.erase")(lambda evaluator, type_, items, x: _subtract_sets(evaluator, type_, items, (x,)))
_finset_rule("Finset.image")(lambda evaluator, type_, f, items: make_finset(evaluator, type_, map(f, items)))
_finset_rule("Finset.biUnion")(
    lambda evaluator, type_, items, f: make_finset(evaluator, type_, (y for x in items for y in f(x)))
)
_finset_rule("Compl.compl", "HasCompl.compl")(
    lambda evaluator, type_, items: _subtract_sets(
        evaluator, type_, tuple(list_values(evaluator, _get_item_type(type_))), items
    )
)


def _get_item_type(type_: Type) -> Type:
    _require_finset(type_, ())
    return type_.item


@_finset_rule("SProd.sprod", "Finset.product")
def make_product(evaluator: Any, type_: Type, left: Items, right: Items) -> Items:
    evaluator.consume_steps(len(_require_finset(type_, left)) * len(right))
    return tuple([Constructed(0, pair) for pair in product(left, right)])


@rule("Finset.powerset")
def make_powerset(evaluator: Any, items: Items) -> Items:
    evaluator.consume_steps(2 ** min(len(items), 64))
    return tuple([subset for size in range(len(items) + 1) for subset in combinations(items, size)])


rule("Finset.powersetCard")(
    lambda evaluator, size, items: tuple([x for x in make_powerset(evaluator, items) if len(x) == size])
)


@rule("Set.toFinset", types=(0,))
def list_members(evaluator: Any, type_: FunctionType, contains: Predicate) -> Items:
    if (candidates := evaluator.list_candidates(type_.domain, contains)) is None:
        raise UnsupportedError("the cardinality of a set that is not evidently finite")
    distinct: Items = evaluator.remove_duplicates(type_.domain, filter_items(evaluator, contains, candidates))
    return distinct


rule("Set.ncard", types=(0,))(lambda *arguments: len(list_members(*arguments)))
rule("Set.Finite", types=(0,))(lambda *arguments: list_members(*arguments) is not None)

_SPLIT_SUM = "Fin.sum_univ_succ Fintype.sum_sum_type Fintype.sum_prod_type Fintype.sum_option"


@rule("Finset.sum", types=(RESULT,), lemmas=f"{_SPLIT_SUM}")
def sum_items(evaluator: Any, type_: Type, items: Items, term: Value) -> Value:
    return reduce(partial(add_values, evaluator, type_), map(term, items), make_constant(evaluator, type_, 0))


@rule(
    "Finset.prod",
    types=(RESULT,),
    lemmas="Fin.prod_univ_succ",
)
def multiply_items(evaluator: Any, type_: Type, items: Items, term: Value) -> Value:
    multiply = partial(multiply_alike, evaluator, type_)
    return reduce(multiply, map(term, items), make_constant(evaluator, type_, 1))


@rule("Finset.fold")
def fold_items(_: Any, operation: Value, initial: Value, term: Value, items: Items) -> Value:
    return reduce(lambda result, item: operation(term(item))(result), items, initial)


def _find_extremum(
    is_maximum: bool, evaluator: Any, type_: Type, items: Items, _: None, term: Value = lambda x: x
) -> Value:
    if not items:
        # A nonemptiness hypothesis is false, so the statement does not apply.
        raise UndecidedError("the extremum of an empty Finset is taken")
    return reduce(partial(compute_extremum, is_maximum, evaluator, type_), map(term, items))


def _find_supremum(is_maximum: bool, evaluator: Any, type_: Type, items: Items, term: Value) -> Value:
    end = get_end(not is_maximum, evaluator, type_)
    return reduce(partial(compute_extremum, is_maximum, evaluator, type_), map(term, items), end)


rule("Finset.sup'", "Finset.max'", types=(RESULT,), lemmas="Fin.univ_succ")(partial(_find_extremum, True))
rule("Finset.inf'", "Finset.min'", types=(RESULT,), lemmas="Fin.univ_succ")(partial(_find_extremum, False))
rule("Finset.sup", types=(RESULT,))(partial(_find_supremum, True))
rule("Finset.inf", types=(RESULT,))(partial(_find_supremum, False))


@rule("List.Pairwise")
def test_pairs(_: Any, relation: Value, items: Items) -> Proposition:
    return join_over(True, combinations(items, 2), lambda pair: relation(pair[0])(pair[1]))


@rule("List.Perm", types=(0,))
def test_permutation(evaluator: Any, type_: ListType, left: Items, right: Items) -> bool:
    def count_equal(value: Value, items: Items) -> int:
        return len(filter_items(evaluator, partial(evaluator.compare, type_.item, "==", value), items))

    return len(left) == len(right) and all(count_equal(x, left) == count_equal(x, right) for x in left)


rule("List.ofFn", types=(0,))(lambda evaluator, type_, f: tuple(map(f, list_values(evaluator, type_.domain))))
