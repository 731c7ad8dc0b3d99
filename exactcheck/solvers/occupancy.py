"""Solve for the discounted occupancy of a chain."""

from flint import fmpq

from exactcheck.kernel.occupancy import Occupancy
from exactcheck.kernel.query import Witness
from exactcheck.solvers.linear import solve_transient


def solve(query: Occupancy) -> Witness:
    entering: list[list[tuple[int, fmpq]]] = [[] for _ in query.start]
    for state, rows in enumerate(query.chain.rows):
        for successor, p in rows[0]:
            entering[successor].append((state, query.gamma * p))
    return {"values": solve_transient(entering, query.start)}
