"""Write one benchmark problem in the input format of each program."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from flint import fmpq

from benchmarks.families import FAMILIES
from exactcheck.formats.drn_writer import format_drn_lines
from exactcheck.models import MDP

DISCOUNT = fmpq(9, 10)
QUERIES = {
    "hitting time": 'Tmin=? [F "target"]',
    "total reward": 'Rmin=? [F "target"]',
    "discounted value": f"Rmax=? [Cdiscount={DISCOUNT}]",
    "diameter": "diameter(M)",
    "gain": "Rmax=? [LRA]",
    "occupancy LP": "gain(M)",
    "occupancy LP by simplex": "sum(x @ r for x, r in zip(gain_occupancy(M), M.r))",
}


@dataclass(frozen=True)
class Job:
    path: Path
    query: str
    peer_path: Path
    peer_queries: tuple[str, ...] = ()
    #: If the peer's file is an LP: the coefficient of each variable.
    objective: Mapping[str, fmpq] | None = None


def write_drn(path: Path, model: MDP, labels: Mapping[str, list[int]]) -> Path:
    with path.open("w") as file:
        file.writelines(format_drn_lines(model, labels))
    return path


def add_stop_state(model: MDP, discount: fmpq) -> MDP:
    """The model that moves to a new last state with probability 1 - discount at each step.

    Its total reward is the discounted value, in a form that all of Storm's exact methods take.
    """
    stop = model.size
    rows = [[[*((t, p * discount) for t, p in row), (stop, 1 - discount)] for row in s] for s in model.rows]
    return MDP.from_rows([*rows, [{stop: 1}]], [*model.rewards, [0]])


def _write_occupancy_program(path: Path, model: MDP) -> dict[str, fmpq]:
    """Write the LP in CPLEX's format, and return its objective."""
    rewards = {
        f"x{s}_{a}": r for s, state_rewards in enumerate(model.rewards) for a, r in enumerate(state_rewards)
    }
    balance: list[dict[str, fmpq]] = [{} for _ in range(model.size)]
    for state, choices in enumerate(model.rows):
        for action, row in enumerate(choices):
            name = f"x{state}_{action}"
            balance[state][name] = fmpq(1)
            for successor, p in row:
                balance[successor][name] = balance[successor].get(name, 0) - p

    def format_sum(terms: dict[str, fmpq]) -> str:
        return "\n ".join(f"{'-' if c < 0 else '+'} {abs(c)} {name}" for name, c in terms.items())

    rows = "".join(f" flow{state}: {format_sum(terms)} = 0\n" for state, terms in enumerate(balance))
    mass = format_sum(dict.fromkeys(rewards, fmpq(1)))
    path.write_text(f"Maximize\n gain: {format_sum(rewards)}\nSubject To\n{rows} mass: {mass} = 1\nEnd\n")
    return rewards


def prepare_job(family: str, size: int, quantity: str, seed: int, directory: Path) -> Job:
    """The initial state is the first, and the target the last."""
    model, query = FAMILIES[family](size, seed), QUERIES[quantity]
    path = write_drn(directory / "model.drn", model, {"target": [model.size - 1]})
    other = directory / "peer.drn"
    if quantity == "discounted value":
        write_drn(other, add_stop_state(model, DISCOUNT), {"stop": [model.size]})
        return Job(path, query, other, ('Rmax=? [F "stop"]',))
    if quantity == "diameter":
        labels = {f"s{state}": [state] for state in range(model.size)}
        return Job(path, query, write_drn(other, model, labels), tuple(f'Tmin=? [F "{x}"]' for x in labels))
    if quantity.startswith("occupancy LP"):
        program = directory / "peer.lp"
        return Job(path, query, program, objective=_write_occupancy_program(program, model))
    return Job(path, query, path, (query,))
