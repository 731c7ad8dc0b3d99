"""Zero-sum matrix games, in which the row player maximises.

With all payoffs A shifted to be positive, the game is the programme max 1 . q subject to A q <= 1 and
q >= 0. If its optimum is z, the value is 1 / z, the column player plays q / z, and the row player
plays the multipliers over z.
"""

from collections.abc import Sequence
from typing import Any

from flint import fmpq

from exactcheck.errors import UndefinedError
from exactcheck.kernel.linear_program import LinearProgram, Optimum, to_sparse_row
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.numbers import Infinity, Number, Real, divide, floor, sign

type Payoffs = Sequence[Sequence[Number]]

_GRID = 2**48


@function("game_value(A: matrix) -> real")
def game_value(context: Context, A: Payoffs) -> Number:
    """The value of the zero-sum game with payoffs `A`: the maximum over distributions `p` on the rows of
    the minimum over distributions `q` on the columns of `p @ A @ q`. Payoffs may be irrational."""
    return _solve_game(context, A)[0]


@function("matrix_game(A: matrix) -> {value: real, row: vector, column: vector}")
def matrix_game(context: Context, A: Payoffs) -> dict[str, Any]:
    """`game_value(A)`, with one optimal strategy of the row player, who maximises, and one of the column
    player."""
    value, row, column = _solve_game(context, A)
    context.add_note("A matrix game may have several optimal strategies; the result uses one pair of them.")
    return {"value": value, "row": row, "column": column}


def _solve_game(context: Context, payoffs: Payoffs) -> tuple[Number, tuple[Number, ...], tuple[Number, ...]]:
    if not payoffs or not payoffs[0]:
        raise UndefinedError(f"a game needs at least one row and one column, got {len(payoffs)} by 0")
    if any(isinstance(x, Infinity) for row in payoffs for x in row):
        raise UndefinedError("the payoffs of a game must be finite, got an infinite entry")
    rounded = [[_round_to_grid(x) for x in row] for row in payoffs]
    shift = 1 - min(map(min, rounded))
    rows = tuple(to_sparse_row([x + shift for x in row]) for row in rounded)
    program = LinearProgram((fmpq(1),) * len(payoffs[0]), rows, (fmpq(1),) * len(payoffs))
    optimum = context.answer_query(program)
    solution: tuple[Number, Sequence[Number], Sequence[Number]]
    if any(isinstance(x, Real) for row in payoffs for x in row):
        tableau = _Tableau(context, [[x + shift for x in row] for row in payoffs])
        tableau.move_to_basis(optimum, program.multiply_rows(optimum.point))
        solution = tableau.find_optimum()
    else:
        solution = optimum.value, optimum.multipliers, optimum.point
    scale = divide(1, solution[0])
    return scale - shift, tuple(scale * y for y in solution[1]), tuple(scale * q for q in solution[2])


def _round_to_grid(x: Number) -> fmpq:
    """Round to a rational that depends only on `x`, so that a replay makes the same query."""
    if isinstance(x, int | fmpq):
        return fmpq(x)
    # The offset keeps unsimplified rationals off the grid, where `floor` would need a tie test.
    return fmpq(floor(x * _GRID + fmpq(500, 1009)), _GRID)


class _Tableau:
    """The simplex tableau for irrational payoffs, for which no rational witness exists.

    Row i states that the variable `basic[i]` is `cells[i][-1]` minus the sum over j of `cells[i][j]` times
    the variable `nonbasic[j]`; the last row is the objective. A pivot preserves these equations, so
    a tableau with no negative entry in its last row and column is optimal, however it was reached.
    Slacks are numbered after the columns.
    """

    def __init__(self, context: Context, payoffs: Payoffs) -> None:
        height, width = len(payoffs), len(payoffs[0])
        self.context = context
        self.cells: list[list[Number]] = [[*row, 1] for row in (*payoffs, [-1] * width)]
        self.cells[-1][-1] = 0
        self.nonbasic, self.basic = list(range(width)), list(range(width, width + height))

    def move_to_basis(self, optimum: Optimum, row_values: Sequence[fmpq]) -> None:
        """Move to the basis of the rounded game, which is usually optimal here too."""
        rows = sorted(range(len(self.basic)), key=lambda i: (not optimum.multipliers[i], -row_values[i]))
        for j in (j for j, weight in enumerate(optimum.point) if weight):
            i = next((i for i in rows if sign(self.cells[i][j])), None)
            if i is not None:
                rows.remove(i)
                self._pivot(i, j)

    def find_optimum(self) -> tuple[Number, list[Number], list[Number]]:
        """Return the optimal value, the multipliers and the point.

        The least-index criss-cross rule terminates from any basis (Terlaky 1985). It always finds a pivot,
        because the programme is feasible and bounded.
        """
        cells, rows, columns = self.cells, range(len(self.basic)), range(len(self.nonbasic))
        while True:
            violations = [(self.basic[i], i, -1) for i in rows if cells[i][-1] < 0]
            violations += [(self.nonbasic[j], -1, j) for j in columns if cells[-1][j] < 0]
            if not violations:
                break
            _, i, j = min(violations)
            if j < 0:
                j = next(k for k in sorted(columns, key=self.nonbasic.__getitem__) if cells[i][k] < 0)
            else:
                i = next(k for k in sorted(rows, key=self.basic.__getitem__) if cells[k][j] > 0)
            self._pivot(i, j)
        multipliers = dict(zip(self.nonbasic, cells[-1], strict=False))
        basic_values = {variable: cells[i][-1] for i, variable in enumerate(self.basic)}
        point = [basic_values.get(j, 0) for j in columns]
        return cells[-1][-1], [multipliers.get(len(columns) + i, 0) for i in rows], point

    def _pivot(self, i: int, j: int) -> None:
        cells = self.cells
        self.context.consume_steps(len(cells) * len(cells[0]))
        reciprocal = divide(1, cells[i][j])
        cells[i][j] = 1
        cells[i] = [x * reciprocal for x in cells[i]]
        for k, row in enumerate(cells):
            if k != i:
                factor, row[j] = row[j], 0
                cells[k] = [x - factor * y for x, y in zip(row, cells[i], strict=True)]
        self.basic[i], self.nonbasic[j] = self.nonbasic[j], self.basic[i]
