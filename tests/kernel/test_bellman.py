"""Every witness that the kernel accepts gives the correct value and an optimal policy."""

import random
from itertools import product

import numpy as np
import pytest
from flint import fmpq

from exactcheck.errors import CertificateError
from exactcheck.kernel import advantages, array_rules, row_rules
from exactcheck.kernel.bellman import Discounted, Reachability, TotalReward
from exactcheck.kernel.diameter import Diameter
from exactcheck.kernel.occupancy import Occupancy
from exactcheck.models import MDP
from exactcheck.models.arrays import to_objects
from exactcheck.models.rows import compute_mean
from exactcheck.solvers import find_witness
from tests.support import brute_force
from tests.support.brute_force import to_fraction, to_fractions
from tests.support.models import SIGNED_REWARDS, generate_mdp, generate_row

HALF = fmpq(1, 2)
RULES = pytest.mark.parametrize("rules", [row_rules, array_rules])
MALFORMED_VALUES = [
    None,
    True,
    1.5,
    "1",
    -1,
    2**70,
    [],
    {},
    [[]],
    [None],
    [0.0, 1.0],
    [2**63, 0],
    [-1, 0],
    {"a": 1},
]


def try_check(check, *arguments):
    try:
        return check(*arguments)
    except CertificateError:
        return None


def compute_policy_values(query, policy):
    value = (
        brute_force.compute_reach_probability
        if type(query) is Reachability
        else brute_force.compute_total_reward
    )
    return value(query.model, policy, query.targets)


@pytest.mark.parametrize("kind", [Reachability, TotalReward])
@pytest.mark.parametrize("maximise", [False, True])
def test_no_choice_of_ranks_and_infinite_states_proves_a_wrong_value(kind, maximise):
    """Try the value of every policy and some other fixed points, with every ranking of two free states."""
    rng = random.Random(5)
    for _ in range(14):
        model = generate_mdp(rng, 3, 2, rewards=(0, 0, 1), width=2)
        query = kind(model, (2,), maximise)
        at_target = int(kind is Reachability)
        policy_values = [compute_policy_values(query, policy) for policy in brute_force.iter_policies(model)]
        expected = list(map(max if maximise else min, zip(*policy_values, strict=True)))
        candidates = {(x, y, at_target) for x, y in [(0, 0), (1, 1), (0, 1), (1, 0), (-1, -1), (2, 2)]}
        candidates |= {tuple(0 if x == float("inf") else x for x in values) for values in policy_values}
        infinite_sets = [[]] if at_target else [[], [0], [1], [0, 1], [2]]
        accepted_count = 0
        for values, infinite, rank in product(
            candidates, infinite_sets, [(1, 1), (1, 2), (2, 1), (0, 0), (0, 1), (1, 0)]
        ):
            exact = [fmpq(x.numerator, x.denominator) for x in values]
            witness = {"values": exact, "infinite": infinite, "rank": [*rank, 0]}
            by_rows, by_arrays = (
                try_check(r.check_equations, query.equations, witness) for r in (row_rules, array_rules)
            )
            assert (by_rows is None) == (by_arrays is None)
            if by_rows is not None:
                accepted_count += 1
                assert (by_rows.values, by_rows.policy) == (by_arrays.values, by_arrays.policy)
                assert (
                    to_fractions(by_rows.values) == expected == compute_policy_values(query, by_rows.policy)
                )
        assert accepted_count


@RULES
@pytest.mark.parametrize(
    ("kind", "maximise", "witness", "message"),
    [
        (Reachability, True, {"values": [1, 1, 1], "rank": [2, 1, 0]}, "no action of state 1"),
        (Reachability, False, {"values": [HALF, 0, 1], "rank": [2, 1, 0]}, "no progress"),
        (Reachability, False, {"values": [-1, -1, 1], "rank": [2, 1, 0]}, "negative"),
        (Reachability, True, {"values": [0, 0, 0], "rank": [2, 1, 0]}, "target"),
        (
            TotalReward,
            False,
            {"values": [0, 0, 0], "infinite": [1], "rank": [1, 0, 0]},
            "no action of state 0",
        ),
        (TotalReward, False, {"values": [0, 0, 0], "infinite": [0, 1], "rank": [1, 0, 0]}, None),
        (TotalReward, True, {"values": [1, 0, 0], "infinite": [], "rank": [2, 1, 0]}, "no progress"),
    ],
)
def test_non_optimal_fixed_points_are_rejected(rules, kind, maximise, witness, message):
    """State 0 may wait for free, or pay 1 for an even chance of the trap 1 and the target 2."""
    model = MDP.from_rows([[[1, 0, 0], [0, HALF, HALF]], [[0, 1, 0]], [[0, 0, 1]]], [[0, 1], [0], [0]])
    equations = kind(model, (2,), maximise).equations
    if message is None:
        assert to_fraction(rules.check_equations(equations, witness).get_value(0)) == float("inf")
    else:
        with pytest.raises(CertificateError, match=message):
            rules.check_equations(equations, witness)


def to_lists(item):
    """Convert arrays and tuples to lists, as in a certificate."""
    if isinstance(item, dict):
        return {name: to_lists(field) for name, field in item.items()}
    if isinstance(item, np.ndarray):
        return item.tolist()
    return list(map(to_lists, item)) if isinstance(item, list | tuple) else item


def corrupt_item(rng, item):
    if rng.random() < 0.08 or item in ([], {}):
        return rng.choice(MALFORMED_VALUES)
    if isinstance(item, dict):
        name = rng.choice(sorted(item))
        rest = {other: field for other, field in item.items() if other != name}
        return rest if rng.random() < 0.1 else rest | {name: corrupt_item(rng, item[name])}
    if isinstance(item, list):
        i = rng.randrange(len(item))
        return [*item[:i], *([] if rng.random() < 0.1 else [corrupt_item(rng, item[i])]), *item[i + 1 :]]
    return rng.choice([item + 1, item - 1, 0, 2 * item, -item, item + fmpq(1, 10**40)])


@pytest.mark.parametrize("size", [3, 14])
def test_a_corrupted_witness_is_rejected_or_gives_the_same_answer(size):
    rng = random.Random(size)
    rejected = 0
    for width in (2, 3, 14, 14):
        model = generate_mdp(rng, size, width=width)
        queries = [Discounted(model, HALF), Diameter(model, False), Diameter(model, True)]
        queries += [
            kind(model, (0,), maximise) for kind in (Reachability, TotalReward) for maximise in (False, True)
        ]
        for query in [*queries, Occupancy(model, HALF, (HALF,) * size)]:

            def get_answer(witness, query=query):
                result = query.check_witness(witness)
                return result.value if type(query) is Diameter else getattr(result, "values", result)

            witness = to_lists(find_witness(query))
            expected = get_answer(witness)
            outcomes = [try_check(get_answer, corrupt_item(rng, witness)) for _ in range(40)]
            assert all(outcome is None or outcome == expected for outcome in outcomes)
            rejected += sum(outcome is None for outcome in outcomes)
    assert rejected > 700


@pytest.mark.parametrize("size", [2, 14])
def test_a_diameter_needs_the_worst_target_with_exact_times(size):
    """On a path that is slower upwards, the upward travel time is the diameter."""
    rows = [[{max(s - 1, 0): 1}, [(s, HALF), (min(s + 1, size - 1), HALF)]] for s in range(size)]
    query = Diameter(MDP.from_rows(rows, [[0, 0]] * size), False)
    times = [{"values": [2 * (t - s) if s < t else s - t for s in range(size)]} for t in range(size)]
    assert query.check_witness({"target": size - 1, "times": times}).value == 2 * (size - 1)
    doubled = {"values": [2 * x for x in times[-1]["values"]]}
    halved = times[-1] | {"denominator": 2}
    for witness in (
        {"target": 0, "times": times},
        {"target": size - 1, "times": [*times[:-1], doubled]},
        {"target": 0, "times": [*times[:-1], halved]},
        {"target": 0, "closed": [size - 1]},
        {"target": 0, "closed": []},
        {"target": 0, "closed": list(range(size))},
    ):
        assert try_check(query.check_witness, witness) is None


@pytest.mark.parametrize("colliding", [False, True])
@pytest.mark.parametrize("width", [2, 40])
def test_advantage_signs_match_direct_arithmetic(monkeypatch, colliding, width):
    if colliding:
        monkeypatch.setattr(advantages, "hash_codes", np.zeros_like)
    rng = random.Random(width)
    for _ in range(30):
        weights = rng.choice([(1,), (1, 2), (2**50, 3), (2**70, 1)])
        rows = [[generate_row(rng, list(range(40)), width, weights) for _ in range(2)] for _ in range(40)]
        model = MDP.from_rows(
            rows, [[rng.choice(SIGNED_REWARDS[::3] * 2 + (fmpq(-1, 3),)) for _ in "ab"] for _ in rows]
        )
        # Values that differ only in their last bits, or not at all.
        base = rng.choice([0, 1, 2**61, -(2**62), 10**60])
        table = [base + rng.choice([0, 1, -1, fmpq(1, 3)]) for _ in range(rng.choice([1, 3, 40]))]
        index = [rng.randrange(len(table)) for _ in rows]
        denominator, discount = rng.choice([1, 3]), rng.choice([fmpq(1), fmpq(1), HALF])
        values = [fmpq(1, denominator) * table[i] for i in index]
        margins = [
            model.rewards[s][a] + discount * compute_mean(row, values) - values[s]
            for s, choices in enumerate(model.rows)
            for a, row in enumerate(choices)
        ]
        signs = advantages.compute_advantage_signs(
            model.arrays,
            to_objects(table),
            np.array(index),
            denominator,
            discount,
            None,
            np.ones(80, dtype=bool),
        )
        assert signs.tolist() == [(margin > 0) - (margin < 0) for margin in margins]
