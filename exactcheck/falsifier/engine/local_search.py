"""Local search: edit a candidate, repair the hypotheses, and keep the result unless its score is worse."""

from collections.abc import Callable, Iterable, Sequence

from exactcheck.errors import EvaluationError
from exactcheck.falsifier.engine import repair
from exactcheck.falsifier.engine.branch_distance import Atom
from exactcheck.falsifier.engine.formulas import ORDERS, Evaluation, Operand
from exactcheck.falsifier.engine.generation import Removal
from exactcheck.falsifier.engine.line_search import LineSolver, make_translation_line
from exactcheck.falsifier.engine.mutations import perturb_numbers, sample_mutation, select_column
from exactcheck.falsifier.engine.ranges import find_simplest_near, is_oversized, to_nearby_rational
from exactcheck.falsifier.engine.slots import Edit, Path, SlotKind, ValueSlot
from exactcheck.falsifier.engine.state import Trial

_MIN_STEP, _MAX_STEP = 1e-7, 3.0
_MAX_ANALYSED_ATOMS = 80
#: On a plateau, a neighbour may cost this many times as much as the last improvement.
_MAX_COST_GROWTH = 2.5
#: A try that costs this many times as much as the first counts as one more stalled move.
_COST_PER_MOVE = 3


class _ZeroOperand(Operand):
    def evaluate(self, evaluation: Evaluation) -> int:
        return 0

    def list_reads(self, evaluation: Evaluation) -> Iterable[Path]:
        return ()


class LocalSearch:
    """Each move returns a neighbour of the current trial, or None."""

    def __init__(self, start: Trial) -> None:
        self.trial = self.previous = start
        self.state, self.rng, self.step = start.state, start.state.rng, 0.5
        moves: dict[Callable[[], Trial | None], float] = {
            self._mutate_slots: 6,
            self._perturb_reals: 2,
            self._solve_for_violation: 1.5,
            self._tighten_hypothesis: 1,
            self._extrapolate_step: 0.5,
            self._follow_chord: 0.7,
            self._target_singularity: 0.3,
            self._amplify_violation: 2 if self.state.goal.negated else 0,
        }
        # The weights vary between runs, since no one mixture suits both smooth and combinatorial claims.
        self.moves = list(moves)
        self.weights = [weight * self.rng.choice((0.2, 1, 1, 4)) for weight in moves.values()]
        #: The slots that an equation determines from the others.
        self.dependent_paths: set[Path] = set()
        #: The scalars that are kept extreme, such as `eps` in `error <= eps`: 1 if minimal, -1 if maximal.
        self.tight_scalars: dict[str, int] = {}

    def run_moves(self, max_stalled_moves: int) -> Trial:
        """Run until `max_stalled_moves` consecutive moves fail to reduce the branch distance by 3%."""
        stalled_moves, baseline, analysed_level = 0, self.trial.score, 0
        baseline_cost, initial_cost = self.trial.cost, self.trial.cost or 1
        while stalled_moves < max_stalled_moves and not (
            self.state.is_finished or self.trial.is_counterexample
        ):
            stalled_moves += 1
            try:
                if self.trial.level != analysed_level:
                    analysed_level = self.trial.level
                    self._analyse_hypotheses()
                neighbour = self.rng.choices(self.moves, self.weights)[0]()
            except EvaluationError:
                continue
            stalled_moves += int(neighbour.cost / initial_cost / _COST_PER_MOVE) if neighbour else 0
            if neighbour and neighbour.level >= self.trial.level and neighbour.score <= self.trial.score:
                if neighbour.score < self.trial.score:
                    self.previous = self.trial
                elif neighbour.cost > _MAX_COST_GROWTH * baseline_cost:
                    continue  # A random walk on a plateau would drift to large and slow candidates.
                self.trial = neighbour
                level, distance = neighbour.score
                if level < baseline[0] or 1e-12 < distance < 0.97 * baseline[1]:
                    stalled_moves, baseline, baseline_cost = 0, neighbour.score, neighbour.cost
        return self.trial

    def _analyse_hypotheses(self) -> None:
        uses_equations, uses_bounds = self.rng.random() < 0.8, self.rng.random() < 0.5
        directions: dict[str, list[int]] = {}
        for atom in self.trial.satisfied_atoms[:_MAX_ANALYSED_ATOMS]:
            for slot, symbol, _ in repair.find_isolated_variables(self._group_slots(atom), atom)[:1]:
                is_scalar = len(slot.path) == 1 and slot.kind is SlotKind.NUMBER
                if symbol == "==" and uses_equations:
                    self.dependent_paths.add(slot.path)
                elif symbol in ORDERS and is_scalar and uses_bounds:
                    options = directions.setdefault(slot.path[0], [])
                    if not any(operand.is_literal() for operand in atom.operands):
                        options.append(1 if symbol[0] == ">" else -1)
        self.tight_scalars = {
            name: self.rng.choice(options)
            for name, options in directions.items()
            if options and self.rng.random() < 0.8
        }

    def _group_slots(self, atom: Atom) -> list[list[ValueSlot]]:
        return self.state.group_read_slots(self.trial.candidate, self.trial, atom)

    def _list_independent_slots(self) -> list[ValueSlot]:
        slots = self.state.list_slots(self.trial.candidate)
        dependent, tight = self.dependent_paths, self.tight_scalars
        return [x for x in slots if x.path not in dependent and x.path[0] not in tight] or slots

    def _apply_and_repair(self, edits: Sequence[Edit], removal: Removal | None = None) -> Trial | None:
        if not edits or any(is_oversized(value) for _, value in edits):
            return None
        # Either the other slots adapt to the edited ones, or these return to the boundary that they crossed.
        frozen = [slot.path for slot, _ in edits] if self.rng.random() < 0.75 else []
        # A tight scalar is moved past its extreme value, so that repair brings it back to that value.
        for slot in self.state.list_slots(self.trial.candidate, self.tight_scalars):
            x, direction = to_nearby_rational(slot.value), self.tight_scalars[slot.path[0]]
            edits = [(slot, slot.range.limit_step(x, x - direction * 4 * (abs(x) + 1))), *edits]
        neighbour = self.state.evaluate_edits(self.trial.candidate, edits, removal)
        if not neighbour or neighbour.is_valid:
            return neighbour
        needs_repair = self.tight_scalars or self.dependent_paths or self.rng.random() < 0.7
        return repair.repair_trial(neighbour, frozen, 1) if needs_repair else neighbour

    def _solve_atom(self, atom: Atom, frozen: Sequence[Path] = ()) -> Trial | None:
        edits = repair.compute_repair_edits(self.trial, self.trial.candidate, atom, frozen)
        return self._apply_and_repair(edits)

    def _choose_unsatisfied_atom(self) -> Atom | None:
        atoms = [atom for atom in self.trial.objective.atoms if not atom.is_satisfied]
        return self.rng.choice(atoms) if atoms else None

    def _mutate_slots(self) -> Trial | None:
        slots = self._list_independent_slots()
        if self.rng.random() < 0.3 and not self.dependent_paths and (atom := self._choose_unsatisfied_atom()):
            slots = [slot for group in self._group_slots(atom) for slot in group] or slots
        edits, removal = sample_mutation(self.state, slots)
        if not removal and self.rng.random() < 0.2:
            extra_edits = sample_mutation(self.state, slots)[0]
            edits = [*(edit for edit in extra_edits if edit[0].kind is SlotKind.NUMBER), *edits]
        return self._apply_and_repair(edits, removal)

    def _perturb_reals(self) -> Trial | None:
        """The step grows after a success and shrinks after a failure (Rechenberg's one-fifth rule)."""
        slots = [slot for slot in self._list_independent_slots() if slot.is_continuous]
        neighbour = self._apply_and_repair(perturb_numbers(self.rng, slots, self.step))
        self.step *= 1.6 if neighbour and neighbour.score < self.trial.score else 0.88
        if not _MIN_STEP < self.step < _MAX_STEP:
            self.step = 1.0
        return neighbour

    def _solve_for_violation(self) -> Trial | None:
        """Solve for a number that falsifies the claim, ignoring the hypotheses."""
        atom = self._choose_unsatisfied_atom()
        frozen = [*self.dependent_paths, *((name,) for name in self.tight_scalars)]
        return self._solve_atom(atom, frozen) if atom else None

    def _tighten_hypothesis(self) -> Trial | None:
        """Remove the slack of one or all iterations of a hypothesis: counterexamples lie on boundaries."""
        atoms = [atom for atom in self.trial.satisfied_atoms if atom.symbol in ORDERS]
        if not (slack_atoms := [atom for atom in atoms if atom.gap]):
            return None
        atom = self.rng.choice(slack_atoms)
        sources = [operand.get_source() for operand in atom.operands]
        siblings = [x for x in atoms if [operand.get_source() for operand in x.operands] == sources]
        if len(siblings) > 1 and self.rng.random() < 0.3:
            saturated = repair.solve_atoms(self.trial, siblings, set(), saturates=True)
            return repair.repair_trial(self.state.evaluate_candidate(saturated), (), 1)
        return self._solve_atom(atom)

    def _extrapolate_step(self) -> Trial | None:
        """Repeat a multiple of the last improvement (the pattern move of Hooke and Jeeves)."""
        before = {x.path: x.value for x in self.state.list_slots(self.previous.candidate) if x.is_continuous}
        edits, factor = [], self.rng.choice((1, 2, 8))
        for slot in self._list_independent_slots():
            if slot.is_continuous and slot.path in before and before[slot.path] is not slot.value:
                x = to_nearby_rational(slot.value)
                if change := (x - to_nearby_rational(before[slot.path])) * factor:
                    target = find_simplest_near(x + change, abs(change) / 16)
                    edits.append((slot, slot.range.limit_step(x, target)))
        return self._apply_and_repair(edits)

    def _follow_chord(self) -> Trial | None:
        """A line through a rational point of a quadric, such as a sphere, meets it in a second one."""
        if not (equations := [atom for atom in self.trial.satisfied_atoms if atom.symbol == "=="]):
            return None
        rng, atom = self.rng, self.rng.choice(equations)
        groups = self._group_slots(atom)
        slots = list({x.path: x for group in groups for x in group if x.is_continuous}.values())
        is_smooth = all(operand.is_smooth(self.trial.evaluation) for operand in atom.operands)
        if len(slots) < 2 or not is_smooth or repair.find_isolated_variables(groups, atom):
            return None
        slots, limit = rng.sample(slots, rng.randint(2, min(4, len(slots)))), rng.choice((2, 4, 12))
        line = make_translation_line(slots, [rng.randint(1, limit) * rng.choice((1, -1)) for _ in slots])
        t = LineSolver(self.state, self.trial.candidate, atom, line).find_root(excludes_start=True)
        return None if t is None else self._apply_and_repair(line.make_edits(t))

    def _amplify_violation(self) -> Trial | None:
        """Violate the dropped hypothesis by more. Repair leaves a tiny violation, which rarely matters."""
        rng, trial = self.rng, self.trial
        atoms = trial.measure_condition(self.state.conditions[-1]).atoms if trial.is_valid else ()
        groups = self._group_slots(rng.choice(atoms)) if atoms else []
        if not (groups := [reals for group in groups if (reals := [x for x in group if x.is_plain_real])]):
            return None
        group, factor = rng.choice(groups), rng.choice((4, 30, 1000)) * rng.choice((1, 1, -1))
        if rng.random() < 0.3:
            return self._apply_and_repair([(x, x.value * factor) for x in group])
        slots = [rng.choice(group)]
        # Changing the same path in every item of a sequence keeps the items similar.
        if len(slots[0].path) > 2 and rng.random() < 0.5:
            slots = select_column(slots[0], self.state.list_slots(trial.candidate))
        return self._apply_and_repair([(x, x.value + factor) for x in slots])

    def _target_singularity(self) -> Trial | None:
        """Make a divisor, or the argument of a root or logarithm, zero or negative."""
        if not (operands := self.state.front_end.singular_operands):
            return None
        atom = Atom(False, (self.rng.choice(operands), _ZeroOperand()), self.rng.choice(("==", "==", "<")))
        return self._solve_atom(atom.refresh_values(self.trial.evaluation))
