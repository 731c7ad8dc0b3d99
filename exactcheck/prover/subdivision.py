"""Strategies that subdivide the bounding box of a region."""

from contextlib import suppress

import numpy as np
from flint import fmpq

from exactcheck.numbers.rationals import find_simplest_between
from exactcheck.prover.goals import EVIDENT, Goal, Step
from exactcheck.prover.points import has_atoms
from exactcheck.prover.sampling import to_float
from exactcheck.verifier.proofs.region import Region, UnknownSignError
from exactcheck.verifier.proofs.rules import enclose_centred
from exactcheck.verifier.proofs.signs import NONNEGATIVE, NONPOSITIVE
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm, differentiate

#: `try_boxes` needs the term to be this far from 0 at every sample, relative to its monomials.
_MIN_MARGIN = 1e-4
_MAX_BOX_DEPTH = 24
_STEPS_PER_BOX = 0.4


def try_enclosure(goal: Goal) -> Step | None:
    with suppress(UnknownSignError):
        if has_atoms(goal.term) and enclose_centred(goal.region, goal.term).signs <= goal.expected:
            return {"rule": "enclosure"}
    return None


def try_boxes(goal: Goal) -> Step | None:
    """Bisect boxes until the Bernstein coefficients or an enclosure decide each one."""
    if not goal.term.variables or not goal.is_irreducible_inequality:
        return None
    margins = np.abs(goal.samples.compute_margins(goal.term)[goal.samples.inside])
    is_bounded = all(_get_width(goal.region, x) < np.inf for x in goal.term.variables)
    if (margins < _MIN_MARGIN).any() or (has_atoms(goal.term) and not is_bounded):
        return None
    return goal.run_limited(_bisect_box, 0)


def _bisect_box(goal: Goal, depth: int) -> Step | None:
    if (known := goal.region.get_signs(goal.term)) <= goal.expected:
        return EVIDENT
    if proof := try_enclosure(goal):
        return proof
    if depth == _MAX_BOX_DEPTH or not known & goal.expected or not goal.search.consume_steps(_STEPS_PER_BOX):
        goal.is_refuted()  # Records a hint.
        return None
    cut = _choose_cut(goal.region, sorted(goal.term.variables)[depth % len(goal.term.variables)])
    return goal.split_region(cut, [NONPOSITIVE, NONNEGATIVE], lambda half: _bisect_box(half, depth + 1))


def try_bisection(goal: Goal) -> Step | None:
    """Bisect the side along which the term varies most, and try every strategy on each half."""
    if not goal.term.variables or not goal.is_irreducible_inequality:
        return None
    x = max(sorted(goal.term.variables), key=lambda x: _estimate_variation(goal, x))
    if _get_width(goal.region, x) == 0:
        return None
    return goal.prove_by_cases(_choose_cut(goal.region, x), [NONPOSITIVE, NONNEGATIVE])


def _estimate_variation(goal: Goal, x: Generator) -> tuple[bool, float]:
    """Rank unbounded sides highest, those that start nearest to 0 first, so that they alternate."""
    side, width = goal.region.get_range(x), _get_width(goal.region, x)
    if width == np.inf:
        distances = (abs(to_float(end)) for end in side.endpoints if isinstance(end, fmpq))
        return True, 1.0 if side.low < 0 < side.high else -min(distances)
    slopes = np.abs(goal.samples.compute_values(differentiate(goal.term, x)))
    finite = slopes[np.isfinite(slopes)]
    return False, width * (float(np.median(finite)) if len(finite) else 1.0)


def _get_width(region: Region, x: Generator) -> float:
    low, high = region.get_range(x).endpoints
    return to_float(high - low) if isinstance(low, fmpq) and isinstance(high, fmpq) else np.inf


def _choose_cut(region: Region, x: Generator) -> SymbolicTerm:
    """Return x minus a simple rational: 0, one near the middle of its range, or twice a ray's endpoint."""
    low, high = region.get_range(x).endpoints
    if low < 0 < high:
        return x.term
    if isinstance(low, fmpq) and isinstance(high, fmpq):
        return x.term - find_simplest_between((3 * low + 2 * high) / 5, (2 * low + 3 * high) / 5)
    if isinstance(low, fmpq):
        return x.term - (2 * int(low.ceil()) if low >= 1 else 1)
    return x.term - (2 * int(high.floor()) if isinstance(high, fmpq) and high <= -1 else -1)
