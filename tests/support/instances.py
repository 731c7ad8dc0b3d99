"""Seeded random instances of catalogue statements."""

import random

from flint import fmpq

from exactcheck.models import MDP
from tests.support.models import generate_row
from tests.support.statements import verify_entry

UNIT_REWARDS = (0, 1, fmpq(1, 2), fmpq(1, 3), fmpq(9, 10))


def generate_distribution(rng, size):
    row = generate_row(rng, list(range(size)), width=size)
    return tuple(row.get(index, fmpq(0)) for index in range(size))


def generate_policy(rng, model):
    return tuple(generate_distribution(rng, count) for count in model.action_counts)


def generate_uniform_mdp(rng, size, actions, rewards=UNIT_REWARDS):
    """A model with the same number of actions in every state."""
    return MDP.from_rows(
        [[generate_distribution(rng, size) for _ in range(actions)] for _ in range(size)],
        [rng.choices(rewards, k=actions) for _ in range(size)],
    )


def generate_rational(rng, low, high):
    """A point of a coarse grid on [low, high], so that ends and ties are common."""
    return low + (high - low) * fmpq(rng.randint(0, 6), 6)


def generate_positive(rng):
    return rng.choice([fmpq(1, 10), fmpq(1, 2), 1, 1, fmpq(5, 2), 7])


def generate_array(rng, *shape, low=-2, high=2):
    length, *rest = shape
    return [
        generate_array(rng, *rest, low=low, high=high) if rest else generate_rational(rng, low, high)
        for _ in range(length)
    ]


def evaluate_quantities(id, instance, *names, drop=()):
    """Named quantities of a catalogue statement."""
    evaluator = verify_entry(id, instance, drop).evaluator
    return [evaluator.evaluate_let(name) for name in names]


def assert_holds(id, draw, count=6):
    """Assert that statement `id` holds on `count` instances from `draw(rng)` that satisfy its hypotheses."""
    rng = random.Random(id)
    for _ in range(30 * count):
        instance = draw(rng)
        verdict = verify_entry(id, instance).verdict
        assert verdict in ("holds", "vacuous"), instance
        count -= verdict == "holds"
        if not count:
            return
    raise AssertionError(f"{count} more instances must satisfy the hypotheses of {id}")
