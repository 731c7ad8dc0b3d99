"""Seeded families of MDPs. In each, every state can reach every other unless its docstring says otherwise."""

from random import Random

import numpy as np
from flint import fmpq

from exactcheck.models import MDP


def _generate_row(rng: Random, successors: list[int]) -> dict[int, fmpq]:
    weights = [rng.randint(1, 9) for _ in successors]
    mass = sum(weights)
    return {successor: fmpq(weight, mass) for successor, weight in zip(successors, weights, strict=True)}


def _generate_rewards(rng: Random, size: int, actions: int) -> list[list[fmpq]]:
    return [[fmpq(rng.randint(0, 10), 10) for _ in range(actions)] for _ in range(size)]


def generate_dense(size: int, seed: int, actions: int = 4) -> MDP:
    """Every action leads to every state, with weights from 1 to 9."""
    rng = Random(seed)
    rows = [[_generate_row(rng, list(range(size))) for _ in range(actions)] for _ in range(size)]
    return MDP.from_rows(rows, _generate_rewards(rng, size, actions))


def generate_garnet(size: int, seed: int, actions: int = 4, branching: int = 5) -> MDP:
    """Every action has `branching` random successors. The first one's include the next state."""
    rng = Random(seed)

    def sample_successors(state: int, action: int) -> list[int]:
        chosen = rng.sample(range(size), branching)
        if action == 0 and (state + 1) % size not in chosen:
            chosen[0] = (state + 1) % size
        return chosen

    rows = [[_generate_row(rng, sample_successors(s, a)) for a in range(actions)] for s in range(size)]
    return MDP.from_rows(rows, _generate_rewards(rng, size, actions))


def generate_grid(size: int, seed: int) -> MDP:
    """A square of about `size` cells. A move slips to each side with probability 1/10; walls reflect."""
    side = round(size**0.5)

    def build_row(x: int, y: int, dx: int, dy: int) -> list[tuple[int, fmpq]]:
        steps = ((dx, dy, fmpq(4, 5)), (dy, dx, fmpq(1, 10)), (-dy, -dx, fmpq(1, 10)))
        return [(min(max(x + i, 0), side - 1) * side + min(max(y + j, 0), side - 1), p) for i, j, p in steps]

    moves = ((1, 0), (0, 1), (-1, 0), (0, -1))
    rows = [[build_row(x, y, *move) for move in moves] for x in range(side) for y in range(side)]
    return MDP.from_rows(rows, _generate_rewards(Random(seed), side * side, len(moves)))


def generate_riverswim(size: int, seed: int) -> MDP:
    """RiverSwim: action 0 always moves left, and the last state has the large reward. Ignores `seed`."""
    last = size - 1
    rows = [
        [
            [(max(s - 1, 0), fmpq(1))],
            [(max(s - 1, 0), fmpq(1, 20)), (s, fmpq(3, 5)), (min(s + 1, last), fmpq(7, 20))],
        ]
        for s in range(size)
    ]
    return MDP.from_rows(rows, [[fmpq(int(s == 0), 200), fmpq(int(s == last))] for s in range(size)])


def generate_layered(size: int, seed: int, layers: int = 50) -> MDP:
    """A nearly acyclic model of about `size` states, whose last state is absorbing and always reached.

    Each state has two actions with two successors in the next layer. For one state in a hundred the
    first action may instead lead to itself or a neighbour, which makes cycles of one or two states.
    """
    rng = np.random.default_rng(seed)
    width = size // layers // 2 * 2
    goal = width * layers
    state = np.arange(goal)
    next_layer = (state // width + 1)[:, None] * width + rng.integers(0, width, (goal, 4))
    successors = np.minimum(next_layer, goal)
    looping = np.repeat(rng.integers(0, 100, goal // 2) == 0, 2)
    successors[looping, 0] = state[looping] ^ rng.integers(0, 2, int(looping.sum()))
    return MDP.from_arrays(
        np.append(np.arange(0, 2 * goal + 1, 2), 2 * goal + 1),
        np.append(np.arange(0, 4 * goal + 1, 2), 4 * goal + 1),
        np.append(successors, goal),
        np.append(np.tile([0, 0, 1, 2], goal), 3),
        [fmpq(1, 2), fmpq(1, 4), fmpq(3, 4), 1],
        np.append(rng.integers(1, 4, 2 * goal), 0),
        [0, 1, 2, 3],
    )


FAMILIES = {
    "dense": generate_dense,
    "garnet": generate_garnet,
    "grid": generate_grid,
    "riverswim": generate_riverswim,
    "layered": generate_layered,
}
