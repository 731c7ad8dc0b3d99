"""Slots, the parts of a candidate that a search may edit, and the editing of values at a path."""

from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum, auto
from random import Random
from typing import Any, NamedTuple

from exactcheck.falsifier.engine.ranges import UNIT, Range, find_simplest_near, is_short
from exactcheck.numbers import Number
from exactcheck.numbers.rationals import ONE

#: A number, an option of a choice, a tuple, a dict, or a structure that a `ValueEditor` subclass handles.
type Value = Any
#: The name of a variable, then indices and field names. Inside a structure they address its table.
type Path = tuple[Any, ...]
#: A slot and its new value. None resamples the slot.
type Edit = tuple[ValueSlot, Value]
type Slots = Iterator[ValueSlot]


class SlotKind(StrEnum):
    NUMBER = auto()
    #: An integer that is the length of another variable.
    SIZE = auto()
    #: An entry of a distribution.
    WEIGHT = auto()
    CHOICE = auto()
    DISTRIBUTION = auto()
    #: A list of free length.
    LIST = auto()
    #: A record, or a list of fixed length.
    BLOCK = auto()
    STRUCTURE = auto()
    #: A nonempty list of free length inside a structure.
    BRANCHES = auto()


_NUMERIC = (SlotKind.NUMBER, SlotKind.WEIGHT, SlotKind.SIZE)
_CONTINUOUS = _NUMERIC[:2]


class ValueSlot(NamedTuple):
    path: Path
    value: Value
    kind: SlotKind
    range: Range = Range()
    options: tuple[Value, ...] = ()
    is_resizable: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.kind in _NUMERIC

    @property
    def is_continuous(self) -> bool:
        return self.kind in _CONTINUOUS and not self.range.is_integer

    @property
    def is_plain_real(self) -> bool:
        """Whether this is a continuous number other than a weight."""
        return self.kind is SlotKind.NUMBER and not self.range.is_integer


def list_distribution_slots(weights: Value, path: Path) -> Slots:
    if len(weights) > 1:
        yield ValueSlot(path, weights, SlotKind.DISTRIBUTION)
        for index, weight in enumerate(weights):
            yield ValueSlot((*path, index), weight, SlotKind.WEIGHT, UNIT)


class ValueEditor:
    """Edits and measures tuples and dicts. A subclass adds structures: objects that convert to tables."""

    def to_table(self, value: Value) -> Value:
        """Return the tuple or dict whose parts the paths into `value` address."""
        return value

    def replace_part(self, value: Value, path: Path, new: Value, is_weight: bool = False) -> Value:
        """Return `value` with `new` at `path`. A structure on the path becomes a table."""
        if not path:
            return new
        if is_weight and len(path) == 1:
            return _set_weight(value, path[0], new)
        key, table = path[0], self.to_table(value)
        part = self.replace_part(table[key], path[1:], new, is_weight)
        return {**table, key: part} if type(table) is dict else (*table[:key], part, *table[key + 1 :])

    def assign_number(self, value: Value, path: Path, new: Number, is_weight: bool) -> Value:
        """As `replace_part`, for a number within its range. A structure stays a structure."""
        if len(path) == 1:
            return self.replace_part(value, path, new, is_weight)
        part = self.assign_number(value[path[0]], path[1:], new, is_weight)
        return self.replace_part(value, path[:1], part)

    def refresh_slots(
        self, slots: list[ValueSlot], paths: Collection[Path], values: Mapping[str, Value]
    ) -> list[ValueSlot]:
        """Update `slots` from `values`, after calls of `assign_number` at `paths`."""
        parents = {path[:-1] for path in paths}
        prefixes = {path[:length] for path in paths for length in range(len(path) + 1)}
        tables: dict[Path, Value] = {(): values}

        def get_part(path: Path) -> Value:
            if path[:-1] not in tables:
                tables[path[:-1]] = self.to_table(get_part(path[:-1]))
            return tables[path[:-1]][path[-1]]

        return [
            slot._replace(value=get_part(slot.path))
            if slot.path in prefixes or (slot.kind is SlotKind.WEIGHT and slot.path[:-1] in parents)
            else slot
            for slot in slots
        ]

    def count_entries(self, value: Value) -> int:
        """Return the length of the value of a resizable slot."""
        return len(value)

    def remove_entry(self, value: Value, index: int) -> Value:
        return value[:index] + value[index + 1 :]

    def append_entry(self, value: Value, rng: Random) -> Value:
        return (*value, rng.choice((None, *value[-1:])))

    def make_symbolic(self, value: Value, table: Value) -> Value:
        """Rebuild `value` from its `table`, in which some numbers are now SMT terms."""
        return table

    def measure_structure(self, value: Value) -> tuple[int, int, int]:
        """Return the `nodes`, `branches` and `complexity` that a non-numeric leaf adds to a `ShrinkKey`."""
        return 0, 0, 0

    def inspect_structure(self, value: Value) -> tuple[Collection[str], Value]:
        """Return the ways in which a non-numeric leaf is degenerate, and its plain numbers."""
        return (), ()


def _set_weight(weights: Value, index: int, weight: Number) -> Value:
    """Rescale the other weights. If they were all 0, the next one takes the remaining mass."""
    weight = UNIT.clamp(weight)
    old_mass, new_mass = ONE - weights[index], ONE - weight
    others: list[Value] = [
        p * new_mass / old_mass if old_mass else new_mass * (i == (index + 1) % len(weights))
        for i, p in enumerate(weights)
    ]
    if not all(map(is_short, others)):
        # Denominators would multiply with every edit. The largest weight absorbs the rounding error.
        others = [0 * p if i == index else find_simplest_near(p, p / 1000) for i, p in enumerate(others)]
        others[others.index(max(others))] += new_mass - sum(others)
    return (*others[:index], weight, *others[index + 1 :])
