"""Seeded random shortest-path problems and averagers, with many improper policies and zero weights."""

from exactcheck.models import SSP, Averager
from exactcheck.models.rows import to_dense_row
from tests.support.models import SIGNED_REWARDS, generate_row


def generate_ssp(rng, size=None, costs=SIGNED_REWARDS):
    size = size or rng.randint(1, 4)
    width, successors = rng.randint(1, 3), list(range(size + rng.choice([0, 1, 1, size])))
    rows = [
        [
            {t: p for t, p in generate_row(rng, successors, width, (1, 1, 2)).items() if t < size}
            for _ in range(rng.randint(1, 2))
        ]
        for _ in range(size)
    ]
    return SSP.from_rows(rows, [[rng.choice(costs) for _ in choices] for choices in rows])


def generate_averager(rng, size):
    """Each row spreads its weight over the states, its own constant and the goal."""
    rows = [to_dense_row(generate_row(rng, list(range(size + 2)), 2).items(), size + 2) for _ in range(size)]
    return Averager(
        [rng.randint(-1, 2) for _ in rows], [row[size] for row in rows], [row[:size] for row in rows]
    )
