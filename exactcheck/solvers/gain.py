"""Dispatch gain queries: to end components for a large model's gain, else to policy iteration."""

from exactcheck.kernel.gain import GainEquations, OptimalGain
from exactcheck.kernel.query import Witness
from exactcheck.solvers.gain_iteration import solve_equations
lazy from exactcheck.solvers.gain_components import solve_by_components


def solve(query: GainEquations | OptimalGain) -> Witness:
    if isinstance(query, OptimalGain) and not query.model.is_small:
        return solve_by_components(query.model, query.maximise)
    gain, potential = solve_equations(query.model, query.maximise)
    return {"gain": gain, "potential": potential}
