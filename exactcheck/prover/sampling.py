"""Evaluate terms in floating point, on a fixed set of rational sample points in a region."""

from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from zlib import crc32

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactcheck.prover.constraints import solve_linear
from exactcheck.prover.points import (
    Point,
    approximate_at,
    collect_variables,
    evaluate_generators,
    has_sign_at,
)
from exactcheck.verifier.proofs.boxes import Interval
from exactcheck.verifier.proofs.region import Region
from exactcheck.verifier.proofs.signs import ANY, ZERO, Signs
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm

type Floats = NDArray[np.float64]

SAMPLE_COUNT = 640
#: Positions along a side are multiples of 1/_GRID. The first rows take simple ones, which are often zeros.
_GRID = 720_720
_SIMPLE_ROWS = 200
_SIMPLE_POSITIONS = np.array([6, 0, 12, 4, 8, 3, 9]) * (_GRID // 12)
#: A value below this fraction of the magnitudes of its monomials may be rounding error.
_TOLERANCE = 1e-11
_MAX_EXACT_CHECKS = 3


class SampleSet:
    """Points of a region's bounding box. `inside` marks those that appear to lie in the region."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self._columns: dict[Generator, Floats] = {}

    @cached_property
    def _solved_variables(self) -> dict[Generator, SymbolicTerm]:
        """Variables that are computed from others, so that the samples satisfy the region's equations."""
        solved: dict[Generator, SymbolicTerm] = {}
        for fact in (fact for fact, signs in self.region.facts if signs == ZERO):
            factors = (f for f, k in fact.factors[1] if k > 0 and 0 in self.region.get_signs(f))
            for x, factor in ((x, f) for f in factors for x in sorted(f.variables - {*solved}, reverse=True)):
                value = solve_linear(factor, x)
                if value is not None and x not in _collect_inputs(value, solved):
                    solved[x] = value
                    break
        return solved

    @cached_property
    def inside(self) -> NDArray[np.bool_]:
        mask = np.ones(SAMPLE_COUNT, dtype=bool)
        for term, signs in self.region.facts:
            margin = self.compute_margins(term)
            # A value near 0 satisfies a weak fact, and a strict one unless it is exactly 0.
            is_near_zero = (np.abs(margin) <= _TOLERANCE) & ((margin != 0) | (0 in signs))
            mask &= is_near_zero | _has_clear_sign(margin, signs)
        return mask

    def compute_values(self, term: SymbolicTerm) -> Floats:
        return np.broadcast_to(evaluate_floats(term, self._load_columns(term.variables))[0], SAMPLE_COUNT)

    def compute_margins(self, term: SymbolicTerm) -> Floats:
        """Divide each value by the magnitudes of its monomials: in [-1, 1], or nan if undefined."""
        value, scale = evaluate_floats(term, self._load_columns(term.variables))
        with np.errstate(all="ignore"):
            return np.broadcast_to(value / np.maximum(scale, 1e-300), SAMPLE_COUNT)

    def get_signs(self, term: SymbolicTerm) -> Signs:
        """Return the nonzero signs that occur beyond rounding error."""
        margin = self.compute_margins(term)[self.inside]
        return frozenset(sign for sign in (-1, 1) if (sign * margin > _TOLERANCE).any())

    def get_point(self, row: int, variables: Iterable[Generator]) -> Point:
        @cache
        def get_coordinate(x: Generator) -> fmpq:
            if (value := self._solved_variables.get(x)) is not None:
                return approximate_at(value, {y: get_coordinate(y) for y in value.variables}) or fmpq(0)
            return _map_rational(self.region.get_range(x), fmpq(int(_generate_positions(x.text)[row]), _GRID))

        return {x: get_coordinate(x) for x in variables}

    def find_zero(self, term: SymbolicTerm) -> Point | None:
        """Return the simplest sample at which `term` appears to be 0."""
        rows = np.flatnonzero((np.abs(self.compute_margins(term)) <= _TOLERANCE) & self.inside)
        return self.get_point(int(rows[0]), term.variables) if len(rows) else None

    def find_counterexample(self, term: SymbolicTerm, expected: Signs) -> Point | None:
        """Return a point of the region at which `term` has an unexpected sign, confirmed exactly."""
        margin, unexpected = self.compute_margins(term), ANY - expected
        violations = np.flatnonzero(_has_clear_sign(margin, unexpected) & self.inside)
        zeros = np.flatnonzero((np.abs(margin) <= _TOLERANCE) & self.inside)
        rows = [*violations[:_MAX_EXACT_CHECKS], *zeros[:_MAX_EXACT_CHECKS]]
        if len(zeros) > SAMPLE_COUNT // 2:  # Rounding error dominates this term.
            rows += [*zeros[-_MAX_EXACT_CHECKS:]]
        variables = collect_variables(self.region, term)
        points = (self.get_point(int(row), variables) for row in rows)
        return next((point for point in points if has_sign_at(self.region, term, unexpected, point)), None)

    def _load_columns(self, variables: Iterable[Generator]) -> dict[Generator, Floats]:
        for x in variables:
            if x not in self._columns and x in self._solved_variables:
                self._columns[x] = self.compute_values(self._solved_variables[x])
            elif x not in self._columns:
                positions = _generate_positions(x.text) / _GRID
                self._columns[x] = map_to_interval(self.region.get_range(x), positions)
        return self._columns


def _has_clear_sign(margin: Floats, signs: Signs) -> NDArray[np.bool_]:
    return ((margin > _TOLERANCE) & (1 in signs)) | ((margin < -_TOLERANCE) & (-1 in signs))


def _collect_inputs(term: SymbolicTerm, solved: Mapping[Generator, SymbolicTerm]) -> set[Generator]:
    inputs, pending = set(), list(term.variables)
    while pending:
        if (x := pending.pop()) not in inputs:
            inputs.add(x)
            pending += solved[x].variables if x in solved else ()
    return inputs


def evaluate_floats(term: SymbolicTerm, columns: Mapping[Generator, Floats]) -> tuple[Floats, Floats]:
    """Return the values of `term`, and the sums of the magnitudes of its monomials."""
    with np.errstate(all="ignore"):
        bases = evaluate_generators(term, columns, np, lambda argument: evaluate_floats(argument, columns)[0])
        value, scale = np.zeros(1), np.zeros(1)
        powers: dict[tuple[Generator, int], Floats] = {}
        for coefficient, factors in term.monomials:
            monomial = np.full(1, to_float(coefficient))
            for factor in factors:
                if factor not in powers:
                    powers[factor] = bases[factor[0]] ** factor[1]
                monomial = monomial * powers[factor]
            value, scale = value + monomial, scale + np.abs(monomial)
        if term.is_polynomial:
            return value, scale
        den = evaluate_floats(term.denominator, columns)[0]
        return value / den, scale / np.abs(den)


def to_float(value: fmpq) -> float:
    try:
        return int(value.p) / int(value.q)
    except OverflowError:
        return np.inf if value > 0 else -np.inf


def map_to_interval(side: Interval, positions: Floats) -> Floats:
    """Map [0, 1] onto an interval, as `_map_rational` does."""
    low, high = side.endpoints
    with np.errstate(all="ignore"):
        if isinstance(low, fmpq) and isinstance(high, fmpq):
            return to_float(low) * (1 - positions) + to_float(high) * positions
        # An infinite endpoint is replaced by the finite one, or by 0.
        if isinstance(low, fmpq):
            return to_float(low) + np.where(positions < 1, positions / (1 - positions), 0)
        if isinstance(high, fmpq):
            return to_float(high) - np.where(positions < 1, positions / (1 - positions), 0)
        signed = 2 * positions - 1
        return np.where(np.abs(signed) < 1, signed / (1 - np.abs(signed)), 0)


def _map_rational(side: Interval, position: fmpq) -> fmpq:
    low, high = side.endpoints
    if isinstance(low, fmpq) and isinstance(high, fmpq):
        return low + (high - low) * position
    if isinstance(low, fmpq):
        return low + _stretch_position(position)
    if isinstance(high, fmpq):
        return high - _stretch_position(position)
    return _stretch_position(2 * position - 1)


def _stretch_position(position: fmpq) -> fmpq:
    return position / (1 - abs(position)) if abs(position) < 1 else fmpq(0)


@lru_cache(maxsize=256)
def _generate_positions(name: str) -> NDArray[np.int64]:
    """Return simple positions for a variable, then uniform ones, then some near the ends and the middle."""
    own, shared = np.random.default_rng(crc32(name.encode())), np.random.default_rng(0)
    positions = own.integers(1, _GRID, SAMPLE_COUNT)
    near = np.ceil(_GRID * 10.0 ** own.uniform(-5, -1, SAMPLE_COUNT)).astype(np.int64)
    extreme = own.choice([0, _GRID // 2, _GRID], SAMPLE_COUNT) + own.choice([-1, 1], SAMPLE_COUNT) * near
    is_extreme = (own.random(SAMPLE_COUNT) < 0.6) & (np.arange(SAMPLE_COUNT) > 2 * _SIMPLE_ROWS)
    positions[is_extreme] = extreme[is_extreme] % _GRID
    positions[:_SIMPLE_ROWS] = own.choice(_SIMPLE_POSITIONS, _SIMPLE_ROWS)
    # Variables often agree, since inequalities tend to be tight on diagonals.
    is_shared = (own.random(_SIMPLE_ROWS) < 0.5) & (np.arange(_SIMPLE_ROWS) % 2 == 0)
    positions[:_SIMPLE_ROWS][is_shared] = shared.choice(_SIMPLE_POSITIONS, _SIMPLE_ROWS)[is_shared]
    positions[: len(_SIMPLE_POSITIONS)] = _SIMPLE_POSITIONS
    return positions
