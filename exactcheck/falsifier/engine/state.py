"""The state that all strategies share: it evaluates candidates against a goal, and records the results.

Its own evaluations only guide the search. A counterexample counts once the front end has confirmed it.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import inf
from random import Random
from typing import Any, NamedTuple

from exactcheck.errors import (
    EvaluationError,
    InputError,
    SizeLimitError,
    UndecidedError,
    UndefinedError,
    UnsupportedError,
)
from exactcheck.falsifier.engine import branch_distance
from exactcheck.falsifier.engine.branch_distance import Atom, BranchDistance, DistanceEvaluator, Metric
from exactcheck.falsifier.engine.formulas import Evaluation
from exactcheck.falsifier.engine.frontend import Confirmation
from exactcheck.falsifier.engine.generation import Removal, ValueGenerator
from exactcheck.falsifier.engine.ranges import EmptyDomainError
from exactcheck.falsifier.engine.sampling import SamplingProfile
from exactcheck.falsifier.engine.slots import Edit, Value, ValueSlot
from exactcheck.falsifier.engine.space import Candidate, SearchSpace, ShrinkKey
from exactcheck.falsifier.engine.statistics import (
    COUNTEREXAMPLE,
    EXAMPLE,
    UNDEFINED,
    Goal,
    Purpose,
    RankedInstance,
    SearchStatistics,
)
from exactcheck.runtime.watchdog import Watchdog
from exactcheck.solvers.smt import SmtSession

#: The key of `blocked` for the tries in which no candidate could be generated.
_DOMAINS = "the declared types"
#: The initial limit on the enumerations of one try. It doubles while most tries exceed it.
_INITIAL_MAX_SIZE = 4_000
_CORPUS_SIZE = 30
_BASE_COST = 40


class Condition(NamedTuple):
    name: str
    source: Any
    polarity: bool = True


@dataclass(eq=False)
class Trial:
    """An evaluated candidate."""

    candidate: Candidate
    evaluation: Evaluation
    state: SearchState
    #: The number of leading conditions that it satisfies.
    level: int = 0
    #: If it satisfies all: the distance of each claim from being false.
    claim_distances: Sequence[BranchDistance] = ()
    is_counterexample: bool = False
    cost: float = 0.0

    @property
    def is_valid(self) -> bool:
        return self.level == len(self.state.conditions)

    def measure_condition(self, condition: Condition, metric: Metric | None = None) -> BranchDistance:
        evaluator = DistanceEvaluator(metric or self.state.metric)
        return evaluator.measure_source(self.evaluation, condition.source, condition.polarity)

    @cached_property
    def objective(self) -> BranchDistance:
        """The distance of the first unsatisfied condition, or else of the target claim."""
        if not self.is_valid:
            return self.measure_condition(self.state.conditions[self.level])
        if not self.claim_distances:
            return BranchDistance(branch_distance.UNKNOWN_DISTANCE, [])
        return self.claim_distances[self.state.target]

    @property
    def score(self) -> tuple[int, float]:
        """Lower is closer to a counterexample. A violation that was not confirmed scores worst."""
        return -self.level, self.objective.distance or (0.0 if self.is_counterexample else 3.0)

    @cached_property
    def satisfied_atoms(self) -> list[Atom]:
        return [atom for x in self.state.conditions[: self.level] for atom in self.measure_condition(x).atoms]


class SearchState:
    def __init__(
        self, space: SearchSpace, goal: Goal, rng: Random, max_tries: int, watchdog: Watchdog, max_size: int
    ) -> None:
        self.space, self.goal, self.rng, self.watchdog = space, goal, rng, watchdog
        self.max_tries, self.max_size = max_tries, max_size
        self.current_max_size = min(max_size, _INITIAL_MAX_SIZE)
        front_end = self.front_end = space.front_end
        hypotheses = front_end.hypotheses
        self.conditions = [Condition(name, x) for name, x in hypotheses.items() if name not in goal.drop]
        if goal.negated:
            self.conditions.append(Condition(goal.negated, hypotheses[goal.negated], False))
        self.claims = [Condition(name, source, False) for name, source in front_end.claims.items()]
        self.statistics = SearchStatistics()
        #: The smallest counterexample so far. The search stops at the first unless `is_shrinking`.
        self.best: Candidate | None = None
        self.is_shrinking = False
        # Strategies set these four. `target` is an index into `claims`.
        self.profile, self.target, self.allows_irrationals = SamplingProfile(), 0, False
        self.metric: Metric = branch_distance.measure_absolute
        #: A deterministic estimate of the microseconds spent, and its limit.
        self.cost, self.max_cost = 0.0, inf
        #: By `profile.size`, a moving average of the cost of one try.
        self.cost_by_size: dict[int, float] = {}
        #: The most recent valid candidates.
        self.corpus: deque[Candidate] = deque(maxlen=_CORPUS_SIZE)
        #: The distance and candidate of the local optimum that is closest to a violation without a tie.
        self.closest: tuple[float, Candidate | None] = (inf, None)
        self.smt_session = SmtSession()
        self._last_try_cost, self._undecided_streak = 0.0, 0
        self._cache: dict[Any, Any] = {}

    @contextmanager
    def isolate_errors(self) -> Iterator[None]:
        """Count an exception as one failed try, so that the search continues."""
        statistics, was_guarded = self.statistics, self.watchdog.is_guarded
        try:
            try:
                self.watchdog.is_guarded = True
                yield
            finally:
                self.watchdog.is_guarded = was_guarded
        except InputError:
            raise
        except Exception as error:
            if isinstance(error, EvaluationError):
                statistics.undecided += 1
            else:
                statistics.lost, statistics.error = statistics.lost + 1, statistics.error or repr(error)
            statistics.tried = min(statistics.tried + 1, self.max_tries)

    @property
    def is_finished(self) -> bool:
        return (
            (self.best is not None and not self.is_shrinking)
            or self.statistics.tried >= self.max_tries
            or self.cost > self.max_cost
            or self.watchdog.seconds_left <= 0
        )

    def start_evaluation(self, values: Mapping[str, Value]) -> Evaluation:
        self.watchdog.check_timeout()
        self.cost += self._last_try_cost
        return self.front_end.evaluate_candidate(values, self.current_max_size, self._cache)

    def create_generator(self, removal: Removal | None = None) -> ValueGenerator:
        self.watchdog.check_timeout()
        values = dict(self.space.fixed)
        evaluation = self.front_end.evaluate_candidate(values, self.current_max_size, self._cache)
        return ValueGenerator(evaluation, self.rng, self.profile, self.goal.sizes, removal)

    def compute_shrink_key(self, candidate: Candidate) -> ShrinkKey:
        return self.space.compute_shrink_key(candidate.values)

    def list_slots(self, candidate: Candidate, names: Iterable[str] | None = None) -> list[ValueSlot]:
        """List the slots of the free variables `names`, by default all of them."""
        slots, cached, values = [], candidate.slots, candidate.values
        for name in self.space.free if names is None else names:
            if name not in cached:
                evaluation = self.front_end.evaluate_candidate(values, self.current_max_size, self._cache)
                cached[name] = self.space.list_slots(name, self.goal.sizes, evaluation)
            elif paths := candidate.stale_paths.pop(name, ()):
                cached[name] = self.space.editor.refresh_slots(cached[name], paths, values)
            slots += cached[name]
        return slots

    def group_read_slots(self, candidate: Candidate, trial: Trial, atom: Atom) -> list[list[ValueSlot]]:
        """Return the slots of `candidate` under each path prefix that `atom` of `trial` reads."""
        prefixes = dict.fromkeys(path for x in atom.operands for path in x.list_reads(trial.evaluation))
        groups = (
            [slot for slot in self.list_slots(candidate, [name]) if slot.path[: len(prefix)] == prefix]
            for name in self.space.free
            for prefix in prefixes
            if prefix[0] == name
        )
        return [group for group in groups if group]

    def apply_edits(
        self, candidate: Candidate, edits: Iterable[Edit], removal: Removal | None = None
    ) -> Candidate:
        """Raises an `EvaluationError` if the result cannot be fitted to the domains."""
        generator = self.create_generator(removal)
        edited = self.space.apply_edits(candidate, edits, generator)
        self.cost += _BASE_COST + generator.evaluation.count_steps() / 4
        return edited

    def evaluate_edits(
        self, candidate: Candidate, edits: Iterable[Edit], removal: Removal | None = None
    ) -> Trial | None:
        try:
            edited = self.apply_edits(candidate, edits, removal)
        except EvaluationError as error:
            return self._record_generation_error(error)
        return self.evaluate_candidate(edited)

    def evaluate_sample(self) -> Trial | None:
        try:
            candidate = self.space.generate_candidate(self.create_generator())
        except EvaluationError as error:
            return self._record_generation_error(error)
        return self.evaluate_candidate(candidate)

    def _record_generation_error(self, error: EvaluationError) -> Trial | None:
        if not self.is_finished:
            self.statistics.tried += 1
            self.cost += _BASE_COST
            if isinstance(error, EmptyDomainError | UndefinedError):
                self.statistics.blocked[_DOMAINS] += 1
            else:
                self._record_undecided(error)
        return None

    def _record_undecided(self, error: EvaluationError) -> None:
        statistics = self.statistics
        statistics.undecided += 1
        if isinstance(error, UnsupportedError):
            statistics.unsupported[error.subterm or str(error)] += 1
            statistics.unsupported_message = statistics.unsupported_message or error.format_with_subterm()
        self._undecided_streak += 1
        # A candidate whose claim exceeds the limit is valid too, so `undecided` cannot exceed `valid`.
        # Shrinking, which has a `max_cost`, does not spend it on larger evaluations.
        is_limited = isinstance(error, SizeLimitError) and self.max_cost == inf
        completed = statistics.decided if is_limited else statistics.valid
        if self._undecided_streak >= 3 and statistics.undecided > completed:
            self.current_max_size = min(self.current_max_size * 2, self.max_size)

    def evaluate_candidate(self, candidate: Candidate) -> Trial | None:
        """Return None if the search is finished, or if a condition is undecided on `candidate`."""
        if self.is_finished:
            return None
        self.statistics.tried += 1
        size, costs = self.profile.size, self.cost_by_size
        try:
            trial = Trial(candidate, self.start_evaluation(candidate.values), self)
            if self._check_conditions(trial):
                self._check_claims(trial)
        except UndecidedError as error:
            self._record_undecided(error)
            self.cost += self.current_max_size
            costs[size] = costs.get(size, 0) + self.current_max_size
            return None
        trial.cost = _BASE_COST + trial.evaluation.estimate_cost()
        self.cost += trial.cost - self._last_try_cost
        self._last_try_cost, mean = trial.cost, costs.get(size, trial.cost)
        costs[size] = mean + (trial.cost - mean) / 8
        return trial

    def _check_conditions(self, trial: Trial) -> bool:
        for name, source, polarity in self.conditions:
            try:
                is_satisfied = trial.evaluation.decide(source) is polarity
            except UndefinedError:
                is_satisfied = False
            if not is_satisfied:
                self.statistics.blocked[name] += 1
                return False
            trial.level += 1
        self.statistics.valid += 1
        self.corpus.append(trial.candidate)
        return True

    def _check_claims(self, trial: Trial) -> None:
        statistics, candidate, evaluation = self.statistics, trial.candidate, trial.evaluation
        distances, undecided, is_undefined, is_violated = [], None, False, False
        for name, source, _ in self.claims:
            evaluator = DistanceEvaluator(self.metric)
            distances.append(result := evaluator.measure_source(evaluation, source, False))
            try:
                holds = (evaluator.is_exact and result.distance > 0) or evaluation.decide(source)
            except UndefinedError:
                is_undefined = True
                continue
            except UndecidedError as error:
                undecided = undecided or error
                continue
            is_violated |= not holds
            if holds and len(result.atoms) == 1 and result.atoms[0].symbol not in (None, "=="):
                self._record_slack(name, result.atoms[0], candidate)
        trial.claim_distances = distances
        if is_violated:
            self._record_violation(trial)
        else:
            if is_undefined:
                self.keep_candidate(UNDEFINED, candidate)
            if undecided:
                self._record_undecided(undecided)
                return
            statistics.decided += 1
            if self.goal.collects_examples and not is_undefined:
                self._record_example(trial)
        self._undecided_streak = 0

    def keep_candidate(self, purpose: Purpose, candidate: Candidate, *rank: float) -> None:
        """Keep `candidate` for `purpose` if it is the best so far by `rank`, then by shrink key."""
        values = self.space.select_free_values(candidate.values)
        instance = RankedInstance((*rank, *self.compute_shrink_key(candidate)), values)
        self.statistics.keep_instance(purpose, instance)

    def _record_slack(self, claim: str, atom: Atom, candidate: Candidate) -> None:
        gap, scale = atom.gap, atom.scale
        rank: tuple[float, float] = (gap, not scale)
        if self.goal.collects_examples:
            # `slack >= 0` is tight at 0 <= 0, which is therefore not evidence of a degenerate instance.
            is_degenerate = not scale and not any(operand.is_literal() for operand in atom.operands)
            has_ratio = all(x != 0 for x in atom.values)
            rank = (is_degenerate, gap if not scale else gap / scale if has_ratio else 1 + gap)
        kept = self.statistics.instances.get(("tightest", claim))
        # Ties are common and the shrink key is slow, so only some ties are compared by size.
        compares_ties = self.statistics.valid % 16 == 0
        if kept is None or rank < kept.rank[:2] or (rank == kept.rank[:2] and compares_ties):
            self.keep_candidate(("tightest", claim), candidate, *rank)

    def _record_example(self, trial: Trial) -> None:
        zero_claims = sum(not any(atom.scale for atom in x.atoms) for x in trial.claim_distances)
        defects, kept = trial.evaluation.has_junk + zero_claims, self.statistics.instances.get(EXAMPLE)
        compares_ties = self.statistics.valid % 4 == 0
        if kept is None or defects < kept.rank[0] or (defects == kept.rank[0] and compares_ties):
            degeneracies = self.space.count_degeneracies(trial.candidate.values)
            self.keep_candidate(EXAMPLE, trial.candidate, defects, degeneracies)

    def _record_violation(self, trial: Trial) -> None:
        candidate, confirmation = trial.candidate, Confirmation.REFUTED
        if self.statistics.is_improvement(COUNTEREXAMPLE, self.compute_shrink_key(candidate)):
            confirmation = self.confirm_candidate(candidate)
            if confirmation is Confirmation.REFUTED:
                self.keep_candidate(COUNTEREXAMPLE, candidate)
                self.best = candidate
        trial.is_counterexample = confirmation is Confirmation.REFUTED
        if confirmation in (Confirmation.REFUTED, Confirmation.REFUTED_BY_JUNK):
            self.statistics.decided += 1
        else:
            self.statistics.undecided += 1

    def confirm_candidate(self, candidate: Candidate) -> Confirmation:
        """Ask the front end. The result is REFUTED_BY_JUNK only if the goal excludes junk values."""
        self.watchdog.check_timeout()
        self.cost += 2 * self._last_try_cost
        confirmation = self.front_end.confirm_candidate(candidate.values, self.goal.drop, self.max_size)
        if confirmation is Confirmation.REFUTED_BY_JUNK:
            if self.goal.allows_junk:
                return Confirmation.REFUTED
            self.statistics.junk += 1
        return confirmation
