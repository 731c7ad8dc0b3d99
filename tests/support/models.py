"""Seeded random models with many zeros, ties, absorbing states and periodic classes."""

from flint import fmpq

from exactcheck.models import MDP
from exactcheck.models.mdp import SMALL_SIZE

REWARDS = (0, 0, 0, 1, 1, fmpq(1, 2), 2)
SIGNED_REWARDS = (*REWARDS, -1, fmpq(-1, 3))


def generate_row(rng, successors, width=3, weights=(1, 1, 1, 2, 3)):
    """A distribution on at most `width` of the `successors`."""
    support = rng.sample(successors, rng.randint(1, min(width, len(successors))))
    masses = [rng.choice(weights) for _ in support]
    return {t: fmpq(mass, sum(masses)) for t, mass in zip(support, masses, strict=True)}


def generate_mdp(rng, size=None, max_actions=3, rewards=REWARDS, width=3, weights=(1, 1, 1, 2, 3)):
    """A model of one of several shapes: arbitrary, local, periodic, or nearly acyclic."""
    size = size or rng.randint(1, 4)
    period = rng.randint(2, 3)
    successors = rng.choice(
        [
            lambda s: list(range(size)),
            lambda s: list(range(max(0, s - 2), min(size, s + 3))),
            lambda s: list(range((s + 1) % period, size, period)) or [0],
            lambda s: list(range(max(0, s - (rng.random() < 0.2)), min(size, s + 5))),
        ]
    )
    absorbing_rate = rng.choice([0, 0.4, 1]) / size
    rows = []
    for state in range(size):
        choices = [
            generate_row(rng, successors(state), width, weights) for _ in range(rng.randint(1, max_actions))
        ]
        if rng.random() < 0.2:
            choices[-1] = rng.choice([choices[0], {state: 1}])
        rows.append([{state: 1}] if rng.random() < absorbing_rate else choices)
    return MDP.from_rows(rows, [[rng.choice(rewards) for _ in choices] for choices in rows])


def generate_targets(rng, model):
    return tuple(sorted(rng.sample(range(model.size), min(model.size, rng.choice([0, 1, 1, 1, 1, 2, 2])))))


def pad_model(model):
    """The same model with enough absorbing states added for it to be handled in array form."""
    extra = range(model.size, SMALL_SIZE + 1)
    return MDP.from_rows([*model.rows, *([{s: 1}] for s in extra)], [*model.rewards, *([0] for _ in extra)])
