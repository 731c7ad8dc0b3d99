"""Gaussian elimination over the rationals: slower than refinement, but independent of conditioning."""

from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush

from flint import fmpq, fmpq_mat, fmpz

from exactcheck.models.rows import ONE, ZERO, compute_mean

Rows = Sequence[Iterable[tuple[int, fmpq | int]]]


def solve_dense(rows: Rows, constants: Sequence[fmpq | int]) -> list[fmpq]:
    """Solve by FLINT. Raises `ZeroDivisionError` if the matrix is singular."""
    size = len(rows)
    matrix = [ZERO] * (size * size)
    for i, row in enumerate(rows):
        for j, coefficient in row:
            matrix[i * size + j] += coefficient
    return list(fmpq_mat(size, size, matrix).solve(fmpq_mat(size, 1, list(constants))).entries())


def solve_by_elimination(rows: Rows, constants: Sequence[fmpq | int]) -> list[fmpq]:
    """Eliminate the pivots that cause little fill-in (Markowitz 1957), and solve the dense core by FLINT.

    Among equally short rows, the least often updated goes first, which keeps the numbers short.
    Raises `ZeroDivisionError` if the matrix is singular.
    """
    equations = {i: _sum_duplicates(row) for i, row in enumerate(rows)}
    right = [ONE * constant for constant in constants]
    rows_of: dict[int, set[int]] = {j: set() for j in equations}
    for i, equation in equations.items():
        for j in equation:
            rows_of[j].add(i)
    updates = [0] * len(right)
    queue = [(len(equation), 0, i) for i, equation in equations.items()]
    heapify(queue)
    solved = []
    while queue:
        _, version, i = heappop(queue)
        if version != updates[i]:
            continue
        if not equations[i]:
            raise ZeroDivisionError("the matrix is singular")
        unknown = min(equations[i], key=lambda j: len(rows_of[j]))
        if (len(equations[i]) - 1) * (len(rows_of[unknown]) - 1) > len(equations):
            continue
        for j in equations[i]:
            rows_of[j].discard(i)
        pivot = equations[i].pop(unknown)
        terms = tuple([(j, -a / pivot) for j, a in equations.pop(i).items()])
        constant = right[i] / pivot
        solved.append((unknown, constant, terms))
        for k in rows_of.pop(unknown):
            equation = equations[k]
            factor = equation.pop(unknown)
            right[k] -= factor * constant
            for j, a in terms:
                equation[j] = equation.get(j, ZERO) + factor * a
                rows_of[j].add(k)
                if not equation[j]:
                    del equation[j]
                    rows_of[j].discard(k)
            updates[k] += 1
            heappush(queue, (len(equation), updates[k], k))

    position = {unknown: n for n, unknown in enumerate(rows_of)}
    core = [[(position[j], a) for j, a in equation.items()] for equation in equations.values()]
    values = [ZERO] * len(right)
    for unknown, value in zip(rows_of, solve_dense(core, [right[i] for i in equations]), strict=True):
        values[unknown] = value
    for unknown, constant, terms in reversed(solved):
        values[unknown] = constant + compute_mean(terms, values)
    return values


def to_common_denominator(values: Sequence[fmpq | int]) -> tuple[list[int], int]:
    """Return the integer numerators over the least common denominator, and that denominator."""
    common = fmpz(1)
    for value in values:
        if common % value.denominator:
            common = common.lcm(value.denominator)
    return [int(common // value.denominator * value.numerator) for value in values], int(common)


def _sum_duplicates(row: Iterable[tuple[int, fmpq | int]]) -> dict[int, fmpq]:
    sums: dict[int, fmpq] = {}
    for j, coefficient in row:
        sums[j] = sums.get(j, ZERO) + coefficient
    return {j: coefficient for j, coefficient in sums.items() if coefficient}
