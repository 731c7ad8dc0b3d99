"""The gain's witnesses, for small models and in array form."""

import random

import pytest
from flint import fmpq

from exactcheck.errors import CertificateError
from exactcheck.kernel.gain import GainEquations, OptimalGain
from exactcheck.models import MDP, induce_chain
from exactcheck.solvers import find_witness, gain_guess
from tests.support import averages, brute_force
from tests.support.brute_force import to_fractions
from tests.support.models import SIGNED_REWARDS, generate_mdp, pad_model


def certify_query(query):
    return query.check_witness(find_witness(query))


def test_array_form_agrees_with_brute_force():
    rng = random.Random(0)
    for _ in range(80):
        model = generate_mdp(rng, rewards=SIGNED_REWARDS)
        for maximise, best in (False, min), (True, max):
            solution, n = certify_query(OptimalGain(pad_model(model), maximise)), model.size
            expected = brute_force.optimise_over_policies(best, averages.compute_policy_gain, model)
            assert (
                to_fractions(solution.values[:n])
                == expected
                == averages.compute_policy_gain(model, solution.policy[:n])
            )


def test_both_methods_agree_on_larger_models():
    rng = random.Random(1)
    for _ in range(40):
        model, maximise = generate_mdp(rng, rng.randint(13, 60), rewards=SIGNED_REWARDS), rng.random() < 0.5
        solution = certify_query(OptimalGain(model, maximise))
        assert solution.values == certify_query(GainEquations(model, maximise)).gain
        assert (
            solution.values == certify_query(GainEquations(induce_chain(model, solution.policy), True)).gain
        )


def test_a_poor_initial_policy_gives_the_same_gain(monkeypatch):
    model = generate_mdp(random.Random(5), 30)
    expected = certify_query(GainEquations(model, True)).gain
    monkeypatch.setattr(gain_guess, "guess_policy", lambda arrays, _: [0] * arrays.size)
    assert certify_query(GainEquations(model, True)).gain == expected


@pytest.mark.parametrize("size", [3, 20])
def test_numbers_beyond_floating_point(size):
    """Each state may stay, or advance with tiny probability towards a last state with a larger reward."""
    tiny, huge = fmpq(1, 10**400), fmpq(10**400)
    rows = [[{s: 1}, {s: 1 - tiny, s + 1: tiny}] for s in range(size - 1)] + [[{size - 1: 1}, {0: 1}]]
    model = MDP.from_rows(rows, [[huge, 0]] * (size - 1) + [[huge + tiny, 0]])
    assert set(certify_query(OptimalGain(model, True)).values) == {huge + tiny}
    assert set(certify_query(OptimalGain(model, False)).values) == {0}


@pytest.mark.parametrize("form", [lambda model: model, pad_model], ids=["rows", "arrays"])
def test_witnesses_of_other_queries_prove_no_wrong_gain(form):
    rng, rejected = random.Random(2), 0
    for _ in range(80):
        small = generate_mdp(rng, 3, rewards=SIGNED_REWARDS)
        model = form(small)
        query = OptimalGain(model, True)
        expected = certify_query(query).values
        others = [
            OptimalGain(model, False),
            OptimalGain(induce_chain(model, (0,) * model.size), True),
            OptimalGain(MDP.from_rows(model.rows, [[r + 1 for r in row] for row in model.rewards]), True),
        ]
        for witness in map(find_witness, others):
            ranks = {name: [rng.randint(0, 2) for _ in range(model.size)] for name in ("rank", "policy_rank")}
            for change in {}, ranks, {"policy_rank": ranks["policy_rank"]}:
                try:
                    solution = query.check_witness({**witness, **change})
                except CertificateError:
                    rejected += 1
                else:
                    assert solution.values == expected
                    assert averages.compute_policy_gain(small, solution.policy[:3]) == to_fractions(
                        expected[:3]
                    )
    assert rejected > 300


@pytest.mark.parametrize("claimed", [0, 1])
@pytest.mark.parametrize("rank", [[0, 0], [0, 1], [1, 0]])
@pytest.mark.parametrize("policy_rank", [[0, 0], [0, 1], [1, 0]])
def test_no_ranks_prove_a_wrong_gain_on_a_cycle(claimed, rank, policy_rank):
    model = pad_model(MDP.from_rows([[{1: 1}], [{0: 1}]], [[0], [1]]))
    rest = [0] * (model.size - 2)
    witness = {
        "gain": {"values": [0, claimed], "index": [1, 1, *rest]},
        "potential": {"values": [0], "index": [0, 0, *rest]},
        "rank": rank + rest,
        "policy_rank": policy_rank + rest,
    }
    with pytest.raises(CertificateError):
        OptimalGain(model, True).check_witness(witness)


@pytest.mark.parametrize("form", [lambda model: model, pad_model], ids=["rows", "arrays"])
@pytest.mark.parametrize("malformed", [None, 1, "x", [], [0.5], {}, {"values": [], "index": []}])
def test_malformed_fields_are_rejected(form, malformed):
    query = OptimalGain(form(MDP.from_rows([[{0: 1}]], [[1]])), True)
    witness = find_witness(query)
    for name in witness:
        with pytest.raises(CertificateError):
            query.check_witness({**witness, name: malformed})
