"""The proof rules. Each takes a region, a term and a step, and returns signs that the term has on the region.

That is, at each point of the region where the term is defined, its sign is among those returned.
A term that a step introduces must be evidently defined on the whole region.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from flint import fmpq

from exactcheck.errors import CertificateError
from exactcheck.verifier.proofs import elementary, steps
from exactcheck.verifier.proofs import signs as sign_sets
from exactcheck.verifier.proofs.boxes import Interval
from exactcheck.verifier.proofs.cells import compute_line_signs, iter_open_cells
from exactcheck.verifier.proofs.elementary import Substitution, substitute_terms, take_exp, take_log
from exactcheck.verifier.proofs.region import Fact, Region, UnknownSignError, make_bound_facts
from exactcheck.verifier.proofs.signs import Signs, add_signs, multiply_signs
from exactcheck.verifier.proofs.steps import Step, read_field
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm, add_terms, differentiate, multiply_terms

#: Builds a term on a region. That may need the lemmas and case splits with which the term's proof begins.
type TermBuilder = Callable[[Region], SymbolicTerm]


def derive_signs(region: Region, goal: SymbolicTerm | TermBuilder, step: Step) -> Signs:
    """Return the signs that a proof allows `goal`, or raise `CertificateError` or `UnknownSignError`."""
    with suppress(UnknownSignError):
        goal = goal(region) if callable(goal) else goal
    rule = read_field(step, "rule", str)
    if rule == "have":
        return derive_signs(assume_lemmas(region, step), goal, read_field(step, "then", dict))
    if rule == "split":
        cases = steps.read_cases(region, step)
        return sign_sets.NO_SIGNS.union(*(derive_signs(part, goal, proof) for part, proof in cases))
    if rule == "empty":
        require_empty(region)
        return sign_sets.NO_SIGNS
    if rule not in _RULES:
        raise CertificateError(f"there is no proof rule {rule!r}")
    term = goal(region) if callable(goal) else goal
    return _RULES[rule](region, term, step) & region.get_signs(term)


def assume_lemmas(region: Region, step: Step) -> Region:
    """Check the lemmas of `step`, and return the region with them added to its facts."""
    for lemma in read_field(step, "lemmas", list):
        term, signs = steps.read_term_field(region, lemma, "term"), steps.read_relation(lemma.get("is"))
        if not derive_signs(region, term, read_field(lemma, "proof", dict)) <= signs:
            relation = sign_sets.format_relation(signs)
            raise CertificateError(f"the proof does not show that {term} {relation} 0")
        region = region.assume(term, signs)
    return region


def require_empty(region: Region) -> None:
    if not region.is_empty:
        raise CertificateError(f"it is not evident that a region of {len(region.facts)} facts is empty")


def _check_sum(region: Region, term: SymbolicTerm, step: Step) -> Signs:
    """The term is a sum of products of terms with evident signs, and of a remainder with its own proof."""
    signs = []
    for part in read_field(step, "parts", list):
        factors = steps.read_term_list(region, part, "factors")
        signs.append(multiply_signs((region.get_signs(f), count) for f, count in Counter(factors).items()))
        term -= multiply_terms(factors)
    return add_signs([*signs, derive_signs(region, term, read_field(step, "rest", dict))])


def _check_apply(region: Region, term: SymbolicTerm, step: Step) -> Signs:
    left = steps.read_term_field(region, step, "left")
    goal = apply_to_sides(read_field(step, "function", str), left, left - term)
    return derive_signs(region, goal, read_field(step, "then", dict))


def apply_to_sides(function: str, left: SymbolicTerm, right: SymbolicTerm) -> TermBuilder:
    """For a strictly increasing f, the term f(left) - f(right) has the sign of left - right."""
    functions = {"square": _take_square, "log": take_log, "exp": take_exp}
    if function not in functions:
        raise CertificateError(f"`apply` needs one of {', '.join(functions)}, not {function!r}")
    return lambda region: functions[function](region, left) - functions[function](region, right)


def _take_square(region: Region, term: SymbolicTerm) -> SymbolicTerm:
    region.require_signs(term, sign_sets.NONNEGATIVE)
    return term * term


def _check_tangent(region: Region, term: SymbolicTerm, step: Step) -> Signs:
    """exp(u) - 1 - u is positive unless u = 0. With a logarithm for u, this bounds logarithms."""
    u = steps.read_term_field(region, step, "at")
    region.require_signs(term - take_exp(region, u) + u + 1, sign_sets.ZERO)
    return multiply_signs([(region.get_signs(u), 2)])


def _check_substitute(region: Region, term: SymbolicTerm, step: Step) -> Signs:
    x = steps.read_variable(read_field(step, "variable", str))
    where = read_field(step, "where", dict, {})
    definitions = {steps.read_variable(y): steps.read_defined_term(region, text) for y, text in where.items()}
    value = steps.read_term(read_field(step, "value", str))
    rewritten, goal = apply_substitution(region, term, x, value, definitions)
    return derive_signs(rewritten, goal, read_field(step, "then", dict))


def apply_substitution(
    region: Region, term: SymbolicTerm, x: Generator, value: SymbolicTerm, definitions: Substitution
) -> tuple[Region, TermBuilder]:
    """Replace x by an equal `value` in `term` and the facts. `definitions` gives its new variables."""
    for y in definitions:
        if any(y in t.variables for t in (term, x.term, *(t for t, _ in region.facts))):
            raise CertificateError(f"the new variable {y.text} of a substitution is already in use")
    region.require_signs(x.term - substitute_terms(region, value, definitions), sign_sets.ZERO)
    wider = region
    for y, definition in definitions.items():
        side = region.enclose(definition).restrict(fmpq(0), region.get_signs(definition))
        for fact in make_bound_facts(y, side):
            wider = wider.assume(*fact)
    for old, signs in region.facts:
        if x in old.variables:
            with suppress(UnknownSignError):  # Dropping a fact only enlarges the region.
                wider = wider.assume(substitute_terms(wider, old, {x: value}), signs)
    return wider.drop_variable(x), lambda part: substitute_terms(part, term, {x: value})


def _check_monotone(region: Region, term: SymbolicTerm, step: Step) -> Signs:
    """By the mean value theorem, x = a or f(x) = f(a) + (x - a) f'(t) for some t strictly between them.

    f is defined at x, at a and in between, and so continuous, as every term is on its domain.
    """
    x = steps.read_variable(read_field(step, "variable", str))
    anchor = steps.read_term_field(region, step, "from")
    ends = steps.read_term_list(region, step, "within")
    direction = 1 if read_field(step, "upwards", bool) else -1
    segment = build_segment(region, x, anchor, direction, ends)
    build_start = partial(substitute_terms, term=term, values={x: anchor})
    start = derive_signs(region, build_start, read_field(step, "start", dict))
    slope = derive_signs(segment, partial(build_slope, term, x), read_field(step, "slope", dict))
    offset = region.get_signs(x.term - anchor)
    change = multiply_signs([(offset - sign_sets.ZERO, 1), (slope, 1)]) | (offset & sign_sets.ZERO)
    return add_signs([start, change])


def build_segment(
    region: Region, x: Generator, anchor: SymbolicTerm, direction: int, ends: Sequence[SymbolicTerm]
) -> Region:
    """Return a region that contains each open segment along x from `anchor` to a point of `region`."""
    if any(x in term.variables for term in (anchor, *ends)):
        raise CertificateError(f"the ends of a segment along {x.text} must not depend on it")
    segment = region.drop_variable(x)
    for gap in (x.term - anchor, *(end - x.term for end in ends)):
        region.require_signs(gap * direction, sign_sets.NONNEGATIVE)
        segment = segment.assume(gap * direction, sign_sets.POSITIVE)
    return segment


def build_slope(term: SymbolicTerm, x: Generator, region: Region) -> SymbolicTerm:
    elementary.require_defined(region, term, smooth_in={x})
    return differentiate(term, x)


def enclose_centred(region: Region, term: SymbolicTerm) -> Interval:
    """On the region's bounding box, f(x) lies in f(centre) + sum of (x_i - centre_i) * (range of df/dx_i)."""
    sides, centre = {}, {}
    for x in sorted(term.variables):
        low, high = region.get_range(x).endpoints
        if not (isinstance(low, fmpq) and isinstance(high, fmpq)):
            return Interval()
        sides[x], centre[x] = Interval(low, high), (low + high) / 2
    box = Region(bounds=sides)
    elementary.require_defined(box, term, smooth_in=term.variables)
    result = Region(bounds={x: Interval(middle, middle) for x, middle in centre.items()}).enclose(term)
    for x, side in sides.items():
        result += box.enclose(differentiate(term, x)) * (side + Interval(-centre[x], -centre[x]))
    return result


def _check_roots(region: Region, term: SymbolicTerm, step: Step) -> Signs:
    """Isolate the roots of a term in a single variable or atom."""
    if len(term.generators) != 1:
        raise CertificateError(f"root isolation needs a term in one variable, not {term}")
    using = steps.read_term_list(region, step, "using")
    (x,) = term.generators
    return compute_line_signs(term, get_conditions(region, term, using, [x]), x, region.get_range(x))


def _check_cells(region: Region, term: SymbolicTerm, step: Step) -> Signs:
    """Where the term is not 0, it has the sign that it has in some open cell of the conditions.

    Strict conditions hold near the point. A weak one, g >= 0, holds strictly after a small move towards the
    point `inside`, provided that where g = 0 it increases in that direction: see `compute_inward_slope`.
    """
    order = [steps.read_generator(text) for text in read_field(step, "order", list)]
    inside = [steps.read_term(text) for text in read_field(step, "inside", list)]
    if not 0 < len({*order}) == len(order) == len(inside) or any(t.generators for t in inside):
        actual = f"{[g.text for g in order]}, {inside}"
        raise CertificateError(f"`cells` needs distinct variables and a rational for each, got {actual}")
    using = steps.read_term_list(region, step, "using")
    facts = get_cell_conditions(region, term, using, order)
    for bound, signs in facts:
        if 0 in signs:
            slope = compute_inward_slope(bound, dict(zip(order, inside, strict=True)))
            if not bound.is_polynomial:
                raise CertificateError(f"a cell decomposition cannot use the condition on {bound}")
            region.require_signs(slope, signs & sign_sets.NONZERO)
    return sign_sets.ZERO.union(sign for _, sign in iter_open_cells(term, facts, region.get_box(order)))


def get_cell_conditions(
    region: Region, term: SymbolicTerm, using: Sequence[SymbolicTerm], order: Sequence[Generator]
) -> list[Fact]:
    """An equation g == 0 has no open cell, so it is weakened to g >= 0."""
    conditions = get_conditions(region, term, using, order)
    return [(t, sign_sets.NONNEGATIVE if signs == sign_sets.ZERO else signs) for t, signs in conditions]


def compute_inward_slope(bound: SymbolicTerm, inside: Substitution) -> SymbolicTerm:
    """Where `bound` is 0, this is its derivative towards `inside`. For a linear bound it is constant."""
    slopes = (bound.differentiate_numerator(i) * (inside[g] - g.term) for i, g in enumerate(bound.generators))
    return add_terms(slopes) + bound * bound.degree


def get_conditions(
    region: Region, term: SymbolicTerm, using: Sequence[SymbolicTerm], order: Sequence[Generator]
) -> list[Fact]:
    """Return the ranges of the generators in `order`, and the evident signs of the terms `using`."""
    if (used := {g.text for t in (term, *using) for g in t.generators}) != {g.text for g in order}:
        raise CertificateError(f"a decomposition must list exactly its generators: {sorted(used)}")
    facts = [fact for g in order for fact in make_bound_facts(g, region.get_range(g))]
    return facts + [(t, signs) for t in using if (signs := region.get_signs(t)) != sign_sets.ANY]


_RULES: Mapping[str, Callable[[Region, SymbolicTerm, Step], Signs]] = {
    "evident": lambda *_: sign_sets.ANY,
    "sum": _check_sum,
    "apply": _check_apply,
    "tangent": _check_tangent,
    "substitute": _check_substitute,
    "monotone": _check_monotone,
    "enclosure": lambda region, term, _: enclose_centred(region, term).signs,
    "roots": _check_roots,
    "cells": _check_cells,
}
