"""Domains: the sets that variables range over. Sizes and bounds may depend on earlier variables.

`Domain.fill` both samples a value and fits an edited one to the domain, because None stands for a part that
is still to be sampled. So mutations and shrink passes ignore types, and the result is fitted afterwards.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum, auto
from typing import Any

from flint import fmpq

from exactcheck.falsifier.engine.formulas import Evaluation
from exactcheck.falsifier.engine.generation import ValueGenerator, rotate_items
from exactcheck.falsifier.engine.ranges import EmptyDomainError, NumberKind, Range, make_range
from exactcheck.falsifier.engine.sampling import sample_number
from exactcheck.falsifier.engine.slots import Path, SlotKind, Slots, Value, ValueSlot, list_distribution_slots
from exactcheck.numbers import INF, NEG_INF, Number
from exactcheck.numbers.rationals import ONE

#: The fields of the enclosing records, and the names that `ListDomain.item_bindings` binds.
type Bindings = Mapping[str, Value]
#: A constant, or a function of the front end's `Evaluation` and the bindings.
type Dependent[T] = T | Callable[[Any, Bindings], T]


def resolve_dependent(value: Dependent[Value], evaluation: Evaluation, bindings: Bindings) -> Value:
    return value(evaluation, bindings) if callable(value) else value


class Domain(ABC):
    #: Whether replacing one number by another in its slot's range always keeps a value in the domain.
    is_entrywise = True

    @abstractmethod
    def fill(self, generator: ValueGenerator, old: Value, bindings: Bindings) -> Value:
        """Return a member close to `old`, with each None in it sampled, or raise `EmptyDomainError`."""

    @abstractmethod
    def list_slots(self, evaluation: Evaluation, value: Value, path: Path, bindings: Bindings) -> Slots:
        """Yield the editable parts of `value` in preorder."""

    def fill_like(self, generator: ValueGenerator, old: Value, bindings: Bindings, template: Value) -> Value:
        """As `fill`, with the shape of `template`."""
        return self.fill(generator, old, bindings)


@dataclass(eq=False)
class NumberDomain(Domain):
    """An infinite bound that is closed is a member."""

    kind: NumberKind
    low: Dependent[Number] = NEG_INF
    high: Dependent[Number] = INF
    _: KW_ONLY
    low_closed: bool = False
    high_closed: bool = False
    _constant_range: Range | None = None

    @property
    def has_bounds(self) -> bool:
        return self.low is not NEG_INF or self.high is not INF

    def get_range(self, evaluation: Evaluation, bindings: Bindings) -> Range:
        if self._constant_range:
            return self._constant_range
        low, high = (resolve_dependent(end, evaluation, bindings) for end in (self.low, self.high))
        bounds = make_range(low, high, self.low_closed, self.high_closed, self.kind)
        if not (callable(self.low) or callable(self.high)):
            self._constant_range = bounds
        return bounds

    def fill(self, generator: ValueGenerator, old: Value, bindings: Bindings) -> Value:
        return self.fill_within(generator, old, self.get_range(generator.evaluation, bindings))

    def fill_within(self, generator: ValueGenerator, old: Number | None, bounds: Range) -> Value:
        if old is None:
            return sample_number(generator.rng, generator.profile, bounds)
        if (removal := generator.removal) and bounds.is_integer and not self.high_closed:
            is_index = self.has_bounds and removal.new_length == (bounds.high or 0) + 1
            old = old - 1 if is_index and old > removal.position else old
        return bounds.clamp(old)

    def list_slots(self, evaluation: Evaluation, value: Value, path: Path, bindings: Bindings) -> Slots:
        yield ValueSlot(path, value, SlotKind.NUMBER, self.get_range(evaluation, bindings))


@dataclass(frozen=True, eq=False)
class ChoiceDomain(Domain):
    #: Shrinking prefers the first.
    options: tuple[Value, ...]

    def fill(self, generator: ValueGenerator, old: Value, bindings: Bindings) -> Value:
        return old if old in self.options else generator.rng.choice(self.options)

    def list_slots(self, evaluation: Evaluation, value: Value, path: Path, bindings: Bindings) -> Slots:
        yield ValueSlot(path, value, SlotKind.CHOICE, options=self.options)


@dataclass(frozen=True, eq=False)
class RecordDomain(Domain):
    #: A field's domain finds the earlier fields in its bindings.
    fields: Mapping[str, Domain]
    is_entrywise = False

    def fill(self, generator: ValueGenerator, old: Value, bindings: Bindings) -> Value:
        record: dict[str, Value] = {}
        for name, field in self.fields.items():
            record[name] = field.fill(generator, old and old.get(name), {**bindings, **record})
        return record

    def list_slots(self, evaluation: Evaluation, value: Value, path: Path, bindings: Bindings) -> Slots:
        yield ValueSlot(path, value, SlotKind.BLOCK)
        for name, field in self.fields.items():
            yield from field.list_slots(evaluation, value[name], (*path, name), {**bindings, **value})


class ListConstraint(StrEnum):
    NONEMPTY = auto()
    DISTRIBUTION = auto()
    #: Strictly increasing.
    SUBSET = auto()
    #: Nonempty, and all items have the shape of the first.
    SAME_SHAPE = auto()
    RECTANGULAR = auto()
    SYMMETRIC = auto()
    PSD = auto()
    PD = auto()


_SYMMETRIC = (ListConstraint.SYMMETRIC, ListConstraint.PSD, ListConstraint.PD)
_DEFINITE = _SYMMETRIC[1:]
_NONEMPTY = (ListConstraint.NONEMPTY, ListConstraint.DISTRIBUTION, ListConstraint.SAME_SHAPE)
_UNIFORM = (ListConstraint.RECTANGULAR, ListConstraint.SAME_SHAPE)
#: Matrix lemmas mostly concern special matrices, so a general square matrix is often sampled in such a form.
_MATRIX_FORMS = (ListConstraint.SYMMETRIC, ListConstraint.PSD, "diagonal", *[None] * 5)


@dataclass(frozen=True, eq=False)
class ListDomain(Domain):
    item: Domain
    #: With neither this nor `item_bindings`, the length is searched.
    length: Dependent[int] | None = None
    #: Gives the bindings of each item, and so also the length.
    item_bindings: Callable[[Any, Bindings], Sequence[Bindings]] | None = None
    constraint: ListConstraint | None = None
    #: Tests a symmetric matrix for the constraints PSD and PD, which editing does not preserve.
    is_definite: Callable[[Value], object] | None = None

    @property
    def is_symmetric(self) -> bool:
        return self.constraint in _SYMMETRIC

    @property
    def is_entrywise(self) -> bool:  # type: ignore[override]
        if self.constraint is ListConstraint.DISTRIBUTION:
            return not (isinstance(self.item, NumberDomain) and self.item.has_bounds)
        return self.constraint not in (*_SYMMETRIC, ListConstraint.SUBSET) and self.item.is_entrywise

    def list_slots(self, evaluation: Evaluation, value: Value, path: Path, bindings: Bindings) -> Slots:
        if self.length is None and self.item_bindings is None:
            yield ValueSlot(path, value, SlotKind.LIST, is_resizable=True)
        elif self.constraint is not ListConstraint.DISTRIBUTION:
            yield ValueSlot(path, value, SlotKind.BLOCK)
        if self.constraint is ListConstraint.DISTRIBUTION:
            yield from list_distribution_slots(value, path)
            return
        scopes = self.item_bindings(evaluation, bindings) if self.item_bindings else [bindings] * len(value)
        for index, (item, scope) in enumerate(zip(value, scopes, strict=True)):
            slots = self.item.list_slots(evaluation, item, (*path, index), scope)
            if self.is_symmetric:
                slots = (slot for slot in slots if slot.is_numeric and slot.path[-1] >= index)
            yield from slots

    def fill(self, generator: ValueGenerator, old: Value, bindings: Bindings) -> Value:
        return self.fill_like(generator, old, bindings, None)

    def fill_like(self, generator: ValueGenerator, old: Value, bindings: Bindings, template: Value) -> Value:
        constraint, item = self.constraint, self.item
        scopes = self.item_bindings(generator.evaluation, bindings) if self.item_bindings else None
        if scopes is not None:
            length = len(scopes)
        elif self.length is not None:
            length = resolve_dependent(self.length, generator.evaluation, bindings)
        elif template is not None:
            length = len(template)
        else:
            length = generator.choose_length(constraint in _NONEMPTY, old, generator.profile.size)
        if constraint is ListConstraint.DISTRIBUTION:
            return self._blend_into_range(generator, generator.fill_distribution(old, length), bindings)
        items = generator.resize_list(old, length)
        if scopes is not None:
            return tuple([item.fill(generator, x, scope) for x, scope in zip(items, scopes, strict=True)])
        if isinstance(item, NumberDomain):
            return self._fill_numbers(generator, item, items, bindings)
        rows = self._fill_items(generator, items, bindings)
        is_new_square = old is None and isinstance(item, ListDomain) and all(len(x) == length for x in rows)
        if is_new_square and generator.profile.rotation and generator.rng.random() < 0.7:
            rows = self._fill_items(generator, [rotate_items(rows[0], k) for k in range(length)], bindings)
        if self.is_symmetric or (constraint is ListConstraint.RECTANGULAR and is_new_square):
            return self._shape_matrix(generator, rows, old is None, bindings)
        return rows

    def _blend_into_range(self, generator: ValueGenerator, weights: Value, bindings: Bindings) -> Value:
        """Mix a distribution with the uniform one until its weights are within the item's bounds."""
        if not (isinstance(self.item, NumberDomain) and self.item.has_bounds):
            return weights
        bounds, uniform = self.item.get_range(generator.evaluation, bindings), ONE / len(weights)
        for quarters in range(5):
            blend = tuple(p + (uniform - p) * fmpq(quarters, 4) for p in weights)
            if all(map(bounds.contains, blend)):
                return blend
        raise EmptyDomainError(f"the uniform weight {uniform} is outside [{bounds.low}, {bounds.high}]")

    def _fill_numbers(
        self, generator: ValueGenerator, item: NumberDomain, items: list[Value], bindings: Bindings
    ) -> Value:
        try:
            bounds = item.get_range(generator.evaluation, bindings)
        except EmptyDomainError:
            if items and (self.length is not None or self.constraint is ListConstraint.NONEMPTY):
                raise
            return ()
        numbers = [item.fill_within(generator, x, bounds) for x in items]
        if self.constraint is ListConstraint.SUBSET:
            return tuple(sorted(set(numbers)))
        if items and items[0] is None and not bounds.infinities:
            roll = generator.rng.random()
            if roll < generator.profile.repeat_probability / 2 and not generator.prefers_distribution:
                return tuple([numbers[0] + 0 for _ in numbers])
            if generator.prefers_distribution and not bounds.is_integer:
                return tuple(map(bounds.clamp, generator.fill_distribution(None, len(items))))
            if roll > 0.92:
                numbers.sort(reverse=roll > 0.96)
        return tuple(numbers)

    def _fill_items(self, generator: ValueGenerator, items: list[Value], bindings: Bindings) -> Value:
        rng, repeat_probability = generator.rng, generator.profile.repeat_probability
        filled: list[Value] = []
        # The items of such a sequence usually vary little.
        is_constant = self.constraint is ListConstraint.SAME_SHAPE and rng.random() < 0.4
        for old in items:
            if old is None and filled and (is_constant or rng.random() < repeat_probability):
                old = filled[-1]
            if self.is_symmetric:
                filled.append(self.item.fill_like(generator, old, bindings, items))
            elif filled and self.constraint in _UNIFORM:
                filled.append(self.item.fill_like(generator, old, bindings, filled[0]))
            else:
                filled.append(self.item.fill(generator, old, bindings))
        return tuple(filled)

    def _shape_matrix(
        self, generator: ValueGenerator, rows: Value, is_new: bool, bindings: Bindings
    ) -> Value:
        rng, indices, entry = generator.rng, range(len(rows)), getattr(self.item, "item", None)
        form = self.constraint if self.is_symmetric else rng.choice(_MATRIX_FORMS)
        if form is None or not isinstance(entry, NumberDomain) or not rows:
            return rows
        bounds = entry.get_range(generator.evaluation, bindings)
        if is_new and form in _DEFINITE and not bounds.infinities:
            rank = rng.randint(1, len(rows))
            ridge = (form is ListConstraint.PD) * rng.choice((1, 1, ONE / 10))
            rows = [
                [sum(rows[i][k] * rows[j][k] for k in range(rank)) + ridge * (i == j) for j in indices]
                for i in indices
            ]
        if form == "diagonal":
            rows = [[rows[i][j] if i == j else 0 for j in indices] for i in indices]
        matrix = mirror_upper_triangle([[bounds.clamp(rows[i][j]) for j in indices] for i in indices])
        if self.is_definite and not self.is_definite(matrix):
            raise EmptyDomainError(f"a {len(rows)} by {len(rows)} matrix is not {self.constraint}")
        return matrix


def mirror_upper_triangle(rows: Value) -> Value:
    indices = range(len(rows))
    return tuple(tuple(rows[min(i, j)][max(i, j)] for j in indices) for i in indices)
