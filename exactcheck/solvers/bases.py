"""Exact bases of a linear programme.

Row i has a slack, numbered `columns + i`, which is nonnegative, or zero for an equality. A variable
outside the basis is zero. Vectors are indexed by the variables and then the slacks.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import lcm

from flint import fmpq

from exactcheck.kernel.linear_program import LinearProgram
from exactcheck.models.rows import ONE, ZERO
from exactcheck.solvers.linear import DENSE_SIZE, solve_linear


class Basis:
    """A basis, stored as its square core: the basic columns in the rows whose slack is nonbasic.

    Raises `ZeroDivisionError` if it is singular.
    """

    def __init__(self, program: LinearProgram, basic: frozenset[int]) -> None:
        width = len(program.objective)
        self.program, self.basic = program, basic
        self.free, self.fixed = set(program.free), range(width, width + program.equalities)
        self._columns = sorted(v for v in basic if v < width)
        self._tight = [i for i in range(len(program.rows)) if width + i not in basic]
        position = {j: k for k, j in enumerate(self._columns)}
        tight_rows = [program.rows[i] for i in self._tight]
        self._core = [[(position[j], entry) for j, entry in row if j in position] for row in tight_rows]
        self.values = self._solve_values(program.limits)
        #: For each variable that is out of bounds, the direction towards its bound.
        self.violated = {
            v: ONE if self.values[v] < 0 else -ONE
            for v in basic
            if (self.values[v] < 0 and v not in self.free) or (self.values[v] > 0 and v in self.fixed)
        }

    @cached_property
    def objective_rates(self) -> list[fmpq]:
        return self.compute_rates(dict(enumerate(self.program.objective)))

    def compute_rates(self, costs: Mapping[int, fmpq]) -> list[fmpq]:
        """Return the reduced cost of each variable under `costs`. A nonbasic slack must have no cost."""
        program, width = self.program, len(self.program.objective)
        multipliers = [costs.get(width + i, ZERO) for i in range(len(program.rows))]
        priced = program.multiply_columns(multipliers)
        transposed: list[list[tuple[int, fmpq]]] = [[] for _ in self._columns]
        for k, row in enumerate(self._core):
            for j, entry in row:
                transposed[j].append((k, entry))
        solution = _solve_scaled(transposed, [costs.get(j, ZERO) - priced[j] for j in self._columns])
        for i, value in zip(self._tight, solution, strict=True):
            multipliers[i] = value
        prices = (*program.multiply_columns(multipliers), *multipliers)
        return [costs.get(v, ZERO) - price for v, price in enumerate(prices)]

    def get_multipliers(self, costs: Mapping[int, fmpq], rates: Sequence[fmpq]) -> list[fmpq]:
        """Return the row multipliers, from the slacks' reduced costs `rates` under `costs`."""
        return [costs.get(v, ZERO) - rates[v] for v in range(len(self.program.objective), len(rates))]

    def find_improving(self, rates: Sequence[fmpq]) -> list[int]:
        """Return the variables whose bounds let them move in the direction of their reduced cost."""
        free, fixed = self.free, self.fixed
        return [v for v, rate in enumerate(rates) if (rate if v in free else rate > 0 and v not in fixed)]

    def compute_direction(self, entering: int, step: fmpq) -> list[fmpq]:
        """Return the change in every value when the nonbasic variable `entering` changes by `step`."""
        slack = entering - len(self.program.objective)
        column = (
            dict(row).get(entering, ZERO) if slack < 0 else int(i == slack)
            for i, row in enumerate(self.program.rows)
        )
        changes = self._solve_values([-step * entry for entry in column])
        changes[entering] = step
        return changes

    def _solve_values(self, right: Sequence[fmpq]) -> list[fmpq]:
        """Return the basic solution of A x + slack = right."""
        point = [ZERO] * len(self.program.objective)
        solution = _solve_scaled(self._core, [right[i] for i in self._tight])
        for j, value in zip(self._columns, solution, strict=True):
            point[j] = value
        if len(self._tight) == len(right):
            return point + [ZERO] * len(right)
        return point + [b - ax for b, ax in zip(right, self.program.multiply_rows(point), strict=True)]


def _solve_scaled(rows: Sequence[Sequence[tuple[int, fmpq]]], right: Sequence[fmpq]) -> list[fmpq]:
    """Call `solve_linear`, after clearing denominators by columns if that is cheaper than by rows.

    It is cheaper for flow-balance equations, where each column is a distribution and each row mixes them all.
    """
    if len(rows) > DENSE_SIZE:
        by_column = [1] * len(rows)
        by_row = []
        for row in rows:
            denominators = [int(entry.q) for _, entry in row]
            by_row.append(lcm(*denominators))
            for (j, _), denominator in zip(row, denominators, strict=True):
                by_column[j] = lcm(by_column[j], denominator)
        if max(by_column) < max(by_row):
            scaled = [[(j, entry * by_column[j]) for j, entry in row] for row in rows]
            return [x * scale for x, scale in zip(solve_linear(scaled, right), by_column, strict=True)]
    return solve_linear(rows, right)
