"""Solve a linear programme by the exact simplex method, started from a basis that HiGHS guesses."""

from exactcheck.kernel.linear_program import LinearProgram
from exactcheck.kernel.query import Witness
from exactcheck.models.rows import ONE
from exactcheck.solvers.bases import Basis
lazy from exactcheck.solvers.highs import improve_basis

#: With at most this many rows times columns, pivoting from the slack basis is faster than loading HiGHS.
MAX_SIMPLEX_SIZE = 900


def solve(program: LinearProgram) -> Witness:
    """Return an optimal primal-dual pair, Farkas multipliers, or a feasible point and a ray."""
    columns, rows = len(program.objective), len(program.rows)
    basis = Basis(program, frozenset(range(columns, columns + rows)))
    if rows * columns > MAX_SIMPLEX_SIZE:
        basis, infeasible = improve_basis(basis)
        # HiGHS's evidence of infeasibility is a witness if no variable can reduce those violations.
        violated = {v: basis.violated[v] for v in infeasible if v in basis.violated}
        if violated and not basis.find_improving(rates := basis.compute_rates(violated)):
            return {"outcome": "infeasible", "farkas": basis.get_multipliers(violated, rates)}
    return run_simplex(basis)


def run_simplex(basis: Basis) -> Witness:
    """Pivot from any basis, feasible or not, to a witness.

    While some basic variable is out of bounds, the objective is to reduce the sum of the violations; if no
    variable reduces it, its multipliers are a Farkas certificate. A nondegenerate step improves the current
    objective and violates no further bound. After a degenerate step Bland's rule (1977) applies, so no basis
    repeats.
    """
    width, is_degenerate = len(basis.program.objective), False
    while True:
        values = basis.values
        rates = basis.compute_rates(basis.violated) if basis.violated else basis.objective_rates
        improving = basis.find_improving(rates)
        if not improving and basis.violated:
            return {"outcome": "infeasible", "farkas": basis.get_multipliers(basis.violated, rates)}
        if not improving:
            multipliers = basis.get_multipliers({}, rates)
            return {"outcome": "optimal", "point": values[:width], "multipliers": multipliers}

        entering = improving[0] if is_degenerate else max(improving, key=lambda v: abs(rates[v]))
        direction = basis.compute_direction(entering, ONE if rates[entering] > 0 else -ONE)
        blocking = [
            (-values[v] / direction[v], v)
            for v in basis.basic - basis.free
            if direction[v]
            and ((values[v] > 0) != (direction[v] > 0) if values[v] else direction[v] < 0 or v in basis.fixed)
        ]
        if not blocking:
            return {"outcome": "unbounded", "point": values[:width], "ray": direction[:width]}
        distance, leaving = min(blocking)
        is_degenerate = distance == 0
        basis = Basis(basis.program, basis.basic - {leaving} | {entering})
