"""Agrawal and Jia's statements on random instances, against brute force over policies."""

import random
from collections import Counter
from math import inf

from flint import fmpq

from exactcheck.models import MDP
from exactcheck.models.rows import to_dense_row
from tests.support import brute_force
from tests.support.brute_force import to_fraction, to_fractions
from tests.support.models import generate_mdp, generate_row
from tests.support.statements import verify_entry


def compute_mean(row, values):
    return sum(to_fraction(p) * value for p, value in zip(row, values, strict=True) if p)


def draw_samples(rng, row):
    """One or two distributions, each some way from `row` towards a random one."""
    samples = []
    for _ in range(rng.randint(1, 2)):
        weight, other = rng.choice([0, fmpq(1, 8), 1]), generate_row(rng, list(range(len(row))))
        samples.append(
            [p + weight * (q - p) for p, q in zip(row, to_dense_row(other.items(), len(row)), strict=True)]
        )
    return samples


def test_lemma_5_6_holds_from_delta_min_on():
    rng, tight = random.Random(0), 0
    for _ in range(80):
        M = generate_mdp(rng, rng.randint(1, 3), max_actions=2)
        pairs = [(s, a) for s in range(M.size) for a in range(M.action_counts[s])]
        Q = [
            [draw_samples(rng, M.get_dense_row(s, a)) for a in range(count)]
            for s, count in enumerate(M.action_counts)
        ]
        E = [
            brute_force.optimise_over_policies(min, brute_force.compute_travel_time, M, g)
            for g in range(M.size)
        ]
        excesses = [
            min(compute_mean(q, times) for q in Q[s][a]) - compute_mean(M.get_dense_row(s, a), times)
            for times in E
            for s, a in pairs
            if compute_mean(M.get_dense_row(s, a), times) < inf
        ]
        least = max([0, *excesses])
        result = verify_entry(
            "agrawal_jia.lemma_5_6", {"M": M, "Q": Q, "delta": str(least) if least < 1 else 0}
        )
        rows = [[q for listed in state for q in listed] for state in Q]
        extended = MDP.from_rows(rows, [[0] * len(state) for state in rows])
        assert list(map(to_fractions, result.values["E"])) == E
        assert to_fraction(result.values["delta_min"]) == least
        assert to_fraction(result.values["D_ext"]) == brute_force.compute_diameter(extended)
        assert result.verdict == ("holds" if least < 1 else "vacuous")
        if 0 < least < 1:
            tight += 1
            below = {"M": M, "Q": Q, "delta": str(least * 999 / 1000)}
            assert verify_entry("agrawal_jia.lemma_5_6", below).verdict == "vacuous"
    assert tight >= 5


def test_the_milestones():
    rng, comparisons = random.Random(1), Counter()
    for _ in range(50):
        M = generate_mdp(rng)
        instance = {"M": M, "target": rng.randrange(M.size)}
        assert verify_entry("agrawal_jia.uniform_policy", instance, ["communicating"]).verdict == "holds"
        instance["pi"] = [rng.randrange(count) for count in M.action_counts]
        result = verify_entry("agrawal_jia.first_step", instance)
        time = brute_force.compute_travel_time(M, instance["pi"], instance["target"])
        assert (result.verdict, to_fractions(result.values["time"])) == ("holds", time)
        U = [str(x / rng.choice([1, 2, 2, 3])) for x in time]
        comparisons[verify_entry("agrawal_jia.comparison", instance | {"U": U, "delta": "1/2"}).verdict] += 1
    assert comparisons.keys() == {"holds", "vacuous"}
    assert comparisons["holds"] >= 20
