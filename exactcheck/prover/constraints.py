"""The facts of a region as polynomial constraints, and how to solve them for a variable."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from flint import fmpq

from exactcheck.verifier.proofs.elementary import require_defined, take_exp, take_log, take_sqrt
from exactcheck.verifier.proofs.region import Fact, Region, UnknownSignError
from exactcheck.verifier.proofs.signs import ANY, NONNEGATIVE, NONZERO, ZERO
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm, make_constant, multiply_terms

type Variables = frozenset[Generator]


def get_constraints(region: Region, term: SymbolicTerm) -> list[Fact]:
    """Return the polynomial facts linked to `term` that the box does not imply, simplest first."""
    facts = _collect_constraints(region)
    reached = find_linked_variables(term.variables, [t.variables for t, _ in facts])
    return [fact for fact in facts if fact[0].variables <= reached]


@lru_cache(maxsize=64)
def _collect_constraints(region: Region) -> list[Fact]:
    box = Region(bounds=region.bounds)
    candidates: dict[SymbolicTerm, None] = {}
    for fact, _ in region.facts:
        undecided = [(f, k) for f, k in fact.factors[1] if region.get_signs(f) not in ({1}, {-1})]
        candidates |= dict.fromkeys(f for f, _ in fact.factors[1])
        if len(undecided) > 1:
            candidates[multiply_terms(f ** (2 - k % 2) for f, k in undecided)] = None
    known = ((t, region.get_signs(t)) for t in candidates)
    facts = [(t, x) for t, x in known if x == ZERO or (x != ANY and not box.get_signs(t) <= x)]
    return sorted(facts, key=lambda fact: (fact[1] == NONZERO, len(fact[0].text), fact[0].text))


def find_linked_variables(start: Variables, groups: Iterable[Variables]) -> Variables:
    """Return the variables that a chain of overlapping `groups` connects to `start`."""
    reached, rest = start, list(groups)
    while touching := [group for group in rest if group & reached]:
        reached = reached.union(*touching)
        rest = [group for group in rest if not group <= reached]
    return reached


def get_polynomial_coefficients(term: SymbolicTerm, x: Generator) -> list[SymbolicTerm]:
    """Return the numerator's coefficients in x, or [] if x is absent or occurs inside an atom."""
    num = term.numerator
    if x not in num.generators or any(g.argument and x in g.argument.variables for g in num.generators):
        return []
    return num.get_coefficients(x)


def solve_linear(term: SymbolicTerm, x: Generator) -> SymbolicTerm | None:
    """Return the value of x at which `term` is 0, if its numerator is linear in x."""
    coefficients = get_polynomial_coefficients(term, x)
    return -coefficients[0] / coefficients[1] if len(coefficients) == 2 else None


def find_zeros(region: Region, term: SymbolicTerm, x: Generator) -> list[SymbolicTerm]:
    """Solve term = 0 for x, if x occurs linearly, quadratically, or through one invertible function."""
    coefficients = get_polynomial_coefficients(term, x)
    if len(coefficients) == 2:
        return [-coefficients[0] / coefficients[1]]
    if len(coefficients) == 3:
        c, b, a = coefficients
        root = take_sqrt(region, b * b - a * c * 4)
        return [(root * side - b) / (a * 2) for side in (1, -1)]
    dependent = [g for g in term.generators if x in g.term.variables]
    weights = [term.get_coefficients(g)[-1] for g in dependent]
    if dependent and all(g.kind == "log" and len(term.get_coefficients(g)) == 2 for g in dependent):
        ratios = [(weight / weights[0]).rational for weight in weights]
        if any(x in weight.variables for weight in weights) or any(r is None or r.q != 1 for r in ratios):
            return []
        inverted = take_exp(region, term / weights[0]) - 1
    elif len(dependent) == 1 and dependent[0].kind == "exp":
        powers = [(k, c) for k, c in enumerate(term.get_coefficients(dependent[0])) if not c.is_zero]
        if len(powers) != 2 or powers[0][0]:
            return []
        (_, offset), (power, scale) = powers
        inverted = take_log(region, dependent[0].term ** power) - take_log(region, -offset / scale)
    else:
        return []
    return [zero for f, k in inverted.factors[1] if k > 0 and (zero := solve_linear(f, x))]


def find_bounds(region: Region, term: SymbolicTerm, x: Generator) -> dict[int, list[SymbolicTerm]]:
    """Return evident lower bounds (1) and upper bounds (-1) of x, non-constant ones first."""
    candidates = [root for t, _ in get_constraints(region, term) if (root := solve_linear(t, x))]
    candidates += [make_constant(end) for end in region.get_range(x).endpoints if isinstance(end, fmpq)]
    ends: dict[int, list[SymbolicTerm]] = {1: [], -1: []}
    for end in dict.fromkeys(candidates):
        with suppress(UnknownSignError):
            require_defined(region, end)
            for direction in ends:
                if region.get_signs((x.term - end) * direction) <= NONNEGATIVE:
                    ends[direction].append(end)
    return ends


def collect_atoms(term: SymbolicTerm) -> list[Generator]:
    """Return the atoms at any depth, outer ones first."""
    atoms = {atom for g in term.generators if g.argument for atom in (g, *collect_atoms(g.argument))}
    return sorted(atoms, key=lambda g: (-len(g.text), g.text))


def collect_varying_atoms(term: SymbolicTerm) -> list[Generator]:
    return [g for g in collect_atoms(term) if g.term.variables]
