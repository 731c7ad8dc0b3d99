"""Goals of the form "this term has one of these signs on this region", and the search for their proofs.

A strategy reduces a goal to simpler ones and returns a proof step, or None if it fails. Every goal is first
tested on sample points, so that little time is spent on false ones.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from exactcheck.errors import CertificateError, UndecidedError
from exactcheck.prover.constraints import find_linked_variables, get_constraints
from exactcheck.prover.points import Point, compute_sign_at, contains_point
from exactcheck.prover.sampling import SampleSet
from exactcheck.runtime.deadline import Deadline
from exactcheck.verifier.proofs.elementary import require_defined
from exactcheck.verifier.proofs.region import Fact, Region, UnknownSignError
from exactcheck.verifier.proofs.rules import TermBuilder, derive_signs
from exactcheck.verifier.proofs.signs import (
    ANY,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    ZERO,
    Signs,
    format_relation,
)
from exactcheck.verifier.proofs.terms import SymbolicTerm

type Step = dict[str, Any]
type Strategy = Callable[[Goal], Step | None]
type _GoalKey = tuple[tuple[Fact, ...], SymbolicTerm, Signs]

EVIDENT: Step = {"rule": "evident"}
EMPTY: Step = {"rule": "empty"}

#: Keeps the search and the checker within Python's recursion limit.
MAX_GOAL_DEPTH = 70
#: An attempt that has alternatives may use this share of the remaining steps, and at least this many.
_ATTEMPT_STEP_SHARE, _MIN_ATTEMPT_STEPS = 0.7, 40
#: The steps for a lemma that no sample supports.
_UNSAMPLED_LEMMA_STEPS = 4
_MAX_CACHED_SAMPLE_SETS = 64


class FalseGoalError(Exception):
    """A decision procedure has found its goal false, so no other strategy need be tried."""


def prepend_lemmas(lemmas: Sequence[Step], then: Step | None) -> Step | None:
    return {"rule": "have", "lemmas": list(lemmas), "then": then} if lemmas and then else then


def make_lemma(term: SymbolicTerm, signs: Signs, proof: Step) -> Step:
    return {"term": term.text, "is": format_relation(signs), "proof": proof}


def make_sum_step(parts: Iterable[Iterable[SymbolicTerm]], rest: Step = EVIDENT) -> Step:
    return {"rule": "sum", "parts": [{"factors": [f.text for f in part]} for part in parts], "rest": rest}


def make_apply_step(function: str, left: SymbolicTerm, then: Step = EVIDENT) -> Step:
    return {"rule": "apply", "function": function, "left": left.text, "then": then}


def get_direction(signs: Signs) -> int:
    """Return 1 for `> 0` and `>= 0`, -1 for `< 0` and `<= 0`, and otherwise 0."""
    return sum(signs - ZERO)


def list_guesses(signs: Signs) -> list[Signs]:
    """List the lemmas that may resolve an `UnknownSignError`. The last serves only an absolute value."""
    return list(dict.fromkeys([signs, ANY - signs, NONPOSITIVE if signs == NONNEGATIVE else signs]))


@dataclass
class ProofSearch:
    """The budget and the caches that all goals of one search share."""

    strategies: Sequence[Strategy]
    deadline: Deadline
    steps_left: float = 0
    #: Points at which some goal failed. They may be in the variables of a subgoal.
    hints: list[Point] = field(default_factory=list)
    open_goals: list[_GoalKey] = field(default_factory=list)
    proof_cache: dict[_GoalKey, Step] = field(default_factory=dict)
    _sample_cache: dict[tuple[Fact, ...], SampleSet] = field(default_factory=dict)

    def consume_steps(self, steps: float = 1) -> bool:
        """Subtract `steps` from the budget, and return whether the search may continue."""
        self.steps_left -= steps
        return self.steps_left >= 0 and not self.deadline.is_expired

    def get_samples(self, region: Region) -> SampleSet:
        samples = self._sample_cache.pop(region.facts, None) or SampleSet(region)
        self._sample_cache[region.facts] = samples
        if len(self._sample_cache) > _MAX_CACHED_SAMPLE_SETS:
            del self._sample_cache[next(iter(self._sample_cache))]
        return samples


@dataclass(frozen=True)
class Goal:
    """To prove that `term` has one of the `expected` signs at each point of `region` where it is defined."""

    search: ProofSearch
    region: Region
    term: SymbolicTerm
    expected: Signs

    @property
    def direction(self) -> int:
        return get_direction(self.expected)

    @property
    def is_irreducible_inequality(self) -> bool:
        return self.direction != 0 and is_irreducible(self.term)

    @property
    def samples(self) -> SampleSet:
        return self.search.get_samples(self.region)

    @property
    def constraints(self) -> list[Fact]:
        return get_constraints(self.region, self.term)

    def with_region(self, region: Region) -> Goal:
        return Goal(self.search, region, self.term, self.expected)

    def with_term(self, term: SymbolicTerm, expected: Signs | None = None) -> Goal:
        return Goal(self.search, self.region, term, self.expected if expected is None else expected)

    def assume(self, term: SymbolicTerm, signs: Signs) -> Goal:
        return self.with_region(self.region.assume(term, signs))

    def estimate_signs(self, term: SymbolicTerm) -> Signs:
        """Return the nonzero signs that `term` appears to take."""
        known = self.region.get_signs(term) - ZERO
        return known if len(known) < 2 else self.samples.get_signs(term)

    def decide_side(self, term: SymbolicTerm, closed_side: int = 1) -> int:
        """Return 1 if `term` is evidently nonnegative, -1 if nonpositive, or raise `UnknownSignError`.

        In a resulting case split, the zeros of `term` go with `closed_side`, which should be the easy case.
        """
        if self.region.get_signs(term) >= NONZERO:
            sampled = self.samples.get_signs(term)
            raise UnknownSignError(term, ZERO | (sampled if len(sampled) == 1 else {closed_side}))
        return 1 if self.region.get_signs(term) <= NONNEGATIVE else -1

    def is_refuted(self) -> bool:
        """Return whether a sample point violates the goal, and record that point as a hint."""
        if (point := self.samples.find_counterexample(self.term, self.expected)) is not None:
            self.search.hints.append(point)
        return point is not None

    def is_proved_by(self, proof: Step) -> bool:
        """Run the checker on a proof, such as one that was found for another region."""
        try:
            return derive_signs(self.region, self.term, proof) <= self.expected
        except CertificateError, UndecidedError, UnknownSignError, ZeroDivisionError:
            return False

    def prove(self) -> Step | None:
        search, key = self.search, (self.region.facts, self.term, self.expected)
        if self.region.get_signs(self.term) <= self.expected:
            return EVIDENT
        if key in search.proof_cache:
            return search.proof_cache[key]
        if self.region.is_empty:
            return EMPTY
        is_cyclic_or_deep = key in search.open_goals or len(search.open_goals) >= MAX_GOAL_DEPTH
        if is_cyclic_or_deep or not search.consume_steps() or self.is_refuted():
            return None
        search.open_goals.append(key)
        try:
            if proof := self._try_strategies():
                search.proof_cache[key] = proof
            return proof
        finally:
            search.open_goals.pop()

    def _try_strategies(self) -> Step | None:
        needed = find_linked_variables(self.term.variables, [fact.variables for fact, _ in self.region.facts])
        is_in_region = partial(contains_point, self.region)
        for strategy in self.search.strategies:
            hint_count = len(self.search.hints)
            try:
                proof = self.resolve_signs(strategy)
            except FalseGoalError:
                return None
            except UndecidedError, ZeroDivisionError:  # A term grew too large, or the region is empty.
                continue
            hints = (point for point in self.search.hints[hint_count:][-3:] if needed <= point.keys())
            violations = (x for x in hints if compute_sign_at(self.term, x) in ANY - self.expected)
            if proof or not self.search.consume_steps(0) or any(map(is_in_region, violations)):
                return proof
        return None

    def run_limited[*Arguments](
        self, attempt: Callable[[Goal, *Arguments], Step | None], *arguments: *Arguments, steps: float = 0
    ) -> Step | None:
        """Call `attempt` with at most `steps`, or by default a share that leaves some for alternatives."""
        search = self.search
        allowed = steps or max(_MIN_ATTEMPT_STEPS, search.steps_left * _ATTEMPT_STEP_SHARE)
        reserve = max(search.steps_left - allowed, 0)
        search.steps_left -= reserve
        try:
            return attempt(self, *arguments)
        finally:
            search.steps_left = max(search.steps_left, 0) + reserve

    def prove_limited(self, steps: float = 0) -> Step | None:
        return self.run_limited(Goal.prove, steps=steps)

    def prove_built(self, build_term: TermBuilder) -> Step | None:
        """Prove the expected signs of a term whose construction may itself need lemmas."""
        return self.resolve_signs(lambda goal: goal.with_term(build_term(goal.region)).prove())

    def resolve_signs(self, attempt: Strategy) -> Step | None:
        """Call `attempt`. Resolve each sign that it finds unknown by a lemma or a case split, and retry."""
        try:
            return attempt(self)
        except UnknownSignError as error:
            term, signs = error.term, error.signs
        known = self.region.get_signs(term)
        if not known & signs or not self.search.consume_steps(0.5):
            return None

        def resolve_and_retry(goal: Goal) -> Step | None:
            require_defined(goal.region, term)
            sampled = goal.samples.get_signs(term)
            for guess in list_guesses(signs):
                if sampled <= guess and known & guess and not known <= guess:
                    steps = 0 if sampled else _UNSAMPLED_LEMMA_STEPS
                    if proof := goal.with_term(term, guess).prove_limited(steps):
                        then = goal.assume(term, guess).resolve_signs(attempt)
                        return prepend_lemmas([make_lemma(term, guess, proof)], then)
            return goal.split_region(term, [ANY - signs, signs], lambda case: case.resolve_signs(attempt))

        return self.resolve_signs(resolve_and_retry)

    def prove_with_lemma(self, term: SymbolicTerm, signs: Signs, then: Strategy) -> Step | None:
        require_defined(self.region, term)
        if self.region.get_signs(term) <= signs:
            return then(self)
        proof = self.with_term(term, signs).prove()
        return proof and prepend_lemmas([make_lemma(term, signs, proof)], then(self.assume(term, signs)))

    def split_region(self, term: SymbolicTerm, parts: Iterable[Signs], then: Strategy) -> Step | None:
        """Apply `then` on each part of the region in which `term` has one of the sign sets in `parts`."""
        require_defined(self.region, term)
        proofs = {}
        for signs in parts:
            if signs & self.region.get_signs(term):
                case = self.assume(term, signs)
                if (proof := EMPTY if case.region.is_empty else then(case)) is None:
                    return None
                proofs[format_relation(signs)] = proof
        return {"rule": "split", "on": term.text, "cases": proofs}

    def prove_by_cases(self, term: SymbolicTerm, parts: Iterable[Signs]) -> Step | None:
        return self.resolve_signs(lambda goal: goal.split_region(term, parts, Goal.prove))


def is_irreducible(term: SymbolicTerm) -> bool:
    """Return whether `term` is a constant times one irreducible polynomial."""
    return [exponent for _, exponent in term.factors[1]] == [1]
