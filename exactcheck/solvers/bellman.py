"""Dispatch Bellman equations to the solver for small or for large models."""

from exactcheck.kernel.bellman import BellmanQuery
from exactcheck.kernel.query import Witness
from exactcheck.solvers.small import solve_small
lazy from exactcheck.solvers.large import solve_large


def solve(query: BellmanQuery) -> Witness:
    equations = query.equations
    return solve_small(equations) if equations.model.is_small else solve_large(equations)
