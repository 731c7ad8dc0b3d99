"""Satisfy the hypotheses by solving each false comparison for one slot.

Taking the comparisons in order solves an equation for a variable, runs a recurrence forward, and sets a bound
to its extreme value.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from flint import fmpq

from exactcheck.errors import EvaluationError
from exactcheck.falsifier.engine import line_search
from exactcheck.falsifier.engine.branch_distance import Atom
from exactcheck.falsifier.engine.formulas import ORDERS
from exactcheck.falsifier.engine.mutations import sample_mutation
from exactcheck.falsifier.engine.ranges import find_simplest, is_short, to_nearby_rational
from exactcheck.falsifier.engine.sampling import parse_rationals
from exactcheck.falsifier.engine.slots import Edit, Path, SlotKind, ValueSlot
from exactcheck.falsifier.engine.space import Candidate
from exactcheck.falsifier.engine.state import SearchState, Trial
from exactcheck.numbers import Infinity, Number, Real, format_exact

type SlotGroups = Sequence[Sequence[ValueSlot]]

_MAX_ATOMS, _LINES_PER_ATOM, _MAX_INDEX_VALUES = 64, 3, 5
_MARGINS = parse_rationals("1 1/10 1/1000")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class IsolatedVariable(NamedTuple):
    """A slot that is one whole side of a comparison, which then reads `slot symbol bound`."""

    slot: ValueSlot
    symbol: str
    bound: Number


def repair_trial(trial: Trial | None, frozen: Collection[Path] = (), max_retries: int = 3) -> Trial | None:
    """Repair until `max_retries` rounds have made no progress. Avoid the `frozen` paths where possible."""
    frozen = set(frozen)
    while trial and not trial.is_valid and max_retries > 0 and not trial.state.is_finished:
        state, candidate = trial.state, solve_atoms(trial, trial.objective.atoms, frozen)
        if candidate is trial.candidate:
            attempt = state.evaluate_edits(candidate, *sample_mutation(state, state.list_slots(candidate)))
        else:
            attempt = state.evaluate_candidate(candidate)
        if attempt and attempt.level < trial.level and state.rng.random() < 0.5:
            # Satisfying one hypothesis violated an earlier one, which other slots may still repair.
            attempt = repair_trial(attempt, frozen, 1)
        if attempt is None or attempt.level <= trial.level:
            max_retries -= 1
        if attempt and attempt.level >= trial.level:
            trial = attempt
    return trial


def solve_atoms(
    trial: Trial, atoms: Sequence[Atom], frozen: set[Path], *, saturates: bool = False
) -> Candidate:
    """Solve `atoms` in order, adding the solved paths to `frozen`. With `saturates`, make each one tight."""
    state, candidate, failure_count = trial.state, trial.candidate, 0
    atoms = [replace(atom, is_satisfied=False) for atom in atoms] if saturates else atoms
    first = next((index for index, atom in enumerate(atoms) if not atom.is_satisfied), len(atoms))
    for atom in atoms[first : first + _MAX_ATOMS]:
        is_unedited = candidate is trial.candidate
        # An equation that held may be a step of a recurrence whose initial value has just changed.
        if (atom.is_satisfied and (is_unedited or atom.symbol != "==")) or not (is_unedited or atom.symbol):
            continue
        try:
            if not is_unedited:
                atom = atom.refresh_values(state.start_evaluation(candidate.values))
                if atom.test_values() and not saturates:
                    continue
            edits = compute_repair_edits(trial, candidate, atom, frozen)
            candidate = state.apply_edits(candidate, edits) if edits else candidate
            if any(not slot.is_numeric or slot.kind is SlotKind.SIZE for slot, _ in edits):
                break  # The remaining atoms refer to the old shape.
        except EvaluationError:
            edits = ()
        if atom.symbol == "==" or saturates:
            frozen.update(slot.path for slot, _ in edits)
        failure_count += not edits
        if failure_count > 1 or state.is_finished:
            break
    return candidate


def compute_repair_edits(
    trial: Trial, candidate: Candidate, atom: Atom, frozen: Collection[Path] = ()
) -> Sequence[Edit]:
    """Propose edits of `candidate` that make `atom` of `trial` hold by a small margin."""
    state, rng, symbol = trial.state, trial.state.rng, atom.symbol
    if not (groups := state.group_read_slots(candidate, trial, atom)):
        return ()
    if symbol is None or any(isinstance(x, Infinity) for x in atom.values):
        edits, removal = sample_mutation(state, rng.choice(groups))
        return () if removal else edits
    groups = [numeric for group in groups if (numeric := [slot for slot in group if slot.is_numeric])]
    for isolated in find_isolated_variables(groups, atom) if rng.random() < 0.9 else ():
        is_editable = isolated.slot.path not in frozen or rng.random() < 0.1
        if is_editable and (edit := _solve_isolated(state, isolated)):
            return [edit]
    if rng.random() < 0.5 and (edit := _solve_for_index(state, candidate, groups, atom, frozen)):
        return [edit]
    can_interpolate = symbol == "==" and all(x.is_smooth(trial.evaluation) for x in atom.operands)
    for attempt in range(_LINES_PER_ATOM if groups else 0):
        line = _choose_line(state, groups, frozen, symbol == "==", attempt == 0)
        solver = line_search.LineSolver(state, candidate, atom, line)
        t = solver.find_root() if can_interpolate else solver.find_crossing(symbol)
        if t is not None and t != line.start:
            return line.make_edits(t)
    return ()


def find_isolated_variables(groups: SlotGroups, atom: Atom) -> list[IsolatedVariable]:
    """Return the sides of `atom` that are slots in `groups`, the later one in the candidate first."""
    if not atom.symbol:
        return []
    slots = [slot for group in groups for slot in group if slot.is_numeric]
    matches: list[tuple[int, IsolatedVariable]] = []
    for side, symbol in enumerate((atom.symbol, _MIRRORED[atom.symbol])):
        indices = {slot.path: index for index, slot in enumerate(slots) if slot.value is atom.values[side]}
        if type(atom.values[side]) is int:
            # Equal small integers are one object, so identity does not locate the slot.
            name = atom.operands[side].get_variable()
            indices = {path: index for path, index in indices.items() if path[0] == name}
        if len(indices) == 1:
            (index,) = indices.values()
            matches.append((index, IsolatedVariable(slots[index], symbol, atom.values[1 - side])))
    if len(matches) == 2 and matches[0][1].slot.path[0] == matches[1][1].slot.path[0]:
        matches.sort(key=lambda pair: _get_path_key(pair[1].slot), reverse=True)
    else:
        matches.sort(key=lambda pair: -pair[0])
    return [isolated for _, isolated in matches]


def _solve_isolated(state: SearchState, isolated: IsolatedVariable) -> Edit | None:
    slot, symbol, value = isolated
    if symbol in ORDERS and not isinstance(value, Infinity):
        direction, is_strict = 1 if symbol[0] == ">" else -1, symbol in ("<", ">")
        bound = to_nearby_rational(value)
        if slot.range.is_integer:
            value = int(bound.ceil() if direction > 0 else bound.floor())
            value += direction * (is_strict and value == bound)
        elif is_strict or not is_short(value):
            fraction = state.rng.choice(_MARGINS) if is_strict else _MARGINS[-1]
            margin = direction * (abs(bound) or 1) * fraction
            value = slot.range.limit_step(bound, find_simplest(bound + margin / 16, bound + margin))
    elif symbol == "!=":
        return None if slot.kind is SlotKind.WEIGHT else (slot, None)
    elif isinstance(value, Real):
        format_exact(value)  # Raises if the value is only an enclosure, which no instance can contain.
    has_kind = not slot.range.is_integer or type(value) is int or (type(value) is fmpq and value.q == 1)
    return (slot, value + 0) if has_kind and slot.range.contains(value) else None


def _solve_for_index(
    state: SearchState, candidate: Candidate, groups: SlotGroups, atom: Atom, frozen: Collection[Path]
) -> Edit | None:
    """Try the other values of integers with small ranges."""
    slots = [x for group in groups for x in group if x.range.is_integer and x.kind is SlotKind.NUMBER]
    slots = [x for x in slots if x.path not in frozen and None not in x.range[:2]]
    slots = [x for x in slots if x.range.high - x.range.low < _MAX_INDEX_VALUES]
    # A comparison in iteration i is more likely to depend on a slot with the index i.
    indices = {index for operand in atom.operands for index in operand.get_indices()}
    slots.sort(key=lambda slot: state.rng.random() * (1 if indices.isdisjoint(slot.path) else 0.2))
    edits = [(x, k) for x in slots for k in range(x.range.low, x.range.high + 1) if k != x.value]
    for edit in edits[:_MAX_INDEX_VALUES]:
        with suppress(EvaluationError):
            evaluation = state.start_evaluation(state.apply_edits(candidate, [edit]).values)
            if atom.refresh_values(evaluation).test_values():
                return edit
    return None


def _choose_line(
    state: SearchState, groups: SlotGroups, frozen: Collection[Path], is_equation: bool, is_first: bool
) -> line_search.Line:
    rng = state.rng
    if rng.random() < 0.9:
        editable = [[x for x in xs if x.path not in frozen and x.kind is not SlotKind.SIZE] for xs in groups]
        groups = [group for group in editable if group] or groups
    if is_equation and is_first and rng.random() < 0.6:
        last_slots = (group[-1] for group in groups if group[0].path[0] == groups[-1][0].path[0])
        return line_search.make_assignment_line(max(last_slots, key=_get_path_key))
    group, roll = rng.choice(groups), rng.random()
    if roll < 0.3:
        pool = group if len(group) > 1 else {x.path: x for xs in groups for x in xs}.values()
        if len(reals := [slot for slot in pool if slot.is_plain_real]) > 1:
            if roll < 0.12:
                return line_search.make_scaling_line(reals)
            if roll < 0.18:
                return line_search.make_translation_line(reals, [1] * len(reals))
            return line_search.make_assignment_line(*rng.sample(reals, rng.choice((2, len(reals)))))
    # Most expressions are affine in a plain real, and few in a probability or an index.
    slot = rng.choices(group, [4 if x.is_plain_real else 1 for x in group])[0]
    if not slot.is_continuous:
        slot = rng.choice(rng.choice(groups))
    is_positive_scale = slot.is_plain_real and slot.range.low == 0 and (slot.value > 0) is True
    if is_positive_scale and not is_equation and rng.random() < 0.35:
        return line_search.make_geometric_line(slot)
    return line_search.make_assignment_line(slot)


def _get_path_key(slot: ValueSlot) -> tuple[tuple[str, int], ...]:
    return tuple((key, 0) if isinstance(key, str) else ("", key) for key in slot.path)
