"""Random edits of a candidate, chosen without reference to the formulas."""

from collections.abc import Sequence
from math import exp
from random import Random

from flint import fmpq

from exactcheck.falsifier.engine import ranges
from exactcheck.falsifier.engine.generation import Removal
from exactcheck.falsifier.engine.ranges import is_oversized, to_nearby_rational
from exactcheck.falsifier.engine.sampling import parse_rationals, sample_distribution, sample_number
from exactcheck.falsifier.engine.slots import Edit, SlotKind, Value, ValueSlot
from exactcheck.falsifier.engine.state import SearchState
from exactcheck.numbers import Infinity, Number
from exactcheck.numbers.rationals import ONE

type Mutation = tuple[Sequence[Edit], Removal | None]

_FACTORS = parse_rationals("2 2 1/2 1/2 10 10 1/10 1/10 1000 1/1000 1/1000000 -1")
_WEIGHTS = parse_rationals("0 0 1 1 1 1/2 1/2 1/3 1/4 3/4 1/10 9/10")


def sample_mutation(state: SearchState, slots: Sequence[ValueSlot]) -> Mutation:
    rng = state.rng
    if not slots:
        return (), None
    slot = rng.choice(slots)
    if rng.random() < 0.5:
        # Choose the variable first, since one scalar may matter as much as a whole table.
        name = rng.choice(list(dict.fromkeys(x.path[0] for x in slots)))
        slot = rng.choice([x for x in slots if x.path[0] == name])
    if slot.kind is SlotKind.SIZE and rng.random() < 0.5:
        slot = rng.choice(slots)
    if len(slot.path) > 2 and rng.random() < 0.3 and (edits := _mutate_column(state, slot, slots)):
        return edits, None
    if slot.kind is SlotKind.CHOICE:
        return [(slot, rng.choice(slot.options))], None
    if not slot.is_numeric:
        return _mutate_container(state, slot, slots)
    if slot.kind is SlotKind.SIZE:
        if slot.value > 0 and rng.random() < 0.5:
            return [(slot, slot.value - 1)], Removal(rng.randrange(slot.value))
        return [(slot, slot.value + rng.choice((1, 1, 1, slot.value, 3 * slot.value)))], None
    if slot.is_plain_real and rng.random() < 0.15:
        return _transform_numbers(rng, [x for x in slots if x.is_plain_real], slot), None
    value = _mutate_number(rng, slot, slots)
    # A hypothesis may force two numbers to be equal, so equal numbers sometimes move together.
    if rng.random() < 0.1 and slot.kind is SlotKind.NUMBER:
        peers = [x for x in slots if x.kind is SlotKind.NUMBER and x.range.kind is slot.range.kind]
        return [(x, value) for x in peers if (x.value == slot.value) is True] or [(slot, value)], None
    return [(slot, value)], None


def _mutate_number(rng: Random, slot: ValueSlot, slots: Sequence[ValueSlot]) -> Number | None:
    bounds, x, roll = slot.range, to_nearby_rational(slot.value), rng.random()
    if slot.kind is SlotKind.WEIGHT and roll < 0.6:
        return rng.choice(_WEIGHTS)
    if slot.kind is SlotKind.WEIGHT:
        return _perturb_number(rng, slot, 10 ** rng.uniform(-1.5, 0.5))
    if roll < 0.3 or is_oversized(x):
        return None
    if roll < 0.4:
        other = rng.choice(slots)
        return other.value + 0 if other.is_numeric else 0
    if roll < 0.5:
        return bounds.limit_step(x, fmpq(rng.choice(ends))) if (ends := bounds.finite_bounds) else fmpq(0)
    if roll < 0.65 or (bounds.is_integer and roll < 0.85):
        is_unit_step = bounds.is_integer or rng.random() < 0.7
        return x + rng.choice((1, -1)) * (ONE if is_unit_step else ONE / 10 ** rng.randint(1, 6))
    if roll < 0.85:
        return bounds.limit_step(x, x * (rng.choice(_FACTORS) if rng.random() < 0.9 else abs(x)))
    return _perturb_number(rng, slot, 10 ** rng.uniform(-2, 0.3))


def select_column(slot: ValueSlot, slots: Sequence[ValueSlot]) -> list[ValueSlot]:
    """Return the slots whose paths differ from that of `slot` at most in the first index."""
    return [x for x in slots if (x.path[0], x.path[2:], x.kind) == (slot.path[0], slot.path[2:], slot.kind)]


def _mutate_column(state: SearchState, slot: ValueSlot, slots: Sequence[ValueSlot]) -> list[Edit]:
    """Make the same change at the same path in every item of a list."""
    column = select_column(slot, slots)
    if len(column) < 2 or not (slot.is_numeric or slot.kind is SlotKind.DISTRIBUTION):
        return []
    if slot.kind is SlotKind.DISTRIBUTION:
        weights = sample_distribution(state.rng, state.profile, len(slot.value))
        return [(x, weights) for x in column]
    value = _mutate_number(state.rng, slot, slots)
    value = sample_number(state.rng, state.profile, slot.range) if value is None else value
    change = to_nearby_rational(value) - to_nearby_rational(slot.value)
    return [(x, to_nearby_rational(x.value) + change) for x in column]


def _transform_numbers(rng: Random, slots: Sequence[ValueSlot], chosen: ValueSlot) -> list[Edit]:
    """Scale or shift all numbers of some variables, which preserves most hypotheses."""
    probability = rng.choice((0, 0.5, 1))
    names = {name for name in dict.fromkeys(x.path[0] for x in slots) if rng.random() < probability}
    group = [x for x in slots if x.path[0] in (chosen.path[0], *names) and not is_oversized(x.value)]
    factor = rng.choice(_FACTORS)
    if rng.random() < 0.7:
        return [(x, x.value * factor) for x in group]
    shift = factor * rng.choice((1, -1))
    return [(x, x.value + shift) for x in group]


def _mutate_container(state: SearchState, slot: ValueSlot, slots: Sequence[ValueSlot]) -> Mutation:
    rng, editor, roll = state.rng, state.space.editor, state.rng.random()
    if roll < 0.6 and slot.is_resizable:
        length = editor.count_entries(slot.value)
        index = rng.randint(0, length)
        if index < length and rng.random() < 0.5:
            return [(slot, editor.remove_entry(slot.value, index))], Removal(index, length - 1)
        return [(slot, editor.append_entry(slot.value, rng))], None
    if roll > 0.9 and slot.kind in (SlotKind.LIST, SlotKind.BLOCK):
        return [(slot, _zero_value(slot.value) if slot.kind is SlotKind.BLOCK else ())], None
    if roll > 0.65:
        similar = (x for x in slots if x.kind is slot.kind and type(x.value) is type(slot.value))
        peers = [x for x in similar if x is not slot]
        if peers and _is_compatible((other := rng.choice(peers)).value, slot.value):
            return [(slot, other.value)], None
    return [(slot, None)], None


def _zero_value(value: Value) -> Value:
    if type(value) is tuple:
        return tuple(map(_zero_value, value))
    if type(value) is dict:
        return {name: () if type(x) is tuple else _zero_value(x) for name, x in value.items()}
    return 0 if isinstance(value, Number) and not isinstance(value, bool) else value


def _is_compatible(first: Value, second: Value) -> bool:
    """Return whether both are arrays of one depth, of numbers or of structures of one class."""
    while type(first) is tuple and type(second) is tuple and first and second:
        first, second = first[0], second[0]
    if isinstance(first, bool | str | dict | tuple) or isinstance(second, bool | str | dict | tuple):
        return False
    return type(first) is type(second) or (isinstance(first, Number) and isinstance(second, Number))


def perturb_numbers(rng: Random, slots: Sequence[ValueSlot], step: float) -> list[Edit]:
    """Take a random step of relative length about `step` in several numbers (an evolution strategy)."""
    chosen = rng.sample(slots, min(len(slots), rng.choice((1, 2, 3, 8))))
    return [(slot, _perturb_number(rng, slot, step)) for slot in chosen]


def _perturb_number(rng: Random, slot: ValueSlot, step: float) -> Number:
    """The step is relative to the distance from the nearer bound, so that it can converge to that bound."""
    if isinstance(slot.value, Infinity):
        return ONE
    x, ends = to_nearby_rational(slot.value), slot.range.finite_bounds
    origin = min(ends, key=lambda end: abs(end - x)) if ends else 0
    noise = rng.gauss(0, step)
    if x == origin:
        change = abs(noise) * (-1 if origin == slot.range.high else 1) if ends else noise
    else:
        factor = exp(min(noise, 5)) - 1 if ends or rng.random() < 0.7 else noise
        change = ranges.to_float(x - origin) * factor
    exact = ranges.from_float(change if abs(change) < 1e60 else 1.0)
    return slot.range.limit_step(x, ranges.find_simplest_near(x + exact, abs(exact) / 4))
