"""Split the range of the free variables into regions on which every sign that evaluation needs is evident."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from exactcheck.errors import UndecidedError
from exactcheck.prover.goals import EMPTY, Goal, ProofSearch, Step, list_guesses, make_lemma, prepend_lemmas
from exactcheck.prover.point_search import find_violation_near_zero
from exactcheck.prover.points import has_atoms
from exactcheck.runtime.deadline import Deadline, DeadlineExceededError
from exactcheck.runtime.interrupts import call_until
from exactcheck.verifier.proofs.elementary import require_defined
from exactcheck.verifier.proofs.region import Region, UnknownSignError
from exactcheck.verifier.proofs.replay import RegionEvaluation, RegionStatus
from exactcheck.verifier.proofs.signs import ANY, NONZERO, Signs, format_relation
from exactcheck.verifier.proofs.terms import SymbolicTerm

#: Keeps a proof within the nesting depth that JSON parsers accept.
MAX_SPLITS = 150
#: The steps for each lemma, in successive rounds. A small budget abandons a wrong strategy early.
STEP_BUDGETS = (100, 1_000, 20_000)
_MAX_REUSED_PROOFS = 3


@dataclass
class CaseSplitter:
    search: ProofSearch
    evaluate: Callable[[Region], RegionEvaluation]
    #: Returns whether the proof may end at a region with this evaluation.
    accept: Callable[[Region, RegionEvaluation], bool]
    lemma_step_budget: int
    deadline: Deadline
    _proofs: dict[tuple[SymbolicTerm, Signs], list[Step]] = field(default_factory=dict)
    _current_region: Region = field(default_factory=Region)

    def cover_range(self) -> Step | None:
        """Return a proof for all values, or None if `accept` refuses some region."""
        try:
            return call_until(self.deadline, partial(self._cover_region, Region()), "the search")
        except DeadlineExceededError as error:
            self.accept(self._current_region, RegionEvaluation(RegionStatus.UNDECIDED, reason=str(error)))
            return None

    def _cover_region(self, region: Region, depth: int = 0, is_likely_empty: bool = False) -> Step | None:
        """A region that is likely empty is abandoned at its first refused part."""
        if depth > MAX_SPLITS:
            reason = f"the proof needs more than {MAX_SPLITS} nested case splits"
            self.accept(region, RegionEvaluation(RegionStatus.UNDECIDED, reason=reason))
            return None
        lemmas: list[Step] = []
        while True:
            self._current_region = region
            self.deadline.raise_if_expired("the search")
            try:
                accepted = self.accept(region, self.evaluate(region))
                return prepend_lemmas(lemmas, {"rule": "evaluate"} if accepted else None)
            except UnknownSignError as error:
                goal = self._make_first_goal(region, error)
            if not region.get_signs(goal.term) & goal.expected:  # A side condition is evidently false.
                return prepend_lemmas(lemmas, EMPTY if region.is_empty else None)
            guesses = _guess_signs(goal)
            for signs in guesses:
                if proof := self._prove_lemma(goal.with_term(goal.term, signs)):
                    lemmas.append(make_lemma(goal.term, signs, proof))
                    region = region.assume(goal.term, signs)
                    break
            else:
                return prepend_lemmas(lemmas, self._split_region(goal, guesses, depth, is_likely_empty))

    def _make_first_goal(self, region: Region, error: UnknownSignError) -> Goal:
        """A proof may mention only terms that are evidently defined, so that may have to be shown first."""
        try:
            require_defined(region, error.term)
        except UnknownSignError as earlier:
            return self._make_first_goal(region, earlier)
        return Goal(self.search, region, error.term, error.signs)

    def _prove_lemma(self, goal: Goal) -> Step | None:
        """Try recent proofs of the same lemma first, since it often recurs in many cases."""
        proofs = self._proofs.setdefault((goal.term, goal.expected), [])

        def find_proof() -> Step | None:
            if proof := next(filter(goal.is_proved_by, proofs[-_MAX_REUSED_PROOFS:]), None):
                return proof
            self.search.steps_left = self.lemma_step_budget
            if proof := goal.prove():
                proofs.append(proof)
            return proof

        with suppress(UndecidedError, RecursionError):
            return call_until(self.search.deadline, find_proof, "the search")
        return None

    def _split_region(
        self, goal: Goal, guesses: list[Signs], depth: int, is_likely_empty: bool
    ) -> Step | None:
        proofs: dict[str, Step | None] = {}
        # A part that a failed lemma would have excluded comes first, while its hints are the most recent.
        # Otherwise the lower part does, so that small sizes are tried first.
        parts = goal.expected, ANY - goal.expected
        for signs in sorted(parts, key=lambda signs: (ANY - signs not in guesses, -1 not in signs)):
            case = goal.region.assume(goal.term, signs)
            is_excluded = is_likely_empty or ANY - signs in guesses
            proof = EMPTY if case.is_empty else self._cover_region(case, depth + 1, is_excluded)
            if proof is None and (is_likely_empty or self.search.deadline.is_expired):
                return None
            proofs[format_relation(signs)] = proof
        return {"rule": "split", "on": goal.term.text, "cases": proofs} if all(proofs.values()) else None


def _guess_signs(goal: Goal) -> list[Signs]:
    """List the lemmas on the goal's term that no sample refutes."""
    term, is_univariate = goal.term, len(goal.term.generators) == 1
    is_affine = is_univariate and term.is_polynomial and term.degree == 1
    if is_affine and not (has_atoms(term) or goal.constraints):
        return []  # The bounding box is exact for such a term, so it has several signs.
    # A term can change its sign without a zero, at a pole or across a gap in the region.
    may_jump = is_univariate or not term.is_polynomial or any(x == NONZERO for _, x in goal.constraints)
    guesses = list_guesses(goal.expected)
    if goal.samples.get_signs(term) == NONZERO:
        guesses = [signs for signs in guesses if signs == NONZERO and may_jump]
    lemmas = (goal.with_term(term, signs) for signs in guesses if not goal.region.get_signs(term) <= signs)
    return [lemma.expected for lemma in lemmas if not (lemma.is_refuted() or find_violation_near_zero(lemma))]
