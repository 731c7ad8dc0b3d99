"""Check the optimum of a linear programme by duality."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq, fmpz

from exactcheck.kernel.query import Query, Witness
from exactcheck.kernel.witness import read_field, read_rationals, reject_witness, require
from exactcheck.numbers import INF, NEG_INF, Infinity
from exactcheck.numbers.rationals import ZERO, clear_denominators, compute_dot_product

#: The nonzero entries of a row, as (column, coefficient).
SparseRow = tuple[tuple[int, fmpq], ...]


@dataclass(frozen=True)
class Optimum:
    """The supremum of a programme: -inf if it is infeasible, inf if it is unbounded."""

    value: fmpq | Infinity
    #: An optimal point and optimal multipliers of the rows; both are empty unless the value is finite.
    point: tuple[fmpq, ...] = ()
    multipliers: tuple[fmpq, ...] = ()


@dataclass(frozen=True)
class LinearProgram(Query[Optimum]):
    """Maximise `objective . x` subject to `rows[i] . x <= limits[i]` and `x >= 0`.

    The first `equalities` rows hold with equality, and the variables listed in `free` may be negative.
    """

    kind = "linear_program"
    objective: tuple[fmpq, ...]
    rows: tuple[SparseRow, ...]
    limits: tuple[fmpq, ...]
    equalities: int = 0
    free: tuple[int, ...] = ()

    def __hash__(self) -> int:
        # Hashing an fmpq is slow, so the rows enter by one entry each.
        entries = (*self.objective, *self.limits, *(row[-1][1] for row in self.rows if row))
        return hash(tuple([(x.p, x.q) for x in entries]))

    def check_witness(self, witness: Witness) -> Optimum:
        outcome = read_field(witness, "outcome")
        if outcome not in ("optimal", "infeasible", "unbounded"):
            reject_witness(t"outcome is {reprlib.repr(outcome)}, not optimal, infeasible or unbounded")
        columns, rows = len(self.objective), len(self.rows)
        if outcome == "infeasible":
            # Every feasible x would have 0 <= (y A) x <= y . limits.
            farkas = read_rationals(witness, "farkas", rows)
            self._require_dual_feasible(farkas, [ZERO] * columns)
            bound = compute_dot_product(farkas, self.limits)
            require(bound < 0, t"the Farkas multipliers give the bound {bound}, which is not below 0")
            return Optimum(NEG_INF)

        point = read_rationals(witness, "point", columns)
        self._require_feasible(point, self.limits, "point")
        if outcome == "unbounded":
            # point + t ray is feasible for every t >= 0.
            ray = read_rationals(witness, "ray", columns)
            self._require_feasible(ray, [ZERO] * rows, "ray")
            slope = compute_dot_product(ray, self.objective)
            require(slope > 0, t"the objective has slope {slope} along the ray, which is not above 0")
            return Optimum(INF)

        # Every feasible x has objective . x <= (y A) x <= y . limits, and the point attains this.
        multipliers = read_rationals(witness, "multipliers", rows)
        self._require_dual_feasible(multipliers, self.objective)
        value = compute_dot_product(point, self.objective)
        dual = compute_dot_product(multipliers, self.limits)
        require(value == dual, t"primal objective {value} differs from dual objective {dual}")
        return Optimum(value, point, multipliers)

    def multiply_rows(self, point: Sequence[fmpq]) -> list[fmpq]:
        """The product A x."""
        scaled, denominator = _scale_nonzeros(point)
        sums = [sum((entry * scaled[j] for j, entry in row if j in scaled), ZERO) for row in self.rows]
        return [value / denominator for value in sums]

    def multiply_columns(self, multipliers: Sequence[fmpq]) -> list[fmpq]:
        """The product y A."""
        scaled, denominator = _scale_nonzeros(multipliers)
        sums = [ZERO] * len(self.objective)
        for i, weight in scaled.items():
            for j, entry in self.rows[i]:
                sums[j] += entry * weight
        return [value / denominator for value in sums]

    def _require_feasible(self, point: Sequence[fmpq], limits: Sequence[fmpq], name: str) -> None:
        free = set(self.free)
        for j, value in enumerate(point):
            if value < 0 and j not in free:
                reject_witness(t"entry {j} of the {name} is negative: {value}")
        for i, (value, limit) in enumerate(zip(self.multiply_rows(point), limits, strict=True)):
            if value != limit if i < self.equalities else value > limit:
                reject_witness(t"the {name} violates row {i}: its value is {value}, and the limit is {limit}")

    def _require_dual_feasible(self, multipliers: Sequence[fmpq], objective: Sequence[fmpq]) -> None:
        for i in range(self.equalities, len(self.rows)):
            if multipliers[i] < 0:
                reject_witness(t"the multiplier of inequality {i} is negative: {multipliers[i]}")
        free = set(self.free)
        for j, (value, cost) in enumerate(zip(self.multiply_columns(multipliers), objective, strict=True)):
            if value != cost if j in free else value < cost:
                reject_witness(t"dual constraint {j} is violated: y A is {value}, and the cost is {cost}")


def to_sparse_row(entries: Sequence[fmpq]) -> SparseRow:
    return tuple([(j, entry) for j, entry in enumerate(entries) if entry])


def _scale_nonzeros(vector: Sequence[fmpq]) -> tuple[dict[int, fmpz], fmpz]:
    """Return the nonzero numerators by index, and their common denominator."""
    numerators, denominator = clear_denominators(vector)
    return {j: numerator for j, numerator in enumerate(numerators) if numerator}, denominator
