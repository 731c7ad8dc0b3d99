"""The choices of a state of a `Program`, and the distribution of each.

Guards, probabilities and assignments read few variables, so each result is cached under the bits that it
reads. Most states then cost a few dictionary lookups, and every value still comes from exact evaluation.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial, reduce
from itertools import chain, combinations, groupby, product
from math import prod
from operator import and_, or_
from typing import Any

from flint import fmpq

from exactcheck.errors import InputError, UndecidedError
from exactcheck.formats.prism.program import Assignment, Command, Program, Update
from exactcheck.formats.prism.terms import StateCache, Term, Variable, format_valuation, format_value

#: Of the choices of one synchronization in one state, and of the successors of one choice.
MAX_BRANCHING = 1 << 20
#: Guard conjuncts that together read this many bits share one cache lookup.
_CLUSTER_BITS = 14

#: The differences from a state to its successors, and the index of their probabilities in a `RowTable`.
type Outcome = tuple[Sequence[int], int]
#: The bits that an update overwrites, and the new bits of each variable that it assigns.
type _Effect = tuple[int, list[StateCache[int]]]


def combine_masks(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


class RowTable:
    """Interns rationals and tuples of them, so that each product of distributions is computed once."""

    def __init__(self) -> None:
        self.values: list[fmpq] = []
        #: Each row holds indices into `values`.
        self.rows: list[tuple[int, ...]] = []
        self._value_indices: dict[object, int] = {}
        self._row_indices: dict[tuple[int, ...], int] = {}
        self.multiply_rows = cache(self._multiply_rows)
        self.unit_row = self.intern_row([fmpq(1)])

    def intern_value(self, value: fmpq) -> int:
        # Hashing the two parts is much faster than hashing an fmpq.
        index = self._value_indices.setdefault((value.p, value.q), len(self.values))
        if index == len(self.values):
            self.values.append(value)
        return index

    def intern_row(self, values: Iterable[fmpq]) -> int:
        row = tuple(map(self.intern_value, values))
        index = self._row_indices.setdefault(row, len(self.rows))
        if index == len(self.rows):
            self.rows.append(row)
        return index

    def get_row(self, index: int) -> list[fmpq]:
        return [self.values[i] for i in self.rows[index]]

    def _multiply_rows(self, left: int, right: int) -> int:
        return self.intern_row(p * q for p, q in product(self.get_row(left), self.get_row(right)))


class _CompiledCommand:
    def __init__(self, command: Command, table: RowTable) -> None:
        self.command, self.table = command, table
        assignments = [x for update in command.updates for x in update.assignments]
        self.codes = {
            x: StateCache(x.value.mask, partial(x.variable.encode_term, x.value)) for x in assignments
        }
        self.written = combine_masks(x.variable.mask for x in assignments)
        self.has_levels = any(x.level for x in assignments)
        for update in command.updates:
            _check_conflicts(update.assignments)
        weights = combine_masks(update.probability.mask for update in command.updates)
        self.distributions = StateCache(weights, self._compute_distribution)
        self.mask = weights | self.written | combine_masks(code.mask for code in self.codes.values())
        self.outcomes = StateCache(self.mask, self.compute_outcome)

    def _compute_distribution(self, state: int) -> tuple[list[Update], list[_Effect], int]:
        """The updates of positive probability, their effects, and the row. The others are never evaluated."""
        weighted = [(x, x.probability.evaluate_rational(state)) for x in self.command.updates]
        for update, probability in weighted:
            if probability < 0:
                update.probability.raise_error(
                    state, f"is {format_value(probability)}, a negative probability"
                )
        if (total := sum(probability for _, probability in weighted)) != 1:
            context = format_valuation({v for x, _ in weighted for v in x.probability.variables}, state)
            raise InputError(
                f"{self.command.location}: the probabilities{context} sum to {format_value(total)}, not 1"
            )
        updates = [update for update, probability in weighted if probability]
        effects = [self._get_effect(update.assignments) for update in updates]
        return updates, effects, self.table.intern_row(p for _, p in weighted if p)

    def _get_effect(self, assignments: Sequence[Assignment]) -> _Effect:
        return combine_masks(x.variable.mask for x in assignments), [self.codes[x] for x in assignments]

    def get_row(self, state: int) -> int:
        return self.distributions.get_value(state)[2]

    def compute_outcome(self, state: int) -> Outcome:
        _, effects, row = self.distributions[state & self.distributions.mask]
        deltas = []
        for written, codes in effects:
            delta = -(state & written)
            for code in codes:
                delta += code[state & code.mask]
            deltas.append(delta)
        return deltas, row


def _check_conflicts(assignments: Iterable[Assignment]) -> None:
    seen = set()
    for variable, value, level in assignments:
        if (variable, level) in seen:
            raise InputError(f"{value.location}: {variable.name} is assigned twice in one step")
        seen.add((variable, level))


class Choice(StateCache[Outcome]):
    """Commands that are taken together. With no command and no action it is an added self-loop."""

    __slots__ = ("action", "commands", "is_additive", "table", "transient_mask")

    def __init__(
        self, action: str | None, commands: Sequence[_CompiledCommand], table: RowTable, transient_mask: int
    ) -> None:
        super().__init__(combine_masks(command.mask for command in commands), self._compute_outcome)
        self.action, self.commands, self.table, self.transient_mask = action, commands, table, transient_mask
        #: The commands do not interact, so a delta of the choice is a sum of theirs.
        self.is_additive = not (
            any(x.has_levels or x.written & transient_mask for x in commands)
            or any(x.written & y.written for x, y in combinations(commands, 2))
        )

    def _compute_outcome(self, state: int) -> Outcome:
        if self.is_additive and len(self.commands) == 1:
            deltas, row = self.commands[0].compute_outcome(state)
        else:
            deltas, row = self._combine_commands(state)
        if len(set(deltas)) == len(deltas):
            return deltas, row
        merged: dict[int, fmpq] = defaultdict(fmpq)
        for delta, probability in zip(deltas, self.table.get_row(row), strict=True):
            merged[delta] += probability
        return list(merged), self.table.intern_row(merged.values())

    def _combine_commands(self, state: int) -> Outcome:
        deltas, row = [0], self.table.unit_row
        for command in self.commands:
            # With levels, an assignment may have a value only after the lower levels have run.
            local, factor = (
                command.outcomes.get_value(state) if self.is_additive else ((), command.get_row(state))
            )
            if len(self.table.rows[row]) * len(self.table.rows[factor]) > MAX_BRANCHING:
                raise InputError(
                    f"{command.command.location}: a choice has over {MAX_BRANCHING:,} successors"
                )
            deltas, row = [x + y for x in deltas for y in local], self.table.multiply_rows(row, factor)
        if not self.is_additive:
            deltas = [(x & ~self.transient_mask) - state for x in self._apply_updates(state)]
        return deltas, row

    def _apply_updates(self, state: int) -> Iterator[int]:
        """The successor of each combination of updates, with its transient variables still set."""
        codes = {x: code for command in self.commands for x, code in command.codes.items()}
        for updates in product(*(x.distributions.get_value(state)[0] for x in self.commands)):
            assignments = sorted(chain.from_iterable(x.assignments for x in updates), key=lambda x: x.level)
            _check_conflicts(assignments)
            successor = state
            for _, level in groupby(assignments, key=lambda x: x.level):
                successor += sum(
                    [codes[x].get_value(successor) - (successor & x.variable.mask) for x in level]
                )
            yield successor

    def compute_expectation(self, variable: Variable, state: int) -> Any:
        """The expected value of a transient variable after this choice."""
        rows = [self.table.get_row(x.get_row(state)) for x in self.commands]
        pairs = zip(product(*rows), self._apply_updates(state), strict=True)
        return sum(prod(weights) * variable.read(successor) for weights, successor in pairs)


class _GuardGroup:
    """The conjuncts of all guards that read one set of variables.

    In a set of commands, bit `i + 1` stands for command `i`. Bit 0 is cleared if a conjunct has no value.
    """

    def __init__(self, conjuncts: Iterable[tuple[int, Term]]) -> None:
        self.variable: Variable | None = None
        #: Conjuncts `variable = value` are looked up, since generated models have thousands of them.
        self.by_value: dict[Any, int] = defaultdict(int)
        self.indexed_commands = 0
        self.others = []
        for bit, conjunct in conjuncts:
            if (equality := conjunct.match_equality()) and not self.indexed_commands & bit:
                self.variable, value = equality
                self.by_value[value] |= bit
                self.indexed_commands |= bit
            else:
                self.others.append((bit, conjunct.evaluate))

    def find_candidates(self, state: int) -> int:
        """The commands that no conjunct of this group disables."""
        candidates = ~self.indexed_commands
        if self.variable:
            candidates |= self.by_value.get(self.variable.read(state), 0)
        for bit, evaluate in self.others:
            try:
                if not evaluate(state):
                    candidates &= ~bit
            except InputError, UndecidedError:
                candidates &= ~1
        return candidates


def _merge_guard_groups(
    conjuncts: Mapping[int, list[tuple[int, Term]]],
) -> list[tuple[int, int, StateCache[int]]]:
    """Return `(commands, mask, candidates)` for each cluster of the groups of conjuncts, given by mask.

    Narrow clusters come first. They often disable all commands of a wide one, which is then skipped.
    """
    clusters: list[tuple[int, list[int]]] = []
    for mask in sorted(conjuncts):
        for index, (union, masks) in enumerate(clusters):
            if (union | mask).bit_count() <= max(_CLUSTER_BITS, union.bit_count()):
                clusters[index] = (union | mask, [*masks, mask])
                break
        else:
            clusters.append((mask, [mask]))
    guards = []
    for union, masks in sorted(clusters, key=lambda cluster: cluster[0].bit_count()):
        groups = [StateCache(mask, _GuardGroup(conjuncts[mask]).find_candidates) for mask in masks]
        candidates = groups[0] if len(groups) == 1 else StateCache(union, partial(_intersect_groups, groups))
        guards.append((combine_masks(bit for mask in masks for bit, _ in conjuncts[mask]), union, candidates))
    return guards


def _intersect_groups(groups: Sequence[StateCache[int]], state: int) -> int:
    return reduce(and_, [group[state & group.mask] for group in groups])


class ChoiceFinder:
    def __init__(self, program: Program) -> None:
        self.program, self.table = program, RowTable()
        #: The choices of a deadlock state, and of a state that is not explored.
        self.self_loop = (Choice(None, (), self.table, 0),)
        synchronizations = program.synchronizations
        self.commands = list({x: None for sync in synchronizations for group in sync.groups for x in group})
        self.compiled = {command: _CompiledCommand(command, self.table) for command in self.commands}
        #: For each command, the synchronization index and the group index of each of its occurrences.
        self.occurrences = defaultdict(list)
        for index, (_, groups) in enumerate(synchronizations):
            for position, group in enumerate(groups):
                for command in group:
                    self.occurrences[command].append((index, position))
        conjuncts: dict[int, list[tuple[int, Term]]] = defaultdict(list)
        for index, command in enumerate(self.commands):
            for conjunct in command.guard.list_conjuncts():
                conjuncts[conjunct.mask].append((2 << index, conjunct))
        self.guards = _merge_guard_groups(conjuncts)
        self.all_commands = (2 << len(self.commands)) - 1
        self.choice_lists = StateCache(self.all_commands, self._list_choices)
        self.build_choices = cache(self._build_choices)
        self.make_choice = cache(partial(Choice, table=self.table, transient_mask=program.transient_mask))

    def find_choices(self, state: int) -> Sequence[Choice]:
        enabled = self.all_commands
        for commands, mask, candidates in self.guards:
            if enabled & commands:
                enabled &= candidates[state & mask]
        if not enabled & 1:
            # A conjunct without a value is an error unless another conjunct of that guard is false.
            for command in self._list_commands(enabled):
                command.guard.evaluate(state)
        return self.choice_lists[enabled]

    def is_deadlock(self, state: int) -> bool:
        return self.find_choices(state) is self.self_loop

    def _list_commands(self, bits: int) -> Iterator[Command]:
        bits &= ~1
        while bits:
            lowest = bits & -bits
            bits ^= lowest
            yield self.commands[lowest.bit_length() - 2]

    def _list_choices(self, enabled: int) -> Sequence[Choice]:
        members = defaultdict(list)
        for command in self._list_commands(enabled):
            for index, position in self.occurrences[command]:
                members[index].append((position, command))
        choices = [x for index in sorted(members) for x in self.build_choices(index, tuple(members[index]))]
        return choices or self.self_loop

    def _build_choices(self, index: int, members: tuple[tuple[int, Command], ...]) -> list[Choice]:
        action, groups = self.program.synchronizations[index]
        enabled: list[list[_CompiledCommand]] = [[] for _ in groups]
        for position, command in members:
            enabled[position].append(self.compiled[command])
        if prod(map(len, enabled)) > MAX_BRANCHING:
            raise InputError(
                f"{members[0][1].location}: an action has over {MAX_BRANCHING:,} choices in one state"
            )
        return [self.make_choice(action, commands) for commands in product(*enabled)]
