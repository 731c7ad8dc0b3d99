import pickle
import random

import pytest
from flint import fmpq

from exactcheck.errors import InputError
from exactcheck.models import MDP, SSP, Averager, induce_chain

HALF = fmpq(1, 2)


def from_arrays(rows, rewards):
    """Pass rows of pairs (successor, probability) to the array constructor as they are."""
    choices = [row for state in rows for row in state]
    entries = [entry for row in choices for entry in row]
    return MDP.from_arrays(
        [sum(map(len, rows[:s])) for s in range(len(rows) + 1)],
        [sum(map(len, choices[:c])) for c in range(len(choices) + 1)],
        [t for t, _ in entries],
        range(len(entries)),
        [p for _, p in entries],
        range(len(choices)),
        [r for state in rewards for r in state],
    )


@pytest.mark.parametrize("size", [1, 3, 30])
@pytest.mark.parametrize("largest_weight", [3, 2**25, 10**40])
def test_both_constructors_give_the_same_model(size, largest_weight):
    rng = random.Random(size)

    def generate_row():
        # Unrelated denominators, zeros, repeats and no order.
        masses = [fmpq(rng.randrange(2), rng.randint(4, largest_weight + 4)) for _ in range(3)]
        return [(rng.randrange(size), p) for p in (*masses, 1 - sum(masses))]

    rows = [[generate_row() for _ in range(rng.randint(1, 3))] for _ in range(size)]
    rewards = [[rng.randint(-1, 1) for _ in state] for state in rows]
    first, second = MDP.from_rows(rows, rewards), from_arrays(rows, rewards)
    assert first == second == pickle.loads(pickle.dumps(second))
    assert (hash(first), first.digest) == (hash(second), second.digest)
    assert (first.action_counts, first.rewards) == (second.action_counts, second.rewards)
    assert first.rows == second.rows
    rewards[-1][-1] += 1
    other = MDP.from_rows(rows, rewards)
    assert other != first
    assert other.digest != first.digest


@pytest.mark.parametrize("build", [MDP.from_rows, from_arrays])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([(0, HALF), (1, fmpq(1, 3))], r"P\[1\]\[1\] sums to 5/6"),
        ([(0, 0)], r"P\[1\]\[1\] sums to 0"),
        ([(0, -HALF), (1, 1 + HALF)], r"P\[1\]\[1\]\[0\] is -1/2"),
        ([(0, -HALF), (0, HALF), (1, 1)], r"P\[1\]\[1\]\[0\] is -1/2"),
        ([(2, 1)], r"P\[1\]\[1\] leads to 2"),
        ([(-1, 1)], r"P\[1\]\[1\] leads to -1"),
        ([(0, 1.0)], "rational"),
    ],
)
def test_an_invalid_row_is_reported_with_its_location(build, row, message):
    with pytest.raises(InputError, match=message):
        build([[[(0, 1)]], [[(0, 1)], row]], [[0], [0, 0]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: MDP.from_rows([], []), "at least one state"),
        (lambda: from_arrays([], []), "at least one state"),
        (lambda: MDP.from_rows([[]], [[]]), "needs an action"),
        (lambda: from_arrays([[]], [[]]), "needs an action"),
        (lambda: MDP.from_rows([[[1, 0]]], [[0]]), "2 entries, but there are 1 states"),
        (lambda: MDP.from_rows([[[1]]], [[0, 0]]), r"r\[0\] has 2 entries"),
        (lambda: MDP.from_arrays([0, 1], [0, 2], [0], [0], [1], [0], [0]), "first_entry"),
        (lambda: SSP.from_rows([[[2]]], [[0]]), "at most 1"),
        (lambda: Averager([0], [HALF], [[1]]), "sum to 3/2"),
        (lambda: Averager([0], [-1], [[1]]), r"b\[0\] is -1"),
        (lambda: Averager([0], [0], [[1, 0]]), r"B\[0\] has 2 entries"),
        (lambda: induce_chain(MDP.from_rows([[[1]]], [[0]]), (1,)), r"policy\[0\] is 1"),
        (lambda: induce_chain(MDP.from_rows([[[1]]], [[0]]), ((HALF,),)), "sums to 1/2"),
    ],
)
def test_invalid_shapes_are_rejected(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_with_rewards_leaves_the_original_model_unchanged():
    rows = [[{(s + 1) % 20: 1}] for s in range(20)]
    model = MDP.from_rows(rows, [[0]] * 20)
    assert model.with_rewards([0, 2] * 10, [5, 7, HALF]) == MDP.from_rows(rows, [[5], [HALF]] * 10)
    assert model == MDP.from_rows(rows, [[0]] * 20)
    with pytest.raises(ValueError, match="read-only"):
        model.arrays.successors[0] = 0


def test_the_chain_of_a_stochastic_policy_mixes_rows_and_rewards():
    model = MDP.from_rows([[[1, 0], [0, 1]], [[0, 1]]], [[2, 4], [0]])
    assert induce_chain(model, ((HALF, HALF), (1,))) == MDP.from_rows([[[HALF, HALF]], [[0, 1]]], [[3], [0]])
