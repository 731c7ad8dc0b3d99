"""Gordon's statements on random instances, and their quantities against plain iteration."""

import random
from collections import Counter

import pytest

from exactcheck.models import SSP, Averager
from tests.support.brute_force import to_fractions
from tests.support.shortest_paths import generate_averager, generate_ssp
from tests.support.statements import verify_entry


def generate_instances(count, **options):
    rng = random.Random(count)
    for _ in range(count):
        model = generate_ssp(rng, **options)
        yield rng, model, generate_averager(rng, model.size)


def apply_backup(model, V):
    return [
        min(float(c) + sum(float(p) * V[t] for t, p in row) for row, c in zip(rows, costs, strict=True))
        for rows, costs in zip(model.rows, model.costs, strict=True)
    ]


def apply_fit(A, V):
    return [
        float(A.b[y] * A.k[y]) + sum(float(w) * V[z] for z, w in enumerate(A.B[y])) for y in range(A.size)
    ]


@pytest.mark.parametrize("name", ["corollary_4_1", "derived_proper"])
@pytest.mark.parametrize("drop", [[], ["all_proper"]])
def test_self_weighting_is_enough(name, drop):
    verdicts = Counter(
        verify_entry(f"gordon.{name}", {"M": M, "A": A}, drop).verdict for _, M, A in generate_instances(60)
    )
    assert verdicts.keys() == {"holds", "vacuous"}
    assert verdicts["holds"] >= 10


def test_the_limits_and_the_growth_are_those_of_the_iterates():
    verdicts = set()
    for rng, M, A in generate_instances(40, size=2):
        result = verify_entry("gordon.corollary_4_1", {"M": M, "A": A}, ["all_proper", "self_weighted"])
        V = [rng.uniform(-5, 5) for _ in range(M.size)]
        for _ in range(600):
            V = apply_backup(M, apply_fit(A, V))
        assert [x / 600 for x in V] == pytest.approx(to_fractions(result.values["growth"]), abs=0.1)
        if "V_backup" in result.values:
            assert pytest.approx(V, abs=1e-6) == list(map(float, result.values["V_backup"]))
            assert pytest.approx(apply_fit(A, V), abs=1e-6) == list(map(float, result.values["V_fit"]))
        verdicts.add(result.verdict)
    assert verdicts == {"holds", "refuted"}


@pytest.mark.parametrize("name", ["layers_exhaustive", "theorem_2_3"])
def test_proper_problems(name):
    assert {verify_entry(f"gordon.{name}", {"M": M}).verdict for _, M, _ in generate_instances(50)} == {
        "holds",
        "vacuous",
    }


def test_theorem_4_1_at_any_discount():
    for rng, M, A in generate_instances(30):
        V = [rng.choice([-2, 0, 1, "sqrt(3)"]) for _ in range(M.size)]
        gamma = rng.choice([0, 1, -2, "1/2", "sqrt(2)"])
        assert verify_entry("gordon.theorem_4_1", {"M": M, "A": A, "V": V, "gamma": gamma}).verdict == "holds"


@pytest.mark.parametrize("name", ["theorem_6_1_weighted", "theorem_6_1_positive"])
def test_theorem_6_1(name):
    """The costs make Vstar a fixed point of the backup, and the constants make it one of the averager."""
    verdicts = Counter()
    for rng, M, A in generate_instances(80):
        V = [rng.randint(1, 3) for _ in range(M.size)]
        costs = [
            [V[s] - sum(p * V[t] for t, p in row) + a for a, row in enumerate(rows)]
            for s, rows in enumerate(M.rows)
        ]
        B = [
            row if b else [int(z == V.index(V[y])) for z in range(M.size)]
            for y, (b, row) in enumerate(zip(A.b, A.B, strict=True))
        ]
        k = [(V[y] - sum(w * V[z] for z, w in enumerate(B[y]))) / b if b else 0 for y, b in enumerate(A.b)]
        instance = {"M": SSP.from_rows(M.rows, costs), "A": Averager(k, A.b, B), "Vstar": V}
        verdicts[verify_entry(f"gordon.{name}", instance).verdict] += 1
    assert verdicts.keys() == {"holds", "vacuous"}
    assert verdicts["holds"] >= 10
