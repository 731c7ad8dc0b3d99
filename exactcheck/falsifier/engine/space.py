"""The search space of a front end: sampling, editing and measuring whole candidates."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from flint import fmpq

from exactcheck.errors import EvaluationError
from exactcheck.falsifier.engine.domains import NumberDomain, resolve_dependent
from exactcheck.falsifier.engine.formulas import Evaluation
from exactcheck.falsifier.engine.frontend import FrontEnd
from exactcheck.falsifier.engine.generation import SizeBounds, ValueGenerator, rotate_items
from exactcheck.falsifier.engine.ranges import Range, is_interval_empty, measure_complexity
from exactcheck.falsifier.engine.sampling import ZERO_PROFILE, sample_size
from exactcheck.falsifier.engine.slots import Edit, Path, SlotKind, Value, ValueSlot
from exactcheck.numbers import Number

_MAX_GROWN_SIZE = 128


@dataclass(eq=False, slots=True)
class Candidate:
    """A value in its domain for every variable."""

    values: dict[str, Value]
    #: By variable: the cached slots, and the paths at which those are out of date.
    slots: dict[str, list[ValueSlot]] = field(default_factory=dict)
    stale_paths: dict[str, tuple[Path, ...]] = field(default_factory=dict)


class ShrinkKey(NamedTuple):
    """The one order in which candidates are smaller or larger. It is lexicographic and well founded."""

    #: Of all structures together.
    nodes: int
    branches: int
    #: The lengths of all lists, plus the integers that are sizes.
    entries: int
    #: The sum over all numbers.
    complexity: int


class SearchSpace:
    def __init__(self, front_end: FrontEnd) -> None:
        self.front_end, self.editor = front_end, front_end.editor
        variables = self.variables = front_end.variables
        self.fixed, self.derived = front_end.fixed_values, front_end.derived_values
        self.free = [name for name in variables if name not in self.fixed and name not in self.derived]
        self.sizes = {name for name in self.free if variables[name].is_shape or variables[name].is_count}
        self._shapes = {name for name in self.free if variables[name].is_shape}
        self._entrywise = {name for name in self.free if variables[name].domain.is_entrywise}
        self._entry_parents = {name: x.parents - x.shape_parents for name, x in variables.items()}
        self._type_keys = {name: x.type_key or x.domain for name, x in variables.items()}

    def generate_candidate(self, generator: ValueGenerator) -> Candidate:
        """Sample the free variables into `generator.evaluation`, which starts with a dict of the fixed ones.

        Raises an `EvaluationError` if the earlier values leave a domain empty or undefined.
        """
        values: Any = generator.evaluation.values
        rng, profile, keys = generator.rng, generator.profile, self._type_keys
        for name in self.free:
            variable = self.variables[name]
            old: Value = None
            generator.prefers_distribution = rng.random() < (0.6 if variable.prefers_distribution else 0.03)
            if profile.zero_probability:
                is_zero = not variable.is_shape and rng.random() < profile.zero_probability
                generator.profile = ZERO_PROFILE if is_zero else profile
            if variable.typical_value is not None:
                old = (variable.typical_value or 1) * fmpq(4) ** rng.randint(-5, 5)
            elif profile.repeat_probability and rng.random() < profile.repeat_probability:
                peers = [x for other, x in values.items() if keys[other] == keys[name]]
                old = rng.choice(peers) if peers and not variable.is_shape else None
                if profile.rotation and type(old) is tuple:
                    old = rotate_items(peers[-1], profile.rotation)
            values[name] = self._fill_variable(generator, name, old)
        self._complete_values(generator.evaluation, set(self.free))
        return Candidate(values)

    def apply_edits(
        self, candidate: Candidate, edits: Iterable[Edit], generator: ValueGenerator
    ) -> Candidate:
        """Edit, then refit the edited variables and their dependents. See `generate_candidate`."""
        old, stale_paths = dict(candidate.values), dict(candidate.stale_paths)
        changed, needs_refit, reshaped = set(), set(), set()
        for slot, new in edits:
            name, path, is_weight = slot.path[0], slot.path[1:], slot.kind is SlotKind.WEIGHT
            is_number = path and slot.is_numeric and isinstance(new, int | fmpq)
            if is_number and name in self._entrywise and name not in needs_refit:
                old[name] = self.editor.assign_number(old[name], path, slot.range.clamp(new), is_weight)
                stale_paths[name] = (*stale_paths.get(name, ()), slot.path)
            else:
                new = slot.range.clamp(new) if slot.kind is SlotKind.SIZE and new is not None else new
                old[name] = self.editor.replace_part(old[name], path, new, is_weight)
                needs_refit.add(name)
            changed.add(name)
            if not path or not (slot.is_continuous or slot.kind is SlotKind.DISTRIBUTION):
                reshaped.add(name)
        values: Any = generator.evaluation.values
        for name in self.free:
            parents = self.variables[name].parents
            if not (reshaped.isdisjoint(parents) and changed.isdisjoint(self._entry_parents[name])):
                for names in (changed, needs_refit, reshaped):
                    names.add(name)
            value = old[name]
            values[name] = self._fill_variable(generator, name, value) if name in needs_refit else value
        self._complete_values(generator.evaluation, changed)
        slots = {name: cached for name, cached in candidate.slots.items() if name not in needs_refit}
        return Candidate(values, slots, {name: paths for name, paths in stale_paths.items() if name in slots})

    def _fill_variable(self, generator: ValueGenerator, name: str, old: Value) -> Value:
        variable, rng = self.variables[name], generator.rng
        if self.derived:
            self._derive_values(generator.evaluation, variable.parents)
        if name not in self.sizes or not isinstance(variable.domain, NumberDomain):
            return variable.domain.fill(generator, old, {})
        bounds = generator.sizes.restrict_range(variable.domain.get_range(generator.evaluation, {}))
        if old is None and variable.is_shape:
            # Sizes multiply, so only some of them are large at once.
            is_large = len(self._shapes) < 3 or rng.random() * len(self._shapes) < 1.5
            return sample_size(rng, generator.profile.size if is_large else rng.choice((1, 2, 2)), bounds)
        return variable.domain.fill_within(generator, old, bounds)

    def _derive_values(self, evaluation: Evaluation, names: Iterable[str]) -> None:
        values: Any = evaluation.values
        for name, derive in self.derived.items():
            if name in names and name not in values:
                values[name] = derive(evaluation)

    def _complete_values(self, evaluation: Evaluation, changed: set[str]) -> None:
        self._derive_values(evaluation, self.derived)
        for name in (*self.fixed, *self.derived):
            if name in self.derived or not changed.isdisjoint(self.variables[name].parents):
                self.front_end.check_value(evaluation, name)

    def select_free_values(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """Drop the fixed and derived variables, whose values need not be picklable."""
        return {name: values[name] for name in self.free}

    def restore_values(self, free_values: Mapping[str, Value], max_size: int) -> dict[str, Value]:
        """Invert `select_free_values`. May raise an `EvaluationError`."""
        values = {**self.fixed, **free_values}
        self._derive_values(self.front_end.evaluate_candidate(values, max_size, {}), self.derived)
        return values

    def list_slots(self, name: str, sizes: SizeBounds, evaluation: Evaluation) -> list[ValueSlot]:
        variable = self.variables[name]
        slots = list(variable.domain.list_slots(evaluation, evaluation.values[name], (name,), {}))
        if name in self.sizes:
            bounds, size, kind = sizes.restrict_range(slots[0].range), slots[0].value, SlotKind.NUMBER
            if variable.is_shape:
                # Solving for a size can ask for thousands of entries, so it grows in bounded steps.
                bounds = bounds.restrict_integers(0, max(size, min(4 * size + 8, _MAX_GROWN_SIZE)))
                kind = SlotKind.SIZE
            slots = [slots[0]._replace(kind=kind, range=bounds)]
        return slots

    def get_static_range(self, name: str, sizes: SizeBounds, max_size: int) -> Range | None:
        """Return the range of a free number that depends on no other free variable."""
        with suppress(EvaluationError):
            if domain := self._get_static_domain(name):
                bounds = domain.get_range(self.front_end.evaluate_candidate(self.fixed, max_size, {}), {})
                return sizes.restrict_range(bounds) if name in self.sizes else bounds
        return None

    def has_empty_domain(self, max_size: int) -> bool:
        """Return True only if some free number provably has no value."""
        evaluation = self.front_end.evaluate_candidate(self.fixed, max_size, {})
        for domain in filter(None, map(self._get_static_domain, self.free)):
            with suppress(EvaluationError):
                low, high = (resolve_dependent(end, evaluation, {}) for end in (domain.low, domain.high))
                if is_interval_empty(low, high, domain.low_closed, domain.high_closed, domain.kind):
                    return True
        return False

    def _get_static_domain(self, name: str) -> NumberDomain | None:
        domain, parents = self.variables[name].domain, self.variables[name].parents
        return domain if isinstance(domain, NumberDomain) and parents <= self.fixed.keys() else None

    def compute_shrink_key(self, values: Mapping[str, Value]) -> ShrinkKey:
        nodes = branches = complexity = 0
        entries = sum(abs(values[name]) for name in self.sizes if type(values[name]) is int)
        for part in iterate_parts(values[name] for name in self.free):
            if type(part) is tuple:
                entries += len(part)
            elif isinstance(part, Number):
                complexity += measure_complexity(part)
            else:
                size = self.editor.measure_structure(part)
                nodes, branches, complexity = nodes + size[0], branches + size[1], complexity + size[2]
        return ShrinkKey(nodes, branches, entries, complexity)

    def count_degeneracies(self, values: Mapping[str, Value]) -> int:
        """Count the sizes below 2, the variables with an empty list, and those that are entirely zero."""
        count = sum(values[name] < 2 for name in self.sizes)
        for name in self.free:
            parts = list(iterate_parts([values[name]]))
            leaves = [self.editor.inspect_structure(x) for x in parts if not isinstance(x, tuple | Number)]
            count += any(len(part) == 0 for part in parts if type(part) is tuple)
            count += len({defect for defects, _ in leaves for defect in defects})
            parts += iterate_parts(numbers for _, numbers in leaves)
            count += not any((part != 0) is True for part in parts if isinstance(part, Number))
        return count


def iterate_parts(values: Iterable[Value]) -> Iterator[Value]:
    """Yield every list and leaf, at any depth of lists and records."""
    pending = list(values)
    for part in pending:
        if type(part) is dict:
            pending += part.values()
        else:
            yield part
            if type(part) is tuple:
                pending += part
