"""Find a near-optimal basis of a linear programme with HiGHS.

A basis that HiGHS reports as optimal may have errors below its tolerances. So the programme is shifted to the
exact solution of that basis, scaled until the errors have size 1, and solved again. This is iterative
refinement (Gleixner, Steffy and Wolter 2016), and it saves all but a few exact pivots.
"""

from collections.abc import Iterable, Sequence

import highspy
import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactcheck.kernel.linear_program import LinearProgram
from exactcheck.models.rows import ONE
from exactcheck.solvers.bases import Basis

type Floats = NDArray[np.float64]

_MAX_ROUNDS = 100
#: Scaled numbers are clamped to this magnitude, to stay within HiGHS's numerical range.
_MAX_MAGNITUDE = fmpq(10**8)


def improve_basis(basis: Basis) -> tuple[Basis, list[int]]:
    """Return a better basis, and the variables that HiGHS could not bring within their bounds."""
    try:
        highs = _load_program(basis.program)
    except OverflowError:
        return basis, []
    seen = {basis.basic}
    value_scale = _choose_scale(basis.values, ONE)
    rate_scale = _choose_scale(basis.objective_rates, ONE)
    for _ in range(_MAX_ROUNDS):
        rates = basis.objective_rates
        improving = basis.find_improving(rates)
        if not improving and not basis.violated:
            break
        value_scale = _choose_scale((basis.values[v] for v in basis.violated), value_scale)
        rate_scale = _choose_scale((rates[v] for v in improving), rate_scale)
        values, costs = _to_floats(basis.values, value_scale), _to_floats(rates, rate_scale)
        basic = _solve_shifted(highs, basis, values, costs)
        if len(basic) != len(basis.basic):
            break
        is_new = basic not in seen
        seen.add(basic)
        try:
            basis = Basis(basis.program, basic) if basic != basis.basic else basis
        except ZeroDivisionError:  # The basis is nonsingular only in floating point.
            break
        if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
            return basis, _find_infeasible_row(highs, basis)
        if not is_new:
            break
    return basis, []


def _choose_scale(errors: Iterable[fmpq], default: fmpq) -> fmpq:
    """Return a power of two that scales the largest error to about 1, or `default` if all are 0."""
    sizes = [x.p.bit_length() - x.q.bit_length() for x in errors if x]
    return fmpq(2) ** -max(sizes) if sizes else default


def _to_floats(numbers: Sequence[fmpq], scale: fmpq) -> Floats:
    return np.array([float(max(-_MAX_MAGNITUDE, min(_MAX_MAGNITUDE, x * scale))) for x in numbers])


def _load_program(program: LinearProgram) -> highspy.Highs:
    """Pass A x + slack = 0 to HiGHS, with the slacks as columns so that they can have costs."""
    width, height = len(program.objective), len(program.rows)
    rows = [(*row, (width + i, ONE)) for i, row in enumerate(program.rows)]
    lp = highspy.HighsLp()
    lp.num_col_, lp.num_row_, lp.sense_ = width + height, height, highspy.ObjSense.kMaximize
    lp.col_cost_ = lp.col_lower_ = lp.col_upper_ = np.zeros(width + height)
    lp.row_lower_ = lp.row_upper_ = np.zeros(height)
    lp.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    lp.a_matrix_.start_ = np.cumsum([0, *map(len, rows)]).tolist()
    lp.a_matrix_.index_ = [j for row in rows for j, _ in row]
    lp.a_matrix_.value_ = [float(entry) for row in rows for _, entry in row]
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    # Presolve would leave no basis when it finds the programme infeasible or unbounded.
    highs.setOptionValue("presolve", "off")
    highs.setOptionValue("simplex_iteration_limit", 100 * (width + height))
    highs.passModel(lp)
    return highs


def _solve_shifted(highs: highspy.Highs, basis: Basis, values: Floats, rates: Floats) -> frozenset[int]:
    """Run HiGHS from its previous basis, and return its final basic variables whatever its status."""
    lower, upper = -values, np.full(len(values), np.inf)
    lower[list(basis.free)] = -np.inf
    upper[list(basis.fixed)] = lower[list(basis.fixed)]
    columns = np.arange(len(values), dtype=np.int32)
    highs.changeColsBounds(len(columns), columns, lower, upper)
    highs.changeColsCost(len(columns), columns, rates)
    highs.run()
    result = highs.getBasis()
    # HiGHS adds its own slack to each row; map it to that row's slack column.
    variables = (*range(len(values)), *range(len(basis.program.objective), len(values)))
    statuses = zip(variables, (*result.col_status, *result.row_status), strict=True) if result.valid else ()
    return frozenset(v for v, status in statuses if status == highspy.HighsBasisStatus.kBasic)


def _find_infeasible_row(highs: highspy.Highs, basis: Basis) -> list[int]:
    """Return the basic variable whose tableau row is HiGHS's proof of infeasibility, if there is one."""
    _, has_ray, ray = highs.getDualRay()
    if not has_ray or not basis.violated or not np.isfinite(ray).all():
        return []
    multipliers = [fmpq(*y.as_integer_ratio()) for y in ray.tolist()]
    prices = (*basis.program.multiply_columns(multipliers), *multipliers)
    return [max(basis.violated, key=lambda v: abs(prices[v]))]
